package store

import (
	"context"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/crawlsight/crawlsight/internal/analysis/aggregate"
	"github.com/crawlsight/crawlsight/internal/analysis/inventory"
	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/model/runconfig"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// A Past is what a site's earlier runs pass on to a run.
type Past struct {
	// History is nil for the site's first run.
	History *pb.SiteHistory
	// LastRun is when the last scored run started, and LastCrawl is the same for a run that was not given a list.
	LastRun, LastCrawl time.Time
}

// Past reads the site's last scored run before this one.
func (r RunRows) Past(ctx context.Context, settings *pb.Settings) (past Past, err error) {
	const query = `
		SELECT started_at, selection, history
		FROM run_log FINAL
		WHERE inventory = $1 AND state = 'done' AND toUnixTimestamp64Milli(started_at) < $2
		ORDER BY started_at DESC
		LIMIT 1 BY selection = $3`
	err = scan(ctx, r.conn, func(row *runRow) (err error) {
		if row.Selection != report.ListOnly {
			past.LastCrawl = row.StartedAt
		}
		if past.LastRun.IsZero() {
			past.LastRun = row.StartedAt
			past.History, err = decodeSiteHistory(row.History)
		}
		return err
	}, query, inventory.SiteID(settings), r.key.RunDate.UnixMilli(), report.ListOnly)
	if err == nil && past.History != nil {
		past.History.Rotation, err = r.lastRotation(ctx, settings)
	}
	return past, err
}

// lastRotation returns nil if no earlier run has had the same sweep and the same filters.
func (r RunRows) lastRotation(ctx context.Context, settings *pb.Settings) (rotation *pb.Rotation, err error) {
	const query = `
		SELECT history
		FROM run_log FINAL
		WHERE inventory = $1 AND state = 'done' AND toUnixTimestamp64Milli(started_at) < $2
			AND if(swept, name, '') = $3 AND (swept OR selection = $4)
		ORDER BY started_at DESC
		LIMIT 1`
	run := report.NewRun(r.key.RunID, r.key.RunDate, settings, report.Done)
	err = scan(ctx, r.conn, func(row *runRow) error {
		history, err := decodeSiteHistory(row.History)
		rotation = history.GetRotation()
		return err
	}, query, run.Inventory, run.StartedAt.UnixMilli(), settings.SiteName, run.Selection)
	return rotation, err
}

func decodeSiteHistory(encoded []byte) (*pb.SiteHistory, error) {
	result := &pb.StageResult{}
	err := proto.Unmarshal(encoded, result)
	return result.SiteHistory, err
}

// newWalk returns a walk that adds what the run has found so far.
func (r RunRows) newWalk(evidence aggregate.Evidence, past Past) *walk {
	return &walk{
		conn: r.conn,
		site: inventory.SiteID(evidence.Settings),
		run: inventory.Run{
			ID:              r.key.RunID,
			StartedAt:       r.key.RunDate,
			Settings:        evidence.Settings,
			Files:           evidence.Files,
			SitemapsSkipped: evidence.SitemapsSkipped,
		},
		withRun:      true,
		outsideSince: &past.LastRun,
	}
}

// Planner offers every known URL to a planner. It changes nothing.
func (r RunRows) Planner(
	ctx context.Context, settings *pb.Settings, past Past, options inventory.PlanOptions,
) (*inventory.Planner, error) {
	evidence, err := r.filesAndSitemaps(ctx, settings)
	if err != nil {
		return nil, err
	}
	w := r.newWalk(evidence, past)
	if err := w.open(ctx, past.History); err != nil {
		return nil, err
	}
	planner := inventory.NewPlanner(options)
	return planner, w.each(ctx, func(e *inventory.Entry) error {
		planner.Add(e)
		return nil
	})
}

// BaselinePages returns up to limit pages of the run that a run is to be compared with, moved to the run's origin.
// It returns none if there is no such run.
func (s *Store) BaselinePages(ctx context.Context, run report.Run, baseline string, limit int) ([]string, error) {
	if baseline == runconfig.PreviousRun {
		previous, err := s.Previous(ctx, run)
		if err != nil {
			return nil, ignoreNoRun(err)
		}
		baseline = previous
	}
	before, err := s.Report(ctx, baseline)
	if err != nil {
		return nil, ignoreNoRun(err)
	}
	var urls []string
	err = scan(ctx, s.conn, func(row *verdictRow) error {
		if path, isOnOrigin := strings.CutPrefix(row.URL, before.Run.Site+"/"); isOnOrigin {
			row.URL = run.Site + "/" + path
		}
		urls = append(urls, row.URL)
		return nil
	}, `
		SELECT url
		FROM verdicts FINAL
		WHERE run_id = $1 AND subject = 'page' AND answer != 0
		ORDER BY cityHash64(path(url), queryString(url)), url
		LIMIT $2`, baseline, limit)
	return urls, err
}
