//go:build chaos

package test

import (
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/crawlsight/crawlsight/internal/testenv"
	"github.com/crawlsight/crawlsight/internal/testenv/archive"
)

func TestChaosTwentyThousandPagesUnderConstantKills(t *testing.T) {
	killTest{
		pages: 20_000, replicas: 3, rate: 100, minKills: 100, maxKills: 110, gap: 1500 * time.Millisecond, watch: true,
	}.run(t)
}

var residentLine = regexp.MustCompile(`RssAnon:\s+(\d+)`)

// residentMiB leaves out the program's own pages, which processes share.
func (d *daemon) residentMiB() int {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", d.cmd.Process.Pid))
	if err != nil {
		d.t.Skip("this system does not say how much memory a process has")
	}
	kib, _ := strconv.Atoi(string(residentLine.FindSubmatch(status)[1]))
	return kib >> 10
}

func TestChaosWithTheDatabaseDownTheCrawlWaitsInBoundedMemory(t *testing.T) {
	const pages = 40_000
	u := newUser(t)
	s := newPublisher(t, pages)
	u.limit = 10 * time.Minute
	db := u.database()
	broker := u.natsCluster(1)[0]
	watched := u.replicas(1, "fetcher", "robots", "eligibility", "discovery")
	scorer := u.replicas(1, "scorer")[0]
	watched = append(watched, scorer)
	audit := u.start("audit", s.URL, "--no-workers", "--max-pages", "0")
	testenv.Await(t, "the crawl to be under way", func() bool { return len(s.Requests("/")) > 2000 })
	db.signal(syscall.SIGKILL)

	sample := func(after time.Duration) (requests int, memory []int) {
		time.Sleep(after) // the outage is what is being tested
		for _, d := range watched {
			memory = append(memory, d.residentMiB())
		}
		return len(s.Requests("/")), memory
	}
	// The broker's resident memory moves in steps of its block buffers, so what it stores shows better whether it grows.
	messages := func() int {
		_, body := broker.get("/jsz")
		return decode[struct{ Messages int }](t, body).Messages
	}
	requests, before := sample(30 * time.Second)
	messagesBefore := messages()
	requestsLater, after := sample(30 * time.Second)
	t.Logf("after 30 s: %d requests, and MiB %v; after 60 s: %d, and %v", requests, before, requestsLater, after)
	if requestsLater != requests || requests >= pages {
		t.Error("the crawl did not wait")
	}
	const maxLeaseRenewals = 100
	stored, memory := messages(), broker.residentMiB()
	t.Logf("the broker went from %d to %d messages, in %d MiB", messagesBefore, stored, memory)
	if messagesBefore == 0 || stored > messagesBefore+maxLeaseRenewals || memory > 400 {
		t.Error("the broker grew")
	}
	for i, d := range watched {
		if after[i] > before[i]+20 || after[i] > 300 {
			t.Errorf("%s grew from %d to %d MiB", d.name, before[i], after[i])
		}
	}
	scorer.await("/readyz", http.StatusServiceUnavailable).await("/healthz", http.StatusOK)

	db.start()
	audit.output(t)
	equal(t, "the run", u.sql("SELECT state, pages, (SELECT countIf(outcome = 'not_reached') FROM pages) FROM runs"),
		fmt.Sprint("done ", pages+2, " 0"))
}

// The site kills the fetcher whenever it requests /poison, as running out of memory on that page would.
// Three other pages are in flight each time, and must not be blamed.
func TestChaosAPageThatKillsItsFetcherEndsAsNotMeasured(t *testing.T) {
	u := newOperator(t)
	s := newSite(t, withSitemap+"-- /poison\n-- /slow/{1..3} | X-Wait: 2s")
	u.limit = 10 * time.Minute
	u.replicas(1, "robots", "eligibility", "discovery", "scorer")
	fetcher := u.replicas(1, "fetcher")[0]
	deaths := 0
	s.Handle("/poison", func(http.ResponseWriter, *http.Request) {
		fetcher.signal(syscall.SIGKILL)
		deaths++
		fetcher.start()
	})
	u.audit(s.URL, "--no-workers")
	equal(t, "outcomes", u.sql("SELECT path(url), outcome FROM pages ORDER BY url"),
		"/ fetched",
		"/poison not_reached",
		"/slow/1 fetched",
		"/slow/2 fetched",
		"/slow/3 fetched",
	)
	equal(t, "its finding", u.sql("SELECT status, observed FROM findings WHERE id = 'M1.fetch.not_audited'"),
		"needs_api Not audited: Crawlsight failed at it 5 times")
	t.Logf("the fetcher died %d times", deaths)
}

// The origin's latency sets the pace here, so the ratio does not depend on the machine's CPUs.
func TestChaosFourFetchersAreNearlyFourTimesAsFast(t *testing.T) {
	u := newOperator(t)
	s := newSite(t, `-- /
-- /robots.txt
Sitemap: ~/s.txt
-- /s.txt
~/p/{1..2400}
-- /p/* | X-Wait: 200ms`)
	u.env = append(u.env, "CRAWLSIGHT_WORKERS=4")
	u.replicas(1, "robots", "eligibility", "discovery", "scorer")
	withMore := func(fetchers int) time.Duration {
		u.replicas(fetchers, "fetcher")
		run := u.audit(s.URL, "--no-workers", "--max-pages", "0", "--concurrency", "16").Run
		return run.FinishedAt.Sub(run.StartedAt)
	}
	one := withMore(1)
	four := withMore(3)
	t.Logf("one fetcher: %s; four: %s; %.2f times as fast", one, four, one.Seconds()/four.Seconds())
	if one.Seconds() < 3.5*four.Seconds() {
		t.Fail()
	}
}

func TestChaosEveryURLIsFetchedWithinFortyNightsWithoutAnAlert(t *testing.T) {
	u, s := newOperator(t), newArchive(t, 20_000)
	s.Noindex = func(a archive.Article) bool { return a.Published.Year() == 2024 || a.Number%501 == 0 }
	s.Status = func(a archive.Article) int { return map[int]int{7: http.StatusNotFound}[a.Number%700] }
	file := u.write("sites.yaml", "max_pages: 1000\nsites: ["+s.URL+"]")
	isWaiting := func(a archive.Article) bool { return s.Requests(a.Path()) == 0 }
	nights := 0
	for ; s.Count(isWaiting) > 0 && nights < 40; nights++ {
		if alerts := u.night(file); nights > 0 {
			equal(t, fmt.Sprint("the alerts of night ", nights+1), alerts)
		}
	}
	t.Logf("it took %d nights", nights)
	hidden := s.Count(func(a archive.Article) bool { return s.Noindex(a) && s.Status(a) == 0 })
	status := u.status()
	if g := siteGroup(status, "M2.index.noindex"); status.Waiting > 0 || g.Pages != hidden || !g.Estimate.IsExact() {
		t.Errorf("%d URLs are waiting, and %d have a noindex: %+v", status.Waiting, hidden, g)
	}
}
