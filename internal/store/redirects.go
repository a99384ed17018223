package store

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/inventory"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/model/httpstatus"
)

// This file keeps the checks of moved pages in step with the listed URLs that redirect to them.

// earlierRedirects finds the listed URLs that last led to one of a run's pages, and that have not answered in this run.
type earlierRedirects struct {
	rows RunRows
	// sources is as aggregate.Evidence.EarlierRedirects.
	sources map[uint64]string
	// admitted holds the sorted hashes of the run's pages, and unanswered those of the ones that were unread or had a
	// server error. Most sites never need them.
	admitted, unanswered []uint64
	isLoaded             bool
}

func newEarlierRedirects(rows RunRows) *earlierRedirects {
	return &earlierRedirects{rows: rows, sources: map[uint64]string{}}
}

func (r *earlierRedirects) add(ctx context.Context, e *inventory.Entry) error {
	end := e.LeadsTo()
	if end == 0 || !e.Listed || r.sources[end] != "" {
		return nil
	}
	if err := r.load(ctx); err != nil {
		return err
	}
	_, isUnanswered := slices.BinarySearch(r.unanswered, weburl.Hash(e.URL))
	if _, hasEnd := slices.BinarySearch(r.admitted, end); hasEnd && (!e.Admitted || isUnanswered) {
		r.sources[end] = e.URL
	}
	return nil
}

func (r *earlierRedirects) load(ctx context.Context) error {
	if r.isLoaded {
		return nil
	}
	r.isLoaded = true
	row := r.rows.conn.QueryRow(ctx, `
		SELECT arraySort(groupArray(xxh3(url))),
			arraySort(groupArrayIf(xxh3(url), outcome NOT IN ('fetched', 'redirected') OR status >= 500 OR status IN $2))
		FROM stage_results FINAL
		WHERE run_id = $1 AND stage = 'eligibility'`, r.rows.key.RunID, httpstatus.Denials)
	return describe(row.Scan(&r.admitted, &r.unanswered))
}

// releaseTargets makes ordinary unlisted URLs of some pages that had moved, so that they get a turn of their own.
// It leaves the checks made since a time, because a run that is still storing its pages may not have come to their
// redirects yet.
func (s *Store) releaseTargets(
	ctx context.Context, site string, former inventory.FormerTargets, since time.Time,
) error {
	run := func(statement string, hashes []uint64) error {
		if len(hashes) == 0 {
			return nil
		}
		return exec(ctx, s.conn, statement+` WHERE site = $1 AND xxh3(url) IN $2 AND checked_at < $3`,
			site, hashes[:min(len(hashes), maxExpired)], since.UnixMilli())
	}
	if err := run(`DELETE FROM check_rows`, former.Outdated); err != nil {
		return err
	}
	// Of two rows with one time, the later insert holds.
	return run(fmt.Sprintf(`
		INSERT INTO check_rows
		SELECT * REPLACE (bitAnd(marks, %d) AS marks) FROM check_rows FINAL`, ^inventory.Moved), former.StillTrue)
}
