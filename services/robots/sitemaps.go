package robots

import (
	"context"
	"slices"
	"time"

	"go.uber.org/zap"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/crawlsight/crawlsight/internal/access"
	"github.com/crawlsight/crawlsight/internal/bus"
	"github.com/crawlsight/crawlsight/internal/crawl"
	"github.com/crawlsight/crawlsight/internal/rules"
	"github.com/crawlsight/crawlsight/internal/weburl"
	"github.com/crawlsight/crawlsight/pkg/sitemap"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

const entriesPerPublish = 2000

// findSitemaps queues the sitemaps that robots.txt names or, if none is on the site, the usual paths.
func (s *service) findSitemaps(ctx context.Context, origin weburl.URL, policy *access.Policy) error {
	if s.run.Settings.ListOnly {
		return nil
	}
	var named []*pb.SitemapDiscovered
	onSite := false
	for _, line := range policy.File.Sitemaps() {
		// A relative URL is a finding, but it still shows which pages the owner wants found.
		if u, ok := origin.Base("").Resolve(line.Value); ok && line.Value != "" && !u.TooLong() {
			named = append(named, &pb.SitemapDiscovered{Url: u.String(), Origin: origin.Origin(), NamedBy: policy.URL(), Depth: 1})
			onSite = onSite || s.crawler.HasHost(u)
		}
	}
	if err := s.offer(ctx, named); err != nil || onSite {
		return err
	}
	return s.tryUsualPath(ctx, origin, 0)
}

// tryUsualPath queues one usual path. Each that has no sitemap queues the next, so that
// a site which serves the same file at several is asked for it once.
func (s *service) tryUsualPath(ctx context.Context, origin weburl.URL, index int) error {
	if index == len(crawl.UsualSitemapPaths) || origin.Scheme != s.crawler.Start().Scheme {
		return nil
	}
	admission, err := s.run.OfferSitemap(ctx, &pb.SitemapDiscovered{Url: origin.WithPath(crawl.UsualSitemapPaths[index]).String(), Origin: origin.Origin(), Depth: 1})
	if admission == bus.Seen && err == nil {
		return s.tryUsualPath(ctx, origin, index+1)
	}
	return err
}

func (s *service) offer(ctx context.Context, files []*pb.SitemapDiscovered) error {
	var skipped []*pb.SkippedUrl
	for _, file := range files {
		admission, err := s.run.OfferSitemap(ctx, file)
		if err != nil {
			return err
		}
		if admission == bus.Full {
			skipped = append(skipped, &pb.SkippedUrl{
				Discovered: &pb.UrlDiscovered{Url: file.Url, Source: pb.Source_SOURCE_SITEMAP, Referrer: file.NamedBy},
				Reason:     pb.SkipReason_SKIP_REASON_SITEMAP_BUDGET,
			})
		}
	}
	return s.run.PublishSkipped(ctx, skipped)
}

// child is an entry of an index.
type child struct {
	url      string
	modified time.Time
}

// readSitemap passes a file's pages on to be stored. The scorer admits them from there,
// since only it can tell which are the newest of all files.
func (s *service) readSitemap(ctx context.Context, found *pb.SitemapDiscovered) error {
	var entries []*pb.SitemapEntry
	var children []child
	visit, err := s.crawler.Sitemap(ctx, found, s.policies, func(u weburl.URL, entry sitemap.Entry) (err error) {
		if entry.IsSitemap {
			children = append(children, child{u.String(), entry.Modified})
		} else if entries = append(entries, s.entry(found, u, entry.Modified)); len(entries) == entriesPerPublish {
			err, entries = s.run.PublishSitemapEntries(ctx, entries), nil
		}
		return err
	})
	if err != nil {
		return err
	}
	s.run.Log.Debug("read a sitemap", zap.String("url", found.Url), zap.Int("status", visit.Status), zap.Int("entries", visit.Entries))
	if err := s.run.PublishSitemapEntries(ctx, entries); err != nil {
		return err
	}
	if err := s.followUp(ctx, visit, children); err != nil {
		return err
	}
	return s.run.PublishResult(ctx, rules.SitemapFile(visit))
}

func (s *service) entry(in *pb.SitemapDiscovered, u weburl.URL, modified time.Time) *pb.SitemapEntry {
	entry := &pb.SitemapEntry{Sitemap: in.Url, Url: u.String(), Skip: s.crawler.Screen(u, pb.Source_SOURCE_SITEMAP)}
	if !modified.IsZero() {
		entry.Modified = timestamppb.New(modified)
	}
	return entry
}

// followUp queues an index's children, newest first, or the next place to look for a sitemap.
func (s *service) followUp(ctx context.Context, visit *crawl.SitemapVisit, children []child) error {
	found := visit.Found
	if visit.Format == sitemap.Unknown && found.Depth == 1 {
		origin, err := weburl.Parse(found.Origin)
		if err != nil {
			return err
		}
		tried := slices.IndexFunc(crawl.UsualSitemapPaths, func(path string) bool { return found.NamedBy == "" && found.Url == found.Origin+path })
		return s.tryUsualPath(ctx, origin, tried+1)
	}
	slices.SortStableFunc(children, func(a, b child) int { return b.modified.Compare(a.modified) })
	files := make([]*pb.SitemapDiscovered, len(children))
	for i, c := range children {
		files[i] = &pb.SitemapDiscovered{Url: c.url, Origin: found.Origin, NamedBy: found.Url, Depth: found.Depth + 1}
	}
	return s.offer(ctx, files)
}

func (s *service) giveUpOnSitemap(ctx context.Context, found *pb.SitemapDiscovered, reason string) error {
	return s.run.PublishResult(ctx, rules.SitemapFile(&crawl.SitemapVisit{Found: found, Unseen: reason}))
}
