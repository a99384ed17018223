// Package chdb runs ClickHouse's embeddable build, libchdb, as a server in a child process.
package chdb

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/gofrs/flock"
)

// LibraryVariable names a copy of libchdb to use in place of the cached one.
const LibraryVariable = "CRAWLSIGHT_CHDB_LIB"

const (
	version     = "26.7.3"
	npmVersion  = version + "-stable.1"
	releaseURL  = "https://github.com/chdb-io/chdb-core/releases/download/v" + version
	libraryName = "libchdb.so" // on macOS too
)

// A build is the makers' library for one platform.
type build struct {
	npmPackage, releaseAsset string
	// npmDigest is the SHA-512 of the npm tarball. Where it is empty, only npm's own check applies.
	npmDigest string
}

var builds = map[string]build{
	"linux/amd64": {
		"@chdb/lib-linux-x64-gnu", "linux-x86_64-libchdb.tar.gz",
		"XP97mMqnc5tZpKQywR8N7cLTsHNiTmHr30pC5mzo3jWmukjKn2IBa60c2B/gWUNcuFjOMjWoorQICCqBVj5wpw==",
	},
	"linux/arm64":  {"@chdb/lib-linux-arm64-gnu", "linux-aarch64-libchdb.tar.gz", ""},
	"darwin/amd64": {"@chdb/lib-darwin-x64", "macos-x86_64-libchdb.tar.gz", ""},
	"darwin/arm64": {"@chdb/lib-darwin-arm64", "macos-arm64-libchdb.tar.gz", ""},
}

// Progress is how an installation tells the user what it is doing.
type Progress interface {
	// Note says something once.
	Note(format string, args ...any)
	// Status says something that the next status replaces.
	Status(format string, args ...any)
}

// Library returns the path of libchdb, downloading it into the user's cache folder the first time.
func Library(ctx context.Context, progress Progress) (string, error) {
	if path := os.Getenv(LibraryVariable); path != "" {
		if info, err := os.Stat(path); err != nil || info.IsDir() {
			return "", fmt.Errorf("%s is %s, which is not a file", LibraryVariable, path)
		}
		return filepath.Abs(path)
	}
	path, err := cachedLibrary(ctx, progress)
	if err != nil && ctx.Err() == nil {
		err = fmt.Errorf("cannot install the embedded ClickHouse: %w. Try again, set %s to a copy of %s %s, or use a server with --clickhouse DSN",
			err, LibraryVariable, libraryName, version)
	}
	return path, err
}

func cachedLibrary(ctx context.Context, progress Progress) (string, error) {
	platform := runtime.GOOS + "/" + runtime.GOARCH
	b, known := builds[platform]
	if !known {
		return "", errors.New("there is no build for " + platform)
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	i := installer{build: b, releaseURL: releaseURL, dir: filepath.Join(cache, "crawlsight", "chdb-"+version), progress: progress}
	return i.ensure(ctx)
}

type installer struct {
	build
	releaseURL, dir string
	progress        Progress
}

func (i installer) path() string { return filepath.Join(i.dir, libraryName) }

func (i installer) installed() bool {
	_, err := os.Stat(i.path())
	return err == nil
}

// ensure installs the library unless it is there. Of several processes one downloads and the others wait.
func (i installer) ensure(ctx context.Context) (string, error) {
	if i.installed() {
		return i.path(), nil
	}
	if err := os.MkdirAll(i.dir, 0o755); err != nil {
		return "", err
	}
	lock := flock.New(filepath.Join(i.dir, "lock"))
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return "", err
	}
	defer lock.Close()
	if i.installed() {
		return i.path(), nil
	}

	i.progress.Note("Downloading the embedded ClickHouse (chDB %s, about 180 MB) into %s. This happens once.", version, i.dir)
	// The lock makes one name enough, and the next attempt clears what a killed one left.
	work := filepath.Join(i.dir, "partial")
	if err := errors.Join(os.RemoveAll(work), os.Mkdir(work, 0o755)); err != nil {
		return "", err
	}
	defer os.RemoveAll(work)
	archive, err := i.download(ctx, work)
	if err != nil {
		return "", err
	}
	unpacked := filepath.Join(work, libraryName)
	if err := i.unpack(ctx, archive, unpacked); err != nil {
		return "", err
	}
	return i.path(), os.Rename(unpacked, i.path())
}
