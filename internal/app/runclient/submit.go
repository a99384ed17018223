// Package runclient is the client's side of a run: it submits a run and follows it to its report.
// The services do the work, in this process or in others.
package runclient

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/crawlsight/crawlsight/internal/analysis/aggregate"
	"github.com/crawlsight/crawlsight/internal/analysis/inventory"
	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/bus"
	"github.com/crawlsight/crawlsight/internal/bus/frontier"
	"github.com/crawlsight/crawlsight/internal/model/urlscope"
	"github.com/crawlsight/crawlsight/internal/store"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

const (
	seedBatchSize       = 1000
	maxSitemapCopyBytes = 256 << 10
)

// A Client reaches the broker and the database.
type Client struct {
	Bus   *bus.Bus
	Store *store.Store
	// RetryTimeout is how long the database may be unavailable. Such outages go to Log, which may be nil.
	RetryTimeout time.Duration
	Log          *zap.Logger
}

// IsOverdue reports whether a run is past its deadline by more than grace.
func IsOverdue(run *bus.Run, grace time.Duration) bool {
	deadline, has := bus.Deadline(run.StartedAt, run.Settings)
	return has && time.Since(deadline) > grace
}

// A Request is a site that has passed its preflight, and is ready to be audited.
type Request struct {
	// ID and StartedAt are generated if they are unset. Submitting an ID again completes that run's submission.
	ID        string
	StartedAt time.Time
	Settings  *pb.Settings
	// Robots holds the robots.txt files that the preflight has fetched.
	Robots []*pb.RobotsSnapshot
	// List holds the URLs of a run that is ListOnly.
	List []weburl.URL
}

// Submit creates a run and admits its first URLs. From then on any replica may take it up.
func (c Client) Submit(ctx context.Context, request Request) (*bus.Run, error) {
	request.StartedAt = cmp.Or(request.StartedAt, time.Now())
	request.ID = cmp.Or(request.ID, NewID(request.StartedAt))
	settings, err := c.WithAcceptances(ctx, request.Settings)
	if err != nil {
		return nil, err
	}
	run, err := c.Bus.CreateRun(ctx, &pb.Run{
		Id:        request.ID,
		StartedAt: timestamppb.New(request.StartedAt),
		Settings:  settings,
	})
	if err != nil {
		return nil, err
	}
	for _, snapshot := range request.Robots {
		fetched := func() (*pb.RobotsSnapshot, error) { return snapshot, nil }
		if _, err := run.Robots(ctx, snapshot.Origin, fetched); err != nil {
			return nil, err
		}
	}
	if err := c.addSitemapCopies(ctx, run); err != nil {
		return nil, err
	}
	start := urlscope.New(run.Settings).Start()
	if err := run.OfferOrigin(ctx, start.Origin()); err != nil {
		return nil, err
	}
	admission := frontier.New(run.Settings, run)
	for links := range slices.Chunk(frontier.Seeds(run.Settings, request.List), seedBatchSize) {
		if err := admission.Admit(ctx, links); err != nil {
			return nil, err
		}
	}
	if err := c.Record(ctx, run, report.Crawling); err != nil {
		return nil, err
	}
	return run, run.Advance(ctx, pb.RunState_RUN_STATE_SEEDING)
}

// WithAcceptances adds to a site's settings the issues that its users have accepted.
func (c Client) WithAcceptances(ctx context.Context, settings *pb.Settings) (*pb.Settings, error) {
	var active []report.Acceptance
	err := c.withRetry(ctx, func() (err error) {
		active, err = c.Store.ActiveAcceptances(ctx, inventory.SiteID(settings))
		return err
	})
	return aggregate.WithAcceptances(settings, active), err
}

// addSitemapCopies tells the robots service, which has no database, which sitemaps it need not read again.
func (c Client) addSitemapCopies(ctx context.Context, run *bus.Run) error {
	if run.Settings.ListOnly {
		return nil
	}
	var files inventory.Sitemaps
	err := c.withRetry(ctx, func() (err error) {
		files, err = c.Store.Sitemaps(ctx, inventory.SiteID(run.Settings))
		return err
	})
	for _, file := range files {
		// A file that is too large for a message is read again.
		if err == nil && file.ReadWholeAt != nil && proto.Size(file) < maxSitemapCopyBytes {
			err = run.SaveSitemapCopy(ctx, file)
		}
	}
	return err
}

// NewID returns an id for a run that starts at a time. Ids sort by that time, to the second.
func NewID(start time.Time) string {
	return start.UTC().Format("20060102-150405-") + strings.ToLower(rand.Text()[:5])
}

// Submitted reports whether a run's submission has ended, whether it succeeded or failed.
func (c Client) Submitted(ctx context.Context, id string) (bool, error) {
	run, err := c.Bus.Run(ctx, id)
	if err == nil {
		var state pb.RunState
		if state, err = run.State(ctx); err == nil {
			return state > pb.RunState_RUN_STATE_SUBMITTING, nil
		}
	}
	if !errors.Is(err, bus.ErrNoRun) {
		return false, err
	}
	if _, err = c.Report(ctx, id); errors.Is(err, store.ErrNoRun) {
		return false, nil
	}
	return err == nil, err
}
