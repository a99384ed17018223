package aggregate

import (
	"cmp"
	"slices"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/builtin"
	"github.com/crawlsight/crawlsight/pkg/finding"
)

// CompareGroups orders groups as reports list them, worst first.
func CompareGroups(a, b report.Group) int {
	return cmp.Or(
		cmp.Compare(statusRank(a.Example), statusRank(b.Example)),
		cmp.Compare(b.Severity, a.Severity),
		cmp.Compare(b.Importance, a.Importance),
		cmp.Compare(scopeWidth[b.Scope], scopeWidth[a.Scope]),
		cmp.Compare(b.Pages, a.Pages),
		cmp.Compare(a.URLs[0], b.URLs[0]),
		cmp.Compare(ruleIndex[a.ID], ruleIndex[b.ID]),
	)
}

// WorstFirst sorts findings as reports list them.
func WorstFirst(findings []finding.Finding) {
	slices.SortStableFunc(findings, func(a, b finding.Finding) int {
		return cmp.Or(
			cmp.Compare(statusRank(a), statusRank(b)),
			cmp.Compare(b.Severity, a.Severity),
			cmp.Compare(ruleIndex[a.ID], ruleIndex[b.ID]),
		)
	})
}

var scopeWidth = map[finding.Scope]int{finding.Page: 0, finding.Template: 1, finding.Site: 2}

// ruleIndex maps a rule's id to its position in the rule reference.
var ruleIndex = func() map[string]int {
	index := map[string]int{}
	for i, r := range builtin.Rules().All() {
		index[r.ID] = i
	}
	return index
}()

var statusOrder = []finding.Status{
	finding.Fail, finding.Warn, finding.NeedsAPI, finding.ManualReview, finding.NotApplicable, finding.Pass,
}

// statusRank is lower for a more urgent finding. Agent readiness comes after everything else.
func statusRank(f finding.Finding) int {
	status := f.Status
	if f.Intended != "" {
		status = finding.NotApplicable
	}
	rank := slices.Index(statusOrder, status)
	if builtin.Rules().IsReadiness(f.ID) {
		rank += len(statusOrder)
	}
	return rank
}
