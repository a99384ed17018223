package test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/testenv/testsite"
	"github.com/crawlsight/crawlsight/test/meter"
)

// BenchmarkRobotsLines audits 1,000 pages under a robots.txt of 10 lines and of 8,000, in turns. It fails if the long
// file takes over twice the CPU. Line N disallows page N. With --ignore-robots both audits also fetch the same pages.
func BenchmarkRobotsLines(b *testing.B) {
	for name, flag := range map[string]string{"obeyed": "--ignore-robots=false", "ignored": "--ignore-robots"} {
		b.Run(name, func(b *testing.B) {
			var short, long []time.Duration
			for b.Loop() {
				short = append(short, auditCPUTime(b, 10, flag))
				long = append(long, auditCPUTime(b, 8000, flag))
			}
			median := func(times []time.Duration) float64 {
				return slices.Sorted(slices.Values(times))[len(times)/2].Seconds()
			}
			ratio := median(long) / median(short)
			b.ReportMetric(median(short), "cpu-s-10-lines")
			b.ReportMetric(median(long), "cpu-s-8000-lines")
			b.ReportMetric(ratio, "ratio")
			if ratio > 2 {
				b.Errorf("8,000 lines take %.1f times the CPU of 10", ratio)
			}
		})
	}
}

func auditCPUTime(b *testing.B, lines int, flag string) time.Duration {
	const pages = 1000
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch origin := "http://" + r.Host; r.URL.Path {
		case "/robots.txt":
			rules := testsite.Expand(fmt.Sprintf("Disallow: /*/story-{1..%d}$", lines))
			fmt.Fprintf(w, "Sitemap: %s/s.txt\nUser-agent: *\n%s", origin, strings.Join(rules, "\n"))
		case "/s.txt":
			fmt.Fprint(w, strings.Join(testsite.Expand(fmt.Sprintf("%s/news/story-{1..%d}", origin, pages)), "\n"))
		default:
			testsite.WriteHTML(w, testsite.Distinct(testsite.Story, r.URL.Path))
		}
	}))
	defer server.Close()
	audit := exec.CommandContext(b.Context(), binary, "audit", server.URL, flag, "--data", b.TempDir(), "--format", "json",
		"--max-pages", "0", "--rate", "0", "--render", "off", "--ua-diff", "off", "--discovery", "off")
	output, usage, err := meter.Run(audit, 0)
	if err != nil {
		b.Fatal(err)
	}
	if blocked := decode[report.Report](b, output).Access[0].Blocked; blocked != min(lines, pages) {
		b.Fatalf("%d pages are blocked", blocked)
	}
	return usage.CPU
}
