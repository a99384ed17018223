package store

import (
	"context"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/crawlsight/crawlsight/internal/analysis/aggregate"
	"github.com/crawlsight/crawlsight/internal/analysis/inventory"
	"github.com/crawlsight/crawlsight/internal/analysis/report"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// This file finds the runs from which a site's status takes its names, its settings and its robots.txt.

// maxSweepPause is how long an entry of a sites file keeps its name for a site that only other runs audit.
const maxSweepPause = 30 * 24 * time.Hour

// A siteRun is one of a site's scored runs.
type siteRun struct {
	report.Run
	settings *pb.Settings
	history  *pb.SiteHistory
	// report is nil until it is needed.
	report *report.Report
	// others is set only for the run that is being scored. It counts the known URLs that the run did not admit.
	others *inventory.Census
	// rotation and census are set only for an owner.
	rotation *pb.Rotation
	census   *inventory.Census
}

// hadAcceptancesOf reports whether a run was scored with the acceptances that hold in a status.
func (r *siteRun) hadAcceptancesOf(status *report.Status) bool {
	isOver := func(a report.Acceptance) bool { return a.State != report.Active }
	active := slices.DeleteFunc(slices.Clone(status.Acceptances), isOver)
	return proto.Equal(r.settings, aggregate.WithAcceptances(r.settings, active))
}

// latestRuns returns a site's last scored run of each name and kind, the latest first.
func (s *Store) latestRuns(ctx context.Context, site string, current *siteRun) (runs []*siteRun, err error) {
	if current != nil {
		runs = append(runs, current)
	}
	query := `
		SELECT ` + runFields + `, terms, history
		FROM run_log FINAL
		PREWHERE inventory = $1
		WHERE state = 'done'
		ORDER BY started_at DESC
		LIMIT 1 BY if(swept, name, ''), selection = $2, selection = '', recheck = ''`
	err = scan(ctx, s.conn, func(row *runRow) (err error) {
		run := &siteRun{Run: row.run()}
		if run.settings, err = row.settings(); err == nil {
			run.history, err = decodeSiteHistory(row.History)
		}
		runs = append(runs, run)
		return err
	}, query, site, report.ListOnly)
	slices.SortStableFunc(runs, func(a, b *siteRun) int { return b.StartedAt.Compare(a.StartedAt) })
	return runs, err
}

// ownersAmong returns the runs that give a site its names and its settings: the last of each entry of a sites file,
// or else the last audit that was not given a list.
func ownersAmong(runs []*siteRun) (owners []*siteRun) {
	for _, run := range runs {
		hasName := func(owner *siteRun) bool { return owner.Name == run.Name }
		isRecent := runs[0].StartedAt.Sub(run.StartedAt) <= maxSweepPause
		if run.Swept && isRecent && !slices.ContainsFunc(owners, hasName) {
			owners = append(owners, run)
		}
	}
	if owners != nil {
		return owners
	}
	at := slices.IndexFunc(runs, func(run *siteRun) bool { return run.Selection != report.ListOnly })
	return []*siteRun{runs[max(0, at)]}
}

func (r *siteRun) covers(owner *siteRun) bool { return !r.Swept || r.Name == owner.Name }

// lastRunOf leaves out rechecks, and the runs of other entries of the sites file. Current may be nil.
func lastRunOf(owner *siteRun, runs []*siteRun, current *siteRun) *siteRun {
	for _, run := range append([]*siteRun{current}, runs...) {
		if run != nil && run.covers(owner) && run.Recheck == nil {
			return run
		}
	}
	return owner
}

// lastSampleOf returns the last rotation that took a sample of an owner's URLs: its own, or that of an audit.
func lastSampleOf(owner *siteRun, runs []*siteRun) (last *pb.Rotation) {
	for _, run := range runs {
		rotation := run.history.GetRotation()
		if run.covers(owner) && rotation.GetSampledAt().AsTime().After(last.GetSampledAt().AsTime()) {
			last = rotation
		}
	}
	return last
}

// lastReadRobots returns each origin's robots.txt from the last run that could tell what it says.
// If none could, it is from the last run that tried. The given run counts even if it is not saved yet.
func (s *Store) lastReadRobots(ctx context.Context, site string, run report.Run) ([]*pb.RobotsSnapshot, error) {
	const query = `
		SELECT url, state, reason, body
		FROM robots_log FINAL
		WHERE (run_id, url) IN (
			SELECT run_id, url
			FROM robots_log
			JOIN (
				SELECT run_id, toUnixTimestamp64Milli(started_at) AS started
				FROM run_log
				WHERE inventory = $1 AND state = 'done'
				UNION ALL
				SELECT $2, toInt64($3)
			) AS runs USING run_id
			ORDER BY state IN ('read', 'missing') DESC, started DESC
			LIMIT 1 BY url
		)
		ORDER BY url`
	files, err := collect[RobotsFile](ctx, s.conn, query, site, run.ID, run.StartedAt.UnixMilli())
	return column(files, RobotsFile.snapshot), err
}
