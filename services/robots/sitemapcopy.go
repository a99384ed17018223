package robots

import (
	"context"
	"encoding/binary"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/zeebo/xxh3"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/sitemaprules"
	"github.com/crawlsight/crawlsight/internal/gather/crawl"
	"github.com/crawlsight/crawlsight/internal/model/crawlresult"
	"github.com/crawlsight/crawlsight/internal/version"
	"github.com/crawlsight/crawlsight/pkg/sitemap"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// This file keeps an unchanged sitemap from being read, or at least from being stored, again.

const (
	// maxCopyAge makes a nightly sweep read each file whole once a week, in case its validators are wrong.
	maxCopyAge        = 6*24*time.Hour + 12*time.Hour
	entriesPerPublish = 2000
)

// settingsHash covers all that a sitemap's result depends on, besides the file.
func settingsHash(s *pb.Settings) uint64 {
	return xxh3.HashString(fmt.Sprintln(version.Number, rules.Revision,
		s.IncludeSubdomains, s.Include, s.Exclude, s.Limits.UrlLength, s.Limits.SitemapBytes))
}

// earlierCopy returns nil unless an earlier run's result for the file can stand for this run's.
func (r SitemapReader) earlierCopy(ctx context.Context, url string) (*pb.SitemapCopy, error) {
	earlier, err := r.Queue.SitemapCopy(ctx, url)
	if err != nil || earlier.GetSettingsHash() != settingsHash(r.Crawler.Settings()) {
		return nil, err
	}
	return earlier, nil
}

// unlessDue returns nil if it is time to read the file whole.
func unlessDue(earlier *pb.SitemapCopy) *pb.SitemapCopy {
	if time.Since(earlier.GetReadWholeAt().AsTime()) > maxCopyAge {
		return nil
	}
	return earlier
}

func unchangedResult(found *pb.SitemapDiscovered, earlier *pb.SitemapCopy) *pb.StageResult {
	earlier.Index, earlier.Origin, earlier.State = indexOf(found), found.Origin, pb.SitemapState_SITEMAP_STATE_READ
	return &pb.StageResult{
		Url:         found.Url,
		Stage:       pb.Stage_STAGE_SITEMAP_FILE,
		ObservedAt:  timestamppb.Now(),
		Candidates:  earlier.Candidates,
		Sitemap:     earlier.Counts,
		SitemapCopy: earlier,
	}
}

func indexOf(found *pb.SitemapDiscovered) string {
	if found.Depth == 1 {
		return ""
	}
	return found.NamedBy
}

// result judges a file, and adds what the inventory keeps of it.
func (r SitemapReader) result(visit *crawlresult.SitemapVisit) *pb.StageResult {
	result, found := r.Rules.SitemapFile(visit), visit.Found
	stored := &pb.SitemapCopy{Url: found.Url, Index: indexOf(found), Origin: found.Origin, State: stateOf(visit, result)}
	result.SitemapCopy = stored
	// An index must be read for its children. The findings about news and future dates change with the clock.
	dependsOnTime := visit.News > 0 || visit.FutureDate.Count > 0
	if stored.State == pb.SitemapState_SITEMAP_STATE_READ && visit.Format != sitemap.Index && !dependsOnTime {
		stored.ReadWholeAt, stored.SettingsHash = result.ObservedAt, settingsHash(r.Crawler.Settings())
		stored.Counts, stored.Candidates = result.Sitemap, result.Candidates
		validators := crawl.NewValidators(visit.ETag, visit.LastModified)
		stored.Etag, stored.LastModified = validators.ETag, validators.LastModified
	}
	return result
}

func stateOf(visit *crawlresult.SitemapVisit, result *pb.StageResult) pb.SitemapState {
	mayHideEntries := slices.ContainsFunc(result.Candidates, func(c *pb.Candidate) bool {
		return c.Rule == sitemaprules.SitemapUnreachable.ID
	})
	switch {
	case visit.Status == http.StatusNotFound, visit.Status == http.StatusGone:
		return pb.SitemapState_SITEMAP_STATE_GONE
	case !visit.Served() || mayHideEntries || visit.Problems > 0 || visit.Stopped || visit.Format == sitemap.Unknown:
		return pb.SitemapState_SITEMAP_STATE_UNKNOWN
	}
	return pb.SitemapState_SITEMAP_STATE_READ
}

// An entryWriter publishes a file's entries. It holds them back while they may equal the stored ones.
type entryWriter struct {
	queue SitemapQueue
	// earlier is nil once the entries are known to be new.
	earlier *pb.SitemapCopy
	pending []*pb.SitemapEntry
	hash    *xxh3.Hasher
}

func newEntryWriter(queue SitemapQueue, earlier *pb.SitemapCopy) *entryWriter {
	return &entryWriter{queue: queue, earlier: earlier, hash: xxh3.New()}
}

func (w *entryWriter) add(ctx context.Context, entry *pb.SitemapEntry) error {
	var modified [8]byte
	binary.LittleEndian.PutUint64(modified[:], uint64(entry.Modified.GetSeconds()))
	_, _ = w.hash.WriteString(entry.Url) // a hash cannot fail
	_, _ = w.hash.Write(modified[:])
	for _, block := range entry.LinkBlocks {
		_, _ = w.hash.Write(binary.LittleEndian.AppendUint64(nil, block))
	}
	w.pending = append(w.pending, entry)
	if len(w.pending) > sitemap.MaxEntries {
		w.earlier = nil
	}
	if w.earlier != nil || len(w.pending) < entriesPerPublish {
		return nil
	}
	return w.flush(ctx)
}

func (w *entryWriter) flush(ctx context.Context) error {
	full := w.pending
	w.pending = nil
	return w.queue.PublishSitemapEntries(ctx, full)
}

// finish publishes the remaining entries, or else points the file's copy to the stored ones.
func (w *entryWriter) finish(ctx context.Context, stored *pb.SitemapCopy) error {
	stored.EntriesHash = w.hash.Sum64()
	isRead := stored.State == pb.SitemapState_SITEMAP_STATE_READ
	if w.earlier == nil || !isRead || w.earlier.EntriesHash != stored.EntriesHash {
		return w.flush(ctx)
	}
	stored.StoredBy, stored.StoredAt = w.earlier.StoredBy, w.earlier.StoredAt
	return nil
}
