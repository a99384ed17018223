package chdb

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha512"
	"encoding/base64"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

type silent struct{}

func (silent) Note(string, ...any)   {}
func (silent) Status(string, ...any) {}

func archiveOf(name, content string) []byte {
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	files := tar.NewWriter(zipped)
	_ = files.WriteHeader(&tar.Header{Name: name, Size: int64(len(content)), Mode: 0o755})
	_, _ = files.Write([]byte(content))
	_, _ = files.Close(), zipped.Close()
	return packed.Bytes()
}

// newInstaller has a release server of its own, and as npm the given script, or none.
func newInstaller(t *testing.T, release []byte, npm string) (installer, *atomic.Int32) {
	var downloads atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if downloads.Add(1); release == nil || r.URL.Path != "/asset.tar.gz" {
			http.NotFound(w, r)
		}
		_, _ = w.Write(release)
	}))
	t.Cleanup(server.Close)
	bin := t.TempDir()
	t.Setenv("PATH", bin)
	if npm != "" {
		if err := os.WriteFile(filepath.Join(bin, "npm"), []byte("#!/bin/sh\n"+npm), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	return installer{build: build{npmPackage: "lib", releaseAsset: "asset.tar.gz"}, releaseURL: server.URL, dir: t.TempDir(), progress: silent{}}, &downloads
}

func installed(t *testing.T, i installer) string {
	path, err := i.ensure(t.Context())
	if err != nil {
		if left, _ := filepath.Glob(filepath.Join(i.dir, "*")); len(left) != 1 {
			t.Errorf("a failure left %v, want only the lock", left)
		}
		return err.Error()
	}
	content, _ := os.ReadFile(path)
	return string(content)
}

func TestWithoutNPMTheReleaseIsDownloadedOnce(t *testing.T) {
	i, downloads := newInstaller(t, archiveOf("./libchdb.so", "from the release"), "")
	var processes sync.WaitGroup
	for range 3 {
		processes.Go(func() {
			if got := installed(t, i); got != "from the release" {
				t.Error(got)
			}
		})
	}
	processes.Wait()
	if downloads.Load() != 1 {
		t.Errorf("%d downloads", downloads.Load())
	}
}

func TestABadReleaseInstallsNothing(t *testing.T) {
	whole := archiveOf("libchdb.so", strings.Repeat("library ", 1000))
	for want, release := range map[string][]byte{
		"404": nil, "not an archive": []byte("<html>a captive portal"), "has no libchdb.so": archiveOf("README", "x"), "unexpected EOF": whole[:len(whole)-6],
	} {
		if i, _ := newInstaller(t, release, ""); !strings.Contains(installed(t, i), want) {
			t.Errorf("got %q, want %q", installed(t, i), want)
		}
	}
}

func TestNPMComesFirstAndMustMatchItsDigest(t *testing.T) {
	tarball, path := archiveOf("package/libchdb.so", "from npm"), filepath.Join(t.TempDir(), "lib.tgz")
	if err := os.WriteFile(path, tarball, 0o600); err != nil {
		t.Fatal(err)
	}
	digest, release := sha512.Sum512(tarball), archiveOf("libchdb.so", "from the release")
	for _, tt := range []struct{ npm, digest, want string }{
		{"/bin/cp " + path + " .", base64.StdEncoding.EncodeToString(digest[:]), "from npm"},
		{"/bin/cp " + path + " .", "another", "does not match its pinned digest"},
		{"exit 1", "another", "from the release"},
	} {
		i, _ := newInstaller(t, release, tt.npm)
		i.npmDigest = tt.digest
		if got := installed(t, i); !strings.Contains(got, tt.want) {
			t.Errorf("got %q, want %q", got, tt.want)
		}
	}
}
