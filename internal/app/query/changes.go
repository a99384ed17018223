package query

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/app/diff"
	"github.com/crawlsight/crawlsight/internal/store"
)

// ChangesQuery requests the changes between an earlier run and a run.
type ChangesQuery struct {
	OfRun
	From string `query:"from" maxLength:"100" doc:"The earlier run; by default the site's previous run"`
}

// NothingEarlier means that a run has no earlier run to be compared with.
type NothingEarlier struct{ Run report.Run }

func (e NothingEarlier) Error() string {
	return fmt.Sprintf("%s has no scored run before %s to compare it with", e.Run.Name, e.Run.ID)
}

// Compare compares two runs.
func (r Reader) Compare(ctx context.Context, query ChangesQuery) (*diff.Comparison, error) {
	after, err := r.Report(ctx, query.OfRun)
	if err != nil {
		return nil, err
	}
	var before *report.Report
	if query.From != "" {
		before, err = r.Scored(ctx, query.From)
	} else if before, err = r.Previous(ctx, after.Run); before == nil && err == nil {
		err = NothingEarlier{after.Run}
	}
	if err != nil {
		return nil, err
	}
	return diff.Compare(ctx, r.Store, before, after)
}

// Changes is a diff, with the other runs that it could start from. It lacks the diff if there are none.
type Changes struct {
	Run    report.Run
	Diff   *diff.Diff
	Others []store.Listing
}

// Changes returns a run's diff.
func (r Reader) Changes(ctx context.Context, query ChangesQuery) (*Changes, error) {
	c, err := r.Compare(ctx, query)
	if first, isFirst := errors.AsType[NothingEarlier](err); isFirst {
		return &Changes{Run: first.Run}, nil
	} else if err != nil {
		return nil, err
	}
	runs, err := r.Store.RunsNamed(ctx, c.After.Name, 0, 4*trendRuns)
	others := slices.DeleteFunc(runs, func(l store.Listing) bool {
		return l.State != report.Done || l.ID == c.Before.ID || !l.StartedAt.Before(c.After.StartedAt)
	})
	others = append(others, store.Listing{Run: c.Before})
	slices.SortFunc(others, func(a, b store.Listing) int { return b.StartedAt.Compare(a.StartedAt) })
	return &Changes{c.After, &c.Diff, others}, err
}

// ChangeQuery requests the pages of one change.
type ChangeQuery struct {
	ChangesQuery
	Key    string `path:"key" doc:"The key of a change"`
	Search string `query:"q" maxLength:"10000" doc:"A part of the URL, in any case"`
	After  string `query:"after" maxLength:"10000" doc:"The next field of an earlier response"`
}

// ChangedPages is a part of the list of a change's pages. The list omits pages that the later run did not admit.
type ChangedPages struct {
	Run    report.Run  `json:"run"`
	Before report.Run  `json:"before"`
	Change diff.Change `json:"change"`
	URLs   []string    `json:"urls"`
	Next   string      `json:"next,omitempty"`
}

var errPageFull = errors.New("the page is full")

// Change lists the pages of one change.
func (r Reader) Change(ctx context.Context, query ChangeQuery) (*ChangedPages, error) {
	c, err := r.Compare(ctx, query.ChangesQuery)
	if err != nil {
		return nil, err
	}
	change := c.Change(query.Key)
	if change == nil {
		return nil, NotFound(fmt.Sprintf("runs %s and %s have no such change", c.Before.ID, c.After.ID))
	}
	result := &ChangedPages{Run: c.After, Before: c.Before, Change: *change, URLs: []string{}}
	span := store.URLRange{After: query.After, Search: searchWords(query.Search)}
	err = c.EachPage(ctx, []diff.Change{*change}, span, func(url string, _ *diff.Change) error {
		if len(result.URLs) == r.pageSize() {
			result.Next = result.URLs[r.pageSize()-1]
			return errPageFull
		}
		result.URLs = append(result.URLs, url)
		return nil
	})
	if errors.Is(err, errPageFull) {
		err = nil
	}
	return result, err
}
