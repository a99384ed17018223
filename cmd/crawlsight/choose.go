package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/crawlsight/crawlsight/internal/report"
	"github.com/crawlsight/crawlsight/internal/store"
	"github.com/crawlsight/crawlsight/internal/weburl"
)

// choose returns the report of the run that an argument names: by its id, as the latest scored one of a site
// or, if it is empty, of all. If that site has failed a run since, it says so, and no gate passes.
func (g *gateFlags) choose(ctx context.Context, db *store.Store, argument string) (*report.Report, error) {
	r, err := db.Report(ctx, argument)
	if errors.Is(err, store.ErrNoRun) && argument != "" {
		site, _ := weburl.ParseTyped(argument) // it may be a name alone
		var id string
		if id, err = db.Latest(ctx, argument, site.Host); err == nil {
			r, err = db.Report(ctx, id)
		}
	}
	switch {
	case errors.Is(err, store.ErrNoRun) && argument == "":
		return nil, badInputf(nothingStored)
	case errors.Is(err, store.ErrNoRun):
		return nil, badInputf("there is no run %q, nor a scored one of such a site; `crawlsight runs` lists them", argument)
	case err != nil:
		return nil, fmt.Errorf("cannot read the report: %w", err)
	case r.Run.ID == argument:
		return r, nil
	}
	const recent = 50
	runs, err := db.RunsNamed(ctx, r.Run.Name, 0, recent)
	if at := slices.IndexFunc(runs, func(l store.Listing) bool { return l.State == report.Failed && l.StartedAt.After(r.Run.StartedAt) }); at >= 0 {
		g.failedSince = fmt.Sprintf("the site's later run %s failed: %s", runs[at].ID, runs[at].Error)
		g.app.status.Note("This is the last run that was scored, but %s", g.failedSince)
	}
	return r, err
}
