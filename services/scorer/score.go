package scorer

import (
	"context"
	"fmt"
	"time"

	"go.uber.org/zap"

	"github.com/crawlsight/crawlsight/internal/judge"
	"github.com/crawlsight/crawlsight/internal/report"
	"github.com/crawlsight/crawlsight/internal/store"
)

// score judges the stored run, and stores the verdicts and then the report, which marks the run done.
func (s *scorer) score(ctx context.Context) error {
	urls, err := s.run.URLs(ctx)
	if err != nil {
		return err
	}
	return s.persist(ctx, func() error {
		run := report.NewRun(s.run.ID, s.run.StartedAt, s.run.Settings, report.Done)
		run.Pages = urls.Admitted
		stored, err := s.rows.Count(ctx)
		if err != nil {
			return err
		}
		result := &report.Report{}
		if stored == (store.Count{Eligibility: urls.Admitted, Robots: urls.Admitted, Distinct: urls.Admitted}) {
			if result, err = s.judge(ctx); err != nil {
				return err
			}
			run.Truncated = result.Coverage.Skipped[report.OverBudget]+result.Coverage.Skipped[report.TooManyHosts]+result.Coverage.SitemapsSkipped > 0
		} else {
			run.State = report.Failed
			run.Error = fmt.Sprintf("%d URLs were admitted, but the database has results for %d, %d of them by eligibility and %d by robots",
				urls.Admitted, stored.Distinct, stored.Eligibility, stored.Robots)
			s.run.Log.Error("results are missing, so the run is not scored", zap.String("cause", run.Error))
		}
		run.FinishedAt = time.Now().UTC().Truncate(time.Millisecond)
		result.Run = run
		return s.store.SaveRun(ctx, result, s.run.Settings.Crawlers)
	})
}

func (s *scorer) judge(ctx context.Context) (*report.Report, error) {
	evidence, err := s.rows.Evidence(ctx, s.run.Settings)
	if err != nil {
		return nil, err
	}
	verdicts := s.rows.Verdicts()
	result, err := judge.Site(evidence, func(v judge.Verdict) error { return verdicts.Add(ctx, v) })
	if err != nil {
		return nil, err
	}
	if err := verdicts.Flush(ctx); err != nil {
		return nil, err
	}
	return result, s.rows.AddUnadmitted(ctx, &result.Coverage)
}
