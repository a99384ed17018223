package ingest

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/gather/webbotauth"
	"github.com/crawlsight/crawlsight/internal/logs/ipranges"
	"github.com/crawlsight/crawlsight/internal/testenv/testdb"
	"github.com/crawlsight/crawlsight/internal/testenv/testlog"
	"github.com/crawlsight/crawlsight/pkg/bots"
)

func TestMain(m *testing.M) { testdb.Main(m) }

// newFilesLoader returns a function that loads a location, and describes the result.
func newFilesLoader(t *testing.T) func(location string, aliases ...string) string {
	db := testdb.Store(t, testdb.EmptyDatabase(t))
	site, _ := weburl.Parse("https://example.com/")
	ranges := &ipranges.Source{Dir: t.TempDir(), Offline: true}
	testlog.WriteRanges(t, ranges.Dir)
	return func(location string, aliases ...string) string {
		verifier := &Verifier{Table: bots.Builtin(), Ranges: ranges, Keys: &webbotauth.Directories{Offline: true}}
		options := Options{Site: site, Aliases: aliases, Verifier: verifier}
		loaded, err := LoadNew(t.Context(), db, "courier", options, []string{location})
		hits := testdb.SQL(t, db, "SELECT count() FROM bot_hits")
		return fmt.Sprintf("%d files, %s hits, %v", loaded.Files, hits, err)
	}
}

func wantLoad(t *testing.T, what, got string, want ...string) {
	t.Helper()
	for _, part := range want {
		if !strings.Contains(got, part) {
			t.Errorf("%s: got %q, want %q", what, got, part)
		}
	}
}

func TestAFolderLoadsWhatIsNewAndFailsForAsLongAsNothingIsUsable(t *testing.T) {
	load, dir := newFilesLoader(t), t.TempDir()
	write := func(name string, entries ...string) string {
		path := filepath.Join(dir, name)
		if err := os.WriteFile(path, []byte(testlog.Lines(entries...)), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	wantLoad(t, "a missing folder", load(dir+"/lost/logs"), "no such file")
	wantLoad(t, "an empty folder", load(dir), "there is no file in")
	if err := os.Chtimes(write("old", "-1000h 1 Googlebot /old 200"), time.Time{}, testlog.At("-1000h")); err != nil {
		t.Fatal(err)
	}
	wantLoad(t, "only an old file", load(dir), "no new access log for 4")

	write("a", "-2h 1 Googlebot /a 200 at backend")
	write(".a.partial", "-2h 1 Googlebot /hidden 200")
	for range 2 {
		wantLoad(t, "without the alias", load(dir), "0 hits", "no line is for example.com")
	}
	wantLoad(t, "with it", load(dir, "backend"), "1 files, 1 hits, <nil>")
	wantLoad(t, "again", load(dir, "backend"), "0 files, 1 hits, <nil>")
	write("a", "-2h 1 Googlebot /a 200 at backend", "-1h 1 Googlebot /b 200")
	wantLoad(t, "after it grew", load(dir, "backend"), "1 files, 2 hits, <nil>")
	write("b", "-1h 1 Googlebot /c 200 at shop.example.com")
	wantLoad(t, "a quiet hour in shared logs", load(dir, "backend"), "0 files, 2 hits, <nil>")

	if err := os.WriteFile(dir+"/error.log", []byte("2026/12/01 10:00:00 [error] 7#7: x\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	wantLoad(t, "only the error log has changed", load(dir, "backend"), "0 files, 2 hits, <nil>")

	for i := range filesPerBatch + 1 {
		write(fmt.Sprint("many-", i), fmt.Sprintf("-1h 1 Googlebot /%d 200", i))
	}
	wantLoad(t, "more than a batch", load(dir, "backend"), "1001 files, 1003 hits, <nil>")
	if err := os.WriteFile(filepath.Join(dir, "c"), []byte("a new format\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for range 2 {
		wantLoad(t, "after the format changed", load(dir, "backend"), "0 files", dir+"/c ")
	}
}

func TestLinksAreFollowedAndAStalledFeedFails(t *testing.T) {
	load, dir, elsewhere := newFilesLoader(t), t.TempDir(), t.TempDir()
	log := filepath.Join(elsewhere, "access.log")
	if err := errors.Join(
		os.WriteFile(log, []byte(testlog.Lines("-100h 1 Googlebot /a 200")), 0o600),
		os.Symlink(elsewhere, dir+"/web2"), os.Symlink(dir, elsewhere+"/loop"), os.Symlink("unmounted", dir+"/web1"),
	); err != nil {
		t.Fatal(err)
	}
	wantLoad(t, "beside a broken link", load(dir), "1 files, 1 hits, cannot read "+dir+"/web1")
	if err := errors.Join(
		os.Remove(dir+"/web1"), os.Chtimes(log, time.Time{}, testlog.At("-100h")), os.WriteFile(dir+"/new", nil, 0o600),
	); err != nil {
		t.Fatal(err)
	}
	for range 2 {
		wantLoad(t, "four days later", load(dir), "has had no new access log for ")
	}
}
