package store

import (
	"context"
	"slices"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/logjoin"
	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/proberules"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/model/traffic"
	"github.com/crawlsight/crawlsight/pkg/bots"
)

// This file has the readers of a logjoin.Store.

// Logs returns the totals of a site's logs, its robots.txt history and a run's blocked probes.
// It returns nil if the site has no logs.
func (s *Store) Logs(ctx context.Context, site weburl.URL, runID string) (*logjoin.Logs, error) {
	spans, err := s.loggedSpans(ctx, site)
	if err != nil || len(spans) == 0 {
		return nil, err
	}
	period := traffic.PeriodOf(spans)
	logs := &logjoin.Logs{}
	if logs.Summary, err = s.logSummary(ctx, site, period); err != nil {
		return nil, err
	}
	if logs.Robots, err = s.robotsHistory(ctx, site.Origin(), period.From); err != nil {
		return nil, err
	}
	if logs.Probed, err = s.blockedProbes(ctx, runID); err != nil {
		return nil, err
	}
	return logs, nil
}

func (s *Store) logSummary(ctx context.Context, site weburl.URL, period traffic.Period) (*traffic.Summary, error) {
	type row struct {
		Bot    string    `ch:"bot"`
		Class  string    `ch:"class"`
		Basis  string    `ch:"basis"`
		Status uint16    `ch:"status"`
		Hits   uint64    `ch:"hits"`
		Lately uint64    `ch:"lately"`
		Last   time.Time `ch:"last"`
	}
	const tallyQuery = `
		SELECT bot, class, basis, status, count() AS hits, countIf(time > toDateTime($4)) AS lately, max(time) AS last
		FROM ` + hitsInPeriod + `
		GROUP BY bot, class, basis, status, toDate(time)
		ORDER BY last`
	rows, err := collect[row](ctx, s.conn, tallyQuery, periodArgs(site, period)...)
	if err != nil {
		return nil, err
	}
	tallies := column(rows, func(r row) traffic.Tally {
		return traffic.Tally{
			Bot:    r.Bot,
			Class:  bots.Class(r.Class),
			Basis:  traffic.Basis(r.Basis),
			Status: int(r.Status),
			Hits:   r.Hits,
			Lately: r.Lately,
			Last:   r.Last.UTC(),
		}
	})
	const spooferQuery = `
		SELECT address AS network, count() AS hits,
			arraySort(groupUniqArray(100)(toString(bot))) AS bots
		FROM ` + hitsInPeriod + `
			AND verification = 'spoofed' AND basis != 'imitation' AND class != '' AND address != ''
		GROUP BY network
		ORDER BY hits DESC, network
		LIMIT 5`
	spoofers, err := collect[traffic.Spoofer](ctx, s.conn, spooferQuery, periodArgs(site, period)...)
	return traffic.Summarize(period, tallies, spoofers), err
}

// robotsHistory reads an origin's robots.txt from every run since a time, and from the last two runs before that.
func (s *Store) robotsHistory(ctx context.Context, origin string, since time.Time) (*traffic.History, error) {
	type row struct {
		Seen time.Time `ch:"seen"`
		Body string    `ch:"body"`
	}
	const query = `
		WITH sightings AS (
			SELECT run_id, started_at AS seen
			FROM run_log FINAL
			WHERE site = $1
				AND run_id IN (SELECT run_id FROM robots_log WHERE url = $2 AND state IN ('read', 'missing'))
		), recent AS (
			SELECT * FROM sightings WHERE seen >= toDateTime($3)
			UNION ALL
			(SELECT * FROM sightings WHERE seen < toDateTime($3) ORDER BY seen DESC LIMIT 2)
		)
		SELECT seen, body
		FROM (
			SELECT run_id, body
			FROM robots_log FINAL
			WHERE url = $2 AND run_id IN (SELECT run_id FROM recent)
		) AS files
		JOIN recent USING run_id
		ORDER BY seen`
	history := &traffic.History{}
	return history, scan(ctx, s.conn, func(r *row) error {
		history.Add(r.Seen.UTC(), r.Body)
		return nil
	}, query, origin, origin+"/robots.txt", since.Unix())
}

func (s *Store) blockedProbes(ctx context.Context, runID string) ([]traffic.ProbeIssue, error) {
	const query = `
		SELECT toString(fingerprint) AS cause, toString(any(agent)) AS bot,
			groupUniqArray("probes.status"[indexOf("probes.agent", agent)]) AS statuses
		FROM stage_results FINAL
		ARRAY JOIN "candidates.rule" AS rule, "candidates.fingerprint" AS fingerprint, "candidates.agent" AS agent
		WHERE run_id = $1 AND stage = 'probe' AND rule IN $2
		GROUP BY cause
		ORDER BY bot, cause`
	blocks, err := collect[traffic.ProbeIssue](ctx, s.conn, query, runID, proberules.BlockRuleIDs())
	if err != nil || len(blocks) == 0 {
		return nil, err
	}
	return blocks, s.addBlockStarts(ctx, runID, blocks)
}

// addBlockStarts looks back a week, which is longer than a request counts as evidence against a block.
func (s *Store) addBlockStarts(ctx context.Context, runID string, blocks []traffic.ProbeIssue) error {
	type row struct {
		StartedAt time.Time `ch:"started_at"`
		Agents    []string  `ch:"agents"`
		Causes    []string  `ch:"causes"`
	}
	const query = `
		WITH (SELECT (inventory, started_at) FROM run_log WHERE run_id = $1 LIMIT 1) AS own, recent AS (
			SELECT run_id, started_at
			FROM run_log FINAL
			WHERE run_id = $1 OR inventory = own.1 AND state = 'done' AND selection != $2
				AND started_at BETWEEN own.2 - INTERVAL 7 DAY AND own.2
		)
		SELECT started_at, agents, causes
		FROM (
			SELECT run_id, groupUniqArrayArray(CAST("probes.agent", 'Array(String)')) AS agents,
				groupUniqArrayArray(CAST("candidates.fingerprint", 'Array(String)')) AS causes
			FROM stage_results
			WHERE run_id IN (SELECT run_id FROM recent) AND stage = 'probe'
			GROUP BY run_id
		) AS probed
		JOIN recent USING run_id
		ORDER BY started_at DESC`
	runs, err := collect[row](ctx, s.conn, query, runID, report.ListOnly)
	for i, block := range blocks {
		var first time.Time
		for _, run := range runs {
			if slices.Contains(run.Causes, block.Cause) {
				first = run.StartedAt
			} else if slices.Contains(run.Agents, block.Bot) {
				blocks[i].Since = first
				break
			}
		}
	}
	return err
}

// EarlierRuns lists the scored runs before a run that have the same site and selection of URLs, latest first.
func (s *Store) EarlierRuns(ctx context.Context, run report.Run) ([]report.Run, error) {
	const query = `
		SELECT ` + runFields + `
		FROM run_log FINAL
		WHERE state = 'done' AND site = $1 AND selection = $2 AND toUnixTimestamp64Milli(started_at) < $3
		ORDER BY started_at DESC`
	var runs []report.Run
	err := scan(ctx, s.conn, func(row *runRow) error {
		runs = append(runs, row.run())
		return nil
	}, query, run.Site, run.Selection, run.StartedAt.UnixMilli())
	return runs, err
}

// RunsBefore lists up to limit scored runs that share a run's inventory and started before it, latest first.
// For a sweep's run, they are the sweep runs of its own entry.
func (s *Store) RunsBefore(ctx context.Context, run report.Run, limit int) ([]Listing, error) {
	const clauses = `
		PREWHERE inventory = $1
		WHERE state = 'done' AND recheck = '' AND toUnixTimestamp64Milli(started_at) < $2
			AND (NOT $3 OR swept AND name = $4)
		ORDER BY started_at DESC
		LIMIT $5`
	return s.listings(ctx, clauses, run.Inventory, run.StartedAt.UnixMilli(), run.Swept, run.Name, limit)
}

// QueryTraps returns the URLs, without their queries, that had more query variants than a run would follow.
func (s *Store) QueryTraps(ctx context.Context, runID string) (map[string]bool, error) {
	const query = `
		SELECT DISTINCT cutQueryString(skip_log.url) AS url
		FROM skip_log
		WHERE run_id = $1 AND reason = 'query_variants'`
	traps := map[string]bool{}
	return traps, scan(ctx, s.conn, func(row *skipRow) error {
		traps[row.URL] = true
		return nil
	}, query, runID)
}
