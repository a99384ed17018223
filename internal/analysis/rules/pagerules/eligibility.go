package pagerules

import (
	"fmt"

	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/robotsrules"
	"github.com/crawlsight/crawlsight/internal/model/robotspolicy"
	"github.com/crawlsight/crawlsight/pkg/directive"
	"github.com/crawlsight/crawlsight/pkg/finding"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// EligibilityRules check whether Google's AI features may cite and quote a page.
var EligibilityRules = []*rules.Rule{
	Eligible, NotIndexable, Nosnippet, MaxSnippetZero, MaxSnippetLow, NosnippetPrimary, nosnippetPartial,
}

// MinUsefulSnippetChars is the smallest max-snippet that leaves room for a sentence.
const MinUsefulSnippetChars = 50

// NosnippetForBing is the fingerprint of a data-nosnippet that hides the H1 or the lead paragraph only from Bing.
const NosnippetForBing = "data-nosnippet for Bing"

// Eligible depends on several stages, and passes only if none of them finds a problem.
var Eligible = &rules.Rule{
	ID:         "M14.ai_eligibility.ok",
	Title:      "Nothing on the site keeps the page out of Google's AI features",
	Grade:      rules.Pass(3),
	Confidence: finding.Established,
	Fixable:    finding.Advisory,
	Method:     rules.ByDOM,
	Unless:     []*rules.Rule{NotIndexable, Nosnippet, MaxSnippetZero},

	Explanation: "AI Overviews and AI Mode use pages that Google may index and show a snippet of. " +
		"Search Console has a separate opt-out, which a crawl cannot see.",
	Expected: "The page may be fetched, indexed and quoted.",
	Fix:      rules.NothingToDo,
	Source:   rules.DocRobotsMeta,

	OnContent: func(c *rules.Content) *pb.Candidate {
		if c.Facts == nil || !c.Google().Quotable() {
			return nil
		}
		if c.Google().UnreadableDate != nil {
			return rules.NotMeasured("The page has an unavailable_after date that cannot be read, and that may have passed.")
		}
		return rules.Observed("No directive stops Google from indexing or quoting the page.")
	},
	OnAccess: func(r *rules.RobotsInput) *pb.Candidate {
		switch {
		case !r.Policy.Known():
			return robotsrules.RobotsUnknown()
		case !rules.Served(r.Page.Outcome, r.Page.Status):
			return rules.NotMeasured("The page was not read, so its directives are unknown.")
		}
		return nil
	},
}

// NotIndexable repeats Noindex and BlocksGooglebot for the AI score, and shares their fingerprints.
var NotIndexable = &rules.Rule{
	ID:            "M14.ai_eligibility.not_indexable",
	Title:         "Google cannot index the page, so its AI features cannot cite it",
	Grade:         rules.Fail(4),
	Widespread:    rules.Fail(5),
	Confidence:    finding.Established,
	Fixable:       finding.Proposed,
	Method:        rules.ByDOM,
	Disqualifies:  true,
	RobotsFixFrom: robotsrules.BlocksGooglebot,

	Explanation: "AI Overviews and AI Mode cite only indexed pages. This page has noindex, or robots.txt disallows it " +
		"for Googlebot.",
	Expected: "A page that is intended for indexing may be fetched and indexed.",
	Fix:      "If the page should be found, remove the noindex or the Disallow.",
	Source:   rules.DocRobotsMeta,

	OnContent: Noindex.OnContent,
	OnProbe:   Noindex.OnProbe,
	OnAccess:  robotsrules.BlocksGooglebot.OnAccess,
	Preview:   withoutNoindex,
}

// Nosnippet also reports a directive that only Googlebot's user agent is sent.
var Nosnippet = &rules.Rule{
	ID:           "M14.ai_eligibility.nosnippet",
	Title:        "nosnippet forbids quoting the page",
	Grade:        rules.Fail(4),
	Widespread:   rules.Fail(5),
	Confidence:   finding.Established,
	Fixable:      finding.Proposed,
	Method:       rules.ByDOM,
	Disqualifies: true,

	Explanation: "With nosnippet, Google shows no text from the page, and does not use it as direct input to AI " +
		"Overviews or AI Mode.",
	Expected: "The page has no nosnippet.",
	Fix:      "Remove nosnippet. To withhold only part of the page, mark that part with data-nosnippet.",
	Source:   rules.DocRobotsMeta,

	OnContent: func(c *rules.Content) *pb.Candidate {
		return rules.RestrictedBy(c.Google().Nosnippet, robotspolicy.Googlebot)
	},
	OnProbe: onlyForGooglebot("nosnippet"),
	Preview: withoutDirective(func(e directive.Effect) *directive.Restriction { return e.Nosnippet }),
}

// MaxSnippetZero has the same effect as Nosnippet.
var MaxSnippetZero = &rules.Rule{
	ID:           "M14.ai_eligibility.max_snippet_zero",
	Title:        "max-snippet:0 forbids quoting the page",
	Grade:        rules.Fail(4),
	Widespread:   rules.Fail(5),
	Confidence:   finding.Established,
	Fixable:      finding.Proposed,
	Method:       rules.ByDOM,
	Disqualifies: true,

	Explanation: "A limit of 0 characters is the same as nosnippet. If there are several limits, the smallest applies. " +
		"-1 means no limit.",
	Expected: "max-snippet is absent, -1, or a high limit.",
	Fix:      "Remove the directive, or set max-snippet:-1, which means no limit.",
	Source:   rules.DocRobotsMeta,

	OnContent: onSnippetLimit(0, 0),
	OnProbe:   onlyForGooglebot("max-snippet:0"),
	Preview: withoutDirective(func(e directive.Effect) *directive.Restriction {
		if e.SnippetChars > 0 {
			return nil
		}
		return e.MaxSnippet
	}),
}

// MaxSnippetLow limits quoting, but does not forbid it.
var MaxSnippetLow = &rules.Rule{
	ID:         "M14.ai_eligibility.max_snippet_low",
	Title:      "max-snippet leaves too little to quote",
	Grade:      rules.Warn(2),
	Confidence: finding.Directional,
	Fixable:    finding.Advisory,
	Method:     rules.ByDOM,
	HiddenBy:   []*rules.Rule{MaxSnippetZero},

	Explanation: "max-snippet counts characters, not words. It also limits what AI Overviews and AI Mode take from the " +
		"page. This is reported for limits from 1 to 49 (Crawlsight's own threshold).",
	Expected: "max-snippet is absent, -1, or a high limit.",
	Fix:      "Raise the limit, or set max-snippet:-1.",
	Source:   rules.DocRobotsMeta,

	OnContent: onSnippetLimit(1, MinUsefulSnippetChars-1),
}

// onSnippetLimit returns a hook that reports a max-snippet for Googlebot within the given range.
func onSnippetLimit(minChars, maxChars int) func(*rules.Content) *pb.Candidate {
	return func(c *rules.Content) *pb.Candidate {
		if chars := c.Google().SnippetChars; chars < minChars || chars > maxChars {
			return nil
		}
		return rules.RestrictedBy(c.Google().MaxSnippet, robotspolicy.Googlebot)
	}
}

// NosnippetPrimary follows Google, which honours data-nosnippet on fewer elements than Bing does.
var NosnippetPrimary = &rules.Rule{
	ID:           "M14.ai_eligibility.data_nosnippet_primary",
	Title:        "data-nosnippet hides the headline or the lead paragraph",
	Grade:        rules.Fail(4),
	Confidence:   finding.Established,
	Fixable:      finding.Proposed,
	Method:       rules.ByDOM,
	Disqualifies: true,

	Explanation: "Google does not quote text inside a span, div or section that has data-nosnippet. " +
		"This is reported when that covers more than half of the H1 or of the lead paragraph (Crawlsight's own threshold). " +
		"The lead paragraph is the first paragraph of the article after the H1. A caption, a dateline, an author's bio " +
		"or a subscription pitch is not the lead.",
	Expected: "The H1 and the lead paragraph are outside data-nosnippet.",
	Fix:      "Move the attribute to the parts that must not be quoted, and check that its element is closed.",
	Source:   rules.DocRobotsMeta,

	OnContent: func(c *rules.Content) *pb.Candidate {
		coverage := c.Facts.GetNosnippetGoogle()
		part, found := hiddenPrimaryPart(coverage)
		if !found {
			return nil
		}
		share := percent(coverage.TextShare)
		return &pb.Candidate{
			Observed:    fmt.Sprintf("data-nosnippet covers %s, and %s of the main text.", part.name, share),
			Snippet:     part.tag,
			Fingerprint: "data-nosnippet " + part.key,
		}
	},
	Preview: withoutNosnippetAttribute,
}

var nosnippetPartial = &rules.Rule{
	ID:         "M14.ai_eligibility.data_nosnippet_partial",
	Title:      "data-nosnippet is used, but Google may still quote the headline and lead paragraph",
	Grade:      rules.Pass(1),
	Confidence: finding.Established,
	Fixable:    finding.Advisory,
	Method:     rules.ByDOM,

	Explanation: "The page uses data-nosnippet, but not on its headline or lead paragraph. " +
		"Bing honours the attribute on any element, and Google only on span, div and section. " +
		"The evidence says where the two differ.",
	Expected: "The H1 and the lead paragraph are outside data-nosnippet.",
	Fix:      rules.NothingToDo,
	Source:   rules.DocRobotsMeta,

	OnContent: func(c *rules.Content) *pb.Candidate {
		google, bing := c.Facts.GetNosnippetGoogle(), c.Facts.GetNosnippetBing()
		if _, hidesPrimary := hiddenPrimaryPart(google); hidesPrimary || bing == nil {
			return nil
		}
		candidate := rules.Observed("data-nosnippet covers %s of the main text.", percent(google.GetTextShare()))
		if google == nil {
			candidate.Observed = "data-nosnippet has no effect for Google, which reads it only on span, div and section."
		}
		candidate.Snippet = bing.FirstTag
		if part, found := hiddenPrimaryPart(bing); found {
			candidate.Observed += " For Bing it covers " + part.name + "."
			candidate.Snippet = part.tag
			candidate.Fingerprint = NosnippetForBing
		}
		return candidate
	},
}

// percent formats a share from 0 to 1.
func percent(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }

// A primaryPart is the H1, the lead paragraph, or both.
type primaryPart struct {
	// name is for the evidence.
	name string
	// key feeds the fingerprint, so it must not be reworded.
	key string
	// tag is the start tag of the element that has data-nosnippet.
	tag string
}

// hiddenPrimaryPart returns the part of which data-nosnippet covers more than half.
func hiddenPrimaryPart(c *pb.NosnippetCoverage) (part primaryPart, found bool) {
	switch h1, lead := c.GetH1Share() > 0.5, c.GetLeadShare() > 0.5; {
	case h1 && lead:
		return primaryPart{name: "the H1 and the lead paragraph", key: "the H1 and the lead passage", tag: c.H1Tag}, true
	case h1:
		return primaryPart{name: "the H1", key: "the H1", tag: c.H1Tag}, true
	case lead:
		return primaryPart{name: "the lead paragraph", key: "the lead passage", tag: c.LeadTag}, true
	}
	return primaryPart{}, false
}
