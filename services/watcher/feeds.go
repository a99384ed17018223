package watcher

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/crawlsight/crawlsight/internal/analysis/watch"
	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/gather/crawl"
)

// This file polls the feeds, and reports those that are down or stale. A feed may be a sitemap.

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
	// redirectsTo is where it has last redirected to, or empty. Going straight there saves a request.
	redirectsTo string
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
		url, validators := cmp.Or(f.redirectsTo, f.url), f.validators
		s.start(ctx, func() (result, error) {
			read, err := s.checker.readFeed(ctx, url, validators)
			return func(ctx context.Context) error {
				f.isBusy = false
				if !slices.Contains(s.feeds.all, f) {
					return nil
				}
				return s.recordFeed(ctx, f, read, time.Now().UTC())
			}, err
		})
	}
	return len(idle)
}

func (s *site) recordFeed(ctx context.Context, f *feed, read *feedRead, now time.Time) error {
	if read.failure != "" {
		return s.recordFeedFailure(ctx, f, read, now)
	}
	f.failures, f.failingSince = 0, time.Time{}
	if !read.isUnchanged {
		f.hasOnlyArticles = read.isFeed()
		if err := s.admit(ctx, f, read.entries, now); err != nil {
			return err
		}
		f.validators, f.redirectsTo = read.validators, read.finalURL
	}
	source := s.state.Sources[f.url]
	source.ReadAt = now
	downKey, staleKey := feedKeys(f.url)
	notices := s.state.Close(downKey, now)
	// A feed that was given up long before the watch began is no news.
	const week = 7 * 24 * time.Hour
	if pace := source.Pace; !pace.IsStale(now) || s.state.StartedAt.Sub(pace.Latest) > week {
		notices = append(notices, s.state.Close(staleKey, now)...)
	} else {
		observed := fmt.Sprintf("Its latest article is %s old. Its longest recent gap between two articles was %s.",
			text.Span(now.Sub(pace.Latest)), text.Span(pace.Gap))
		notices = append(notices, s.state.Report(f.fault(watch.FeedStale, staleKey, observed, now), now)...)
	}
	return s.raise(ctx, notices)
}

// recordFeedFailure reports a feed as down once the failure is confirmed and has no other explanation.
func (s *site) recordFeedFailure(ctx context.Context, f *feed, read *feedRead, now time.Time) error {
	f.redirectsTo = ""
	f.failingSince = cmp.Or(f.failingSince, now)
	if s.pages.home.IsDown() {
		f.failures, f.failingSince = 0, now
	}
	f.failures++
	hasOtherIncident := !s.pages.isUpSince(f.failingSince) || read.isDisallowed && s.state.HasOpenEdit()
	if hasOtherIncident || f.failures < failuresToConfirm {
		return nil
	}
	if !s.feeds.foundAt.After(f.failingSince) {
		s.feeds.searchAt = now // it may have moved
		return nil
	}
	downKey, _ := feedKeys(f.url)
	return s.raise(ctx, s.state.Report(f.fault(watch.FeedDown, downKey, read.failure, now), now))
}

func (f *feed) fault(subject watch.Subject, key, observed string, since time.Time) watch.Fault {
	problem := watch.Problem{Key: key, Observed: observed}
	return watch.Fault{Subject: subject, Problem: problem, URLs: []string{f.url}, Since: since}
}

func feedKeys(url string) (down, stale string) {
	return string(watch.FeedDown) + " " + url, string(watch.FeedStale) + " " + url
}
