package test

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"go.uber.org/zap"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/crawlsight/crawlsight/internal/analysis/aggregate"
	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/builtin"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/fetchrules"
	"github.com/crawlsight/crawlsight/internal/app/diff"
	"github.com/crawlsight/crawlsight/internal/app/query"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/embedded"
	"github.com/crawlsight/crawlsight/internal/model/robotspolicy"
	"github.com/crawlsight/crawlsight/internal/store"
	"github.com/crawlsight/crawlsight/internal/testenv"
	"github.com/crawlsight/crawlsight/internal/testenv/testdb"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// The history has 30 nights of 100,000 pages and then two of a million.
const (
	smallNights = 30
	benchOrigin = "https://www.example.com"
)

func nightID(night int) string { return fmt.Sprintf("20260101-%06d-bench", night) }

// BenchmarkDashboard times each page of the real server. The real rules, aggregation and store make its runs,
// without a crawl. CRAWLSIGHT_TEST_BENCH_DATA names a folder that keeps the runs for the next time.
func BenchmarkDashboard(b *testing.B) {
	data := cmp.Or(os.Getenv("CRAWLSIGHT_TEST_BENCH_DATA"), filepath.Join(b.TempDir(), "data"))
	storeHistory(b, data)
	address := fixedAddress(b)
	server := exec.CommandContext(b.Context(), binary, "serve", "--data", data, "--listen", address, "--no-workers")
	server.Cancel = func() error { return server.Process.Signal(syscall.SIGTERM) }
	if err := server.Start(); err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = server.Wait() })
	get := func(path string) (string, error) {
		request := must(http.NewRequestWithContext(b.Context(), http.MethodGet, "http://"+address+path, nil))
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return "", err
		}
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		if response.StatusCode != http.StatusOK {
			err = fmt.Errorf("%s returned %d: %s", path, response.StatusCode, body)
		}
		return string(body), err
	}
	testenv.Await(b, "the server", func() bool { _, err := get("/readyz"); return err == nil })

	run := "/runs/" + nightID(smallNights)
	next := "/runs/" + nightID(smallNights+1)
	cause := func(rule string) query.Cause {
		return decode[query.Overview](b, must(get("/api/v1"+run+"?q="+rule))).Causes[0]
	}
	large := cause("M14.ai_eligibility.nosnippet")
	scattered := cause(fetchrules.NotFound.ID)
	causePath := func(c query.Cause) string {
		return run + "/causes/" + c.ID + "/" + c.Example.Cause + "?status=" + string(c.Status)
	}
	measure := func(name, path string) {
		b.Run(name, func(b *testing.B) {
			var slowest time.Duration
			for b.Loop() {
				start := time.Now()
				if _, err := get(path); err != nil {
					b.Fatal(err)
				}
				slowest = max(slowest, time.Since(start))
			}
			b.ReportMetric(float64(slowest.Milliseconds()), "slowest-ms")
		})
	}
	for _, page := range [][2]string{
		{"sites", "/"},
		{"site", "/site?name=www.example.com"},
		{"alerts", "/alerts"},
		{"run", run},
		{"heat map", run + "/crawlers"},
		{"heat map by blocks", run + "/crawlers?sort=blocked"},
		{"cell", run + "/pages?crawler=GPTBot&access=blocked&section=/" + benchSections[0] + "/"},
		{"pages", run + "/pages"},
		{"last pages", run + "/pages?after=" + url.QueryEscape(benchOrigin+"/y")},
		{"pages backwards", run + "/pages?before=" + url.QueryEscape(benchOrigin+"/z")},
		{"search with few hits", run + "/pages?q=7777"},
		{"search with none", run + "/pages?q=nowhere"},
		{"large cause", causePath(large)},
		{"scattered cause", causePath(scattered)},
		{"url", run + "/url?url=" + url.QueryEscape(large.URLs[1])},
		{"robots", run + "/robots"},
		{"progress", run + "/progress"},
		{"diff from 100,000", run + "/changes"},
		{"diff from a million", next + "/changes"},
	} {
		measure(page[0], page[1])
	}
	changes := decode[diff.Diff](b, must(get("/api/v1"+next+"/changes"))).Changes
	changes = slices.DeleteFunc(changes, func(c diff.Change) bool { return c.Score != nil })
	largest := slices.MaxFunc(changes, func(a, b diff.Change) int { return a.Pages - b.Pages })
	measure("pages of a change", next+"/changes/"+largest.Key)
}

func storeHistory(b *testing.B, data string) {
	database := must(must(embedded.Open(data)).Database(b.Context(), zap.NewNop(), testdb.Progress))
	defer database.Close()
	db := must(store.Open(b.Context(), database.Writer(), testdb.Guards))
	defer db.Close()
	for night := range smallNights + 2 {
		pages := 100_000
		if night >= smallNights {
			pages *= 10
		}
		if _, err := db.Report(b.Context(), nightID(night)); errors.Is(err, store.ErrNoRun) {
			fmt.Fprintf(os.Stderr, "storing night %d, of %d pages\n", night+1, pages)
			if err := storeNight(b, db, night, pages); err != nil {
				b.Fatal(err)
			}
		}
	}
}

var (
	benchWords = func() (words []string) {
		random := rand.New(rand.NewPCG(1, 1))
		for range 5000 {
			word := make([]byte, 4+random.IntN(6))
			for i := range word {
				word[i] = byte('a' + random.IntN(26))
			}
			words = append(words, string(word))
		}
		return words
	}()
	benchSections, benchDesks = benchWords[:40], benchWords[40:48]
)

// benchRobots has 300 rules that each block a few pages, and one that moves every night.
func benchRobots(night int) string {
	lines := []string{"User-agent: *"}
	for i := range 300 {
		rule := fmt.Sprintf("Disallow: /%s/%s/%d/%02d/01/", benchSections[i%40], benchDesks[i/40], 2015+i%11, 1+i%12)
		lines = append(lines, rule)
	}
	lines = append(lines,
		"", "User-agent: GPTBot", "User-agent: ClaudeBot", "Disallow: /",
		"", "User-agent: PerplexityBot", "Disallow: /"+benchSections[night%7]+"/",
		"Sitemap: "+benchOrigin+"/sitemap.xml",
	)
	return strings.Join(lines, "\n")
}

// benchPage is an article in one of 320 templates. One page in 200 returns 404, and others have noindex on some
// nights. Each night, one section has nosnippet.
func benchPage(n, night int) *pb.PageFetched {
	random := rand.New(rand.NewPCG(uint64(n), 2))
	words := func(count int) (picked []string) {
		for range count {
			picked = append(picked, benchWords[random.IntN(len(benchWords))])
		}
		return picked
	}
	section := min(random.IntN(40), random.IntN(40))
	headline := words(7)
	address := fmt.Sprintf("%s/%s/%s/%d/%02d/%02d/%s-%d.html",
		benchOrigin, benchSections[section], benchDesks[random.IntN(8)], 2015+random.IntN(11), 1+random.IntN(12),
		1+random.IntN(28), strings.Join(headline, "-"), n)
	title := strings.Join(headline, " ")
	page := &pb.PageFetched{
		Discovered: &pb.UrlDiscovered{
			Url:      address,
			Source:   pb.Source_SOURCE_SITEMAP,
			Referrer: benchOrigin + "/sitemap.xml",
		},
		Outcome:     pb.Outcome_OUTCOME_FETCHED,
		Status:      200,
		ContentType: "text/html",
		FetchedAt:   timestamppb.Now(),
		Facts: &pb.PageFacts{
			Title:     title,
			H1:        title,
			Lead:      strings.Join(words(20), " "),
			Canonical: address,
			Words:     300 + random.Uint32N(900),
			TextHash:  random.Uint64(),
		},
	}
	switch {
	case n%200 == 0:
		page.Status, page.Facts = 404, nil
	case n%1000 == 1+night%3:
		page.XRobotsTag = []string{"noindex"}
	case section == night%5:
		page.XRobotsTag = []string{"nosnippet"}
	}
	return page
}

func storeNight(b *testing.B, db *store.Store, night, pages int) error {
	const batch = 2500
	ctx := b.Context()
	settings := testenv.Settings(benchOrigin + "/")
	started := time.Date(2026, 1, 1, night, 0, 0, 0, time.UTC)
	rows := db.Run(nightID(night), started)
	robots := robotspolicy.Snapshot(benchOrigin, []byte(benchRobots(night)), 1<<20)
	policy := robotspolicy.NewPolicy(robots, robotspolicy.Crawlers(settings))
	messages := []*pb.FindingsEmitted{{Results: []*pb.StageResult{builtin.Rules().RobotsFile(policy)}}}
	for n := range pages {
		page := benchPage(n+100*night, night) // each night has a hundred new articles, and lacks the hundred oldest
		u := must(weburl.Parse(page.Discovered.Url))
		messages = append(messages, &pb.FindingsEmitted{
			Results:        []*pb.StageResult{builtin.Rules().Eligibility(u, page), builtin.Rules().Access(u, page, policy)},
			SitemapEntries: []*pb.SitemapEntry{{Sitemap: page.Discovered.Referrer, Url: u.String()}},
		})
		if (n+1)%batch == 0 {
			if err := rows.Insert(ctx, messages); err != nil {
				return err
			}
			messages = nil
		}
	}
	verdicts := rows.Verdicts()
	evidence := must(rows.Evidence(ctx, settings))
	result, err := aggregate.Site(ctx, builtin.Rules(), evidence, func(v aggregate.PageResult) error {
		return verdicts.Add(ctx, v)
	})
	if err != nil {
		return err
	}
	result.Run = report.NewRun(nightID(night), started, settings, report.Done)
	result.Run.Pages = uint64(pages)
	result.Run.FinishedAt = started.Add(time.Hour)
	return errors.Join(verdicts.Finish(ctx), db.SaveRun(ctx, result, settings))
}
