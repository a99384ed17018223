package diff

import (
	"slices"

	"github.com/crawlsight/crawlsight/internal/analysis/faults"
	"github.com/crawlsight/crawlsight/internal/analysis/pageclass"
	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/builtin"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/fetchrules"
	"github.com/crawlsight/crawlsight/internal/store"
	"github.com/crawlsight/crawlsight/pkg/finding"
)

// This file decides which kind of change a finding on some pages is.

// inViewOfSite decides, where the site's status can, about a finding on a page that has no earlier check.
func (p classPair) inViewOfSite(kind Kind, ref *pageclass.FindingRef) Kind {
	was, is := p.before.Status, p.after.Status
	switch {
	case kind != OnlyAfter || was == nil || !sharesInventory(p.before.Report, p.after.Report):
		return kind
	case ref.Check == pageclass.Robots && was.EstimateOf(ref.Rule, ref.Cause).Value > 0:
		return noChange // it needs no request, so the earlier status has counted it
	case isUpgrade(p.before.Report, p.after.Report) || p.before.RulesRevision != p.after.RulesRevision:
		return kind
	case is.HasRisen(ref.Rule, ref.Cause) && (p.widens(ref) || !was.HasRisen(ref.Rule, ref.Cause)):
		return New
	}
	return kind
}

// isNoise reports whether a finding is on this page by chance: by the order of the crawl, or by one slow response.
func (p classPair) isNoise(ref *pageclass.FindingRef) bool {
	switch ref.Rule {
	case fetchrules.CrawlTrap.ID:
		key := store.CauseKey{Rule: ref.Rule, Cause: ref.Cause}
		return p.before.pagesByCause[key] > 0 && p.after.pagesByCause[key] > 0
	case fetchrules.SlowResponse.ID:
		isSlowInBoth := p.wasWidespread(ref) && p.after.isWidespread(ref, p.Pair)
		return ref.Scope == finding.Page || isSlowInBoth
	}
	return false
}

// widens reports whether a finding fills a template, a section or one year of a section, and did not before.
func (p classPair) widens(ref *pageclass.FindingRef) bool {
	if p.hasFilledYear(ref) {
		return true
	}
	if p.is.Subject != rules.PageSubject || ref.Scope == finding.Page {
		return false
	}
	// A noindex page that has only left the sitemap had the same cause before, under another rule.
	if p.was != nil && faults.IsExclusion(ref) && faults.HasCause(p.was, ref.Cause) {
		return false
	}
	return !p.wasWidespread(ref) || p.isNoLongerAccepted(ref)
}

// isNoLongerAccepted reports whether a finding's acceptance has expired, been withdrawn or been outgrown.
// An expect entry does not count, since two runs may simply have had other config files.
func (p classPair) isNoLongerAccepted(ref *pageclass.FindingRef) bool {
	if ref.Intended || p.was == nil {
		return false
	}
	earlier := faults.OfSameRule(p.was, ref)
	return earlier != nil && earlier.Intended && p.before.Status != nil &&
		slices.ContainsFunc(p.before.Status.Acceptances, func(a report.Acceptance) bool { return a.Cause == ref.Cause })
}

// kindOnUnmatchedPage classifies a finding on a page that the earlier run did not admit.
func (p classPair) kindOnUnmatchedPage(ref *pageclass.FindingRef, isNewURL bool) Kind {
	switch {
	case !faults.IsFault(ref), p.atOldURL != nil && faults.OfSameRule(p.atOldURL, ref) != nil:
		return noChange
	case !isNewURL:
		return OnlyAfter
	case p.wasWidespread(ref):
		return noChange
	case p.couldDetectInTemplate(ref):
		return New
	}
	return OnlyAfter
}

// crawlerClassChange reports whether a finding's rule is about a class of crawlers and, if so, whether robots.txt
// made a crawler of that class lose or gain the page. If it did not, the finding came or went with the crawler table.
func crawlerClassChange(ref *pageclass.FindingRef, kind Kind, access []pageChange) (isClassRule, changed bool) {
	rule := builtin.Rules().Lookup(ref.Rule)
	if rule == nil || rule.Class == "" {
		return false, false
	}
	return true, slices.ContainsFunc(access, func(c pageChange) bool {
		return c.kind == kind && c.access.By == ByRobots && c.access.Class == rule.Class
	})
}

// kindOfLater classifies a finding of the later run, on a page that both runs have.
func (p classPair) kindOfLater(ref *pageclass.FindingRef, access []pageChange) Kind {
	switch {
	case faults.IsExclusion(ref):
		return p.kindOfExclusion(ref)
	case faults.IsBlocked(ref):
		mayHaveRefreshed := p.is.Refreshes && p.before.RulesRevision < followsRefreshes
		wasRead := p.was.Saw(pageclass.Content) && !mayHaveRefreshed
		if wasRead && !ref.Intended && (p.inAnyPart((*sharedPages).isNewlyBlocked) || p.hasSectionLeft(ref)) {
			return Unread
		}
		return noChange
	case !faults.IsFault(ref):
		return noChange
	case !faults.AppliesTo(ref, p.was):
		// A moved page is known to be intended only once its old URL has had its turn, which may be nights later.
		if !p.is.Listed && !p.is.Navigation && p.wasWidespread(ref) {
			return noChange
		}
		// The page was excluded then. It is a new problem if it is now intended for indexing and still kept out.
		if p.is.Wanted && !p.isRegraded() && faults.HasCause(p.was, ref.Cause) && p.before.coversSitemapURLs(p.after) {
			return New
		}
		return OnlyAfter
	}
	return p.kindOfLaterFault(ref, access)
}

// isRegraded reports whether a finding may have another grade only because one run lacks learned templates.
func (p classPair) isRegraded() bool {
	return isUpgrade(p.before.Report, p.after.Report) && p.is.Listed == p.was.Listed
}

func (p classPair) kindOfLaterFault(ref *pageclass.FindingRef, access []pageChange) Kind {
	isClassRule, blocksMore := crawlerClassChange(ref, Lost, access)
	earlier := faults.OfSameRule(p.was, ref)
	if earlier == nil {
		cameWithTable := isClassRule && !blocksMore
		switch {
		case p.wasRegrouped(ref):
			return Changed
		case cameWithTable || !p.before.couldDetect(p.was, p.is, ref, p.after):
			return OnlyAfter
		case p.wasBrokenBefore(ref):
			return noChange
		}
		return New
	}

	// Runs that have other pages can disagree on how far an issue reaches, and so on its grade.
	isOtherSample := (p.before.Run.Truncated || p.after.Run.Truncated) && p.is.Wanted == p.was.Wanted &&
		ref.Scope != earlier.Scope
	isWorse := faults.Rank(ref.Status) > faults.Rank(earlier.Status) && !p.isRegraded() && !isOtherSample
	switch {
	case blocksMore, p.isNoLongerAccepted(ref), p.isBackAfterRepair(ref), isWorse && p.before.coversSitemapURLs(p.after):
		return New
	case usesCrawlerTable(ref.Rule) && !p.before.hasSameCrawlerTable(p.after):
		return noChange // the cause names the blocked crawlers' groups, and the later table may have more crawlers
	case earlier.Cause == ref.Cause, earlier.Cause == rules.OtherCauses, ref.Cause == rules.OtherCauses:
		return noChange
	}
	return Changed
}

func (p classPair) kindOfExclusion(ref *pageclass.FindingRef) Kind {
	var isComparable bool
	if faults.HasCause(p.was, ref.Cause) {
		isComparable = p.after.coversSitemapURLs(p.before) && !p.isRegraded() // the page has left the sitemaps
	} else {
		isComparable = p.before.couldDetect(p.was, p.is, ref, p.after)
	}
	if isComparable && !p.was.Excluded {
		return Excluded
	}
	return noChange
}

// kindOfEarlier classifies a finding of the earlier run. A fault that both runs have is left to kindOfLater.
func (p classPair) kindOfEarlier(ref *pageclass.FindingRef, access []pageChange) Kind {
	if faults.IsExclusion(ref) {
		isGone := !p.is.Excluded && !faults.HasCause(p.is, ref.Cause)
		if isGone && p.after.couldDetect(p.is, p.was, ref, p.before) {
			return Included
		}
		return noChange
	}
	if !faults.IsFault(ref) || faults.OfSameRule(p.is, ref) != nil || faults.IsInSharedIssue(ref) && p.wasRegrouped(ref) {
		return noChange
	}
	isClassRule, blocksLess := crawlerClassChange(ref, Gained, access)
	wentWithTable := isClassRule && !blocksLess
	if wentWithTable || !faults.AppliesTo(ref, p.is) || !p.after.couldDetect(p.is, p.was, ref, p.before) {
		return OnlyBefore
	}
	if p.wasRepairedBefore(ref) {
		return noChange
	}
	return Fixed
}

// wasRegrouped reports whether a page has left a rule's shared issue for one of its own.
// That happens to a link when enough other pages get it too. The link is then neither fixed nor new.
func (p classPair) wasRegrouped(ref *pageclass.FindingRef) bool {
	isShared := func(other *pageclass.FindingRef) bool { return other.Rule == ref.Rule && faults.IsInSharedIssue(other) }
	isNew := func(other *pageclass.FindingRef) bool {
		return other.Rule == ref.Rule && !faults.HasCause(p.was, other.Cause)
	}
	return faults.HasSeveralIssues(ref.Rule) && p.was.FindFinding(isShared) != nil && p.is.FindFinding(isShared) == nil &&
		p.is.FindFinding(isNew) != nil
}
