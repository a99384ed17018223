package store

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/inventory"
)

// This file keeps the checks of moved pages in step with the listed URLs that redirect to them.

// earlierRedirects finds the listed URLs that a run did not admit, and that last led to one of its pages.
type earlierRedirects struct {
	rows RunRows
	// sources is as aggregate.Evidence.EarlierRedirects.
	sources map[uint64]string
	// admitted holds the sorted hashes of the run's pages. Most sites never need it.
	admitted []uint64
	isLoaded bool
}

func newEarlierRedirects(rows RunRows) *earlierRedirects {
	return &earlierRedirects{rows: rows, sources: map[uint64]string{}}
}

func (r *earlierRedirects) add(ctx context.Context, e *inventory.Entry) (err error) {
	end := e.LeadsTo()
	if end == 0 || !e.Listed || e.Admitted || r.sources[end] != "" {
		return nil
	}
	if !r.isLoaded {
		r.isLoaded = true
		r.admitted, err = scalar[[]uint64](ctx, r.rows.conn, `
			SELECT arraySort(groupArray(xxh3(url)))
			FROM result_rows
			WHERE run_id = $1 AND stage = 'eligibility'`, r.rows.key.RunID)
	}
	if _, isAdmitted := slices.BinarySearch(r.admitted, end); isAdmitted {
		r.sources[end] = e.URL
	}
	return err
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
	if err := run(`DELETE FROM check_rows`, former.Void); err != nil {
		return err
	}
	// Of two rows with one time, the later insert holds.
	return run(fmt.Sprintf(`
		INSERT INTO check_rows
		SELECT * REPLACE (bitAnd(marks, %d) AS marks) FROM check_rows FINAL`, ^inventory.Moved), former.Valid)
}
