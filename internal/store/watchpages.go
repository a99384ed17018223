package store

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/watch"
)

// This file stores the pages that are watched, and finds those that are due.

type watchRow struct {
	Name       string   `ch:"name"`
	Role       string   `ch:"role"`
	URL        string   `ch:"url"`
	Revision   uint64   `ch:"revision"`
	Status     string   `ch:"status"`
	SeenAt     int64    `ch:"seen_at"`
	CheckedAt  int64    `ch:"checked_at"`
	NextAt     int64    `ch:"next_at"`
	Problems   []string `ch:"problems"`
	FailedKeys []string `ch:"failed_keys"`
	FailedAt   []int64  `ch:"failed_at"`
	Document   []byte   `ch:"document"`
	Memory     []byte   `ch:"memory"`
}

func millisOf(t time.Time) int64 { return max(0, t.UnixMilli()) }

// SaveWatched stores the next revision of some pages.
func (s *Store) SaveWatched(ctx context.Context, name string, pages []*watch.Page) error {
	rows := make([]watchRow, len(pages))
	for i, p := range pages {
		p.Revision++
		document, documentErr := json.Marshal(p)
		memory, err := json.Marshal(p.Memory)
		if err = cmp.Or(documentErr, err); err != nil {
			return err
		}
		keys := slices.Sorted(maps.Keys(p.FailedAt))
		rows[i] = watchRow{
			Name:       name,
			Role:       string(p.Role),
			URL:        p.URL,
			Revision:   p.Revision,
			Status:     string(p.Status),
			SeenAt:     millisOf(p.SeenAt),
			CheckedAt:  millisOf(p.CheckedAt),
			NextAt:     millisOf(p.NextAt),
			Problems:   column(p.Problems, func(problem watch.Problem) string { return problem.Key }),
			FailedKeys: keys,
			FailedAt:   column(keys, func(key string) int64 { return millisOf(p.FailedAt[key]) }),
			Document:   document,
			Memory:     memory,
		}
	}
	return insert(ctx, s.conn, "watch_rows", rows)
}

// watched reads the pages of the site $1.
func (s *Store) watched(ctx context.Context, clauses string, args ...any) (pages []*watch.Page, err error) {
	err = scan(ctx, s.conn, func(row *watchRow) error {
		p := &watch.Page{}
		if err := cmp.Or(json.Unmarshal(row.Document, p), json.Unmarshal(row.Memory, &p.Memory)); err != nil {
			return fmt.Errorf("a watched page cannot be read: %w", err)
		}
		p.Revision = row.Revision
		pages = append(pages, p)
		return nil
	}, `SELECT revision, document, memory FROM watch_rows FINAL WHERE name = $1 AND `+clauses, args...)
	return pages, err
}

// WatchedArticles returns those of some URLs that a site's watcher has seen before.
func (s *Store) WatchedArticles(ctx context.Context, name string, urls []string) (pages []*watch.Page, err error) {
	const urlsPerQuery = 2000
	for some := range slices.Chunk(urls, urlsPerQuery) {
		found, err := s.watched(ctx, `role = 'article' AND url IN $2`, name, some)
		if err != nil {
			return nil, err
		}
		pages = append(pages, found...)
	}
	return pages, nil
}

// KeyPages returns a site's home page and its section fronts, including those that are no longer watched.
func (s *Store) KeyPages(ctx context.Context, name string) ([]*watch.Page, error) {
	return s.watched(ctx, `role IN ('home', 'front') ORDER BY role DESC, url`, name)
}

// DueArticles returns the URLs of up to limit articles that are due for a check, and when the next of the others is.
// That time is zero if there is none. Rechecks is as in a watch.State.
func (s *Store) DueArticles(
	ctx context.Context, name string, rechecks map[string]time.Time, now time.Time, limit int,
) (urls []string, next time.Time, err error) {
	keys, times := keysAndMillis(rechecks)
	// Those that were never checked come first, since the others have at least one result.
	rows, err := collect[watchRow](ctx, s.conn, `
		SELECT url, due AS next_at
		FROM (
			SELECT url, checked_at,
				if(arrayExists((key, at) -> has(problems, key) AND checked_at < at, $2, $3), 1, next_at) AS due
			FROM watch_rows FINAL
			PREWHERE name = $1 AND role = 'article' AND seen_at > $4
		)
		WHERE due != 0
		ORDER BY checked_at != 0, due
		LIMIT $5`, name, keys, times, now.Add(-2*watch.MaxFailingAge).UnixMilli(), limit+1)
	for i, row := range rows {
		if i == limit || row.NextAt > now.UnixMilli() {
			return urls, time.UnixMilli(row.NextAt), nil
		}
		urls = append(urls, row.URL)
	}
	return urls, time.Time{}, err
}

// keysAndMillis returns two lists, which are never empty.
func keysAndMillis(byKey map[string]time.Time) (keys []string, times []int64) {
	keys = append(slices.Collect(maps.Keys(byKey)), "")
	return keys, column(keys, func(key string) int64 { return millisOf(byKey[key]) })
}

// Faults sums up every problem that a site's watched pages have, or have had since its incident was opened.
func (s *Store) Faults(
	ctx context.Context, name string, open []*watch.Incident, now time.Time,
) (faults []watch.Fault, err error) {
	type row struct {
		Key       string   `ch:"key"`
		Articles  uint64   `ch:"articles"`
		Fronts    uint64   `ch:"fronts"`
		OnHome    bool     `ch:"on_home"`
		Fixed     uint64   `ch:"fixed"`
		Removed   uint64   `ch:"removed"`
		Unwatched uint64   `ch:"unwatched"`
		Since     int64    `ch:"since"`
		Until     int64    `ch:"until"`
		URLs      []string `ch:"urls"`
		Example   []byte   `ch:"example"`
	}
	openedAt := map[string]time.Time{}
	for _, i := range open {
		openedAt[i.Problem.Key] = i.OpenedAt
	}
	keys, times := keysAndMillis(openedAt)
	err = scan(ctx, s.conn, func(r *row) error {
		f := watch.Fault{
			Subject: watch.Pages, Problem: watch.Problem{Key: r.Key}, URLs: r.URLs,
			Articles: int(r.Articles), Fronts: int(r.Fronts), OnHome: r.OnHome,
			Fixed: int(r.Fixed), Removed: int(r.Removed), Unwatched: int(r.Unwatched),
			Since: time.UnixMilli(r.Since).UTC(), Until: time.UnixMilli(r.Until).UTC(),
		}
		if f.Failing() > 0 {
			var example watch.Page
			if err := json.Unmarshal(r.Example, &example); err != nil {
				return err
			}
			hasKey := func(p watch.Problem) bool { return p.Key == r.Key }
			f.Problem = example.Problems[slices.IndexFunc(example.Problems, hasKey)]
		}
		faults = append(faults, f)
		return nil
	}, `
		WITH has(problems, key) AS has_it,
			has_it AND status != 'ignored' AND (role != 'article' OR seen_at > $4) AS is_failing,
			(indexOf(['home', 'front', 'article'], role), -seen_at, url) AS place
		SELECT key,
			countIf(is_failing AND role = 'article') AS articles,
			countIf(is_failing AND role = 'front') AS fronts,
			toBool(countIf(is_failing AND role = 'home')) AS on_home,
			countIf(NOT has_it AND status NOT IN ('removed', 'ignored')) AS fixed,
			countIf(NOT has_it AND status IN ('removed', 'ignored')) AS removed,
			countIf(has_it AND NOT is_failing) AS unwatched,
			minIf(at, is_failing) AS since, maxIf(at, is_failing) AS until,
			arrayMap(p -> p.3, groupArraySortedIf(5)(place, is_failing)) AS urls,
			argMinIf(document, place, is_failing) AS example
		FROM (SELECT * EXCEPT memory FROM watch_rows FINAL PREWHERE name = $1 AND notEmpty(failed_keys))
		ARRAY JOIN failed_keys AS key, failed_at AS at
		WHERE is_failing OR has($2, key) AND at >= $3[indexOf($2, key)]
		GROUP BY key
		ORDER BY on_home DESC, articles DESC, key`, name, keys, times, now.Add(-watch.MaxFailingAge).UnixMilli())
	return faults, err
}

// LatestArticles lists a site's new articles, the latest first. Status may be empty.
func (s *Store) LatestArticles(ctx context.Context, name, status string, offset, limit int) ([]*watch.Page, error) {
	return s.watched(ctx, `role = 'article' AND url IN (
			SELECT url
			FROM watch_rows FINAL
			WHERE name = $1 AND role = 'article' AND status NOT IN ('earlier', 'ignored') AND $2 IN ('', status)
			ORDER BY seen_at DESC, url
			LIMIT $3 OFFSET $4
		)
		ORDER BY seen_at DESC, url`, name, status, limit, offset)
}

// CountArticles counts the new articles that a site has had since a time, by their status.
func (s *Store) CountArticles(ctx context.Context, name string, since time.Time) (map[watch.Status]int, error) {
	type row struct {
		Status   string `ch:"status"`
		Articles uint64 `ch:"articles"`
	}
	counts := map[watch.Status]int{}
	return counts, scan(ctx, s.conn, func(r *row) error {
		counts[watch.Status(r.Status)] = int(r.Articles)
		return nil
	}, `
		SELECT status, count() AS articles
		FROM watch_rows FINAL
		WHERE name = $1 AND role = 'article' AND status NOT IN ('earlier', 'ignored') AND seen_at >= $2
		GROUP BY status`, name, since.UnixMilli())
}
