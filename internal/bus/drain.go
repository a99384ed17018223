package bus

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/nats-io/nats.go/jetstream"
)

// A DrainCheck tells when a run has no work left. It caches its last result, so that checking again is cheap.
// It is not safe for concurrent use.
type DrainCheck struct {
	run *Run
	// busy is the consumer that had work at the last check.
	busy *jetstream.ConsumerInfo
	// drainedAt holds the streams as they were when a full check last found no work.
	drainedAt []jetstream.Stream
}

// DrainCheck returns a new check for the run.
func (r *Run) DrainCheck() *DrainCheck { return &DrainCheck{run: r} }

// Drained reports whether the run has no work left. The result is exact, and does not rely on a quiet period.
//
// Every output is stored before its input is acked. So if each consumer was idle when it was checked, and no stream
// grew during the check, nothing was in flight and nothing can follow.
// If includeURLs is false, URLs may still be waiting.
func (d *DrainCheck) Drained(ctx context.Context, includeURLs bool) (drained bool, err error) {
	watched := slices.DeleteFunc(d.run.streams(), func(s stream) bool { return s == urls && !includeURLs })
	err = d.run.bus.withTimeout(ctx, "checking for work", func(ctx context.Context) (err error) {
		drained, err = d.check(ctx, watched)
		return err
	})
	return drained, err
}

func (d *DrainCheck) check(ctx context.Context, watched []stream) (drained bool, err error) {
	if d.stillBusy(ctx, watched) {
		return false, nil
	}
	d.busy = nil
	before, err := d.run.snapshot(ctx, watched)
	if err != nil || noneGrew(d.drainedAt, before) {
		return err == nil, err
	}
	for _, s := range before {
		if s.CachedInfo().State.LastSeq == 0 { // it has never had a message
			continue
		}
		if idle, err := d.consumersIdle(ctx, s); err != nil || !idle {
			return false, err
		}
	}
	after, err := d.run.snapshot(ctx, watched)
	if err != nil || !noneGrew(before, after) {
		return false, err
	}
	d.drainedAt = after
	return true, nil
}

// stillBusy takes one request where a full check takes dozens. A failure shows again in the full check.
func (d *DrainCheck) stillBusy(ctx context.Context, watched []stream) bool {
	isBusyStream := func(s stream) bool { return s.nameIn(d.run.ID) == d.busy.Stream }
	if d.busy == nil || !slices.ContainsFunc(watched, isBusyStream) {
		return false
	}
	c, err := d.run.bus.js.Consumer(ctx, d.busy.Stream, d.busy.Name)
	return err == nil && hasWork(c.CachedInfo())
}

func hasWork(c *jetstream.ConsumerInfo) bool { return c.NumPending > 0 || c.NumAckPending > 0 }

func noneGrew(before, after []jetstream.Stream) bool {
	return slices.EqualFunc(before, after, func(a, b jetstream.Stream) bool {
		return a.CachedInfo().State.LastSeq == b.CachedInfo().State.LastSeq
	})
}

func (r *Run) snapshot(ctx context.Context, kinds []stream) ([]jetstream.Stream, error) {
	snapshot := make([]jetstream.Stream, len(kinds))
	for i, s := range kinds {
		var err error
		if snapshot[i], err = r.bus.streamFromLeader(ctx, s.nameIn(r.ID)); err != nil {
			return nil, err
		}
	}
	return snapshot, nil
}

func (d *DrainCheck) consumersIdle(ctx context.Context, s jetstream.Stream) (bool, error) {
	consumers, err := consumersOf(ctx, s)
	// A cluster leaves out of the list a consumer that is between leaders.
	if err != nil || len(consumers) < s.CachedInfo().State.Consumers {
		return false, err
	}
	for _, c := range consumers {
		if hasWork(c) || isLeaderless(c.Cluster) {
			d.busy = c
			return false, nil
		}
		// NumPending lags the PubAck, so look in the stream too.
		filter := cmp.Or(c.Config.FilterSubject, ">")
		_, err := s.GetMsg(ctx, c.AckFloor.Stream+1, jetstream.WithGetMsgSubject(filter))
		if !errors.Is(err, jetstream.ErrMsgNotFound) {
			return false, err
		}
	}
	return true, nil
}
