package bus

import (
	"cmp"
	"context"
	"errors"
	"time"

	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"

	"github.com/crawlsight/crawlsight/internal/base/retry"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// A StateRange says when a service works on a run.
type StateRange struct {
	// Run is the id of the one run to work on; empty means every run.
	Run         string
	From, Until pb.RunState // both included
}

// Serve calls work for each run that enters the range of states, and cancels the work when the run leaves it. The work
// is restarted when the run is stopped.
//
// Serve returns nil once ctx is done, and returns any Outage. Other errors end it only if it serves a single run, so
// that one bad run cannot fail the rest.
func (b *Bus) Serve(ctx context.Context, states StateRange, work func(context.Context, *Run) error) error {
	type job struct {
		cancel context.CancelFunc
		stop   pb.Stop
	}
	jobs := map[string]job{}
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() error {
		return b.watchKeys(groupCtx, runsBucket, cmp.Or(states.Run, "*"), func() error {
			records, err := b.sharedRecords(groupCtx, states.Run)
			if err != nil {
				return err
			}
			inRange := func(r *pb.Run) bool { return states.From <= r.GetState() && r.GetState() <= states.Until }
			for id, j := range jobs {
				if !inRange(records[id]) || records[id].Stop != j.stop {
					j.cancel()
					delete(jobs, id)
				}
			}
			for id, record := range records {
				if _, started := jobs[id]; inRange(record) && !started {
					runCtx, cancel := context.WithCancel(groupCtx)
					jobs[id] = job{cancel, record.Stop}
					group.Go(func() error {
						err := b.runWork(runCtx, record, states.Run == "", work)
						return ignoreIfDone(runCtx, err)
					})
				}
			}
			return nil
		})
	})
	return ignoreIfDone(ctx, group.Wait())
}

// sharedRecords merges concurrent calls of cachedRecords, which all services make after a write.
// The result can be slightly stale, so only callers that poll may use it.
func (b *Bus) sharedRecords(ctx context.Context, id string) (map[string]*pb.Run, error) {
	for {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case read := <-b.recordReads.DoChan(id, func() (any, error) {
			records, err := b.cachedRecords(ctx, id)
			if ctx.Err() != nil {
				return nil, nil // only this caller was cancelled, so the others read again
			}
			return records, err
		}):
			if records, finished := read.Val.(map[string]*pb.Run); finished {
				return records, read.Err
			}
		}
	}
}

func (b *Bus) runWork(
	ctx context.Context,
	record *pb.Run,
	restartOnError bool,
	work func(context.Context, *Run) error,
) error {
	for {
		run := b.newRun(record)
		err := work(ctx, run)
		if err == nil || !restartOnError || ctx.Err() != nil || retry.IsOutage(err) {
			return err
		}
		if !errors.Is(err, ErrNoRun) {
			run.Log.Error("work on a run failed and will be retried", zap.Error(err))
		}
		if err := retry.Sleep(ctx, time.Second); err != nil {
			return err
		}
	}
}

// ignoreIfDone drops an error that only follows from being told to stop.
func ignoreIfDone(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return nil
	}
	return err
}

// ServeHosts calls work with the queue of each of the run's hosts, present and future.
// Each host has its own goroutine, so a slow host does not delay the others.
func (r *Run) ServeHosts(ctx context.Context, work func(context.Context, Queue) error) error {
	group, ctx := errgroup.WithContext(ctx)
	served := map[string]bool{}
	group.Go(func() error {
		return r.bus.watchKeys(ctx, runBucket(r.ID), hostKey+"*", func() error {
			keys, err := r.bus.keys(ctx, runBucket(r.ID), hostKey)
			for _, key := range keys {
				if token := key[len(hostKey):]; !served[token] {
					served[token] = true
					group.Go(func() error { return work(ctx, hostQueue(token)) })
				}
			}
			return err
		})
	})
	return group.Wait()
}
