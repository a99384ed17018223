//go:build bench && linux

// Package bench measures real processes against sites on loopback, and prints tables.
// The Makefile's bench targets run it.
package bench

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"text/tabwriter"

	"github.com/crawlsight/crawlsight/internal/embedded/chdb"
	"github.com/crawlsight/crawlsight/internal/output/terminal"
	"github.com/crawlsight/crawlsight/test/meter"
)

var (
	runs     = flag.Int("runs", 3, "how many runs a median is taken of")
	only     = flag.String("only", "", "the contestants to run, with commas between; all if empty")
	binaries = flag.String("binary", "",
		"the absolute path of a crawlsight to run in place of this tree's; several, with commas between, compete")
	siteDir   = flag.String("site", "", "the folder that Field and Walk serve")
	spiderDir = flag.String("spider", "", "the folder that spider-rs is installed in")
	newsPages = flag.Int("news", 5000, "the pages of News")
	sizes     = flag.String("sizes", "100000,1000000", "the pages of Scale")
)

// programsVariable names the folder of the built programs, for the process that runs the benchmarks.
const programsVariable = "CRAWLSIGHT_TEST_BENCH_PROGRAMS"

// TestMain prepares what may need the network, and then runs itself again without one.
func TestMain(m *testing.M) {
	flag.Parse()
	if os.Getenv(programsVariable) != "" {
		enableLoopback()
		os.Exit(m.Run())
	}
	if err := prepareAndRun(); err != nil {
		log.Fatal(err)
	}
}

func prepareAndRun() error {
	ctx := context.Background()
	dir := must(os.MkdirTemp("", "crawlsight-bench-"))
	defer os.RemoveAll(dir)
	packages := []string{"./rival"}
	if *binaries == "" {
		packages = append(packages, "../../cmd/crawlsight")
	}
	for _, name := range packages {
		if output, err := exec.CommandContext(ctx, "go", "build", "-o", dir, name).CombinedOutput(); err != nil {
			return fmt.Errorf("%w: %s", err, output)
		}
	}
	library, err := chdb.Library(ctx, terminal.NewStatusLine(os.Stderr))
	if err != nil {
		return err
	}
	return runIsolated(ctx, programsVariable+"="+dir, chdb.LibraryVariable+"="+library)
}

func program(name string) string { return filepath.Join(os.Getenv(programsVariable), name) }

func crawlsights() []string {
	if *binaries == "" {
		return []string{program("crawlsight")}
	}
	return strings.Split(*binaries, ",")
}

// measure runs a command in a folder, which is its home and holds its data. It inherits no proxy and no settings.
func measure(b *testing.B, dir string, maxMiB int, args ...string) (string, meter.Usage) {
	b.Helper()
	cmd := exec.CommandContext(b.Context(), args[0], args[1:]...)
	cmd.Dir = dir
	cmd.Env = []string{
		"HOME=" + dir,
		"CRAWLSIGHT_DATA=" + filepath.Join(dir, "data"),
		"NODE_PATH=" + filepath.Join(*spiderDir, "node_modules"),
	}
	for _, name := range []string{"PATH", "CRAWLSIGHT_CHROME", chdb.LibraryVariable} {
		cmd.Env = append(cmd.Env, name+"="+os.Getenv(name))
	}
	before := strayPackets()
	output, usage, err := meter.Run(cmd, maxMiB)
	if err != nil {
		b.Fatal(err)
	}
	if strays := strayPackets() - before; strays > 0 {
		b.Errorf("%q tried %d times to reach another host", args, strays)
	}
	return output, usage
}

// A table is printed when its benchmark ends.
type table struct{ *tabwriter.Writer }

func newTable(b *testing.B, columns string) table {
	t := table{tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)}
	t.row("\n%s", columns)
	b.Cleanup(func() {
		t.row("")
		_ = t.Flush()
	})
	return t
}

// row takes cells with a bar between them.
func (t table) row(format string, args ...any) {
	fmt.Fprintln(t, strings.ReplaceAll(fmt.Sprintf(format, args...), "|", "\t"))
}

func decode[T any](b *testing.B, document string) (value T) {
	b.Helper()
	if err := json.Unmarshal([]byte(document), &value); err != nil {
		b.Fatal(err)
	}
	return value
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
