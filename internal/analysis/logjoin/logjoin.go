// Package logjoin compares a site's access logs with one of its runs: what real crawlers requested and got,
// against robots.txt, the audited pages and the probes.
package logjoin

import (
	"context"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/model/traffic"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// A Store holds a site's logs and runs, and receives the result.
type Store interface {
	// Logs returns nil if the site has no logs.
	Logs(ctx context.Context, site weburl.URL, runID string) (*Logs, error)
	// EarlierRuns lists the earlier scored runs that have the same site and selection of URLs, latest first.
	EarlierRuns(ctx context.Context, run report.Run) ([]report.Run, error)
	Report(ctx context.Context, runID string) (*report.Report, error)
	// QueryTraps returns the URLs, without their queries, that had more query variants than a run would follow.
	QueryTraps(ctx context.Context, runID string) (map[string]bool, error)
	// RequestedURLs calls visit for each URL that is in the logs or in the run.
	// Of each crawler, it fills in only the token and the class.
	RequestedURLs(ctx context.Context, query Query, visit func(*traffic.Requested) error) error
	TrafficWriter(run report.Run) Writer
}

// A Writer stores the result of one join. The rows take effect with Finish.
type Writer interface {
	Add(ctx context.Context, row Row) error
	Finish(ctx context.Context, result *report.Traffic) error
}

// Logs holds the totals of a site's logs, and the history that they are compared with.
type Logs struct {
	Summary *traffic.Summary
	Robots  *traffic.History
	// Probed holds the blocks that the run's simulated user agents met.
	Probed []traffic.ProbeIssue
}

// A Query selects the URLs of a join.
type Query struct {
	Site   weburl.URL
	Period traffic.Period
	// SplitAt lists the times at which the verdicts of robots.txt may change. No group of hits spans one of them.
	SplitAt []time.Time
	// RunID is the run that has the pages. A page is new unless BaselineRunID had found it too.
	RunID, BaselineRunID string
}

// A Row is an incident at one URL. It is a finding only if the result has a group for it, which also gives its grade.
type Row struct {
	URL, Cause, Intended string
	Observed, Snippet    string
	Requests             uint64
	Audited              bool
}

// NeededSettings returns the part of a run's settings that Join reads. It holds no secrets, so it can be stored
// for logs that are loaded long after the run.
func NeededSettings(s *pb.Settings) *pb.Settings {
	return &pb.Settings{
		StartUrl:  s.GetStartUrl(),
		UserAgent: s.GetUserAgent(),
		Limits:    s.GetLimits(),
		Policy:    s.GetPolicy(),
		Expect:    s.GetExpect(),
		Segments:  s.GetSegments(),
		Crawlers:  s.GetCrawlers(),
	}
}

// Join compares a site's logs with a scored run, and stores the result for that run. It returns nil without logs.
// If the report has only a site and no run id, Join analyses the logs alone and stores nothing.
func Join(
	ctx context.Context, registry *rules.Registry, store Store, r *report.Report, settings *pb.Settings,
) (*report.Traffic, error) {
	site, err := weburl.Parse(r.Run.Site)
	if err != nil {
		return nil, err
	}
	logs, err := store.Logs(ctx, site, r.Run.ID)
	if logs == nil || err != nil {
		return nil, err
	}
	earlier, err := store.EarlierRuns(ctx, r.Run)
	if err != nil {
		return nil, err
	}
	reference, err := referenceRun(ctx, store, r, earlier)
	if err != nil {
		return nil, err
	}
	var writer Writer = discard{}
	if r.Run.ID != "" {
		writer = store.TrafficWriter(r.Run)
	}

	a := newAnalyzer(registry, site, logs, r, settings)
	a.keep = func(row Row) error { return writer.Add(ctx, row) }
	a.knowsEveryPage = reference.Run.IsWhole() && !reference.MissedPages()
	if a.queryTraps, err = store.QueryTraps(ctx, reference.Run.ID); err != nil {
		return nil, err
	}
	query := Query{
		Site:          site,
		Period:        logs.Summary.Period,
		SplitAt:       logs.Robots.ChangeTimes(),
		RunID:         reference.Run.ID,
		BaselineRunID: baselineRun(reference.Run, earlier, logs.Summary.Period).ID,
	}
	if err := store.RequestedURLs(ctx, query, a.add); err != nil {
		return nil, err
	}
	result, err := a.finish(r.Run.StartedAt)
	if err != nil {
		return nil, err
	}
	return result, writer.Finish(ctx, result)
}

// referenceRun returns the report of the run that says which pages the site has. If the given run missed many pages,
// that is a recent run which did not. An outage must not change what the same logs show.
func referenceRun(ctx context.Context, store Store, r *report.Report, earlier []report.Run) (*report.Report, error) {
	const maxRunsBack = 7
	if !r.MissedPages() {
		return r, nil
	}
	for _, run := range earlier[:min(len(earlier), maxRunsBack)] {
		before, err := store.Report(ctx, run.ID)
		if err != nil || !before.MissedPages() {
			return before, err
		}
	}
	return r, nil
}

// baselineRun returns the run whose pages crawlers have had time to find:
// the last run before the final days of the logs, or else the site's first run.
func baselineRun(reference report.Run, earlier []report.Run, period traffic.Period) report.Run {
	cutoff := period.Until.Add(-traffic.FirstFetchDeadline)
	baseline := reference
	for _, run := range earlier {
		if !run.StartedAt.Before(reference.StartedAt) {
			continue
		}
		baseline = run
		if !run.StartedAt.After(cutoff) {
			break
		}
	}
	return baseline
}

type discard struct{}

func (discard) Add(context.Context, Row) error                { return nil }
func (discard) Finish(context.Context, *report.Traffic) error { return nil }
