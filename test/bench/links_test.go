//go:build bench && linux

package bench

import (
	"bytes"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/test/meter"
)

var (
	linkedPages = flag.Int("linked", 1_000_000, "the pages of Links")
	menuLinks   = flag.Int("menu", 0, "how many of each page's links in Links are a menu that all pages share")
)

const linksPerPage = 100

// A web is pages with little text, whose links lead anywhere. Some pages get many more links than others.
type web struct{ pages int }

func (web) path(n int) string {
	if n == 0 {
		return "/"
	}
	return "/section" + strconv.Itoa(n%20) + "/story-" + strconv.Itoa(n) + ".html"
}

func (w web) write(out *bytes.Buffer, _ string, n int) {
	link := func(target int) { put(out, `<li><a href="`, w.path(target), `">Story `, strconv.Itoa(target), "</a>") }
	put(out, "<!doctype html><html lang=en><title>Story ", strconv.Itoa(n), "</title><nav><ul>")
	for target := range *menuLinks {
		link(target)
	}
	put(out, "</ul></nav><main><h1>Story ", strconv.Itoa(n), "</h1><ul>")
	random := rand.New(rand.NewPCG(uint64(n), 1))
	for seen := map[int]bool{n: true}; len(seen) <= linksPerPage-*menuLinks; {
		skewed := random.Float64() * random.Float64()
		if target := *menuLinks + int(skewed*float64(w.pages-*menuLinks)); !seen[target] {
			seen[target] = true
			link(target)
		}
	}
	put(out, "</ul></main>")
}

// An audited is a data folder that one site is audited into, with neither rendering nor probes.
type audited struct{ dir string }

func (a audited) audit(b *testing.B, args ...string) (report.Report, meter.Usage) {
	args = append(args, "--rate", "0", "--render", "off", "--ua-diff", "off", "--discovery", "off", "--format", "json")
	output, usage := measure(b, a.dir, 0, append([]string{crawlsights()[0], "audit"}, args...)...)
	return decode[report.Report](b, output), usage
}

func (a audited) query(b *testing.B, sql string) (lines []string, usage meter.Usage) {
	output, usage := measure(b, a.dir, 0, crawlsights()[0], "query", "--format", "tsv", sql)
	return strings.Split(strings.TrimSpace(output), "\n"), usage
}

// linkBytes is the size of the links, of which pages have them, and of the ranks.
func (a audited) linkBytes(b *testing.B) int {
	lines, _ := a.query(b, `
		SELECT sum(bytes_on_disk)
		FROM system.parts
		WHERE active AND database = currentDatabase() AND table IN ('link_rows', 'reading_rows', 'rank_rows')`)
	return must(strconv.Atoi(lines[0]))
}

// BenchmarkLinks audits a million pages with a hundred links each. A run of one URL then ranks them all again.
func BenchmarkLinks(b *testing.B) {
	w, data := web{*linkedPages}, audited{b.TempDir()}
	s := newSite(b, w.pages, w)
	t := newTable(b, "Run|Links|CPU s|Wall s|Peak RSS MiB|Stored bytes a link")
	run := func(name string, args ...string) report.Report {
		r, usage := data.audit(b, args...)
		if r.Links.Pages != w.pages || r.Links.Links != w.pages*linksPerPage {
			b.Errorf("the graph has %d pages and %d links", r.Links.Pages, r.Links.Links)
		}
		fmt.Printf("  %s: %+v\n", name, usage)
		t.row("%s|%d|%.0f|%.0f|%d|%.1f", name, r.Links.Links, usage.CPU.Seconds(), usage.Wall.Seconds(), usage.Peak,
			float64(data.linkBytes(b))/float64(r.Links.Links))
		return r
	}
	r := run("The whole site", s.origin, "--max-pages", "0")
	list := filepath.Join(data.dir, "urls.txt")
	check(os.WriteFile(list, []byte(s.origin+w.path(1)), 0o600))
	run("One URL", "--urls", list)

	questions := newTable(b, "Question|Seconds")
	paths := []string{w.path(1), w.path(w.pages / 2), w.path(w.pages - 1)}
	for _, path := range paths {
		for _, end := range []string{"target", "source"} {
			lines, usage := data.query(b, "SELECT * FROM site_links WHERE "+end+" = '"+s.origin+path+"'")
			questions.row("%d site_links with the %s %s, and the database's start|%.2f", len(lines), end, path,
				usage.Wall.Seconds())
		}
	}
	get := startDashboard(b, data.dir)
	for _, path := range paths {
		for _, page := range []string{"/links?url=", "/links?direction=out&url=", "/url?url="} {
			questions.row("%s|%.2f", page+path, get.time(b, "/runs/"+r.Run.ID+page+path).Seconds())
		}
	}
	questions.row("/structure|%.2f", get.time(b, "/runs/"+r.Run.ID+"/structure").Seconds())
}

// A directory is pages that each link to 50,000 URLs, which no other page links to.
type directory struct{ web }

const linksPerDirectoryPage = 50_000

func (d directory) write(out *bytes.Buffer, _ string, n int) {
	put(out, "<!doctype html><html lang=en><title>Directory ", strconv.Itoa(n), "</title><main><ul>")
	for i := range linksPerDirectoryPage {
		entry := strconv.Itoa(n) + "/" + strconv.Itoa(i)
		put(out, `<li><a href="/entries/`, entry, `">Entry `, entry, "</a>")
	}
	put(out, "</ul></main>")
}

// BenchmarkDirectory audits 60 pages of 50,000 links each, under a budget that leaves out nearly all their targets.
func BenchmarkDirectory(b *testing.B) {
	const pages, budget = 60, "70" // links get a share of the budget
	s := newSite(b, pages, directory{})
	results := make([]result, *runs)
	for i := range results {
		var r report.Report
		r, results[i].Usage = audited{b.TempDir()}.audit(b, s.origin, "--max-pages", budget)
		if served := s.served(); served != pages || r.Links.Links != pages*linksPerDirectoryPage {
			b.Errorf("%d pages were fetched, and the graph has %d links", served, r.Links.Links)
		}
	}
	r := medians(results)
	newTable(b, "CPU s|Wall s|Peak RSS MiB").row("%.1f|%.1f|%d", r.CPU.Seconds(), r.Wall.Seconds(), r.Peak)
}
