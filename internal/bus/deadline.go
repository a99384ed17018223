package bus

import (
	"context"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/model/runconfig"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// A fifth of a run's time, up to maxReserve, is kept from the crawl for renders and probes.
const (
	reserveDivisor = 5
	maxReserve     = 20 * time.Minute
)

const outOfTime = "the run's deadline left no time for it"

// Deadline returns the time at which a run is stopped, if its settings have a deadline.
func Deadline(startedAt time.Time, settings *pb.Settings) (at time.Time, has bool) {
	return startedAt.Add(settings.Deadline.AsDuration()), settings.Deadline != nil
}

// CrawlDeadline returns the time after which no page is fetched, or zero if the run has no deadline.
func (r *Run) CrawlDeadline() time.Time {
	if runconfig.IsOn(r.Settings.Render) || runconfig.IsOn(r.Settings.UaDiff) {
		return r.beforeDeadline(r.reserve())
	}
	return r.beforeDeadline(0)
}

// RenderDeadline returns the time after which no page is rendered, or zero if the run has no deadline.
func (r *Run) RenderDeadline() time.Time {
	if runconfig.IsOn(r.Settings.UaDiff) {
		return r.beforeDeadline(r.reserve() / 2)
	}
	return r.beforeDeadline(0)
}

func (r *Run) reserve() time.Duration {
	return min(r.Settings.Deadline.AsDuration()/reserveDivisor, maxReserve)
}

func (r *Run) beforeDeadline(by time.Duration) time.Time {
	deadline, has := Deadline(r.StartedAt, r.Settings)
	if !has {
		return time.Time{}
	}
	return deadline.Add(-by)
}

// GoesFirst reports whether a URL is fetched ahead of its host's queue. At the end of that queue, the target of a
// redirect would be the first to miss a deadline, and the run would learn nothing about a page that has moved.
// A target on another host keeps its place, so that a slow host does not hold up the others.
func (r *Run) GoesFirst(found *pb.UrlDiscovered) bool {
	return r.TargetsFirst && found.Source == pb.Source_SOURCE_REDIRECT &&
		weburl.FromString(found.Url).Host == weburl.FromString(found.Referrer).Host
}

// OfferFirst queues an admitted URL that GoesFirst. Duplicates are ignored.
func (r *Run) OfferFirst(ctx context.Context, found *pb.UrlDiscovered) error {
	_, err := r.offer(ctx, deferred.subjectIn(r.ID, idOf(found.Url)), &pb.FetchDeferred{Target: found})
	return err
}

// withDeadline returns a Handle that gives up on each message that is not done by the handler's Deadline.
func withDeadline[M proto.Message](handler Handler[M]) func(context.Context, []M) error {
	return Each(func(ctx context.Context, m M) error {
		limited, cancel := context.WithDeadline(ctx, handler.Deadline)
		defer cancel()
		if limited.Err() == nil {
			if err := handler.Handle(limited, []M{m}); err == nil || time.Now().Before(handler.Deadline) {
				return err
			}
		}
		return handler.GiveUp(ctx, m, outOfTime)
	})
}
