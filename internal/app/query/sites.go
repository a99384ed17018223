package query

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/watch"
	"github.com/crawlsight/crawlsight/internal/app/alert"
	"github.com/crawlsight/crawlsight/internal/app/diff"
	"github.com/crawlsight/crawlsight/internal/store"
)

// trendRuns is how many runs a trend goes back.
const trendRuns = 30

// A Site is the runs that share a name.
type Site struct {
	Name string `json:"name"`
	URL  string `json:"url"`
	// Configured means that the site is in the sites file. NextRun is set if it has a schedule there.
	Configured bool      `json:"configured"`
	NextRun    time.Time `json:"next_run,omitzero"`
	Watched    bool      `json:"watched,omitempty" doc:"Its new articles are, or have been, watched"`
	// Latest is the site's last run, and Scored is its last crawl that has a report.
	Latest *store.Listing `json:"latest,omitempty"`
	Scored *store.Listing `json:"scored,omitempty"`
	// Scores holds the last two points of Trend.
	Scores     diff.Scores `json:"scores"`
	Trend      []Point     `json:"trend" doc:"The scored runs among its last 30, oldest first"`
	OpenAlerts []string    `json:"open_alerts" doc:"The titles of the alerts whose problem is not known to be over"`

	// lastSwept is the id of the last run that could raise alerts.
	lastSwept string
}

// A Point is the site's scores after one run.
type Point struct {
	Run          string    `json:"run"`
	At           time.Time `json:"at"`
	Search       *float64  `json:"search"`
	AI           *float64  `json:"ai"`
	SearchUnread float64   `json:"search_unread"`
	AIUnread     float64   `json:"ai_unread"`
}

// setRuns takes the site's runs, latest first. If the site has scored sweeps, other runs are left out of its trend.
func (s *Site) setRuns(runs []store.Listing, current []store.CurrentScores) {
	if at := slices.IndexFunc(runs, func(l store.Listing) bool { return l.Recheck != nil }); at > 0 {
		runs = runs[:at]
	}
	isSwept := slices.ContainsFunc(runs, func(l store.Listing) bool { return l.Swept && l.State == report.Done })
	s.Trend = []Point{}
	for _, run := range runs {
		if s.Latest == nil {
			s.Latest = &run
			s.URL = cmp.Or(s.URL, run.StartURL)
		}
		if run.Swept && (run.State == report.Done || run.State == report.Failed) {
			s.lastSwept = cmp.Or(s.lastSwept, run.ID)
		}
		if run.State != report.Done || isSwept && !run.Swept {
			continue
		}
		site := run.OfSite()
		for _, c := range current {
			if c.RunID == run.ID && c.Name == run.Name {
				site.Search, site.AI = c.Search, c.AI
				run.Failures, run.Warnings = int(c.Failures), int(c.Warnings)
			}
		}
		s.Trend = append(s.Trend, Point{run.ID, run.StartedAt, site.Search, site.AI, site.SearchUnread, site.AIUnread})
		search, ai := &s.Scores.Search, &s.Scores.AI
		// A check of a few URLs does not have the site's problems.
		if s.Scored == nil || s.Scored.Selection == report.ListOnly && run.Selection != report.ListOnly {
			s.Scored = &run
		}
		switch len(s.Trend) {
		case 1:
			search.After, search.UnreadAfter = site.Search, site.SearchUnread
			ai.After, ai.UnreadAfter = site.AI, site.AIUnread
		case 2:
			search.Before, search.UnreadBefore = site.Search, site.SearchUnread
			ai.Before, ai.UnreadBefore = site.AI, site.AIUnread
		}
	}
	slices.Reverse(s.Trend)
}

// setWatch takes nil for a site that has never been watched.
func (s *Site) setWatch(state *watch.State) {
	if s.Watched, s.OpenAlerts = state != nil, []string{}; !s.Watched {
		return
	}
	s.URL = cmp.Or(s.URL, state.StartURL)
	for _, i := range state.Incidents {
		if state.IsRunning(time.Now()) {
			s.OpenAlerts = append(s.OpenAlerts, alert.IncidentTitle(i.Fault))
		}
	}
}

// SitesQuery requests the list of sites.
type SitesQuery struct {
	Search string `query:"q" maxLength:"500" doc:"A part of the name or the URL"`
	Sort   string `query:"sort" enum:"name,change,search,ai" default:"name" doc:"Largest fall or lowest score first"`
	Paged
}

// Sites is the list of sites.
type Sites struct {
	Sites []Site `json:"sites"`
	Total int    `json:"total"`
	Paging
}

// Sites lists the sites that have runs or are configured.
func (r Reader) Sites(ctx context.Context, query SitesQuery, configured []Site) (*Sites, error) {
	runs, err := r.Store.RecentRuns(ctx, trendRuns)
	if err != nil {
		return nil, err
	}
	current, err := r.Store.CurrentScores(ctx)
	if err != nil {
		return nil, err
	}
	sites := slices.Clone(configured)
	byName := map[string][]store.Listing{}
	for _, run := range runs {
		if byName[run.Name] == nil && !slices.ContainsFunc(configured, func(s Site) bool { return s.Name == run.Name }) {
			sites = append(sites, Site{Name: run.Name})
		}
		byName[run.Name] = append(byName[run.Name], run)
	}
	watched, err := r.Store.WatchStates(ctx)
	if err != nil {
		return nil, err
	}
	for name := range watched {
		if !slices.ContainsFunc(sites, func(s Site) bool { return s.Name == name }) {
			sites = append(sites, Site{Name: name})
		}
	}
	for i := range sites {
		sites[i].setRuns(byName[sites[i].Name], current)
		sites[i].setWatch(watched[sites[i].Name])
	}
	sites = slices.DeleteFunc(sites, func(s Site) bool { return !matchesSearch(query.Search, s.Name, s.URL) })
	slices.SortFunc(sites, func(a, b Site) int {
		return cmp.Or(cmp.Compare(a.rank(query.Sort), b.rank(query.Sort)), cmp.Compare(a.Name, b.Name))
	})
	result := &Sites{Total: len(sites)}
	result.Sites, result.Paging = paginate(sites, query.Paged, r.pageSize())
	return result, r.addOpenAlerts(ctx, result.Sites)
}

func (s Site) rank(by string) float64 {
	const unscored = 101
	switch by {
	case "change":
		return min(s.Scores.Search.Delta(), s.Scores.AI.Delta())
	case "search":
		return *cmp.Or(s.Scores.Search.After, new(float64(unscored)))
	case "ai":
		return *cmp.Or(s.Scores.AI.After, new(float64(unscored)))
	}
	return 0
}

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

// AlertsQuery requests alerts.
type AlertsQuery struct {
	Site  string `query:"site" maxLength:"10000" doc:"The name of a site"`
	State string `query:"state" enum:"pending,delivered,abandoned,recorded"`
	Paged
}

// An Alert is an alert as it was sent, with its delivery state.
type Alert struct {
	alert.Alert
	State string `json:"state" enum:"pending,delivered,abandoned,recorded"`
	Error string `json:"error,omitempty"`
}

// Alerts is a list of alerts, the latest first.
type Alerts struct {
	Alerts []Alert `json:"alerts"`
	Paging
}

// Alerts lists the alerts that match a query.
func (r Reader) Alerts(ctx context.Context, query AlertsQuery) (*Alerts, error) {
	rows, paging, err := fetchPage(query.Paged, r.pageSize(), func(offset, limit int) ([]store.Alert, error) {
		return r.Store.Alerts(ctx, store.AlertFilter{Name: query.Site, State: query.State}, offset, limit)
	})
	result := &Alerts{Alerts: []Alert{}, Paging: paging}
	for _, row := range rows {
		a, err := alert.Read(row)
		if err != nil {
			return nil, err
		}
		result.Alerts = append(result.Alerts, Alert{a, row.State, row.Error})
	}
	return result, err
}
