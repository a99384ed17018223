package store

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/crawlsight/crawlsight/internal/analysis/aggregate"
	"github.com/crawlsight/crawlsight/internal/analysis/linkgraph"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/model/traffic"
)

// This file loads a site's link graph, and stores its ranks.

// A linkSource is a linkgraph.Source for one site.
type linkSource struct {
	ctx           context.Context
	conn          driver.Conn
	site, host    string
	hasSubdomains bool
}

type readingRow struct {
	readingColumns
	SeenAt          int64 `ch:"seen_at"`
	AlternatesSince int64 `ch:"alternates_since"`
	ChangedAt       int64 `ch:"changed_at"`
}

func (s linkSource) Readings(visit func(*linkgraph.Reading)) error {
	var reading linkgraph.Reading
	return scan(s.ctx, s.conn, func(row *readingRow) error {
		reading = linkgraph.Reading{
			URL:             row.URL,
			FoundIn:         row.FoundIn,
			Blocks:          row.Blocks,
			SeenAt:          row.SeenAt,
			AlternatesSince: row.AlternatesSince,
			ChangedAt:       row.ChangedAt,
			Response: linkgraph.Response{
				Title: row.Title, Text: row.Text, Status: row.Status, Flags: linkgraph.Flags(row.Flags),
			},
		}
		visit(&reading)
		return nil
	}, `SELECT `+columnsOf[readingRow]()+` FROM reading_rows FINAL WHERE site = $1 ORDER BY site, url, found_in`, s.site)
}

// BlockSizes counts the links to other sites too, so that it need not read the targets.
func (s linkSource) BlockSizes(visit func(block uint64, links int)) error {
	type row struct {
		Block uint64 `ch:"block"`
		Links uint64 `ch:"links"`
	}
	return scan(s.ctx, s.conn, func(r *row) error {
		visit(r.Block, int(r.Links))
		return nil
	}, `SELECT block, count() AS links FROM link_rows WHERE site = $1 GROUP BY block`, s.site)
}

func (s linkSource) Targets(visit func(url string, blocks []uint64)) error {
	type row struct {
		Target string   `ch:"target"`
		Blocks []uint64 `ch:"blocks"`
	}
	isOnSite := `startsWith(target, concat('https://', $2, '/')) OR startsWith(target, concat('http://', $2, '/'))`
	host := s.host
	if s.hasSubdomains {
		isOnSite = `endsWith(concat('.', splitByChar('/', target)[3]), concat('.', $2))`
		host = strings.TrimPrefix(host, "www.")
	}
	ctx := withSettings(s.ctx, clickhouse.Settings{"optimize_aggregation_in_order": 1, "max_block_size": 8192})
	return scan(ctx, s.conn, func(r *row) error {
		visit(r.Target, r.Blocks)
		return nil
	}, `
		SELECT target, groupArray(block) AS blocks
		FROM link_rows
		WHERE site = $1 AND (`+isOnSite+`)
		GROUP BY site, target`, s.site, host)
}

// loadGraph adds a run's links to its site's, and loads them all. The walk must be open.
func (u *Update) loadGraph(ctx context.Context, evidence *aggregate.Evidence, past Past) (*linkgraph.Graph, error) {
	w, settings := u.walk, evidence.Settings
	if err := u.rows.commitLinks(ctx, w.site, w.reader.Sitemaps); err != nil {
		return nil, err
	}
	openCauses, err := u.rows.openCauses(ctx, w.site)
	if err != nil {
		return nil, err
	}
	// Of two runs that overlap, the later to get here sees the links of both.
	u.rankedAt = time.Now()
	start := weburl.FromString(settings.StartUrl)
	graph, err := linkgraph.Load(linkSource{ctx, w.conn, w.site, start.Host, w.reader.HasSubdomains}, linkgraph.Options{
		Settings:   settings,
		Robots:     evidence.Robots(),
		OpenCauses: openCauses,
		MayLackURLs: evidence.SitemapsSkipped || w.reader.Sitemaps.HasUnread() ||
			settings.ListOnly && past.LastCrawl.IsZero(),
	})
	if err != nil {
		return nil, err
	}
	graph.AddImpressions(evidence.Impressions)
	visits, err := u.rows.visitsByURL(ctx, start)
	graph.AddSignal(visits)
	return graph, err
}

// openCauses returns the causes of the issues in a site's last status, under any of its names.
func (r RunRows) openCauses(ctx context.Context, site string) (map[string]bool, error) {
	causes := map[string]bool{}
	return causes, scan(ctx, r.conn, func(row *statusRow) error {
		status, err := row.status()
		if err != nil {
			return err
		}
		for _, group := range status.Groups {
			causes[group.Cause] = true
		}
		return nil
	}, `
		SELECT name, document
		FROM status_rows FINAL
		WHERE site = $1 AND as_of = (SELECT max(as_of) FROM status_rows WHERE site = $1)`, site)
}

// visitsByURL counts the verified crawlers' requests in the month before the run, for the most requested URLs.
func (r RunRows) visitsByURL(ctx context.Context, start weburl.URL) (map[uint64]uint64, error) {
	const maxURLs = 200_000
	type row struct {
		Hash   uint64 `ch:"hash"`
		Visits uint64 `ch:"visits"`
	}
	visits := map[uint64]uint64{}
	return visits, scan(ctx, r.conn, func(row *row) error {
		visits[row.Hash] = row.Visits
		return nil
	}, `
		SELECT xxh3(concat($1, '://', if(host = '', $2, host), target)) AS hash, count() AS visits
		FROM hit_rows
		WHERE realm = $3 AND verification = 'verified' AND time BETWEEN toDateTime($4) - INTERVAL 30 DAY AND toDateTime($4)
			AND NOT endsWith(target, '/robots.txt')
		GROUP BY hash
		ORDER BY visits DESC, hash
		LIMIT $5`, start.Scheme, start.Host, traffic.SiteKey(start), r.key.RunDate.Unix(), maxURLs)
}

type rankRow struct {
	Site       string  `ch:"site"`
	AsOf       int64   `ch:"as_of"`
	ID         uint64  `ch:"id"`
	Inlinks    uint32  `ch:"inlinks"`
	Depth      int32   `ch:"depth"`
	PageRank   float32 `ch:"pagerank"`
	IsOrphan   bool    `ch:"is_orphan"`
	Section    string  `ch:"section"`
	IsComplete bool    `ch:"is_complete"`
}

// saveRanks replaces the site's ranks, and deletes its unused links if they have become many.
func (u *Update) saveRanks(ctx context.Context, graph *linkgraph.Graph) error {
	if graph.IsEmpty() {
		return nil
	}
	site, asOf, isComplete := u.walk.site, u.rankedAt.UnixMilli(), graph.IsComplete()
	rows := rowBuffer[rankRow]{conn: u.rows.conn, table: "rank_rows", size: 20 * rowsPerInsert}
	for r := range graph.Ranks {
		row := rankRow{site, asOf, r.Hash, r.Inlinks, r.Depth, r.PageRank, r.IsOrphan, r.Section, isComplete}
		if err := rows.add(ctx, row); err != nil {
			return err
		}
	}
	rows.pending = append(rows.pending, rankRow{Site: site, AsOf: asOf, IsComplete: isComplete})
	if err := rows.flush(ctx); err != nil {
		return err
	}
	const query = `SELECT DISTINCT as_of FROM rank_rows WHERE site = $1 AND as_of < $2`
	earlier, err := collect[rankRow](ctx, rows.conn, query, site, asOf)
	for _, row := range earlier {
		err = cmp.Or(err, exec(ctx, rows.conn, `ALTER TABLE rank_rows DROP PARTITION ($1, $2)`, site, row.AsOf))
	}
	// Deleting rewrites all the site's links.
	const maxUnusedPercent = 20
	if unused, all := graph.UnusedLinks(); err != nil || unused < rowsPerInsert || 100*unused <= maxUnusedPercent*all {
		return err
	}
	return u.rows.dropUnusedBlocks(ctx, site)
}
