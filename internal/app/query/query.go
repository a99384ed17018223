// Package query reads stored runs for the HTTP API and the dashboard.
// Each result type is both an API response and the content of a dashboard page.
package query

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/crawlsight/crawlsight/internal/analysis/pageclass"
	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/store"
)

// perPage is the usual length of a list that is paged.
const perPage = 50

// A Reader runs queries against the database.
type Reader struct {
	Store *store.Store
	// PageSize replaces perPage, if it is set.
	PageSize int
}

func (r Reader) pageSize() int { return cmp.Or(r.PageSize, perPage) }

// NotFound says what does not exist.
type NotFound string

func (e NotFound) Error() string { return string(e) }

// BadQuery says what is wrong with a query.
type BadQuery string

func (e BadQuery) Error() string { return string(e) }

// Unscored means that a run has no report.
type Unscored struct{ Run report.Run }

func (e Unscored) Error() string {
	if e.Run.State == report.Failed {
		return fmt.Sprintf("run %s failed: %s", e.Run.ID, e.Run.Error)
	}
	return fmt.Sprintf("run %s has no report: its state is %s", e.Run.ID, e.Run.State)
}

// OfRun names the run that a query is about.
type OfRun struct {
	Run     string `path:"run" doc:"The id of a run"`
	Segment string `query:"segment" maxLength:"200" doc:"Only the pages of this segment, where the result is about pages"`
}

// Paged requests a part of a list.
type Paged struct {
	Page int `query:"page" minimum:"1" maximum:"1000000" default:"1" doc:"Which part of the list, from 1"`
}

// Paging says which part of a list a response has.
type Paging struct {
	Page int  `json:"page"`
	More bool `json:"more" doc:"There is a next page"`
}

func paginate[T any](all []T, paged Paged, size int) ([]T, Paging) {
	page := max(1, paged.Page)
	from, to := min((page-1)*size, len(all)), min(page*size, len(all))
	return append([]T{}, all[from:to]...), Paging{page, to < len(all)}
}

// fetchPage is like paginate, for a list that the database pages.
func fetchPage[T any](paged Paged, size int, fetch func(offset, limit int) ([]T, error)) ([]T, Paging, error) {
	page := max(1, paged.Page)
	items, err := fetch((page-1)*size, size+1)
	return append([]T{}, items[:min(len(items), size)]...), Paging{page, len(items) > size}, err
}

// matchesSearch reports whether any of the texts contains the search term, ignoring case and percent-encoding.
func matchesSearch(search string, texts ...string) bool {
	plain := func(s string) string { return strings.ToLower(weburl.Readable(s)) }
	return strings.Contains(plain(strings.Join(texts, "\n")), plain(strings.TrimSpace(search)))
}

// Stored returns a run's report, which has nothing but its Run unless it was scored.
func (r Reader) Stored(ctx context.Context, id string) (*report.Report, error) {
	found, err := r.Store.Report(ctx, id)
	if errors.Is(err, store.ErrNoRun) {
		return nil, NotFound(fmt.Sprintf("there is no run %q", id))
	}
	return found, err
}

// Scored returns a run's report, or an Unscored error.
func (r Reader) Scored(ctx context.Context, id string) (*report.Report, error) {
	found, err := r.Stored(ctx, id)
	if err == nil && found.Run.State != report.Done {
		return nil, Unscored{found.Run}
	}
	return found, err
}

// Report is like Scored, and returns only the segment that a query names, if it names one.
func (r Reader) Report(ctx context.Context, of OfRun) (*report.Report, error) {
	found, err := r.Scored(ctx, of.Run)
	if err != nil {
		return nil, err
	}
	return found.Only(of.Segment)
}

// Previous returns the report that a run is compared with by default, or nil.
func (r Reader) Previous(ctx context.Context, run report.Run) (*report.Report, error) {
	id, err := r.Store.Previous(ctx, run)
	if errors.Is(err, store.ErrNoRun) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return r.Scored(ctx, id)
}

// A scoredRun is a report with its page classes, which most queries start from.
type scoredRun struct {
	*report.Report
	classes pageclass.Set
}

func (r Reader) loadRun(ctx context.Context, of OfRun) (run scoredRun, err error) {
	if run.Report, err = r.Report(ctx, of); err == nil {
		run.classes, err = r.Store.PageClasses(ctx, run.Run.ID)
	}
	maps.DeleteFunc(run.classes, func(_ pageclass.ID, c *pageclass.ClassCount) bool { return !c.IsIn(of.Segment) })
	return run, err
}
