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
	// Starting just before the first URL spares reading all that sort ahead of it.
	urls, err := r.Store.UnfetchedURLs(ctx, run.Run, filter, first[:len(first)-1], 2*perPage)
	if err != nil {
		return list, err
	}
	defer urls.Close()
	for err == nil && len(list.URLs) < min(perPage, list.Total) {
		var next store.Pair
		var found bool
		if next, found, err = urls.Next(ctx, ""); !found {
			break
		}
		list.URLs = append(list.URLs, next.URLs[0])
	}
	return list, err
}
