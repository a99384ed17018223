//go:build bench && linux

package bench

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/test/meter"
)

var fastCrawlFlags = []string{"--rate", "0", "--render", "off", "--ua-diff", "off"}

type contestant struct {
	name    string
	command []string
}

func baseline(b *testing.B, urls []string) contestant {
	list := filepath.Join(b.TempDir(), "urls")
	check(os.WriteFile(list, []byte(strings.Join(urls, "\n")), 0o600))
	return contestant{"baseline", []string{program("rival"), "baseline", list}}
}

func audits(start string, flags ...string) (ours []contestant) {
	for i, binary := range crawlsights() {
		name := "crawlsight"
		if i > 0 {
			name += fmt.Sprint(" ", i+1)
		}
		ours = append(ours, contestant{name, append([]string{binary, "audit", start, "--max-pages", "0"}, flags...)})
	}
	return ours
}

// A result is one run. Its pages are counted by the server. Only an audit has stored bytes.
type result struct {
	meter.Usage
	pages, stored int
}

func (r result) cpuPerPage() float64 { return r.CPU.Seconds() * 1000 / float64(r.pages) }

// run fails a contestant that misses over one in a thousand of the site's pages, which leaves room for
// files that nothing links to. served returns the distinct HTML pages since its last call.
func (c contestant) run(b *testing.B, pages int, served func() int) (r result) {
	dir := b.TempDir()
	defer os.RemoveAll(dir)
	_, r.Usage = measure(b, dir, 0, c.command...)
	r.pages = served()
	if r.pages < pages-pages/1000 {
		b.Errorf("%s fetched %d of %d pages", c.name, r.pages, pages)
	}
	if c.command[1] == "audit" {
		output, _ := measure(b, dir, 0, c.command[0], "report", "--format", "json")
		audit := decode[report.Report](b, output)
		// The news site repeats its pages, and short ones then count as placeholders.
		if !audit.Run.IsWhole() || int(audit.Coverage.HTML+audit.Coverage.Placeholders) < r.pages {
			b.Errorf("%s fetched %d pages, and reports %+v, %+v", c.name, r.pages, audit.Run, audit.Coverage)
		}
		const storedBytes = "SELECT sum(bytes_on_disk) FROM system.parts WHERE active AND database = currentDatabase()"
		output, _ = measure(b, dir, 0, c.command[0], "query", "--format", "tsv", storedBytes)
		r.stored = must(strconv.Atoi(strings.TrimSpace(output)))
	}
	fmt.Printf("  %s: %d pages, %.2f CPU s, %d MiB\n", c.name, r.pages, r.CPU.Seconds(), r.Peak)
	return r
}

// contest has the contestants take turns, so that a change in the machine's load affects them all.
func contest(b *testing.B, pages int, served func() int, field ...contestant) {
	field = slices.DeleteFunc(field, func(c contestant) bool {
		return *only != "" && !slices.Contains(strings.Split(*only, ","), strings.Fields(c.name)[0])
	})
	results := map[string][]result{}
	for range *runs {
		for _, c := range field {
			results[c.name] = append(results[c.name], c.run(b, pages, served))
		}
	}
	ratio := func(r result, name string) string {
		if results[name] == nil {
			return "-"
		}
		return fmt.Sprintf("%.2f", r.CPU.Seconds()/medians(results[name]).CPU.Seconds())
	}
	t := newTable(b, resultColumns+"|× baseline|× spider-rs")
	for _, c := range field {
		r := medians(results[c.name])
		t.row("%s|%s|%s|%s", c.name, r.cells(), ratio(r, "baseline"), ratio(r, "spider-rs"))
	}
}

const resultColumns = "Program|Pages|CPU s|Of that, database|CPU ms a page|Wall s|Peak RSS MiB|Stored bytes a page"

func (r result) cells() string {
	database, stored := "-", "-"
	if r.stored > 0 {
		database = fmt.Sprintf("%.2f", r.ChildCPU.Seconds())
		stored = fmt.Sprint(r.stored / r.pages)
	}
	return fmt.Sprintf("%d|%.2f|%s|%.3f|%.2f|%d|%s",
		r.pages, r.CPU.Seconds(), database, r.cpuPerPage(), r.Wall.Seconds(), r.Peak, stored)
}

func medians(all []result) (m result) {
	m.CPU = median(all, func(r result) time.Duration { return r.CPU })
	m.ChildCPU = median(all, func(r result) time.Duration { return r.ChildCPU })
	m.Wall = median(all, func(r result) time.Duration { return r.Wall })
	m.Peak = median(all, func(r result) int { return r.Peak })
	m.pages = median(all, func(r result) int { return r.pages })
	m.stored = median(all, func(r result) int { return r.stored })
	return m
}

func median[T cmp.Ordered](all []result, of func(result) T) T {
	sorted := slices.SortedFunc(slices.Values(all), func(a, b result) int { return cmp.Compare(of(a), of(b)) })
	return of(sorted[len(sorted)/2])
}
