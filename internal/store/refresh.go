package store

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/aggregate"
	"github.com/crawlsight/crawlsight/internal/analysis/inventory"
	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/builtin"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// This file works out a site's status from its inventory, and stores it.

// SaveStatus works out the status of a run's site, and adds it to the run's report. The run's checks must be stored.
func (s *Store) SaveStatus(ctx context.Context, r *report.Report, update *Update) (err error) {
	current := &siteRun{
		Run: r.Run, settings: update.walk.run.Settings, history: r.History, report: r, others: update.others,
	}
	r.Status, err = s.refresh(ctx, r.Run.Inventory, current, false)
	return err
}

// RefreshIfOverlapped works out a site's status again if another of its runs has ended since a run started.
// Neither may have seen all that the other has stored. The run must be saved first, so that one of them notices.
func (s *Store) RefreshIfOverlapped(ctx context.Context, run report.Run) error {
	others, err := scalar[uint64](ctx, s.conn, `
		SELECT count()
		FROM run_log
		WHERE inventory = $1 AND state = 'done' AND run_id != $2 AND toUnixTimestamp64Milli(finished_at) >= $3`,
		run.Inventory, run.ID, run.StartedAt.UnixMilli())
	if err != nil || others == 0 {
		return err
	}
	_, err = s.refresh(ctx, run.Inventory, nil, true)
	return err
}

// RefreshHosts adds newly loaded logs and exports to the inventories of some hosts.
func (s *Store) RefreshHosts(ctx context.Context, hosts ...string) error {
	sites, err := collect[statusRow](ctx, s.conn, `SELECT DISTINCT site FROM status_rows`)
	for _, row := range sites {
		isOwn := func(host string) bool { return logsKeyOf(host) == logsKeyOf(row.Site) }
		if err == nil && slices.ContainsFunc(hosts, isOwn) {
			err = s.Refresh(ctx, row.Site)
		}
	}
	return err
}

// refresh stores a status for each of a site's names, and returns the one that goes best with the current run.
// Current is nil unless a run that is not saved yet is being scored.
func (s *Store) refresh(ctx context.Context, site string, current *siteRun, rekey bool) (*report.Status, error) {
	runs, err := s.latestRuns(ctx, site, current)
	if err != nil || len(runs) == 0 {
		return nil, err
	}
	robots, err := s.lastReadRobots(ctx, site, cmp.Or(current, runs[0]).Run)
	if err != nil {
		return nil, err
	}
	return s.saveStatuses(ctx, site, runs, robots, current, rekey)
}

func (s *Store) saveStatuses(
	ctx context.Context, site string, runs []*siteRun, robots []*pb.RobotsSnapshot, current *siteRun, rekey bool,
) (best *report.Status, err error) {
	now := time.Now().UTC().Truncate(time.Millisecond)
	in := aggregate.StatusInput{Robots: robots, Now: now}
	if in.Acceptances, err = s.Acceptances(ctx, site); err != nil {
		return nil, err
	}
	owners := ownersAmong(runs)
	former, err := s.takeCensus(ctx, site, runs, owners, in, current, rekey)
	if err != nil {
		return nil, err
	}
	if err := s.releaseTargets(ctx, site, former, runs[0].StartedAt); err != nil {
		return nil, err
	}
	if len(former.Outdated) > 0 {
		if current != nil {
			current.others = nil // it has counted the checks that are now gone
		}
		if _, err := s.takeCensus(ctx, site, runs, owners, in, current, rekey); err != nil {
			return nil, err
		}
	}
	var rows []statusRow
	for _, owner := range owners {
		if err := s.addOwner(ctx, &in, site, owner); err != nil {
			return nil, err
		}
		whole := aggregate.Status(builtin.Rules(), in)
		status := whole.Status
		last := lastRunOf(owner, runs, current)
		status.Name, status.Run, status.At = owner.Name, last.ID, now
		status.Rechecked = slices.ContainsFunc(runs, func(run *siteRun) bool {
			return run.Recheck != nil && run.StartedAt.After(last.StartedAt)
		})
		if status.Rechecked && in.Last != nil && in.Last.Run == status.Run {
			// A recheck has taken the place of some of the run's checks.
			status.CheckedInRun, status.NewInRun = in.Last.CheckedInRun, in.Last.NewInRun
		}
		_, status.Variant, _ = strings.Cut(site, " ")
		// A site that is only watched has no run, and its new articles alone give it no score.
		isAsScored := owner.ID == status.Run && !status.Rechecked && owner.hadAcceptancesOf(status)
		if status.IsFromOneRun() && isAsScored || owner.ID == "" {
			status.Scores = owner.report.Scores // the same, but for which page of a template comes first
		}
		if best == nil || current != nil && owner.Name == current.Name {
			best = status
		}
		row, err := newStatusRow(site, whole, owner.Swept)
		if err != nil {
			return nil, err
		}
		rows = append(rows, row)
		if err := s.saveCells(ctx, row, whole, owner.census.RotatedAt()); err != nil {
			return nil, err
		}
	}
	return best, insert(ctx, s.conn, "status_rows", rows)
}

// addOwner completes the input with what belongs to one of a site's names.
func (s *Store) addOwner(ctx context.Context, in *aggregate.StatusInput, site string, owner *siteRun) (err error) {
	if owner.report == nil {
		if owner.report, err = s.Report(ctx, owner.ID); err != nil {
			return err
		}
	}
	in.Settings, in.Report, in.Refusals = owner.settings, owner.report, nil
	in.Census, in.FirstChecks = owner.census, int(owner.rotation.GetFirstChecks())
	if in.Results, err = readResults(ctx, s.conn, site, in.Census.ResultIDs()); err != nil {
		return err
	}
	if in.Visits, err = s.visitCounts(ctx, site, in.Now, in.Census.RotatedAt()); err != nil {
		return err
	}
	if len(in.Visits) > 0 {
		joined, err := s.traffic(ctx, latestJoin("$1"), owner.ID)
		if err != nil {
			return err
		} else if joined != nil {
			in.Refusals = joined.RefusalEvidence
		}
	}
	in.Last, err = s.lastStatus(ctx, site, owner.Name)
	return err
}

// Refresh works out a site's status again.
func (s *Store) Refresh(ctx context.Context, site string) error {
	_, err := s.refresh(Streaming(ctx), site, nil, false)
	return err
}

// takeCensus counts a site's URLs for each owner. Outside a run, it first adds those from new logs and exports.
func (s *Store) takeCensus(
	ctx context.Context, site string, runs, owners []*siteRun, in aggregate.StatusInput, current *siteRun, rekey bool,
) (former inventory.FormerTargets, err error) {
	for _, owner := range owners {
		owner.rotation = lastSampleOf(owner, runs)
		rotatedAt := owner.rotation.GetSampledAt().AsTime()
		owner.census = inventory.NewCensus(lastRunOf(owner, runs, current).ID, in.Now, rotatedAt)
	}
	latest := runs[0]
	// A list reads no sitemaps, and so drops none.
	settings := &pb.Settings{
		StartUrl: latest.StartURL, NamedUrl: latest.NamedURL, Limits: latest.settings.Limits, ListOnly: true,
	}
	w := &walk{conn: s.conn, site: site, run: inventory.Run{StartedAt: latest.StartedAt, Settings: settings}}
	for _, a := range in.Acceptances {
		patterns := inventory.PatternsInUse(&pb.Settings{Expect: a.Expectations()}, nil)
		w.run.OtherPatterns = append(w.run.OtherPatterns, patterns...)
	}
	for _, snapshot := range in.Robots {
		w.run.Files = append(w.run.Files, &pb.StageResult{Robots: snapshot})
	}
	if current == nil {
		w.outsideSince = &latest.StartedAt
	}
	history := &pb.SiteHistory{Patterns: latest.history.GetPatterns()}
	for _, run := range runs {
		history.HasSubdomains = history.HasSubdomains || run.history.GetHasSubdomains() || run.settings.IncludeSubdomains
		w.run.OtherPatterns = append(w.run.OtherPatterns, inventory.PatternsInUse(run.settings, nil)...)
	}
	if err := w.open(ctx, history); err != nil {
		return former, err
	}
	w.reader.Rekey = w.reader.Rekey || rekey
	w.run.ID = cmp.Or(current, latest).ID
	// The run has just counted all but its own pages.
	isAlike := current == latest && current.Recheck == nil && len(owners) == 1 && current.others != nil &&
		owners[0].census.CanMerge(current.others)
	w.onlyAdmitted = isAlike && !w.reader.Rekey
	if w.onlyAdmitted {
		owners[0].census.Merge(current.others)
	}
	sources := newSourceWriter(s.conn, site)
	err = w.each(ctx, func(e *inventory.Entry) error {
		for _, owner := range owners {
			if e.Known {
				owner.census.Add(e)
			}
		}
		return sources.addChanged(ctx, e)
	})
	if err != nil {
		return former, err
	}
	for _, owner := range owners {
		former = owner.census.Finish() // all have counted the same URLs
	}
	return former, sources.flush(ctx)
}
