package store

import (
	"context"
	"strings"

	"github.com/crawlsight/crawlsight/internal/base/enum"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// A RobotsFile is one origin's robots.txt, as a run saw it.
type RobotsFile struct {
	URL    string `ch:"url"`
	State  string `ch:"state"`
	Reason string `ch:"reason"`
	Body   string `ch:"body"`
}

// RobotsFileOf returns a snapshot as it would be stored.
func RobotsFileOf(s *pb.RobotsSnapshot) RobotsFile {
	return RobotsFile{s.Origin + "/robots.txt", enum.RobotsStates.Name(s.State), s.Reason, string(s.Body)}
}

// Known reports whether the run saw what real crawlers get: the file, or that there is no file.
func (f RobotsFile) Known() bool {
	state := enum.RobotsStates.Value(f.State)
	return state == pb.RobotsState_ROBOTS_STATE_READ || state == pb.RobotsState_ROBOTS_STATE_MISSING
}

type robotsRow struct {
	runKey
	RobotsFile
}

// RobotsFiles returns a run's robots.txt files, sorted by URL.
func (s *Store) RobotsFiles(ctx context.Context, runID string) ([]RobotsFile, error) {
	const query = `SELECT url, state, reason, body FROM robots_log FINAL WHERE run_id = $1 ORDER BY url`
	return collect[RobotsFile](ctx, s.conn, query, runID)
}

// RobotsSnapshots is like RobotsFiles, but returns the files in the form that the rules read.
func (s *Store) RobotsSnapshots(ctx context.Context, runID string) ([]*pb.RobotsSnapshot, error) {
	files, err := s.RobotsFiles(ctx, runID)
	return column(files, RobotsFile.snapshot), err
}

func (f RobotsFile) snapshot() *pb.RobotsSnapshot {
	return &pb.RobotsSnapshot{
		Origin: strings.TrimSuffix(f.URL, "/robots.txt"),
		State:  enum.RobotsStates.Value(f.State),
		Reason: f.Reason,
		Body:   []byte(f.Body),
	}
}
