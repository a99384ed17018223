package store

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/crawlsight/crawlsight/internal/analysis/aggregate"
	"github.com/crawlsight/crawlsight/internal/analysis/inventory"
	"github.com/crawlsight/crawlsight/internal/analysis/templates"
	"github.com/crawlsight/crawlsight/internal/base/enum"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/model/traffic"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

const (
	// urlsToLearnFrom is how many of a site's URLs show what its templates are.
	urlsToLearnFrom = 50_000
	// maxOutsideURLs bounds the URLs that one walk takes from access logs and Search Console.
	maxOutsideURLs = 1_000_000
)

// A walk reads a site's whole inventory once, in the order of its URLs and in constant memory.
type walk struct {
	conn driver.Conn
	site string
	run  inventory.Run
	// withRun adds what the run has found. Otherwise that is taken to be stored already.
	withRun bool
	// onlyAdmitted leaves out all URLs but the run's own pages.
	onlyAdmitted bool
	// outsideSince, unless it is nil, adds the URLs from the logs and exports that were loaded after that time.
	outsideSince *time.Time

	sitemaps inventory.Sitemaps
	reader   *inventory.Reader
	// modelErr is set if the templates could not be learned.
	modelErr error
}

// open must be called before each.
func (w *walk) open(ctx context.Context, history *pb.SiteHistory) (err error) {
	if w.sitemaps, err = readSitemaps(ctx, w.conn, w.site); err != nil {
		return err
	}
	placer := sync.OnceValue(func() *templates.Placer {
		learner := templates.NewLearner(weburl.FromString(w.run.Settings.StartUrl).Host)
		w.modelErr = w.learn(ctx, learner)
		return &templates.Placer{Model: learner.Model()}
	})
	place := func(u weburl.URL) templates.Place { return placer().Place(u) }
	w.reader = inventory.NewReader(w.run, history, w.sitemaps, place)
	return nil
}

// learn teaches the templates from some of the run's pages, and from a sample of all the site's URLs.
func (w *walk) learn(ctx context.Context, learner *templates.Learner) error {
	learned := map[string]bool{}
	add := func(url string, facts *pb.PageFacts) {
		if u, err := weburl.Parse(url); err == nil && !learned[url] {
			learned[url] = true
			learner.Add(u, templates.HintsOf(facts))
		}
	}
	err := scan(ctx, w.conn, func(row *resultRow) error {
		result, err := decodeResult(row.Result)
		add(result.GetUrl(), result.GetPage().GetFacts())
		return err
	}, `
		SELECT result
		FROM result_rows
		PREWHERE run_id = $1 AND stage = 'eligibility' AND cityHash64(url) IN (
			SELECT cityHash64(url)
			FROM result_rows
			WHERE run_id = $1 AND stage = 'eligibility'
			ORDER BY sample_rank
			LIMIT $2 BY sample_cell
			LIMIT $3
		)`, w.run.ID, aggregate.CandidatesPerCell, maxPagesReadWhole)
	if err != nil {
		return err
	}
	return scan(ctx, w.conn, func(row *sourceRow) error {
		add(row.URL, nil)
		return nil
	}, `
		SELECT url
		FROM (
			SELECT url FROM url_rows WHERE site = $1
			UNION ALL
			SELECT url FROM sitemap_rows WHERE run_id = $2 AND skip != 'other_host'
			UNION ALL
			SELECT url FROM skip_log WHERE run_id = $2 AND reason = 'over_budget'
		)
		ORDER BY cityHash64(url)
		LIMIT $3`, w.site, w.run.ID, urlsToLearnFrom)
}

// sightings holds a cursor for each way in which a run comes across URLs.
type sightings struct{ entries, skipped, admitted, outside *cursor[sightingRow] }

func (w *walk) sightings(ctx context.Context) (s sightings, err error) {
	none := cursorOver[sightingRow](nil)
	s = sightings{none, none, none, none}
	if w.withRun {
		s.entries = newCursor[sightingRow](w.conn, `
			SELECT url, sitemap AS referrer, 1000 * toInt64(ifNull(modified, toDateTime(0))) AS lastmod
			FROM sitemap_rows
			WHERE run_id = $2 AND url >= $1 AND (skip != 'other_host' OR $3)
			ORDER BY run_id, url`, w.run.ID, w.reader.HasSubdomains)
		s.skipped = newCursor[sightingRow](w.conn, `
			SELECT url, source, referrer, reason
			FROM skip_log
			WHERE run_id = $2 AND url >= $1 AND reason NOT IN ('other_host', 'sitemap_budget')
			ORDER BY run_id, url`, w.run.ID)
		s.admitted = newCursor[sightingRow](w.conn, `
			SELECT url, source, referrer
			FROM stage_results
			WHERE run_id = $2 AND url >= $1 AND stage = 'eligibility'
			ORDER BY run_id, url`, w.run.ID)
	}
	if w.outsideSince != nil {
		s.outside, err = w.outsideURLs(ctx)
	}
	return s, err
}

// outsideURLs reads the pages that verified crawlers were served, and those in Search Console's exports.
// The least requested come first, since the others are the most likely to be known.
func (w *walk) outsideURLs(ctx context.Context) (*cursor[sightingRow], error) {
	start := weburl.FromString(w.run.Settings.StartUrl)
	var rows []sightingRow
	err := scan(ctx, w.conn, func(row *sightingRow) error {
		u, err := weburl.Parse(row.URL)
		u, _ = u.WithoutTracking()
		if err == nil && w.reader.MayBePage(u) {
			rows = append(rows, sightingRow{URL: u.String(), Source: row.Source})
		}
		return nil
	}, `
		SELECT url, 'search_console' AS source
		FROM impression_rows
		WHERE (host = $1 OR endsWith(host, concat('.', $2))) AND toUnixTimestamp64Milli(imported_at) > $3
		UNION ALL
		(
			SELECT concat($4, '://', if(host = '', $1, host), target) AS url, 'log' AS source
			FROM hit_rows
			WHERE realm = $2 AND verification = 'verified' AND method = 'GET' AND status IN (200, 304)
				AND bitAnd(precedence, $5) > 1000 * $3
			GROUP BY url
			ORDER BY count(), url
			LIMIT $6
		)`,
		start.Host, traffic.SiteKey(start), max(0, w.outsideSince.UnixMilli()), start.Scheme, finalHitBit-1, maxOutsideURLs)
	slices.SortFunc(rows, func(a, b sightingRow) int {
		return cmp.Or(cmp.Compare(a.URL, b.URL), cmp.Compare(a.Source, b.Source))
	})
	return cursorOver(rows), err
}

// each calls visit for every URL that is stored or that the run has come across.
func (w *walk) each(ctx context.Context, visit func(*inventory.Entry) error) error {
	clauses, args := ` FINAL WHERE site = $2 AND url >= $1 ORDER BY site, url`, []any{w.site}
	if w.onlyAdmitted {
		const isAdmitted = ` PREWHERE cityHash64(url) IN (SELECT cityHash64(url) FROM last_checks WHERE run_id = $3) WHERE`
		clauses = strings.Replace(clauses, " WHERE", isAdmitted, 1)
		args = append(args, w.run.ID)
	}
	sources := newCursor[sourceRow](w.conn, `SELECT `+columnsOf[sourceRow]()+` FROM url_rows`+clauses, args...)
	checks := newCursor[checkRow](w.conn, `SELECT `+columnsOf[checkRow]()+` FROM check_rows`+clauses, args...)
	seen, err := w.sightings(ctx)
	if err != nil {
		return err
	}
	for _, c := range []interface{ close() }{sources, checks, seen.entries, seen.skipped, seen.admitted} {
		defer c.close()
	}
	peeks := []func(context.Context) (string, error){
		sources.peek, checks.peek, seen.entries.peek, seen.skipped.peek, seen.admitted.peek, seen.outside.peek,
	}
	var record inventory.Record
	for {
		url, err := lowestURL(ctx, peeks)
		if url == "" || err != nil {
			return err
		}
		record = inventory.Record{
			URL: url, Sources: record.Sources[:0], Checks: record.Checks[:0], Sightings: record.Sightings[:0],
		}
		for _, row := range sources.take(url) {
			record.Sources = append(record.Sources, row.source())
		}
		for _, row := range checks.take(url) {
			record.Checks = append(record.Checks, row.check())
		}
		seen.addTo(&record)
		entry := w.reader.Read(&record)
		if w.modelErr != nil {
			return w.modelErr
		}
		if err := visit(entry); err != nil {
			return err
		}
	}
}

func lowestURL(ctx context.Context, peeks []func(context.Context) (string, error)) (lowest string, err error) {
	for _, peek := range peeks {
		url, err := peek(ctx)
		if err != nil {
			return "", err
		}
		if url != "" && (lowest == "" || url < lowest) {
			lowest = url
		}
	}
	return lowest, nil
}

func (s sightings) addTo(record *inventory.Record) {
	for _, row := range s.entries.take(record.URL) {
		entry := inventory.Sighting{Referrer: row.Referrer, Modified: row.Modified, IsEntry: true}
		record.Sightings = append(record.Sightings, entry)
	}
	for _, c := range [...]*cursor[sightingRow]{s.admitted, s.skipped, s.outside} {
		for _, row := range c.take(record.URL) {
			record.Sightings = append(record.Sightings, inventory.Sighting{
				Source:   enum.Sources.Value(row.Source),
				Referrer: row.Referrer,
				Skip:     enum.SkipReasons.Value(row.Skip),
				Admitted: c == s.admitted,
			})
		}
	}
}
