package store

import (
	"context"
	"fmt"

	"github.com/crawlsight/crawlsight/internal/enum"
	"github.com/crawlsight/crawlsight/internal/judge"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

const (
	isListed = `toBool(source IN ('start', 'list') OR url IN (SELECT url FROM sitemap_rows WHERE run_id = $1)) AS listed`

	candidateFields = "`candidates.rule`, `candidates.unmeasured`, `candidates.undocumented`, `candidates.fingerprint`, " +
		"`candidates.basis`, `candidates.site_wide`, `candidates.observed`, `candidates.snippet`, `candidates.line`"
	accessFields = "`access.crawlers`, `access.allowed`, `access.certain`, `access.via`, `access.line`, `access.rule`"
)

// A Count is how many URLs have a result from each page stage, and from either.
type Count struct {
	Eligibility uint64 `ch:"eligibility"`
	Robots      uint64 `ch:"robots"`
	Distinct    uint64 `ch:"either"`
}

// Count counts the run's stored pages.
func (r RunRows) Count(ctx context.Context) (count Count, err error) {
	err = r.conn.QueryRow(ctx, `
		SELECT countIf(stage = 'eligibility') AS eligibility, countIf(stage = 'robots') AS robots, uniqExact(url) AS either
		FROM stage_results FINAL WHERE run_id = $1 AND stage IN ('eligibility', 'robots')`, r.key.RunID).ScanStruct(&count)
	return count, describe(err)
}

// Evidence loads what the judge needs. Its pages are streamed, under ctx, on each reading.
func (r RunRows) Evidence(ctx context.Context, settings *pb.Settings) (judge.Evidence, error) {
	evidence := judge.Evidence{
		Settings: settings, Redirects: map[string]judge.Redirect{},
		Pages: func(visit func(*judge.Page) error) error { return r.pages(ctx, visit) },
	}
	err := r.conn.QueryRow(ctx, `SELECT uniqExact(url) FROM sitemap_rows WHERE run_id = $1 AND skip != 'other_host'`, r.key.RunID).Scan(&evidence.SitemapURLs)
	if err != nil {
		return evidence, describe(err)
	}
	if err := scan(ctx, r.conn, func(row *evidenceRow) error {
		evidence.Files = append(evidence.Files, &pb.StageResult{Url: row.URL, Stage: enum.Stages.Value(row.Stage), Candidates: row.candidates()})
		return nil
	}, `SELECT url, stage, `+candidateFields+` FROM stage_results FINAL
		WHERE run_id = $1 AND stage IN ('robots_file', 'sitemap_file') ORDER BY url, stage`, r.key.RunID); err != nil {
		return evidence, err
	}
	err = scan(ctx, r.conn, func(row *evidenceRow) error {
		evidence.Redirects[row.URL] = judge.Redirect{To: row.RedirectTo, Listed: row.Listed}
		return nil
	}, `SELECT url, redirect_to, `+isListed+` FROM stage_results FINAL WHERE run_id = $1 AND outcome = 'redirected'`, r.key.RunID)
	return evidence, err
}

type evidenceRow struct {
	stageRow
	Listed bool `ch:"listed"`
}

// pages joins each URL's two rows, which the table's order puts side by side.
// The caller has checked with Count that every URL has both.
func (r RunRows) pages(ctx context.Context, visit func(*judge.Page) error) error {
	var page *judge.Page
	return scan(ctx, r.conn, func(row *evidenceRow) error {
		if enum.Stages.Value(row.Stage) == pb.Stage_STAGE_ELIGIBILITY {
			page = &judge.Page{
				URL: row.URL, Template: row.Template, Listed: row.Listed, Outcome: enum.Outcomes.Value(row.Outcome), Status: uint32(row.Status),
				HTML: row.IsHTML, HasSignalHeader: len(row.ContentSignal) > 0, Candidates: row.candidates(),
			}
			return nil
		}
		if page == nil || page.URL != row.URL {
			return fmt.Errorf("%w: %s has findings, but matches no page", judge.ErrEvidence, row.URL)
		}
		page.Candidates, page.Access = append(page.Candidates, row.candidates()...), row.access()
		return visit(page)
	}, `SELECT url, stage, template, outcome, status, is_html, content_signal, `+isListed+`, `+candidateFields+`, `+accessFields+`
		FROM stage_results FINAL WHERE run_id = $1 AND stage IN ('eligibility', 'robots') ORDER BY run_id, url, stage`, r.key.RunID)
}
