package store

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/linkgraph"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
)

// This file reads the links of one URL, as they were last seen.

// A Link is a link to a URL or from it. URL is its other end.
type Link struct {
	URL      string `json:"url" ch:"url"`
	Anchor   string `json:"anchor" ch:"anchor"`
	Kind     string `json:"kind" ch:"kind"`
	Rel      string `json:"rel" ch:"rel"`
	Position string `json:"position" ch:"position"`
	ByScript bool   `json:"by_script" ch:"by_script"`
	// Status is that of the URL at its last check, or 0.
	Status uint16 `json:"status" ch:"status"`
}

// LinksTo lists the links to a URL from other pages, in the order of their sources.
func (s *Store) LinksTo(ctx context.Context, site, url string, offset, limit int) ([]Link, error) {
	const blocks = ` FROM link_rows WHERE site = $1 AND target = $2`
	const query = `
		WITH sources AS (
			SELECT url, found_in, status, arrayJoin(arrayFilter(b -> b IN (SELECT block` + blocks + `), blocks)) AS block
			FROM reading_rows FINAL
			WHERE site = $1 AND url != $2
			ORDER BY site, url, found_in
			LIMIT $3 + $4
		)
		SELECT url, anchor, kind, rel, position, toBool(found_in = $5) AS by_script, status
		FROM (SELECT DISTINCT block, anchor, kind, rel, position` + blocks + `) AS links
		JOIN sources USING block
		ORDER BY url, kind, position, anchor, by_script
		LIMIT $4 OFFSET $3`
	return collect[Link](ctx, s.conn, query, site, url, offset, limit, linkgraph.InScript)
}

// LinksFrom lists a page's links: those to broken URLs first, and then those in its content.
func (s *Store) LinksFrom(ctx context.Context, site, url string, offset, limit int) ([]Link, error) {
	readings, err := collect[readingRow](ctx, s.conn,
		`SELECT found_in, blocks FROM reading_rows FINAL WHERE site = $1 AND url = $2`, site, url)
	var all, byScript []uint64
	for _, reading := range readings {
		all = append(all, reading.Blocks...)
		if reading.FoundIn == linkgraph.InScript {
			byScript = append(byScript, reading.Blocks...)
		}
	}
	if err != nil || len(all) == 0 {
		return nil, err
	}
	links, err := collect[Link](ctx, s.conn, `
		SELECT DISTINCT target AS url, anchor, kind, rel, position, toBool(block IN $3) AS by_script
		FROM link_rows
		PREWHERE block IN $2
		WHERE site = $1`, site, all, forIn(byScript))
	if err != nil {
		return nil, err
	}
	statuses := map[string]uint16{}
	err = scan(ctx, s.conn, func(row *readingRow) error {
		statuses[row.URL] = row.Status
		return nil
	}, `SELECT url, status FROM reading_rows FINAL WHERE site = $1 AND url IN $2 AND found_in = $3`,
		site, forIn(column(links, func(l Link) string { return l.URL })), linkgraph.InResponse)
	for i := range links {
		links[i].Status = statuses[links[i].URL]
	}
	slices.SortFunc(links, func(a, b Link) int {
		return cmp.Or(a.order()-b.order(), cmp.Compare(a.URL, b.URL), cmp.Compare(fmt.Sprint(a), fmt.Sprint(b)))
	})
	return links[min(len(links), offset):min(len(links), offset+limit)], err
}

func (l Link) order() int {
	if l.Status >= http.StatusBadRequest {
		return 0
	}
	return 1 + slices.Index([]string{"", "content", "sidebar", "navigation", "footer"}, l.Position)
}

// A Rank is a URL's place in its site's link graph.
type Rank struct {
	Inlinks int `json:"inlinks"`
	// Depth is nil if no clicks are known to lead to the URL.
	Depth    *int    `json:"depth"`
	PageRank float64 `json:"pagerank"`
	IsOrphan bool    `json:"orphan"`
	// IsComplete is false while Inlinks is only a lower bound, and Depth an upper one.
	IsComplete bool      `json:"complete"`
	AsOf       time.Time `json:"as_of"`
}

// latestRanks is a condition on rank_rows for the site $1.
const latestRanks = `site = $1 AND as_of = (SELECT max(as_of) FROM rank_rows WHERE site = $1 AND id = 0)`

// RankOf returns nil if the site's links have never been read.
func (s *Store) RankOf(ctx context.Context, site, url string) (*Rank, error) {
	rows, err := collect[rankRow](ctx, s.conn, `
		SELECT `+columnsOf[rankRow]()+` FROM rank_rows WHERE `+latestRanks+` AND id IN (0, $2) ORDER BY id DESC`,
		site, weburl.Hash(url))
	if err != nil || rows == nil {
		return nil, err
	}
	row := rows[0]
	rank := &Rank{
		Inlinks:    int(row.Inlinks),
		PageRank:   float64(row.PageRank),
		IsOrphan:   row.IsOrphan,
		IsComplete: row.IsComplete,
		AsOf:       time.UnixMilli(row.AsOf).UTC(),
	}
	if row.ID != 0 && row.Depth >= 0 {
		rank.Depth = new(int(row.Depth))
	}
	return rank, nil
}

// Orphans lists a site's orphans, or those of one section.
func (s *Store) Orphans(ctx context.Context, site, section string, offset, limit int) ([]string, error) {
	rows, err := collect[readingRow](ctx, s.conn, `
		SELECT DISTINCT url
		FROM reading_rows
		WHERE site = $1
			AND xxh3(url) IN (SELECT id FROM rank_rows WHERE `+latestRanks+` AND is_orphan AND $2 IN ('', section))
		ORDER BY url
		LIMIT $4 OFFSET $3`, site, section, offset, limit)
	return column(rows, func(row readingRow) string { return row.URL }), err
}
