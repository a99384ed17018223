package store

import (
	"context"
	"encoding/json"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/pageclass"
)

// A PastCheck is what one run saw of a URL.
type PastCheck struct {
	RunID      string    `ch:"run_id"`
	At         time.Time `ch:"fetched_at"`
	Status     uint16    `ch:"status"`
	RedirectTo string    `ch:"redirect_to"`
	IsHTML     bool      `ch:"is_html"`
	Title      string    `ch:"title"`
	Canonical  string    `ch:"canonical"`
	Directives []string  `ch:"directives"`
	Class      pageclass.Class
}

// PastChecks returns the last checks of a URL by an inventory's stored runs, the oldest first.
func (s *Store) PastChecks(ctx context.Context, site, url string, limit int) (checks []PastCheck, err error) {
	type row struct {
		PastCheck
		Document string `ch:"document"`
	}
	const query = `
		WITH checked AS (
			SELECT run_id, profile
			FROM verdicts
			WHERE run_id IN (SELECT run_id FROM run_log WHERE inventory = $1 AND state = 'done')
				AND url = $2 AND subject = 'page'
			ORDER BY run_id DESC
			LIMIT 1 BY run_id
			LIMIT $3
		)
		SELECT toString(run_id) AS run_id, fetched_at, status, redirect_to, is_html, title, canonical, directives, document
		FROM (
			SELECT run_id, fetched_at, status, redirect_to, is_html, title, canonical, directives
			FROM stage_results
			WHERE run_id IN (SELECT run_id FROM checked) AND url = $2 AND stage = 'eligibility' AND outcome != 'not_reached'
		) AS fetched
		JOIN (SELECT run_id, document FROM profiles WHERE (run_id, profile) IN checked) AS classes USING run_id
		ORDER BY fetched_at
		LIMIT 1 BY run_id`
	err = scan(ctx, s.conn, func(r *row) error {
		err := json.Unmarshal([]byte(r.Document), &r.Class)
		checks = append(checks, r.PastCheck)
		return err
	}, query, site, url, limit)
	return checks, err
}

// LastRunWith returns the id of an inventory's last run that has an issue, or ErrNoRun. A recheck comes last,
// since it has seen little of the issue.
func (s *Store) LastRunWith(ctx context.Context, site string, issue CauseKey) (string, error) {
	const clauses = `
		WHERE state = 'done' AND inventory = $1 AND has(arrayZip("causes.id", "causes.cause"), ($2, $3))
		ORDER BY recheck != '', started_at DESC
		LIMIT 1`
	return s.firstRunID(ctx, clauses, site, issue.Rule, issue.Cause)
}
