package linkrules

import (
	"fmt"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/sitemaprules"
	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/internal/model/runconfig"
	"github.com/crawlsight/crawlsight/pkg/finding"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// ReachRules check how links lead to a page.
var ReachRules = []*rules.Rule{orphan, unreachable, deep, onlyByScripts, onlyByBlockedPages}

const (
	maxDepth = 4
	// minWeight is how many average pages an important page outweighs.
	minWeight = 3
	maxNewAge = 48 * time.Hour

	onlyIfComplete = " It is reported only while the links of every page that Googlebot may fetch are known."
	linkToIt       = "Link to the page from its section, or from related pages."
)

// onIndexable returns a hook that applies a check to the pages that search engines may index.
func onIndexable(check func(*rules.CrawledPage) *pb.Candidate) func(*rules.CrawledPage) *pb.Candidate {
	return func(page *rules.CrawledPage) *pb.Candidate {
		if !hasLinks(page) {
			return nil
		}
		c := check(page)
		if c == nil || !sitemaprules.IsIndexable(page) {
			return nil
		}
		c.Basis = pb.Basis_BASIS_CONTENT
		return c
	}
}

var orphan = &rules.Rule{
	ID:             "M10.links.orphan",
	Title:          "No page links to this page",
	Grade:          rules.Warn(2),
	Confidence:     finding.Established,
	Fixable:        finding.Advisory,
	Method:         rules.ByLinks,
	NeedsIndexable: true,
	Needs:          rules.AllInlinks,
	NeedsFullAudit: true,

	Explanation: "The page is indexable, and no crawlable page links to it, even through a redirect, or names it as a " +
		"canonical or an alternate. Google asks for a link to every page that matters." + onlyIfComplete,
	Expected: "At least one other page links to the page.",
	Fix:      linkToIt,
	Source:   docLinks,

	AfterCrawl: onIndexable(func(page *rules.CrawledPage) *pb.Candidate {
		if !page.Links.IsOrphan {
			return nil
		}
		return rules.Observed("No page of the site links to it.%s", caveat(page))
	}),
}

// caveat says which links a complete graph still lacks.
func caveat(page *rules.CrawledPage) (sentences string) {
	if urls := page.Links.Disallowed; urls > 0 {
		sentences = fmt.Sprintf(" That leaves out %s that robots.txt disallows.", text.Count(urls, "URL"))
	}
	if !runconfig.IsOn(page.Settings.Render) {
		sentences += " No scripts were run."
	} else if page.Settings.Render != pb.Sampling_SAMPLING_ALL {
		sentences += " Scripts were run on only a sample of the pages."
	}
	return sentences
}

var unreachable = &rules.Rule{
	ID:             "M10.links.unreachable",
	Title:          "No links lead from the home page to this page",
	Grade:          rules.Warn(2),
	Confidence:     finding.Directional,
	Fixable:        finding.Advisory,
	Method:         rules.ByLinks,
	NeedsIndexable: true,
	Needs:          rules.AllInlinks,
	NeedsFullAudit: true,

	Explanation: "Other pages link to the page, but no links lead to those either, as in an archive whose index is " +
		"gone. A crawler finds it only from a sitemap or from another site." + onlyIfComplete,
	Expected: "Links lead from the home page to every indexable page.",
	Fix:      linkToIt,
	Source:   docLinks,

	AfterCrawl: onIndexable(func(page *rules.CrawledPage) *pb.Candidate {
		if !page.Links.IsUnreachable {
			return nil
		}
		return rules.Observed("Only pages that cannot be reached from the home page lead to it.%s", caveat(page))
	}),
}

var deep = &rules.Rule{
	ID:             "M10.links.deep",
	Title:          "An important page is many clicks from the home page",
	Grade:          rules.Warn(2),
	Confidence:     finding.Directional,
	Fixable:        finding.Advisory,
	Method:         rules.ByLinks,
	NeedsIndexable: true,
	Needs:          rules.AllInlinks,
	NeedsFullAudit: true,

	Explanation: "The page takes more than four clicks. It is a new article, has impressions in Search Console, or " +
		"outweighs three average pages by links, impressions and crawlers' visits (Crawlsight's own thresholds)." +
		onlyIfComplete,
	Expected: "An important page is at most four clicks from the home page.",
	Fix:      "Link to the page from the home page or from a section front.",
	Source:   docLinks,

	AfterCrawl: onIndexable(func(page *rules.CrawledPage) *pb.Candidate {
		links, published := page.Links, page.Facts.Published
		age := page.StartedAt.Sub(published.AsTime())
		var why string
		switch {
		case !links.IsComplete || links.Depth <= maxDepth:
			return nil
		case page.Impressions > 0:
			why = "has " + text.Count(page.Impressions, "impression") + " in Search Console"
		case page.Kind.IsStory() && published != nil && age >= 0 && age <= maxNewAge:
			why = "was published in the last two days"
		case links.Weight >= minWeight:
			why = fmt.Sprintf("weighs as much as %.0f average pages", links.Weight)
		default:
			return nil
		}
		return rules.Observed("It is %d clicks from the home page, and %s.", links.Depth, why)
	}),
}

var onlyByScripts = &rules.Rule{
	ID:             "M10.links.only_by_scripts",
	Title:          "Only links that scripts write lead to this page",
	Grade:          rules.Warn(1),
	LinkedOnly:     rules.Warn(3),
	Confidence:     finding.Directional,
	Fixable:        finding.Advisory,
	Method:         rules.ByRender,
	NeedsIndexable: true,
	ScoreAxis:      finding.AI,
	Needs:          rules.AllHTMLInlinks,
	NeedsFullAudit: true,

	Explanation: "Every way from the home page to the page takes a link that is not in the HTML. Most AI crawlers run " +
		"no scripts, and can find the page only if a sitemap lists it." + onlyIfComplete,
	Expected: "Links in the HTML lead to the page.",
	Fix:      "Put the links in the HTML that the server sends.",
	Source:   docLinks,

	AfterCrawl: onIndexable(func(page *rules.CrawledPage) *pb.Candidate {
		return onDetour(page, page.Links.ByScripts, "A crawler that runs no scripts")
	}),
}

var onlyByBlockedPages = &rules.Rule{
	ID:               "M10.links.only_by_blocked_pages",
	Title:            "A crawler may fetch this page, but not the pages that lead to it",
	Grade:            rules.Warn(1),
	LinkedOnly:       rules.Warn(3),
	Confidence:       finding.Directional,
	Fixable:          finding.Advisory,
	Method:           rules.ByLinks,
	NeedsIndexable:   true,
	ScoreAxis:        finding.Both,
	Needs:            rules.AllInlinks,
	NeedsFullAudit:   true,
	UsesCrawlerTable: true,

	Explanation: "Every way from the home page to the page passes a URL that robots.txt disallows for the crawler, " +
		"such as a tag page or an archive. The crawler can find the page only if a sitemap lists it." + onlyIfComplete,
	Expected: "A crawler that may fetch a page may also fetch some pages that lead to it.",
	Fix:      "Allow the pages that lead to it, or link to it from a page that is allowed.",
	Source:   docLinks,

	AfterCrawl: onIndexable(func(page *rules.CrawledPage) *pb.Candidate {
		detour := page.Links.ByBlockedPages
		if detour == nil {
			return nil
		}
		c := onDetour(page, detour, text.ListUpTo(detour.Crawlers, rules.MaxQuoted))
		if c != nil {
			c.Fingerprint = fmt.Sprint("hidden from ", detour.Crawlers)
		}
		return c
	}),
}

// onDetour says nothing of an unlisted page that the crawlers reach from a listed one.
func onDetour(page *rules.CrawledPage, detour *rules.Detour, who string) *pb.Candidate {
	switch {
	case detour == nil:
		return nil
	case !detour.BySitemap:
		return rules.Observed("%s can never find it, by links or from a sitemap.", who)
	case page.InSitemap:
		return rules.Observed("%s can find it only from the sitemap.", who)
	}
	return nil
}
