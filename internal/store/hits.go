package store

import (
	"context"
	"path/filepath"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/model/traffic"
)

// finalHitBit is added to the precedence of a hit whose verdict is final. The rest is when it was loaded.
const finalHitBit = 1 << 62

// AddHits stores a site's hits. A hit replaces its stored copy, unless that would replace a final verdict with a
// provisional verdict.
func (s *Store) AddHits(ctx context.Context, site weburl.URL, hits []traffic.Hit) error {
	if len(hits) == 0 {
		return nil
	}
	// An archive may span more months than the server lets one insert touch by default.
	ctx = withSettings(ctx, clickhouse.Settings{"async_insert": 0, "max_partitions_per_insert_block": 0})
	batch, err := s.conn.PrepareBatch(ctx, "INSERT INTO hit_rows")
	if err != nil {
		return describe(err)
	}
	defer batch.Close()
	siteKey := traffic.SiteKey(site)
	origin := site.Origin()
	now := uint64(time.Now().UnixMicro())
	for _, h := range hits {
		precedence := now
		if !h.IsProvisional {
			precedence |= finalHitBit
		}
		// The values are in the order of the table's columns.
		err := batch.Append(
			siteKey, h.Time, h.ID, precedence, origin,
			h.Host, h.Target, h.Method, uint16(h.Status), h.Bytes,
			h.Bot, string(h.Class), h.Product, h.UserAgent, h.Address,
			string(h.Basis.Verification()), string(h.Basis), h.Signature,
		)
		if err != nil {
			return err
		}
	}
	return describe(batch.Send())
}

type loadRow struct {
	SiteKey  string      `ch:"realm"`
	Site     string      `ch:"site"`
	File     string      `ch:"file"`
	Sources  []string    `ch:"sources"`
	Format   string      `ch:"format"`
	First    time.Time   `ch:"first"`
	Last     time.Time   `ch:"last"`
	From     []time.Time `ch:"logged.from"`
	Until    []time.Time `ch:"logged.until"`
	Lines    uint64      `ch:"lines"`
	Bad      uint64      `ch:"bad"`
	Hits     uint64      `ch:"hits"`
	LoadedAt time.Time   `ch:"loaded_at"`
}

// AddLoads records the time spans that some files cover.
// Store their hits first, or the spans would look like times when no crawler came.
func (s *Store) AddLoads(ctx context.Context, site weburl.URL, loads []traffic.Load) error {
	return insert(ctx, s.conn, "load_rows", column(loads, func(l traffic.Load) loadRow {
		return loadRow{
			SiteKey:  traffic.SiteKey(site),
			Site:     site.Origin(),
			File:     filepath.Base(l.File),
			Sources:  traffic.SourcesOf(l.File),
			Format:   l.Format,
			First:    l.Logged[0].From,
			Last:     l.Logged[len(l.Logged)-1].Until,
			From:     column(l.Logged, func(s traffic.Span) time.Time { return s.From }),
			Until:    column(l.Logged, func(s traffic.Span) time.Time { return s.Until }),
			Lines:    l.Lines,
			Bad:      l.Bad,
			Hits:     l.Hits,
			LoadedAt: time.Now(),
		}
	}))
}

// loggedSpans returns the time spans that a site's logs cover, without the parts that have expired.
func (s *Store) loggedSpans(ctx context.Context, site weburl.URL) ([]traffic.Span, error) {
	const query = `
		SELECT DISTINCT greatest(l.first, "logged.from") AS first, "logged.until" AS last
		FROM load_rows AS l
		ARRAY JOIN "logged.from", "logged.until"
		WHERE realm = $1 AND "logged.until" >= l.first`
	rows, err := collect[loadRow](ctx, s.conn, query, traffic.SiteKey(site))
	return column(rows, func(row loadRow) traffic.Span {
		return traffic.Span{From: row.First.UTC(), Until: row.Last.UTC()}
	}), err
}

// SourceEnds returns where the logs end for each source of a site's files.
func (s *Store) SourceEnds(ctx context.Context, site weburl.URL) ([]time.Time, error) {
	const query = `
		SELECT DISTINCT max(l.last) AS last
		FROM load_rows AS l
		ARRAY JOIN sources AS source
		WHERE realm = $1
		GROUP BY cityHash64(source)
		HAVING max(l.last) - min(l.first) >= $2`
	rows, err := collect[loadRow](ctx, s.conn, query, traffic.SiteKey(site), traffic.MinSourceSpan.Seconds())
	return column(rows, func(row loadRow) time.Time { return row.Last }), err
}

// hitsInPeriod selects a site's hits in a period. Its arguments are periodArgs.
const hitsInPeriod = `hit_rows FINAL WHERE realm = $1 AND time BETWEEN toDateTime($2) AND toDateTime($3)`

// periodArgs returns the three arguments of hitsInPeriod, then the start of the period's last 24 hours, then more.
func periodArgs(site weburl.URL, period traffic.Period, more ...any) []any {
	args := []any{traffic.SiteKey(site), period.From.Unix(), period.Until.Unix(), period.LastDayStart().Unix()}
	return append(args, more...)
}

// A Visit sums up one crawler's requests for one URL, without the spoofed requests.
type Visit struct {
	Bot      string    `json:"bot"      ch:"bot"`
	Requests uint64    `json:"requests" ch:"requests"`
	Verified uint64    `json:"verified" ch:"verified"`
	Last     time.Time `json:"last"     ch:"last"`
	Status   uint16    `json:"status"   ch:"answer" doc:"The status of the last response"`
}

// Visits returns the visits to a URL in a period of its site's logs, latest first.
func (s *Store) Visits(ctx context.Context, site, u weburl.URL, period traffic.Period) ([]Visit, error) {
	const query = `
		SELECT bot, count() AS requests, countIf(verification = 'verified') AS verified,
			max(time) AS last, argMax(status, time) AS answer
		FROM ` + hitsInPeriod + `
			AND decodeURLComponent(target) = decodeURLComponent($5)
			AND if(host = '', $6, host) = $7
			AND verification != 'spoofed'
		GROUP BY bot
		ORDER BY last DESC, bot
		LIMIT 100`
	return collect[Visit](ctx, s.conn, query, periodArgs(site, period, u.RequestURI(), site.Host, u.Host)...)
}
