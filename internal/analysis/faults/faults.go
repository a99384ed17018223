// Package faults tells the findings of page classes apart, so that two checks of a page can be compared.
package faults

import (
	"slices"

	"github.com/crawlsight/crawlsight/internal/analysis/pageclass"
	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/builtin"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/fetchrules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/pagerules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/proberules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/robotsrules"
	"github.com/crawlsight/crawlsight/internal/model/robotspolicy"
	"github.com/crawlsight/crawlsight/pkg/finding"
)

var ranks = map[finding.Status]int{finding.ManualReview: 1, finding.Warn: 2, finding.Fail: 3}

// Rank orders the statuses of faults, and is 0 for the others.
func Rank(status finding.Status) int { return ranks[status] }

// IsExclusion reports whether a finding says that a page is kept out of search on purpose.
func IsExclusion(ref *pageclass.FindingRef) bool {
	return ref.Rule == robotsrules.RobotsExcluded.ID || ref.Rule == pagerules.IndexExcluded.ID
}

// IsBlocked reports whether a finding says that our own request was blocked, left the site or got no response.
func IsBlocked(ref *pageclass.FindingRef) bool {
	return ref.Rule == fetchrules.Blocked.ID ||
		ref.Rule == fetchrules.NoResponse.ID ||
		ref.Rule == fetchrules.Interstitial.ID ||
		LeavesSite(ref) ||
		ref.Status == finding.NeedsAPI && builtin.Rules().IsPlaceholder(ref.Rule)
}

// LeavesSite reports whether a finding says that a page redirects to another site.
// The page is then unread, but unlike a block this replaces the result of its last check.
func LeavesSite(ref *pageclass.FindingRef) bool { return ref.Rule == fetchrules.LeavesSite.ID }

// IsFault reports whether a finding is something to fix or to review.
func IsFault(ref *pageclass.FindingRef) bool { return Rank(ref.Status) > 0 && !IsExclusion(ref) }

// AppliesTo reports whether a finding's rule is evaluated on a page. Most rules skip excluded pages.
func AppliesTo(ref *pageclass.FindingRef, page *pageclass.Class) bool {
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

// OfSameRule returns a page's fault with the rule and the crawler of ref, or nil.
// Where a page can have several issues of a rule, it must have the same cause too.
func OfSameRule(page *pageclass.Class, ref *pageclass.FindingRef) *pageclass.FindingRef {
	return page.FindFinding(func(other *pageclass.FindingRef) bool {
		isSameIssue := !HasSeveralIssues(ref.Rule) || slices.Contains([]string{ref.Cause, rules.OtherCauses}, other.Cause) ||
			ref.Cause == rules.OtherCauses
		return isSameRule(other.Rule, ref.Rule) && other.Agent == ref.Agent && IsFault(other) && isSameIssue
	})
}

// IsInSharedIssue reports whether a finding has no cause but its rule.
func IsInSharedIssue(ref *pageclass.FindingRef) bool { return ref.Cause == rules.Fingerprint(ref.Rule) }

// HasSeveralIssues reports whether one page can have several issues of a rule.
func HasSeveralIssues(id string) bool {
	rule := builtin.Rules().Lookup(id)
	return rule != nil && rule.AfterCrawlEach != nil
}

// HasCause reports whether a page has a finding with a cause, of any rule.
func HasCause(page *pageclass.Class, cause string) bool {
	return page.FindFinding(func(ref *pageclass.FindingRef) bool { return ref.Cause == cause }) != nil
}

// IssueKey is equal for findings that are one issue. A 503 after a 500 is the same issue.
// Another line of robots.txt is not, nor is a challenge for another crawler.
func IssueKey(ref *pageclass.FindingRef) string {
	if builtin.Rules().IsPlaceholder(ref.Rule) {
		return "placeholder"
	}
	if ref.ByRobots || ref.Agent != "" || HasSeveralIssues(ref.Rule) {
		return ref.Rule + ref.Cause
	}
	return ref.Rule
}

// IsMasked reports whether something about a page keeps a rule from reporting ref.
// The page has the class here at this check, and the class there at the check that it is compared with.
func IsMasked(here, there *pageclass.Class, ref *pageclass.FindingRef, rule *rules.Rule) bool {
	isDirectiveForGooglebot := ref.Check.IsSampled() && ref.Check != pageclass.Render &&
		!slices.Contains(proberules.Rules, rule)
	if isDirectiveForGooglebot && slices.Contains(here.Refused, robotspolicy.Googlebot) {
		return true
	}
	if rule.NeedsIndexable && here.Unindexable {
		return true
	}
	return here.FindFinding(func(mask *pageclass.FindingRef) bool {
		maskRule := builtin.Rules().Lookup(mask.Rule)
		hides := slices.Contains(rule.HiddenBy, maskRule) && mask.Agent == ref.Agent
		isWorseCase := maskRule != nil && maskRule.Milder == rule
		isUnmeasured := mask.Status == finding.NeedsAPI && ref.Status != finding.NeedsAPI
		isUnreadFile := maskRule == rule && isUnmeasured && here.Subject != rules.PageSubject
		// The other run skipped the check that shows the exception, so the exception may have applied there too.
		isUncheckedException := slices.Contains(rule.Unless, maskRule) && !there.Saw(mask.Check)
		isPlaceholder := builtin.Rules().IsPlaceholder(mask.Rule) && ref.Check == pageclass.Request && mask.Rule != ref.Rule
		return hides || isPlaceholder || isWorseCase || isUnreadFile || isUncheckedException
	}) != nil
}
