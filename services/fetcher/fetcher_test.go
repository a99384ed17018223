package fetcher_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/crawlsight/crawlsight/internal/bus"
	"github.com/crawlsight/crawlsight/internal/testenv/testrun"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
	"github.com/crawlsight/crawlsight/services/fetcher"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func service(ctx context.Context, b *bus.Bus) error {
	return fetcher.Run(ctx, fetcher.Deps{Bus: b, Limiter: b.Limiter()})
}

func newRun(t *testing.T, site string) *testrun.Run {
	t.Helper()
	run := testrun.New(t, testrun.Config{
		State:    pb.RunState_RUN_STATE_CRAWLING,
		Site:     site,
		Settings: func(s *pb.Settings) { s.RetryFor = durationpb.New(time.Hour) },
	})
	run.StoreRobots("User-agent: *\nDisallow: /disallowed")
	return run
}

func admit(t *testing.T, run *testrun.Run, path string) {
	t.Helper()
	_, err := run.OfferURLs(t.Context(), []bus.Offer{{
		Host:  run.Site.Listener.Addr().String(),
		Found: &pb.UrlDiscovered{Url: run.URL(path), Source: pb.Source_SOURCE_START},
	}})
	run.Must(err)
}

// deferFetch queues a retry of a 503 whose delay has already passed.
func deferFetch(t *testing.T, run *testrun.Run, path string, delay time.Duration) {
	t.Helper()
	run.Must(run.DeferFetch(t.Context(), &pb.FetchDeferred{
		Delay: durationpb.New(delay),
		Failure: &pb.PageFetched{
			Discovered: &pb.UrlDiscovered{Url: run.URL(path), Source: pb.Source_SOURCE_START},
			Outcome:    pb.Outcome_OUTCOME_FETCHED,
			Status:     503,
			FetchedAt:  timestamppb.New(time.Now().Add(-delay)),
			Backoffs:   []*pb.Backoff{{Cause: pb.BackoffCause_BACKOFF_CAUSE_REFUSAL}},
		},
	}))
}

// takePages returns the next n pages by their paths.
func takePages(run *testrun.Run, n int) map[string]*pb.PageFetched {
	pages := map[string]*pb.PageFetched{}
	for _, page := range testrun.Take[*pb.PageFetched](run, bus.PagesForEligibility, n) {
		pages[strings.TrimPrefix(page.Discovered.Url, run.Site.URL)] = page
	}
	return pages
}

func TestPublishesAPageAndAdmitsItsLinks(t *testing.T) {
	t.Parallel()
	run := newRun(t, `
-- /
<title>Home</title><a href="/old">old</a> <a href="/disallowed">disallowed</a> <a href="/a/a/a/a/">trap</a>
-- /old 301 | Location: /new
-- /new`)
	admit(t, run, "/")
	run.Start(service)

	pages := takePages(run, 4)
	if home := pages["/"]; home.GetFacts().GetTitle() != "Home" || len(home.GetTraps()) != 1 {
		t.Errorf("want the home page with its title and one trap, got %v", home)
	}
	for path, want := range map[string]struct {
		outcome  pb.Outcome
		source   pb.Source
		referrer string
	}{
		"/old":        {pb.Outcome_OUTCOME_REDIRECTED, pb.Source_SOURCE_LINK, "/"},
		"/new":        {pb.Outcome_OUTCOME_FETCHED, pb.Source_SOURCE_REDIRECT, "/old"},
		"/disallowed": {pb.Outcome_OUTCOME_DISALLOWED, pb.Source_SOURCE_LINK, "/"},
	} {
		page := pages[path]
		found := page.GetDiscovered()
		isFoundRight := found.GetSource() == want.source && found.GetReferrer() == run.URL(want.referrer)
		if page.GetOutcome() != want.outcome || !isFoundRight {
			t.Errorf("%s: got %v from %v, want %+v", path, page.GetOutcome(), found, want)
		}
	}
	run.AwaitBacklog("fetcher", "url.discovered", 0)
	run.WantRequests("/", 3)
}

// Cancelling the run saves the test from waiting for the retry.
func TestDefersA503AndPublishesItIfTheRunStopsFirst(t *testing.T) {
	t.Parallel()
	run := newRun(t, "-- /busy 503")
	admit(t, run, "/busy")
	run.Start(service)

	run.AwaitBacklog("fetcher", "fetch.deferred", 1)
	run.AwaitBacklog("fetcher", "url.discovered", 0)
	if run.Backlog("eligibility", "page.fetched") != 0 {
		t.Error("the page was published before its retry")
	}
	run.Cancel()
	if page := takePages(run, 1)["/busy"]; page.GetStatus() != 503 {
		t.Errorf("want the 503, got %v", page)
	}
}

func TestPublishesARetryWithTheEarlierBackoffs(t *testing.T) {
	t.Parallel()
	run := newRun(t, "-- /recovered\n<a href=/next>next</a>\n-- /next")
	deferFetch(t, run, "/recovered", time.Second)
	run.Start(service)

	pages := takePages(run, 2)
	if page := pages["/recovered"]; page.GetStatus() != 200 || len(page.GetBackoffs()) != 1 {
		t.Errorf("want a 200 with one backoff, got %v", page)
	}
	if pages["/next"] == nil {
		t.Error("the link on the retried page was not followed")
	}
}

func TestPublishesTheFailureOfTheLastRetry(t *testing.T) {
	t.Parallel()
	run := newRun(t, "-- /broken 500")
	deferFetch(t, run, "/broken", run.Settings.RetryFor.AsDuration())
	run.Start(service)

	if page := takePages(run, 1)["/broken"]; page.GetStatus() != 500 {
		t.Errorf("want the retry's 500, got %v", page)
	}
	run.WantRequests("/broken", 1)
}

func TestGivesUpOnAURLThatItKeepsFailingAt(t *testing.T) {
	t.Parallel()
	run := newRun(t, "")
	_, err := run.OfferURLs(t.Context(), []bus.Offer{{Host: "127.0.0.1", Found: &pb.UrlDiscovered{Url: "not a URL"}}})
	run.Must(err)
	run.Start(service)

	page := takePages(run, 1)["not a URL"]
	if page.GetOutcome() != pb.Outcome_OUTCOME_NOT_REACHED || page.GetReason() != testrun.ExhaustedReason {
		t.Errorf("got %v", page)
	}
}

func TestRequestsNothingOnceTheRunIsStopped(t *testing.T) {
	t.Parallel()
	run := newRun(t, "-- /page\n-- /busy")
	admit(t, run, "/page")
	deferFetch(t, run, "/busy", time.Second)
	run.Cancel()
	run.Start(service)

	pages := takePages(run, 2)
	page := pages["/page"]
	if page.GetOutcome() != pb.Outcome_OUTCOME_NOT_REACHED || page.GetReason() != testrun.CancelledReason {
		t.Errorf("want the new URL as not reached, got %v", page)
	}
	if pages["/busy"].GetStatus() != 503 {
		t.Errorf("want the deferred URL's last failure, got %v", pages["/busy"])
	}
	run.WantRequests("/", 0)
}

func TestTheNextReplicaRepeatsAnInterruptedFetch(t *testing.T) {
	t.Parallel()
	run := newRun(t, "-- /page")
	awaitRequest := run.HangOnce("/page")
	admit(t, run, "/page")
	stop := run.Start(service)
	awaitRequest()
	stop()

	run.Start(service)
	if page := takePages(run, 1)["/page"]; page.GetStatus() != 200 {
		t.Errorf("got %v", page)
	}
	run.WantRequests("/page", 2)
}

// A crash can come between a target's admission and its offer to the queue that goes first.
func TestFetchesATargetThatIsOnlyInItsHostsQueue(t *testing.T) {
	t.Parallel()
	run := testrun.New(t, testrun.Config{
		State:    pb.RunState_RUN_STATE_CRAWLING,
		Site:     "-- /new",
		Settings: func(s *pb.Settings) { s.Deadline = durationpb.New(time.Hour) },
	})
	run.StoreRobots("")
	run.TargetsFirst = false // only for this offer; the service reads the run's record
	_, err := run.OfferURLs(t.Context(), []bus.Offer{{
		Host:  run.Site.Listener.Addr().String(),
		Found: &pb.UrlDiscovered{Url: run.URL("/new"), Source: pb.Source_SOURCE_REDIRECT, Referrer: run.URL("/old")},
	}})
	run.Must(err)
	run.Start(service)

	if page := takePages(run, 1)["/new"]; page.GetStatus() != 200 {
		t.Errorf("want the page, got %v", page)
	}
	run.WantRequests("/new", 1)
}
