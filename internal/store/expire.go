package store

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/base/sorted"
)

// runTables lists the tables that have rows of runs and a partition for each month, in the order of deletion.
var runTables = []string{
	"stage_results", "verdicts", "skip_log", "profiles", "robots_log", "file_log", "last_checks", "unfetched_rows",
	"article_rows", "traffic_rows", "traffic_log", "alert_log", "unchanged_sitemaps",
	// While a run is in this table, an interrupted deletion is resumed.
	"run_log",
	// While a run is in this table, it raises no alert again.
	"assessed_runs",
}

// Expire deletes the hits and the runs from before a time, and returns the ids of the deleted runs.
// It keeps the spared runs, and the inventories. It also keeps each site's latest scored run and latest crawl,
// so that a failing site is not forgotten.
//
// Rows are first only marked as deleted. A month is rewritten once, when its last run has expired.
func (s *Store) Expire(ctx context.Context, before time.Time, spared []string) (ids []string, err error) {
	const query = `
		SELECT run_id, started_at
		FROM run_log FINAL
		WHERE toUnixTimestamp64Milli(started_at) < $1
			AND run_id NOT IN (
				SELECT arrayJoin([argMax(run_id, started_at), argMax(run_id, (selection != $2, started_at))])
				FROM run_log FINAL
				WHERE state = 'done' AND recheck = ''
				GROUP BY start_url, inventory, if(swept, name, '')
			)
		ORDER BY run_id`
	var months []int
	err = scan(ctx, s.conn, func(row *runRow) error {
		if !slices.Contains(spared, row.ID) {
			ids = append(ids, row.ID)
			months = append(months, monthOf(row.StartedAt))
		}
		return nil
	}, query, before.UnixMilli(), report.ListOnly)
	if err != nil {
		return nil, err
	}
	ctx = withSettings(ctx, clickhouse.Settings{"mutations_sync": 1})
	if len(ids) > 0 {
		if err := s.deleteRuns(ctx, ids); err != nil {
			return nil, err
		}
		if err := s.purgeMonths(ctx, sorted.Distinct(months), before); err != nil {
			return nil, err
		}
	}
	return ids, cmp.Or(s.expireAlerts(ctx, before), s.expireHits(ctx, before))
}

// expireAlerts deletes the alerts from before a time that belong to no run.
func (s *Store) expireAlerts(ctx context.Context, before time.Time) error {
	const expired = ` FROM alert_log WHERE run_id = '' AND toUnixTimestamp64Milli(raised_at) < $1`
	alerts, err := scalar[uint64](ctx, s.conn, `SELECT count()`+expired, before.UnixMilli())
	if err != nil || alerts == 0 {
		return err
	}
	return exec(ctx, s.conn, `DELETE`+expired, before.UnixMilli())
}

func monthOf(t time.Time) int { return 100*t.UTC().Year() + int(t.UTC().Month()) }

func (s *Store) deleteRuns(ctx context.Context, ids []string) error {
	if err := s.deleteUnusedEntries(ctx, ids); err != nil {
		return err
	}
	// Closing a run drops these, unless the database was away.
	const unscored = `
		SELECT DISTINCT toString(run_id) AS run_id
		FROM (SELECT run_id FROM result_rows UNION ALL SELECT run_id FROM passage_rows)
		WHERE run_id IN $1`
	leftOver, err := collect[runRow](ctx, s.conn, unscored, ids)
	for _, run := range leftOver {
		err = cmp.Or(err, s.DropScoringInput(ctx, run.ID))
	}
	if err != nil {
		return err
	}
	// A site's current status is of one of its latest runs, and so stays.
	if err := exec(ctx, s.conn, "DELETE FROM status_rows WHERE run_id IN $1", ids); err != nil {
		return err
	}
	for _, table := range runTables {
		if err := exec(ctx, s.conn, "DELETE FROM "+table+" WHERE run_id IN $1", ids); err != nil {
			return err
		}
	}
	return nil
}

// deleteUnusedEntries deletes the sitemap entries that some runs have stored or referred to,
// unless another run or an inventory refers to them.
func (s *Store) deleteUnusedEntries(ctx context.Context, ids []string) error {
	var storedBy, used []string
	err := s.conn.QueryRow(allowing(ctx, []any{ids}), `
		WITH arrayConcat($1, (
			SELECT groupUniqArray(stored_by)
			FROM unchanged_sitemaps
			WHERE run_id IN $1 AND stored_by NOT IN (SELECT run_id FROM run_log)
		)) AS runs
		SELECT runs, groupUniqArray(concat(stored_by, ' ', sitemap))
		FROM (
			SELECT stored_by, sitemap FROM unchanged_sitemaps WHERE run_id NOT IN $1
			UNION ALL
			SELECT stored_by, sitemap FROM sitemap_files FINAL WHERE NOT is_gone
		)
		WHERE has(runs, stored_by)`, ids).Scan(&storedBy, &used)
	if err != nil {
		return describe(err)
	}
	const statement = `DELETE FROM sitemap_rows WHERE run_id IN $1 AND concat(run_id, ' ', sitemap) NOT IN $2`
	return exec(ctx, s.conn, statement, storedBy, forIn(used))
}

// purgeMonths frees the disk of the rows that are marked as deleted, in the months that have no run left to expire.
func (s *Store) purgeMonths(ctx context.Context, months []int, before time.Time) error {
	unexpired, err := scalar[[]uint32](ctx, s.conn, `
		SELECT groupUniqArray(toYYYYMM(started_at)) FROM run_log WHERE toUnixTimestamp64Milli(started_at) >= $1`,
		before.UnixMilli())
	if err != nil {
		return err
	}
	for _, month := range months {
		if slices.Contains(unexpired, uint32(month)) {
			continue
		}
		for _, table := range runTables {
			if err := exec(ctx, s.conn, "ALTER TABLE "+table+" APPLY DELETED MASK IN PARTITION $1", month); err != nil {
				return err
			}
		}
		// Entries outlive their month for as long as their sitemap does not change.
		if err := exec(ctx, s.conn, "ALTER TABLE sitemap_rows APPLY DELETED MASK"); err != nil {
			return err
		}
	}
	return nil
}

// expireHits deletes the logs from before a time. The loads go last, so that an interrupted deletion is resumed.
func (s *Store) expireHits(ctx context.Context, before time.Time) error {
	const anyExpired = `
		SELECT count()
		FROM (
			SELECT 1 FROM load_rows WHERE first < toDateTime($1)
			UNION ALL
			SELECT 1 FROM hit_rows WHERE time < toDateTime($1) LIMIT 1
		)`
	expired, err := scalar[uint64](ctx, s.conn, anyExpired, before.Unix())
	if err != nil || expired == 0 {
		return err
	}
	const trimLoads = `
		INSERT INTO load_rows
		SELECT * REPLACE (toDateTime($1) AS first)
		FROM (SELECT * FROM load_rows FINAL WHERE first < toDateTime($1) AND last >= toDateTime($1))`
	for _, statement := range []string{
		trimLoads,
		`ALTER TABLE hit_rows DELETE WHERE time < toDateTime($1)`,
		`ALTER TABLE load_rows DELETE WHERE first < toDateTime($1)`,
	} {
		if err := exec(ctx, s.conn, statement, before.Unix()); err != nil {
			return err
		}
	}
	return nil
}
