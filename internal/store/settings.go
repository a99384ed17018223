package store

import (
	"context"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/crawlsight/crawlsight/internal/analysis/logjoin"
	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/model/robotspolicy"
	"github.com/crawlsight/crawlsight/internal/model/runconfig"
	"github.com/crawlsight/crawlsight/pkg/bots"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// encodeSettings keeps the settings that are needed after a run has ended. None of them is secret.
func encodeSettings(s *pb.Settings) ([]byte, error) {
	kept := logjoin.NeededSettings(s)
	kept.Include, kept.Exclude, kept.IgnoreRobots = s.GetInclude(), s.GetExclude(), s.GetIgnoreRobots()
	kept.IncludeSubdomains = s.GetIncludeSubdomains()
	// A recheck needs these, to be as polite as the run and to find what it found.
	kept.Rate, kept.Concurrency, kept.ProbeAgents = s.GetRate(), s.GetConcurrency(), s.GetProbeAgents()
	kept.Extract, kept.KeepHeaders = s.GetExtract(), s.GetKeepHeaders()
	return proto.Marshal(kept)
}

// settings returns what a run's row has of its settings, and the defaults if it has none stored.
func (row *runRow) settings() (*pb.Settings, error) {
	settings := runconfig.Defaults()
	robotspolicy.SetTable(settings, bots.Builtin())
	if row.Settings != "" {
		if err := proto.Unmarshal([]byte(row.Settings), settings); err != nil {
			return nil, err
		}
	}
	settings.StartUrl, settings.NamedUrl, settings.Environment = row.StartURL, row.NamedURL, row.Environment
	settings.ListOnly = row.Selection == report.ListOnly
	settings.IncludeSubdomains = settings.IncludeSubdomains || strings.HasPrefix(row.Selection, "--include-subdomains")
	if row.Swept {
		settings.SiteName = row.Name
	}
	return settings, nil
}

// RunSettings returns a run's settings, without its secrets and its choice of checks.
// It returns the defaults if there is no such run.
func (s *Store) RunSettings(ctx context.Context, runID string) (*pb.Settings, error) {
	rows, err := collect[runRow](ctx, s.conn, `SELECT `+runFields+`, terms FROM run_log FINAL WHERE run_id = $1`, runID)
	if err != nil {
		return nil, err
	}
	return append(rows, runRow{})[0].settings()
}

// SiteHistory returns what a run has passed on to its site's next run, or nil.
func (s *Store) SiteHistory(ctx context.Context, runID string) (history *pb.SiteHistory, err error) {
	err = scan(ctx, s.conn, func(row *runRow) (err error) {
		history, err = decodeSiteHistory(row.History)
		return err
	}, `SELECT history FROM run_log FINAL WHERE run_id = $1`, runID)
	return history, err
}
