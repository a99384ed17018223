package test

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/crawlsight/crawlsight/internal/testenv/testlog"
	"github.com/crawlsight/crawlsight/test/meter"
)

// BenchmarkLogs times the whole command, from starting the embedded database to printing the findings.
// It reports peak memory. The larger log shows whether memory grows with the number of lines.
func BenchmarkLogs(b *testing.B) {
	for _, format := range testlog.Formats {
		sizes := []int{2_000_000, 6_000_000}
		if format.Name == "combined" {
			sizes = append(sizes, 30_000_000)
		}
		for _, lines := range sizes {
			b.Run(fmt.Sprint(format.Name, "/", lines), func(b *testing.B) { benchmarkLog(b, format, lines) })
		}
	}
}

func benchmarkLog(b *testing.B, format testlog.Format, lines int) {
	dir := b.TempDir()
	crawlers := writeBenchLog(b, dir, format, lines)
	var peak, engine int
	for b.Loop() {
		data := b.TempDir()
		load := exec.CommandContext(b.Context(), binary, "logs", "access.log",
			"--site", benchOrigin, "--ranges", ".", "--offline", "--data", data, "--format", "json")
		load.Dir = dir
		output, usage, err := meter.Run(load, 0)
		if err != nil {
			b.Fatal(err)
		}
		if summary := decode[logsOutput](b, output).Traffic.All(); int(summary.Verified+summary.Spoofed) != crawlers {
			b.Fatalf("%d hits were written, and the store has %+v", crawlers, summary)
		}
		peak = max(peak, usage.OwnPeak)
		engine = max(engine, usage.ChildPeak)
	}
	b.ReportMetric(float64(lines*b.N)/b.Elapsed().Seconds(), "lines/s")
	b.ReportMetric(float64(peak), "command-MB")
	b.ReportMetric(float64(engine), "database-MB")
}

// writeBenchLog writes a day of requests for 200,000 URLs.
// Crawlers send a tenth of the requests, and a tenth of the crawlers' requests are spoofed.
func writeBenchLog(b *testing.B, dir string, format testlog.Format, lines int) (crawlers int) {
	tokens := strings.Fields("Googlebot Googlebot Googlebot Bingbot Bingbot GPTBot OAI-SearchBot ClaudeBot " +
		"PerplexityBot ChatGPT-User")
	for _, token := range tokens {
		if err := os.WriteFile(filepath.Join(dir, token+".json"), []byte(rangeList("192.0.2.0/24")), 0o600); err != nil {
			b.Fatal(err)
		}
	}
	file := must(os.Create(filepath.Join(dir, "access.log")))
	defer file.Close()
	out := bufio.NewWriterSize(file, 1<<20)
	_, _ = out.WriteString(format.Header) // Flush reports any error
	_, host, _ := strings.Cut(benchOrigin, "://")
	random := rand.New(rand.NewPCG(1, 1))
	for i := range lines {
		address := fmt.Sprintf("%d.%d.%d.%d", 11+random.IntN(80), random.IntN(256), random.IntN(256), random.IntN(256))
		agent := fmt.Sprintf(
			"Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/%d.0.%d.0 Safari/537.36",
			120+random.IntN(20),
			random.IntN(7000),
		)
		if i%10 == 0 {
			crawlers++
			agent = testlog.UserAgent(tokens[random.IntN(len(tokens))])
			if i%100 != 0 {
				address = fmt.Sprint("192.0.2.", random.IntN(256))
			}
		}
		at := testlog.At("0s").Add(-24 * time.Hour / time.Duration(lines) * time.Duration(lines-i))
		page := random.IntN(200_000)
		status := []int{200, 200, 200, 200, 200, 200, 200, 304, 301, 404}[page%10]
		_, _ = out.Write(format.Append(out.AvailableBuffer(), testlog.Request{
			ID: i, Time: at, Address: address, Host: host, Agent: agent, Status: status,
			Path: fmt.Sprintf("/news/section-%d/the-story-of-the-day-%d", page%40, page),
		}))
	}
	if err := out.Flush(); err != nil {
		b.Fatal(err)
	}
	return crawlers
}
