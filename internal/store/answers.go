package store

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/crawlsight/crawlsight/internal/analysis/aggregate"
	"github.com/crawlsight/crawlsight/internal/analysis/inventory"
	"github.com/crawlsight/crawlsight/internal/analysis/visibility"
	"github.com/crawlsight/crawlsight/internal/base/sorted"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/model/traffic"
	"github.com/crawlsight/crawlsight/pkg/bots"
)

// This file reads the engines' answers for a site's known URLs, and the visits that they depend on.

// logsKeyOf takes a host or the name of an inventory, and returns the key under which its logs are stored.
func logsKeyOf(site string) string {
	host, _, _ := strings.Cut(site, " ")
	return traffic.SiteKey(weburl.URL{Host: host})
}

func engineCrawlers() []string {
	return sorted.Distinct(column(bots.Engines(), func(e bots.Engine) string { return e.Crawler }))
}

// visitCounts counts the known URLs that the engines' crawlers have lately been served or refused.
func (s *Store) visitCounts(
	ctx context.Context, site string, now, rotatedAt time.Time,
) (counts []aggregate.VisitCount, err error) {
	const recentLoads = `SELECT count() FROM load_rows WHERE realm = $1 AND last > now() - INTERVAL 30 DAY`
	if loads, err := scalar[uint64](ctx, s.conn, recentLoads, logsKeyOf(site)); err != nil || loads == 0 {
		return nil, err
	}
	type row struct {
		cellKey
		Template string            `ch:"guessed_template"`
		Section  string            `ch:"guessed_section"`
		Year     uint16            `ch:"url_year"`
		IsRecent bool              `ch:"is_recent"`
		Refused  []string          `ch:"refused"`
		URLs     uint64            `ch:"pages"`
		Served   map[string]uint64 `ch:"served_pages"`
	}
	query := sqlFile("urls.inc") + sqlFile("visits.inc") + `
		SELECT url_key AS pattern_key, listed, fetch_result, render_result, probe_result, guessed_template, guessed_section,
			url_year, toBool(fetched_at >= $5) AS is_recent, refused, count() AS pages,
			sumMap(mapFromArrays(served, arrayMap(c -> toUInt64(1), served))) AS served_pages
		FROM urls
		JOIN (
			SELECT visited_url,
				arraySort(groupArrayIf(visitor, state = 'refused')) AS refused,
				groupArrayIf(visitor, state = 'served') AS served
			FROM (
				SELECT *, visit_at(fromUnixTimestamp64Milli($3), visited_at, visit_status, served_at) AS state
				FROM visits
				WHERE realm = $2 AND visitor IN $4
			)
			WHERE state != ''
			GROUP BY visited_url
		) AS visited ON visited_url = urls.url
		WHERE urls.site = $1
		GROUP BY ALL
		ORDER BY refused`
	ctx = withSettings(ctx, clickhouse.Settings{"join_algorithm": "grace_hash", "max_bytes_in_join": 256 << 20})
	err = scan(ctx, s.conn, func(r *row) error {
		count := aggregate.VisitCount{Refused: r.Refused, URLs: int(r.URLs), Served: map[string]int{}}
		count.Year, count.IsRecent = r.Year, r.IsRecent
		count.AnswerKey = aggregate.AnswerKey{
			Key: r.Key, Listed: r.Listed, Template: r.Template, Section: r.Section,
			Fetch: inventory.ResultID(r.Fetch), Render: inventory.ResultID(r.Render), Probe: inventory.ResultID(r.Probe),
		}
		for crawler, urls := range r.Served {
			count.Served[crawler] = int(urls)
		}
		counts = append(counts, count)
		return nil
	}, query, site, logsKeyOf(site), now.UnixMilli(), engineCrawlers(), rotatedAt.UnixMilli())
	return counts, err
}

// FindURLs returns those of some URLs that an inventory knows, for each inventory that knows any.
func (s *Store) FindURLs(ctx context.Context, urls []string) (map[string][]string, error) {
	found := map[string][]string{}
	return found, scan(ctx, s.conn, func(row *siteSourceRow) error {
		found[row.Site] = append(found[row.Site], row.URL)
		return nil
	}, `SELECT DISTINCT site, url FROM url_rows WHERE site IN (SELECT site FROM status_rows) AND url IN $1`, urls)
}

// A KnownURL is one URL of a site as it is known now.
type KnownURL struct {
	Page    *visibility.Page
	Section string
	// CheckedAt is zero if the site has never answered for it.
	CheckedAt time.Time
	Visits    []LastVisit
}

// A LastVisit is a real crawler's last request for a URL.
type LastVisit struct {
	Crawler string    `json:"crawler" ch:"visitor"`
	At      time.Time `json:"at"      ch:"visited_at"`
	Status  uint16    `json:"status"  ch:"visit_status"`
	State   string    `json:"-"       ch:"state"`
}

// KnownURL returns ErrNoPage if the site's status does not cover the URL.
func (s *Store) KnownURL(ctx context.Context, site Site, url string) (*KnownURL, error) {
	type row struct {
		Document  string `ch:"document"`
		Section   string `ch:"page_section"`
		FetchedAt int64  `ch:"fetched_at"`
	}
	rows, err := collect[row](ctx, s.conn, sqlFile("answered_urls.inc")+`
		SELECT document, page_section, fetched_at
		FROM (SELECT * FROM answered WHERE site = $1 AND plain_name = $2 AND url = $3) AS one
		JOIN (SELECT id, document FROM answer_sets WHERE site = $1) AS sets ON sets.id = answer_set
		LIMIT 1`, site.Inventory, site.PlainName, url)
	if err != nil || len(rows) == 0 {
		return nil, cmp.Or(err, ErrNoPage)
	}
	known := &KnownURL{Section: rows[0].Section}
	if rows[0].FetchedAt != 0 {
		known.CheckedAt = time.UnixMilli(rows[0].FetchedAt).UTC()
	}
	if err := json.Unmarshal([]byte(rows[0].Document), &known.Page); err != nil {
		return nil, fmt.Errorf("the stored answers for %s cannot be read: %w", url, err)
	}
	known.Visits, err = collect[LastVisit](ctx, s.conn, `WITH 0 AS unused`+sqlFile("visits.inc")+`
		SELECT visitor, visited_at, visit_status,
			visit_at(fromUnixTimestamp64Milli($3), visited_at, visit_status, served_at) AS state
		FROM visits
		WHERE realm = $1 AND visited_url = $2 AND visitor IN $4
		ORDER BY visitor`, logsKeyOf(site.Inventory), url, site.AsOf.UnixMilli(), engineCrawlers())
	return known, err
}

// An AnswerFilter selects rows of site_visibility for one engine. An empty field matches all.
type AnswerFilter struct {
	Engine, Answer, Cause, Section, Segment, Search, After string
	// With a Layer, Answer is that step's own result. Step is the step that decides the whole answer.
	Layer, Step string
}

// An AnswerLine is one URL's answer for one engine.
type AnswerLine struct {
	URL       string     `json:"url"        ch:"url"`
	Answer    string     `json:"answer"     ch:"answer"`
	Step      string     `json:"step"       ch:"step" doc:"The step that decides any answer but yes"`
	Basis     string     `json:"basis"      ch:"basis"`
	Reason    string     `json:"reason"     ch:"reason"`
	Rule      string     `json:"rule"       ch:"id"`
	Cause     string     `json:"cause"      ch:"cause"`
	Intended  string     `json:"intended"   ch:"intended"`
	CheckedAt *time.Time `json:"checked_at" ch:"checked_at"`
	LastVisit *time.Time `json:"last_visit" ch:"last_visit"`
}

// Answers returns the first of a site's URLs that are intended for indexing and match a filter, sorted.
// The view works out every row before it sorts, so it is read in ranges of URLs that grow until there are enough.
func (s *Store) Answers(ctx context.Context, site Site, f AnswerFilter, limit int) (lines []AnswerLine, err error) {
	const endOfRange = `SELECT url FROM url_rows WHERE site = $1 AND url > $2 ORDER BY site, url LIMIT 1 OFFSET $3`
	for size := 10 * limit; ; size = min(30*size, maxURLsInRange) {
		ends, err := collect[sourceRow](ctx, s.conn, endOfRange, site.Inventory, f.After, size)
		if err != nil {
			return nil, err
		}
		var end string
		if len(ends) > 0 {
			end = ends[0].URL
		}
		found, err := s.answersUpTo(ctx, site, f, end, limit-len(lines))
		lines = append(lines, found...)
		f.After = end
		if err != nil || end == "" || len(lines) == limit {
			return lines, err
		}
	}
}

const maxURLsInRange = 1_000_000

// answersUpTo reads to the last URL if end is empty.
func (s *Store) answersUpTo(
	ctx context.Context, site Site, f AnswerFilter, end string, limit int,
) ([]AnswerLine, error) {
	where, args := "name = $1 AND engine = $2 AND wanted", []any{site.Name, f.Engine}
	answer := condition{"answer = $%d", f.Answer}
	if f.Layer != "" && f.Answer != "" {
		args = append(args, f.Layer)
		answer.format = "steps[$3] = $%d"
	}
	more, args := andAll(args,
		answer, condition{"step = $%d", f.Step}, condition{"cause = $%d", f.Cause}, inSection(f.Section),
		condition{"has(segments, $%d)", f.Segment}, urlContains(f.Search),
		condition{"url > $%d", f.After}, condition{"url <= $%d", end})
	query := fmt.Sprintf(`SELECT %s FROM site_visibility WHERE %s ORDER BY url LIMIT %d`,
		columnsOf[AnswerLine](), where+more, limit)
	return collect[AnswerLine](ctx, s.conn, query, args...)
}

// URLsWithCause returns a random sample of the known URLs that had an issue at their last check, sorted.
// Those on which it is only inferred make up the number, if it decides an answer of theirs.
// Those on which it is intended are taken only if there are no others.
func (s *Store) URLsWithCause(ctx context.Context, site Site, issue CauseKey, limit int) (urls []string, err error) {
	ctx = withSettings(ctx, clickhouse.Settings{"optimize_functions_to_subcolumns": 0})
	const ofIssue = ` WHERE name = $1 AND id = $2 AND cause = $3`
	add := func(from string) {
		if err != nil || len(urls) == limit {
			return
		}
		var rows []sourceRow
		query := `SELECT url FROM ` + from + ` GROUP BY url ORDER BY rand() LIMIT $4`
		rows, err = collect[sourceRow](ctx, s.conn, query, site.Name, issue.Rule, issue.Cause, limit-len(urls))
		urls = sorted.Distinct(append(urls, column(rows, sourceRow.url)...))
	}
	add(`site_findings` + ofIssue + ` AND intended = ''`)
	add(`site_visibility` + ofIssue + ` AND intended = '' AND basis = 'inferred'`)
	if len(urls) == 0 {
		add(`site_findings` + ofIssue)
	}
	return urls, err
}

// AnyURLWithCause reports whether any known URL that had a cause at its last check matches.
func (s *Store) AnyURLWithCause(ctx context.Context, site Site, cause string, matches func(string) bool) (bool, error) {
	errFound := errors.New("found")
	err := scan(ctx, s.conn, func(row *sourceRow) error {
		if matches(row.URL) {
			return errFound
		}
		return nil
	}, `SELECT url FROM site_findings WHERE name = $1 AND cause = $2`, site.Name, cause)
	if errors.Is(err, errFound) {
		return true, nil
	}
	return false, err
}
