package store

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/crawlsight/crawlsight/internal/analysis/aggregate"
	"github.com/crawlsight/crawlsight/internal/analysis/visibility"
	"github.com/crawlsight/crawlsight/pkg/bots"
)

// This file writes a status, and the rows from which the views tell what it says of each URL.

func newStatusRow(site string, status aggregate.SiteStatus, isSwept bool) (statusRow, error) {
	document, err := json.Marshal(status.Status)
	details, detailsErr := json.Marshal(status.StatusDetails)
	row := statusRow{
		site, status.Name, status.Run, status.At.UnixMilli(), status.Variant, string(document), string(details),
	}
	if isSwept { // an entry of a sites file is one site, whatever its settings become
		row.Variant = ""
	}
	return row, cmp.Or(err, detailsErr)
}

type cellRow struct {
	cellKey
	AsOf       int64    `ch:"as_of"`
	Segments   []string `ch:"segments"`
	IDs        []string `ch:"findings.id"`
	Statuses   []string `ch:"findings.status"`
	Severities []uint8  `ch:"findings.severity"`
	Causes     []string `ch:"findings.cause"`
	Intended   []string `ch:"findings.intended"`
	Parts      []uint8  `ch:"findings.part"`
	accessColumns
	Templates    []string `ch:"places.template"`
	URLSections  []string `ch:"places.url_section"`
	PageSections []string `ch:"places.page_section"`
	AnswerSets   []uint64 `ch:"places.answers"`
	// Outdated holds, by year, the answers of the URLs that were last fetched before RotatedAt.
	Outdated  []map[uint16]uint64 `ch:"places.outdated_answers"`
	RotatedAt int64               `ch:"rotated_at"`
}

type cellKey struct {
	Site   string `ch:"site"`
	Name   string `ch:"name"`
	Key    uint64 `ch:"pattern_key"`
	Listed bool   `ch:"listed"`
	Fetch  uint64 `ch:"fetch_result"`
	Render uint64 `ch:"render_result"`
	Probe  uint64 `ch:"probe_result"`
}

// saveCells stores the answers first, since the cells refer to them.
func (s *Store) saveCells(ctx context.Context, row statusRow, status aggregate.SiteStatus, rotatedAt time.Time) error {
	var sets []answerSetRow
	ids := map[*visibility.Page]uint64{}
	for _, page := range status.Answers.Pages {
		set, err := newAnswerSetRow(row.Site, page)
		if err != nil {
			return err
		}
		sets = append(sets, set)
		ids[page] = set.ID
	}
	if err := insert(ctx, s.conn, "answer_sets", sets); err != nil {
		return err
	}
	return insert(ctx, s.conn, "cell_rows", cellRowsOf(row, status.Cells, ids, rotatedAt))
}

func cellRowsOf(
	status statusRow, cells []aggregate.CellStatus, answerSets map[*visibility.Page]uint64, rotatedAt time.Time,
) []cellRow {
	type place struct {
		row               int
		template, section string
	}
	var rows []cellRow
	index, places := map[cellKey]int{}, map[place]map[uint16]uint64{}
	for _, c := range cells {
		key := cellKey{status.Site, status.Name, c.Key, c.Listed, uint64(c.Fetch), uint64(c.Render), uint64(c.Probe)}
		at, isKnown := index[key]
		if !isKnown {
			at, index[key] = len(rows), len(rows)
			rows = append(rows, newCellRow(key, status.AsOf, c))
			rows[at].RotatedAt = rotatedAt.UnixMilli()
		}
		p := place{at, c.Template, c.Section}
		if row := &rows[at]; places[p] == nil {
			places[p] = map[uint16]uint64{}
			row.Outdated = append(row.Outdated, places[p])
			row.Templates = append(row.Templates, c.Template)
			row.URLSections = append(row.URLSections, c.Section)
			row.PageSections = append(row.PageSections, c.PageSection)
			row.AnswerSets = append(row.AnswerSets, answerSets[c.Page])
		}
		if c.Outdated != nil {
			places[p][c.Year] = answerSets[c.Outdated]
		}
	}
	return rows
}

func newCellRow(key cellKey, asOf int64, c aggregate.CellStatus) cellRow {
	row := cellRow{cellKey: key, AsOf: asOf, Segments: c.Segments, accessColumns: columnsOfAccess(c.Access)}
	for _, f := range c.Findings {
		row.IDs = append(row.IDs, f.Rule)
		row.Statuses = append(row.Statuses, string(f.Status))
		row.Severities = append(row.Severities, uint8(f.Severity))
		row.Causes = append(row.Causes, f.Cause)
		row.Intended = append(row.Intended, f.Intended)
		row.Parts = append(row.Parts, uint8(f.Part))
	}
	return row
}

type answerSetRow struct {
	Site     string     `ch:"site"`
	ID       uint64     `ch:"id"`
	Wanted   bool       `ch:"wanted"`
	Document string     `ch:"document"`
	Engines  []string   `ch:"answers.engine"`
	Crawlers []string   `ch:"answers.crawler"`
	Visits   []string   `ch:"answers.visit"`
	Answers  []string   `ch:"answers.answer"`
	Steps    []string   `ch:"answers.step"`
	Bases    []string   `ch:"answers.basis"`
	Reasons  []string   `ch:"answers.reason"`
	Rules    []string   `ch:"answers.rule"`
	Causes   []string   `ch:"answers.cause"`
	Intended []string   `ch:"answers.intended"`
	Results  [][]string `ch:"answers.results"`
}

func newAnswerSetRow(site string, page *visibility.Page) (answerSetRow, error) {
	document, err := json.Marshal(page)
	row := answerSetRow{Site: site, ID: xxh3.Hash(document), Wanted: page.Wanted, Document: string(document)}
	for _, engine := range bots.Engines() {
		for _, visit := range visibility.Visits {
			answer := page.Answer(engine, visit)
			deciding := answer.Deciding()
			row.Engines = append(row.Engines, engine.ID)
			row.Crawlers = append(row.Crawlers, engine.Crawler)
			row.Visits = append(row.Visits, string(visit))
			row.Answers = append(row.Answers, string(answer.Result))
			row.Steps = append(row.Steps, string(deciding.Step))
			row.Bases = append(row.Bases, string(answer.Basis))
			row.Reasons = append(row.Reasons, deciding.Reason)
			row.Rules = append(row.Rules, deciding.Rule)
			row.Causes = append(row.Causes, deciding.ID)
			row.Intended = append(row.Intended, deciding.Intended)
			row.Results = append(row.Results, column(answer.Steps, func(c visibility.Check) string { return string(c.Result) }))
		}
	}
	return row, err
}
