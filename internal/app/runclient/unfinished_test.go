package runclient_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/app/runclient"
	"github.com/crawlsight/crawlsight/internal/bus"
	"github.com/crawlsight/crawlsight/internal/testenv"
	"github.com/crawlsight/crawlsight/internal/testenv/testbus"
	"github.com/crawlsight/crawlsight/internal/testenv/testdb"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

func TestMain(m *testing.M) { testdb.Main(m) }

func TestOnlyARunThatIsReplacedOrOldIsCancelled(t *testing.T) {
	client := runclient.Client{
		Bus:   testbus.Connect(t, testbus.Broker(t)),
		Store: testdb.Store(t, testdb.EmptyDatabase(t)),
	}
	nightly, quick := testenv.Settings("https://example.com/"), testenv.Settings("https://example.com/")
	quick.Limits.Pages = 1
	stopped, live := testbus.Run(t, client.Bus, nightly), testbus.Run(t, client.Bus, nightly)
	otherSite := testbus.Run(t, client.Bus, testenv.Settings("https://example.org/"))
	story := &pb.PageFetched{Facts: &pb.PageFacts{}, IsStory: true, Passages: []*pb.Passage{{Words: 60}}}
	emitted := []*pb.FindingsEmitted{{Results: []*pb.StageResult{{Page: story}}}}
	for _, run := range []*bus.Run{stopped, live, otherSite} {
		if err := client.Store.Run(run.ID, run.StartedAt).Insert(t.Context(), emitted); err != nil {
			t.Fatal(err)
		}
	}
	testenv.Background(t, func(ctx context.Context) error {
		return bus.Consume(ctx, live, bus.SitemapsToRead, bus.Handler[*pb.SitemapDiscovered]{Workers: 1})
	})
	testenv.Await(t, "a worker", func() bool {
		hasWorkers, _ := live.HasWorkers(t.Context())
		return hasWorkers
	})

	for _, tt := range []struct {
		settings *pb.Settings
		after    time.Duration
		want     []string
	}{
		{nightly, 0, nil},
		{quick, 24 * time.Hour, nil},
		{nightly, 24 * time.Hour, []string{stopped.ID}},
		{quick, 8 * 24 * time.Hour, []string{otherSite.ID}},
	} {
		got, err := client.CancelAbandoned(t.Context(), tt.settings, time.Now().Add(tt.after))
		if err != nil || !slices.Equal(got, tt.want) {
			t.Errorf("after %s: cancelled %v, want %v (%v)", tt.after, got, tt.want, err)
		}
	}
	if got := testdb.SQL(t, client.Store, "SELECT count() FROM runs WHERE state = 'cancelled'"); got != "2" {
		t.Errorf("%s runs are recorded as cancelled", got)
	}
	if got := testdb.SQL(t, client.Store, "SELECT run_id FROM passage_rows"); got != live.ID {
		t.Errorf("the passages of %q are left, and only those of %s are needed", got, live.ID)
	}
}

func TestAnUnfinishedRunOnAnotherBrokerIsFound(t *testing.T) {
	db := testdb.Store(t, testdb.EmptyDatabase(t))
	first := runclient.Client{Bus: testbus.Connect(t, testbus.Broker(t)), Store: db}
	second := runclient.Client{Bus: testbus.Connect(t, testbus.Broker(t)), Store: db}
	run := testbus.Run(t, first.Bus, testenv.Settings("https://example.com/"))
	for _, test := range []struct {
		name       string
		state      report.State
		client     runclient.Client
		host, want string
	}{
		{"another broker", report.Interrupted, second, "example.com", run.ID},
		{"its own broker", report.Interrupted, first, "example.com", ""},
		{"another site", report.Interrupted, second, "example.org", ""},
		{"a cancelled run", report.Cancelled, second, "example.com", ""},
	} {
		if err := first.Record(t.Context(), run, test.state); err != nil {
			t.Fatal(err)
		}
		if got, err := test.client.UnfinishedElsewhere(t.Context(), test.host); got != test.want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", test.name, got, err, test.want)
		}
	}
}
