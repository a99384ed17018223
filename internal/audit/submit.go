// Package audit is the client's side of a run: it submits one and follows it to its report.
// The services do the work, in this process or in others.
package audit

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/crawlsight/crawlsight/internal/bus"
	"github.com/crawlsight/crawlsight/internal/crawl"
	"github.com/crawlsight/crawlsight/internal/frontier"
	"github.com/crawlsight/crawlsight/internal/report"
	"github.com/crawlsight/crawlsight/internal/store"
	"github.com/crawlsight/crawlsight/internal/weburl"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

const seedsAtATime = 1000

// A Client reaches the broker and the database.
type Client struct {
	Bus   *bus.Bus
	Store *store.Store
}

// A Request is a site that has been approached, ready to be audited.
type Request struct {
	Settings *pb.Settings
	// Robots holds the robots.txt files that the approach has fetched.
	Robots []*pb.RobotsSnapshot
	// List holds the URLs of a run that is ListOnly.
	List []weburl.URL
}

// Submit creates a run and admits its first URLs. From then on any replica may take it up.
func (c Client) Submit(ctx context.Context, request Request) (*bus.Run, error) {
	now := time.Now().UTC()
	id := now.Format("20060102-150405-") + strings.ToLower(rand.Text()[:5])
	run, err := c.Bus.CreateRun(ctx, &pb.Run{Id: id, StartedAt: timestamppb.New(now), Settings: request.Settings})
	if err != nil {
		return nil, err
	}
	for _, snapshot := range request.Robots {
		if _, err := run.Robots(ctx, snapshot.Origin, func() (*pb.RobotsSnapshot, error) { return snapshot, nil }); err != nil {
			return nil, err
		}
	}
	start := crawl.NewScope(request.Settings).Start()
	if err := run.OfferOrigin(ctx, start.Origin()); err != nil {
		return nil, err
	}
	entrance := frontier.New(run)
	for leads := range slices.Chunk(seeds(request, start), seedsAtATime) {
		if _, err := entrance.Admit(ctx, leads); err != nil {
			return nil, err
		}
	}
	if err := c.Record(ctx, run, report.Crawling); err != nil {
		return nil, err
	}
	return run, run.Advance(ctx, pb.RunState_RUN_STATE_SEEDING)
}

func seeds(request Request, start weburl.URL) []frontier.Lead {
	if !request.Settings.ListOnly {
		return []frontier.Lead{{URL: start, Source: pb.Source_SOURCE_START}}
	}
	leads := make([]frontier.Lead, len(request.List))
	for i, u := range request.List {
		leads[i] = frontier.Lead{URL: u, Source: pb.Source_SOURCE_LIST}
	}
	return leads
}

// Record stores the state of a run that is not done.
func (c Client) Record(ctx context.Context, run *bus.Run, state report.State) error {
	record := report.NewRun(run.ID, run.StartedAt, run.Settings, state)
	counting, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	if urls, err := run.URLs(counting); err == nil { // the broker may be why the run has stopped
		record.Pages = urls.Admitted
	}
	return c.Store.SaveRun(ctx, &report.Report{Run: record}, run.Settings.Crawlers)
}
