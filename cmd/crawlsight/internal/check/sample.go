package check

import (
	"context"

	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/gather/crawl"
	"github.com/crawlsight/crawlsight/internal/gather/ratelimit"
	"github.com/crawlsight/crawlsight/internal/model/crawlresult"
	"github.com/crawlsight/crawlsight/internal/model/robotspolicy"
	"github.com/crawlsight/crawlsight/pkg/sitemap"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
	"github.com/crawlsight/crawlsight/services/fetcher"
)

// SiteSample is what one page and the usual sitemap paths reveal about a site.
type SiteSample struct {
	Assets, Platforms []string
	// Sitemap is looked for only if robots.txt names none.
	Sitemap string
}

// SampleSite requests a page and looks for a sitemap, as far as the site's robots.txt allows.
func SampleSite(
	ctx context.Context, settings *pb.Settings, snapshot *pb.RobotsSnapshot, page weburl.URL,
) (sample SiteSample, err error) {
	preflight := crawl.NewPreflight(settings, ratelimit.New(&ratelimit.Local{}))
	crawler := preflight.Crawler(page)
	defer crawler.Close()
	own := robotspolicy.NewPolicy(snapshot, robotspolicy.Crawlers(settings))
	others := tolerant(preflight.Policy, settings)
	policies := func(ctx context.Context, u weburl.URL) (*robotspolicy.Policy, error) {
		if u.Origin() == snapshot.Origin {
			return own, nil
		}
		return others(ctx, u)
	}
	address := page.String()
	for hops := 0; address != "" && hops <= int(settings.Limits.Redirects); hops++ {
		visit, err := fetcher.FetchOne(ctx, crawler, policies, &pb.UrlDiscovered{Url: address})
		if err != nil {
			return sample, err
		}
		sample.Assets = visit.Page.Facts.GetAssets()
		sample.Platforms = visit.Page.Platforms
		address = crawlresult.RedirectTarget(visit.Page)
	}
	if own.NamesSitemap() {
		return sample, nil
	}
	ignoreEntry := func(weburl.URL, sitemap.Entry) error { return nil }
	for _, path := range crawlresult.UsualSitemapPaths {
		address := page.WithPath(path).String()
		visit, err := crawler.Sitemap(ctx, &pb.SitemapDiscovered{Url: address, Depth: 1}, nil, policies, ignoreEntry)
		if err != nil {
			return sample, err
		}
		if visit.Served() && visit.Format != sitemap.Unknown {
			sample.Sitemap = address
			break
		}
	}
	return sample, nil
}
