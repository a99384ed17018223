package watcher

// This file admits the new articles of the feeds and the home page.

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/crawlsight/crawlsight/internal/analysis/watch"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/model/urlscope"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

func (s *site) isInScope(u weburl.URL) bool {
	return s.checker.SkipReason(u, pb.Source_SOURCE_LINK) == urlscope.Admissible && !s.checker.IsPrivate(u)
}

// admit stores the URLs that a feed or the home page has not listed before, and has those that are new checked.
func (s *site) admit(ctx context.Context, f *feed, entries []listedURL, now time.Time) error {
	isHome := f == &s.feeds.home
	name := cmp.Or(f.url, s.pages.home.URL)
	source := s.state.Sources[name]
	isFirstRead := source == nil
	if isFirstRead {
		source = &watch.Source{ReadAt: now}
	}
	oldest := source.ReadAt.Add(-watch.MaxAge)

	listed, added := map[uint64]bool{}, map[string]*watch.Page{}
	var publications []time.Time
	for _, e := range entries {
		u, _ := e.url.WithoutTracking()
		url := u.String()
		hash := xxh3.HashString(url)
		listed[hash] = true
		if f.listed[hash] || !s.isInScope(u) || url == s.pages.home.URL {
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
		isSinceStart := e.published.After(s.state.StartedAt) && e.published.Before(now)
		if isFirstRead && !isSinceStart {
			p.Status, p.NextAt = watch.Earlier, time.Time{}
		}
		added[url] = p
	}
	if err := s.addArticles(ctx, added); err != nil {
		return err
	}

	f.listed = listed
	source.ReadAt = now
	s.state.Sources[name] = source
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
		again := added[spelledAs[p.URL]]
		p = cmp.Or(set.articles[p.URL], p) // the copy in memory may be ahead of its row
		if again == nil {
			continue
		}
		isNowInFeed := p.FromLink && !again.FromLink && again.Status == watch.Waiting
		delete(added, again.URL)
		switch {
		case isNowInFeed && p.Status == watch.Ignored: // it did not look like an article
			again.Revision = p.Revision
			again.SeenAt = p.SeenAt
			added[again.URL] = again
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
