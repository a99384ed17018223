package watcher

import (
	"context"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/crawlsight/crawlsight/internal/analysis/aggregate"
	"github.com/crawlsight/crawlsight/internal/analysis/inventory"
	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/watch"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// contextArticles is how many recent articles a new one is judged with. Some rules compare a page with its neighbours.
const contextArticles = 10

// A siteContext is what a sweep would know of the site when it judged an article.
type siteContext struct {
	recent []*check
	// These are from readAt. history is nil unless the site has been audited.
	files   []*pb.StageResult
	history *pb.SiteHistory
	readAt  time.Time
	// acceptances is from acceptancesAt.
	acceptances   []report.Acceptance
	acceptancesAt time.Time
}

// judge applies the rules to a check. It returns the result of each URL in the check's chain.
func (s *site) judge(ctx context.Context, p *watch.Page, c *check) (chain []aggregate.PageResult, err error) {
	var collector aggregate.Collector
	collector.Add(slices.Concat(c.fetches, c.samples)...)
	if c.target != nil {
		collector.AddTarget(c.target)
	}
	if p.History != nil {
		history := &pb.StageResult{Url: c.url.String(), Stage: pb.Stage_STAGE_HISTORY, History: &pb.PageHistory{}}
		if err := proto.Unmarshal(p.History, history.History); err != nil {
			return nil, err
		}
		collector.Add(history)
	}
	known := &s.pages.context
	collector.Add(known.files...)
	if p.Role == watch.Article {
		for _, other := range known.recent {
			collector.Add(other.fetches...)
		}
		known.remember(c)
	}

	evidence := collector.Evidence(s.withAcceptances(ctx), time.Now())
	evidence.History = known.history
	chain = make([]aggregate.PageResult, len(c.chain))
	_, err = aggregate.Site(ctx, s.Rules, evidence, func(r aggregate.PageResult) error {
		if at := slices.Index(c.chain, r.Address); at >= 0 && r.History != nil {
			chain[at] = r
		}
		return nil
	})
	return chain, err
}

// withAcceptances returns the site's settings with its accepted issues, which it reads at most once in an interval.
func (s *site) withAcceptances(ctx context.Context) *pb.Settings {
	known, settings := &s.pages.context, s.checker.Settings()
	if time.Since(known.acceptancesAt) >= s.entry.Watch {
		known.acceptancesAt = time.Now()
		// A slow database must not hold up an alert, so the last ones stand in.
		ctx, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		if active, err := s.Store.ActiveAcceptances(ctx, inventory.SiteID(settings)); err == nil {
			known.acceptances = active
		}
	}
	return aggregate.WithAcceptances(settings, known.acceptances)
}

func (k *siteContext) remember(c *check) {
	k.recent = slices.DeleteFunc(k.recent, func(other *check) bool { return other.url == c.url })
	if len(c.chain) == 1 && c.visit.Page.Facts != nil {
		k.recent = append(k.recent[max(0, len(k.recent)-contextArticles+1):], &check{url: c.url, fetches: c.fetches})
	}
}

// refreshContext requests a missing page and reads the site's history, at most daily and only when there is an article.
func (s *site) refreshContext(ctx context.Context, now time.Time) {
	known, home := &s.pages.context, s.pages.homeCheck
	if home == nil || now.Sub(known.readAt) < 24*time.Hour {
		return
	}
	known.readAt = now
	s.start(ctx, func() (result, error) {
		past, err := s.Store.Run("", now).Past(ctx, s.checker.Settings())
		if err != nil {
			return nil, err
		}
		files, err := s.checker.missingPage(ctx, home)
		return func(context.Context) error {
			known.files, known.history = files, past.History
			return nil
		}, err
	})
}
