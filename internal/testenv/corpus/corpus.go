// Package corpus opens the public test data that `make conformance` points at.
package corpus

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"testing"
)

// Glob returns the corpus files that match a pattern, and fails the test if there are none.
func Glob(t testing.TB, pattern string) []string {
	t.Helper()
	root := os.Getenv("CRAWLSIGHT_TEST_CORPUS")
	paths, err := filepath.Glob(filepath.Join(root, pattern))
	if root == "" || err != nil || len(paths) == 0 {
		t.Fatalf("no %s under %q: run make conformance CORPUS=DIR", pattern, root)
	}
	return paths
}

// Read returns a file's bytes.
func Read(t testing.TB, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

// Gunzip returns a gzipped file's content.
func Gunzip(t testing.TB, path string) []byte {
	t.Helper()
	inflated, err := gzip.NewReader(bytes.NewReader(Read(t, path)))
	if err != nil {
		t.Fatal(err)
	}
	content, err := io.ReadAll(inflated)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

// Records decodes a corpus file of JSON lines.
func Records[T any](t testing.TB, name string) []T {
	t.Helper()
	var records []T
	for line := range bytes.Lines(Read(t, Glob(t, name)[0])) {
		var record T
		if err := json.Unmarshal(line, &record); err != nil {
			t.Fatal(err)
		}
		records = append(records, record)
	}
	return records
}
