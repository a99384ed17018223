// Package customrules holds the rule that a site's owner defines, by requiring an extraction.
package customrules

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/sitemaprules"
	"github.com/crawlsight/crawlsight/pkg/finding"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// Rules lists the family's rules.
var Rules = []*rules.Rule{Missing}

// Missing has an issue for each extraction.
var Missing = &rules.Rule{
	ID:             "M0.extract.missing",
	Title:          "A page lacks a value that you require",
	Grade:          rules.Fail(3),
	Confidence:     finding.Established,
	Fixable:        finding.Advisory,
	Method:         rules.ByDOM,
	Among:          func(page *rules.CrawledPage) bool { return len(required(page)) > 0 },
	NeedsFullAudit: true,

	Explanation: "An entry under extract in your configuration is required, of all pages or of this page's segment, " +
		"and finds no value in the page's HTML. Only indexable pages are checked. It counts toward neither score.",
	Expected: "Each required extraction finds a value.",
	Fix:      "Restore the value in the template. If the markup has changed on purpose, change the selector.",
	Source:   "https://www.w3.org/TR/selectors/",

	AfterCrawlEach: func(page *rules.CrawledPage) (candidates []*pb.Candidate) {
		for _, e := range required(page) {
			value, wasSearched := page.Extracted[e.Name]
			if value != "" {
				continue
			}
			c := rules.Observed("It has no %s.", e.Name)
			if !wasSearched || page.Truncated {
				c = rules.NotMeasured("It is too long or too deeply nested to be searched for %s.", e.Name)
			}
			c.Snippet, c.Basis = cmp.Or(e.Selector, e.JsonLd), pb.Basis_BASIS_CONTENT
			c.Fingerprint, c.Needs = "required "+e.Name, string(requirementOf(e))
			candidates = append(candidates, c)
		}
		return candidates
	},
}

func required(page *rules.CrawledPage) (extractions []*pb.Extraction) {
	hasPage := func(segment string) bool { return slices.Contains(page.Segments, segment) }
	for _, e := range page.Settings.Extract {
		if (e.Required || slices.ContainsFunc(e.RequiredIn, hasPage)) && page.IsHTML() && sitemaprules.IsIndexable(page) {
			extractions = append(extractions, e)
		}
	}
	return extractions
}

// requirementOf keeps an edit of the configuration from looking like a change of the site.
func requirementOf(e *pb.Extraction) rules.Requirement {
	return rules.Requirement("required " + rules.Fingerprint(fmt.Sprintln(e.Name, e.Selector, e.Attribute, e.JsonLd)))
}

// Met lists the required extractions that a page has been searched for.
func Met(page *rules.CrawledPage) (met []rules.Requirement) {
	for _, e := range required(page) {
		if value, wasSearched := page.Extracted[e.Name]; value != "" || wasSearched && !page.Truncated {
			met = append(met, requirementOf(e))
		}
	}
	return met
}
