package diff

import (
	"slices"

	"github.com/crawlsight/crawlsight/internal/analysis/pageclass"
	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/builtin"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/fetchrules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/pagerules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/robotsrules"
	"github.com/crawlsight/crawlsight/pkg/finding"
)

// This file tells the findings of a page class apart.

// statusRank orders the statuses that a diff tracks, and is 0 for the others.
var statusRank = map[finding.Status]int{finding.ManualReview: 1, finding.Warn: 2, finding.Fail: 3}

func isExclusion(ref *pageclass.FindingRef) bool {
	return ref.Rule == robotsrules.RobotsExcluded.ID || ref.Rule == pagerules.IndexExcluded.ID
}

// isBlocked reports whether a finding says that our own request was blocked or got no response.
func isBlocked(ref *pageclass.FindingRef) bool {
	return ref.Rule == fetchrules.Blocked.ID ||
		ref.Rule == fetchrules.NoResponse.ID ||
		ref.Rule == fetchrules.Interstitial.ID ||
		ref.Status == finding.NeedsAPI && builtin.Rules().IsPlaceholder(ref.Rule)
}

func isFault(ref *pageclass.FindingRef) bool { return statusRank[ref.Status] > 0 && !isExclusion(ref) }

// appliesTo reports whether a finding's rule is evaluated on a page. Most rules skip excluded pages.
func appliesTo(ref *pageclass.FindingRef, page *pageclass.Class) bool {
	if !page.Excluded {
		return true
	}
	rule := builtin.Rules().Lookup(ref.Rule)
	return rule != nil && rule.EvenIfExcluded
}

// isSameRule takes all placeholders for one, since an outage may change its form.
func isSameRule(a, b string) bool {
	return a == b || builtin.Rules().IsPlaceholder(a) && builtin.Rules().IsPlaceholder(b)
}

// faultOfSameRule returns a page's fault with the rule and the crawler of ref, or nil.
// Where a page can have several issues of a rule, it must have the same cause too.
func faultOfSameRule(page *pageclass.Class, ref *pageclass.FindingRef) *pageclass.FindingRef {
	return page.FindFinding(func(other *pageclass.FindingRef) bool {
		isSameIssue := !hasSeveralIssues(ref.Rule) || slices.Contains([]string{ref.Cause, rules.OtherCauses}, other.Cause) ||
			ref.Cause == rules.OtherCauses
		return isSameRule(other.Rule, ref.Rule) && other.Agent == ref.Agent && isFault(other) && isSameIssue
	})
}

// isInSharedIssue reports whether a finding has no cause but its rule.
func isInSharedIssue(ref *pageclass.FindingRef) bool { return ref.Cause == rules.Fingerprint(ref.Rule) }

func hasSeveralIssues(id string) bool {
	rule := builtin.Rules().Lookup(id)
	return rule != nil && rule.AfterCrawlEach != nil
}

func hasCause(page *pageclass.Class, cause string) bool {
	return page.FindFinding(func(ref *pageclass.FindingRef) bool { return ref.Cause == cause }) != nil
}
