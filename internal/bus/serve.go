package bus

import (
	"cmp"
	"context"
	"fmt"

	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/proto"

	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// A Shift says when a service works on a run.
type Shift struct {
	// Run is the id of the one run to work on; empty means every run.
	Run         string
	From, Until pb.RunState // both included
}

// Serve calls work for each run that enters the shift, and cancels it when the run leaves.
// It returns nil once ctx is done, or the first error of any work.
func (b *Bus) Serve(ctx context.Context, shift Shift, work func(context.Context, *Run) error) error {
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() error {
		working := map[string]context.CancelFunc{}
		return b.watch(groupCtx, b.runs, cmp.Or(shift.Run, "*"), func(entry jetstream.KeyValueEntry) error {
			record := &pb.Run{} // stays empty, and so outside every shift, for a deleted key
			if err := proto.Unmarshal(entry.Value(), record); err != nil {
				return fmt.Errorf("run %s: %w", entry.Key(), err)
			}
			stop, started := working[entry.Key()]
			if due := shift.From <= record.State && record.State <= shift.Until; started && !due {
				stop()
				delete(working, entry.Key())
			} else if due && !started {
				runCtx, stop := context.WithCancel(groupCtx)
				working[entry.Key()] = stop
				group.Go(func() error { return unlessDone(runCtx, work(runCtx, b.handle(record))) })
			}
			return nil
		})
	})
	return unlessDone(ctx, group.Wait())
}

// unlessDone drops an error that only follows from being told to stop.
func unlessDone(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return nil
	}
	return err
}

// ServeHosts calls work with the queue of each of the run's hosts, present and future.
// Each has a goroutine of its own, so a slow host holds up no other.
func (r *Run) ServeHosts(ctx context.Context, work func(context.Context, Queue) error) error {
	bucket, err := r.ownBucket(ctx)
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		served := map[string]bool{}
		return r.bus.watch(ctx, bucket, hostKey+"*", func(entry jetstream.KeyValueEntry) error {
			if token := entry.Key()[len(hostKey):]; !served[token] {
				served[token] = true
				group.Go(func() error { return work(ctx, hostQueue(token)) })
			}
			return nil
		})
	})
	return group.Wait()
}
