package sweep

import (
	"context"
	"errors"
	"time"

	"go.uber.org/zap"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/crawlsight/crawlsight/internal/app/alert"
	"github.com/crawlsight/crawlsight/internal/store"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

const (
	// A site's record is read soon after each write, and then less and less often in case a write was missed.
	// runPoll is how soon after a run's end its alerts go out.
	firstPoll = 20 * time.Millisecond
	runPoll   = time.Second
	idlePoll  = 30 * time.Second
	// An alert that could not be delivered is retried after a pause, which doubles from firstRetry to maxRetry.
	firstRetry   = 15 * time.Second
	maxRetry     = 30 * time.Minute
	alertsPerRun = 100
)

// Outbox returns a site's outbox. After storing an alert in it, call Notify.
func (s *Sweeper) Outbox(site Site) alert.Outbox {
	return alert.Outbox{
		Store:    s.Store,
		Site:     site.Name,
		Home:     site.Target.URL,
		Settings: site.Alerts,
		Log:      s.Log.With(zap.String("site", site.Name)),
	}
}

// Notify tells every process that delivers a site's alerts that there is a new one.
func (s *Sweeper) Notify(ctx context.Context, site Site) error {
	_, err := s.Bus.UpdateSite(ctx, site.Name, func(t *pb.SiteTurn) error {
		t.AlertedAt = timestamppb.Now()
		return nil
	})
	return err
}

func alertsLease(site Site) string { return "alerts of " + site.Name }

// processAlerts raises and delivers a site's alerts, under a lease that keeps other processes from doing the same.
func (s *Sweeper) processAlerts(ctx context.Context, site Site, latestRun string) error {
	return s.Bus.WithLease(ctx, alertsLease(site), func(ctx context.Context) error {
		ctx = store.Streaming(ctx)
		if s.OnlyDelivers {
			return s.Outbox(site).Deliver(ctx, "")
		}
		return s.Outbox(site).Process(ctx, latestRun)
	})
}

// alertsOf processes a site's alerts, and returns the alerts that one run raised.
func (s *Sweeper) alertsOf(ctx context.Context, site Site, runID string) ([]alert.Alert, error) {
	alerts := []alert.Alert{}
	processErr := s.processAlerts(ctx, site, runID)
	if runID == "" {
		return alerts, processErr
	}
	rows, err := s.Store.Alerts(ctx, store.AlertFilter{RunID: runID}, 0, alertsPerRun)
	for _, row := range rows {
		a, readErr := alert.Read(row)
		alerts = append(alerts, a)
		err = errors.Join(err, readErr)
	}
	return alerts, errors.Join(processErr, err)
}

// DeliverAlerts processes a site's alerts until ctx is done: at the start, whenever a run begins or ends,
// after Notify, and while any are pending.
func (s *Sweeper) DeliverAlerts(ctx context.Context, site Site) {
	written, stop, err := s.Bus.SiteWrites(site.Name)
	if err != nil {
		return // the connection is closed
	}
	defer stop()
	d := delivery{Sweeper: s, site: site, retryAt: time.Now(), retryPause: firstRetry}
	for pause := firstPoll; ; {
		limit := d.processIfDue(ctx)
		select {
		case <-ctx.Done():
			return
		case <-written:
			pause = firstPoll
		case <-time.After(min(pause, limit)):
			pause = min(3*pause, idlePoll)
		}
	}
}

// A delivery remembers what a site's alerts were last processed for.
type delivery struct {
	*Sweeper
	site      Site
	processed siteEvents
	// retryAt is zero while nothing is to be retried.
	retryAt    time.Time
	retryPause time.Duration
}

type siteEvents struct {
	run       string
	ended     bool
	alertedAt time.Time
}

// processIfDue returns the longest time until it should be called again.
func (d *delivery) processIfDue(ctx context.Context) time.Duration {
	turn, err := d.loadTurn(ctx, d.site)
	if err != nil {
		return runPoll // serveSite logs the error, and /readyz shows it
	}
	run, err := d.liveRun(ctx, turn)
	if err != nil {
		return runPoll
	}
	events := siteEvents{turn.Run, run == nil && turn.Holder == "", turn.AlertedAt.AsTime()}
	if events != d.processed || !d.retryAt.IsZero() && !time.Now().Before(d.retryAt) {
		d.processed = events
		if err := d.processAlerts(ctx, d.site, turn.Run); err == nil {
			d.retryAt, d.retryPause = time.Time{}, firstRetry
		} else if ctx.Err() == nil {
			d.Log.Warn("alerts will be tried again",
				zap.String("site", d.site.Name), zap.Duration("in", d.retryPause), zap.Error(err))
			d.retryAt, d.retryPause = time.Now().Add(d.retryPause), min(2*d.retryPause, maxRetry)
		}
	}
	if !events.ended || !d.retryAt.IsZero() {
		return runPoll
	}
	return idlePoll
}
