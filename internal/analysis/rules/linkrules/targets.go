// Package linkrules checks a site's internal links, from its link graph. Its rules count toward neither score:
// most can be applied only while the whole site is known, and a score must not rise when a page cannot be read.
package linkrules

import (
	"strings"

	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/internal/model/linkblock"
	"github.com/crawlsight/crawlsight/pkg/finding"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// TargetRules check where a page's links lead.
var TargetRules = []*rules.Rule{broken, redirected, redirectChain}

const (
	docLinks     = "https://developers.google.com/search/docs/crawling-indexing/links-crawlable"
	docRedirects = "https://developers.google.com/search/docs/crawling-indexing/301-redirects"

	// maxOwnIssues is how many of a page's targets can each be an issue.
	maxOwnIssues = 10
	ownIssue     = " A target is an issue of its own if two thirds of the pages link to it, or the navigation of 25, " +
		"since the link is then likely to be in a template. It stays one until the last such link is gone."
)

var broken = &rules.Rule{
	ID:             "M10.links.broken",
	Title:          "A page links to a URL that returns 404 or 410",
	Grade:          rules.Warn(2),
	Widespread:     rules.Warn(3),
	Confidence:     finding.Established,
	Fixable:        finding.Advisory,
	Method:         rules.ByLinks,
	NeedsFullAudit: true,

	Explanation: "The target was gone at its last check, or redirected to a URL that was. " +
		"Readers and crawlers who follow the link get nothing." + ownIssue,
	Expected: "Every link to the site leads to a page.",
	Fix:      "Correct or remove the link, or redirect its target to the page that has replaced it.",
	Source:   docLinks,

	AfterCrawlEach: func(page *rules.CrawledPage) []*pb.Candidate {
		if !hasLinks(page) {
			return nil
		}
		return byTarget(page.Links.Broken)
	},
}

var redirected = &rules.Rule{
	ID:             "M10.links.redirected",
	Title:          "A page links to a URL that has moved",
	Grade:          rules.Warn(1),
	Widespread:     rules.Warn(2),
	Confidence:     finding.Directional,
	Fixable:        finding.Advisory,
	Method:         rules.ByLinks,
	NeedsFullAudit: true,

	Explanation: "The target redirected permanently, within the site, at its last check. " +
		"Each crawler that follows the link spends a request on the redirect." + ownIssue,
	Expected: "Links to the site name the final URL.",
	Fix:      "Link to the URL at which the redirect ends.",
	Source:   rules.DocSiteMoves,

	AfterCrawlEach: func(page *rules.CrawledPage) []*pb.Candidate {
		if !hasLinks(page) {
			return nil
		}
		return byTarget(page.Links.Redirected)
	},
}

func hasLinks(page *rules.CrawledPage) bool { return page.Links != nil && page.Read && page.IsHTML() }

// byTarget returns a candidate for each common target, and one for all the others.
func byTarget(targets []rules.LinkTarget) (candidates []*pb.Candidate) {
	var others []string
	for _, t := range targets {
		if !t.IsOwnIssue || len(candidates) == maxOwnIssues {
			others = append(others, t.URL+" "+t.Outcome())
			continue
		}
		where, need := "its content", rules.AnchorTargets
		if t.Kind == linkblock.InNavigation {
			where, need = "its navigation", rules.NavigationTargets
		}
		c := rules.Observed("The link is in %s. %s link to that URL.", where, text.Count(t.Inlinks, "page"))
		c.Snippet, c.Fingerprint = t.URL+" "+t.Outcome(), t.Cause()
		c.Needs, c.Basis = string(need), pb.Basis_BASIS_CONTENT
		candidates = append(candidates, c)
	}
	if others == nil {
		return candidates
	}
	c := rules.Observed("It has %s.", text.Count(len(others), "such link"))
	c.Snippet = strings.Join(others[:min(len(others), rules.MaxQuoted)], "\n")
	c.Needs, c.Basis = string(rules.AnchorTargets), pb.Basis_BASIS_CONTENT
	return append(candidates, c)
}

var redirectChain = &rules.Rule{
	ID:             "M10.links.redirect_chain",
	Title:          "A URL redirects more than once",
	Grade:          rules.Warn(1),
	Confidence:     finding.Directional,
	Fixable:        finding.Advisory,
	Method:         rules.ByHeader,
	Needs:          rules.WholeChain,
	NeedsFullAudit: true,

	Explanation: "A link or a sitemap names a URL that takes two or more redirects to reach a page. " +
		"Each costs a request, and Google advises redirecting to the final URL at once.",
	Expected: "A redirect leads straight to its page.",
	Fix:      "Redirect the URL to the end of the chain.",
	Source:   docRedirects,

	AfterCrawl: func(page *rules.CrawledPage) *pb.Candidate {
		isNamed := page.InSitemap || page.Links != nil && page.Links.Inlinks > 0
		if len(page.Chain) <= 2 || !isNamed || rules.BehindLogin(page) != nil {
			return nil
		}
		c := rules.Observed("It takes %s.", text.Count(len(page.Chain)-1, "redirect"))
		c.Snippet = rules.QuoteChain(page.Chain)
		return c
	},
}
