package sweep

import (
	"context"
	"time"

	"go.uber.org/zap"

	"github.com/crawlsight/crawlsight/internal/base/metrics"
	"github.com/crawlsight/crawlsight/internal/base/retry"
	"github.com/crawlsight/crawlsight/internal/model/traffic"
	"github.com/crawlsight/crawlsight/internal/store"
)

// Logs says how a site's new access logs are loaded.
type Logs struct {
	// Every is the time between two loads in Serve.
	Every time.Duration
	// Load returns what it has loaded, even if it fails for some files.
	Load func(context.Context, *store.Store) (traffic.NewLogs, error)
}

// loadLogs holds a lease, so that no two processes download the same files.
func (s *Sweeper) loadLogs(ctx context.Context, site Site) (loaded traffic.NewLogs, err error) {
	err = s.Bus.WithLease(ctx, "logs of "+site.Name, func(ctx context.Context) (err error) {
		loaded, err = site.Logs.Load(ctx, s.Store)
		return err
	})
	if err == nil {
		metrics.Outcomes.WithLabelValues("logs", "loaded").Inc()
	} else if ctx.Err() == nil {
		metrics.Outcomes.WithLabelValues("logs", "failed").Inc()
	}
	return loaded, err
}

// serveLogs loads a site's new logs, and raises their alerts, until ctx is done.
func (s *Sweeper) serveLogs(ctx context.Context, site Site) {
	log := s.Log.With(zap.String("site", site.Name))
	isUnchecked := true // the last process may have died between a load and its alerts
	for ctx.Err() == nil {
		loaded, err := s.loadLogs(ctx, site)
		if err != nil && ctx.Err() == nil {
			log.Error("logs could not be loaded, and will be tried again", zap.Error(err))
		} else if len(loaded.Rejected) > 0 {
			log.Warn("some log files were rejected", zap.Strings("files", loaded.Rejected))
		}
		if loaded.Files > 0 {
			isUnchecked = true
			log.Info("loaded logs", zap.Int("files", loaded.Files), zap.Uint64("lines", loaded.Lines),
				zap.Uint64("bad", loaded.Bad), zap.Uint64("hits", loaded.Hits), zap.Strings("notes", loaded.Notes))
		}
		if isUnchecked {
			err := s.checkLogs(ctx, site)
			isUnchecked = err != nil
			if isUnchecked && ctx.Err() == nil {
				log.Warn("the logs' alerts will be tried again", zap.Error(err))
			}
		}
		_ = retry.Sleep(ctx, site.Logs.Every) // the loop ends with ctx
	}
}

func (s *Sweeper) checkLogs(ctx context.Context, site Site) error {
	if err := s.Bus.WithLease(ctx, alertsLease(site), s.Outbox(site).CheckLogs); err != nil {
		return err
	}
	return s.Notify(ctx, site)
}
