package check

import (
	"context"
	"errors"
	"fmt"

	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/gather/crawl"
	"github.com/crawlsight/crawlsight/internal/gather/ratelimit"
	"github.com/crawlsight/crawlsight/internal/model/httpstatus"
	"github.com/crawlsight/crawlsight/pkg/sitemap"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

const (
	maxListedPages    = 1_000_000
	maxListedSitemaps = 1000
)

// Entries collects the distinct entries of sitemaps and feeds. The zero value is ready for use.
type Entries struct {
	Pages, Sitemaps []weburl.URL
	seen            map[weburl.URL]bool
}

// Add keeps an entry, without the tracking parameters that feeds often have.
func (e *Entries) Add(u weburl.URL, entry sitemap.Entry) error {
	if u, _ = u.WithoutTracking(); e.seen[u] {
		return nil
	} else if e.seen == nil {
		e.seen = map[weburl.URL]bool{}
	}
	if e.seen[u] = true; entry.IsSitemap {
		e.Sitemaps = append(e.Sitemaps, u)
	} else {
		e.Pages = append(e.Pages, u)
	}
	if len(e.Pages) > maxListedPages || len(e.Sitemaps) > maxListedSitemaps {
		return fmt.Errorf("it leads to more than %s URLs or %s sitemaps; audit the site without --urls",
			text.Number(maxListedPages), text.Number(maxListedSitemaps))
	}
	return nil
}

// RequireWhole fails for a file whose entries may not all have been read.
func RequireWhole(file sitemap.Summary) error {
	switch {
	case file.Format == sitemap.Unknown:
		return errors.New("it is not a list of URLs, a sitemap or a feed")
	case file.Stopped:
		return errors.New("it is too large")
	case file.Problems > 0:
		return fmt.Errorf("line %d: %s", file.First.Line, file.First.Message)
	}
	return nil
}

// ListedPages fetches sitemaps or feeds, and the sitemaps that those list. It fails unless it can read them all.
func ListedPages(ctx context.Context, settings *pb.Settings, files []weburl.URL) ([]weburl.URL, error) {
	limiter := ratelimit.New(&ratelimit.Local{})
	crawler, preflight := crawl.New(settings, limiter), crawl.NewPreflight(settings, limiter)
	defer crawler.Close()
	entries := Entries{Sitemaps: files}
	for i := 0; i < len(entries.Sitemaps); i++ {
		u := entries.Sitemaps[i]
		visit, err := crawler.Sitemap(ctx, &pb.SitemapDiscovered{Url: u.String()}, nil, preflight.Policy, entries.Add)
		switch {
		case err != nil:
		case visit.UnreadReason != "":
			err = errors.New(visit.UnreadReason)
		case !visit.Served():
			err = errors.New("it returned " + httpstatus.Line(visit.Status))
		default:
			err = RequireWhole(visit.Summary)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", u.WithPath(u.Path), err)
		}
	}
	if len(entries.Pages) == 0 {
		return nil, errors.New("it lists no URL")
	}
	return entries.Pages, nil
}
