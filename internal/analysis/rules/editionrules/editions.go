// Package editionrules checks the other versions that a page names: its editions by hreflang, and its AMP page.
// Its rules count toward neither score.
package editionrules

import (
	"slices"
	"strings"

	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/sitemaprules"
	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/internal/model/crawlresult"
	"github.com/crawlsight/crawlsight/internal/model/hreflang"
	"github.com/crawlsight/crawlsight/internal/model/linkblock"
	"github.com/crawlsight/crawlsight/pkg/finding"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// Rules lists the family's rules.
var Rules = []*rules.Rule{invalid, invalidInSitemap, badTarget, noReturn, badAMP}

const (
	docHreflang = "https://developers.google.com/search/docs/specialty/international/localized-versions"
	docAMP      = "https://developers.google.com/search/docs/crawling-indexing/amp"

	validLinks = "Google ignores a link unless its URL is absolute and its code is x-default or a language of " +
		"ISO 639-1, which a script and a region of ISO 3166-1 may follow. So en-GB is valid, and en-UK is not. " +
		"Each code can name only one URL."
	disallowed    = "is disallowed for Googlebot by robots.txt"
	expectedValid = "Each hreflang link has a valid code of its own, and an absolute URL."
	fixInvalid    = "Correct the code or the URL where the links are generated."
)

var invalid = &rules.Rule{
	ID:         "M20.hreflang.invalid",
	Title:      "A hreflang link is not valid",
	Grade:      rules.Warn(2),
	Widespread: rules.Warn(3),
	Confidence: finding.Established,
	Fixable:    finding.Advisory,
	Method:     rules.ByDOM,

	Explanation: validLinks,
	Expected:    expectedValid,
	Fix:         fixInvalid,
	Source:      docHreflang,

	OnContent: func(c *rules.Content) *pb.Candidate {
		problem, code := hreflang.FirstProblem(c.Hreflangs, c.RelativeHreflang)
		if problem == "" {
			return nil
		}
		return &pb.Candidate{Observed: problem, Fingerprint: "hreflang " + strings.ToLower(code)}
	},
}

var invalidInSitemap = &rules.Rule{
	ID:         "M20.hreflang.invalid_in_sitemap",
	Title:      "A sitemap has a hreflang link that is not valid",
	Grade:      rules.Warn(3),
	Confidence: finding.Established,
	Fixable:    finding.Advisory,
	Method:     rules.ByXML,

	Explanation: validLinks,
	Expected:    expectedValid,
	Fix:         fixInvalid,
	Source:      docHreflang,

	OnSitemap: func(v *crawlresult.SitemapVisit) *pb.Candidate {
		bad := v.BadHreflang
		if bad.Count == 0 {
			return nil
		}
		problem := crawlresult.HreflangProblem(bad.First)
		c := rules.Observed("It has such a link for %s. %s", text.Count(bad.Count, "URL"), problem)
		c.Snippet, c.Line = bad.First.Loc, uint32(bad.First.Line)
		return c
	},
}

var badTarget = &rules.Rule{
	ID:             "M20.hreflang.bad_target",
	Title:          "A hreflang link names a URL that cannot be indexed",
	Grade:          rules.Warn(2),
	Widespread:     rules.Warn(3),
	Confidence:     finding.Directional,
	Fixable:        finding.Advisory,
	Method:         rules.ByLinks,
	Needs:          rules.AlternateTargets,
	NeedsIndexable: true,
	NeedsFullAudit: true,

	Explanation: "The URL is gone or disallowed, redirects permanently, has noindex, or names another canonical. " +
		"A search engine cannot show it in place of the page. An edition on another site is not fetched.",
	Expected: "Each hreflang link names an indexable page by its canonical URL.",
	Fix:      "Name the edition's own URL, or leave the link out while there is no such edition.",
	Source:   docHreflang,

	AfterCrawl: onAlternates(linkblock.Hreflang, "It names %s that cannot be indexed.", obstacleOf),
}

// obstacleOf passes over a temporary redirect, by which an x-default URL may choose an edition for each visitor.
func obstacleOf(t rules.LinkTarget) string {
	switch {
	case t.IsDisallowed:
		return disallowed
	case rules.IsGone(t.EndStatus), t.IsPermanentRedirect:
		return t.Outcome()
	case t.Noindex:
		return "has noindex"
	case t.HasOtherCanonical:
		return "names another URL as its canonical"
	}
	return ""
}

var noReturn = &rules.Rule{
	ID:             "M20.hreflang.no_return",
	Title:          "An edition does not link back by hreflang",
	HiddenBy:       []*rules.Rule{badTarget},
	Grade:          rules.Warn(2),
	Widespread:     rules.Warn(3),
	Confidence:     finding.Established,
	Fixable:        finding.Advisory,
	Method:         rules.ByLinks,
	Needs:          rules.AlternateTargets,
	NeedsIndexable: true,
	NeedsFullAudit: true,

	Explanation: "Google ignores the hreflang links between two pages unless each names the other. " +
		"The link back may be in the edition's head, in its headers, or in a sitemap.",
	Expected: "Each edition that a page names also names that page.",
	Fix:      "Give all editions of a page the same set of hreflang links.",
	Source:   docHreflang,

	AfterCrawl: onAlternates(linkblock.Hreflang, "It has no link back from %s.", func(t rules.LinkTarget) string {
		if t.LacksReturn && obstacleOf(t) == "" {
			return "does not name this page"
		}
		return ""
	}),
}

var badAMP = &rules.Rule{
	ID:             "M20.amp.bad_target",
	Title:          "The AMP page is gone, or does not name this page as its canonical",
	Grade:          rules.Warn(2),
	Widespread:     rules.Warn(3),
	Confidence:     finding.Established,
	Fixable:        finding.Advisory,
	Method:         rules.ByLinks,
	Needs:          rules.AlternateTargets,
	NeedsIndexable: true,
	NeedsFullAudit: true,

	Explanation: "Google pairs an AMP page with its original only if the two name each other, " +
		"by rel=amphtml and by rel=canonical.",
	Expected: "The amphtml link names a page whose canonical is this page.",
	Fix:      "Correct the AMP page's canonical. If the site has given up AMP, remove the amphtml link.",
	Source:   docAMP,

	AfterCrawl: onAlternates(linkblock.AMP, "Google cannot use %s for AMP.", func(t rules.LinkTarget) string {
		switch {
		case t.IsDisallowed:
			return disallowed
		case rules.IsGone(t.EndStatus):
			return t.Outcome()
		case t.LacksReturn:
			return "does not name this page as its canonical"
		}
		return ""
	}),
}

// onAlternates returns a hook that quotes each alternate for which problemOf says anything.
// It passes over a page's variants, which repeat the links of their canonical.
func onAlternates(
	kind linkblock.Kind, format string, problemOf func(rules.LinkTarget) string,
) func(*rules.CrawledPage) *pb.Candidate {
	return func(page *rules.CrawledPage) *pb.Candidate {
		if page.Links == nil || len(page.Links.Alternates) == 0 || !sitemaprules.IsIndexable(page) {
			return nil
		}
		var lines []string
		for _, t := range page.Links.Alternates {
			if problem := problemOf(t); t.Kind == kind && problem != "" {
				lines = append(lines, t.URL+" "+problem)
			}
		}
		if lines == nil {
			return nil
		}
		slices.Sort(lines)
		c := rules.Observed(format, text.Count(len(lines), "URL"))
		c.Snippet, c.Basis = strings.Join(lines[:min(len(lines), rules.MaxQuoted)], "\n"), pb.Basis_BASIS_CONTENT
		return c
	}
}
