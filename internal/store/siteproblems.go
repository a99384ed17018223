package store

import (
	"context"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/inventory"
	"github.com/crawlsight/crawlsight/internal/analysis/report"
)

// A SiteProblem is a failure or a warning of a known URL, without its evidence.
type SiteProblem struct {
	URL            string    `ch:"url"`
	Rule           string    `ch:"id"`
	Cause          string    `ch:"cause"`
	Status         string    `ch:"status"`
	Severity       uint8     `ch:"severity"`
	Intended       string    `ch:"intended"`
	CheckedAt      time.Time `ch:"checked_at"`
	NeedsNoRequest bool      `ch:"needs_no_request"`
}

// SiteProblems streams the open problems of all of a site's known URLs.
func (s *Store) SiteProblems(ctx context.Context, site Site, each func(*SiteProblem) error) error {
	const query = `
		SELECT url, id, cause, status, severity, intended, checked_at,
			toBool(toUnixTimestamp64Milli(checked_at) = $2) AS needs_no_request
		FROM site_findings
		WHERE name = $1 AND status IN ('fail', 'warn')`
	return scan(Streaming(ctx), s.conn, each, query, site.Name, site.AsOf.UnixMilli())
}

// ProblemsAtLastChecks streams what each of a run's pages had at its last check before that run.
// Only the URL, the rule, the cause and the status are set.
func (s *Store) ProblemsAtLastChecks(ctx context.Context, run report.Run, each func(*SiteProblem)) error {
	const checked = ` FROM last_checks WHERE run_id = $1 AND result != 0`
	rows, err := collect[lastCheckRow](ctx, s.conn, `SELECT DISTINCT result`+checked, run.ID)
	if err != nil || len(rows) == 0 {
		return err
	}
	ids := column(rows, func(row lastCheckRow) inventory.ResultID { return inventory.ResultID(row.Result) })
	results, err := s.Results(ctx, run.Inventory, ids)
	if err != nil {
		return err
	}
	return scan(Streaming(ctx), s.conn, func(row *lastCheckRow) error {
		if result := results[inventory.ResultID(row.Result)]; result != nil {
			for _, f := range result.Class.Findings {
				each(&SiteProblem{URL: row.URL, Rule: f.Rule, Cause: f.Cause, Status: string(f.Status)})
			}
		}
		return nil
	}, `SELECT url, result`+checked, run.ID)
}
