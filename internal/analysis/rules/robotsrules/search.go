package robotsrules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/model/robotspolicy"
	"github.com/crawlsight/crawlsight/pkg/bots"
	"github.com/crawlsight/crawlsight/pkg/finding"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// SearchRules check each page's robots.txt verdicts for Googlebot and Bingbot.
var SearchRules = []*rules.Rule{robotsOK, BlocksGooglebot, blocksBingbot, BlocksAssets, RobotsExcluded}

var robotsOK = &rules.Rule{
	ID:         "M1.robots.ok",
	Title:      "Googlebot and Bingbot may fetch the page and its assets",
	Grade:      rules.Pass(5),
	Confidence: finding.Established,
	Fixable:    finding.Advisory,
	Method:     rules.ByRobots,
	Unless:     []*rules.Rule{BlocksAssets},

	Explanation: "robots.txt lets both search engines fetch the page, and the scripts, stylesheets and fonts that it " +
		"loads from the same origin.",
	Expected: "robots.txt allows the page and its assets.",
	Fix:      rules.NothingToDo,
	Source:   rules.DocRobotsSpec,

	OnAccess: func(r *rules.RobotsInput) *pb.Candidate {
		switch {
		case !r.Policy.Known():
			return RobotsUnknown()
		case r.Verdicts.Of(robotspolicy.Googlebot).Blocked(), r.Verdicts.Of(robotspolicy.Bingbot).Blocked():
			return nil
		case describeBlockedAssets(r) != nil:
			return nil
		case !rules.Served(r.Page.Outcome, r.Page.Status):
			return rules.NotMeasured("Both may fetch the page, but its assets are unknown because it was not read.")
		}
		if c := dependsOnMisspeltLine(r, func(b *bots.Bot) bool { return b.Token == robotspolicy.Bingbot }); c != nil {
			return c
		}
		return rules.Observed("robots.txt allows Googlebot and Bingbot.")
	},
}

// BlocksGooglebot becomes RobotsExcluded for a URL that was found only through links.
var BlocksGooglebot = &rules.Rule{
	ID:           "M1.robots.blocks_googlebot",
	Title:        "robots.txt blocks Googlebot",
	Grade:        rules.Fail(5),
	Confidence:   finding.Established,
	Fixable:      finding.Proposed,
	Method:       rules.ByRobots,
	Disqualifies: true,

	Explanation: "The page is intended for indexing, but Google cannot read a page that robots.txt disallows. " +
		"Google may still list the bare URL, but the text cannot rank or be used in AI Overviews and AI Mode.",
	Expected: "Googlebot may fetch every page that is intended for indexing.",
	Fix:      "Remove or narrow the rule. If the block is intended, remove the pages from the sitemap.",
	Source:   rules.DocRobotsSpec,

	OnAccess: func(r *rules.RobotsInput) *pb.Candidate { return BlockedBy(r.Verdicts.Of(robotspolicy.Googlebot)) },
}

var blocksBingbot = &rules.Rule{
	ID:           "M1.robots.blocks_bingbot",
	Title:        "robots.txt blocks Bingbot",
	Grade:        rules.Fail(4),
	Confidence:   finding.Established,
	Fixable:      finding.Proposed,
	Method:       rules.ByRobots,
	Disqualifies: true,

	Explanation: "Bing cannot read a page that robots.txt disallows, and Copilot's answers come from Bing's index.",
	Expected:    "Bingbot may fetch every page that Googlebot may.",
	Fix:         "Remove or narrow the rule. If the block is intended, remove the pages from the sitemap.",
	Source:      rules.DocBingBots,

	OnAccess: func(r *rules.RobotsInput) *pb.Candidate { return BlockedBy(r.Verdicts.Of(robotspolicy.Bingbot)) },
}

// BlocksAssets is reported on the pages that load the blocked files.
var BlocksAssets = &rules.Rule{
	ID:             "M1.robots.blocks_css_js",
	Title:          "robots.txt blocks scripts, styles or fonts that the page loads",
	Grade:          rules.Fail(4),
	Confidence:     finding.Established,
	Fixable:        finding.Auto,
	Method:         rules.ByRobots,
	HiddenBy:       []*rules.Rule{BlocksGooglebot, blocksBingbot},
	FixNeedsAssets: true,

	Explanation: "A search engine renders the page without the files that it may not fetch, and indexes the result. " +
		"Crawlsight checks same-origin files for Googlebot and Bingbot, on pages that they may fetch. " +
		"That covers the files that the HTML references, the files that a rendered page loaded, and the data that a " +
		"client-side-rendered page fetched.",
	Expected: "Search engines may fetch every script, stylesheet and font of the page.",
	Fix:      "Add an Allow line for these files, or narrow the Disallow.",
	Source:   rules.DocJavaScript,

	OnAccess: describeBlockedAssets,
}

// RobotsExcluded has no hook. After the crawl it replaces the page's other findings.
var RobotsExcluded = &rules.Rule{
	ID:             "M1.robots.excluded",
	Title:          "Linked pages that robots.txt keeps out of search",
	Grade:          rules.NotApplicable,
	Widespread:     rules.ForReview,
	Confidence:     finding.Established,
	Fixable:        finding.Advisory,
	Method:         rules.ByRobots,
	NeedsFullAudit: true,
	Disqualifies:   true,

	Explanation: "A URL that is disallowed for Googlebot and found only through links, such as a cart, is assumed to be " +
		"blocked on purpose. It gets no other findings and is not scored. A template with 5 or more such pages is flagged " +
		"for review (Crawlsight's own threshold).",
	Expected: "Only pages that should stay out of search are disallowed.",
	Fix:      "If these pages should be found, remove the rule and list them in the sitemap.",
	Source:   rules.DocRobotsSpec,
}

// RobotsUnknown returns the candidate for a rule that cannot be checked without robots.txt.
func RobotsUnknown() *pb.Candidate { return rules.NotMeasured("robots.txt could not be read.") }

// describeBlockedAssets reports the assets that the first blocking line disallows, or returns nil if there are none.
func describeBlockedAssets(r *rules.RobotsInput) *pb.Candidate {
	for _, token := range []string{robotspolicy.Googlebot, robotspolicy.Bingbot} {
		verdict := r.Verdicts.Of(token)
		if !verdict.Allowed {
			continue
		}
		var paths []string
		for _, address := range r.BlockedAssets {
			asset := weburl.FromString(address)
			if v := r.Policy.Verdict(token, asset); !v.Allowed && (len(paths) == 0 || v.Line == verdict.Line) {
				verdict.Verdict = v
				paths = append(paths, asset.RequestURI())
			}
		}
		c := BlockedBy(verdict)
		if c == nil {
			continue
		}
		c.Observed = fmt.Sprintf("%s may not fetch %s: robots.txt line %d.", token, text.ListUpTo(paths, 3), verdict.Line)
		c.Basis = pb.Basis_BASIS_CONTENT
		c.SiteWide = false
		return c
	}
	return nil
}

// BlockedBy returns a candidate that names each blocked crawler and its line, or nil if no crawler is blocked.
//
// The issue is the most specific pattern, because a broader pattern is reported on other pages anyway.
// The fingerprint uses the pattern and its groups, because line numbers change with any edit above them.
func BlockedBy(verdicts ...robotspolicy.Verdict) *pb.Candidate {
	blocked := slices.DeleteFunc(verdicts, func(v robotspolicy.Verdict) bool { return !v.Blocked() })
	if len(blocked) == 0 {
		return nil
	}
	slices.SortStableFunc(blocked, func(a, b robotspolicy.Verdict) int {
		return cmp.Or(len(b.Pattern)-len(a.Pattern), a.Line-b.Line)
	})
	cause := blocked[0]
	var clauses, quoted, groups, tokens []string
	for i, v := range blocked {
		tokens = append(tokens, v.Bot.Token)
		if isLastOfLine := i+1 == len(blocked) || blocked[i+1].Line != v.Line; isLastOfLine {
			clauses = append(clauses, fmt.Sprintf("line %d%s blocks %s", v.Line, groupNote(v), text.List(tokens)))
			tokens = nil
		}
		if !slices.Contains(quoted, v.Rule) {
			quoted = append(quoted, v.Rule)
		}
		if v.Pattern == cause.Pattern && !slices.Contains(groups, v.Group) {
			groups = append(groups, v.Group)
		}
	}
	slices.Sort(groups)
	return &pb.Candidate{
		Observed:    "robots.txt " + strings.Join(clauses, "; ") + ".",
		Snippet:     strings.Join(quoted, "\n"),
		Line:        uint32(cause.Line),
		SiteWide:    cause.ClosesSite(),
		Fingerprint: fmt.Sprint("robots.txt ", groups, cause.Pattern),
	}
}

func groupNote(v robotspolicy.Verdict) string {
	switch {
	case v.Managed:
		return ", which is managed at the CDN and changed in its dashboard,"
	case v.Via == robotspolicy.ViaOwn:
		return ""
	}
	return " (under User-agent: " + v.Group + ")"
}
