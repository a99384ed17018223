package fetcher

import (
	"context"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/crawlsight/crawlsight/internal/base/retry"
	"github.com/crawlsight/crawlsight/internal/gather/crawl"
	"github.com/crawlsight/crawlsight/internal/gather/httpclient"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// After siteDownFailures URLs in a row have failed all their attempts, nothing is retried until a page is served.
const siteDownFailures = 20

// publishOrDefer queues a transient failure for another attempt, and publishes any other result.
// lastDelay is the delay that came before this attempt, or 0 for the first attempt.
func (s *service) publishOrDefer(ctx context.Context, visit crawl.Visit, lastDelay time.Duration) error {
	if !visit.Transient {
		s.failuresInARow.Store(0)
		return s.admitLinksAndPublish(ctx, visit)
	}
	delay, withinLimit := httpclient.NextRetryDelay(lastDelay, s.run.Settings.RetryFor.AsDuration())
	// A request that times out costs the whole timeout, so a retry that times out is the last.
	retryTimedOut := lastDelay > 0 && visit.TimedOut
	if withinLimit && !retryTimedOut && !s.siteIsDown() {
		return s.run.DeferFetch(ctx, &pb.FetchDeferred{Failure: visit.Page, Delay: durationpb.New(delay)})
	}
	s.failuresInARow.Add(1)
	return s.admitLinksAndPublish(ctx, visit)
}

func (s *service) siteIsDown() bool { return s.failuresInARow.Load() >= siteDownFailures }

// retry fetches a URL again once its delay has passed. If no request is made, the earlier failure is the outcome.
func (s *service) retry(ctx context.Context, deferred *pb.FetchDeferred) error {
	failure := deferred.Failure
	if s.siteIsDown() {
		return s.publish(ctx, failure)
	}
	delay := deferred.Delay.AsDuration()
	if err := retry.SleepUntil(ctx, failure.FetchedAt.AsTime().Add(delay)); err != nil {
		return err
	}
	visit, err := FetchOne(ctx, s.crawler.Retrying(), s.policies, failure.Discovered)
	if err != nil {
		return err
	}
	if visit.Page.Outcome == pb.Outcome_OUTCOME_NOT_REACHED {
		return s.publish(ctx, failure)
	}
	visit.Page.Backoffs = slices.Concat(failure.Backoffs, visit.Page.Backoffs)
	return s.publishOrDefer(ctx, visit, delay)
}
