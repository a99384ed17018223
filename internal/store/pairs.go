package store

import (
	"context"
	"fmt"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/inventory"
	"github.com/crawlsight/crawlsight/internal/analysis/pageclass"
	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/contentrules"
)

// A Pair groups the pages or files of a run by template, by section, and by their class in it and in an earlier run.
type Pair struct {
	// Before is 0 if the earlier run did not admit the URLs. Skipped then means that it found them and skipped them.
	Before, After     pageclass.ID
	Skipped           bool
	Template, Section string
	// Known means that the site's inventory had the URLs by the earlier run. Key is then their pattern key, and
	// Last is their last result before that run, if they have one.
	Known bool
	Key   uint64
	Last  inventory.ResultID
	// CheckedAt is the time of that result, rounded down to one of the run pair's CheckTimes or to the Unix epoch.
	CheckedAt time.Time
	// Year is that of the URLs, if the earlier run did not admit them.
	Year uint16
	// Collapsed means that the pages have lost half of their prose.
	Collapsed bool
	Pages     int
	// URLs holds the first few URLs.
	URLs []string
}

type pairRow struct {
	Before    uint32   `ch:"before"`
	After     uint32   `ch:"after"`
	Passed    bool     `ch:"passed"`
	Known     bool     `ch:"known"`
	Key       uint64   `ch:"url_key"`
	Last      uint64   `ch:"last"`
	CheckedAt int64    `ch:"check_time"`
	Year      uint16   `ch:"url_year"`
	Template  string   `ch:"template"`
	Section   string   `ch:"section"`
	Collapsed bool     `ch:"collapsed"`
	Pages     uint64   `ch:"pages"`
	URLs      []string `ch:"urls"`
}

func (r *pairRow) pair() Pair {
	return Pair{
		Before:    pageclass.ID(r.Before),
		After:     pageclass.ID(r.After),
		Skipped:   r.Passed || r.Known,
		Known:     r.Known,
		Key:       r.Key,
		Last:      inventory.ResultID(r.Last),
		CheckedAt: time.UnixMilli(r.CheckedAt),
		Year:      r.Year,
		Template:  r.Template,
		Section:   r.Section,
		Collapsed: r.Collapsed,
		Pages:     int(r.Pages),
		URLs:      r.URLs,
	}
}

// A RunPair is two runs that are compared.
type RunPair struct {
	Before, After report.Run
	// SharesInventory means that After has recorded what their site's inventory had on each of its pages.
	SharesInventory bool
	// CheckTimes divides the pages by when they were last checked.
	CheckTimes []time.Time
}

// pairedVerdicts returns a subquery that matches the later run's verdicts with the earlier run's.
// Its arguments are args. URLs are matched without their run's origin, so that a preview can be compared with
// production.
func (p RunPair) pairedVerdicts(laterCondition string) string {
	keyWithout := func(origin string) string {
		return "cityHash64(substring(url, if(startsWith(url, " + origin + "), length(" + origin + "), 1)))"
	}
	collapsed := fmt.Sprintf("a.prose_words >= %d AND 2 * b.prose_words <= a.prose_words", contentrules.MinWordsBefore)
	earlierKey, laterKey := keyWithout("$3"), keyWithout("$4")
	found := `SELECT ` + earlierKey + ` FROM skip_log WHERE run_id = $1`
	if !p.SharesInventory {
		found += ` UNION ALL SELECT ` + earlierKey + ` FROM sitemap_rows WHERE ` + entriesOf("$1") + `
			AND ` + earlierKey + ` IN (SELECT ` + laterKey + ` FROM verdicts WHERE run_id = $2)`
	}
	checkTimes := "0"
	for _, t := range p.CheckTimes {
		checkTimes += fmt.Sprint(", ", t.UnixMilli())
	}
	// A check after the earlier run says nothing about what has changed since that run.
	lastChecks := fmt.Sprintf(`
		SELECT %s AS key, cityHash64('page') AS kind, pattern_key, year,
			if(checked_at <= %d, result, 0) AS last_result,
			roundDown(checked_at, [%s]::Array(Int64)) AS check_time
		FROM last_checks
		WHERE run_id = $2 AND %t AND first_seen <= %d`,
		laterKey, p.Before.FinishedAt.UnixMilli(), checkTimes, p.SharesInventory, p.Before.StartedAt.UnixMilli())
	return `(
		SELECT url, a.profile AS before, b.profile AS after, template, section,
			toBool(` + collapsed + `) AS collapsed,
			toBool(a.profile = 0 AND b.key IN (` + found + `)) AS passed,
			toBool(c.key != 0) AS known, c.pattern_key AS url_key, c.last_result AS last,
			if(a.profile = 0, c.year, 0) AS url_year, if(a.profile = 0, c.check_time, 0) AS check_time
		FROM (
			SELECT url, profile, template, section, prose_words, ` + laterKey + ` AS key, cityHash64(subject) AS kind
			FROM verdicts FINAL
			WHERE run_id = $2 AND ` + laterCondition + `
		) AS b
		LEFT ANY JOIN (
			SELECT profile, prose_words, ` + earlierKey + ` AS key, cityHash64(subject) AS kind
			FROM verdicts FINAL
			WHERE run_id = $1
		) AS a ON a.key = b.key AND a.kind = b.kind
		LEFT ANY JOIN (` + lastChecks + `) AS c ON c.key = b.key AND c.kind = b.kind
	)`
}

// args returns the four arguments of pairedVerdicts, followed by more.
func (p RunPair) args(more ...any) []any {
	return append([]any{p.Before.ID, p.After.ID, p.Before.Site + "/", p.After.Site + "/"}, more...)
}

const pairFields = "before, after, passed, known, url_key, last, check_time, url_year, template, section, collapsed"

// Pairs returns all of the later run's pages and files, grouped into pairs.
func (s *Store) Pairs(ctx context.Context, runs RunPair) ([]Pair, error) {
	query := `
		SELECT ` + pairFields + `, count() AS pages, groupArraySorted(3)(url) AS urls
		FROM ` + runs.pairedVerdicts("true") + `
		GROUP BY ` + pairFields
	rows, err := collect[pairRow](ctx, s.conn, query, runs.args()...)
	return column(rows, func(row pairRow) Pair { return row.pair() }), err
}

// WithLastChecks groups a run's pages by their class in it, which is After, and by their last result before it.
// Only those two, the place, the year and the number of pages are set.
func (s *Store) WithLastChecks(ctx context.Context, runID string) ([]Pair, error) {
	const query = `
		SELECT profile AS after, result AS last, year AS url_year, template, section, count() AS pages
		FROM (
			SELECT cityHash64(url) AS key, profile, template, section FROM verdicts FINAL WHERE run_id = $1 AND subject = 'page'
		) AS judged
		JOIN (SELECT cityHash64(url) AS key, result, year FROM last_checks FINAL WHERE run_id = $1) AS checks USING key
		GROUP BY ALL`
	rows, err := collect[pairRow](ctx, s.conn, query, runID)
	return column(rows, func(row pairRow) Pair { return row.pair() }), err
}

// A URLRange selects the URLs that sort after After and contain Search, in any case. The zero value selects all URLs.
type URLRange struct{ After, Search string }

// PairedPages streams the pages that have one of some pairs of classes, sorted by URL. Each page is a Pair of its own.
// It includes the known URLs that the later run did not admit.
func (s *Store) PairedPages(
	ctx context.Context, runs RunPair, pairs [][2]pageclass.ID, span URLRange, each func(Pair) error,
) error {
	if len(pairs) == 0 {
		return nil
	}
	laterClasses := column(pairs, func(p [2]pageclass.ID) pageclass.ID { return p[1] })
	filter := Filter{RunID: runs.After.ID, Classes: laterClasses, Search: span.Search}
	unfetched, err := s.UnfetchedURLs(ctx, runs.After, filter, span.After, urlsPerBatch)
	if err != nil {
		return err
	}
	defer unfetched.Close()
	eachUnfetchedBefore := func(url string) error {
		for {
			pair, found, err := unfetched.Next(ctx, url)
			if !found {
				return err
			}
			if err := each(pair); err != nil {
				return err
			}
		}
	}
	packedPairs := column(pairs, func(p [2]pageclass.ID) uint64 { return uint64(p[0])<<32 | uint64(p[1]) })
	search := urlContains(span.Search)
	query := `
		SELECT ` + pairFields + `, toUInt64(1) AS pages, [url] AS urls
		FROM ` + runs.pairedVerdicts("url > $5 AND profile IN $6 AND "+search.sql(8)) + `
		WHERE bitShiftLeft(toUInt64(before), 32) + after IN $7
		ORDER BY url`
	err = scan(ctx, s.conn, func(row *pairRow) error {
		if err := eachUnfetchedBefore(row.URLs[0]); err != nil {
			return err
		}
		return each(row.pair())
	}, query, runs.args(span.After, filter.classNumbers(), packedPairs, search.value)...)
	if err != nil {
		return err
	}
	return eachUnfetchedBefore("")
}
