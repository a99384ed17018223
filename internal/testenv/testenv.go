// Package testenv holds what most tests need. Its subpackages provide the broker, the database, the browser and
// a site, so that a test links only what it uses.
package testenv

import (
	"context"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/crawlsight/crawlsight/internal/model/robotspolicy"
	"github.com/crawlsight/crawlsight/internal/model/runconfig"
	"github.com/crawlsight/crawlsight/pkg/bots"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// Timeout bounds every wait for a condition. It is long, because only a failing test uses it up.
const Timeout = time.Minute

// Settings returns the defaults for an unpaced run of a site on 127.0.0.1, with neither renders nor probes.
func Settings(startURL string) *pb.Settings {
	settings := runconfig.Defaults()
	settings.NamedUrl, settings.StartUrl = startURL, startURL
	settings.Rate = 0
	settings.AllowPrivate = []string{"127.0.0.1"}
	settings.Render, settings.UaDiff = pb.Sampling_SAMPLING_OFF, pb.Sampling_SAMPLING_OFF
	settings.Discovery = false
	robotspolicy.SetTable(settings, bots.Builtin())
	return settings
}

// Background runs work until the test ends, and fails the test if it returns an error before that.
func Background(t testing.TB, work func(context.Context) error) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		if err := work(t.Context()); err != nil && t.Context().Err() == nil {
			t.Error(err)
		}
	}()
	t.Cleanup(func() { <-done })
}

// Await polls a condition until it holds.
func Await(t testing.TB, what string, condition func() bool) {
	t.Helper()
	for started := time.Now(); ; {
		checkedAt := time.Now()
		if condition() {
			return
		}
		waited, cost := time.Since(started), time.Since(checkedAt)
		if waited > Timeout {
			t.Fatalf("gave up waiting for %s", what)
		}
		// A long wait checks less often, and leaves the CPU to what it waits for. A costly check goes on slowing down.
		time.Sleep(min(5*time.Millisecond+waited/20, max(200*time.Millisecond, 5*cost)))
	}
}

// ScratchRoot returns the folder in which servers keep their files during tests. That is shared memory where there is
// room, because syncing to a disk is a large part of what a small audit costs. Otherwise it is "", for os.MkdirTemp.
func ScratchRoot() string {
	const sharedMemory, minFreeBytes = "/dev/shm", 4 << 30
	var stat syscall.Statfs_t
	if syscall.Statfs(sharedMemory, &stat) != nil || stat.Bavail*uint64(stat.Bsize) < minFreeBytes {
		return ""
	}
	return sharedMemory
}

// ScratchDir returns a new folder under ScratchRoot, and removes it when the test ends.
func ScratchDir(t testing.TB) string {
	t.Helper()
	dir, err := os.MkdirTemp(ScratchRoot(), "crawlsight-test-") //nolint:usetesting // t.TempDir is on disk
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}
