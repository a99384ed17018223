package main

import (
	"context"
	"errors"
	"fmt"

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
	latest, err := db.RunsNamed(ctx, r.Run.Name, 0, 1)
	if len(latest) > 0 && latest[0].State == report.Failed {
		g.failedSince = fmt.Sprintf("the site's latest run, %s, failed: %s", latest[0].ID, latest[0].Error)
		g.app.status.Note("This is the last run that was scored, but %s", g.failedSince)
	}
	return r, err
}
