package store

import (
	"context"

	"github.com/crawlsight/crawlsight/internal/analysis/aggregate"
	"github.com/crawlsight/crawlsight/internal/analysis/inventory"
	"github.com/crawlsight/crawlsight/internal/base/enum"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// This file reads the URLs that a run has found and not fetched.

const urlsPerBatch = 1000

// A batchFunc receives up to urlsPerBatch URLs at a time.
type batchFunc = func([]*pb.UrlDiscovered) error

// notFetched is a condition on a url of the run $1.
const notFetched = `sipHash128(url) NOT IN (
	SELECT sipHash128(url) FROM stage_results WHERE run_id = $1 AND stage = 'eligibility'
)`

// DeferredLinks streams up to limit links that the run has recorded, and that the plan does not cover: those to
// unknown URLs, and then those to URLs that were no page of their own at their last check. The site's menus come first,
// whether they are known or not, and then the other links on the start page.
func (r RunRows) DeferredLinks(ctx context.Context, settings *pb.Settings, limit uint64, each batchFunc) error {
	var navigation []string
	err := r.pages(ctx, "stage = 'eligibility' AND url = $2", func(page *aggregate.Page) error {
		navigation = append(navigation, page.Navigation...)
		return nil
	}, settings.StartUrl)
	if err != nil {
		return err
	}
	const isLinked = `cityHash64(url) IN (SELECT cityHash64(url) FROM skip_log WHERE run_id = $1)`
	const query = `
		WITH url IN $3 AS in_menu,
			cityHash64(url) NOT IN (
				SELECT cityHash64(url) FROM url_rows WHERE site = $2 AND ` + isLinked + `
				UNION ALL
				SELECT cityHash64(url) FROM sitemap_rows WHERE run_id = $1 AND ` + isLinked + `
			) AS is_unknown,
			cityHash64(url) IN (
				SELECT cityHash64(url)
				FROM check_rows
				WHERE site = $2 AND ` + isLinked + `
				GROUP BY url
				HAVING NOT argMax(lasting, (bitTest(parts, 0), checked_at))
			) AS is_transient
		SELECT url, argMin(referrer, (referrer != $4, referrer)) AS found_in, min(hops) AS fewest_hops,
			toString(min(source)) AS found_by
		FROM skip_log
		WHERE run_id = $1 AND source != 'sitemap' AND ` + notFetched + ` AND (in_menu OR is_unknown OR is_transient)
		GROUP BY url, in_menu, is_unknown
		HAVING countIf(reason != 'over_budget') = 0
		ORDER BY in_menu DESC, is_unknown DESC, found_in = $4 DESC, cityHash64(path(url), queryString(url)), url
		LIMIT $5`
	site := inventory.SiteID(settings)
	return r.backlog(ctx, false, each, query, r.key.RunID, site, forIn(navigation), settings.StartUrl, limit)
}

// RedirectsOverBudget streams the redirect targets that the page budget has kept out.
func (r RunRows) RedirectsOverBudget(ctx context.Context, each batchFunc) error {
	const query = `
		SELECT url, min(referrer) AS found_in, min(hops) AS fewest_hops, 'redirect' AS found_by
		FROM skip_log
		WHERE run_id = $1 AND reason = 'over_budget' AND source = 'redirect' AND ` + notFetched + `
		GROUP BY url
		ORDER BY url`
	return r.backlog(ctx, true, each, query, r.key.RunID)
}

// backlog streams a query's URLs in batches.
func (r RunRows) backlog(ctx context.Context, pastBudget bool, each batchFunc, query string, args ...any) error {
	type row struct {
		URL      string `ch:"url"`
		Referrer string `ch:"found_in"`
		Source   string `ch:"found_by"`
		Hops     uint32 `ch:"fewest_hops"`
	}
	var batch []*pb.UrlDiscovered
	err := scan(ctx, r.conn, func(found *row) error {
		batch = append(batch, &pb.UrlDiscovered{
			Url:        found.URL,
			Referrer:   found.Referrer,
			Hops:       found.Hops,
			Source:     enum.Sources.Value(found.Source),
			PastBudget: pastBudget,
		})
		if len(batch) < urlsPerBatch {
			return nil
		}
		full := batch
		batch = nil
		return each(full)
	}, query, args...)
	if err != nil || len(batch) == 0 {
		return err
	}
	return each(batch)
}
