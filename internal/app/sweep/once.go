package sweep

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/app/alert"
	"github.com/crawlsight/crawlsight/internal/app/runclient"
	"github.com/crawlsight/crawlsight/internal/base/retry"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/bus"
	"github.com/crawlsight/crawlsight/internal/model/traffic"
	"github.com/crawlsight/crawlsight/internal/store"
)

// A Result is the outcome for one site.
type Result struct {
	Name string `json:"name"`
	// Run lacks an id if no run could be started. Scores is nil unless the run is done.
	Run    report.Run     `json:"run"`
	Scores *report.Scores `json:"scores"`
	// SiteScores is for the whole site. Under a page budget, Scores depends on which pages the run has fetched.
	SiteScores *report.Scores `json:"site_scores"`
	// Alerts holds the alerts that the run raised.
	Alerts []alert.Alert `json:"alerts"`
	// AlertError says why these alerts, or earlier alerts, could not be raised or delivered.
	AlertError string `json:"alert_error,omitempty"`
	// Logs is set for a site that has a folder or a bucket of them. LogsError says why some could not be loaded.
	Logs      *traffic.NewLogs `json:"logs,omitempty"`
	LogsError string           `json:"logs_error,omitempty"`
}

// A Follower returns once a run is over. Resumed means that the run was already under way.
type Follower func(ctx context.Context, site Site, run *bus.Run, resumed bool) error

// Once audits every site, up to parallel at a time. A site's failure goes into its Result, and stops no other site.
func (s *Sweeper) Once(
	ctx context.Context, sites []Site, parallel int, follow Follower, finished func(Result),
) ([]Result, error) {
	results := make([]Result, len(sites))
	var group errgroup.Group
	group.SetLimit(s.Bus.MaxRuns(parallel))
	for i, site := range sites {
		group.Go(func() error {
			results[i] = s.auditAndAlert(ctx, site, follow)
			if ctx.Err() == nil {
				finished(results[i])
			}
			return ctx.Err()
		})
	}
	return results, group.Wait()
}

func (s *Sweeper) auditAndAlert(ctx context.Context, site Site, follow Follower) Result {
	result := Result{Name: site.Name}
	ctx = store.Streaming(ctx)
	// The logs come first, so that the run is compared with them and knows their URLs.
	if site.Logs != nil {
		loaded, err := s.loadLogs(ctx, site)
		result.Logs = &loaded
		if err != nil {
			result.LogsError = err.Error()
		}
	}
	r, err := s.audit(ctx, site, follow)
	result.Run = r.Run
	if err != nil {
		result.Run.Site = site.Target.Origin()
		result.Run.State = report.Failed
		result.Run.Error = err.Error()
	} else if r.Run.State == report.Done {
		result.Scores, result.SiteScores = &r.Scores, new(r.SiteScores())
	}
	if result.Alerts, err = s.alertsOf(ctx, site, r.Run.ID); err != nil {
		result.AlertError = err.Error()
	}
	return result
}

// audit joins the site's run if one is under way, and otherwise starts one.
func (s *Sweeper) audit(ctx context.Context, site Site, follow Follower) (r report.Report, err error) {
	for {
		id, resumed, err := s.Start(ctx, site)
		r.Run.ID = id
		if err != nil {
			return r, err
		}
		run, err := s.Bus.Run(ctx, id)
		outdated := false
		if err == nil {
			outdated = resumed && isOutdated(run, site)
			err = follow(ctx, site, run, resumed)
		}
		if err != nil && !errors.Is(err, bus.ErrNoRun) {
			return r, err
		}
		if !outdated {
			stored, err := s.Report(ctx, id)
			if err != nil {
				return r, err
			}
			return *stored, nil
		}
	}
}

// isOutdated reports whether a run that an earlier sweep left must be followed by a new run.
// That is so if the run is past its deadline, or if the site's URL has changed.
func isOutdated(run *bus.Run, site Site) bool {
	named := weburl.FromString(run.Settings.NamedUrl)
	isSameURL := named.Host == site.Target.Host && named.RequestURI() == site.Target.RequestURI()
	return !isSameURL || runclient.IsOverdue(run, 0)
}

// Start starts a run of a site, and returns its id. If a run is already under way, it returns that run's id.
func (s *Sweeper) Start(ctx context.Context, site Site) (id string, resumed bool, err error) {
	var awaited string // the run whose submission by another process this call has waited for
	for {
		turn, err := s.loadTurn(ctx, site)
		if err != nil {
			return "", false, err
		}
		if isHeld(turn) {
			awaited = turn.Run
			if err := retry.Sleep(ctx, 200*time.Millisecond); err != nil {
				return "", false, err
			}
			continue
		}
		if turn.Holder == "" {
			wasAwaited := awaited != "" && awaited == turn.Run
			if run, err := s.liveRun(ctx, turn); err != nil || run != nil || wasAwaited {
				return turn.Run, true, err
			}
			if time.Since(turn.StartedAt.AsTime()) < s.Fresh {
				if last, err := s.Report(ctx, turn.Run); err == nil && last.Run.State == report.Done {
					return turn.Run, true, nil
				}
			}
		}
		turn, won, err := s.claim(ctx, site, turn, nil)
		if err != nil {
			return "", false, err
		}
		awaited = turn.Run
		if won {
			if err := s.submit(ctx, site, turn); !errors.Is(err, errTakenOver) {
				return turn.Run, false, err
			}
		}
	}
}
