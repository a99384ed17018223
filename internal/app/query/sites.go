package query

import (
	"cmp"
	"context"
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
		// A check of a few URLs does not have the site's problems.
		if s.Scored == nil || s.Scored.Selection == report.ListOnly && run.Selection != report.ListOnly {
			s.Scored = &run
		}
	}
	s.Scores = latestScores(s.Trend)
	slices.Reverse(s.Trend)
}

// latestScores compares the first two points of a trend that has the latest first.
func latestScores(trend []Point) (s diff.Scores) {
	if len(trend) > 0 {
		last := trend[0]
		s.Search.After, s.Search.UnreadAfter = last.Search, last.SearchUnread
		s.AI.After, s.AI.UnreadAfter = last.AI, last.AIUnread
	}
	if len(trend) > 1 {
		previous := trend[1]
		s.Search.Before, s.Search.UnreadBefore = previous.Search, previous.SearchUnread
		s.AI.Before, s.AI.UnreadBefore = previous.AI, previous.AIUnread
	}
	return s
}

// setWatch takes nil for a site that has never been watched.
func (s *Site) setWatch(state *watch.State) {
	s.OpenAlerts = []string{}
	if state == nil {
		return
	}
	s.Watched = true
	s.URL = cmp.Or(s.URL, state.StartURL)
	if !state.IsRunning(time.Now()) {
		return
	}
	for _, i := range state.Incidents {
		s.OpenAlerts = append(s.OpenAlerts, alert.IncidentTitle(i.Fault))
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
