package sitemaprules

import (
	"slices"
	"strings"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/boundaryrules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/contentrules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/fetchrules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/pagerules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/robotsrules"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/model/intent"
	"github.com/crawlsight/crawlsight/pkg/finding"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// ListingRules compare the sitemaps with the crawl.
var ListingRules = []*rules.Rule{
	ListedDisallowed, ListedNoindex, ListedBroken, ListedBehindLogin, ListedRedirect, listedNonCanonical, Unlisted,
}

// Unlistable lists the rules whose finding keeps a page out of the sitemap that `crawlsight fix sitemap` writes.
var Unlistable = slices.Concat(
	[]*rules.Rule{robotsrules.BlocksGooglebot, pagerules.Noindex, boundaryrules.IndexOpen},
	contentrules.PlaceholderRules,
)

// onListed wraps a check so that it applies only to URLs in a sitemap, and names that sitemap in the evidence.
func onListed(check func(*rules.CrawledPage) *pb.Candidate) func(*rules.CrawledPage) *pb.Candidate {
	return func(page *rules.CrawledPage) *pb.Candidate {
		if !page.InSitemap {
			return nil
		}
		c := check(page)
		if file := page.FoundInSitemap(); c != nil && file != "" && !strings.Contains(c.Observed, file) {
			c.Observed += " Listed in " + file
		}
		return c
	}
}

// sameIssueAs returns a hook that repeats another rule's finding for a listed URL.
// The two findings share a fingerprint, so reports show them as one issue.
func sameIssueAs(causes ...*rules.Rule) func(*rules.CrawledPage) *pb.Candidate {
	return onListed(func(page *rules.CrawledPage) *pb.Candidate {
		cause := page.Find(causes...)
		if cause == nil {
			return nil
		}
		return rules.SameIssueAs(cause)
	})
}

// ListedDisallowed needs no request, so it is applied to every listed URL.
var ListedDisallowed = &rules.Rule{
	ID:             "M17.sitemap.listed_disallowed",
	Title:          "A sitemap lists a URL that robots.txt disallows",
	Grade:          rules.Warn(3),
	Confidence:     finding.Established,
	Fixable:        finding.Advisory,
	Method:         rules.ByRobots,
	Needs:          rules.AllSitemaps,
	NeedsFullAudit: true,

	Explanation: "The sitemap asks Google to index a URL that Googlebot may not fetch. Google may then list the bare URL.",
	Expected:    "Googlebot may fetch every listed URL.",
	Fix:         "Remove the Disallow, or remove the URL from the sitemap.",
	Source:      rules.DocBuildSitemap,

	AfterCrawl: sameIssueAs(robotsrules.BlocksGooglebot),
}

// ListedNoindex repeats the page's noindex as a fault of the sitemap.
var ListedNoindex = &rules.Rule{
	ID:             "M17.sitemap.listed_noindex",
	Title:          "A sitemap lists a page that has noindex",
	Grade:          rules.Warn(3),
	Confidence:     finding.Established,
	Fixable:        finding.Advisory,
	Method:         rules.ByDOM,
	Needs:          rules.AllSitemaps,
	NeedsFullAudit: true,

	Explanation: "The sitemap asks search engines to index the page, and the page tells them not to. " +
		"One of the two is wrong.",
	Expected: "Every listed page may be indexed.",
	Fix:      "Remove the directive, or remove the URL from the sitemap.",
	Source:   rules.DocBuildSitemap,

	AfterCrawl: sameIssueAs(pagerules.Noindex),
}

// ListedBroken repeats the page's own HTTP error as a fault of the sitemap.
var ListedBroken = &rules.Rule{
	ID:             "M17.sitemap.listed_broken",
	Title:          "A sitemap lists a URL that returns an error",
	Grade:          rules.Warn(3),
	Confidence:     finding.Established,
	Fixable:        finding.Advisory,
	Method:         rules.ByHeader,
	Needs:          rules.AllSitemaps,
	NeedsFullAudit: true,

	Explanation: "Crawlers keep requesting a listed URL that no longer works, and trust the rest of the sitemap less.",
	Expected:    "Every listed URL returns 200.",
	Fix:         "Restore the page, or remove the URL from the sitemap.",
	Source:      rules.DocBuildSitemap,

	AfterCrawl: sameIssueAs(fetchrules.NotFound, fetchrules.NoContent, fetchrules.ClientError, fetchrules.ServerError),
}

// ListedBehindLogin reports a sitemap entry that asks for a login, by a 401 or a redirect.
var ListedBehindLogin = &rules.Rule{
	ID:             "M17.sitemap.listed_behind_login",
	Title:          "A sitemap lists a page that requires a login",
	Grade:          rules.Warn(3),
	Confidence:     finding.Directional,
	Fixable:        finding.Advisory,
	Method:         rules.ByHeader,
	Needs:          rules.AllSitemaps,
	NeedsFullAudit: true,
	HiddenBy:       []*rules.Rule{fetchrules.ServerError},

	Explanation: "The URL returns 401, or redirects to a URL that is named like a login (Crawlsight's own list of " +
		"names). A crawler cannot sign in. A 403 may affect only Crawlsight, and does not count.",
	Expected: "Every listed page is served to a visitor who has not signed in.",
	Fix:      "Remove the URL from the sitemap. To get a paywalled article indexed, serve it with paywall markup.",
	Source:   rules.DocBuildSitemap,

	AfterCrawl: onListed(rules.BehindLogin),
}

// ListedRedirect reports a sitemap entry that redirects.
var ListedRedirect = &rules.Rule{
	ID:             "M17.sitemap.listed_redirect",
	Title:          "A sitemap lists a URL that redirects",
	Grade:          rules.Warn(2),
	Confidence:     finding.Established,
	Fixable:        finding.Advisory,
	Method:         rules.ByHeader,
	Needs:          rules.AllSitemaps,
	NeedsFullAudit: true,
	Unless:         []*rules.Rule{ListedBehindLogin, fetchrules.RedirectsToOnePage},
	HiddenBy:       []*rules.Rule{fetchrules.ServerError},

	Explanation: "Search engines read a sitemap as a list of canonical URLs. A redirect points to a different URL, and " +
		"costs a second request.",
	Expected: "Every listed URL returns 200.",
	Fix:      "List the redirect's final URL. Check the scheme, host and trailing slash that the generator uses.",
	Source:   rules.DocBuildSitemap,

	AfterCrawl: onListed(func(page *rules.CrawledPage) *pb.Candidate {
		if page.Facts.GetForwards() && page.Canonical.URL == "" {
			return &pb.Candidate{
				Observed:    "A meta refresh or a Refresh header redirects it immediately.",
				Basis:       pb.Basis_BASIS_CONTENT,
				Fingerprint: "refresh",
			}
		}
		if page.Chain == nil || page.Facts.GetForwards() {
			return nil
		}
		return &pb.Candidate{Observed: "It redirects.", Snippet: rules.QuoteChain(page.Chain)}
	}),
}

var listedNonCanonical = &rules.Rule{
	ID:             "M17.sitemap.listed_non_canonical",
	Title:          "A sitemap lists a page whose canonical is another URL",
	Grade:          rules.Warn(2),
	Confidence:     finding.Established,
	Fixable:        finding.Advisory,
	Method:         rules.ByDOM,
	Needs:          rules.AllSitemaps,
	NeedsFullAudit: true,
	Unless: []*rules.Rule{
		pagerules.CanonicalElsewhere,
		pagerules.CanonicalRedirects,
		pagerules.CanonicalBroken,
		pagerules.CanonicalOnTestHost,
	},

	Explanation: "The sitemap and the page name different URLs to index. If the canonical link itself is wrong, that is " +
		"reported instead.",
	Expected: "Every listed page is its own canonical.",
	Fix:      "List the canonical URL instead, or correct the canonical link.",
	Source:   rules.DocCanonical,

	AfterCrawl: onListed(pagerules.OnCanonical(func(*rules.CrawledPage, weburl.URL) *pb.Candidate {
		return rules.Observed("Its canonical is another URL.")
	})),
}

// MaxSitemapLag is how long a generator may take to list a new article.
const MaxSitemapLag = 24 * time.Hour

// Unlisted is about a page that is served and that no sitemap lists.
var Unlisted = &rules.Rule{
	ID:             "M17.sitemap.unlisted",
	Title:          "An indexable page is not in any sitemap",
	Grade:          rules.Warn(1),
	Confidence:     finding.Directional,
	Fixable:        finding.Advisory,
	Method:         rules.ByLinks,
	Needs:          rules.AllSitemaps,
	NeedsFullAudit: true,
	HiddenBy:       []*rules.Rule{robotsrules.BlocksGooglebot},

	Explanation: "Crawlers can find such a page only through links, so they find it later. " +
		"This is checked only if every sitemap was read in full. Crawlsight skips the home page, URLs with a query string, " +
		"later pages of paginated lists and articles, tag, author and date archives, logins, and articles " +
		"published in the last day.",
	Expected: "Every page that should be found is in a sitemap.",
	Fix:      "Add this type of page to the sitemap generator. If it should not be found, give it a noindex.",
	Source:   rules.DocBuildSitemap,

	AfterCrawl: func(page *rules.CrawledPage) *pb.Candidate {
		isListed := page.InSitemap || page.ListedAlike
		if isListed || !page.AllSitemapsRead || !IsIndexable(page) || mayBeUnlisted(page) {
			return nil
		}
		return &pb.Candidate{Observed: "No sitemap lists it.", Basis: pb.Basis_BASIS_CONTENT}
	},
}

// mayBeUnlisted reports whether a sitemap has a good reason to leave the page out.
func mayBeUnlisted(page *rules.CrawledPage) bool {
	u := page.URL
	isHome := u.IsHome() || strings.HasPrefix(u.Path, "/index.")
	isNew := page.Facts.GetPublished().AsTime().After(page.StartedAt.Add(-MaxSitemapLag))
	isDeclaredNoindex := page.Declared.GetIntent() == intent.Noindex
	return isHome || isNew || isDeclaredNoindex || u.LooksLikeListing() || u.LooksLikeLogin()
}
