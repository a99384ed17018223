// Package fetcher fetches each url.discovered and publishes it as page.fetched. Its links become more url.discovered.
package fetcher

import (
	"cmp"
	"context"
	"net/http"
	"sync/atomic"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"golang.org/x/sync/errgroup"

	"github.com/crawlsight/crawlsight/internal/base/enum"
	"github.com/crawlsight/crawlsight/internal/base/metrics"
	"github.com/crawlsight/crawlsight/internal/bus"
	"github.com/crawlsight/crawlsight/internal/bus/frontier"
	"github.com/crawlsight/crawlsight/internal/gather/crawl"
	"github.com/crawlsight/crawlsight/internal/gather/ratelimit"
	"github.com/crawlsight/crawlsight/internal/model/crawlresult"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

const (
	// minDeferredWorkers can be large, because retries mostly sleep and the rate limiter paces their requests.
	minDeferredWorkers = 32
	// With deferredWorkersFactor times a host's workers, the targets of redirects get most of its requests.
	deferredWorkersFactor = 4
)

// Deps is what the service needs.
type Deps struct {
	Bus     *bus.Bus
	Limiter *ratelimit.Limiter
	// Workers caps the pages that this replica fetches at once from one host; 0 means the run's concurrency.
	Workers int
	// RunID limits the service to one run; empty means every run.
	RunID string
}

// Run works until ctx is done, or the broker has been unavailable for too long.
func Run(ctx context.Context, deps Deps) error {
	states := bus.StateRange{Run: deps.RunID, From: pb.RunState_RUN_STATE_CRAWLING, Until: pb.RunState_RUN_STATE_PROBING}
	return deps.Bus.Serve(ctx, states, func(ctx context.Context, run *bus.Run) error {
		s := &service{
			run:      run,
			crawler:  crawl.New(run.Settings, deps.Limiter),
			frontier: frontier.ForPages(run),
			policies: frontier.Policies(run),
			links:    run.LinkSender(),
		}
		defer s.crawler.Close()
		concurrency := int(run.Settings.Concurrency)
		workersPerHost := min(concurrency, cmp.Or(deps.Workers, concurrency))
		return s.consume(ctx, workersPerHost)
	})
}

type service struct {
	run      *bus.Run
	crawler  *crawl.Crawler
	frontier *frontier.Frontier
	policies crawl.Policies
	links    *bus.LinkSender
	// failuresInARow counts the URLs that have failed all their attempts since a page was last served.
	failuresInARow atomic.Int32
}

func (s *service) consume(ctx context.Context, workersPerHost int) error {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		return s.run.ServeHosts(ctx, func(ctx context.Context, queue bus.Queue) error {
			return bus.Consume(ctx, s.run, queue, bus.Handler[*pb.UrlDiscovered]{
				Workers:      workersPerHost,
				Handle:       bus.Each(s.fetchInTurn),
				GiveUp:       s.giveUpInTurn,
				RequestsSite: true,
				Deadline:     s.run.CrawlDeadline(),
			})
		})
	})
	if s.run.DefersFetches() {
		group.Go(func() error {
			return bus.Consume(ctx, s.run, bus.DeferredFetches, bus.Handler[*pb.FetchDeferred]{
				Workers:      max(minDeferredWorkers, deferredWorkersFactor*workersPerHost),
				Handle:       bus.Each(s.fetchDeferred),
				GiveUp:       s.giveUpDeferred,
				RequestsSite: true,
				Deadline:     s.run.CrawlDeadline(),
				LongRunning:  true,
			})
		})
	}
	return group.Wait()
}

// fetchInTurn handles a URL from its host's queue. A URL that goes first is only offered to fetch.deferred again,
// since a crash may have lost the first offer.
func (s *service) fetchInTurn(ctx context.Context, found *pb.UrlDiscovered) error {
	if s.run.GoesFirst(found) {
		return s.run.OfferFirst(ctx, found)
	}
	return s.fetch(ctx, found)
}

func (s *service) giveUpInTurn(ctx context.Context, found *pb.UrlDiscovered, reason string) error {
	if s.run.GoesFirst(found) {
		return s.run.OfferFirst(ctx, found)
	}
	return s.giveUp(ctx, found, reason)
}

func (s *service) fetchDeferred(ctx context.Context, deferred *pb.FetchDeferred) error {
	if deferred.Target != nil {
		return s.fetch(ctx, deferred.Target)
	}
	return s.retry(ctx, deferred)
}

func (s *service) giveUpDeferred(ctx context.Context, deferred *pb.FetchDeferred, reason string) error {
	if deferred.Target != nil {
		return s.giveUp(ctx, deferred.Target, reason)
	}
	return s.publish(ctx, deferred.Failure)
}

func (s *service) fetch(ctx context.Context, found *pb.UrlDiscovered) error {
	visit, err := FetchOne(ctx, s.crawler, s.policies, found)
	if err != nil {
		return err
	}
	return s.publishOrDefer(ctx, visit, 0)
}

func (s *service) admitLinksAndPublish(ctx context.Context, visit crawl.Visit) error {
	publish := func() error {
		return s.links.SendWith(ctx, visit.Page, visit.LinkBlocks(), func() error { return s.publish(ctx, visit.Page) })
	}
	return s.frontier.AdmitFrom(ctx, visit.Page, LinksToFollow(s.run.Settings, visit), publish)
}

func (s *service) giveUp(ctx context.Context, found *pb.UrlDiscovered, reason string) error {
	return s.publish(ctx, crawlresult.Unvisited(found, pb.Outcome_OUTCOME_NOT_REACHED, reason))
}

func (s *service) publish(ctx context.Context, page *pb.PageFetched) error {
	url := zap.String("url", page.Discovered.GetUrl())
	outcome := enum.Outcomes.Name(page.Outcome)
	s.run.Log.Log(logLevel(page), "visited",
		url,
		zap.String("outcome", outcome),
		zap.Uint32("status", page.Status),
		zap.String("reason", page.Reason),
	)
	for _, backoff := range page.Backoffs {
		s.run.Log.Info("backed off from a host",
			url,
			zap.String("cause", enum.BackoffCauses.Name(backoff.Cause)),
			zap.Duration("pause", backoff.Pause.AsDuration()),
		)
	}
	metrics.Outcomes.WithLabelValues("page", outcome).Inc()
	return s.run.PublishPage(ctx, page)
}

// logLevel keeps ordinary pages out of the default log.
func logLevel(page *pb.PageFetched) zapcore.Level {
	failed := page.Outcome == pb.Outcome_OUTCOME_FAILED || page.Outcome == pb.Outcome_OUTCOME_WALLED
	if failed || page.Status >= http.StatusBadRequest {
		return zap.InfoLevel
	}
	return zap.DebugLevel
}
