package query

import (
	"context"
	"errors"
	"fmt"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/visibility"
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
	e.fillTable(site, query)
	return e, nil
}

// fillTable sets the sections that the query selects, and a row for each engine.
func (e *Engines) fillTable(site *visibility.Site, query EnginesQuery) {
	pages := map[string]int{}
	for _, g := range site.Groups {
		pages[g.Section] += g.URLs
	}
	lost := map[string]int{} // stays empty if the sections are sorted by size alone
	byEngine := map[string]map[string]visibility.Tally{}
	for _, engine := range bots.Engines() {
		row := EngineRow{Engine: engine.ID, Name: engine.Name, Cells: []visibility.Tally{}}
		bySection := map[string]visibility.Tally{}
		for _, a := range site.Answers(engine) {
			section := site.Groups[a.Group].Section
			tally := bySection[section]
			tally.Add(a, e.Layer)
			bySection[section] = tally
			row.Site.Add(a, e.Layer)
		}
		if query.Sort != "pages" {
			for section, tally := range bySection {
				lost[section] += tally.No - tally.Intended
			}
		}
		byEngine[engine.ID] = bySection
		e.Rows = append(e.Rows, row)
	}
	e.Sections, e.Total, e.Paging = pageOfSections(pages, lost, query.Search, query.Paged)
	for i := range e.Rows {
		row := &e.Rows[i]
		for _, section := range e.Sections {
			row.Cells = append(row.Cells, byEngine[row.Engine][section.Name])
		}
	}
}
