package contentrules

import (
	"strings"

	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/pkg/finding"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// MarkupRules find the markup that a template has broken or lost.
var MarkupRules = []*rules.Rule{invalidJSONLD, jsonLDLost, articleLost, paywallLost, canonicalLost, SharedTitle}

const (
	docStructuredData = "https://developers.google.com/search/docs/appearance/structured-data/sd-policies"

	whenWidespread = " It is reported only if it fills a section or a template, and then until the markup is back."
	restoreMarkup  = "Restore it in the template. If it was removed on purpose, add an expect entry for this finding."
)

var invalidJSONLD = &rules.Rule{
	ID:         "M2.markup.json_ld_invalid",
	Title:      "A JSON-LD block does not parse",
	Grade:      rules.Warn(2),
	Widespread: rules.Warn(3),
	Confidence: finding.Established,
	Fixable:    finding.Advisory,
	Method:     rules.BySchema,

	Explanation: "A search engine cannot use a block that is not valid JSON. " +
		"Whatever it says is lost: the article's headline and dates, its author, its paywall.",
	Expected: "Every application/ld+json script is valid JSON.",
	Fix:      "Write the block with a JSON encoder. A quotation mark in a headline, or a last comma, is the usual cause.",
	Source:   docStructuredData,

	OnContent: func(c *rules.Content) *pb.Candidate {
		problem := c.Facts.GetJsonLdError()
		if problem == nil {
			return nil
		}
		candidate := rules.Observed("It is not valid JSON: %s.", problem.Message)
		candidate.Snippet = problem.Source
		return candidate
	},
}

var jsonLDLost = &rules.Rule{
	ID:               "M2.markup.json_ld_lost",
	Title:            "The pages have lost their JSON-LD",
	Grade:            rules.Warn(3),
	Confidence:       finding.Directional,
	Fixable:          finding.Advisory,
	Method:           rules.ByDOM,
	Unless:           []*rules.Rule{invalidJSONLD},
	Lacks:            rules.HasJSONLD,
	Among:            hadOrHas(rules.HasJSONLD),
	OnlyIfWidespread: true,
	NeedsFullAudit:   true,

	Explanation: "Without structured data, a search engine must guess the headline, the dates and the author, " +
		"and shows no rich result." + whenWidespread,
	Expected: "Pages keep their JSON-LD.",
	Fix:      restoreMarkup,
	Source:   rules.DocArticle,

	AfterCrawl: func(page *rules.CrawledPage) *pb.Candidate {
		return ifLost(page, rules.HasJSONLD, "JSON-LD")
	},
}

var articleLost = &rules.Rule{
	ID:               "M2.markup.article_lost",
	Title:            "The pages have lost their Article markup",
	Grade:            rules.Warn(3),
	Confidence:       finding.Directional,
	Fixable:          finding.Advisory,
	Method:           rules.ByDOM,
	Unless:           []*rules.Rule{invalidJSONLD, jsonLDLost},
	Lacks:            rules.HasArticle,
	Among:            hadOrHas(rules.HasArticle),
	OnlyIfWidespread: true,
	NeedsFullAudit:   true,

	Explanation: "The pages no longer declare an Article or a NewsArticle. " +
		"A search engine must then guess the headline, the dates and the author." + whenWidespread,
	Expected: "Articles keep their Article markup.",
	Fix:      restoreMarkup,
	Source:   rules.DocArticle,

	AfterCrawl: func(page *rules.CrawledPage) *pb.Candidate {
		return ifLost(page, rules.HasArticle, "Article markup")
	},
}

var paywallLost = &rules.Rule{
	ID:               "M2.markup.paywall_lost",
	Title:            "The pages have lost their paywall markup",
	Grade:            rules.Warn(3),
	Confidence:       finding.Directional,
	Fixable:          finding.Advisory,
	Method:           rules.ByDOM,
	Unless:           []*rules.Rule{invalidJSONLD, jsonLDLost, articleLost},
	Lacks:            rules.HasPaywall,
	Among:            hadOrHas(rules.HasPaywall),
	OnlyIfWidespread: true,
	NeedsFullAudit:   true,

	Explanation: "Paywall markup tells Google that a text which readers cannot see is not cloaking. " +
		"A page that is now marked as free, or whose text has grown by half, does not count." + whenWidespread,
	Expected: "Pages behind a paywall have isAccessibleForFree: false.",
	Fix:      restoreMarkup,
	Source:   rules.DocPaywall,

	AfterCrawl: func(page *rules.CrawledPage) *pb.Candidate {
		isNowFree := page.Facts.GetPaywall() != nil || 2*page.Facts.GetWords() > 3*page.Expected().GetWords()
		if isNowFree || page.Usual != nil { // any new article may be free
			return nil
		}
		return ifLost(page, rules.HasPaywall, "paywall markup")
	},
}

var canonicalLost = &rules.Rule{
	ID:               "M2.markup.canonical_lost",
	Title:            "The pages have lost their canonical links",
	Grade:            rules.Warn(3),
	Confidence:       finding.Directional,
	Fixable:          finding.Advisory,
	Method:           rules.ByDOM,
	Lacks:            rules.HasCanonical,
	Among:            hadOrHas(rules.HasCanonical),
	OnlyIfWidespread: true,
	NeedsFullAudit:   true,

	Explanation: "Without a canonical link, a search engine chooses for itself among a page's URLs, " +
		"such as those with tracking parameters, and among its syndicated copies." + whenWidespread,
	Expected: "Pages keep their canonical link, in the head.",
	Fix:      restoreMarkup,
	Source:   rules.DocCanonical,

	AfterCrawl: func(page *rules.CrawledPage) *pb.Candidate {
		return ifLost(page, rules.HasCanonical, "a canonical link")
	},
}

// hadOrHas counts new pages that have a trait as well. On some sites each article loses its paywall after a day.
// hasMarkup is false for a page that only refreshes to another. It is a redirect, and needs none.
func hasMarkup(page *rules.CrawledPage) bool {
	return page.Read && page.IsHTML() && page.RefreshTo == ""
}

func hadOrHas(trait rules.Trait) func(*rules.CrawledPage) bool {
	return func(page *rules.CrawledPage) bool { return page.Had(trait) || page.Has(trait) }
}

func ifLost(page *rules.CrawledPage, trait rules.Trait, name string) *pb.Candidate {
	if !hasMarkup(page) || !page.Had(trait) || page.Has(trait) {
		return nil
	}
	c := rules.Observed("It had %s in an earlier run, and has none now.", name)
	if page.Expected() == page.Usual {
		c = rules.Observed("It lacks %s, which the articles of its section had in an earlier run.", name)
	}
	c.Basis = pb.Basis_BASIS_CONTENT
	return c
}

// SharedTitle is for a template that has lost its titles.
var SharedTitle = &rules.Rule{
	ID:               "M2.markup.shared_title",
	Title:            "The pages have no titles of their own",
	Grade:            rules.Warn(3),
	Confidence:       finding.Established,
	Fixable:          finding.Advisory,
	Method:           rules.ByDOM,
	Lacks:            rules.HasOwnTitle,
	OnlyIfWidespread: true,
	NeedsFullAudit:   true,

	Explanation: "Five or more pages have one title (Crawlsight's own threshold), or none. They had their own titles " +
		"in an earlier run, or are articles with other headlines. Readers cannot tell them apart in search results, " +
		"and Google may write titles of its own. It is reported only if it fills a section or a template.",
	Expected: "Each page has a title that describes it.",
	Fix:      "Put the page's headline in the title element.",
	Source:   rules.DocTitles,

	AfterCrawl: func(page *rules.CrawledPage) *pb.Candidate {
		if !hasMarkup(page) || page.Has(rules.HasOwnTitle) {
			return nil
		}
		facts := page.Facts
		hasOtherHeadline := page.IsArticle() && facts.Title != "" && !strings.Contains(facts.Title, facts.H1)
		if !page.Had(rules.HasOwnTitle) && !hasOtherHeadline {
			return nil
		}
		c := rules.Observed("It had a title in an earlier run, and has none now.")
		if facts.Title != "" {
			c = rules.Observed("%s have this title.", text.Count(page.Peers.SameTitle, "page"))
		}
		c.Snippet, c.Basis = facts.Title, pb.Basis_BASIS_CONTENT
		return c
	},
}
