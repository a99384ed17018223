package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/builtin"
	"github.com/crawlsight/crawlsight/internal/analysis/visibility"
	"github.com/crawlsight/crawlsight/pkg/finding"
)

// MaxFixes is how many fixes a report leads with.
const MaxFixes = 3

// A Fix is one change to the site, with what it would win back.
type Fix struct {
	// Rule and Cause are empty if no rule reports the obstacle.
	Rule   string `json:"rule,omitempty"`
	Cause  string `json:"cause,omitempty"`
	Title  string `json:"title"`
	Advice string `json:"advice"`
	// Snippet is the line of robots.txt that is the cause, if one is. Sections names those that the issue fills.
	Snippet  string   `json:"snippet,omitempty"`
	Sections []string `json:"sections,omitempty"`
	// Engines lists the engines that lose pages at Step. It is empty for a failure that keeps no page from an engine.
	Engines []string        `json:"engines"`
	Step    visibility.Step `json:"step,omitempty"`
	// Pages counts pages, or files if that is the Subject.
	Pages      int               `json:"pages"`
	Subject    rules.SubjectKind `json:"subject"`
	IsEstimate bool              `json:"is_estimate"`
	// IsUneven means that some of the engines lose fewer of the pages.
	IsUneven bool `json:"is_uneven,omitempty"`

	// worth adds up the pages that each engine would win.
	worth float64
}

// Fixes returns the fixes that win back most pages, and then the worst other failures.
// The groups are those of the site's status. Without them nothing is estimated.
func Fixes(answers *visibility.Summary, groups []SiteGroup) []Fix {
	fixes := []Fix{}
	for _, loss := range cmp.Or(answers, &visibility.Summary{}).Losses {
		if fix := fixOf(loss, answers, groups); fix.Advice != rules.NothingToDo {
			fixes = append(fixes, fix)
		}
	}
	slices.SortStableFunc(fixes, func(a, b Fix) int { return cmp.Compare(b.worth, a.worth) })
	for _, g := range groups {
		rule := builtin.Rules().Lookup(g.ID)
		isListed := slices.ContainsFunc(fixes, func(f Fix) bool { return f.Cause == g.Cause })
		// What disqualifies a page and has not lost one is behind another obstacle.
		if rule != nil && g.Status == finding.Fail && g.Intended == "" && !isListed && !rule.Disqualifies {
			fixes = append(fixes, Fix{
				Rule: g.ID, Cause: g.Cause, Title: g.Title, Advice: rule.Fix, Snippet: g.Rule, Sections: g.Sections,
				Engines: []string{}, Pages: max(g.Pages, g.Estimate.Value), Subject: g.Subject,
				IsEstimate: g.Estimate.Value > g.Pages,
			})
		}
	}
	return fixes[:min(len(fixes), MaxFixes)]
}

// adviceByStep is for an obstacle that no rule reports.
var adviceByStep = map[visibility.Step]string{
	visibility.Allowed: "Remove or narrow the rule, unless it is intended.",
	visibility.Served:  "Look for these requests in the logs of the firewall and the server.",
	visibility.Index:   "Remove the directive or the canonical link, unless it is intended.",
	visibility.Quote:   "Remove the directive, unless it is intended.",
}

func fixOf(loss visibility.Loss, site *visibility.Summary, groups []SiteGroup) Fix {
	fix := Fix{
		Rule: loss.Rule, Cause: loss.ID, Title: strings.TrimSuffix(loss.Reason, "."), Advice: adviceByStep[loss.Step],
		Snippet: loss.Snippet, Engines: loss.Engines, Step: loss.Step,
		Pages: loss.Pages, Subject: rules.PageSubject, IsEstimate: loss.Inferred, worth: float64(loss.Answers),
		IsUneven: loss.Answers < loss.Pages*len(loss.Engines),
	}
	if rule := builtin.Rules().Lookup(loss.Rule); rule != nil {
		fix.Title, fix.Advice = rule.Title, rule.Fix
	}
	at := slices.IndexFunc(groups, func(g SiteGroup) bool {
		return g.ID == loss.Rule && g.Cause == loss.ID && g.Intended == ""
	})
	if at < 0 {
		return fix
	}
	// The unchecked URLs are taken to lose in the same share as the checked ones.
	g := groups[at]
	fix.Sections = g.Sections
	scale := float64(g.Estimate.Value) / float64(max(g.Pages, loss.Pages))
	if loss.Inferred { // the loss already includes the checked pages that were not in the sample
		scale = min(scale, float64(site.Pages)/float64(max(1, site.Pages-site.Unchecked)))
	}
	if scale > 1 {
		fix.Pages, fix.worth, fix.IsEstimate = int(scale*float64(loss.Pages)), scale*fix.worth, true
	}
	return fix
}
