package watcher

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/rules/fetchrules"
	"github.com/crawlsight/crawlsight/internal/analysis/watch"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/gather/crawl"
)

const (
	maxFronts = 10
	// maxHomeLinks bounds the links of the home page that are taken for possible articles.
	maxHomeLinks = 500
)

var errIsUp = errors.New("the site can be reached now")

func (s *site) loadKeyPages(ctx context.Context) error {
	home := s.checker.Start().String()
	s.pages = pageSet{
		home:        &watch.Page{URL: home, Role: watch.Home, Status: watch.Waiting, SeenAt: time.Now().UTC()},
		articles:    map[string]*watch.Page{},
		busy:        map[*watch.Page]bool{},
		toSample:    map[*watch.Page]watch.Sample{},
		unsaved:     map[*watch.Page]bool{},
		redirectsTo: map[*watch.Page]string{},
		savedAt:     map[*watch.Page]time.Time{},
	}
	stored, err := s.Store.KeyPages(ctx, s.entry.Name)
	for _, p := range stored {
		switch {
		case p.Role == watch.Front:
			s.pages.fronts = append(s.pages.fronts, p)
		case p.URL == home:
			s.pages.home = p
			s.setWatched(p, true)
		default:
			s.setWatched(p, false)
		}
	}
	return err
}

func (s *site) setWatched(p *watch.Page, isWatched bool) {
	if isWatched == (p.Status != watch.Ignored) {
		return
	}
	if len(p.Problems) > 0 {
		bringForward(&s.incidents.reportAt, time.Now())
	}
	p.Ignore()
	if isWatched {
		p.Status = watch.Waiting
	}
	s.pages.markUnsaved(p, false)
}

// pollFronts makes up to n section fronts due, those that have waited longest.
func (s *site) pollFronts(now time.Time, n int) {
	waiting := slices.DeleteFunc(slices.Clone(s.pages.fronts), func(p *watch.Page) bool {
		return p.Status == watch.Ignored || s.pages.busy[p] || now.Sub(p.CheckedAt) < s.every.Slow()-s.entry.Watch/2
	})
	slices.SortStableFunc(waiting, func(a, b *watch.Page) int { return a.CheckedAt.Compare(b.CheckedAt) })
	for _, p := range waiting[:max(0, min(n, len(waiting)))] {
		p.CheckNow(now)
	}
}

// readHome takes the section fronts, the feeds and any new articles from a check of the home page.
func (s *site) readHome(ctx context.Context, p *watch.Page, c *check, now time.Time) error {
	switch {
	case p.Role != watch.Home:
		return nil
	case s.isUnresolved && c.visit.Response != nil && p.Status != watch.Confirming:
		return errIsUp
	case p.IsDown() && p.Status == watch.Confirming:
		return nil
	case c.visit.Extracted == nil || p.IsDown():
		s.findFeeds(ctx, s.feeds.named, now)
		return nil
	}
	s.pages.homeCheck = &check{fetches: c.fetches}
	s.findFeeds(ctx, crawl.Feeds(c.url, c.visit.Extracted), now)
	navigation := s.checker.Navigation(c.url, c.visit.Extracted)
	// An error page may have another menu.
	if len(navigation) > 0 && p.Status != watch.Confirming && p.Status != watch.Failing {
		s.setFronts(navigation, now)
	}

	var links []listedURL
	for _, u := range c.visit.Links {
		isMenuEntry := slices.Contains(navigation, u.String()) && !watch.KindOf(u).IsStory()
		if len(links) < maxHomeLinks && u != c.url && !u.LooksLikeLogin() && !isMenuEntry {
			links = append(links, listedURL{url: u})
		}
	}
	return s.admit(ctx, &s.feeds.home, links, now)
}

// setFronts takes the first links of the menu for the section fronts.
func (s *site) setFronts(navigation []string, now time.Time) {
	var urls []string
	for _, url := range navigation {
		u := weburl.FromString(url)
		isFront := !u.IsHome() && url != s.pages.home.URL && u.Query == "" && !u.LooksLikeLogin()
		isFront = isFront && len(urls) < maxFronts && !slices.Contains(urls, url)
		if isFront && s.isInScope(u) && !watch.KindOf(u).IsStory() {
			urls = append(urls, url)
		}
	}
	for _, url := range urls {
		if !slices.ContainsFunc(s.pages.fronts, func(p *watch.Page) bool { return p.URL == url }) {
			front := &watch.Page{URL: url, Role: watch.Front, Status: watch.Ignored, Source: s.pages.home.URL, SeenAt: now}
			s.pages.fronts = append(s.pages.fronts, front)
		}
	}
	for _, p := range s.pages.fronts {
		// Taking a broken section out of the menu does not mend it.
		isBroken := slices.ContainsFunc(p.Problems, func(f watch.Problem) bool { return f.Rule != fetchrules.NotFound.ID })
		s.setWatched(p, slices.Contains(urls, p.URL) || isBroken)
	}
}
