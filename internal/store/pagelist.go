package store

import (
	"context"
	"fmt"
	"slices"

	"github.com/crawlsight/crawlsight/internal/analysis/pageclass"
)

// A Filter selects pages or files of a scored run. An empty Section, Template or Search matches them all.
type Filter struct {
	RunID             string
	Classes           []pageclass.ID
	Section, Template string
	// Search is a part of the URL, in any case.
	Search string
}

func (f Filter) classNumbers() []uint32 {
	return forIn(column(f.Classes, func(id pageclass.ID) uint32 { return uint32(id) }))
}

// where returns a WHERE clause and its arguments. It leaves out empty conditions, so that their columns are not read.
func (f Filter) where(conditions ...condition) (string, []any) {
	conditions = append(conditions, inSection(f.Section), condition{"template = $%d", f.Template}, urlContains(f.Search))
	more, args := andAll([]any{f.RunID, f.classNumbers()}, conditions...)
	return "WHERE run_id = $1 AND profile IN $2" + more, args
}

// A ClassCount is the number of pages in one section that have one page class.
type ClassCount struct {
	Section string
	Class   pageclass.ID
	Pages   int
}

// ClassCounts counts the pages that match a filter.
func (s *Store) ClassCounts(ctx context.Context, filter Filter) (counts []ClassCount, err error) {
	type row struct {
		Section string `ch:"section"`
		Class   uint32 `ch:"profile"`
		Pages   uint64 `ch:"pages"`
	}
	where, args := filter.where()
	query := `
		SELECT section, profile, count() AS pages
		FROM verdicts FINAL
		` + where + `
		GROUP BY section, profile
		ORDER BY profile`
	err = scan(ctx, s.conn, func(r *row) error {
		counts = append(counts, ClassCount{r.Section, pageclass.ID(r.Class), int(r.Pages)})
		return nil
	}, query, args...)
	return counts, err
}

// A Line is a page or file in a list.
type Line struct {
	URL        string
	Class      pageclass.ID
	Status     int
	Search, AI *float64
}

// ListPages returns up to limit pages that match a filter, sorted by URL.
// They are the first pages after the URL after or, if before is set, the last pages before that URL.
func (s *Store) ListPages(
	ctx context.Context, filter Filter, after, before string, limit int,
) (lines []Line, err error) {
	where, args := filter.where(condition{"url > $%d", after}, condition{"url < $%d", before})
	order := "run_id, url"
	if before != "" {
		order = "run_id DESC, url DESC"
	}
	query := fmt.Sprintf(`
		SELECT url, profile, answer, search_score, ai_score
		FROM verdicts FINAL
		%s
		ORDER BY %s
		LIMIT %d`, where, order, limit)
	err = scan(ctx, s.conn, func(row *verdictRow) error {
		lines = append(lines, Line{row.URL, pageclass.ID(row.Class), int(row.Status), row.SearchScore, row.AIScore})
		return nil
	}, query, args...)
	if before != "" {
		slices.Reverse(lines)
	}
	return lines, err
}

// Titles returns the titles of some pages, by URL.
func (s *Store) Titles(ctx context.Context, runID string, urls []string) (map[string]string, error) {
	titles := map[string]string{}
	if len(urls) == 0 {
		return titles, nil
	}
	const query = `SELECT url, title FROM stage_results FINAL WHERE run_id = $1 AND url IN $2 AND stage = 'eligibility'`
	return titles, scan(ctx, s.conn, func(row *stageRow) error {
		titles[row.URL] = row.Title
		return nil
	}, query, runID, urls)
}
