package inventory

import (
	"maps"
	"slices"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/crawlsight/crawlsight/internal/model/robotspolicy"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// Sitemaps holds a site's sitemap files by URL. A file lists the URLs that were seen in it at or after its StoredAt.
type Sitemaps map[string]*pb.SitemapCopy

// Lists reports whether a source is a sitemap that still lists its URL.
func (s Sitemaps) Lists(source Source) bool {
	file := s[source.Sitemap]
	return file != nil && !isGone(file) && source.SeenAt >= file.StoredAt.AsTime().UnixMilli()
}

// HasUnread reports whether some file could not be read in full when it was last requested.
func (s Sitemaps) HasUnread() bool {
	for _, file := range s {
		if file.State == pb.SitemapState_SITEMAP_STATE_UNKNOWN {
			return true
		}
	}
	return false
}

// After returns the files as they are once a run has read some of them. What it could not read stays as it was.
func (s Sitemaps) After(run Run) Sitemaps {
	next := Sitemaps{}
	for _, file := range run.Files {
		if file.SitemapCopy != nil {
			next[file.Url] = afterReading(s[file.Url], file.SitemapCopy, run)
		}
	}
	read := maps.Clone(next)
	for url, earlier := range s {
		if read[url] != nil {
			continue
		}
		next[url] = earlier
		if s.isDropped(earlier, read, run, len(s)) {
			next[url] = &pb.SitemapCopy{Url: url, State: pb.SitemapState_SITEMAP_STATE_GONE}
		}
	}
	return next
}

func afterReading(earlier, read *pb.SitemapCopy, run Run) *pb.SitemapCopy {
	next := proto.CloneOf(read)
	switch {
	case next.StoredBy != "":
	case next.State == pb.SitemapState_SITEMAP_STATE_UNKNOWN && earlier.GetStoredAt() != nil && !isGone(earlier):
		next.StoredAt = earlier.StoredAt
	default:
		next.StoredBy, next.StoredAt = run.ID, timestamppb.New(run.StartedAt)
	}
	return next
}

func isGone(file *pb.SitemapCopy) bool { return file.GetState() == pb.SitemapState_SITEMAP_STATE_GONE }

// isDropped reports whether a run did not come to a file because nothing names the file any more.
func (s Sitemaps) isDropped(file *pb.SitemapCopy, read Sitemaps, run Run, maxDepth int) bool {
	switch {
	case run.Settings.ListOnly || run.SitemapsSkipped || maxDepth == 0:
		return false
	case file.Index == "":
		return slices.ContainsFunc(RobotsAmong(run.Files), func(snapshot *pb.RobotsSnapshot) bool {
			// A file of unknown origin was stored by an older version.
			return (snapshot.Origin == file.Origin || file.Origin == "") && robotspolicy.IsKnown(snapshot)
		})
	case read[file.Index] != nil:
		return read[file.Index].State != pb.SitemapState_SITEMAP_STATE_UNKNOWN
	}
	return s[file.Index] == nil || s.isDropped(s[file.Index], read, run, maxDepth-1)
}
