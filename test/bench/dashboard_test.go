//go:build bench && linux

package bench

import (
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/crawlsight/crawlsight/internal/embedded/chdb"
	"github.com/crawlsight/crawlsight/internal/testenv"
	"github.com/crawlsight/crawlsight/test/meter"
)

// A dashboard requests a path from a running server.
type dashboard func(path string) (body string, isOK bool)

// startDashboard serves the data that measure has left in a folder.
func startDashboard(b *testing.B, dir string) dashboard {
	const address = "127.0.0.1:8080" // the benchmarks have a network of their own
	server := exec.CommandContext(b.Context(), crawlsights()[0], "serve", "--listen", address, "--no-workers")
	server.Env = []string{
		"HOME=" + dir,
		"CRAWLSIGHT_DATA=" + filepath.Join(dir, "data"),
		chdb.LibraryVariable + "=" + os.Getenv(chdb.LibraryVariable),
	}
	server.Cancel = func() error { return server.Process.Signal(syscall.SIGTERM) }
	check(server.Start())
	b.Cleanup(func() { _ = server.Wait() })
	get := func(path string) (body string, isOK bool) {
		request := must(http.NewRequestWithContext(b.Context(), http.MethodGet, "http://"+address+path, nil))
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return "", false
		}
		defer response.Body.Close()
		return string(must(io.ReadAll(response.Body))), response.StatusCode == http.StatusOK
	}
	testenv.Await(b, "the server", func() bool { _, isOK := get("/readyz"); return isOK })
	return get
}

// time returns the median time that a page takes.
func (get dashboard) time(b *testing.B, path string) time.Duration {
	var took []result
	for range *runs {
		start := time.Now()
		if _, isOK := get(path); !isOK {
			b.Errorf("%s was not served", path)
		}
		took = append(took, result{Usage: meter.Usage{Wall: time.Since(start)}})
	}
	return median(took, func(r result) time.Duration { return r.Wall })
}
