package sweep

import (
	"cmp"
	"context"
	"sync"
	"time"

	"go.uber.org/zap"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/crawlsight/crawlsight/internal/base/metrics"
	"github.com/crawlsight/crawlsight/internal/base/retry"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

const (
	// recheckInterval is how often a site's record is checked for an abandoned submission.
	recheckInterval = 5 * time.Second
	expireInterval  = time.Hour
)

// Serve starts the sites' runs on schedule, loads their logs, sends their alerts, and deletes runs older than keep,
// until ctx is done.
func (s *Sweeper) Serve(ctx context.Context, sites []Site, keep time.Duration) {
	var all sync.WaitGroup
	defer all.Wait()
	for _, site := range sites {
		all.Go(func() { s.DeliverAlerts(ctx, site) })
		if site.Summary != nil {
			all.Go(func() { s.sendSummaries(ctx, site) })
		}
		if site.Logs != nil {
			all.Go(func() { s.serveLogs(ctx, site) })
		}
		if site.Schedule != nil {
			all.Go(func() { s.serveSite(ctx, site) })
		}
	}
	for ctx.Err() == nil {
		if ids, err := s.Expire(ctx, keep); err != nil && ctx.Err() == nil {
			s.Log.Warn("old runs could not be deleted", zap.Error(err))
		} else if ids != nil {
			s.Log.Info("deleted old runs", zap.Strings("runs", ids))
		}
		_ = retry.Sleep(ctx, expireInterval) // the loop ends with ctx
	}
}

func (s *Sweeper) serveSite(ctx context.Context, site Site) {
	log := s.Log.With(zap.String("site", site.Name))
	log.Info("scheduled a site", zap.Time("next", site.Schedule.Next(time.Now())))
	for ctx.Err() == nil {
		next, err := s.startIfDue(ctx, site, log)
		if err != nil && ctx.Err() == nil {
			metrics.Ticks.WithLabelValues("failed").Inc()
			log.Error("a run could not be started, and will be tried again", zap.Error(err))
		}
		wait := recheckInterval
		if until := time.Until(next); until > 0 {
			wait = min(wait, until)
		}
		_ = retry.Sleep(ctx, wait) // the loop ends with ctx
	}
}

// startIfDue starts or skips a run whose time has come, and returns the next scheduled time.
// It also takes over a submission that another process has abandoned.
func (s *Sweeper) startIfDue(ctx context.Context, site Site, log *zap.Logger) (next time.Time, err error) {
	now := time.Now()
	turn, err := s.loadTurn(ctx, site)
	if err == nil && turn.Due == nil {
		turn, err = s.Bus.UpdateSite(ctx, site.Name, func(t *pb.SiteTurn) error {
			t.Due = cmp.Or(t.Due, timestamppb.New(now)) // a new site has missed nothing
			return nil
		})
	}
	if err != nil {
		return next, err
	}
	due := turn.Due
	latest, isDue := site.Schedule.Latest(due.AsTime(), now)
	if isDue {
		due = timestamppb.New(latest)
	}
	next = site.Schedule.Next(due.AsTime())
	if !isAbandoned(turn) {
		if !isDue {
			return next, nil
		}
		run, err := s.liveRun(ctx, turn)
		switch {
		case err != nil:
			return next, err
		case run != nil || isHeld(turn):
			return next, s.skip(ctx, site, turn, due, "overlapped", log.With(zap.String("run", turn.Run)))
		case now.Sub(latest) > maxStartDelay:
			return next, s.skip(ctx, site, turn, due, "missed", log)
		}
	}
	turn, won, err := s.claim(ctx, site, turn, due)
	if !won {
		return next, err
	}
	if err = s.submit(ctx, site, turn); err == nil {
		metrics.Ticks.WithLabelValues("started").Inc()
	}
	return next, err
}

var skipMessages = map[string]string{
	"overlapped": "skipped a scheduled time, because the site's last run is still under way",
	"missed":     "skipped a scheduled time that passed over an hour ago",
}

// skip records that a scheduled time has passed without a run. Only the first process to do so logs it.
func (s *Sweeper) skip(
	ctx context.Context, site Site, seen *pb.SiteTurn, due *timestamppb.Timestamp, why string, log *zap.Logger,
) error {
	isFirst := false
	_, err := s.Bus.UpdateSite(ctx, site.Name, func(t *pb.SiteTurn) error {
		isFirst = proto.Equal(t.Due, seen.Due)
		if isFirst {
			t.Due = due
		}
		return nil
	})
	if isFirst && err == nil {
		metrics.Ticks.WithLabelValues(why).Inc()
		log.Warn(skipMessages[why], zap.Time("due", due.AsTime()))
	}
	return err
}
