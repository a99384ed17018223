package linkrules

import (
	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/contentrules"
	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/pkg/finding"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// DuplicateRules compare a page with every other page of the site, as each was at its last check.
var DuplicateRules = []*rules.Rule{duplicateText, duplicateTitle}

const notAlternates = " Pages that name each other by hreflang do not count."

var duplicateText = &rules.Rule{
	ID:             "M7.duplicate.text",
	Title:          "Another indexable page has the same text",
	Grade:          rules.Warn(2),
	Confidence:     finding.Established,
	Fixable:        finding.Advisory,
	Method:         rules.ByDOM,
	Needs:          rules.AllHTMLInlinks,
	NeedsFullAudit: true,

	Explanation: "Two or more URLs have the same main text, of 50 words or more, and none names another as its " +
		"canonical. A search engine then chooses which of them to show." + notAlternates,
	Expected: "Each text has one indexable URL.",
	Fix:      "Redirect the copies to one URL, or name that as their canonical.",
	Source:   rules.DocCanonical,

	AfterCrawl: onIndexable(func(page *rules.CrawledPage) *pb.Candidate {
		return sharedWith(page.Links.SameText, "text", rules.Opening(page.Facts))
	}),
}

var duplicateTitle = &rules.Rule{
	ID:             "M7.duplicate.title",
	Title:          "Another indexable page has the same title",
	Grade:          rules.Warn(1),
	Confidence:     finding.Established,
	Fixable:        finding.Advisory,
	Method:         rules.ByDOM,
	Unless:         []*rules.Rule{duplicateText, contentrules.SharedTitle},
	Needs:          rules.AllHTMLInlinks,
	NeedsFullAudit: true,

	Explanation: "Readers cannot tell such pages apart in search results, and Google may write titles of its own. " +
		"The later pages of a list may share a title." + notAlternates,
	Expected: "Each page has a title of its own.",
	Fix:      "Say in the title what sets the page apart, such as its date.",
	Source:   rules.DocTitles,

	AfterCrawl: onIndexable(func(page *rules.CrawledPage) *pb.Candidate {
		return sharedWith(page.Links.SameTitle, "title", page.Facts.Title)
	}),
}

func sharedWith(d rules.Duplicate, what, quote string) *pb.Candidate {
	if d.Example == "" {
		return nil
	}
	c := rules.Observed("It shares its %s with %s, such as %s", what, text.Count(d.Others, "other page"), d.Example)
	c.Snippet = quote
	return c
}
