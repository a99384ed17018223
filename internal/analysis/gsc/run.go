package gsc

import (
	"context"
	"slices"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/fetchrules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/georules"
	"github.com/crawlsight/crawlsight/internal/model/httpstatus"
	"github.com/crawlsight/crawlsight/internal/model/robotspolicy"
	"github.com/crawlsight/crawlsight/pkg/bots"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// A Store holds scored runs and imported exports.
type Store interface {
	RobotsSnapshots(ctx context.Context, runID string) ([]*pb.RobotsSnapshot, error)
	// Impressions returns the latest export imported by asOf for the hosts of some origins, or nil.
	Impressions(ctx context.Context, origins []string, asOf time.Time) (*Export, error)
	// Redirects maps each URL of a run that redirects to its target.
	Redirects(ctx context.Context, runID string) (map[string]string, error)
	// ShownPages calls visit for at least the run's pages that are in an export or are the target of a redirect.
	ShownPages(ctx context.Context, runID string, visit func(url string, status int, results []rules.Result)) error
}

// JoinRun compares the latest export imported by asOf with a run that is already scored.
// It returns nil if there is no export for the run's hosts.
func JoinRun(ctx context.Context, store Store, runID string, asOf time.Time) (*georules.Impressions, error) {
	snapshots, err := store.RobotsSnapshots(ctx, runID)
	if err != nil {
		return nil, err
	}
	policies := map[string]*robotspolicy.Policy{}
	var origins []string
	for _, snapshot := range snapshots {
		policies[snapshot.Origin] = robotspolicy.NewPolicy(snapshot, bots.Builtin().Bots)
		origins = append(origins, snapshot.Origin)
	}
	export, err := store.Impressions(ctx, origins, asOf)
	if export == nil || err != nil {
		return nil, err
	}
	redirects, err := store.Redirects(ctx, runID)
	if err != nil {
		return nil, err
	}
	join := NewJoin(*export, func(from string) string { return redirects[from] })
	err = store.ShownPages(ctx, runID, func(url string, status int, results []rules.Result) {
		refused := slices.ContainsFunc(results, func(r rules.Result) bool { return r.Rule == fetchrules.Blocked.ID })
		responseKnown := status != 0 && !httpstatus.IsDenial(status) && !refused
		join.Page(url, status, responseKnown, results)
	})
	if err != nil {
		return nil, err
	}
	return join.Close(policies, func(georules.BlockedPage) {}), nil
}
