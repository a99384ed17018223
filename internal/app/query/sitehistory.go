package query

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/store"
)

// HistoryQuery requests one site.
type HistoryQuery struct {
	Name string `query:"name" required:"true" maxLength:"10000" doc:"The name of a site"`
	Paged
}

// A History is a site with its runs, the latest first, and its latest alerts.
type History struct {
	Site   Site            `json:"site"`
	Runs   []store.Listing `json:"runs"`
	Alerts []Alert         `json:"alerts"`
	// Status is nil until the site has a scored run. Statuses holds its status after each of its last runs, oldest first.
	Status   *report.Status   `json:"status,omitempty"`
	Statuses []*report.Status `json:"-"`
	Paging
}

// History returns one site's history.
func (r Reader) History(ctx context.Context, query HistoryQuery, configured []Site) (*History, error) {
	const alertsShown = 3
	h := &History{Site: Site{Name: query.Name}}
	if at := slices.IndexFunc(configured, func(s Site) bool { return s.Name == query.Name }); at >= 0 {
		h.Site = configured[at]
	}
	latest, err := r.Store.RecentRuns(ctx, trendRuns, query.Name)
	if err != nil {
		return nil, err
	}
	current, err := r.Store.CurrentScores(ctx)
	if err != nil {
		return nil, err
	}
	watched, err := r.Store.WatchStates(ctx, query.Name)
	if err != nil {
		return nil, err
	} else if len(latest) == 0 && !h.Site.Configured && len(watched) == 0 {
		return nil, NotFound(fmt.Sprintf("there is no site %q", query.Name))
	}
	h.Site.setRuns(latest, current)
	h.Site.setWatch(watched[query.Name])
	one := []Site{h.Site}
	if err := r.addOpenAlerts(ctx, one); err != nil {
		return nil, err
	}
	h.Site = one[0]
	if h.Site.Scored != nil {
		if h.Statuses, err = r.statuses(ctx, query.Name, trendRuns); err == nil {
			h.Status = h.Statuses[len(h.Statuses)-1]
		} else if !errors.As(err, new(NotFound)) {
			return nil, err
		}
	}
	alerts, err := r.Alerts(ctx, AlertsQuery{Site: query.Name})
	if err != nil {
		return nil, err
	}
	h.Alerts = alerts.Alerts[:min(len(alerts.Alerts), alertsShown)]
	h.Runs, h.Paging, err = fetchPage(query.Paged, r.pageSize(), func(offset, limit int) ([]store.Listing, error) {
		return r.Store.RunsNamed(ctx, query.Name, offset, limit)
	})
	return h, err
}
