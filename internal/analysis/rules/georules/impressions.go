package georules

import (
	"fmt"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/fetchrules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/pagerules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/robotsrules"
	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/pkg/finding"
)

var impressionRules = []*Rule{NowBlocked, impressionsPresent, zeroImpressions, impressionsUnavailable, webPresence}

// Impressions summarises an export of Search Console's generative-AI report, compared with a run.
type Impressions struct {
	ImportedAt time.Time `json:"imported_at"`
	// Truncated means that the export stops at a row limit, so the counts are lower bounds.
	Truncated bool `json:"truncated,omitempty"`
	// Pages counts the URLs that had impressions.
	Pages int    `json:"pages"`
	Total uint64 `json:"impressions"`
	// Blocked counts the URLs that Google can no longer fetch, index or quote.
	Blocked            int    `json:"blocked"`
	BlockedImpressions uint64 `json:"blocked_impressions"`
	// Unseen counts the URLs for which the run has no result.
	Unseen int `json:"unseen"`
	// Worst lists the blocked pages that had the most impressions.
	Worst []BlockedPage `json:"worst"`
}

// BlockedPage had impressions, and now has a finding that prevents them.
type BlockedPage struct {
	URL         string `json:"url"`
	Impressions uint64 `json:"impressions"`
	// RedirectsTo is set if the finding is on the page that the URL redirects to.
	RedirectsTo string `json:"redirects_to,omitempty"`
	Rule        string `json:"rule"`
	Observed    string `json:"observed"`
	Snippet     string `json:"snippet,omitempty"`
	// Intended is the owner's reason for that finding, if there is one.
	Intended string `json:"intended,omitempty"`
}

const aboutImpressions = " An impression is a link shown in AI Overviews, AI Mode or Discover's AI features. " +
	"It is not a click or a citation, and does not affect either score."

// NowBlocked has no hook. It is derived from a page's other findings; see BlockingResult.
var NowBlocked = &Rule{
	Rule: rules.Rule{
		ID:             "M14.gsc_ai.now_blocked",
		Title:          "A page had AI impressions, but is now blocked",
		Grade:          rules.Warn(0),
		Confidence:     finding.Established,
		Method:         rules.ByExport,
		NeedsFullAudit: true,

		Explanation: "The imported Search Console export has impressions for the URL, or for a URL that redirects to it. " +
			"The page is now disallowed for Googlebot, has noindex or nosnippet, or returns an error. " +
			"A URL that the run did not reach is checked only against robots.txt." + aboutImpressions,
		Expected: "A page that Google's AI features have shown stays available to them, unless the change is intended.",
		Fix:      "Fix the finding named in the evidence, starting with the pages that had the most impressions.",
		Source:   rules.DocAIFeatures,
	},
}

// blockingRules keep a page out of Google's AI features. The first that a page has is the one to report.
var blockingRules = []*rules.Rule{
	robotsrules.BlocksGooglebot, robotsrules.RobotsExcluded,
	pagerules.Noindex, pagerules.IndexExcluded, pagerules.NotIndexable,
	pagerules.Nosnippet, pagerules.MaxSnippetZero, pagerules.NosnippetPrimary,
	fetchrules.NotFound, fetchrules.ClientError, fetchrules.ServerError,
	fetchrules.RedirectLoop, fetchrules.BrokenRedirect, fetchrules.RedirectsToOnePage,
}

// BlockingResult returns the result that keeps a page out of Google's AI features, if there is one.
func BlockingResult(results []rules.Result) (rules.Result, bool) {
	for _, rule := range blockingRules {
		for _, r := range results {
			if r.Rule == rule.ID && r.Status != finding.NeedsAPI {
				return r, true
			}
		}
	}
	return rules.Result{}, false
}

// Result returns the page's NowBlocked result.
func (p BlockedPage) Result() rules.Result {
	impressions := text.Count(p.Impressions, "impression")
	return rules.Result{
		Rule:       NowBlocked.ID,
		Grade:      NowBlocked.Grade,
		Scope:      finding.Page,
		Confidence: NowBlocked.Confidence,
		Cause:      rules.Fingerprint(NowBlocked.ID + p.Rule),
		Observed:   fmt.Sprintf("It had %s, and now has %s. %s", impressions, p.Rule, p.Observed),
		Snippet:    p.Snippet,
		Intended:   p.Intended,
	}
}

func (i *Impressions) day() string { return i.ImportedAt.Format(time.DateOnly) }

var impressionsPresent = &Rule{
	Rule: rules.Rule{
		ID:         "M14.gsc_ai.impressions_present",
		Title:      "Google's AI features have shown the site",
		Grade:      rules.Pass(0),
		Confidence: finding.Established,
		Method:     rules.ByExport,

		Explanation: "The imported export has impressions for the site." + aboutImpressions,
		Expected:    "The export has impressions.",
		Fix:         rules.NothingToDo,
		Source:      rules.DocAIFeatures,
	},
	assess: always(func(s *DiscoveryInput) *Assessment {
		export := s.Impressions
		if export == nil || export.Total == 0 {
			return nil
		}
		impressions, pages := text.Count(export.Total, "impression"), text.Count(export.Pages, "page")
		if export.Truncated {
			pages += ", and stops at its row limit"
		}
		return passes("The export imported on %s has %s on %s.", export.day(), impressions, pages)
	}),
}

var zeroImpressions = &Rule{
	Rule: rules.Rule{
		ID:         "M14.gsc_ai.zero_impressions",
		Title:      "Google's AI features have not shown the site",
		Grade:      rules.ForReview,
		Confidence: finding.Established,
		Method:     rules.ByExport,

		Explanation: "The imported export has the site's URLs, but no impressions." + aboutImpressions,
		Expected:    "The export has impressions.",
		Fix: "Check the export's date range. Also check that \"Search generative AI\" in Search Console's settings does " +
			"not exclude the property. A crawl cannot see that setting.",
		Source: rules.DocAIFeatures,
	},
	assess: always(func(s *DiscoveryInput) *Assessment {
		if i := s.Impressions; i != nil && i.Total == 0 {
			return needsReview("The export imported on %s has no impressions.", i.day())
		}
		return nil
	}),
}

var impressionsUnavailable = &Rule{
	Rule: rules.Rule{
		ID:         "M14.gsc_ai.unavailable",
		Title:      "No Search Console export has been imported",
		Grade:      rules.Unmeasured,
		Confidence: finding.Established,
		Method:     rules.ByExport,

		Explanation: "Only Search Console knows which pages Google's AI features show." +
			aboutImpressions,
		Expected: "An export is imported regularly.",
		Fix:      "Download the generative-AI performance report and run `crawlsight gsc FILE`, or use `--property`.",
		Source:   rules.DocAIFeatures,
	},
	assess: always(func(s *DiscoveryInput) *Assessment {
		if s.Impressions != nil {
			return nil
		}
		return isUnknown("No export of generative-AI impressions has been imported for %s.", s.Start.Host)
	}),
}

var webPresence = &Rule{
	Rule: rules.Rule{
		ID:     "M14.probe.web_presence",
		Title:  "Whether AI assistants cite the site",
		Grade:  rules.ForReview,
		Method: rules.ByReview,

		Explanation: "An assistant must be able to read a page to cite it, but access does not guarantee a citation. " +
			"Answers vary from one attempt to the next, so a single answer proves nothing.",
		Expected: "Assistants cite the site for the questions that it answers best.",
		Fix:      "Ask each assistant ten of your readers' questions, several times each, and note which sites it cites.",
		Source:   rules.DocAIFeatures,
	},
	assess: offSite("What an assistant answers"),
}
