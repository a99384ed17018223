package store

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/aggregate"
	"github.com/crawlsight/crawlsight/internal/analysis/inventory"
	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/base/enum"
	"github.com/crawlsight/crawlsight/internal/model/urlscope"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

const (
	// Deleting reads the whole site, so stale sources wait until they are this share of its URLs.
	maxStalePercent = 5
	// maxExpired bounds the URLs that one run removes.
	maxExpired = 100_000
)

// An Update is a run's part in its site's inventory.
type Update struct {
	rows RunRows
	walk *walk

	sources    *sourceWriter
	lastChecks rowBuffer[lastCheckRow]
	// others counts all the known URLs that the run did not admit, and unfetched those that its report covers.
	others, unfetched *inventory.Census
	// skipped counts the URLs that the run found and did not admit, by reason.
	skipped map[pb.SkipReason]uint64
	// isPartial means that the run left out a known URL that it did not come across.
	isPartial    bool
	known, stale int
	expired      []string
	// rankedAt is when the link graph was loaded.
	rankedAt time.Time
}

type lastCheckRow struct {
	runKey
	URL       string `ch:"url"`
	Key       uint64 `ch:"pattern_key"`
	FirstSeen int64  `ch:"first_seen"`
	CheckedAt int64  `ch:"checked_at"`
	Result    uint64 `ch:"result"`
	Year      uint16 `ch:"year"`
}

// UpdateInventory adds a run's URLs and links to its site's inventory, and removes those that have expired.
// It completes the run's evidence with what is known of the URLs that the run did not admit. It is idempotent.
func (r RunRows) UpdateInventory(ctx context.Context, evidence *aggregate.Evidence, past Past) (*Update, error) {
	u := &Update{
		rows:       r,
		walk:       r.newWalk(*evidence, past),
		others:     inventory.NewCensus(r.key.RunID, time.Now(), r.key.RunDate),
		sources:    newSourceWriter(r.conn, inventory.SiteID(evidence.Settings)),
		lastChecks: rowBuffer[lastCheckRow]{conn: r.conn, table: "last_checks", size: 10 * rowsPerInsert},
		unfetched:  inventory.NewCensus("", r.key.RunDate, time.Time{}),
		skipped:    map[pb.SkipReason]uint64{},
	}
	var err error
	if u.walk.run.SawAllLinks, err = r.sawAllLinks(ctx, evidence.Settings); err != nil {
		return nil, err
	}
	if err := u.walk.open(ctx, past.History); err != nil {
		return nil, err
	}
	evidence.History = past.History
	if evidence.Graph, err = u.loadGraph(ctx, evidence, past); err != nil {
		return nil, err
	}
	redirects := newEarlierRedirects(r)
	evidence.EarlierRedirects = redirects.sources
	err = u.walk.each(ctx, func(e *inventory.Entry) error {
		if e.Known {
			// An unchanged sitemap is not read again, and still names its alternates.
			e.Expired = e.Expired && !evidence.Graph.IsNamed(e.URL)
			e.Importance = evidence.Graph.AddKnown(e)
		}
		u.count(e, evidence)
		return cmp.Or(redirects.add(ctx, e), u.store(ctx, e))
	})
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(evidence.Graph.Finish(), u.flush(ctx)); err != nil {
		return nil, err
	}
	if err := u.saveRanks(ctx, evidence.Graph); err != nil {
		return nil, err
	}
	evidence.Unfetched = u.unfetched.Cells
	evidence.LastResults, err = readResults(ctx, r.conn, u.walk.site, u.unfetched.ResultIDs())
	return u, err
}

// sawAllLinks reports whether the run has read every page that it found, on the whole site.
func (r RunRows) sawAllLinks(ctx context.Context, settings *pb.Settings) (bool, error) {
	if settings.ListOnly || len(settings.Include) > 0 {
		return false, nil
	}
	return scalar[bool](ctx, r.conn, `
		SELECT toBool(
			countIf(source = 'start' AND is_html) > 0
			AND countIf(outcome IN ('walled', 'failed', 'not_reached') OR status >= 500 OR status IN (403, 429)) = 0
			AND ifNull((SELECT count() FROM skip_log WHERE run_id = $1 AND reason = 'over_budget'), 0) = 0
		)
		FROM stage_results
		WHERE run_id = $1 AND stage = 'eligibility'`, r.key.RunID)
}

func (u *Update) count(e *inventory.Entry, evidence *aggregate.Evidence) {
	if e.Skip != urlscope.Admissible {
		u.skipped[e.Skip]++
	} else if e.Known && e.InScope && !e.Transient && !e.Admitted && !evidence.Settings.ListOnly {
		u.isPartial = true
	}
	evidence.SiteHasSitemap = evidence.SiteHasSitemap || e.Listed
	if e.ListedNow {
		evidence.SitemapURLs++
	}
	if e.ListedNow && e.Modified > 0 {
		evidence.SitemapsDated++
		if e.Modified > evidence.NewestLastmod.UnixMilli() {
			evidence.NewestLastmod = time.UnixMilli(e.Modified).UTC()
		}
	}
	if e.Known && !e.Admitted && !e.Expired {
		u.others.Add(e)
		if published := evidence.History.GetNewestArticles()[e.URL]; published != nil {
			evidence.EarlierArticles = append(evidence.EarlierArticles, aggregate.EarlierArticle{
				DatedURL: rules.DatedURL{URL: e.URL, Published: published.AsTime()},
				IsListed: e.Listed,
			})
		}
	}
	// A transient URL counts while the run sees a link to it.
	isCurrent := !e.Transient || e.Skip != urlscope.Admissible
	if e.Known && e.InScope && isCurrent && !e.Admitted && !evidence.Settings.ListOnly {
		u.unfetched.Count(e)
	}
}

func (u *Update) store(ctx context.Context, e *inventory.Entry) error {
	if e.Expired {
		if len(u.expired) < maxExpired {
			u.expired = append(u.expired, e.URL)
		}
		return nil
	}
	u.known++
	u.stale += e.Stale
	if err := u.sources.addChanged(ctx, e); err != nil {
		return err
	}
	// If scoring is repeated, the run's own checks have replaced those that its first attempt saw.
	if !e.Admitted || e.Attempt.RunID == u.rows.key.RunID {
		return nil
	}
	row := lastCheckRow{u.rows.key, e.URL, e.Key, e.FirstSeen, e.Before.At, uint64(e.Before.Result), e.Year}
	return u.lastChecks.add(ctx, row)
}

// flush stores the files after their entries, so that a file never seems to have lost them.
func (u *Update) flush(ctx context.Context) error {
	w, startedAt := u.walk, u.rows.key.RunDate
	if err := u.lastChecks.flush(ctx); err != nil {
		return err
	}
	if err := u.sources.flush(ctx); err != nil {
		return err
	}
	if err := saveSitemaps(ctx, w.conn, w.site, startedAt, w.sitemaps, w.reader.Sitemaps); err != nil {
		return err
	}
	const urlsPerDelete = 20_000
	for urls := range slices.Chunk(u.expired, urlsPerDelete) {
		// The checks go first, or they would bring the URLs back.
		for _, statement := range []string{
			`DELETE FROM check_rows WHERE site = $1 AND url IN $2 AND checked_at < $3`,
			`DELETE FROM reading_rows WHERE site = $1 AND url IN $2 AND seen_at < $3`,
			`DELETE FROM url_rows WHERE site = $1 AND url IN $2 AND seen_at < $3`,
		} {
			if err := exec(ctx, w.conn, statement, w.site, urls, startedAt.UnixMilli()); err != nil {
				return err
			}
		}
	}
	if 100*u.stale <= maxStalePercent*u.known || u.stale < rowsPerInsert {
		return nil
	}
	files, since := []string{""}, []int64{0}
	for url, file := range w.reader.Sitemaps {
		if file.State != pb.SitemapState_SITEMAP_STATE_GONE {
			files = append(files, url)
			since = append(since, file.StoredAt.AsTime().UnixMilli())
		}
	}
	return exec(ctx, w.conn, `
		DELETE FROM url_rows
		WHERE site = $1 AND seen_at < least(transform(toString(sitemap), $2, $3, $4), $4)`,
		w.site, files, since, startedAt.UnixMilli())
}

// Complete adds to a run's report the URLs that it did not admit, and what the site's next run must know of them.
func (u *Update) Complete(ctx context.Context, r *report.Report) error {
	r.History.Patterns, r.History.HasSubdomains = u.walk.reader.Patterns, u.walk.reader.HasSubdomains
	r.Run.Truncated = u.isPartial
	var otherHosts uint64
	err := u.rows.conn.QueryRow(ctx, `
		SELECT uniqExactIf(cityHash64(url), reason = 'other_host'), uniqExactIf(cityHash64(url), reason = 'sitemap_budget')
		FROM (
			SELECT url, reason FROM skip_log WHERE run_id = $1 AND reason IN ('other_host', 'sitemap_budget')
			UNION ALL
			SELECT url, skip FROM sitemap_rows WHERE `+entriesOf("$1")+` AND skip = 'other_host'
		)
		WHERE url NOT IN (SELECT url FROM stage_results WHERE run_id = $1 AND stage = 'sitemap_file')`,
		u.rows.key.RunID).Scan(&otherHosts, &r.Coverage.SitemapsSkipped)
	u.skipped[pb.SkipReason_SKIP_REASON_OTHER_HOST] = otherHosts
	for reason, urls := range u.skipped {
		if urls > 0 {
			r.Coverage.Skipped[enum.SkipReasons.Name(reason)] = urls
			r.Coverage.Found += urls
		}
	}
	return describe(err)
}
