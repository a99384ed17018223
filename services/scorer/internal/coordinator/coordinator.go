// Package coordinator takes a run through its states. Each time that the run's queues have drained,
// it either gives the run more work from what is stored, or moves it to the next state.
package coordinator

import (
	"context"
	"errors"
	"slices"
	"time"

	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"

	"github.com/crawlsight/crawlsight/internal/analysis/aggregate"
	"github.com/crawlsight/crawlsight/internal/base/enum"
	"github.com/crawlsight/crawlsight/internal/base/retry"
	"github.com/crawlsight/crawlsight/internal/bus"
	"github.com/crawlsight/crawlsight/internal/store"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
	"github.com/crawlsight/crawlsight/services/scorer/internal/activerun"
)

// A transition is the step that is taken in one state, and the state that follows it.
// Every step is idempotent and is followed by a compare-and-set, so any replica can finish a step that another began.
type transition struct {
	from pb.RunState
	step func(*coordinator, context.Context) error
	to   pb.RunState
}

var transitions = []transition{
	{pb.RunState_RUN_STATE_SEEDING, (*coordinator).seed, pb.RunState_RUN_STATE_CRAWLING},
	{pb.RunState_RUN_STATE_CRAWLING, (*coordinator).crawl, pb.RunState_RUN_STATE_FINISHING_REDIRECTS},
	{pb.RunState_RUN_STATE_FINISHING_REDIRECTS, (*coordinator).finishRedirects, pb.RunState_RUN_STATE_PROBING},
	{pb.RunState_RUN_STATE_PROBING, (*coordinator).probe, pb.RunState_RUN_STATE_SCORING},
	{pb.RunState_RUN_STATE_SCORING, (*coordinator).score, pb.RunState_RUN_STATE_CLOSING},
}

// A Scorer scores a run whose work is done, and stores its report.
type Scorer func(context.Context, *activerun.Run) error

type coordinator struct {
	run    *activerun.Run
	scorer Scorer
	drain  *bus.DrainCheck
	// state is the state whose step is being taken.
	state   pb.RunState
	planned planState
}

// Run coordinates the run whenever this replica holds its lease, and enforces its deadline, until ctx is done.
func Run(ctx context.Context, run *activerun.Run, scorer Scorer) error {
	c := &coordinator{run: run, scorer: scorer, drain: run.DrainCheck()}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		return bus.Consume(ctx, run.Run, bus.RunsToCoordinate, bus.Handler[*pb.RunSubmitted]{
			Workers:     1,
			LongRunning: true,
			Handle: func(ctx context.Context, _ []*pb.RunSubmitted) error {
				return run.CountingFailures(ctx, func() error { return c.coordinate(ctx) })
			},
		})
	})
	if run.StopReason() == "" {
		group.Go(func() error { return enforceDeadline(ctx, run) })
	} else {
		group.Go(func() error { return skipRemainingChecks(ctx, run) })
	}
	return group.Wait()
}

func (c *coordinator) coordinate(ctx context.Context) error {
	for _, t := range transitions {
		c.state = t.from
		err := c.requireCurrent(ctx)
		if err == nil {
			c.run.Log.Info("entered a state", zap.String("state", enum.RunStates.Name(t.from)))
			err = t.step(c, store.Streaming(ctx))
		}
		if err != nil && !errors.Is(err, activerun.ErrMovedOn) {
			return err
		}
		if err := c.run.Advance(ctx, t.to); err != nil {
			return err
		}
	}
	return nil
}

// requireCurrent returns ErrMovedOn if the run has left the state whose step this replica is taking.
func (c *coordinator) requireCurrent(ctx context.Context) error {
	return c.run.RequireNotPast(ctx, c.state)
}

// seed waits until the sitemaps have been read, and admits the plan.
func (c *coordinator) seed(ctx context.Context) error {
	if err := c.awaitDrained(ctx); err != nil || c.run.StopReason() != "" || c.run.Settings.ListOnly {
		return err
	}
	return c.run.WithRetry(ctx, func() error { return c.admitPlan(ctx) })
}

// crawl gives the rest of the budget to known URLs once the links have had their turn, including links written by
// scripts. The render sample comes last, because it changes for as long as pages are found.
func (c *coordinator) crawl(ctx context.Context) error {
	run, err := c.run.Reload(ctx)
	if errors.Is(err, bus.ErrNoRun) {
		return activerun.ErrMovedOn
	} else if err != nil {
		return err
	}
	// The targets of redirects cannot wait for the end of a crawl that may run out of time.
	// While links are deferred, all other URLs are admitted from here, so the budget still holds.
	if run.DefersLinks && run.TargetsFirst {
		if err := c.run.WithRetry(ctx, func() error { return c.run.LiftBudget(ctx) }); err != nil {
			return err
		}
	}
	sources := []workSource{c.sample(aggregate.ForLinks)}
	switch {
	case run.DefersLinks:
		sources = append(sources, c.admitLinkShare, c.admitRest, c.admitOtherLinks)
	case !run.Settings.ListOnly:
		sources = append(sources, c.admitRest)
	}
	return c.untilNoNewWork(ctx, append(sources, c.sample(aggregate.ForRendering))...)
}

func (c *coordinator) finishRedirects(ctx context.Context) error {
	return c.untilNoNewWork(ctx, c.admitRedirectTargets, c.sample(aggregate.ForRendering))
}

func (c *coordinator) probe(ctx context.Context) error {
	if err := c.run.WithRetry(ctx, func() error { return c.requestChecks(ctx) }); err != nil {
		return err
	}
	if err := c.untilNoNewWork(ctx, c.sample(aggregate.ForProbing)); err != nil {
		return err
	}
	if aggregate.DiscoveryRequest(c.run.Settings, nil) == nil {
		return nil
	}
	// The discovery checks come last: a firewall may ban us for their many 404s, and they count toward neither score.
	if err := c.run.WithRetry(ctx, func() error { return c.requestDiscovery(ctx) }); err != nil {
		return err
	}
	return c.awaitDrained(ctx)
}

func (c *coordinator) score(ctx context.Context) error { return c.scorer(ctx, c.run) }

// untilNoNewWork tries one source each time that the run has drained. If the last source added work it starts again
// from the first, and otherwise it goes on to the next. It returns when no source has any work to add.
func (c *coordinator) untilNoNewWork(ctx context.Context, sources ...workSource) error {
	sources = slices.DeleteFunc(sources, func(s workSource) bool { return s == nil || c.run.StopReason() != "" })
	var lastWork store.Count
	for next := 0; ; next++ {
		if err := c.awaitDrained(ctx); err != nil {
			return err
		}
		work, err := c.run.ExpectedResults(ctx)
		if work != lastWork {
			next, lastWork = 0, work
		}
		if err != nil || next == len(sources) {
			return err
		}
		if err := c.run.WithRetry(ctx, func() error { return sources[next](ctx) }); err != nil {
			return err
		}
	}
}

// awaitDrained polls often at first, for the sake of small sites, and then less often.
func (c *coordinator) awaitDrained(ctx context.Context) error {
	var stateCheckedAt time.Time
	for start := time.Now(); ; {
		// The run's record is large, so it is read at most once a second. Each source checks the state for itself.
		if time.Since(stateCheckedAt) >= time.Second {
			if err := c.requireCurrent(ctx); err != nil {
				return err
			}
			stateCheckedAt = time.Now()
		}
		// While the run is seeding, its URLs wait for a fetcher that has not started yet.
		withURLs := c.state != pb.RunState_RUN_STATE_SEEDING
		if drained, err := c.drain.Drained(ctx, withURLs); drained || err != nil {
			return err
		}
		if err := retry.Sleep(ctx, min(20*time.Millisecond+time.Since(start)/20, time.Second)); err != nil {
			return err
		}
	}
}
