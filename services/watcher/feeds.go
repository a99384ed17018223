package watcher

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/crawlsight/crawlsight/internal/analysis/watch"
	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/gather/crawl"
	"github.com/crawlsight/crawlsight/internal/model/urlscope"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// This file polls the feeds, and admits the new articles of the feeds and the home page. A feed may be a sitemap.

const (
	feedsPerPoll = 2
	// failuresToConfirm is how many reads of a feed must fail in a row.
	failuresToConfirm = 3
)

// A feedSet holds where a site's new articles are looked for.
type feedSet struct {
	home feed
	all  []*feed
	feedSearch
}

type feed struct {
	url string
	// leadsTo is where it has last redirected to, or empty. Asking there saves a request.
	leadsTo string
	// hasOnlyArticles is false for the home page, and for an ordinary sitemap.
	hasOnlyArticles bool
	// listed holds a hash of each URL of the last read. It is nil until this process has read the feed.
	listed       map[uint64]bool
	validators   crawl.Validators
	polledAt     time.Time
	failures     int
	failingSince time.Time
	isBusy       bool
}

// A listedURL is an entry of a feed, or a link of the home page. Published is zero if it is not known.
type listedURL struct {
	url       weburl.URL
	published time.Time
	title     string
}

// mayList is also true while that is not known.
func (set *feedSet) mayList(url string) bool {
	hash := xxh3.HashString(url)
	return set.foundAt.IsZero() || slices.ContainsFunc(append([]*feed{&set.home}, set.all...), func(f *feed) bool {
		return f.listed == nil && f.failures == 0 && f.url != "" || f.listed[hash]
	})
}

// pollFeeds reads the feed with the latest article, and the others in turn. It returns the number of requests.
func (s *site) pollFeeds(ctx context.Context) int {
	idle := slices.DeleteFunc(slices.Clone(s.feeds.all), func(f *feed) bool { return f.isBusy })
	if len(idle) > feedsPerPoll {
		latestOf := func(f *feed) time.Time { return cmp.Or(s.state.Sources[f.url], &watch.Source{}).Pace.Latest }
		slices.SortStableFunc(idle, func(a, b *feed) int { return latestOf(b).Compare(latestOf(a)) })
		slices.SortStableFunc(idle[1:], func(a, b *feed) int { return a.polledAt.Compare(b.polledAt) })
		idle = idle[:feedsPerPoll]
	}
	for _, f := range idle {
		f.isBusy, f.polledAt = true, time.Now()
		url, validators := cmp.Or(f.leadsTo, f.url), f.validators
		s.start(ctx, func() (result, error) {
			read, err := s.checker.readFeed(ctx, url, validators)
			return func(ctx context.Context) error {
				if f.isBusy = false; !slices.Contains(s.feeds.all, f) {
					return nil
				}
				return s.recordFeed(ctx, f, read, time.Now().UTC())
			}, err
		})
	}
	return len(idle)
}

func (s *site) recordFeed(ctx context.Context, f *feed, read *feedRead, now time.Time) error {
	downKey, staleKey := feedKeys(f.url)
	fault := watch.Fault{URLs: []string{f.url}, Since: now}
	if read.failure != "" {
		f.leadsTo, f.failingSince = "", cmp.Or(f.failingSince, now)
		if s.pages.home.IsDown() {
			f.failures, f.failingSince = 0, now
		}
		switch f.failures++; {
		case !s.pages.isUpSince(f.failingSince), read.isDisallowed && s.state.HasOpenEdit(): // that is the incident
			return nil
		case f.failures < failuresToConfirm:
			return nil
		case !s.feeds.foundAt.After(f.failingSince):
			s.feeds.searchAt = now // it may have moved
			return nil
		}
		fault.Subject, fault.Problem = watch.FeedDown, watch.Problem{Key: downKey, Observed: read.failure}
		return s.tell(ctx, s.state.Report(fault, now))
	}

	f.failures, f.failingSince = 0, time.Time{}
	if !read.isUnchanged {
		f.hasOnlyArticles = read.isFeed()
		if err := s.admit(ctx, f, read.entries, now); err != nil {
			return err
		}
		f.validators, f.leadsTo = read.validators, read.finalURL
	}
	source := s.state.Sources[f.url]
	source.ReadAt = now
	notices := s.state.Close(downKey, now)
	// A feed that was given up long before the watch began is no news.
	const week = 7 * 24 * time.Hour
	if pace := source.Pace; !pace.IsStale(now) || s.state.StartedAt.Sub(pace.Latest) > week {
		notices = append(notices, s.state.Close(staleKey, now)...)
	} else {
		observed := fmt.Sprintf("Its latest article is %s old. Its longest recent gap between two articles was %s.",
			text.Span(now.Sub(pace.Latest)), text.Span(pace.Gap))
		fault.Subject, fault.Problem = watch.FeedStale, watch.Problem{Key: staleKey, Observed: observed}
		notices = append(notices, s.state.Report(fault, now)...)
	}
	return s.tell(ctx, notices)
}

func feedKeys(url string) (down, stale string) {
	return string(watch.FeedDown) + " " + url, string(watch.FeedStale) + " " + url
}

func (s *site) isInScope(u weburl.URL) bool {
	return s.checker.SkipReason(u, pb.Source_SOURCE_LINK) == urlscope.Admissible && !s.checker.IsPrivate(u)
}

// admit stores the URLs that a feed or the home page has not listed before, and has those that are new checked.
func (s *site) admit(ctx context.Context, f *feed, entries []listedURL, now time.Time) error {
	isHome := f == &s.feeds.home
	name := cmp.Or(f.url, s.pages.home.URL)
	source, isFirstRead := cmp.Or(s.state.Sources[name], &watch.Source{ReadAt: now}), s.state.Sources[name] == nil
	oldest := source.ReadAt.Add(-watch.MaxAge)

	listed, added := map[uint64]bool{}, map[string]*watch.Page{}
	var publications []time.Time
	for _, e := range entries {
		u, _ := e.url.WithoutTracking()
		url := u.String()
		hash := xxh3.HashString(url)
		if listed[hash] = true; f.listed[hash] || !s.isInScope(u) || url == s.pages.home.URL {
			continue
		}
		if !e.published.IsZero() {
			publications = append(publications, slices.MinFunc([]time.Time{e.published, now}, time.Time.Compare))
		}
		isOld := !e.published.IsZero() && e.published.Before(oldest) || watch.IsDatedBefore(u, oldest)
		if isOld || !f.hasOnlyArticles && watch.IsIndexPage(u) || isHome && watch.IsPaid(u) {
			continue
		}
		p := &watch.Page{
			URL: url, Role: watch.Article, Status: watch.Waiting, Source: name, FromLink: isHome, Title: e.title,
			PublishedAt: e.published, SeenAt: now, NextAt: now,
		}
		if isSinceStart := e.published.After(s.state.StartedAt) && e.published.Before(now); isFirstRead && !isSinceStart {
			p.Status, p.NextAt = watch.Earlier, time.Time{}
		}
		added[url] = p
	}
	if err := s.addArticles(ctx, added); err != nil {
		return err
	}

	f.listed, source.ReadAt, s.state.Sources[name] = listed, now, source
	source.Pace.Add(publications)
	if isFirstRead {
		bringForward(&s.incidents.saveAt, now)
	}
	return nil
}

// addArticles stores the articles that are not stored yet. It does so at once, since a feed soon drops them.
func (s *site) addArticles(ctx context.Context, added map[string]*watch.Page) error {
	set := &s.pages
	spelledAs := map[string]string{}
	for url := range added {
		for _, spelling := range append(watch.OtherSpellings(url), url) {
			spelledAs[spelling] = url
		}
	}
	stored, err := s.Store.WatchedArticles(ctx, s.entry.Name, slices.Collect(maps.Keys(spelledAs)))
	if err != nil {
		return err
	}
	for _, p := range stored {
		p, again := cmp.Or(set.articles[p.URL], p), added[spelledAs[p.URL]]
		if again == nil {
			continue
		}
		isNowInFeed := p.FromLink && !again.FromLink && again.Status == watch.Waiting
		switch delete(added, again.URL); {
		case isNowInFeed && p.Status == watch.Ignored: // it did not look like an article
			again.Revision, again.SeenAt, added[again.URL] = p.Revision, p.SeenAt, again
			delete(set.unsaved, p)
		case isNowInFeed && p.Status == watch.Waiting && set.articles[p.URL] != nil:
			p.FromLink, p.PublishedAt = false, again.PublishedAt
		}
	}
	pages := slices.Collect(maps.Values(added))
	for _, p := range pages {
		delete(set.articles, p.URL)
		if p.Status == watch.Waiting && len(set.articles) < maxInMemory {
			set.articles[p.URL] = p
		} else {
			bringForward(&set.loadAt, p.NextAt)
		}
	}
	return s.Store.SaveWatched(ctx, s.entry.Name, pages)
}
