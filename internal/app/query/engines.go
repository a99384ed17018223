package query

import (
	"context"
	"errors"
	"fmt"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/visibility"
	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/internal/store"
	"github.com/crawlsight/crawlsight/pkg/bots"
)

// EnginesQuery requests the engines' answers after a run. Paging applies to the sections.
type EnginesQuery struct {
	OfRun
	Search string `query:"q" maxLength:"500" doc:"A part of a section's name"`
	Layer  string `query:"layer" enum:"allowed,served,readable,index,quote" doc:"Count this step, not the whole answer"`
	Sort   string `query:"sort" enum:"lost,pages" default:"lost" doc:"Sections with most lost first, or the largest"`
	Paged
}

// Engines is a funnel for each engine, and a table of the engines by section.
// It counts every known URL that is intended for indexing, as it was known until the site's next run.
type Engines struct {
	Run report.Run `json:"run"`
	*visibility.Summary
	Layer    visibility.Step `json:"layer,omitempty"`
	Sections []Section       `json:"sections"`
	Total    int             `json:"total" doc:"How many sections match the query"`
	Rows     []EngineRow     `json:"rows"`
	Paging
}

// An EngineRow has one tally for the whole site, and one for each of the sections.
type EngineRow struct {
	Engine string             `json:"engine"`
	Name   string             `json:"name"`
	Site   visibility.Tally   `json:"site"`
	Cells  []visibility.Tally `json:"cells"`
}

// Engines returns NotFound for a run that has no answers.
func (r Reader) Engines(ctx context.Context, query EnginesQuery) (*Engines, error) {
	stored, err := r.Report(ctx, query.OfRun)
	if err != nil {
		return nil, err
	}
	_, details, err := r.Store.StatusAfter(ctx, stored.Run)
	if errors.Is(err, store.ErrNoStatus) {
		return nil, NotFound(fmt.Sprintf("run %s has no answers of its own; the site's latest audit has", query.Run))
	} else if err != nil {
		return nil, err
	}
	site := details.Answers.Only(query.Segment)
	e := &Engines{Run: stored.Run, Summary: site.Summary(), Layer: visibility.Step(query.Layer)}
	pages, lost := map[string]int{}, map[string]int{}
	for _, g := range site.Groups {
		pages[g.Section] += g.URLs
	}
	var bySection []map[string]visibility.Tally
	for _, engine := range bots.Engines() {
		row, tallies := EngineRow{Engine: engine.ID, Name: engine.Name}, map[string]visibility.Tally{}
		for _, a := range site.Answers(engine) {
			section := site.Groups[a.Group].Section
			tally := tallies[section]
			tally.Add(a, e.Layer)
			row.Site.Add(a, e.Layer)
			tallies[section] = tally
		}
		for section, tally := range tallies {
			lost[section] += tally.No - tally.Intended
		}
		e.Rows, bySection = append(e.Rows, row), append(bySection, tallies)
	}
	if query.Sort == "pages" {
		lost = nil
	}
	e.Sections, e.Total, e.Paging = pageOfSections(pages, lost, query.Search, query.Paged)
	for i := range e.Rows {
		e.Rows[i].Cells = []visibility.Tally{}
		for _, section := range e.Sections {
			e.Rows[i].Cells = append(e.Rows[i].Cells, bySection[i][section.Name])
		}
	}
	return e, nil
}

// AnswersQuery requests the URLs of a site with one engine's answers.
type AnswersQuery struct {
	StatusQuery
	Engine  string `query:"engine" default:"google-search" maxLength:"100" doc:"The id of an engine, such as chatgpt"`
	Answer  string `query:"answer" enum:"yes,limited,no,unknown"`
	Layer   string `query:"layer" enum:"allowed,served,readable,index,quote" doc:"Apply answer to this step alone"`
	Step    string `query:"step" enum:"allowed,served,readable,index,quote" doc:"The step that decides the answer"`
	Cause   string `query:"cause" maxLength:"100" doc:"The cause that decides the answer"`
	Section string `query:"section" maxLength:"10000" doc:"A heat map section, such as /news/, or its name in any case"`
	Segment string `query:"segment" maxLength:"200"`
	Search  string `query:"q" maxLength:"10000" doc:"A part of the URL, in any case"`
	After   string `query:"after" maxLength:"10000" doc:"The next field of an earlier response"`
}

// Answers is a part of the list of a site's URLs that are intended for indexing, as they are known now.
type Answers struct {
	Site   string             `json:"site"`
	Engine bots.Engine        `json:"engine"`
	URLs   []store.AnswerLine `json:"urls"`
	Next   string             `json:"next,omitempty"`
}

// Answers lists the URLs that match a query.
func (r Reader) Answers(ctx context.Context, query AnswersQuery) (*Answers, error) {
	engine, isKnown := bots.LookupEngine(query.Engine)
	if !isKnown {
		var ids []string
		for _, e := range bots.Engines() {
			ids = append(ids, e.ID)
		}
		return nil, BadQuery(fmt.Sprintf("there is no engine %q; there are %s", query.Engine, text.List(ids)))
	}
	site, err := r.Site(ctx, query.Name)
	if err != nil {
		return nil, err
	}
	lines, err := r.Store.Answers(ctx, site, store.AnswerFilter{
		Engine: engine.ID, Answer: query.Answer, Layer: query.Layer, Step: query.Step, Cause: query.Cause,
		Section: query.Section, Segment: query.Segment, Search: searchWords(query.Search), After: query.After,
	}, r.pageSize()+1)
	list := &Answers{Site: site.Name, Engine: engine}
	list.URLs = append([]store.AnswerLine{}, lines[:min(len(lines), r.pageSize())]...)
	if len(lines) > len(list.URLs) {
		list.Next = list.URLs[len(list.URLs)-1].URL
	}
	return list, err
}
