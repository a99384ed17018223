package test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/app/sweep"
	"github.com/crawlsight/crawlsight/internal/store"
	"github.com/crawlsight/crawlsight/internal/testenv"
	"github.com/crawlsight/crawlsight/internal/testenv/livesite"
	"github.com/crawlsight/crawlsight/internal/testenv/testsite"
)

// newPublisher returns a site of about that many pages, with faults for every service to find. Its sitemap lists
// three pages in four. The others are found through a single link each, so a lost message loses a page.
func newPublisher(t *testing.T, pages int) *testsite.Site {
	sections := []string{"news", "opinion", "guides", "archive"}
	path := func(n int) string { return fmt.Sprintf("/%s/%d", sections[n%4], n) }
	s := newSite(t, `-- /robots.txt
User-agent: PerplexityBot
Disallow: /opinion/
Sitemap: ~/s.txt
-- /
{{article}}<a href="/live/0">live</a>
-- /live/*
<div id="root"></div>`+
		`<script>root.innerHTML = "{{story}}<a href=/live/" + `+
		`(location.pathname.slice(6) * 1 + 1) % 3 + ">next</a>"</script>`)
	s.Handle("/s.txt", func(w http.ResponseWriter, _ *http.Request) {
		for n := range pages {
			if n%4 != 3 {
				fmt.Fprintln(w, s.URL+path(n))
			}
		}
	})
	for _, section := range sections {
		s.Handle("/"+section+"/*", func(w http.ResponseWriter, r *http.Request) {
			n, _ := strconv.Atoi(strings.TrimPrefix(r.URL.Path, "/"+section+"/"))
			switch {
			case n%100 == 7:
				http.NotFound(w, r)
			case n%100 == 11:
				http.Redirect(w, r, path(n-1), http.StatusMovedPermanently)
			case section == "guides" && strings.Contains(r.UserAgent(), "GPTBot"):
				w.WriteHeader(http.StatusForbidden)
			default:
				if n%50 == 1 {
					w.Header().Set("X-Robots-Tag", "noindex")
				}
				links := testsite.Links("/", path((n+1)%pages))
				testsite.WriteHTML(w, fmt.Sprint("<title>", n, "</title>", testsite.Article, links))
			}
		})
	}
	return s
}

// runChecksums hashes everything about a run that does not depend on timing or order.
func (u *user) runChecksums(run string) (sums []string) {
	for _, view := range [][2]string{
		{"pages", "url, status, outcome, template, wanted, excluded, search_score, ai_score, title, text_hash, noindex_for"},
		{"findings", "url, id, status, severity, scope, cause, observed, snippet"},
		{"bot_access", "url, bot, allowed, line"},
		{"sitemap_entries", "url, sitemap"},
		{"renders", "url, outcome, words"},
		{"probes", "url, agent, outcome, wall"},
		{"scores", "axis, value, band, state"},
	} {
		const checksum = "SELECT '%[1]s', count(), sum(cityHash64(toString((%[2]s)))) FROM %[1]s WHERE run_id = '%[3]s'"
		sums = append(sums, u.sql(fmt.Sprintf(checksum, view[0], view[1], run))...)
	}
	return sums
}

// A killTest compares an undisturbed audit with a sweep during which processes are killed.
type killTest struct {
	pages, replicas, rate int
	env                   []string
	// Kills come about gap apart, for as long as the run lasts.
	minKills, maxKills int
	gap                time.Duration
	// watch has a second site watched meanwhile, which publishes an article at each kill.
	watch bool
}

func (k killTest) run(t *testing.T) {
	u := newUser(t).withBrowser().withProbes()
	s := newPublisher(t, k.pages)
	u.limit = 20 * time.Minute
	victims := slices.Concat(u.natsCluster(3), []*daemon{u.database()}, u.replicas(k.replicas, services...))
	u.env = slices.Concat(u.env, k.env, []string{
		"CRAWLSIGHT_MAX_PAGES=0", "CRAWLSIGHT_CONCURRENCY=16", "CRAWLSIGHT_MAX_RENDER_TIME=2m", "CRAWLSIGHT_PATIENCE=5m",
	})
	baseline := u.audit(s.URL, "--no-workers")
	if baseline.Run.Pages != uint64(k.pages)+4 || baseline.Rendering.Checked == 0 || baseline.Probing.Checked == 0 {
		t.Fatalf("undisturbed, the run is %+v", baseline.Run)
	}

	baselineRequests := len(s.Requests("/"))
	wantRun, wantInventory := u.runChecksums(baseline.Run.ID), u.inventoryChecksums()
	// The second run must build the inventory by itself.
	u.forgetSites()
	afterKill := func() {}
	var w *watched
	if k.watch {
		w = newWatched(u, "")
		for range 2 {
			victims = append(victims, u.daemon("service", "watcher", "--config", w.file))
		}
		w.awaitStart()
		afterKill = func() { w.Publish(1, livesite.Article{Noindex: len(w.Articles)%2 == 0}) }
	}
	u.env = append(u.env, fmt.Sprint("CRAWLSIGHT_RATE=", k.rate))
	sweeper := u.start("sweep", u.write("sweep.yaml", "sites: ["+s.URL+"]"), "--no-workers", "--format", "json")
	done := make(chan struct{})
	go func() {
		sweeper.exitStatus()
		close(done)
	}()
	testenv.Await(t, "the run to begin", func() bool { return len(s.Requests("/s.txt")) > 1 })
	kills := k.kill(t, victims, afterKill, done)
	<-done
	swept := decode[[]sweep.Result](t, sweeper.output(t))[0]
	disturbed := decode[report.Report](t, u.run("report", swept.Run.ID, "--format", "json"))
	t.Logf("undisturbed: %s; with kills of %v: %s, and %d more requests",
		baseline.Run.FinishedAt.Sub(baseline.Run.StartedAt), kills, disturbed.Run.FinishedAt.Sub(disturbed.Run.StartedAt),
		len(s.Requests("/"))-2*baselineRequests)

	equal(t, "the content", u.runChecksums(disturbed.Run.ID), wantRun...)
	equal(t, "the inventory", u.inventoryChecksums(), wantInventory...)
	equal(t, "problems", problems(disturbed), problems(baseline)...)
	equal(t, "pages that are there twice", u.sql("SELECT count() - uniqExact(run_id, url) FROM pages"), "0")
	if total := totalKills(kills); total < k.minKills {
		t.Errorf("the run was over after %d kills", total)
	}
	if k.watch {
		w.checkOneIncident()
	}
	for _, node := range victims[:3] {
		testenv.Await(t, "the broker to hold only what all runs share", func() bool {
			_, usage := node.get("/jsz")
			return strings.Contains(usage, `"streams": 4,`)
		})
	}
}

// checkOneIncident expects that every other new article has a noindex.
func (w *watched) checkOneIncident() {
	w.t.Helper()
	published := len(w.Articles) - earlierArticles
	w.awaitArticles("failing", (published+1)/2)
	w.awaitArticles("ok", published/2)
	w.Repair()
	w.awaitArticles("ok", published)
	w.awaitSQL("SELECT countIf(stage = 'opened'), countIf(stage = 'closed'), uniq(incident), "+
		"countIf(state != 'delivered') FROM alerts WHERE name = 'wire'", 1, 1, 1, 0)
}

// forgetSites empties the tables of the runs and of the inventories.
func (u *user) forgetSites() {
	_, dsn, _ := strings.Cut(u.env[slices.IndexFunc(u.env, func(variable string) bool {
		return strings.HasPrefix(variable, "CRAWLSIGHT_CLICKHOUSE=")
	})], "=")
	conn := must(clickhouse.Open(must(store.ParseDSN(dsn))))
	defer conn.Close()
	for _, table := range strings.Fields("run_log url_rows check_rows check_results sitemap_files status_rows cell_rows") {
		if err := conn.Exec(u.t.Context(), "TRUNCATE TABLE "+table); err != nil {
			u.t.Fatal(err)
		}
	}
}

func totalKills(counts map[string]int) (total int) {
	for _, n := range counts {
		total += n
	}
	return total
}

// kill kills each kind of process in turn, in a seeded order, and restarts the process a little later.
func (k killTest) kill(t *testing.T, victims []*daemon, afterKill func(), done <-chan struct{}) map[string]int {
	seed, _ := strconv.ParseUint(os.Getenv("CRAWLSIGHT_TEST_SEED"), 10, 64)
	random := rand.New(rand.NewPCG(seed, 1)) //nolint:gosec // the order must be repeatable
	kills := map[string]int{}
	pause := func() bool {
		select {
		case <-done:
			return false
		case <-time.After(time.Duration(random.Int64N(int64(k.gap)))):
			return true
		}
	}
	var kinds []string
	for _, d := range victims {
		kinds = append(kinds, d.name)
	}
	for kinds = slices.Compact(kinds); ; {
		random.Shuffle(len(kinds), func(i, j int) { kinds[i], kinds[j] = kinds[j], kinds[i] })
		for _, kind := range kinds {
			if totalKills(kills) == k.maxKills || !pause() {
				return kills
			}
			candidates := slices.DeleteFunc(slices.Clone(victims), func(d *daemon) bool { return d.name != kind })
			victim := candidates[random.IntN(len(candidates))]
			if status := victim.signal(syscall.SIGKILL); status != -1 {
				t.Errorf("%s had ended by itself, with %d", kind, status)
			}
			kills[kind]++
			afterKill()
			pause()
			victim.start()
			if kind == "nats" {
				victim.await("/healthz?js-server-only=true", http.StatusOK)
			}
		}
	}
}

func TestKillingEachKindOfProcessChangesNoResult(t *testing.T) {
	samples := []string{"CRAWLSIGHT_MAX_RENDER_SAMPLE=10", "CRAWLSIGHT_MAX_PROBE_SAMPLE=10"}
	kinds := len(services) + 2 // with NATS and the database
	killTest{pages: 300, replicas: 2, rate: 30, env: samples, minKills: kinds, maxKills: kinds, gap: time.Second}.run(t)
}
