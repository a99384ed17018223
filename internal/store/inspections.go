package store

import (
	"context"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/gsc"
)

// GoogleSearch is the engine whose answers Google's inspections are compared with.
const GoogleSearch = "google-search"

// AddInspections stores Google's verdicts on some URLs.
func (s *Store) AddInspections(ctx context.Context, inspections []gsc.Inspection) error {
	return insert(ctx, s.conn, "inspection_rows", inspections)
}

// CountInspections counts a property's inspections since a time.
func (s *Store) CountInspections(ctx context.Context, property string, since time.Time) (int, error) {
	const query = `SELECT count() FROM inspection_rows WHERE property = $1 AND toUnixTimestamp64Milli(inspected_at) > $2`
	count, err := scalar[uint64](ctx, s.conn, query, property, since.UnixMilli())
	return int(count), err
}

// LastInspection returns nil if Google has not been asked about a URL.
func (s *Store) LastInspection(ctx context.Context, url string) (*gsc.Inspection, error) {
	const query = `SELECT * FROM inspection_rows WHERE url = $1 ORDER BY inspected_at DESC LIMIT 1`
	rows, err := collect[gsc.Inspection](ctx, s.conn, query, url)
	if len(rows) == 0 {
		return nil, err
	}
	return &rows[0], err
}

// URLsToInspect picks up to limit of a site's URLs that match a regular expression and have an answer for Google.
// Those that Google was never asked about come first, and then those of the oldest inspections. Among equals, each
// answer takes its turn, and within it each cause and section, so that a small sample has a little of everything.
func (s *Store) URLsToInspect(ctx context.Context, site Site, pattern string, limit int) ([]AnswerLine, error) {
	const query = `
		SELECT picked.3 AS url, answer, picked.4 AS step, picked.5 AS reason, picked.6 AS checked_at
		FROM (
			SELECT answer, picked, row_number() OVER (PARTITION BY answer, picked.1 ORDER BY turn, picked.2) AS answer_turn
			FROM (
				SELECT answer, groupArraySorted($4)((asked_on, cityHash64(url), url, step, reason, checked_at)) AS urls
				FROM site_visibility
				LEFT JOIN (SELECT url, toDate(max(inspected_at)) AS asked_on FROM inspection_rows GROUP BY url) AS asked
				USING url
				WHERE name = $1 AND engine = $2 AND answer != 'unknown' AND match(url, $3)
				GROUP BY answer, cause, section
			)
			ARRAY JOIN urls AS picked, arrayEnumerate(urls) AS turn
		)
		ORDER BY picked.1, answer_turn, answer
		LIMIT $4`
	return collect[AnswerLine](Streaming(ctx), s.conn, query, site.Name, GoogleSearch, pattern, limit)
}
