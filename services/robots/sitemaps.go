package robots

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/bus"
	"github.com/crawlsight/crawlsight/internal/gather/crawl"
	"github.com/crawlsight/crawlsight/internal/model/crawlresult"
	"github.com/crawlsight/crawlsight/internal/model/robotspolicy"
	"github.com/crawlsight/crawlsight/pkg/sitemap"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// A SitemapQueue takes what a SitemapReader finds. *bus.Run implements it.
type SitemapQueue interface {
	OfferSitemap(context.Context, *pb.SitemapDiscovered) (bus.Admission, error)
	SitemapCopy(ctx context.Context, url string) (*pb.SitemapCopy, error)
	PublishSitemapEntries(context.Context, []*pb.SitemapEntry) error
	PublishSkipped(context.Context, []*pb.SkippedUrl) error
	PublishLinks(context.Context, []*pb.LinkBlock) error
	PublishResults(context.Context, ...*pb.StageResult) error
}

// A SitemapReader finds and reads the sitemaps of one run.
type SitemapReader struct {
	Rules    *rules.Registry
	Crawler  *crawl.Crawler
	Policies crawl.Policies
	Queue    SitemapQueue
	Log      *zap.Logger
}

// Find queues the sitemaps that robots.txt names. If none of them is on the site, it also tries the usual paths.
func (r SitemapReader) Find(ctx context.Context, origin weburl.URL, policy *robotspolicy.Policy) error {
	if r.Crawler.Settings().ListOnly {
		return nil
	}
	named := namedSitemaps(origin, policy)
	files := make([]*pb.SitemapDiscovered, len(named))
	for i, u := range named {
		files[i] = &pb.SitemapDiscovered{Url: u.String(), Origin: origin.Origin(), NamedBy: policy.URL(), Depth: 1}
	}
	if err := r.offer(ctx, files); err != nil || slices.ContainsFunc(named, r.Crawler.HasHost) {
		return err
	}
	return r.tryNextUsualPath(ctx, origin, named, "")
}

// namedSitemaps includes relative URLs. They are a finding, but they still show which pages the owner wants found.
func namedSitemaps(origin weburl.URL, policy *robotspolicy.Policy) (named []weburl.URL) {
	for _, line := range policy.File.Sitemaps() {
		if u, ok := origin.Base("").Resolve(line.Value); ok && line.Value != "" && !u.TooLong() {
			named = append(named, u)
		}
	}
	return named
}

// tryNextUsualPath queues the usual path after the one that was tried. The paths are tried one by one,
// so that a site which serves the same sitemap at several of them is read once.
func (r SitemapReader) tryNextUsualPath(
	ctx context.Context, origin weburl.URL, named []weburl.URL, tried string,
) error {
	if origin.Scheme != r.Crawler.Start().Scheme {
		return nil // the same host under the other scheme has the same sitemaps
	}
	paths := crawlresult.UsualSitemapPaths
	for _, path := range paths[slices.Index(paths, tried)+1:] {
		if u := origin.WithPath(path); !slices.Contains(named, u) {
			_, err := r.Queue.OfferSitemap(ctx, &pb.SitemapDiscovered{Url: u.String(), Origin: origin.Origin(), Depth: 1})
			return err
		}
	}
	return nil
}

// offer queues files until the budget of sitemaps is spent, and records the rest as skipped.
func (r SitemapReader) offer(ctx context.Context, files []*pb.SitemapDiscovered) error {
	var skipped []*pb.SkippedUrl
	for _, file := range files {
		if skipped == nil {
			admission, err := r.Queue.OfferSitemap(ctx, file)
			if err != nil {
				return err
			}
			if admission != bus.Full {
				continue
			}
		}
		skipped = append(skipped, &pb.SkippedUrl{
			Discovered: &pb.UrlDiscovered{Url: file.Url, Source: pb.Source_SOURCE_SITEMAP, Referrer: file.NamedBy},
			Reason:     pb.SkipReason_SKIP_REASON_SITEMAP_BUDGET,
		})
	}
	return r.Queue.PublishSkipped(ctx, skipped)
}

// An indexEntry is a sitemap that a sitemap index lists.
type indexEntry struct {
	url      string
	modified time.Time
}

// Read publishes a sitemap's pages, to be stored, unless an earlier run has stored the same pages.
// The scorer plans the crawl from the database.
func (r SitemapReader) Read(ctx context.Context, found *pb.SitemapDiscovered) error {
	earlier, err := r.earlierCopy(ctx, found.Url)
	if err != nil {
		return err
	}
	entries := newEntryWriter(r.Queue, earlier)
	alternates := alternateWriter{queue: r.Queue, scope: r.Crawler.Scope, sitemap: found.Url}
	var children []indexEntry
	add := func(u weburl.URL, entry sitemap.Entry) error {
		if !entry.IsSitemap {
			stored := r.entry(found, u, entry.Modified)
			if err := alternates.add(ctx, u, entry.Alternates, stored); err != nil {
				return err
			}
			return entries.add(ctx, stored)
		}
		if len(children) < sitemap.MaxEntries { // an index with more is a finding
			children = append(children, indexEntry{u.String(), entry.Modified})
		}
		return nil
	}
	visit, err := r.Crawler.Sitemap(ctx, found, unlessDue(earlier), r.Policies, add)
	if err != nil {
		return err
	}
	r.Log.Debug("read a sitemap",
		zap.String("url", found.Url), zap.Int("status", visit.Status), zap.Int("entries", visit.Entries))
	if visit.Unchanged {
		return r.Queue.PublishResults(ctx, unchangedResult(found, earlier))
	}
	result := r.result(visit)
	if err := cmp.Or(alternates.flush(ctx), entries.finish(ctx, result.SitemapCopy)); err != nil {
		return err
	}
	if visit.Format == sitemap.Unknown && found.Depth == 1 {
		err = r.lookElsewhere(ctx, found)
	} else {
		err = r.offerNewestFirst(ctx, found, children)
	}
	if err != nil {
		return err
	}
	return r.Queue.PublishResults(ctx, result)
}

func (r SitemapReader) entry(file *pb.SitemapDiscovered, u weburl.URL, modified time.Time) *pb.SitemapEntry {
	entry := &pb.SitemapEntry{Sitemap: file.Url, Url: u.String(), Skip: r.Crawler.SkipReason(u, pb.Source_SOURCE_SITEMAP)}
	if !modified.IsZero() {
		entry.Modified = timestamppb.New(modified)
	}
	return entry
}

func (r SitemapReader) offerNewestFirst(ctx context.Context, index *pb.SitemapDiscovered, children []indexEntry) error {
	slices.SortStableFunc(children, func(a, b indexEntry) int { return b.modified.Compare(a.modified) })
	files := make([]*pb.SitemapDiscovered, len(children))
	for i, child := range children {
		files[i] = &pb.SitemapDiscovered{Url: child.url, Origin: index.Origin, NamedBy: index.Url, Depth: index.Depth + 1}
	}
	return r.offer(ctx, files)
}

// lookElsewhere goes on to the usual paths after a file that is not a sitemap, unless robots.txt names other files.
// A stale file at a usual path must not change which pages count as intended for indexing.
func (r SitemapReader) lookElsewhere(ctx context.Context, failed *pb.SitemapDiscovered) error {
	origin, err := weburl.Parse(failed.Origin)
	if err != nil {
		return err
	}
	policy, err := r.Policies(ctx, origin)
	if err != nil {
		return err
	}
	switch named := namedSitemaps(origin, policy); {
	case failed.NamedBy == "":
		return r.tryNextUsualPath(ctx, origin, named, strings.TrimPrefix(failed.Url, failed.Origin))
	case len(named) == 1:
		return r.tryNextUsualPath(ctx, origin, named, "")
	}
	return nil
}

func (r SitemapReader) giveUp(ctx context.Context, found *pb.SitemapDiscovered, reason string) error {
	unread := &crawlresult.SitemapVisit{Found: found, UnreadReason: reason}
	return r.Queue.PublishResults(ctx, r.result(unread))
}
