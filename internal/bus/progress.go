package bus

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/nats-io/nats.go/jetstream"
)

// Drained reports whether the run has no work left, exactly and not by a quiet spell.
//
// Every output is stored before its input is acked. So if no consumer had work at the
// moment that we asked it, and no stream grew between the first look and the last,
// nothing was in hand and nothing can follow. With urlsToo false, URLs may be waiting.
func (r *Run) Drained(ctx context.Context, urlsToo bool) (drained bool, err error) {
	watched := slices.DeleteFunc(slices.Clone(streams), func(s stream) bool { return s == urls && !urlsToo })
	err = r.bus.briefly(ctx, "checking for work", func(ctx context.Context) error {
		drained = false
		before, err := r.snapshot(ctx, watched)
		if err != nil {
			return err
		}
		for _, s := range before {
			if idle, err := consumersIdle(ctx, s); err != nil || !idle {
				return err
			}
		}
		after, err := r.snapshot(ctx, watched)
		drained = err == nil && slices.EqualFunc(before, after, func(a, b jetstream.Stream) bool {
			return a.CachedInfo().State.LastSeq == b.CachedInfo().State.LastSeq
		})
		return err
	})
	return drained, err
}

func (r *Run) snapshot(ctx context.Context, of []stream) ([]jetstream.Stream, error) {
	snapshot := make([]jetstream.Stream, len(of))
	for i, s := range of {
		var err error
		if snapshot[i], err = r.led(ctx, s); err != nil {
			return nil, err
		}
	}
	return snapshot, nil
}

var errNoLeader = errors.New("a stream is between leaders")

// led fails unless the stream's leader has answered: without one, a follower answers with what it has so far.
func (r *Run) led(ctx context.Context, of stream) (jetstream.Stream, error) {
	s, err := r.bus.js.Stream(ctx, of.nameIn(r.ID))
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

func consumersIdle(ctx context.Context, s jetstream.Stream) (bool, error) {
	consumers, err := consumersOf(ctx, s)
	// A cluster leaves out of the list a consumer that is between leaders.
	if err != nil || len(consumers) < s.CachedInfo().State.Consumers {
		return false, err
	}
	for _, c := range consumers {
		if c.NumPending > 0 || c.NumAckPending > 0 || isLeaderless(c.Cluster) {
			return false, nil
		}
		// NumPending lags the PubAck, so ask the storage too.
		_, err := s.GetMsg(ctx, c.AckFloor.Stream+1, jetstream.WithGetMsgSubject(cmp.Or(c.Config.FilterSubject, ">")))
		if !errors.Is(err, jetstream.ErrMsgNotFound) {
			return false, err
		}
	}
	return true, nil
}

// A Tally counts the items of a set, and those among them that are not yet done.
type Tally struct{ Admitted, Waiting uint64 }

// URLs counts the run's URLs.
func (r *Run) URLs(ctx context.Context) (Tally, error) { return r.tally(ctx, urls) }

// Sitemaps counts the run's sitemap files.
func (r *Run) Sitemaps(ctx context.Context) (Tally, error) { return r.tally(ctx, sitemaps) }

// Renders counts the pages picked for rendering.
func (r *Run) Renders(ctx context.Context) (Tally, error) { return r.tally(ctx, toRender) }

// Probes counts the pages picked for probing.
func (r *Run) Probes(ctx context.Context) (Tally, error) { return r.tally(ctx, toProbe) }

// Checks counts the files and private URLs that are asked for after the crawl.
func (r *Run) Checks(ctx context.Context) (Tally, error) { return r.tally(ctx, toCheck) }

func (r *Run) tally(ctx context.Context, of stream) (tally Tally, err error) {
	err = r.bus.briefly(ctx, "counting "+of.name, func(ctx context.Context) error {
		s, err := r.led(ctx, of)
		if err != nil {
			return err
		}
		consumers, err := consumersOf(ctx, s)
		tally = Tally{Admitted: s.CachedInfo().State.Msgs}
		for _, c := range consumers {
			tally.Waiting = min(tally.Admitted, tally.Waiting+c.NumPending+uint64(c.NumAckPending))
		}
		return err
	})
	return tally, err
}
