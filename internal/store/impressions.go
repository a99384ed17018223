package store

import (
	"context"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/crawlsight/crawlsight/internal/analysis/gsc"
	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/base/sorted"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
)

type impressionRow struct {
	Host        string    `ch:"host"`
	ImportedAt  time.Time `ch:"imported_at"`
	URL         string    `ch:"url"`
	Impressions uint64    `ch:"impressions"`
	Truncated   bool      `ch:"truncated"`
}

// ImportImpressions stores an export as the latest for each host in it.
// It returns those hosts, sorted by their number of pages, largest first.
func (s *Store) ImportImpressions(ctx context.Context, export gsc.Export) ([]string, error) {
	rows := make([]impressionRow, 0, len(export.Pages))
	pagesByHost := map[string]int{}
	for url, count := range export.Pages {
		u, err := weburl.Parse(url)
		if err != nil {
			return nil, err
		}
		rows = append(rows, impressionRow{u.Host, export.ImportedAt, url, count, export.Truncated})
		pagesByHost[u.Host]++
	}
	return sorted.LargestFirst(pagesByHost), insert(ctx, s.conn, "impression_rows", rows)
}

// Impressions returns the latest export imported by asOf for the hosts of some origins, or nil.
func (s *Store) Impressions(ctx context.Context, origins []string, asOf time.Time) (*gsc.Export, error) {
	return readImpressions(ctx, s.conn, origins, asOf)
}

func readImpressions(ctx context.Context, conn driver.Conn, origins []string, asOf time.Time) (*gsc.Export, error) {
	var hosts []string
	for _, origin := range origins {
		hosts = append(hosts, weburl.FromString(origin).Host)
	}
	const query = `
		SELECT imported_at, url, impressions, truncated
		FROM impression_rows
		WHERE host IN $1 AND (host, imported_at) IN (
			SELECT host, max(imported_at)
			FROM impression_rows
			WHERE host IN $1 AND toUnixTimestamp64Milli(imported_at) <= $2
			GROUP BY host
		)`
	export := &gsc.Export{Pages: map[string]uint64{}}
	err := scan(ctx, conn, func(row *impressionRow) error {
		export.Pages[row.URL] = row.Impressions
		export.Truncated = export.Truncated || row.Truncated
		if row.ImportedAt.After(export.ImportedAt) {
			export.ImportedAt = row.ImportedAt.UTC()
		}
		return nil
	}, query, forIn(hosts), asOf.UnixMilli())
	if err != nil || len(export.Pages) == 0 {
		return nil, err
	}
	return export, nil
}

const isRedirect = `stage = 'eligibility' AND redirect_to != ''`

// Redirects maps each URL of a run that redirects to its target.
func (s *Store) Redirects(ctx context.Context, runID string) (map[string]string, error) {
	const query = `SELECT url, redirect_to FROM stage_results FINAL WHERE run_id = $1 AND ` + isRedirect
	redirects := map[string]string{}
	return redirects, scan(ctx, s.conn, func(row *stageRow) error {
		redirects[row.URL] = row.RedirectTo
		return nil
	}, query, runID)
}

// ShownPages streams a scored run's pages that are in an imported export or are the target of a redirect.
func (s *Store) ShownPages(
	ctx context.Context, runID string, visit func(url string, status int, results []rules.Result),
) error {
	const query = `
		SELECT url, answer, COLUMNS('^findings')
		FROM verdicts FINAL
		WHERE run_id = $1 AND subject = 'page' AND url IN (
			SELECT url FROM impression_rows
			UNION ALL
			SELECT redirect_to FROM stage_results WHERE run_id = $1 AND ` + isRedirect + `
		)`
	return scan(ctx, s.conn, func(row *verdictRow) error {
		visit(row.URL, int(row.Status), row.results())
		return nil
	}, query, runID)
}
