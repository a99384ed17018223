package store

import (
	"context"
	"slices"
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

// Past reads the site's last scored run before this one. The rotation is from the last run that has had the same
// sweep and the same filters, and is nil if none has.
func (r RunRows) Past(ctx context.Context, settings *pb.Settings) (past Past, err error) {
	type row struct {
		runRow
		IsAlike bool `ch:"is_alike"`
	}
	const query = `
		SELECT started_at, selection, history, toBool(if(swept, name, '') = $3 AND (swept OR selection = $4)) AS is_alike
		FROM run_log FINAL
		PREWHERE inventory = $1
		WHERE state = 'done' AND toUnixTimestamp64Milli(started_at) < $2
		ORDER BY started_at DESC
		LIMIT 1 BY selection = $5, is_alike`
	run := report.NewRun(r.key.RunID, r.key.RunDate, settings, report.Done)
	rows, err := collect[row](ctx, r.conn, query,
		run.Inventory, run.StartedAt.UnixMilli(), settings.SiteName, run.Selection, report.ListOnly)
	if err != nil || len(rows) == 0 {
		return past, err
	}
	past.LastRun = rows[0].StartedAt
	if at := slices.IndexFunc(rows, func(r row) bool { return r.Selection != report.ListOnly }); at >= 0 {
		past.LastCrawl = rows[at].StartedAt
	}
	if past.History, err = decodeSiteHistory(rows[0].History); err != nil || past.History == nil {
		return past, err
	}
	var alike *pb.SiteHistory
	if at := slices.IndexFunc(rows, func(r row) bool { return r.IsAlike }); at >= 0 {
		alike, err = decodeSiteHistory(rows[at].History)
	}
	past.History.Rotation = alike.GetRotation()
	return past, err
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
	evidence, err := r.files(ctx, settings)
	if err != nil {
		return nil, err
	}
	evidence.SitemapsSkipped, err = scalar[bool](ctx, r.conn, `SELECT `+hasSkippedSitemaps, r.key.RunID)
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
