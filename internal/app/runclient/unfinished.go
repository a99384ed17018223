package runclient

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/bus"
	"github.com/crawlsight/crawlsight/internal/model/urlscope"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

const (
	// submitGrace is how long a new run may take to be submitted and taken up.
	submitGrace = time.Minute
	// maxAbandonedAge is how long a run that nobody resumes stays in the broker.
	maxAbandonedAge = 7 * 24 * time.Hour
)

// Unfinished returns the latest run of a host that can be resumed, or nil.
func (c Client) Unfinished(ctx context.Context, host string) (*bus.Run, error) {
	runs, err := c.Bus.Runs(ctx)
	slices.SortFunc(runs, func(a, b *bus.Run) int { return b.StartedAt.Compare(a.StartedAt) })
	for _, run := range runs {
		named := weburl.FromString(run.Settings.NamedUrl)
		if named.Host != host && urlscope.New(run.Settings).Start().Host != host {
			continue
		}
		state, err := run.State(ctx)
		isSubmitted := err == nil && state > pb.RunState_RUN_STATE_SUBMITTING
		if isSubmitted && run.Stop != pb.Stop_STOP_CANCELLED {
			return run, nil
		}
	}
	return nil, err
}

// UnfinishedElsewhere returns the id of a host's latest run that the database has as unfinished, and that is not on
// this broker. It returns "" if there is none.
func (c Client) UnfinishedElsewhere(ctx context.Context, host string) (string, error) {
	const recent = 50
	runs, err := c.Store.Runs(ctx, host, recent)
	if err != nil {
		return "", err
	}
	for _, run := range runs {
		if !isUnfinished(run.State) || run.Recheck != nil {
			continue
		}
		if _, err := c.Bus.Run(ctx, run.ID); errors.Is(err, bus.ErrNoRun) {
			return run.ID, nil
		} else if err != nil {
			return "", err
		}
	}
	return "", nil
}

func isUnfinished(state report.State) bool {
	return state == report.Crawling || state == report.Interrupted
}

// CancelAbandoned removes unfinished runs that no service is working on, and returns their ids.
// A run is removed only if it is a week old, or if a new run with the same settings replaces it.
// A quick audit of a site thus leaves its large interrupted crawl alone.
func (c Client) CancelAbandoned(ctx context.Context, settings *pb.Settings, now time.Time) (ids []string, err error) {
	runs, err := c.Bus.Runs(ctx)
	if err != nil {
		return nil, err
	}
	for _, run := range runs {
		age := now.Sub(run.StartedAt)
		isCancelled := run.Stop == pb.Stop_STOP_CANCELLED
		isReplaced := age > submitGrace && !settings.ListOnly && proto.Equal(run.Settings, settings)
		if !isReplaced && age < maxAbandonedAge && !isCancelled {
			continue
		}
		if hasWorkers, err := run.HasWorkers(ctx); err != nil {
			return ids, err
		} else if hasWorkers {
			continue
		}
		if err := c.Record(ctx, run, report.Cancelled); err != nil {
			return ids, err
		}
		if err := c.Store.DropScoringInput(ctx, run.ID); err != nil {
			return ids, err
		}
		if err := run.Remove(ctx); err != nil {
			return ids, err
		}
		if !isCancelled {
			ids = append(ids, run.ID)
		}
	}
	return ids, nil
}

// Resume lets an interrupted run continue at once, without waiting for its leases to expire.
func (c Client) Resume(ctx context.Context, run *bus.Run) error {
	if err := run.Reclaim(ctx); err != nil {
		return err
	}
	return c.Record(ctx, run, report.Crawling)
}

// These errors say why a run cannot be cancelled.
var (
	ErrEnded   = errors.New("it is not under way on this broker")
	ErrTooLate = errors.New("it is being scored, so it is too late to cancel it")
)

// Cancel stops a run and returns it. The services then clear its queues.
// An unfinished run that this broker does not have is only marked as cancelled, and nil is returned.
// A run that is not in the database gives store.ErrNoRun, so that no run is split between two databases.
func (c Client) Cancel(ctx context.Context, id string) (*bus.Run, error) {
	stored, err := c.Report(ctx, id)
	if err != nil {
		return nil, err
	}
	run, err := c.Bus.Run(ctx, id)
	switch state := stored.Run.State; {
	case errors.Is(err, bus.ErrNoRun) && isUnfinished(state):
		return nil, errors.Join(c.Store.MarkCancelled(ctx, id), c.Store.DropScoringInput(ctx, id))
	case errors.Is(err, bus.ErrNoRun):
		return nil, fmt.Errorf("run %s: %w: its state is %s", id, ErrEnded, state)
	case err != nil:
		return nil, err
	}
	if halted, err := run.Halt(ctx, pb.Stop_STOP_CANCELLED); err != nil {
		return nil, err
	} else if !halted {
		return nil, fmt.Errorf("run %s: %w", id, ErrTooLate)
	}
	// Clearing a long queue takes a while, but the run is over now.
	if stored.Run.FinishedAt.IsZero() {
		if err := c.save(ctx, run, report.Cancelled, time.Now()); err != nil {
			return nil, err
		}
	}
	// The process that was submitting the run may have died.
	return run, errors.Join(run.Advance(ctx, pb.RunState_RUN_STATE_SEEDING), run.Reclaim(ctx))
}
