package store

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/crawlsight/crawlsight/internal/analysis/aggregate"
	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/base/enum"
	"github.com/crawlsight/crawlsight/internal/model/crawlresult"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

var isPageStage = "stage IN ('" + strings.Join(column(aggregate.PageStages, enum.Stages.Name), "', '") + "')"

var isAboutPage = "(" + isPageStage + " OR stage IN ('history', 'listed', 'listed_alike'))"

// A Count says how many URLs have a result from each stage. Distinct counts the URLs with any page result.
type Count struct {
	Eligibility uint64 `ch:"eligibility"`
	Robots      uint64 `ch:"robots"`
	Renders     uint64 `ch:"renders"`
	Probes      uint64 `ch:"probes"`
	Checks      uint64 `ch:"checks"`
	Distinct    uint64 `ch:"urls"`
}

// Count counts the results that are stored for a run that has not ended.
func (r RunRows) Count(ctx context.Context) (count Count, err error) {
	err = r.conn.QueryRow(ctx, `
		SELECT countIf(stage = 'eligibility') AS eligibility, countIf(stage = 'robots') AS robots,
			countIf(stage = 'render') AS renders, countIf(stage = 'probe') AS probes,
			countIf(stage IN ('guard', 'site_file', 'survey')) AS checks, uniqExactIf(url, `+isPageStage+`) AS urls
		FROM result_rows FINAL
		WHERE run_id = $1`, r.key.RunID).ScanStruct(&count)
	return count, describe(err)
}

// NotReached counts the admitted URLs that were never requested.
func (r RunRows) NotReached(ctx context.Context) (uint64, error) {
	return scalar[uint64](ctx, r.conn, `
		SELECT count()
		FROM stage_results FINAL
		WHERE run_id = $1 AND stage = 'eligibility' AND outcome = 'not_reached'`, r.key.RunID)
}

// ReachedWithoutRedirect counts the URLs that the run got to, apart from those that a redirect led it to.
func (r RunRows) ReachedWithoutRedirect(ctx context.Context) (uint64, error) {
	return scalar[uint64](ctx, r.conn, `
		SELECT count()
		FROM stage_results FINAL
		WHERE run_id = $1 AND stage = 'eligibility' AND outcome != 'not_reached' AND source != 'redirect'`, r.key.RunID)
}

// Evidence loads what scoring needs, apart from what UpdateInventory adds. Its pages are streamed under ctx.
func (r RunRows) Evidence(ctx context.Context, settings *pb.Settings) (aggregate.Evidence, error) {
	if _, err := r.addWhatIsKnown(ctx, settings); err != nil {
		return aggregate.Evidence{}, err
	}
	evidence, err := r.pagesAmong(ctx, settings, nil)
	if err != nil {
		return evidence, err
	}
	evidence.Unadmitted = func(visit func(sitemap, url string)) error { return r.unadmitted(ctx, visit) }
	var origins []string
	for _, file := range evidence.Files {
		if file.Robots != nil {
			origins = append(origins, file.Robots.Origin)
		}
	}
	// Every attempt to score the run must see the same import.
	evidence.Impressions, err = readImpressions(ctx, r.conn, origins, r.key.RunDate)
	return evidence, err
}

// maxPagesReadWhole is the largest run whose samples are picked from all its pages.
const maxPagesReadWhole = 2000

// SamplingInput loads the part of the Evidence that is needed to pick pages to render or probe.
// If only samples are to be picked from a large run, it has only the pages that they can come from.
func (r RunRows) SamplingInput(
	ctx context.Context, settings *pb.Settings, pages uint64, sampling pb.Sampling,
) (aggregate.Evidence, error) {
	if pages <= maxPagesReadWhole || sampling == pb.Sampling_SAMPLING_ALL {
		return r.pagesAmong(ctx, settings, nil)
	}
	type row struct {
		URLs  []string `ch:"urls"`
		Pages uint64   `ch:"pages"`
	}
	candidates := map[string]int{}
	err := scan(ctx, r.conn, func(cell *row) error {
		for i, url := range cell.URLs {
			candidates[url] = (int(cell.Pages) - 1 - i) / len(cell.URLs)
		}
		return nil
	}, `
		WITH sample_cell = 0 OR url IN (
			SELECT url FROM result_rows WHERE run_id = $1 AND stage IN ('render', 'probe')
		) AS is_needed
		SELECT arrayMap(page -> page.2, groupArraySorted($2)((sample_rank, url))) AS urls, count() AS pages
		FROM result_rows FINAL
		WHERE run_id = $1 AND stage = 'eligibility'
		GROUP BY if(is_needed, sample_rank + cityHash64(url), sample_cell)`, r.key.RunID, aggregate.CandidatesPerCell)
	if err != nil {
		return aggregate.Evidence{}, err
	}
	return r.pagesAmong(ctx, settings, candidates)
}

// pagesAmong returns evidence with only some pages, each with the number of others that it stands for.
// Nil means all pages.
func (r RunRows) pagesAmong(
	ctx context.Context, settings *pb.Settings, standsFor map[string]int,
) (aggregate.Evidence, error) {
	evidence, err := r.files(ctx, settings)
	if err != nil {
		return evidence, err
	}
	stream := func(condition string) func(func(*aggregate.Page) error) error {
		var args []any
		if standsFor != nil {
			condition += " AND cityHash64(url) IN (SELECT cityHash64(arrayJoin($2)))"
			args = append(args, slices.Collect(maps.Keys(standsFor)))
		}
		return func(visit func(*aggregate.Page) error) error {
			return r.pages(ctx, condition, func(page *aggregate.Page) error {
				page.StandsFor = standsFor[page.URL]
				return visit(page)
			}, args...)
		}
	}
	var redirects, pointers uint64
	err = r.conn.QueryRow(ctx, `
		SELECT countIf(is_redirect), countIf(points_to != ''), `+hasSkippedSitemaps+`,
			toBool(EXISTS (SELECT 1 FROM sitemap_rows WHERE `+entriesOf("$1")+` AND skip != 'other_host'))
		FROM result_rows
		WHERE run_id = $1`, r.key.RunID).Scan(&redirects, &pointers, &evidence.SitemapsSkipped, &evidence.HasSitemapURLs)
	evidence.Pages, evidence.Responses = stream(isAboutPage), stream(isAboutPage+" AND stage != 'robots'")
	if redirects > 0 {
		evidence.Redirects = stream(`stage IN ('eligibility', 'listed', 'history') AND sipHash128(url) IN (
			SELECT sipHash128(url) FROM result_rows WHERE run_id = $1 AND is_redirect)`)
	}
	if err != nil || pointers == 0 {
		return evidence, describe(err)
	}
	// A page that redirects by a refresh may have a canonical too.
	targets := stream(`stage = 'eligibility' AND sipHash128(url) IN (
		SELECT sipHash128(points_to) FROM result_rows WHERE run_id = $1 AND points_to != ''
		UNION ALL
		SELECT sipHash128(canonical_to) FROM stage_results WHERE run_id = $1 AND canonical_to != '' AND ` +
		isRedirect + `)`)
	err = targets(func(page *aggregate.Page) error {
		evidence.Links.Add(page)
		return nil
	})
	return evidence, err
}

// DiscoveryInput loads the part of the Evidence that is needed to choose the checks that follow the crawl.
func (r RunRows) DiscoveryInput(ctx context.Context, settings *pb.Settings) (aggregate.Evidence, error) {
	evidence, err := r.files(ctx, settings)
	if err != nil {
		return evidence, err
	}
	evidence.Licenses, err = scalar[[]string](ctx, r.conn, `
		SELECT arraySlice(arraySort(groupUniqArrayArray(licenses)), 1, $2)
		FROM result_rows
		WHERE run_id = $1`, r.key.RunID, aggregate.MaxLicenses)
	return evidence, err
}

// PaymentRequiredURLs returns the first few URLs that returned 402.
func (r RunRows) PaymentRequiredURLs(ctx context.Context) ([]string, error) {
	return scalar[[]string](ctx, r.conn, `
		SELECT groupArraySorted($2)(url)
		FROM stage_results FINAL
		WHERE run_id = $1 AND stage = 'eligibility' AND status = 402`, r.key.RunID, crawlresult.MaxPaidURLs)
}

const hasSkippedSitemaps = `toBool(EXISTS (SELECT 1 FROM skip_log WHERE run_id = $1 AND reason = 'sitemap_budget'))`

// files returns evidence that has the run's files and its pages, and nothing that is derived from them.
func (r RunRows) files(ctx context.Context, settings *pb.Settings) (aggregate.Evidence, error) {
	evidence := aggregate.Evidence{
		Settings:  settings,
		StartedAt: r.key.RunDate,
		Pages:     func(visit func(*aggregate.Page) error) error { return r.pages(ctx, isAboutPage, visit) },
	}
	query := `
		SELECT result
		FROM result_rows FINAL
		PREWHERE NOT ` + isAboutPage + `
		WHERE run_id = $1 AND stage != 'known'
		ORDER BY url, stage`
	err := scan(ctx, r.conn, func(row *resultRow) error {
		result, err := decodeResult(row.Result)
		if err == nil {
			evidence.AddFile(result)
		}
		return err
	}, query, r.key.RunID)
	return evidence, err
}

// pages builds pages from the result rows that meet a condition, and streams them sorted by URL.
// The condition's arguments start at $2.
func (r RunRows) pages(ctx context.Context, condition string, visit func(*aggregate.Page) error, args ...any) error {
	var results []*pb.StageResult
	var url string
	var match rules.SitemapMatch
	flush := func() error {
		page := aggregate.NewPage(results, match)
		results, match = results[:0], rules.SitemapMatch{}
		if page == nil {
			return nil
		}
		return visit(page)
	}
	query := `
		SELECT url, stage, result
		FROM result_rows FINAL
		WHERE run_id = $1 AND ` + condition + `
		ORDER BY run_id, url`
	err := scan(ctx, r.conn, func(row *resultRow) error {
		if row.URL != url {
			if err := flush(); err != nil {
				return err
			}
			url = row.URL
		}
		switch row.Stage {
		case "listed":
			match.InSitemap = true
		case "listed_alike":
			match.ListedAlike = true
		default:
			result, err := decodeResult(row.Result)
			results = append(results, result)
			return err
		}
		return nil
	}, query, append([]any{r.key.RunID}, args...)...)
	if err != nil {
		return err
	}
	return flush()
}

func (r RunRows) unadmitted(ctx context.Context, visit func(sitemap, url string)) error {
	each := func(row *sitemapRow) error {
		visit(row.Sitemap, row.URL)
		return nil
	}
	err := scan(ctx, r.conn, each, `
		SELECT sitemap, url
		FROM sitemap_rows FINAL
		WHERE `+entriesOf("$1")+` AND `+notFetched+`
		ORDER BY run_id, url, sitemap`, r.key.RunID)
	if err != nil {
		return err
	}
	return scan(ctx, r.conn, each, `
		SELECT DISTINCT '' AS sitemap, url
		FROM skip_log
		WHERE run_id = $1 AND reason = 'over_budget' AND source != 'sitemap' AND `+notFetched+`
		ORDER BY url`, r.key.RunID)
}
