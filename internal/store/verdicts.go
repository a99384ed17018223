package store

import (
	"context"

	"github.com/crawlsight/crawlsight/internal/judge"
	"github.com/crawlsight/crawlsight/internal/report"
	"github.com/crawlsight/crawlsight/internal/rules"
	"github.com/crawlsight/crawlsight/pkg/finding"
)

const verdictsPerInsert = 20_000

type verdictRow struct {
	runKey
	URL         string   `ch:"url"`
	Subject     string   `ch:"subject"`
	Wanted      bool     `ch:"wanted"`
	Excluded    bool     `ch:"excluded"`
	SearchScore *float64 `ch:"search_score"`
	AIScore     *float64 `ch:"ai_score"`
	findingColumns
}

// A VerdictWriter stores the judge's verdicts in batches.
type VerdictWriter struct {
	rows    RunRows
	pending []verdictRow
}

// Verdicts returns a writer, which the caller flushes.
func (r RunRows) Verdicts() *VerdictWriter { return &VerdictWriter{rows: r} }

// Add queues a verdict.
func (w *VerdictWriter) Add(ctx context.Context, v judge.Verdict) error {
	w.pending = append(w.pending, verdictRow{w.rows.key, v.Address, string(v.Kind), v.Wanted, v.Excluded, v.Search, v.AI, columnsOfResults(v.Results)})
	if len(w.pending) < verdictsPerInsert {
		return nil
	}
	return w.Flush(ctx)
}

// Flush stores what is queued.
func (w *VerdictWriter) Flush(ctx context.Context) error {
	rows := w.pending
	w.pending = w.pending[:0]
	return insert(ctx, w.rows.conn, "verdicts", rows)
}

// Findings streams every finding of a scored run, by URL.
func (s *Store) Findings(ctx context.Context, run report.Run, each func(finding.Finding) error) error {
	return scan(ctx, s.conn, func(row *verdictRow) error {
		for _, result := range row.results() {
			f, err := result.Finding(rules.Subject{Kind: rules.SubjectKind(row.Subject), Address: row.URL}, run.StartURL, run.Flags)
			if err != nil {
				return err
			}
			if err := each(f); err != nil {
				return err
			}
		}
		return nil
	}, `SELECT * FROM verdicts FINAL WHERE run_id = $1 ORDER BY run_id, url, subject`, run.ID)
}
