package bus_test

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/zap"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/crawlsight/crawlsight/internal/base/retry"
	"github.com/crawlsight/crawlsight/internal/bus"
	"github.com/crawlsight/crawlsight/internal/testenv"
	"github.com/crawlsight/crawlsight/internal/testenv/testbus"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// The broker is waited for without end, so an error shows that a limit has failed at once.
func TestALimitThatAllowsNoMoreRunsIsNamedAtOnce(t *testing.T) {
	for limits, c := range map[string]struct {
		runs int
		want string
	}{
		"max_streams: 16":   {0, "max_streams is 16, and one run needs 17"},
		"max_streams: 29":   {1, "max_streams of 29 is reached"},
		"max_streams: 30":   {2, "max_streams of 30 is reached"},
		"max_consumers: 2":  {0, "max_consumers is 2"},
		"max_consumers: 50": {0, "lower --max-hosts to 50"},

		"max_bytes_required: true, max_file: 8MB":   {0, "max_file"},
		"max_bytes_required: true, max_file: 100MB": {1, "max_file"},
	} {
		t.Run(limits, func(t *testing.T) {
			t.Parallel()
			url := testbus.LimitedBroker(t, limits).ClientURL()
			b, err := bus.Connect(t.Context(), bus.Options{URL: url, RetryTimeout: retry.Forever, Log: zap.NewNop()})
			settings := testenv.Settings("https://example.com/")
			settings.IncludeSubdomains, settings.RetryFor = true, durationpb.New(time.Minute)
			if err == nil {
				defer b.Close()
				for err == nil {
					_, err = b.CreateRun(t.Context(), &pb.Run{Id: rand.Text(), StartedAt: timestamppb.Now(), Settings: settings})
				}
				if runs, _ := b.Runs(t.Context()); len(runs) != c.runs || c.runs > 0 && b.MaxRuns(9) != c.runs {
					t.Errorf("the broker has %d runs, and claims room for %d", len(runs), b.MaxRuns(9))
				}
			}
			if !bus.IsLimitError(err) || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestStreamsGrowWhereTheyNeedASizeAndNoURLIsLost(t *testing.T) {
	t.Parallel()
	b := testbus.Connect(t, testbus.LimitedBroker(t, "max_bytes_required: true, disk_max_stream_bytes: 12MB"))
	settings := testenv.Settings("https://example.com/")
	settings.Limits.Pages = 0
	run := testbus.Run(t, b, settings)
	offers := func(from, until int) (offers []bus.Offer) {
		for i := from; i < until; i++ {
			offers = append(offers, bus.Offer{Host: "a", Found: &pb.UrlDiscovered{Url: fmt.Sprintf("a/%020000d", i)}})
		}
		return offers
	}
	admissions, err := run.OfferURLs(t.Context(), offers(0, 500))
	if err != nil || !slices.Equal(slices.Compact(admissions), []bus.Admission{bus.Stored}) {
		t.Fatalf("10 MB of URLs got %v, %v", admissions, err)
	}
	for i := range 20 {
		stored := &pb.SitemapCopy{Url: fmt.Sprintf("%0300000d", i)}
		if err := run.SaveSitemapCopy(t.Context(), stored); err != nil {
			t.Fatal(err)
		}
	}
	_, err = run.OfferURLs(t.Context(), offers(500, 700))
	if !strings.Contains(fmt.Sprint(err), "disk_max_stream_bytes") {
		t.Errorf("past the limit, got %v", err)
	}
}

func TestHostsTakeTurnsWhereConsumersAreFew(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	limiter := testbus.Connect(t, testbus.LimitedBroker(t, "max_consumers: 3, max_ack_pending: 2")).Limiter()
	for host := range 4 {
		release, err := limiter.Acquire(t.Context(), fmt.Sprint("host-", host), 4, true)
		if err != nil {
			t.Fatal(err)
		}
		release()
	}
}
