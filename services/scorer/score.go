package scorer

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.uber.org/zap"

	"github.com/crawlsight/crawlsight/internal/judge"
	"github.com/crawlsight/crawlsight/internal/report"
	"github.com/crawlsight/crawlsight/internal/store"
)

// score judges the stored run, and stores the verdicts and then the report, which marks the run done.
func (s *scorer) score(ctx context.Context) error {
	work, err := s.work(ctx)
	if err != nil {
		return err
	}
	return s.persist(ctx, func() error {
		run := report.NewRun(s.run.ID, s.run.StartedAt, s.run.Settings, report.Done)
		run.Pages = work.Distinct
		result, err := s.judge(ctx, work)
		if errors.Is(err, judge.ErrEvidence) {
			s.run.Log.Error("the run cannot be scored", zap.Error(err))
			result, run.State, run.Error = &report.Report{}, report.Failed, err.Error()
		} else if err != nil {
			return err
		}
		skipped := result.Coverage.Skipped
		run.Truncated = skipped[report.OverBudget]+skipped[report.TooManyHosts]+result.Coverage.SitemapsSkipped > 0
		run.FinishedAt = time.Now().UTC().Truncate(time.Millisecond)
		result.Run = run
		return s.store.SaveRun(ctx, result, s.run.Settings.Crawlers)
	})
}

func (s *scorer) judge(ctx context.Context, work store.Count) (*report.Report, error) {
	stored, err := s.rows.Count(ctx)
	if err != nil {
		return nil, err
	}
	if stored.Renders != work.Renders || stored.Probes != work.Probes {
		return nil, fmt.Errorf("%w: %d pages were picked for rendering and %d for probing, but the database has results for %d and %d",
			judge.ErrEvidence, work.Renders, work.Probes, stored.Renders, stored.Probes)
	}
	if stored != work {
		return nil, fmt.Errorf("%w: %d URLs were admitted, but the database has results for %d, %d of them by eligibility and %d by robots",
			judge.ErrEvidence, work.Distinct, stored.Distinct, stored.Eligibility, stored.Robots)
	}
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
