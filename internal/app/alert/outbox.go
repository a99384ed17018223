package alert

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap"

	"github.com/crawlsight/crawlsight/internal/base/metrics"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/store"
)

const (
	// retryPeriod is how long after its run an alert is still raised, and its delivery retried.
	retryPeriod = 72 * time.Hour
	// maxHandOver is how long a watcher's alert that was only recorded is still sent by a process with receivers.
	maxHandOver = 5 * time.Minute
	// maxPending bounds the work of one call of Process.
	maxPending = 1000
)

// An Outbox raises and delivers one site's alerts.
// An alert is stored before it is sent, so it is delivered at least once.
type Outbox struct {
	Store *store.Store
	Site  string
	// Home is the site's URL in the sites file.
	Home weburl.URL
	Settings
	Log *zap.Logger
}

// Process raises the alerts of the runs that have ended since the last call, and delivers all pending alerts.
// It also delivers the alerts of latestRun that a process without receivers has only recorded.
// Only one process may call it for a site at a time.
func (o Outbox) Process(ctx context.Context, latestRun string) error {
	runs, err := o.Store.RunsWithoutAlertCheck(ctx, o.Site, time.Now().Add(-retryPeriod))
	if err != nil {
		return err
	}
	var failure error // one bad run or alert does not hold up the others
	for _, run := range slices.Backward(runs) {
		if err := o.raise(ctx, run.ID); err != nil {
			failure = fmt.Errorf("cannot tell what run %s changed: %w", run.ID, err)
		}
	}
	if len(runs) > 0 {
		failure = cmp.Or(failure, o.CheckLogs(ctx))
	}

	deliveryErr := o.Deliver(ctx, latestRun)
	return cmp.Or(failure, deliveryErr)
}

// Deliver is Process without raising any alert.
func (o Outbox) Deliver(ctx context.Context, latestRun string) (failure error) {
	undelivered, err := o.undelivered(ctx, latestRun)
	if err != nil {
		return err
	}
	down := map[string]error{}
	for _, row := range slices.Backward(undelivered) {
		if err := o.deliver(ctx, &row, down); err != nil {
			return err
		}
		if row.State == Pending && len(o.Receivers) > 0 {
			failure = cmp.Or(failure, fmt.Errorf("an alert could not be delivered to %s", row.Error))
		}
	}
	return failure
}

// undelivered returns the alerts to deliver, latest first.
func (o Outbox) undelivered(ctx context.Context, latestRun string) ([]store.Alert, error) {
	filter := store.AlertFilter{Name: o.Site, State: Pending, WithSummaries: true}
	pending, err := o.Store.Alerts(ctx, filter, 0, maxPending)
	if err != nil || len(o.Receivers) == 0 {
		return pending, err
	}
	filter = store.AlertFilter{Name: o.Site, State: Recorded, Since: time.Now().Add(-retryPeriod)}
	recorded, err := o.Store.Alerts(ctx, filter, 0, maxPending)
	// A watcher without receivers, as in a terminal, may have the site's lease.
	isPast := func(row store.Alert) bool {
		return row.RunID == "" && time.Since(row.RaisedAt) > maxHandOver || row.RunID != "" && row.RunID != latestRun
	}
	return append(slices.DeleteFunc(recorded, isPast), pending...), err
}

func isExpired(row store.Alert) bool { return time.Since(row.RaisedAt) > retryPeriod }

// raise stores a run's alerts, and marks the run as assessed.
func (o Outbox) raise(ctx context.Context, runID string) error {
	rc, err := loadRunContext(ctx, o.Store, runID, o.Home, o.Segment)
	if err != nil {
		return err
	}
	alerts, err := o.withoutIncidents(ctx, rc, rc.regressions(o.ScoreDrop))
	if err != nil {
		return err
	}
	for _, a := range alerts {
		a.RaisedAt = rc.Run.FinishedAt
	}
	rows, err := o.rowsOf(o.wanted(alerts))
	if err != nil {
		return err
	}
	return o.Store.Run(runID, rc.Run.StartedAt).SaveAlerts(ctx, rows)
}

// wanted returns the alerts that have a kind that the site is alerted on.
func (o Outbox) wanted(alerts []*Alert) []*Alert {
	return slices.DeleteFunc(alerts, func(a *Alert) bool {
		return !slices.ContainsFunc(a.Kinds, func(k Kind) bool { return slices.Contains(o.On, k) })
	})
}

// save stores alerts that belong to no run. Storing one again changes nothing.
func (o Outbox) save(ctx context.Context, alerts []*Alert) error {
	rows, err := o.rowsOf(alerts)
	if err != nil {
		return err
	}
	return o.Store.SaveAlerts(ctx, rows)
}

func (o Outbox) rowsOf(alerts []*Alert) (rows []store.Alert, err error) {
	state := Pending
	if len(o.Receivers) == 0 {
		state = Recorded
	}
	for _, a := range alerts {
		if o.Dashboard != "" {
			a.Link = strings.TrimSuffix(o.Dashboard, "/") + a.Path()
		}
		document, err := json.Marshal(a)
		if err != nil {
			return nil, err
		}
		rows = append(rows, store.Alert{
			ID:       a.ID,
			Name:     a.Site,
			Kind:     string(a.Kind),
			Title:    a.Title,
			RaisedAt: a.RaisedAt,
			State:    state,
			Document: string(document),
		})
		metrics.Alerts.WithLabelValues("raised").Inc()
		o.Log.Info("raised an alert",
			zap.String("id", a.ID),
			zap.String("run", a.Run.ID),
			zap.String("kind", string(a.Kind)),
			zap.String("title", a.Title),
		)
	}
	return rows, nil
}

// deliver sends an alert to the receivers that lack it, and stores the outcome.
// Down holds the error of each receiver that is down, by key. Such a receiver is not tried for the next alert.
func (o Outbox) deliver(ctx context.Context, row *store.Alert, down map[string]error) error {
	a, err := Read(*row)
	if err != nil {
		return err
	}
	before := *row
	row.State, row.Error = Pending, ""
	for _, receiver := range o.Receivers {
		key := receiver.key()
		if slices.Contains(row.DeliveredTo, key) {
			continue
		}
		err := down[key]
		if err == nil {
			if err = send(ctx, receiver, &a); !errors.Is(err, errRejected) {
				down[key] = err
			}
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			metrics.Alerts.WithLabelValues("failed").Inc()
			row.Error = err.Error()
			continue
		}
		metrics.Alerts.WithLabelValues(Delivered).Inc()
		row.DeliveredTo = append(row.DeliveredTo, key)
		if err := o.Store.UpdateAlert(ctx, row); err != nil {
			return err
		}
	}
	switch {
	case row.Error == "" && len(o.Receivers) > 0:
		row.State = Delivered
	case isExpired(*row):
		row.State = Abandoned
		metrics.Alerts.WithLabelValues(Abandoned).Inc()
		o.Log.Error("gave up delivering an alert", zap.String("id", row.ID), zap.String("error", row.Error))
	case len(o.Receivers) == 0:
		return nil // another process may have receivers
	case row.Error == before.Error && row.Revision == before.Revision:
		return nil // nothing has changed
	}
	return o.Store.UpdateAlert(ctx, row)
}
