package test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/testenv"
	"github.com/crawlsight/crawlsight/internal/testenv/testdb"
	"github.com/crawlsight/crawlsight/internal/testenv/testsite"
)

func (u *user) detach(url string, args ...string) (id string) {
	u.t.Helper()
	return strings.TrimSpace(u.run(append([]string{"audit", url, "--detach"}, args...)...))
}

func (u *user) awaitSQL(query string, want ...string) {
	u.t.Helper()
	db := u.store()
	testenv.Await(u.t, fmt.Sprintf("%q from %s", want, query), func() bool {
		time.Sleep(100 * time.Millisecond) // a query is expensive
		return strings.ReplaceAll(testdb.SQL(u.t, db, query), "\t", " ") == strings.Join(want, "\n")
	})
}

// A concurrencyGauge records the peak number of requests in flight.
type concurrencyGauge struct {
	mu            sync.Mutex
	current, peak int
}

func (c *concurrencyGauge) wrap(handler http.HandlerFunc) http.HandlerFunc {
	add := func(n int) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.current += n
		c.peak = max(c.peak, c.current)
	}
	return func(w http.ResponseWriter, r *http.Request) {
		add(1)
		defer add(-1)
		handler(w, r)
	}
}

func TestHostLimitsHoldAcrossReplicasServicesAndRuns(t *testing.T) {
	u := newOperator(t).withBrowser().withProbes()
	const front = `-- /
{{article}}
<a href=/p/{1..30}>more</a>
-- /p/*
{{article}}<script>for (const n of [1, 2, 3, 4]) fetch('/data?' + n)</script>
-- /data`
	paced := newSite(t, front)
	narrow := newSite(t, front)
	stalled := newSite(t, front)
	stalled.Handle("/p/*", hang)
	var narrowLoad concurrencyGauge
	var refusedAt atomic.Pointer[time.Time]
	for _, path := range []string{"/p/*", "/data"} {
		serve := narrow.Handler(path)
		narrow.Handle(path, narrowLoad.wrap(func(w http.ResponseWriter, r *http.Request) {
			time.Sleep(30 * time.Millisecond)
			if r.URL.Path == "/p/9" && refusedAt.CompareAndSwap(nil, new(time.Now())) {
				w.Header().Set("Retry-After", "3")
				w.WriteHeader(http.StatusTooManyRequests)
				return
			}
			serve(w, r)
		}))
	}
	u.replicas(3, "fetcher")
	u.replicas(2, "renderer", "uadiff")
	u.replicas(1, "robots", "eligibility", "discovery", "scorer")

	u.detach(stalled.URL, "--timeout", "10m")
	testenv.Await(t, "one host to stall", func() bool { return len(stalled.Requests("/p/")) == 4 })
	var audits []*process
	for _, exclude := range []string{"/p/1$", "/p/2$"} {
		flags := []string{"--no-workers", "--exclude", exclude, "--ua", "GPTBot", "--max-render-sample", "3"}
		audits = append(audits,
			u.start(append([]string{"audit", paced.URL, "--rate", "20"}, flags...)...),
			u.start(append([]string{"audit", narrow.URL, "--concurrency", "2"}, flags...)...),
		)
	}
	for _, audit := range audits {
		audit.output(t)
	}

	if narrowLoad.peak != 2 || len(narrow.Requests("/data")) == 0 || len(stalled.Requests("/p/")) != 4 {
		t.Errorf("one host had %d requests at once, and the stalled one %d", narrowLoad.peak, len(stalled.Requests("/p/")))
	}
	// The first second is exempt, since requests may have been in flight when the 429 was sent.
	early := slices.IndexFunc(narrow.Requests("/"), func(r testsite.Request) bool {
		since := r.At.Sub(*refusedAt.Load())
		return since > time.Second && since < 3*time.Second
	})
	if early >= 0 {
		t.Errorf("%s came during the Retry-After", narrow.Requests("/")[early].URI)
	}
	// A request may arrive late, so any two seconds may have four extra requests that were in flight.
	log := paced.Requests("/")
	for i := range len(log) - 45 {
		if span := log[i+45].At.Sub(log[i].At); span < 2*time.Second {
			t.Fatalf("at 20 a second, 46 requests came within %s", span)
		}
	}
}

func TestADetachedRunCanBeFollowedAndCancelled(t *testing.T) {
	u := newOperator(t)
	s, _ := newStalledSite(t)
	id := u.detach(s.URL, "--timeout", "10m")
	follower := u.start("audit", s.URL, "--resume", "--no-workers")
	testenv.Await(t, "the follower to say what is missing", func() bool {
		return strings.Contains(follower.stderr.String(), "is working on the run")
	})

	workers := u.replicas(1, "all")[0]
	testenv.Await(t, "the crawl to be under way", func() bool { return len(s.Requests("/held")) > 0 })
	u.awaitSQL("SELECT count() FROM pages", "10")
	u.run("cancel", id)
	if status := follower.exitStatus(); status != 3 {
		t.Errorf("the follower exited with %d", status)
	}
	contains(t, follower.stderr.String(), "its state is cancelled")
	equal(t, "the run", u.sql("SELECT state, pages, (SELECT count() FROM scores) FROM runs"), "cancelled 11 0")
	equal(t, "what was left", u.sql("SELECT path(url), reason FROM pages WHERE outcome = 'not_reached'"),
		"/held the run was cancelled")
	u.fails(2, "its state is cancelled", "cancel", id)
	u.fails(2, "there is no run", "cancel", "no.such>run")

	workers.signal(syscall.SIGTERM)
	u.run("cancel", u.detach(s.URL))
	equal(t, "runs, the second with no service at all", u.sql("SELECT state FROM runs"), "cancelled", "cancelled")
}

func TestARunIsScoredOnThePagesFetchedByItsDeadline(t *testing.T) {
	u := newOperator(t)
	s, _ := newStalledSite(t)
	u.replicas(1, "fetcher", "robots", "eligibility", "discovery", "scorer")
	r := u.audit(s.URL, "--no-workers", "--deadline", "15s", "--timeout", "10m")
	if !r.Run.PastDeadline || !r.Run.Truncated || r.Run.State != report.Done || r.Scores.Search.Pages != 10 {
		t.Errorf("the run is %+v, with %d pages scored", r.Run, r.Scores.Search.Pages)
	}
	contains(t, u.run("report"), "stopped at its deadline", "1 not reached", "the run's deadline left no time for it")
	equal(t, "the view", u.sql("SELECT past_deadline FROM runs"), "true")
}

func TestADeadlineHoldsEvenWithoutARenderer(t *testing.T) {
	u := newOperator(t)
	s := newSite(t, withSitemap)
	u.replicas(1, "fetcher", "robots", "eligibility", "discovery", "scorer")
	r := u.audit(s.URL, "--no-workers", "--deadline", "15s", "--render", "sample")
	if !r.Run.PastDeadline || r.Rendering.Failed != 1 {
		t.Errorf("the run is %+v, and rendering %+v", r.Run, r.Rendering)
	}
}

func TestAServiceFinishesWorkInFlightOnSIGTERM(t *testing.T) {
	u := newOperator(t)
	s, release := newStalledSite(t)
	u.replicas(1, "robots", "eligibility", "discovery", "scorer")
	fetcher := u.replicas(1, "fetcher")[0]
	id := u.detach(s.URL, "--timeout", "10m")
	u.awaitSQL("SELECT count() FROM pages", "10")
	testenv.Await(t, "the metrics to show one page in flight", func() bool {
		return fetcher.metric(`crawlsight_queue_depth{queue="url.discovered",service="fetcher"}`) == "1"
	})
	_, queues := fetcher.get("/queues")
	fetched := fetcher.metric(`crawlsight_outcomes_total{of="page",outcome="fetched"}`)
	handled := fetcher.metric(`crawlsight_handling_seconds_count{.*}`)
	equal(t, "metrics", []string{fetched, handled, queues},
		"10", "10", "{\"fetcher\":1}\n")

	if err := fetcher.cmd.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	fetcher.await("/readyz", http.StatusServiceUnavailable).await("/healthz", http.StatusOK)
	release()
	if status := fetcher.signal(0); status != 0 || len(s.Requests("/p/1?after")) > 0 {
		t.Errorf("it exited with %d, or took more work", status)
	}
	u.env = append(u.env, "CRAWLSIGHT_LOG_LEVEL=debug")
	next := u.replicas(1, "fetcher")[0]
	u.awaitSQL("SELECT state, pages FROM runs", "done 12")
	if requests := len(s.Requests("/held")); requests != 1 {
		t.Errorf("the page in flight was requested %d times", requests)
	}
	for line := range strings.Lines(fetcher.log() + next.log()) {
		if !json.Valid([]byte(line)) {
			t.Errorf("a log line is not JSON: %s", line)
		}
	}
	contains(t, next.log(), fmt.Sprintf(`"msg":"visited","run":%q,"url":"%s/p/1?after"`, id, s.URL))
}

func TestAServiceWaitsForABrokerAndADatabaseThatAreDown(t *testing.T) {
	u := newUser(t)
	s := newSite(t, "-- /p/{1..3}")
	broker := u.natsCluster(1)[0]
	db := u.database()
	broker.signal(syscall.SIGKILL)
	if status := db.signal(syscall.SIGTERM); status != 0 {
		t.Errorf("db exited with %d", status)
	}
	all := u.daemon("service", "all").await("/healthz", http.StatusOK).await("/readyz", http.StatusServiceUnavailable)
	for _, down := range []*daemon{nil, broker, db} {
		if down == nil {
			broker.start()
			db.start()
		} else {
			down.signal(syscall.SIGKILL)
			all.await("/readyz", http.StatusServiceUnavailable).await("/healthz", http.StatusOK)
			down.start()
		}
		all.await("/readyz", http.StatusOK)
	}
	if r := u.audit(s.URL, "--no-workers"); r.Run.Pages != 4 {
		t.Errorf("the run is %+v", r.Run)
	}

	stalled, _ := newStalledSite(t)
	lost := u.detach(stalled.URL)
	broker.signal(syscall.SIGKILL)
	if err := os.RemoveAll(filepath.Join(u.dir, "nats0")); err != nil {
		t.Fatal(err)
	}
	broker.start()
	all.await("/readyz", http.StatusOK)
	u.run("cancel", lost)
	u.audit(s.URL, "--no-workers")
	equal(t, "runs, with the broker replaced under the second", u.sql("SELECT state FROM runs ORDER BY started_at"),
		"done",
		"cancelled",
		"done",
	)
}

func TestAHostWithARisingErrorRateIsSlowedAndThenPaused(t *testing.T) {
	u := newOperator(t)
	s := newSite(t, `-- /
<a href=/a/{1..19}>
<a href=/b/{1..61}>
-- /a/*
-- /b/*`)
	var tries sync.Map
	s.Handle("/b/*", func(w http.ResponseWriter, r *http.Request) {
		if _, again := tries.LoadOrStore(r.URL.Path, true); !again {
			w.WriteHeader(http.StatusBadGateway)
		}
		testsite.WriteHTML(w, testsite.Article)
	})
	output := u.run("audit", s.URL, "--host-pause", "2s", "--concurrency", "16")
	host := strings.TrimPrefix(s.URL, "http://")
	contains(t, output, host+" was slowed 2 times and paused 1 time, for up to 2.0s, because its error rate rose")
	log := s.Requests("/b/")
	longest := time.Duration(0)
	for i := range len(log) - 1 {
		longest = max(longest, log[i+1].At.Sub(log[i].At))
	}
	if longest < 1500*time.Millisecond {
		t.Errorf("the longest silence was %s", longest)
	}
}
