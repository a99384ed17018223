//go:build bench && linux

package bench

import (
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/watch"
	"github.com/crawlsight/crawlsight/internal/app/alert"
	"github.com/crawlsight/crawlsight/internal/embedded/chdb"
	"github.com/crawlsight/crawlsight/internal/testenv"
	"github.com/crawlsight/crawlsight/internal/testenv/archive"
	"github.com/crawlsight/crawlsight/internal/testenv/livesite"
	"github.com/crawlsight/crawlsight/test/meter"
)

var (
	watchedSites    = flag.Int("sites", 200, "the sites of WatchSites")
	watchedArticles = flag.Int("articles", 100_000, "the articles of WatchArticles")
)

// A watcher is `serve` with the embedded broker and database. Its alerts go to a webhook.
type watcher struct {
	b      *testing.B
	dir    string
	cmd    *exec.Cmd
	alerts chan alert.Alert
}

func startWatcher(b *testing.B, sites string) *watcher {
	w := &watcher{b: b, dir: b.TempDir(), alerts: make(chan alert.Alert, 1000)}
	hook := serve(b, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var a alert.Alert
		check(json.NewDecoder(r.Body).Decode(&a))
		w.alerts <- a
	}))
	file := filepath.Join(w.dir, "sites.yaml")
	check(os.WriteFile(file, []byte("webhook: "+hook+"\nwebhook_secret: secret\n"+sites), 0o600))
	w.cmd = exec.CommandContext(b.Context(), crawlsights()[0], "serve", file, "--log-level", "warn")
	w.cmd.Env = []string{"HOME=" + w.dir, "CRAWLSIGHT_DATA=" + filepath.Join(w.dir, "data")}
	for _, name := range []string{"PATH", "CRAWLSIGHT_CHROME", chdb.LibraryVariable} {
		w.cmd.Env = append(w.cmd.Env, name+"="+os.Getenv(name))
	}
	w.cmd.Stderr = os.Stderr
	w.cmd.Cancel = func() error { return w.cmd.Process.Signal(syscall.SIGTERM) }
	check(w.cmd.Start())
	b.Cleanup(func() { _ = w.cmd.Wait() })
	return w
}

func (w *watcher) sql(query string) string {
	output, _ := measure(w.b, w.dir, 0, crawlsights()[0], "query", "--format", "tsv", query)
	return strings.TrimSpace(output)
}

func (w *watcher) await(query string) {
	testenv.Await(w.b, query, func() bool {
		time.Sleep(time.Second) // each query starts a process
		return w.sql(query) == "1"
	})
}

func (w *watcher) awaitAlert(stage watch.Stage) {
	select {
	case a := <-w.alerts:
		if a.Incident == nil || a.Incident.Stage != stage {
			w.b.Fatalf("got %+v", a)
		}
	case <-time.After(2 * time.Minute):
		w.b.Fatal("no alert came")
	}
}

// BenchmarkWatchLatency counts from the end of the poll before each bad article, which is the worst moment to publish.
// It publishes between two polls, because the next request of a poll that is under way could still find the article.
func BenchmarkWatchLatency(b *testing.B) {
	const every = 10 * time.Second
	s := livesite.New(30)
	s.Archive, s.ArchiveIndex = &archive.Site{Articles: 20_000, PerSitemap: 20_000}, "/index.xml"
	var polledAt atomic.Pointer[time.Time]
	origin := serve(b, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.ServeHTTP(w, r)
		if r.URL.Path == "/sitemaps/news.xml" || r.URL.Path == "/latest.rss" {
			polledAt.Store(new(time.Now()))
		}
	}))
	w := startWatcher(b, fmt.Sprintf("sites: [{name: wire, watch: %s, max_pages: 0, url: %s}]", every, origin))
	w.await("SELECT count() > 1 FROM watched_pages WHERE status = 'ok'")

	t := newTable(b, "Article|During a sweep|Median s|Slowest s|Beyond the interval")
	for _, isSwept := range []bool{false, true} {
		if isSwept {
			request := must(http.NewRequestWithContext(b.Context(), http.MethodPost, "http://127.0.0.1:8080/api/v1/runs",
				strings.NewReader(`{"site": "wire"}`)))
			request.Header.Set("Content-Type", "application/json")
			response, err := http.DefaultClient.Do(request)
			check(err)
			check(response.Body.Close())
			w.await("SELECT count() > 100 FROM stage_results")
		}
		for _, bad := range []struct {
			name string
			livesite.Article
		}{{"noindex", livesite.Article{Noindex: true}}, {"404", livesite.Article{Status: http.StatusNotFound}}} {
			var took []float64
			for range *runs {
				last := polledAt.Load()
				testenv.Await(b, "half an interval after a new poll", func() bool {
					at := polledAt.Load()
					return at != last && time.Since(*at) > every/2
				})
				start := *polledAt.Load()
				s.Publish(1, bad.Article)
				w.awaitAlert(watch.Opened)
				took = append(took, time.Since(start).Seconds())
				s.Repair()
				w.awaitAlert(watch.Closed)
			}
			slices.Sort(took)
			slowest := took[len(took)-1]
			t.row("%s|%t|%.1f|%.1f|%.1f", bad.name, isSwept, took[len(took)/2], slowest, slowest-every.Seconds())
		}
	}
	if state := w.sql("SELECT state FROM runs"); state == "done" || state == "failed" {
		b.Errorf("the sweep is %s", state)
	}
}

// BenchmarkWatchSites watches many sites at default settings, first while they publish nothing.
func BenchmarkWatchSites(b *testing.B) {
	const polls = 2
	var sites []*livesite.Site
	file := "watch: 1m\nsites:\n"
	for range *watchedSites {
		sites = append(sites, livesite.New(48))
		file += "- " + serve(b, sites[len(sites)-1]) + "\n"
	}
	w := startWatcher(b, file)
	// Each poll checks one section front, and a first check is stored.
	fronts := len(livesite.Sections)
	time.Sleep(time.Duration(fronts)*time.Minute - 15*time.Second)
	w.await(fmt.Sprintf("SELECT count() = %d FROM watched_pages WHERE role != 'article' AND status = 'ok'",
		len(sites)*(1+fronts)))
	time.Sleep(30 * time.Second) // between two polls

	t := newTable(b, "Sites|Each publishes|Share of a core|Most requests a poll|Resident MiB")
	for _, articlesPerHour := range []int{0, 2} {
		for _, s := range sites {
			s.Requests.Store(0)
		}
		before := meter.Now(w.cmd.Process.Pid)
		published := articlesPerHour * len(sites) * polls / 60
		for n := range published {
			sites[n%len(sites)].Publish(1, livesite.Article{})
		}
		time.Sleep(polls * time.Minute)
		after := meter.Now(w.cmd.Process.Pid)
		var most int64
		for _, s := range sites {
			most = max(most, s.Requests.Load())
		}
		t.row("%d|%d an hour|%.3f|%.1f|%d", len(sites), articlesPerHour,
			(after.CPU-before.CPU).Seconds()/(polls*60), float64(most)/polls, after.Peak)
	}
}

// BenchmarkWatchArticles has one site publish as fast as its articles are checked.
func BenchmarkWatchArticles(b *testing.B) {
	const batch, steps = 500, 5
	s := livesite.New(30)
	w := startWatcher(b, "sites: [{watch: 1s, rate: 0, render: off, url: "+serve(b, s)+"}]")
	w.await("SELECT count() > 1 FROM watched_pages WHERE status = 'ok'")

	t := newTable(b, "Articles|Seconds|CPU s|Resident MiB|Broker kB|Active parts|Stored MB")
	start := time.Now()
	for published := batch; published <= *watchedArticles; published += batch {
		s.Publish(batch, livesite.Article{})
		last := len(s.Articles) - 1
		// The news sitemap has room for two batches.
		testenv.Await(b, "the checks", func() bool { return s.RequestsFor(last) > 0 })
		if published%(*watchedArticles/steps) != 0 {
			continue
		}
		w.await(fmt.Sprintf("SELECT countIf(status = 'ok' AND role = 'article') = %d FROM watched_pages", published))
		parts := w.sql("SELECT count(), round(sum(bytes_on_disk) / 1e6) FROM system.parts WHERE active")
		usage := meter.Now(w.cmd.Process.Pid)
		t.row("%d|%.0f|%.0f|%d|%d|%s", published, time.Since(start).Seconds(), usage.CPU.Seconds(), usage.Peak,
			brokerBytes(w.dir)/1000, strings.ReplaceAll(parts, "\t", "|"))
	}
}

func brokerBytes(dir string) (bytes int64) {
	check(filepath.Walk(dir, func(path string, info os.FileInfo, err error) error {
		if err == nil && strings.Contains(path, "jetstream") && !info.IsDir() {
			bytes += info.Size()
		}
		return nil // the database removes files all the time
	}))
	return bytes
}
