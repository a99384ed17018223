package store

import (
	"context"
	"slices"

	"github.com/crawlsight/crawlsight/internal/analysis/inventory"
	"github.com/crawlsight/crawlsight/internal/analysis/pageclass"
	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/base/sorted"
)

// An unfetchedKey is what the known URLs of one group have in common, apart from their class.
type unfetchedKey struct {
	Key      uint64 `ch:"pattern_key"`
	Template string `ch:"template"`
	Section  string `ch:"section"`
	Listed   bool   `ch:"listed"`
	IsNew    bool   `ch:"is_new"`
}

type unfetchedRow struct {
	runKey
	Class uint32 `ch:"profile"`
	unfetchedKey
	Pages uint64   `ch:"pages"`
	URLs  []string `ch:"urls"`
}

func (row *unfetchedRow) pair() Pair {
	return Pair{
		After:    pageclass.ID(row.Class),
		Skipped:  !row.IsNew,
		Known:    !row.IsNew,
		Key:      row.Key,
		Template: row.Template,
		Section:  row.Section,
		Pages:    int(row.Pages),
		URLs:     row.URLs,
	}
}

// unfetchedGroups adds up the cells that a run's row has in common.
type unfetchedGroups map[unfetchedGroup]*unfetchedRow

type unfetchedGroup struct {
	class uint32
	unfetchedKey
}

func (g unfetchedGroups) add(run runKey, class uint32, cell *inventory.Cell) {
	group := unfetchedGroup{class, unfetchedKey{cell.Key, cell.Template, cell.Section, cell.Listed, cell.IsNew}}
	if g[group] == nil {
		g[group] = &unfetchedRow{runKey: run, Class: class, unfetchedKey: group.unfetchedKey}
	}
	row := g[group]
	row.Pages += uint64(cell.Count)
	row.URLs = slices.Sorted(slices.Values(slices.Concat(row.URLs, cell.URLs)))
	row.URLs = row.URLs[:min(len(row.URLs), inventory.URLsPerCell)]
}

// Unfetched returns the groups of known URLs that a run did not admit, and that match a filter but for its Search.
func (s *Store) Unfetched(ctx context.Context, filter Filter) ([]Pair, error) {
	rows, err := s.unfetchedRows(ctx, filter)
	return column(rows, func(row unfetchedRow) Pair { return row.pair() }), err
}

func (s *Store) unfetchedRows(ctx context.Context, filter Filter) ([]unfetchedRow, error) {
	filter.Search = ""
	where, args := filter.where()
	return collect[unfetchedRow](ctx, s.conn, `SELECT * FROM unfetched_rows FINAL `+where, args...)
}

// UnfetchedURLs lists the URLs behind some of a run's groups. It reads them from the inventory, so it lacks those
// that have expired since, or that a later robots.txt or sitemap has moved to another group.
type UnfetchedURLs struct {
	sources   *cursor[sourceRow]
	sitemaps  inventory.Sitemaps
	groups    map[unfetchedKey]unfetchedRow
	startedAt int64
}

// UnfetchedURLs returns the URLs that match a filter and sort after a URL.
// It starts by reading pageSize of them. The caller closes the result.
func (s *Store) UnfetchedURLs(
	ctx context.Context, run report.Run, filter Filter, after string, pageSize int,
) (*UnfetchedURLs, error) {
	u := &UnfetchedURLs{
		sources: cursorOver[sourceRow](nil), groups: map[unfetchedKey]unfetchedRow{}, startedAt: run.StartedAt.UnixMilli(),
	}
	rows, err := s.unfetchedRows(ctx, filter)
	if err != nil || len(rows) == 0 {
		return u, err
	}
	var keys []uint64
	var sections []string
	for _, row := range rows {
		u.groups[row.unfetchedKey] = row
		keys = append(keys, row.Key)
		sections = append(sections, row.Section)
	}
	search := urlContains(filter.Search)
	u.sources = newCursor[sourceRow](s.conn, `
		SELECT `+columnsOf[sourceRow]()+`
		FROM url_rows
		WHERE site = $2 AND url >= $1 AND url != $3 AND pattern_key IN $4 AND section IN $5 AND first_seen <= $6
			AND `+search.sql(7)+` AND cityHash64(url) NOT IN (SELECT cityHash64(url) FROM verdicts WHERE run_id = $8)
		ORDER BY site, url`,
		run.Inventory, after, sorted.Distinct(keys), sorted.Distinct(sections), u.startedAt, search.value, run.ID)
	u.sources.from, u.sources.pageSize = after, pageSize
	u.sitemaps, err = readSitemaps(ctx, s.conn, run.Inventory)
	return u, err
}

// Close ends the query.
func (u *UnfetchedURLs) Close() { u.sources.close() }

// Next returns the next URL as a Pair of its own, if it sorts before a URL. An empty one is no limit.
func (u *UnfetchedURLs) Next(ctx context.Context, before string) (_ Pair, found bool, _ error) {
	for {
		url, err := u.sources.peek(ctx)
		if err != nil || url == "" || before != "" && url >= before {
			return Pair{}, false, err
		}
		key := unfetchedKey{IsNew: true}
		for _, row := range u.sources.take(url) {
			key.Key, key.Template, key.Section = row.Key, row.place().Template, row.place().Section
			key.Listed = key.Listed || u.sitemaps.Lists(row.source())
			key.IsNew = key.IsNew && row.FirstSeen >= u.startedAt
		}
		if row, isWanted := u.groups[key]; isWanted {
			row.Pages, row.URLs = 1, []string{url}
			return row.pair(), true, nil
		}
	}
}
