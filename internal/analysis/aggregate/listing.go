package aggregate

import (
	"cmp"
	"slices"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/sitemaprules"
	"github.com/crawlsight/crawlsight/internal/base/sorted"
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

// An EarlierArticle is one of the SiteHistory's newest articles, which the run did not admit.
type EarlierArticle struct {
	rules.DatedURL
	// IsListed means that a sitemap lists it now.
	IsListed bool
}

// datedArticles holds the articles that the rules do not need in this run, and the next may.
type datedArticles struct {
	newestListed []rules.DatedURL
	// due holds the unlisted articles that will be the next to be over a day old.
	due []rules.DatedURL
}

func (s *siteContext) addToListing(page *classifiedPage) {
	if !page.Kind.IsStory() || page.Facts.GetPublished() == nil {
		return
	}
	article := rules.DatedURL{URL: page.URL, Published: page.Facts.Published.AsTime()}
	isListed := page.InSitemap || page.ListedAlike
	isIndexable := sitemaprules.IsIndexable(page.crawled) && page.url.Host == s.facts.Start.Host
	if isIndexable {
		s.facts.Listing.Newest = withNewest(s.facts.Listing.Newest, article)
	}
	// The sitemaps have not missed an article that a listed URL redirects to, but it does not show that they keep up.
	if isListed || isIndexable && page.redirectedFrom == "" {
		s.addDated(article, isListed)
	}
}

func (s *siteContext) addDated(article rules.DatedURL, isListed bool) {
	listing := &s.facts.Listing
	switch age := s.facts.StartedAt.Sub(article.Published); {
	case age < 0:
	case isListed:
		s.dated.newestListed = withNewest(s.dated.newestListed, article)
		listing.NewestListed = s.dated.newestListed[0].Published
	case age > sitemaprules.MaxSitemapLag:
		listing.NewestUnlisted = withNewest(listing.NewestUnlisted, article)
	default:
		oldestFirst := func(a, b rules.DatedURL) int { return newestFirst(b, a) }
		s.dated.due = sorted.InsertBounded(s.dated.due, article, sitemaprules.MinMissedArticles, oldestFirst)
	}
}

// newestArticles returns the value of that field in the next SiteHistory.
func (s *siteContext) newestArticles() map[string]*timestamppb.Timestamp {
	articles := map[string]*timestamppb.Timestamp{}
	for _, a := range slices.Concat(s.dated.newestListed, s.dated.due, s.facts.Listing.NewestUnlisted) {
		articles[a.URL] = timestamppb.New(a.Published)
	}
	return articles
}

func newestFirst(a, b rules.DatedURL) int {
	return cmp.Or(b.Published.Compare(a.Published), cmp.Compare(a.URL, b.URL))
}

func withNewest(articles []rules.DatedURL, article rules.DatedURL) []rules.DatedURL {
	return sorted.InsertBounded(articles, article, sitemaprules.MinMissedArticles, newestFirst)
}
