package query

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/watch"
	"github.com/crawlsight/crawlsight/internal/app/alert"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
)

// ArticlesQuery requests a watched site's latest articles.
type ArticlesQuery struct {
	Name   string `query:"name" required:"true" maxLength:"10000" doc:"The name of a site"`
	Status string `query:"status" enum:"waiting,ok,unknown,confirming,failing,removed"`
	Paged
}

// Articles is what a site's watcher has found.
type Articles struct {
	Name   string `json:"name"`
	Origin string `json:"origin"`
	// Running means that the site has been polled lately.
	Running  bool          `json:"running"`
	PolledAt time.Time     `json:"polled_at" doc:"The time of a poll, up to 15 minutes before the last"`
	Every    time.Duration `json:"every" doc:"The time between polls, in nanoseconds"`
	Feeds    []string      `json:"feeds"`

	Incidents []Incident    `json:"incidents" doc:"The open incidents"`
	KeyPages  []*watch.Page `json:"key_pages" doc:"The home page and the section fronts"`
	Articles  []Article     `json:"articles" doc:"The latest first"`
	LogsEnd   time.Time     `json:"logs_end,omitzero" doc:"When the site's access logs end, if any are loaded"`
	Paging
}

// An Incident is an open incident with its title.
type Incident struct {
	*watch.Incident
	Title string `json:"title"`
}

// An Article is a new article with each real crawler's first request for it, the earliest first.
type Article struct {
	*watch.Page
	Visits []Visit `json:"visits"`
}

// A Visit is a verified crawler's first request for an article.
type Visit struct {
	Crawler string    `json:"crawler"`
	At      time.Time `json:"at"`
	Status  int       `json:"status"`
}

// Since returns when the article was published or, if that is not known, when it was first seen.
func (a Article) Since() time.Time { return cmp.Or(a.PublishedAt, a.SeenAt) }

// Articles lists a watched site's new articles.
func (r Reader) Articles(ctx context.Context, query ArticlesQuery) (*Articles, error) {
	states, err := r.Store.WatchStates(ctx, query.Name)
	if err != nil {
		return nil, err
	}
	state := states[query.Name]
	if state == nil {
		return nil, NotFound(fmt.Sprintf("no site %q has been watched", query.Name))
	}
	start := weburl.FromString(cmp.Or(state.StartURL, state.NamedURL))
	delete(state.Sources, state.StartURL)
	result := &Articles{
		Name: query.Name, Origin: start.Origin(),
		Running: state.IsRunning(time.Now()), PolledAt: state.PolledAt, Every: state.Every,
		Feeds:     append([]string{}, slices.Sorted(maps.Keys(state.Sources))...),
		Incidents: []Incident{}, Articles: []Article{},
	}
	for _, i := range state.Incidents {
		result.Incidents = append(result.Incidents, Incident{i, alert.IncidentTitle(i.Fault)})
	}
	keyPages, err := r.Store.KeyPages(ctx, query.Name)
	if err != nil {
		return nil, err
	}
	isIgnored := func(p *watch.Page) bool { return p.Status == watch.Ignored }
	result.KeyPages = append([]*watch.Page{}, slices.DeleteFunc(keyPages, isIgnored)...)

	pages, paging, err := fetchPage(query.Paged, r.pageSize(), func(offset, limit int) ([]*watch.Page, error) {
		return r.Store.LatestArticles(ctx, query.Name, query.Status, offset, limit)
	})
	for _, p := range pages {
		result.Articles = append(result.Articles, Article{p, []Visit{}})
	}
	result.Paging = paging
	if len(pages) == 0 {
		return result, err
	}
	return result, r.addVisits(ctx, start, result)
}

func (r Reader) addVisits(ctx context.Context, site weburl.URL, list *Articles) error {
	byTarget, since := map[string]*Article{}, time.Now()
	for i, a := range list.Articles {
		if u, err := weburl.Parse(a.URL); err == nil && u.Host == site.Host {
			byTarget[u.RequestURI()] = &list.Articles[i]
		}
		if earliest := a.SeenAt.Add(-watch.MaxAge); earliest.Before(since) {
			since = earliest
		}
	}
	hits, logsEnd, err := r.Store.FirstHits(ctx, site, slices.Collect(maps.Keys(byTarget)), since)
	list.LogsEnd = logsEnd
	for _, hit := range hits {
		if a := byTarget[hit.Target]; a != nil {
			a.Visits = append(a.Visits, Visit{hit.Bot, hit.At.UTC(), int(hit.Status)})
		}
	}
	return err
}
