package store

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/logjoin"
	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/builtin"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/model/traffic"
	"github.com/crawlsight/crawlsight/pkg/finding"
)

type joinKey struct {
	runKey
	JoinedAt time.Time `ch:"joined_at"`
}

type joinRow struct {
	joinKey
	Document string `ch:"document"`
}

// A Requested is a URL that has a log finding.
type Requested struct {
	URL      string `json:"url"      ch:"url"`
	Requests uint64 `json:"requests" ch:"requests"`
	Observed string `json:"observed" ch:"observed"`
	Snippet  string `json:"snippet"  ch:"snippet"`
	Audited  bool   `json:"audited"  ch:"audited" doc:"The run also audited the URL"`
}

type trafficRow struct {
	joinKey
	Cause    string `ch:"cause"`
	Intended string `ch:"intended"`
	Requested
}

type trafficWriter struct {
	key  joinKey
	rows rowBuffer[trafficRow]
}

// TrafficWriter returns a writer for a new join of the logs with a run. Once finished, it replaces any earlier join.
func (s *Store) TrafficWriter(run report.Run) logjoin.Writer {
	return &trafficWriter{
		key:  joinKey{s.Run(run.ID, run.StartedAt).key, time.Now()},
		rows: rowBuffer[trafficRow]{conn: s.conn, table: "traffic_rows"},
	}
}

func (w *trafficWriter) Add(ctx context.Context, row logjoin.Row) error {
	requested := Requested{row.URL, row.Requests, row.Observed, row.Snippet, row.Audited}
	return w.rows.add(ctx, trafficRow{w.key, row.Cause, row.Intended, requested})
}

func (w *trafficWriter) Finish(ctx context.Context, result *report.Traffic) error {
	document, err := json.Marshal(result)
	if err != nil {
		return err
	}
	if err := w.rows.flush(ctx); err != nil {
		return err
	}
	return insert(ctx, w.rows.conn, "traffic_log", []joinRow{{w.key, string(document)}})
}

// RunsToJoin returns the scored runs that newly loaded logs should be joined with, latest first.
// They are the site's latest run for each of its entries in a sites file, and its latest run outside a sweep.
func (s *Store) RunsToJoin(ctx context.Context, site weburl.URL) ([]Listing, error) {
	const clauses = `
		WHERE state = 'done' AND recheck = '' AND replaceRegexpOne(netloc(site), '^www[.]', '') = $1
		ORDER BY started_at DESC
		LIMIT 1 BY if(swept, name, '')`
	return s.listings(ctx, clauses, traffic.SiteKey(site))
}

// latestJoin returns a subquery for the document of a run's latest join. runID is an SQL expression.
func latestJoin(runID string) string {
	return `(SELECT argMax(document, joined_at) FROM traffic_log WHERE run_id = ` + runID + `)`
}

// FirstTraffic returns the result of a run's first join with the logs, or nil if there was none.
func (s *Store) FirstTraffic(ctx context.Context, runID string) (*report.Traffic, error) {
	return s.traffic(ctx, `(SELECT argMin(document, joined_at) FROM traffic_log WHERE run_id = $1)`, runID)
}

func (s *Store) traffic(ctx context.Context, subquery, runID string) (*report.Traffic, error) {
	document, err := scalar[string](ctx, s.conn, `SELECT ifNull(`+subquery+`, '')`, runID)
	if err != nil {
		return nil, err
	}
	return parseTraffic(document)
}

// parseTraffic returns nil for an empty document.
func parseTraffic(document string) (joined *report.Traffic, err error) {
	if document == "" {
		return nil, nil
	}
	if err := json.Unmarshal([]byte(document), &joined); err != nil {
		return nil, fmt.Errorf("a run's stored traffic cannot be read: %w", err)
	}
	return joined, nil
}

// latestJoinRows selects the rows of the latest join of the run $1.
const latestJoinRows = `traffic_rows FINAL
	WHERE run_id = $1 AND joined_at >= (SELECT max(joined_at) FROM traffic_log WHERE run_id = $1)`

// trafficFindings streams the log findings that meet a condition, sorted by URL. Its arguments start at $2.
func (s *Store) trafficFindings(
	ctx context.Context, run report.Run, joined *report.Traffic, each func(finding.Finding) error,
	condition string, args ...any,
) error {
	query := `
		SELECT cause, intended, url, observed, snippet
		FROM ` + latestJoinRows + ` AND ` + condition + `
		ORDER BY url, cause`
	return scan(ctx, s.conn, func(row *trafficRow) error {
		group := joined.Group(row.Cause, row.Intended)
		if group == nil {
			return nil
		}
		result := rules.Result{
			Rule:       group.ID,
			Grade:      rules.Grade{Status: group.Status, Severity: group.Severity},
			Scope:      group.Scope,
			Confidence: group.Example.Impact.Confidence,
			Cause:      row.Cause,
			Observed:   row.Observed,
			Snippet:    row.Snippet,
			Intended:   row.Intended,
		}
		subject := rules.Subject{Kind: group.Subject, Address: row.URL}
		f, err := builtin.Rules().Finding(result, subject, run.StartURL, run.Flags)
		if err != nil {
			return err
		}
		return each(f)
	}, query, append([]any{run.ID}, args...)...)
}

// RequestedURLsOf lists the URLs that have the same log issue as a finding and contain some words.
// The most requested comes first.
func (s *Store) RequestedURLsOf(
	ctx context.Context, runID string, like finding.Finding, words string, offset, limit int,
) ([]Requested, error) {
	search := urlContains(words)
	query := `
		SELECT url, requests, observed, snippet, audited
		FROM ` + latestJoinRows + ` AND cause = $2 AND (intended != '') = $3 AND ` + search.sql(4) + `
		ORDER BY requests DESC, url
		LIMIT $5 OFFSET $6`
	return collect[Requested](ctx, s.conn, query, runID, like.Cause, like.Intended != "", search.value, limit, offset)
}

// CrawlerHours returns the hours in which each crawler has requests, in order. A response of some class is a refusal
// if a run's latest join reports its URL for one of some causes, each of which is mapped to its crawler.
func (s *Store) CrawlerHours(
	ctx context.Context, site weburl.URL, period traffic.Period,
	runID string, class traffic.StatusClass, causes map[string]string,
) (map[string][]traffic.Hour, error) {
	type row struct {
		Bot string `ch:"bot"`
		traffic.Hour
	}
	ids := append(slices.Collect(maps.Keys(causes)), "") // transform needs at least one value
	var statuses []int
	for status := range 600 {
		if traffic.ClassOf(status) == class {
			statuses = append(statuses, status)
		}
	}
	const query = `
		SELECT bot, toStartOfHour(time) AS start,
			countIf(verification = 'verified') AS verified,
			countIf(verification = 'unverifiable') AS unverifiable,
			countIf(verification = 'spoofed' AND basis != 'imitation') AS spoofed,
			countIf(verification = 'verified' AND status IN $7 AND
				cityHash64(toString(bot), decodeURLComponent(target)) IN (
					SELECT cityHash64(transform(toString(cause), $5, $6, ''), decodeURLComponent(pathFull(url)))
					FROM ` + latestJoinRows + ` AND cause IN $5 AND intended = ''
				)) AS refused
		FROM hit_rows FINAL
		WHERE realm = $2 AND time BETWEEN toDateTime($3) AND toDateTime($4)
		GROUP BY bot, start
		ORDER BY start`
	hours := map[string][]traffic.Hour{}
	return hours, scan(ctx, s.conn, func(r *row) error {
		r.Start = r.Start.UTC()
		hours[r.Bot] = append(hours[r.Bot], r.Hour)
		return nil
	}, query, runID, traffic.SiteKey(site), period.From.Unix(), period.Until.Unix(),
		ids, column(ids, func(id string) string { return causes[id] }), statuses)
}
