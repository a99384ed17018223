package watcher

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/watch"
	"github.com/crawlsight/crawlsight/internal/base/metrics"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/model/runconfig"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// This file decides which pages are checked when, and stores their results.

const (
	// maxChecks is how many articles of a site are checked at once.
	maxChecks = 4
	// maxInMemory bounds the articles that are waiting in memory. The rest wait in the database.
	maxInMemory = 500
	// keepInMemory is how soon an article's next check must be for it to stay there.
	keepInMemory = 15 * time.Second
	// savePause gathers results into one insert.
	savePause = 500 * time.Millisecond
)

// A pageSet holds the key pages, and the articles that are due soon.
type pageSet struct {
	home *watch.Page
	// fronts includes those that are no longer watched.
	fronts   []*watch.Page
	articles map[string]*watch.Page
	// homeCheck is the home page's last good check, or nil.
	homeCheck *check
	context   siteContext

	busy     map[*watch.Page]bool
	toSample map[*watch.Page]watch.Sample
	// renderAt and probeAt are when the next new article may be rendered, and probed.
	renderAt, probeAt time.Time
	// unsaved is true for the pages that the Observer is to be told of.
	unsaved map[*watch.Page]bool
	// redirectsTo holds where a section front has last redirected to. Going straight there saves a request.
	redirectsTo map[*watch.Page]string
	// savedAt holds when each key page was last stored.
	savedAt map[*watch.Page]time.Time

	checkAt, loadAt, saveAt time.Time
}

// startChecks starts what is due. Among articles, confirmations come first, and then those that were never checked.
func (s *site) startChecks(ctx context.Context, now time.Time) {
	set := &s.pages
	set.checkAt = time.Time{}
	if s.checker.policy.Load() == nil {
		return
	}
	var due []*watch.Page
	for _, p := range slices.AppendSeq(set.keyPages(), maps.Values(set.articles)) {
		switch {
		case set.busy[p] || p.NextAt.IsZero():
		case p.NextAt.After(now):
			bringForward(&set.checkAt, p.NextAt)
		case p.Role != watch.Article:
			s.startCheck(ctx, p)
		default:
			due = append(due, p)
		}
	}
	urgency := map[watch.Status]int{watch.Confirming: 2, watch.Waiting: 1}
	for len(due) > 0 && set.busyArticles() < maxChecks {
		next := slices.MinFunc(due, func(a, b *watch.Page) int {
			return cmp.Or(urgency[b.Status]-urgency[a.Status], a.NextAt.Compare(b.NextAt))
		})
		due = slices.DeleteFunc(due, func(p *watch.Page) bool { return p == next })
		s.refreshContext(ctx, now)
		s.startCheck(ctx, next)
	}
}

func (set *pageSet) keyPages() []*watch.Page { return append([]*watch.Page{set.home}, set.fronts...) }

func (set *pageSet) hasKeyPage(url string) bool {
	return slices.ContainsFunc(set.keyPages(), func(p *watch.Page) bool {
		return p.URL == url || set.redirectsTo[p] == url
	})
}

// isUpSince reports whether the home page has been served since a time.
// A failure of robots.txt or a feed is otherwise part of the home page's incident.
func (set *pageSet) isUpSince(t time.Time) bool {
	return !set.home.IsDown() && set.home.CheckedAt.After(t)
}

func (set *pageSet) busyArticles() (articles int) {
	for p := range set.busy {
		if p.Role == watch.Article {
			articles++
		}
	}
	return articles
}

func (s *site) startCheck(ctx context.Context, p *watch.Page) {
	request := checkRequest{url: cmp.Or(s.pages.redirectsTo[p], p.URL), source: p.Source, role: p.Role, Sample: p.Needs()}
	request.isRecheck = request.Sample != (watch.Sample{})
	if !request.isRecheck {
		request.Sample = s.pages.toSample[p]
	}
	delete(s.pages.toSample, p)
	s.pages.busy[p] = true
	s.start(ctx, func() (result, error) {
		c, err := s.checker.check(ctx, request)
		return func(ctx context.Context) error {
			delete(s.pages.busy, p)
			return s.record(ctx, p, c)
		}, err
	})
}

func (s *site) record(ctx context.Context, p *watch.Page, c *check) error {
	if p.Status == watch.Ignored { // it has left the menu meanwhile
		return nil
	}
	if c.visit.Page.Outcome == pb.Outcome_OUTCOME_NOT_REACHED {
		// The client has given up on a host that asks for long pauses. Only a new one tries again.
		pause := max(s.checker.Settings().Limits.RetryAfter.AsDuration(), s.every.Slow())
		bringForward(&s.restartAt, time.Now().Add(pause))
		if p.Role != watch.Home {
			p.NextAt = s.restartAt
			return nil
		}
	}
	if isDuplicate, err := s.isDuplicate(ctx, p, c); err != nil {
		return err
	} else if isDuplicate {
		p.FailedAt = nil // its problems count under the other URL
		s.setWatched(p, false)
		return nil
	}
	chain, err := s.judge(ctx, p, c)
	if err != nil {
		return err
	}
	before := *p
	o := s.observe(p, c, chain)
	hasChanged := p.Record(o, s.every)
	p.Sampled = p.Sampled || len(c.samples) > 0
	metrics.Outcomes.WithLabelValues("watch", string(p.Status)).Inc()
	if hasChanged {
		s.noteChange(&before, p, o.At)
	}
	isFirstResult := !before.HasResult() && p.HasResult()
	if isFirstResult && (p.Status == watch.OK || p.Status == watch.Unknown) {
		s.offerSample(p, o.At)
	}

	isKeyPage := p.Role != watch.Article
	delete(s.pages.redirectsTo, p)
	if isKeyPage && p.Status == watch.OK {
		p.Links = len(c.visit.Links)
		if p.Role == watch.Front && c.url.String() != p.URL {
			s.pages.redirectsTo[p] = c.url.String()
		}
	}
	if isKeyPage && !hasChanged && p.Status == before.Status && o.At.Sub(s.pages.savedAt[p]) < time.Hour {
		return s.readHome(ctx, p, c, o.At)
	}
	s.pages.markUnsaved(p, hasChanged || isFirstResult && !isKeyPage)
	if err := s.keepResult(ctx, p, chain, hasChanged || !isKeyPage); err != nil {
		return err
	}
	return s.readHome(ctx, p, c, o.At)
}

// offerSample has an article that is served checked once more: with probes once a poll, and with a render less often.
func (s *site) offerSample(p *watch.Page, now time.Time) {
	set, settings := &s.pages, s.checker.Settings()
	sample := watch.Sample{
		Render: runconfig.IsOn(settings.Render) && !now.Before(set.renderAt),
		Probe:  runconfig.IsOn(settings.UaDiff) && !now.Before(set.probeAt),
	}
	if sample == (watch.Sample{}) || p.Role != watch.Article || p.Sampled {
		return
	}
	// A whole interval would often be missed by a moment.
	if sample.Probe && settings.UaDiff != pb.Sampling_SAMPLING_ALL {
		set.probeAt = now.Add(s.entry.Watch / 2)
	}
	if sample.Render && settings.Render != pb.Sampling_SAMPLING_ALL {
		set.renderAt = now.Add(s.every.Slow())
	}
	set.toSample[p], p.NextAt = sample, now
}

func (set *pageSet) markUnsaved(p *watch.Page, tell bool) {
	set.unsaved[p] = set.unsaved[p] || tell
	bringForward(&set.saveAt, time.Now().Add(savePause))
}

// savePages stores the results so far, and forgets the articles that are not due soon.
func (s *site) savePages(ctx context.Context, now time.Time) error {
	set := &s.pages
	byCheck := func(a, b *watch.Page) int { return a.CheckedAt.Compare(b.CheckedAt) }
	pages := slices.SortedFunc(maps.Keys(set.unsaved), byCheck)
	if err := s.inventory.checks.Flush(ctx); err != nil {
		return err
	}
	if err := s.Store.SaveWatched(ctx, s.entry.Name, pages); err != nil {
		return err
	}
	for _, p := range pages {
		if set.unsaved[p] && s.Observer != nil {
			s.Observer.Checked(p)
		}
		if p.Role != watch.Article {
			set.savedAt[p] = now
		} else if !set.busy[p] && (p.NextAt.IsZero() || p.NextAt.Sub(now) > keepInMemory) {
			delete(set.articles, p.URL)
			bringForward(&set.loadAt, p.NextAt)
		}
	}
	clear(set.unsaved)
	return nil
}

// loadDueArticles brings articles from the database into memory.
func (s *site) loadDueArticles(ctx context.Context, now time.Time) error {
	// A query reads all the site's recent articles, so it is not made for each one.
	const pause = 2 * time.Second
	set := &s.pages
	if len(set.articles) > maxInMemory/2 {
		set.loadAt = now.Add(savePause)
		return nil
	}
	urls, next, err := s.Store.DueArticles(ctx, s.entry.Name, s.state.Rechecks, now, maxInMemory)
	if err != nil {
		return err
	}
	// An article in memory may be ahead of its row, so only a later query shows whether it is still due.
	set.loadAt = next
	if len(urls) > 0 || !next.IsZero() && next.Sub(now) < pause {
		set.loadAt = now.Add(pause)
	}
	return s.checkArticles(ctx, urls, now)
}

// checkArticles makes stored articles due, unless they are in memory already.
func (s *site) checkArticles(ctx context.Context, urls []string, now time.Time) error {
	urls = slices.DeleteFunc(urls, func(url string) bool { return s.pages.articles[url] != nil })
	pages, err := s.Store.WatchedArticles(ctx, s.entry.Name, urls)
	for _, p := range pages {
		s.pages.articles[p.URL] = p
		if u, err := weburl.Parse(p.URL); err == nil && s.checker.Covers(u) {
			p.CheckNow(now)
			continue
		}
		s.setWatched(p, false) // the site's settings have changed
	}
	return err
}
