package ipranges

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/crawlsight/crawlsight/internal/base/atomicfile"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
)

// A cacheEntry is a cached download. It records its own time, since copying a file resets the file's time.
type cacheEntry struct {
	URL      string    `json:"url"`
	Fetched  time.Time `json:"fetched"`
	Document string    `json:"document"`
}

func (c cacheEntry) list() (*List, error) {
	list, err := parse(c.Document)
	if err != nil {
		return nil, err
	}
	// Behind a load balancer every client has a private address, so such a list would verify anyone.
	isPrivate := func(p netip.Prefix) bool { return p.Addr().IsPrivate() || p.Addr().IsLoopback() }
	if from := weburl.FromString(c.URL); !from.IsLocal() && slices.ContainsFunc(list.Prefixes, isPrivate) {
		return nil, errors.New("it has private addresses, though it comes from a public host")
	}
	list.Origin = c.URL
	list.Fetched = c.Fetched
	return list, nil
}

func (s *Source) cachePath(url string) (string, error) {
	name := fmt.Sprintf("%.12x.json", sha256.Sum256([]byte(url)))
	if s.Cache != "" {
		return filepath.Join(s.Cache, name), nil
	}
	folder, err := os.UserCacheDir()
	return filepath.Join(folder, "crawlsight", "ranges", name), err
}

// readCache returns nil if the cached copy is missing or damaged.
func (s *Source) readCache(url string) *List {
	path, err := s.cachePath(url)
	if err != nil {
		return nil
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return nil
	}
	var entry cacheEntry
	if json.Unmarshal(content, &entry) != nil || entry.URL != url || entry.Fetched.IsZero() {
		return nil
	}
	list, _ := entry.list()
	return list
}

func (s *Source) writeCache(fresh cacheEntry) error {
	path, err := s.cachePath(fresh.URL)
	if err != nil {
		return err
	}
	content, err := json.Marshal(fresh)
	if err := cmp.Or(err, os.MkdirAll(filepath.Dir(path), 0o755)); err != nil {
		return err
	}
	return atomicfile.Write(path, content, 0o644)
}
