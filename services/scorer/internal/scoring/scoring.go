// Package scoring turns the stored results of a run into its findings, its scores and its report.
package scoring

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"go.uber.org/zap"

	"github.com/crawlsight/crawlsight/internal/analysis/aggregate"
	"github.com/crawlsight/crawlsight/internal/analysis/logjoin"
	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/base/enum"
	"github.com/crawlsight/crawlsight/internal/bus"
	"github.com/crawlsight/crawlsight/internal/store"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
	"github.com/crawlsight/crawlsight/services/scorer/internal/activerun"
)

// Score stores the run's findings and then its report. The report comes last, because it marks the run as done.
func Score(ctx context.Context, run *activerun.Run) error {
	expected, err := run.ExpectedResults(ctx)
	if err != nil {
		return err
	}
	// The run may have been stopped a moment ago. From now on it cannot be.
	final, err := run.Reload(ctx)
	if err != nil {
		return err
	}
	err = run.Attempt(ctx, "scoring", activerun.MaxFailures, func() error {
		return run.WithRetry(ctx, func() error {
			result, err := buildReport(ctx, run, final.Stop, expected)
			if err != nil {
				return err
			}
			result.Run.Pages = expected.Distinct
			if err := run.Finish(ctx, result); err != nil || result.Run.State != report.Done {
				return err
			}
			return run.Store.RefreshIfOverlapped(ctx, result.Run)
		})
	})
	if errors.Is(err, bus.ErrNoAttemptsLeft) {
		const reason = "scoring was started %d times and never finished; the scorer may lack memory"
		return run.Fail(ctx, fmt.Sprintf(reason, activerun.MaxFailures))
	}
	return err
}

func buildReport(ctx context.Context, run *activerun.Run, stop pb.Stop, expected store.Count) (*report.Report, error) {
	if stop == pb.Stop_STOP_CANCELLED {
		return cancelledReport(ctx, run)
	}
	summary := report.NewRun(run.ID, run.StartedAt, run.Settings, report.Done)
	result, update, err := judge(ctx, run, expected)
	if errors.Is(err, aggregate.ErrEvidence) {
		summary.State, summary.Error = report.Failed, err.Error()
		return &report.Report{Run: summary}, nil
	} else if err != nil {
		return nil, err
	}

	coverage := result.Coverage
	leftOut := coverage.Skipped[report.OverBudget] + coverage.Skipped[report.TooManyHosts] + coverage.SitemapsSkipped
	isPartial := leftOut > 0 || result.Run.Truncated
	summary.NotReached = coverage.Outcomes[enum.Outcomes.Name(pb.Outcome_OUTCOME_NOT_REACHED)]
	isCutShort := summary.NotReached > 0 || isPartial && expected.Distinct < cmp.Or(summary.MaxPages, math.MaxUint64)
	isOutOfTime := !run.CrawlDeadline().IsZero() && time.Now().After(run.CrawlDeadline())
	summary.PastDeadline = stop == pb.Stop_STOP_DEADLINE || isOutOfTime && isCutShort
	summary.Truncated = summary.PastDeadline || isPartial
	if summary.PastDeadline && summary.NotReached == expected.Distinct {
		summary.State, summary.Error = report.Failed, "its deadline passed before any page was fetched"
	}
	result.Run = summary
	if result.Backoffs, err = run.Rows.Backoffs(ctx); err != nil || summary.State != report.Done {
		return result, err
	}
	if !run.Settings.ListOnly {
		if result.History.Pace, err = paceOf(ctx, run, summary.PastDeadline && isCutShort); err != nil {
			return nil, err
		}
	}
	// The status needs to know whether the logs confirm a block.
	if err := joinLogs(ctx, run, result); err != nil {
		return nil, err
	}
	return result, run.Store.SaveStatus(ctx, result, update)
}

// paceOf returns the pages per second of a run whose deadline has cut its crawl short, and otherwise 0.
// It leaves out the targets of redirects, since they come on top of a plan.
func paceOf(ctx context.Context, run *activerun.Run, isCutShort bool) (float64, error) {
	if !isCutShort {
		return 0, nil
	}
	pages, err := run.Rows.ReachedWithoutRedirect(ctx)
	return float64(pages) / run.CrawlDeadline().Sub(run.StartedAt).Seconds(), err
}

// cancelledReport keeps the time at which the run was cancelled, and completes its counts.
func cancelledReport(ctx context.Context, run *activerun.Run) (*report.Report, error) {
	summary := report.NewRun(run.ID, run.StartedAt, run.Settings, report.Cancelled)
	stored, err := run.Store.Report(ctx, run.ID)
	if err == nil {
		summary.FinishedAt = stored.Run.FinishedAt
	} else if !errors.Is(err, store.ErrNoRun) {
		return nil, err
	}
	summary.NotReached, err = run.Rows.NotReached(ctx)
	return &report.Report{Run: summary}, err
}

// judge stores the result for every page and file, and returns a report that lacks its run and its status.
func judge(ctx context.Context, run *activerun.Run, expected store.Count) (*report.Report, *store.Update, error) {
	stored, err := run.Rows.Count(ctx)
	if err != nil {
		return nil, nil, err
	}
	if err := requireComplete(stored, expected); err != nil {
		return nil, nil, err
	}
	evidence, err := run.Rows.Evidence(ctx, run.Settings)
	if err != nil {
		return nil, nil, err
	}
	past, err := run.Rows.Past(ctx, run.Settings)
	if err != nil {
		return nil, nil, err
	}
	update, err := run.Rows.UpdateInventory(ctx, &evidence, past)
	if err != nil {
		return nil, nil, err
	}
	verdicts, checks := run.Rows.Verdicts(), run.Rows.Checks(run.Settings)
	result, err := aggregate.Site(ctx, run.Rules, evidence, func(r aggregate.PageResult) error {
		return cmp.Or(verdicts.Add(ctx, r), checks.Add(ctx, r))
	})
	if err != nil {
		return nil, nil, err
	}
	if err := cmp.Or(verdicts.Finish(ctx), checks.Flush(ctx)); err != nil {
		return nil, nil, err
	}
	if result.Readiness.Citability, err = aggregate.AssessArticles(ctx, run.Rows); err != nil {
		return nil, nil, err
	}
	return result, update, update.Complete(ctx, result)
}

// requireComplete refuses a run that has lost results, since scoring the rest could be a false pass.
func requireComplete(stored, expected store.Count) error {
	var problem string
	switch {
	case stored == expected:
		return nil
	case stored.Renders != expected.Renders || stored.Probes != expected.Probes:
		problem = fmt.Sprintf(
			"%d pages were sampled for rendering and %d for probing, but the database has results for %d and %d",
			expected.Renders, expected.Probes, stored.Renders, stored.Probes)
	case stored.Checks != expected.Checks:
		problem = fmt.Sprintf(
			"%d files and private URLs were to be checked, but the database has results for %d",
			expected.Checks, stored.Checks)
	default:
		problem = fmt.Sprintf(
			"%d URLs were admitted, but the database has results for %d, %d of them by eligibility and %d by robots",
			expected.Distinct, stored.Distinct, stored.Eligibility, stored.Robots)
	}
	return fmt.Errorf("%w: %s", aggregate.ErrEvidence, problem)
}

// joinLogs compares the site's access logs with the run. If the database rejects that, as it may for very large logs,
// the audit still finishes.
func joinLogs(ctx context.Context, run *activerun.Run, result *report.Report) error {
	if run.Settings.Recheck != nil {
		return nil
	}
	_, err := logjoin.Join(ctx, run.Rules, run.Store, result, run.Settings)
	if _, rejected := errors.AsType[*store.ServerError](err); rejected {
		run.Log.Warn("the site's logs could not be compared with the run", zap.Error(err))
		return nil
	}
	return err
}
