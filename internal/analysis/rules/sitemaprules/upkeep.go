package sitemaprules

import (
	"slices"
	"strings"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/pkg/finding"
	"github.com/crawlsight/crawlsight/pkg/sitemap"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// UpkeepRules check that the sitemaps, taken together, keep up with the site.
var UpkeepRules = []*rules.Rule{Shrunk, Stale, NewsStale}

const (
	// MinMissedArticles is how many new articles a sitemap must lack to count as stale.
	// A few may be left out on purpose, such as sponsored ones.
	MinMissedArticles = 5
	minMissedNews     = 3
	// maxNewsPause is the longest that a news site is taken to publish nothing, over a long weekend.
	maxNewsPause = 5 * 24 * time.Hour
)

// Shrunk is reported until the pages are back.
var Shrunk = &rules.Rule{
	ID:             "M17.sitemap.shrunk",
	Title:          "The sitemaps have lost half or more of their pages",
	Grade:          rules.Fail(3),
	Confidence:     finding.Directional,
	Fixable:        finding.Advisory,
	Method:         rules.ByXML,
	Needs:          rules.AllSitemaps,
	NeedsFullAudit: true,

	Explanation: "The sitemaps list at most half as many pages as in an earlier run, and at least 20 fewer " +
		"(Crawlsight's own thresholds). Recent entries of a news sitemap are not counted, since they expire. " +
		"Nor is it a loss when sitemaps that hold only the current month or year begin the next. " +
		"Crawlers find the missing pages only through links, and learn of their changes later.",
	Expected: "The sitemaps keep listing every page that should be found.",
	Fix: "Look for a generator that stopped early, or an index that lost a file. " +
		"If the pages were removed on purpose, add an expect entry for this finding.",
	Source: rules.DocBuildSitemap,

	OnSite: func(site *rules.Site) *pb.Candidate {
		listing := site.Listing
		if !listing.HasShrunk() {
			return nil
		}
		return rules.Observed("The sitemaps list %s, and listed %s in an earlier run.",
			text.Count(int(listing.Pages), "page"), text.Number(int(listing.ExpectedPages)))
	},
}

// Stale goes by the articles' own dates, because a lastmod may be only the clock.
var Stale = &rules.Rule{
	ID:             "M17.sitemap.stale",
	Title:          "The sitemaps no longer get new articles",
	Grade:          rules.Warn(3),
	Confidence:     finding.Directional,
	Fixable:        finding.Advisory,
	Method:         rules.ByLinks,
	Needs:          rules.AllSitemaps,
	NeedsFullAudit: true,

	Explanation: "Five or more indexable articles are newer than every listed article, are over a day old, and are " +
		"in no sitemap (Crawlsight's own thresholds). Crawlers find such articles only through links, and so later.",
	Expected: "A new article is in a sitemap within a day.",
	Fix:      "Check that the generator still runs, and that no cache serves an old copy.",
	Source:   rules.DocBuildSitemap,

	OnSite: func(site *rules.Site) *pb.Candidate {
		listing := site.Listing
		missed := publishedAfter(listing.NewestListed, listing.NewestUnlisted)
		if !site.AllSitemapsRead || listing.NewestListed.IsZero() || len(missed) < MinMissedArticles {
			return nil
		}
		c := rules.Observed("The newest listed article is from %s. No sitemap lists the articles since.",
			day(listing.NewestListed))
		c.Snippet = quoteDated(missed)
		return c
	},
}

// NewsStale does not blame a sitemap for a few days on which the site published nothing.
var NewsStale = &rules.Rule{
	ID:             "M17.sitemap.news_stale",
	Title:          "The news sitemap is no longer updated",
	Grade:          rules.Warn(3),
	Confidence:     finding.Directional,
	Fixable:        finding.Advisory,
	Method:         rules.ByXML,
	Needs:          rules.AllSitemaps,
	NeedsFullAudit: true,

	Explanation: "The newest entry of the news sitemaps is over two days old, and the site has published three or " +
		"more articles since the day after it. Or that entry is over five days old (Crawlsight's own thresholds). " +
		"Google reads a news sitemap for the articles of the last two days.",
	Expected: "The news sitemap lists each article as soon as it is published.",
	Fix:      "Check that the generator still runs, and that no cache serves an old copy.",
	Source:   rules.DocNewsSitemap,

	OnSite: func(site *rules.Site) *pb.Candidate {
		newest := site.Listing.NewestNews
		age := site.StartedAt.Sub(newest)
		// A date may come without its time of day.
		missed := publishedAfter(newest.Add(24*time.Hour), site.Listing.Newest)
		isStale := age > maxNewsPause || age > sitemap.MaxNewsAge && len(missed) >= minMissedNews
		if !site.AllSitemapsRead || newest.IsZero() || !isStale {
			return nil
		}
		c := rules.Observed("The newest entry of the news sitemaps is from %s.", day(newest))
		c.Snippet = quoteDated(missed)
		return c
	},
}

func publishedAfter(t time.Time, articles []rules.DatedURL) []rules.DatedURL {
	return slices.DeleteFunc(slices.Clone(articles), func(a rules.DatedURL) bool { return !a.Published.After(t) })
}

func day(t time.Time) string { return t.UTC().Format(time.DateOnly) }

func quoteDated(articles []rules.DatedURL) string {
	var lines []string
	for _, article := range articles {
		lines = append(lines, day(article.Published)+" "+article.URL)
	}
	return strings.Join(lines, "\n")
}
