package store

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/fetchrules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/robotsrules"
)

// A Listing is a run with its two scores, which are nil unless the run was scored.
type Listing struct {
	report.Run
	Search *float64 `json:"search"`
	AI     *float64 `json:"ai"`
	// SearchUnread and AIUnread are the shares of pages that each score lacks, in percent.
	SearchUnread float64 `json:"search_unread"`
	AIUnread     float64 `json:"ai_unread"`
	// SiteScores is nil unless the report has the status of the whole site.
	SiteScores *SiteScores `json:"site_scores,omitempty"`
	// Failures and Warnings count the issues that are not intended.
	Failures int `json:"failures"`
	Warnings int `json:"warnings"`
	// Unread means that robots.txt or a whole template could not be read, so there may be more issues.
	Unread bool `json:"unread"`
}

// SiteScores are the two scores of a whole site after a run, with their unread shares.
type SiteScores struct {
	Search       *float64 `json:"search"`
	AI           *float64 `json:"ai"`
	SearchUnread float64  `json:"search_unread"`
	AIUnread     float64  `json:"ai_unread"`
}

// OfSite returns the scores of the whole site, or else the run's own.
func (l Listing) OfSite() SiteScores {
	return *cmp.Or(l.SiteScores, &SiteScores{l.Search, l.AI, l.SearchUnread, l.AIUnread})
}

// listingQuery is to be followed by clauses that select and order runs.
var listingQuery = fmt.Sprintf(`
	SELECT `+runFields+`, "scores.value", "site_scores.value", "site_scores.unread",
		length(arrayDistinct(arrayFilter(
			(c, s, i) -> s = 'fail' AND i = '', "causes.cause", "causes.status", "causes.intended"
		))) AS failures,
		length(arrayDistinct(arrayFilter(
			(c, s, i) -> s IN ('fail', 'warn') AND i = '', "causes.cause", "causes.status", "causes.intended"
		))) AS problems,
		toBool(state = 'done' AND empty("causes.id") OR arrayExists(
			(r, s, w, i) -> r IN ('%s', '%s', '%s') AND s = 'needs_api' AND w != 'page' AND i = '',
			"causes.id", "causes.status", "causes.scope", "causes.intended"
		)) AS unread
	FROM run_log FINAL
	`, robotsrules.RobotsUnreachable.ID, fetchrules.Blocked.ID, fetchrules.NoResponse.ID)

func (s *Store) listings(ctx context.Context, clauses string, args ...any) ([]Listing, error) {
	type row struct {
		runRow
		Failures uint64 `ch:"failures"`
		Problems uint64 `ch:"problems"`
		Unread   bool   `ch:"unread"`
	}
	listings := []Listing{}
	err := scan(ctx, s.conn, func(r *row) error {
		listing := Listing{
			Run:      r.run(),
			Failures: int(r.Failures),
			Warnings: int(r.Problems - r.Failures),
			Unread:   r.Unread,
		}
		if len(r.Values) == 2 {
			listing.Search, listing.AI = r.Values[0], r.Values[1]
			listing.SearchUnread, listing.AIUnread = r.UnreadShares[0], r.UnreadShares[1]
		}
		if len(r.SiteValues) == 2 {
			listing.SiteScores = &SiteScores{r.SiteValues[0], r.SiteValues[1], r.SiteUnread[0], r.SiteUnread[1]}
		}
		listings = append(listings, listing)
		return nil
	}, listingQuery+clauses, args...)
	return listings, err
}

// Runs lists the runs of a host, with or without "www.", latest first. An empty host matches every run.
func (s *Store) Runs(ctx context.Context, host string, limit int) ([]Listing, error) {
	const clauses = `
		WHERE $1 IN ('', netloc(site), netloc(cutWWW(site))) AND (recheck = '' OR state != 'done')
		ORDER BY started_at DESC
		LIMIT $2`
	return s.listings(ctx, clauses, host, limit)
}

// RunsNamed lists a site's runs, latest first.
func (s *Store) RunsNamed(ctx context.Context, name string, offset, limit int) ([]Listing, error) {
	return s.listings(ctx, `WHERE name = $1 ORDER BY started_at DESC LIMIT $2 OFFSET $3`, name, limit, offset)
}

// RecentRuns lists up to perSite runs of the named sites, or else of every site, latest first.
// Rechecks come after all other runs, so that they do not crowd those out.
func (s *Store) RecentRuns(ctx context.Context, perSite int, names ...string) ([]Listing, error) {
	const clauses = `WHERE $2 OR name IN $3 ORDER BY recheck != '', started_at DESC LIMIT $1 BY name`
	return s.listings(ctx, clauses, perSite, names == nil, forIn(names))
}

// Previous returns the id of the earlier scored run to compare a run with, or ErrNoRun.
//
// That is the latest run with the same name or start URL, or else the latest run on the same origin.
// A sweep's run prefers the sweep runs of its own entry, and is never compared with another entry's.
func (s *Store) Previous(ctx context.Context, run report.Run) (string, error) {
	const clauses = `
		WHERE state = 'done' AND recheck = ''
			AND run_id IN (SELECT run_id FROM profiles WHERE profile = 1)
			AND toUnixTimestamp64Milli(started_at) < $1
			AND (name = $2 OR site = $3 AND NOT (swept AND $4))
		ORDER BY swept AND $4 AND name = $2 DESC, name = $2 OR start_url = $5 DESC, started_at DESC
		LIMIT 1`
	return s.firstRunID(ctx, clauses, run.StartedAt.UnixMilli(), run.Name, run.Site, run.Swept, run.StartURL)
}

// Latest returns the id of the latest scored run that has a name, or else a host. It returns ErrNoRun if none has.
func (s *Store) Latest(ctx context.Context, name, host string) (string, error) {
	const clauses = `
		WHERE state = 'done' AND recheck = '' AND (name = $1 OR $2 IN (netloc(site), netloc(cutWWW(site))))
		ORDER BY name = $1 DESC, started_at DESC
		LIMIT 1`
	return s.firstRunID(ctx, clauses, name, host)
}

func (s *Store) firstRunID(ctx context.Context, clauses string, args ...any) (string, error) {
	found, err := s.listings(ctx, clauses, args...)
	switch {
	case err != nil:
		return "", err
	case len(found) == 0:
		return "", ErrNoRun
	}
	return found[0].ID, nil
}

// A CauseKey identifies an issue: a rule with one of its causes.
type CauseKey struct{ Rule, Cause string }

// Problems returns the issues of some runs, by run id. It leaves out passes and intended issues.
func (s *Store) Problems(ctx context.Context, runIDs []string) (map[string][]CauseKey, error) {
	type row struct {
		RunID string `ch:"run_id"`
		Rule  string `ch:"id"`
		Cause string `ch:"cause"`
	}
	const query = `
		SELECT run_id, id, cause
		FROM causes
		WHERE run_id IN $1 AND status NOT IN ('pass', 'not_applicable') AND intended = ''`
	problems := map[string][]CauseKey{}
	return problems, scan(ctx, s.conn, func(r *row) error {
		problems[r.RunID] = append(problems[r.RunID], CauseKey{r.Rule, r.Cause})
		return nil
	}, query, forIn(runIDs))
}

// A CauseHistory says when a site's stored runs had an issue.
type CauseHistory struct {
	FirstSeen time.Time
	// LastRun is the id of the last run that had the issue before the given time, or "".
	LastRun string
}

// CauseHistories returns the history of each issue that a site has had, up to and including a run.
func (s *Store) CauseHistories(
	ctx context.Context, run report.Run, before time.Time,
) (map[CauseKey]CauseHistory, error) {
	type row struct {
		Rule      string    `ch:"rule"`
		Cause     string    `ch:"cause"`
		FirstSeen time.Time `ch:"first_seen"`
		LastRun   string    `ch:"last_run"`
	}
	const query = `
		SELECT rule, cause, min(started_at) AS first_seen,
			argMaxIf(run_id, started_at, toUnixTimestamp64Milli(started_at) < $1) AS last_run
		FROM run_log FINAL
		ARRAY JOIN "causes.id" AS rule, "causes.cause" AS cause, "causes.status" AS status
		WHERE (name = $2 OR start_url = $3 AND NOT (swept AND $5))
			AND toUnixTimestamp64Milli(started_at) <= $4
			AND status != 'needs_api'
		GROUP BY rule, cause`
	histories := map[CauseKey]CauseHistory{}
	return histories, scan(ctx, s.conn, func(r *row) error {
		histories[CauseKey{r.Rule, r.Cause}] = CauseHistory{r.FirstSeen.UTC(), r.LastRun}
		return nil
	}, query, before.UnixMilli(), run.Name, run.StartURL, run.StartedAt.UnixMilli(), run.Swept)
}
