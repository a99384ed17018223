package query

import (
	"context"
	"slices"

	"github.com/crawlsight/crawlsight/internal/analysis/pageclass"
	"github.com/crawlsight/crawlsight/internal/store"
)

// Unfetched is the known URLs that match a query, and that the run did not fetch. Only robots.txt was applied to them.
type Unfetched struct {
	Total int      `json:"total" doc:"Whatever the search"`
	URLs  []string `json:"urls" doc:"The first few that match the search"`
	// Each visits up to limit of all that match the search, in order.
	Each func(ctx context.Context, limit int, visit func(url string) error) error `json:"-"`
}

// unfetched returns the groups of known URLs that a run did not admit.
func (r Reader) unfetched(ctx context.Context, run scoredRun, filter store.Filter) ([]store.Pair, error) {
	if !slices.ContainsFunc(filter.Classes, func(id pageclass.ID) bool { return run.classes[id].Unfetched }) {
		return nil, nil
	}
	return r.Store.Unfetched(ctx, filter)
}

// listUnfetched returns nil if no such URL matches.
func (r Reader) listUnfetched(ctx context.Context, run scoredRun, filter store.Filter) (*Unfetched, error) {
	groups, err := r.unfetched(ctx, run, filter)
	if len(groups) == 0 {
		return nil, err
	}
	list := &Unfetched{URLs: []string{}}
	var first string
	for i, group := range groups {
		list.Total += group.Pages
		if i == 0 || group.URLs[0] < first {
			first = group.URLs[0]
		}
	}
	list.Each = func(ctx context.Context, limit int, visit func(string) error) error {
		// Starting just before the first URL spares reading all that sort ahead of it.
		urls, err := r.Store.UnfetchedURLs(ctx, run.Run, filter, first[:len(first)-1], 2*r.pageSize())
		if err != nil {
			return err
		}
		defer urls.Close()
		for range limit {
			next, found, err := urls.Next(ctx, "")
			if !found || err != nil {
				return err
			}
			if err := visit(next.URLs[0]); err != nil {
				return err
			}
		}
		return nil
	}
	return list, list.Each(ctx, min(perPage, list.Total), func(url string) error {
		list.URLs = append(list.URLs, url)
		return nil
	})
}
