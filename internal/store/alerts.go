package store

import (
	"context"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
)

// An Alert is a message about a run or a watched site, with its delivery state.
type Alert struct {
	runKey
	ID       string    `ch:"id"`
	Revision uint64    `ch:"revision"`
	Name     string    `ch:"name"`
	Kind     string    `ch:"kind"`
	Title    string    `ch:"title"`
	RaisedAt time.Time `ch:"raised_at"`
	// DeliveredTo identifies the receivers that have the alert.
	DeliveredTo []string `ch:"delivered_to"`
	State       string   `ch:"state"`
	Error       string   `ch:"error"`
	Document    string   `ch:"document"`
}

// RunsWithoutAlertCheck lists a site's sweep runs that ended after since and have not been checked for alerts.
// The latest comes first.
func (s *Store) RunsWithoutAlertCheck(ctx context.Context, name string, since time.Time) ([]Listing, error) {
	const clauses = `
		WHERE name = $1 AND swept AND state IN ('done', 'failed')
			AND toUnixTimestamp64Milli(finished_at) > $2
			AND run_id NOT IN (SELECT run_id FROM assessed_runs)
		ORDER BY started_at DESC`
	return s.listings(ctx, clauses, name, since.UnixMilli())
}

// SweptBefore lists the earlier sweep runs of a run's site, latest first: up to limit scored and limit failed runs.
func (s *Store) SweptBefore(ctx context.Context, run report.Run, limit int) ([]Listing, error) {
	const clauses = `
		WHERE name = $1 AND swept AND state IN ('done', 'failed')
			AND toUnixTimestamp64Milli(started_at) < $2
		ORDER BY started_at DESC
		LIMIT $3 BY state`
	return s.listings(ctx, clauses, run.Name, run.StartedAt.UnixMilli(), limit)
}

// RunsBetween lists up to limit scored runs of a site that lie between two runs and are no sweeps, latest first.
func (s *Store) RunsBetween(ctx context.Context, before, after report.Run, limit int) ([]Listing, error) {
	const clauses = `
		PREWHERE inventory = $1
		WHERE state = 'done' AND NOT swept AND toUnixTimestamp64Milli(started_at) BETWEEN $2 AND $3
		ORDER BY started_at DESC
		LIMIT $4`
	return s.listings(ctx, clauses, after.Inventory, before.FinishedAt.UnixMilli(), after.StartedAt.UnixMilli(), limit)
}

// SaveAlerts stores a run's alerts, and then marks the run as checked. Calling it again does not reset any delivery.
func (r RunRows) SaveAlerts(ctx context.Context, alerts []Alert) error {
	if err := r.AddAlerts(ctx, alerts); err != nil {
		return err
	}
	return insert(ctx, r.conn, "assessed_runs", []runKey{r.key})
}

// AddAlerts is SaveAlerts without the mark.
func (r RunRows) AddAlerts(ctx context.Context, alerts []Alert) error {
	for i := range alerts {
		alerts[i].runKey = r.key
	}
	return insert(ctx, r.conn, "alert_log", alerts)
}

// LatestSweepWithLogs returns the id of a site's latest scored sweep run if it has been joined with logs, or "".
func (s *Store) LatestSweepWithLogs(ctx context.Context, name string) (string, error) {
	const query = `
		SELECT run_id
		FROM traffic_log
		WHERE run_id = (
			SELECT argMax(run_id, started_at) FROM run_log FINAL WHERE name = $1 AND swept AND state = 'done' AND recheck = ''
		)
		LIMIT 1`
	rows, err := collect[runKey](ctx, s.conn, query, name)
	return append(rows, runKey{})[0].RunID, err
}

// SaveAlerts stores alerts that belong to no run. Calling it again does not reset any delivery.
func (s *Store) SaveAlerts(ctx context.Context, alerts []Alert) error {
	for i := range alerts {
		alerts[i].RunDate = alerts[i].RaisedAt.UTC()
	}
	return insert(ctx, s.conn, "alert_log", alerts)
}

// UpdateAlert stores the new state of an alert that was read from the store.
func (s *Store) UpdateAlert(ctx context.Context, alert *Alert) error {
	alert.Revision++
	return insert(ctx, s.conn, "alert_log", []Alert{*alert})
}

// RecentAlerts lists up to perSite alerts of each named site's runs, latest first.
func (s *Store) RecentAlerts(ctx context.Context, names []string, perSite int) ([]Alert, error) {
	const query = `
		SELECT *
		FROM alert_log FINAL
		WHERE name IN $1 AND run_id != ''
		ORDER BY raised_at DESC, id
		LIMIT $2 BY name`
	return collect[Alert](ctx, s.conn, query, forIn(names), perSite)
}

// An AlertFilter selects alerts. An empty field matches every alert.
type AlertFilter struct {
	Name, RunID, State string
	Since              time.Time
	// WithSummaries adds the daily summaries, which are delivered as alerts are.
	WithSummaries bool
}

// Alerts lists the alerts that match a filter, latest first.
func (s *Store) Alerts(ctx context.Context, filter AlertFilter, offset, limit int) ([]Alert, error) {
	const query = `
		SELECT *
		FROM alert_log FINAL
		WHERE $1 IN ('', name) AND $2 IN ('', run_id) AND $3 IN ('', state)
			AND toUnixTimestamp64Milli(raised_at) >= $6 AND (kind != 'summary' OR $7)
		ORDER BY raised_at DESC, id
		LIMIT $4 OFFSET $5`
	return collect[Alert](ctx, s.conn, query,
		filter.Name, filter.RunID, filter.State, limit, offset, millisOf(filter.Since), filter.WithSummaries)
}
