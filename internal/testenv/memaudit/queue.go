package memaudit

import (
	"context"
	"net/url"
	"slices"
	"strings"

	"github.com/crawlsight/crawlsight/internal/analysis/aggregate"
	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/bus"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// A queue takes the place of the broker and the store. It implements frontier.Queue and robots.SitemapQueue.
type queue struct {
	// pageBudget is 0 for no limit.
	pageBudget int
	urls       []*pb.UrlDiscovered
	variants   map[string]int
	sitemaps   []*pb.SitemapDiscovered
	entries    []*pb.SitemapEntry
	skipped    []*pb.SkippedUrl
	results    []*pb.StageResult
	blocks     []*pb.LinkBlock
	collector  aggregate.Collector
}

func (q *queue) isAdmitted(url string) bool {
	return slices.ContainsFunc(q.urls, func(u *pb.UrlDiscovered) bool { return u.Url == url })
}

func (q *queue) OfferURLs(_ context.Context, offers []bus.Offer) (admissions []bus.Admission, _ error) {
	for _, offer := range offers {
		switch {
		case q.isAdmitted(offer.Found.Url):
			admissions = append(admissions, bus.Seen)
		case q.pageBudget > 0 && len(q.urls) >= q.pageBudget:
			admissions = append(admissions, bus.Full)
		default:
			q.urls = append(q.urls, offer.Found)
			admissions = append(admissions, bus.Stored)
		}
	}
	return admissions, nil
}

func (q *queue) HasURL(_ context.Context, offer bus.Offer) (bool, error) {
	return q.isAdmitted(offer.Found.Url), nil
}

func (q *queue) CountVariants(_ context.Context, key string, add int) (int, error) {
	q.variants[key] += add
	return q.variants[key], nil
}

func (q *queue) OfferSitemap(_ context.Context, found *pb.SitemapDiscovered) (bus.Admission, error) {
	if slices.ContainsFunc(q.sitemaps, func(s *pb.SitemapDiscovered) bool { return s.Url == found.Url }) {
		return bus.Seen, nil
	}
	q.sitemaps = append(q.sitemaps, found)
	return bus.Stored, nil
}

func (q *queue) SitemapCopy(context.Context, string) (*pb.SitemapCopy, error) { return nil, nil }

func (q *queue) PublishSkipped(_ context.Context, skipped []*pb.SkippedUrl) error {
	q.skipped = append(q.skipped, skipped...)
	return nil
}

func (q *queue) PublishSitemapEntries(_ context.Context, entries []*pb.SitemapEntry) error {
	q.entries = append(q.entries, entries...)
	return nil
}

func (q *queue) PublishLinks(_ context.Context, blocks []*pb.LinkBlock) error {
	q.blocks = append(q.blocks, blocks...)
	return nil
}

func (q *queue) PublishResults(_ context.Context, results ...*pb.StageResult) error {
	q.add(results...)
	return nil
}

func (q *queue) add(results ...*pb.StageResult) {
	q.results = append(q.results, results...)
	q.collector.Add(results...)
}

// sitemapMatcher indexes the sitemap entries that have been read so far.
func (q *queue) sitemapMatcher() func(string) rules.SitemapMatch {
	unescape := func(s string) string {
		if plain, err := url.PathUnescape(s); err == nil {
			return plain
		}
		return s
	}
	listed, unescaped := map[string]bool{}, map[string]bool{}
	for _, entry := range q.entries {
		listed[entry.Url] = true
		if strings.Contains(entry.Url, "%") {
			unescaped[unescape(entry.Url)] = true
		}
	}
	return func(url string) rules.SitemapMatch {
		return rules.SitemapMatch{InSitemap: listed[url], ListedAlike: unescaped[unescape(url)]}
	}
}

// addSitemapTotals adds what the store counts with SQL.
func (q *queue) addSitemapTotals(evidence *aggregate.Evidence) {
	listed, dated := map[string]bool{}, map[string]bool{}
	for _, entry := range q.entries {
		if entry.Skip == pb.SkipReason_SKIP_REASON_OTHER_HOST {
			continue
		}
		listed[entry.Url] = true
		if entry.Modified.GetSeconds() > 0 {
			dated[entry.Url] = true
			if modified := entry.Modified.AsTime(); modified.After(evidence.NewestLastmod) {
				evidence.NewestLastmod = modified
			}
		}
	}
	evidence.HasSitemapURLs = len(listed) > 0
	evidence.SitemapURLs, evidence.SitemapsDated = uint64(len(listed)), uint64(len(dated))
}

func (q *queue) unadmitted(visit func(sitemap, url string)) error {
	for _, entry := range q.entries {
		if !q.isAdmitted(entry.Url) {
			visit(entry.Sitemap, entry.Url)
		}
	}
	for _, found := range q.overBudget() {
		if found.Source != pb.Source_SOURCE_SITEMAP {
			visit("", found.Url)
		}
	}
	return nil
}

// overBudget returns the URLs that only the page budget has kept out.
func (q *queue) overBudget() (urls []*pb.UrlDiscovered) {
	for _, skip := range q.skipped {
		if skip.Reason == pb.SkipReason_SKIP_REASON_OVER_BUDGET && !q.isAdmitted(skip.Discovered.Url) {
			urls = append(urls, skip.Discovered)
		}
	}
	return urls
}
