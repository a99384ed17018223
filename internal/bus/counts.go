package bus

import (
	"context"
	"errors"

	"github.com/nats-io/nats.go/jetstream"
)

var errNoLeader = errors.New("a stream has no leader at the moment")

// streamFromLeader fails while the stream has no leader, because a follower's state may be stale.
func (b *Bus) streamFromLeader(ctx context.Context, name string) (jetstream.Stream, error) {
	s, err := b.js.Stream(ctx, name)
	if err == nil && isLeaderless(s.CachedInfo().Cluster) {
		return nil, errNoLeader
	}
	return s, err
}

func isLeaderless(cluster *jetstream.ClusterInfo) bool { return cluster != nil && cluster.Leader == "" }

func consumersOf(ctx context.Context, s jetstream.Stream) ([]*jetstream.ConsumerInfo, error) {
	var consumers []*jetstream.ConsumerInfo
	lister := s.ListConsumers(ctx)
	for info := range lister.Info() {
		consumers = append(consumers, info)
	}
	return consumers, lister.Err()
}

// A QueueCount counts the items admitted to a queue, and how many of them are not yet done.
type QueueCount struct{ Admitted, Waiting uint64 }

// URLs counts the run's URLs. A URL on fetch.deferred counts as waiting.
func (r *Run) URLs(ctx context.Context) (QueueCount, error) {
	counts, err := r.queueCount(ctx, urls)
	if err != nil || !r.DefersFetches() {
		return counts, err
	}
	later, err := r.queueCount(ctx, deferred)
	counts.Waiting = min(counts.Admitted, counts.Waiting+later.Waiting)
	return counts, err
}

// Sitemaps counts the run's sitemap files.
func (r *Run) Sitemaps(ctx context.Context) (QueueCount, error) { return r.queueCount(ctx, sitemaps) }

// Renders counts the pages picked for rendering.
func (r *Run) Renders(ctx context.Context) (QueueCount, error) { return r.queueCount(ctx, toRender) }

// Probes counts the pages picked for probing.
func (r *Run) Probes(ctx context.Context) (QueueCount, error) { return r.queueCount(ctx, toProbe) }

// Checks counts the files and private URLs that are requested after the crawl.
func (r *Run) Checks(ctx context.Context) (QueueCount, error) { return r.queueCount(ctx, toCheck) }

func (r *Run) queueCount(ctx context.Context, kind stream) (counts QueueCount, err error) {
	err = r.bus.withTimeout(ctx, "counting "+kind.name, func(ctx context.Context) error {
		s, err := r.bus.streamFromLeader(ctx, kind.nameIn(r.ID))
		if err != nil {
			return err
		}
		counts = QueueCount{Admitted: s.CachedInfo().State.Msgs}
		if counts.Admitted == 0 {
			return nil
		}
		consumers, err := consumersOf(ctx, s)
		for _, c := range consumers {
			counts.Waiting = min(counts.Admitted, counts.Waiting+c.NumPending+uint64(c.NumAckPending))
		}
		return err
	})
	return counts, err
}
