package watcher

import (
	"context"
	"regexp"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/crawlsight/crawlsight/internal/analysis/watch"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
)

// This file decides when a site's feeds are looked for, and takes the result.

// datedName matches a file that another will replace.
var datedName = regexp.MustCompile(`20\d\d`)

// A feedSearch says when the feeds were last looked for, and from what.
type feedSearch struct {
	// named holds the feeds that the home page names, and sitemaps those of robots.txt.
	named, sitemaps   []string
	foundAt, searchAt time.Time
	isSearching       bool
}

// findFeeds looks for the feeds if that is due, or if the home page or robots.txt names others than before.
func (s *site) findFeeds(ctx context.Context, named []string, now time.Time) {
	var sitemaps []string
	for _, line := range s.checker.policy.Load().File.Sitemaps() {
		sitemaps = append(sitemaps, line.Value)
	}
	search := &s.feeds.feedSearch
	// An address may have a token that changes with each request.
	hasChanged := (!slices.Equal(named, search.named) || !slices.Equal(sitemaps, search.sitemaps)) &&
		(len(s.feeds.all) == 0 || now.Sub(search.foundAt) > time.Hour) && now.Sub(search.foundAt) > s.every.Slow()
	if search.isSearching || !hasChanged && now.Before(search.searchAt) {
		return
	}
	search.isSearching = true
	search.named = named
	search.sitemaps = sitemaps
	f := &feedFinder{checker: s.checker, reads: map[string]*feedRead{}}
	s.start(ctx, func() (result, error) {
		err := f.find(ctx, s.entry.Feeds, sitemaps, named)
		return func(ctx context.Context) error { return s.setFeeds(ctx, f, time.Now().UTC()) }, err
	})
}

// setFeeds keeps an earlier feed for as long as the site names it, so that its outage is reported.
func (s *site) setFeeds(ctx context.Context, found *feedFinder, now time.Time) error {
	set, urls := &s.feeds, found.feeds
	isFirst, hadFailure := set.foundAt.IsZero(), false
	for url := range s.state.Sources {
		read := found.reads[url]
		isDown := read != nil && read.failure != "" || read == nil && found.hasFailed
		if isDown && url != s.pages.home.URL && !slices.Contains(urls, url) {
			urls = append(urls, url)
			hadFailure = true
		}
	}
	set.isSearching = false
	set.foundAt = now
	set.searchAt = now.Add(24 * time.Hour)
	if hadFailure || found.hasFailed || slices.ContainsFunc(urls, isDated) {
		set.searchAt = now.Add(time.Hour)
	}
	if len(urls) == 0 && s.pages.home.IsDown() {
		set.searchAt = now.Add(s.every.Slow())
	}

	notices := s.forgetFeedsBut(urls, now)
	earlier := set.all
	set.all = nil
	hasChanged := isFirst || len(earlier) != len(urls)
	for _, url := range urls {
		if at := slices.IndexFunc(earlier, func(f *feed) bool { return f.url == url }); at >= 0 {
			set.all = append(set.all, earlier[at])
			continue
		}
		f := &feed{url: url}
		set.all = append(set.all, f)
		hasChanged = true
		if read := found.reads[url]; read != nil {
			if err := s.recordFeed(ctx, f, read, now); err != nil {
				return err
			}
		}
	}
	if hasChanged {
		s.log.Info("polling feeds", zap.Strings("feeds", urls))
		if err := s.saveState(ctx, now); err != nil {
			return err
		}
		if s.Observer != nil {
			s.Observer.Started(urls)
		}
	}
	return s.raise(ctx, notices)
}

// forgetFeedsBut closes the incidents of the feeds that are no longer polled.
func (s *site) forgetFeedsBut(urls []string, now time.Time) (notices []watch.Notice) {
	for url := range s.state.Sources {
		if url != s.pages.home.URL && !slices.Contains(urls, url) {
			delete(s.state.Sources, url)
		}
	}
	for _, i := range slices.Clone(s.state.Incidents) {
		if (i.Subject == watch.FeedDown || i.Subject == watch.FeedStale) && !slices.Contains(urls, i.URLs[0]) {
			i.Removed = 1
			notices = append(notices, s.state.Close(i.Problem.Key, now)...)
		}
	}
	return notices
}

func isDated(url string) bool {
	u, err := weburl.Parse(url)
	return err == nil && datedName.MatchString(u.RequestURI())
}
