package watcher

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/gather/crawl"
	"github.com/crawlsight/crawlsight/internal/model/httpstatus"
	"github.com/crawlsight/crawlsight/pkg/sitemap"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

const (
	maxTitleBytes = 300
	// firstYear tells a date from the zero of a date that was never set.
	firstYear = 1971
)

var errTooLong = errors.New("the file has too many entries")

// A feedRead is one request for a feed or a sitemap.
type feedRead struct {
	// failure is empty if it was read, or is unchanged.
	failure                   string
	isUnchanged, isDisallowed bool
	finalURL                  string
	validators                crawl.Validators
	format                    sitemap.Format
	entries                   []listedURL
	hasNews                   bool
}

func (r *feedRead) isFeed() bool {
	return r.hasNews || r.format == sitemap.RSS || r.format == sitemap.Atom
}

func (c *checker) readFeed(ctx context.Context, url string, earlier crawl.Validators) (*feedRead, error) {
	read := &feedRead{}
	add := func(u weburl.URL, entry sitemap.Entry) error {
		listed := listedURL{url: u, published: entry.Modified.UTC()}
		if news := entry.News; news != nil {
			read.hasNews = true
			listed.title = text.Clip(news.Title, maxTitleBytes)
			listed.published = cmp.Or(sitemap.ParseDate(news.Published).UTC(), listed.published)
		}
		if listed.published.Year() < firstYear {
			listed.published = time.Time{}
		}
		read.entries = append(read.entries, listed)
		if len(read.entries) > sitemap.MaxEntries {
			return errTooLong
		}
		return nil
	}
	copied := &pb.SitemapCopy{Etag: earlier.ETag, LastModified: earlier.LastModified}
	visit, err := c.Sitemap(ctx, &pb.SitemapDiscovered{Url: url}, copied, c.policies, add)
	switch {
	case errors.Is(err, errTooLong):
		read.failure = "It has more than " + text.Number(sitemap.MaxEntries) + " entries."
	case err != nil:
		return nil, err
	case visit.Unchanged:
		read.isUnchanged = true
	case visit.UnreadReason != "":
		read.failure = "It cannot be read: " + visit.UnreadReason
		read.isDisallowed = visit.Disallowed
	case !visit.Served():
		read.failure = "It returned " + httpstatus.Line(visit.Status) + "."
	case visit.Format == sitemap.Unknown:
		read.failure = "It is neither a sitemap nor a feed."
	default:
		read.finalURL = visit.FinalURL
		read.format = visit.Format
		read.validators = crawl.NewValidators(visit.ETag, visit.LastModified)
	}
	return read, nil
}
