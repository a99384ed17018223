package aggregate

import (
	"cmp"
	"slices"

	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/sitemaprules"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// newListing sums up a run's sitemaps. addToListing adds what the pages show.
func newListing(evidence Evidence) (listing rules.Listing) {
	for _, file := range evidence.Files {
		listing.Pages += uint64(file.Sitemap.GetPages())
		if news := file.Sitemap.GetNewestNews(); news != nil && news.AsTime().After(listing.NewestNews) {
			listing.NewestNews = news.AsTime()
		}
		earliest := file.Sitemap.GetEarliest()
		if earliest != nil && (listing.Earliest.IsZero() || earliest.AsTime().Before(listing.Earliest)) {
			listing.Earliest = earliest.AsTime()
		}
	}
	listing.Pages = min(listing.Pages, evidence.SitemapURLs) // two sitemaps may list one page
	listing.IsComplete = readAllSitemaps(evidence)
	listing.At = evidence.StartedAt
	listing.ExpectedPages = evidence.History.GetSitemapPages()
	if earliest := evidence.History.GetSitemapEarliest(); earliest != nil {
		listing.EarliestBefore = earliest.AsTime()
	}
	if newest := evidence.History.GetNewestListed(); newest != nil && len(evidence.Unfetched) > 0 {
		listing.NewestListed = newest.AsTime()
	}
	return listing
}

// newsSitemaps returns the sitemaps whose entries all expire. An empty file stays what it was.
func (s *siteContext) newsSitemaps() (urls []string) {
	for _, file := range s.evidence.Files {
		if file.Sitemap.GetPages() == 0 && (file.Sitemap.GetNewestNews() != nil || s.wasNewsSitemap(file)) {
			urls = append(urls, file.Url)
		}
	}
	slices.Sort(urls)
	return urls
}

func (s *siteContext) wasNewsSitemap(file *pb.StageResult) bool {
	return slices.Contains(s.evidence.History.GetNewsSitemaps(), file.Url)
}

func (s *siteContext) addToListing(page *classifiedPage) {
	listing := &s.facts.Listing
	if !page.Kind.IsStory() || page.Facts.GetPublished() == nil {
		return
	}
	article := rules.DatedURL{URL: page.URL, Published: page.Facts.Published.AsTime()}
	age := s.facts.StartedAt.Sub(article.Published)
	isListed := page.InSitemap || page.ListedAlike || page.redirectedFrom != ""
	if isListed && age >= 0 && article.Published.After(listing.NewestListed) {
		listing.NewestListed = article.Published
	}
	if !sitemaprules.IsIndexable(page.crawled) || page.url.Host != s.facts.Start.Host {
		return
	}
	listing.Newest = withNewest(listing.Newest, article)
	if !isListed && age > sitemaprules.MaxSitemapLag {
		listing.NewestUnlisted = withNewest(listing.NewestUnlisted, article)
	}
}

func withNewest(articles []rules.DatedURL, article rules.DatedURL) []rules.DatedURL {
	at, _ := slices.BinarySearchFunc(articles, article, func(a, b rules.DatedURL) int {
		return cmp.Or(b.Published.Compare(a.Published), cmp.Compare(a.URL, b.URL))
	})
	articles = slices.Insert(articles, at, article)
	return articles[:min(len(articles), sitemaprules.MinMissedArticles)]
}
