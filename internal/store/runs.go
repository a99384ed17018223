package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/builtin"
	"github.com/crawlsight/crawlsight/internal/analysis/score"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// ErrNoRun means that no stored run matches.
var ErrNoRun = errors.New("no such run")

func ignoreNoRun(err error) error {
	if errors.Is(err, ErrNoRun) {
		return nil
	}
	return err
}

type runRow struct {
	ID           string     `ch:"run_id"`
	Revision     uint64     `ch:"revision"`
	Name         string     `ch:"name"`
	Swept        bool       `ch:"swept"`
	Selection    string     `ch:"selection"`
	Inventory    string     `ch:"inventory"`
	Site         string     `ch:"site"`
	StartURL     string     `ch:"start_url"`
	NamedURL     string     `ch:"named_url"`
	State        string     `ch:"state"`
	Error        string     `ch:"error"`
	Recheck      string     `ch:"recheck"`
	StartedAt    time.Time  `ch:"started_at"`
	FinishedAt   *time.Time `ch:"finished_at"`
	Pages        uint64     `ch:"pages"`
	NotReached   uint64     `ch:"not_reached"`
	MaxPages     uint64     `ch:"max_pages"`
	Truncated    bool       `ch:"truncated"`
	PastDeadline bool       `ch:"past_deadline"`
	Environment  string     `ch:"environment"`
	Version      string     `ch:"version"`
	CrawlerTable string     `ch:"crawler_table"`

	Tokens    []string `ch:"crawlers.token"`
	Operators []string `ch:"crawlers.operator"`
	Classes   []string `ch:"crawlers.class"`
	Legacy    []bool   `ch:"crawlers.legacy"`

	Axes         []string   `ch:"scores.axis"`
	Values       []*float64 `ch:"scores.value"`
	Bands        []string   `ch:"scores.band"`
	ScoreStates  []string   `ch:"scores.state"`
	Coverages    []float64  `ch:"scores.coverage"`
	UnreadShares []float64  `ch:"unread_shares"`
	// SiteValues and SiteUnread are empty unless the report has a status.
	SiteValues []*float64 `ch:"site_scores.value"`
	SiteUnread []float64  `ch:"site_scores.unread"`

	causeColumns
	usageColumns
	Report string `ch:"report"`
	// Settings is from encodeSettings.
	Settings string `ch:"terms"`
	History  []byte `ch:"history"`
}

// finishedBit makes every revision of a finished run higher than any revision of an unfinished run.
const finishedBit = 1 << 62

// SaveRun stores a run's state, with its report if the run is done.
// Once a run has ended, a late "interrupted" from another process cannot undo that.
func (s *Store) SaveRun(ctx context.Context, r *report.Report, settings *pb.Settings) error {
	row := newRunRow(r.Run, settings.GetCrawlers())
	if r.Run.State == report.Done {
		if err := row.setReport(r, settings); err != nil {
			return err
		}
	}
	return insert(ctx, s.conn, "run_log", []runRow{row})
}

func newRunRow(run report.Run, crawlers []*pb.Crawler) runRow {
	row := runRow{
		ID:           run.ID,
		Revision:     uint64(time.Now().UnixMicro()),
		Name:         run.Name,
		Swept:        run.Swept,
		Selection:    run.Selection,
		Inventory:    run.Inventory,
		Site:         run.Site,
		StartURL:     run.StartURL,
		NamedURL:     run.NamedURL,
		State:        string(run.State),
		Error:        run.Error,
		StartedAt:    run.StartedAt,
		Pages:        run.Pages,
		NotReached:   run.NotReached,
		MaxPages:     run.MaxPages,
		Truncated:    run.Truncated,
		PastDeadline: run.PastDeadline,
		Environment:  run.Environment,
		Version:      run.Version,
		CrawlerTable: run.CrawlerTable,
		Tokens:       column(crawlers, (*pb.Crawler).GetToken),
		Operators:    column(crawlers, (*pb.Crawler).GetOperator),
		Classes:      column(crawlers, (*pb.Crawler).GetClass),
		Legacy:       column(crawlers, (*pb.Crawler).GetLegacy),
	}
	if run.Recheck != nil {
		document, _ := json.Marshal(run.Recheck) // it has only plain fields
		row.Recheck = string(document)
	}
	if !run.FinishedAt.IsZero() {
		row.FinishedAt = &run.FinishedAt
		row.Revision |= finishedBit
	}
	return row
}

func (row *runRow) setReport(r *report.Report, settings *pb.Settings) error {
	document, err := json.Marshal(r)
	if err != nil {
		return err
	}
	encodedSettings, err := encodeSettings(settings)
	if err != nil {
		return err
	}
	row.History, err = proto.Marshal(&pb.StageResult{Stage: pb.Stage_STAGE_SITE_HISTORY, SiteHistory: r.History})
	if err != nil {
		return err
	}
	row.Report = string(document)
	row.Settings = string(encodedSettings)
	row.usageColumns = columnsOfUsage(r.Usage.Rows)

	// Agent readiness stays out of the counts and the history of a site's issues.
	isReadiness := func(c report.Cause) bool { return builtin.Rules().IsReadiness(c.ID) }
	row.causeColumns = columnsOfCauses(slices.DeleteFunc(r.Causes(), isReadiness))

	scores := []score.Score{r.Scores.Search, r.Scores.AI}
	row.Axes = []string{"search", "ai"}
	row.Values = column(scores, func(s score.Score) *float64 { return s.Value })
	row.Bands = column(scores, func(s score.Score) string { return s.Band })
	row.ScoreStates = column(scores, func(s score.Score) string { return s.State })
	row.Coverages = column(scores, func(s score.Score) float64 { return s.Coverage })
	row.UnreadShares = column(scores, func(s score.Score) float64 { return s.Unread })
	if r.Status != nil {
		site := r.Status.Scores
		row.SiteValues = []*float64{site.Search.Value, site.AI.Value}
		row.SiteUnread = []float64{site.Search.Unread, site.AI.Unread}
	}
	return nil
}

// MarkCancelled sets the state of a run that has not ended. If the run ends all the same, its final state wins.
func (s *Store) MarkCancelled(ctx context.Context, id string) error {
	const statement = `
		INSERT INTO run_log
		SELECT * REPLACE (revision + 1 AS revision, 'cancelled' AS state)
		FROM run_log FINAL
		WHERE run_id = $1 AND finished_at IS NULL`
	return exec(ctx, s.conn, statement, id)
}

// runFields lists the columns of a report.Run, and the unread shares.
const runFields = `run_id, name, swept, selection, site, start_url, named_url, state, error, started_at, finished_at,
	pages, not_reached, max_pages, truncated, past_deadline, environment, version, crawler_table, unread_shares,
	inventory, recheck`

func (row *runRow) run() report.Run {
	run := report.Run{
		ID:           row.ID,
		Name:         row.Name,
		Swept:        row.Swept,
		Selection:    row.Selection,
		Inventory:    row.Inventory,
		Site:         row.Site,
		StartURL:     row.StartURL,
		NamedURL:     row.NamedURL,
		State:        report.State(row.State),
		Error:        row.Error,
		StartedAt:    row.StartedAt.UTC(),
		Pages:        row.Pages,
		NotReached:   row.NotReached,
		MaxPages:     row.MaxPages,
		Truncated:    row.Truncated,
		PastDeadline: row.PastDeadline,
		Environment:  row.Environment,
		Version:      row.Version,
		CrawlerTable: row.CrawlerTable,
	}
	if row.Recheck != "" {
		_ = json.Unmarshal([]byte(row.Recheck), &run.Recheck) // newRunRow has written it
	}
	if row.FinishedAt != nil {
		run.FinishedAt = row.FinishedAt.UTC()
	}
	return run
}

// Report returns the report of a run, or of the latest scored run if id is empty.
// For a run that is not done, only the report's Run is set.
func (s *Store) Report(ctx context.Context, id string) (*report.Report, error) {
	runID := "$1"
	if id == "" {
		runID = `(SELECT argMax(run_id, started_at) FROM run_log FINAL WHERE state = 'done' AND recheck = '')`
	}
	query := `
		SELECT ` + runFields + `, report, ifNull(` + latestJoin(runID) + `, '') AS traffic
		FROM run_log FINAL
		WHERE run_id = ` + runID
	rows, err := collect[reportRow](ctx, s.conn, query, id)
	if err != nil {
		return nil, err
	}
	if len(rows) == 0 {
		return nil, ErrNoRun
	}
	return rows[0].report()
}

type reportRow struct {
	runRow
	Traffic string `ch:"traffic"`
}

func (row *reportRow) report() (*report.Report, error) {
	r := &report.Report{Run: row.run()}
	if row.Report == "" {
		return r, nil
	}
	if err := json.Unmarshal([]byte(row.Report), r); err != nil {
		return nil, fmt.Errorf("the stored report of run %s cannot be read: %w", row.ID, err)
	}
	// The JSON of an older run lacks the unread shares, but the column's default computes them.
	r.Scores.Search.Unread, r.Scores.AI.Unread = row.UnreadShares[0], row.UnreadShares[1]
	joined, err := parseTraffic(row.Traffic)
	if joined != nil {
		r.Add(joined)
	}
	return r, err
}
