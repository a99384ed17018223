//go:build bench && linux

package bench

import (
	"flag"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/testenv/archive"
	"github.com/crawlsight/crawlsight/test/meter"
)

var (
	archiveURLs = flag.Int("archive", 10_000_000, "the listed URLs of Archive")
	budget      = flag.Int("budget", 100_000, "the page budget of Archive")
)

const archiveSitemaps = 200

// An archiveSite is a newspaper with a data folder of its own.
type archiveSite struct {
	*archive.Site
	origin, dir string
}

func newArchiveSite(b *testing.B, articles int) archiveSite {
	s := &archive.Site{
		Articles:   articles,
		PerSitemap: *archiveURLs / archiveSitemaps,
		Noindex:    func(a archive.Article) bool { return a.Published.Year() == 2019 },
		Versions:   map[int]int{},
	}
	return archiveSite{s, serve(b, s), b.TempDir()}
}

func (s archiveSite) run(b *testing.B, args ...string) (string, meter.Usage) {
	return measure(b, s.dir, 0, append(crawlsights()[:1:1], args...)...)
}

// night audits the site with default rendering and probes. It returns the size of the database afterwards.
func (s archiveSite) night(b *testing.B) (r report.Report, usage meter.Usage, stored int) {
	output, usage := s.run(b, "audit", s.origin, "--rate", "0", "--max-pages", strconv.Itoa(*budget), "--format", "json")
	r = decode[report.Report](b, output)
	if r.Status.Listed != s.Articles || int(r.Run.Pages) != *budget || r.Rendering.Checked == 0 || r.Probing.Checked == 0 {
		b.Errorf("the run is %+v, with %d listed URLs", r.Run, r.Status.Listed)
	}
	const storedBytes = "SELECT sum(bytes_on_disk) FROM system.parts WHERE active AND database = currentDatabase()"
	output, _ = s.run(b, "query", "--format", "tsv", storedBytes)
	return r, usage, must(strconv.Atoi(strings.TrimSpace(output)))
}

// BenchmarkArchive audits a site of ten million URLs on three nights, and one that is as large as the budget on one.
func BenchmarkArchive(b *testing.B) {
	t := newTable(b, "Night|Known|CPU s|Of that, children|× the small site|Beyond it, s a million|Wall s|"+
		"Peak RSS MiB|Stored bytes a known URL|Added MB")
	var small meter.Usage
	var storedBefore int
	night := func(name string, s archiveSite) report.Report {
		r, usage, stored := s.night(b)
		if small.CPU == 0 {
			small = usage
		}
		fmt.Printf("  %s: %+v, %d bytes\n", name, usage, stored)
		t.row("%s|%d|%.1f|%.1f|%.2f|%.1f|%.0f|%d|%d|%.1f", name, r.Status.Known, usage.CPU.Seconds(),
			usage.ChildCPU.Seconds(), usage.CPU.Seconds()/small.CPU.Seconds(),
			(usage.CPU-small.CPU).Seconds()*1e6/float64(*archiveURLs), usage.Wall.Seconds(), usage.Peak,
			stored/r.Status.Known, float64(stored-storedBefore)/1e6)
		storedBefore = stored
		return r
	}
	night("Small site", newArchiveSite(b, *budget))
	storedBefore = 0
	large := newArchiveSite(b, *archiveURLs)
	night("First", large)
	large.Edit(func() { large.Versions[0], large.Versions[archiveSitemaps-1] = 1, 1 })
	night("1% of the sitemaps changed", large)
	large.Edit(func() { large.Robots = "Disallow: /*/2025/" })
	r := night("A new line in robots.txt", large)

	pages := newTable(b, "Command or page|Seconds")
	_, usage := large.run(b, "status")
	pages.row("status, with the database's start|%.2f", usage.Wall.Seconds())
	timeDashboard(b, large, r, pages)
}

var changeLink = regexp.MustCompile(`/runs/[\w-]+/changes/[0-9a-f]{16}`)

func timeDashboard(b *testing.B, s archiveSite, r report.Report, t table) {
	get := startDashboard(b, s.dir)
	run, worst := "/runs/"+r.Run.ID, r.Groups[0]
	changes, _ := get(run + "/changes")
	for _, path := range []string{
		"/", "/site?name=" + r.Run.Name, run, run + "/crawlers", run + "/pages",
		run + "/pages?crawler=Googlebot&access=blocked&section=/world/",
		run + "/causes/" + worst.ID + "/" + worst.Example.Cause, run + "/url?url=/", run + "/robots",
		run + "/engines", "/site/urls?engine=bing&answer=no&name=" + r.Run.Name, "/url?url=" + r.Groups[0].URLs[0],
		run + "/structure", run + "/readiness", run + "/changes", changeLink.FindString(changes),
	} {
		t.row("%s|%.2f", strings.Replace(path, r.Run.ID, "RUN", 1), get.time(b, path).Seconds())
	}
}
