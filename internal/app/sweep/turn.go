// Package sweep audits a list of sites, once or by their schedules. Any number of processes may share a broker.
// Each scheduled time of a site makes one run, and no run starts while the site's last run is under way.
//
// The processes coordinate through a record for each site on the broker, its pb.SiteTurn.
// The record names the site's latest run, and the process that holds the lease to submit that run.
package sweep

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"go.uber.org/zap"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/crawlsight/crawlsight/internal/app/alert"
	"github.com/crawlsight/crawlsight/internal/app/runclient"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/bus"
	"github.com/crawlsight/crawlsight/internal/gather/crawl"
	"github.com/crawlsight/crawlsight/internal/gather/httpclient"
	"github.com/crawlsight/crawlsight/internal/gather/ratelimit"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

const (
	// submitTimeout bounds one attempt to submit a run.
	submitTimeout = 20 * time.Minute
	// maxStartDelay is how late a scheduled run may still start. A nightly crawl is not welcome at noon.
	maxStartDelay = time.Hour
)

// A Site is one entry of the list.
type Site struct {
	// Name identifies the site across runs.
	Name     string
	Target   weburl.Typed
	Settings *pb.Settings
	// Schedule is nil for a site that is audited only on request.
	Schedule *Schedule
	Alerts   alert.Settings
	// Summary is nil for a site that gets none.
	Summary *Schedule
	// Watch is the time between polls for new articles, or 0. If Feeds is empty, the watcher looks for them.
	Watch time.Duration
	Feeds []string
	// Logs is nil for a site without a folder or a bucket of access logs.
	Logs *Logs
}

// A Sweeper starts runs. The services do the work, in this process or in others.
type Sweeper struct {
	runclient.Client
	Limiter *ratelimit.Limiter
	// Fresh is how long after its start a scored run stands in for a new one in Once.
	Fresh time.Duration
	// OnlyDelivers leaves it to other processes to raise the alerts of runs.
	OnlyDelivers bool
}

// liveRun returns a turn's submitted run, or nil if that run is over.
func (s *Sweeper) liveRun(ctx context.Context, turn *pb.SiteTurn) (*bus.Run, error) {
	run, err := s.Bus.Run(ctx, turn.Run)
	if errors.Is(err, bus.ErrNoRun) || err == nil && run.Stop == pb.Stop_STOP_CANCELLED {
		return nil, nil
	}
	return run, err
}

func isHeld(turn *pb.SiteTurn) bool {
	return turn.Holder != "" && time.Now().Before(turn.HeldUntil.AsTime())
}

// isAbandoned reports whether a submission's holder has let its lease expire.
func isAbandoned(turn *pb.SiteTurn) bool { return turn.Holder != "" && !isHeld(turn) }

// claim takes the lease to submit a site's run, unless the record has changed since it was seen.
// It takes over an abandoned submission, and otherwise begins a new run. Due may be nil.
func (s *Sweeper) claim(
	ctx context.Context, site Site, seen *pb.SiteTurn, due *timestamppb.Timestamp,
) (turn *pb.SiteTurn, won bool, err error) {
	holder := rand.Text()
	now := time.Now()
	turn, err = s.Bus.UpdateSite(ctx, site.Name, func(t *pb.SiteTurn) error {
		if !proto.Equal(t, seen) {
			return nil
		}
		if t.Holder == "" {
			t.Run, t.StartedAt = runclient.NewID(now), timestamppb.New(now)
		}
		t.Holder, t.HeldUntil = holder, timestamppb.New(now.Add(bus.LeaseTime))
		if due != nil {
			t.Due = due
		}
		return nil
	})
	return turn, err == nil && turn.Holder == holder, err
}

var errTakenOver = errors.New("another process has taken the submission over")

// submit creates the run of a turn that this process holds. An unreachable site gets a failed run.
// After an error the turn stays open, so that any process can take it over.
func (s *Sweeper) submit(ctx context.Context, site Site, turn *pb.SiteTurn) error {
	timedOut := fmt.Errorf("the run could not be submitted within %s", submitTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, submitTimeout, timedOut)
	defer cancel()
	holding, lose := context.WithCancelCause(ctx)
	defer lose(nil)
	go func() { lose(s.renew(holding, site, turn.Holder)) }()

	if err := s.createRun(holding, site, turn); holding.Err() != nil {
		return context.Cause(holding)
	} else if err != nil {
		return err
	}
	_, err := s.Bus.UpdateSite(ctx, site.Name, func(t *pb.SiteTurn) error {
		if t.Run == turn.Run {
			t.Holder, t.HeldUntil = "", nil
		}
		return nil
	})
	return err
}

func (s *Sweeper) renew(ctx context.Context, site Site, holder string) error {
	ticker := time.NewTicker(bus.LeaseTime / 5)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-ticker.C:
		}
		if _, err := s.Bus.UpdateSite(ctx, site.Name, func(t *pb.SiteTurn) error {
			if t.Holder != holder {
				return errTakenOver
			}
			t.HeldUntil = timestamppb.New(time.Now().Add(bus.LeaseTime))
			return nil
		}); err != nil {
			return err
		}
	}
}

func (s *Sweeper) createRun(ctx context.Context, site Site, turn *pb.SiteTurn) error {
	// An earlier holder may have died after submitting the run, and before releasing the turn.
	if submitted, err := s.Submitted(ctx, turn.Run); err != nil || submitted {
		return err
	}
	request := requestFor(site, turn)
	preflight, err := s.preflight(ctx, site, request)
	log := s.Log.With(zap.String("site", site.Name), zap.String("run", turn.Run), zap.String("url", site.Target.String()))
	if _, unreachable := errors.AsType[*httpclient.Error](err); unreachable || errors.Is(err, crawl.ErrDeadline) {
		log.Error("the site cannot be audited", zap.Error(err))
		return s.RecordFailure(ctx, request, err)
	} else if err != nil {
		return err
	}
	request.Robots = preflight.Snapshots()
	if _, err := s.Submit(ctx, request); bus.IsLimitError(err) {
		log.Error("the broker has no room for the run", zap.Error(err))
		return s.RecordFailure(ctx, request, err)
	} else if err != nil {
		return err
	}
	log.Info("started a run")
	return nil
}

func requestFor(site Site, turn *pb.SiteTurn) runclient.Request {
	return runclient.Request{ID: turn.Run, StartedAt: turn.StartedAt.AsTime(), Settings: proto.CloneOf(site.Settings)}
}

func (s *Sweeper) preflight(ctx context.Context, site Site, request runclient.Request) (*crawl.Preflight, error) {
	preflight := crawl.NewPreflight(request.Settings, s.Limiter)
	ctx, cancel := preflight.WithDeadline(ctx, request.StartedAt)
	defer cancel()
	return preflight, preflight.Explain(ctx, preflight.Resolve(ctx, site.Target))
}

// loadTurn reads a site's record. It fails an abandoned submission that is too old to be taken over.
func (s *Sweeper) loadTurn(ctx context.Context, site Site) (*pb.SiteTurn, error) {
	stale := false
	turn, err := s.Bus.UpdateSite(ctx, site.Name, func(t *pb.SiteTurn) error {
		stale = isAbandoned(t) && time.Since(t.StartedAt.AsTime()) > maxStartDelay
		if stale {
			t.Holder, t.HeldUntil = "", nil
		}
		return nil
	})
	if err != nil || !stale {
		return turn, err
	}
	if submitted, err := s.Submitted(ctx, turn.Run); err != nil || submitted {
		return turn, err
	}
	request := requestFor(site, turn)
	request.Settings.NamedUrl = site.Target.String()
	return turn, s.RecordFailure(ctx, request, errors.New("it could not be submitted within an hour"))
}

// Expire deletes the stored runs that are older than keep. If keep is 0, it deletes none.
func (s *Sweeper) Expire(ctx context.Context, keep time.Duration) (ids []string, err error) {
	if keep == 0 {
		return nil, nil
	}
	runs, err := s.Bus.Runs(ctx)
	if err != nil {
		return nil, err
	}
	var live []string
	for _, run := range runs {
		live = append(live, run.ID)
	}
	return s.Store.Expire(ctx, time.Now().Add(-keep), live)
}
