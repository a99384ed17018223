package aggregate

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/crawlsight/crawlsight/internal/analysis/inventory"
	"github.com/crawlsight/crawlsight/internal/analysis/pageclass"
	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/fetchrules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/sitemaprules"
	"github.com/crawlsight/crawlsight/internal/model/crawlresult"
	"github.com/crawlsight/crawlsight/internal/model/httpstatus"
	"github.com/crawlsight/crawlsight/pkg/finding"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// A PageCheck is what the inventory keeps of a page.
type PageCheck struct {
	// These are as in an inventory.Check.
	Parts            inventory.Parts
	Marks            inventory.Marks
	Previous         inventory.ResultID
	Lasting, Failing bool
	LeadsTo          uint64
	Result           inventory.Result
	// LeftOut is why the page does not belong in a sitemap, whatever robots.txt says. It is empty if it does.
	LeftOut  string
	Response *pb.PageFetched
}

// RulesHash is equal for runs that applied the same rules.
func RulesHash(revision int, sortedIDs []string) uint64 {
	return xxh3.HashString(fmt.Sprint(revision, sortedIDs))
}

// WithoutRobots returns a page's class without what robots.txt says, which may change before the page's next check.
func WithoutRobots(registry *rules.Registry, class pageclass.Class) pageclass.Class {
	class.Access, class.Readiness, class.Scored, class.MovedFrom = nil, nil, nil, 0
	class.Findings = slices.DeleteFunc(slices.Clone(class.Findings), func(ref pageclass.FindingRef) bool {
		rule := registry.Lookup(ref.Rule)
		return rule == nil || ref.Check == pageclass.Robots && NeedsNoRequest(rule)
	})
	if class.Excluded && len(class.Findings) == 0 { // robots.txt hid whatever else the page has
		return pageclass.Class{Subject: class.Subject}
	}
	return class
}

// A checkMaker works out PageChecks.
type checkMaker struct {
	// pages classifies as the site's whole inventory would, even in a run that has read no sitemap.
	pages     pageClassifier
	counts    *issueCounts
	facts     factFinder
	limit     causeLimit
	rulesHash uint64
	// classifiesAsRun means that pages knows no more of the sitemaps than the run does.
	classifiesAsRun bool
	// isSample means that the run's rotation is a fair sample of the site.
	isSample bool
}

func newCheckMaker(pages *pageClassifier, counts *issueCounts, limit causeLimit) *checkMaker {
	settings := pages.evidence.Settings
	// An acceptance may end before the page's next check, so the status applies it and the check does not.
	unaccepted := *counts
	unaccepted.settings = WithAcceptances(settings, nil)
	m := &checkMaker{
		pages:     *pages,
		counts:    &unaccepted,
		facts:     factFinder{counts: counts},
		limit:     limit,
		rulesHash: RulesHash(rules.Revision, ruleIDs(pages.registry)),
		isSample:  settings.SiteName != "" || len(settings.Include) == 0,
	}
	if pages.evidence.SiteHasSitemap && settings.ListOnly {
		site, run := *pages.site, *pages.site.facts.Run
		run.AllSitemapsRead = true
		site.facts.Run = &run
		m.pages.site = &site
	}
	m.pages.hasSitemap = pages.hasSitemap || pages.evidence.SiteHasSitemap
	m.classifiesAsRun = m.pages.site == pages.site && m.pages.hasSitemap == pages.hasSitemap
	return m
}

// checkOf returns nil for a page whose outcome says nothing about it, and costs it no turn.
func (m *checkMaker) checkOf(page *classifiedPage, findings pageFindings, result PageResult) (*PageCheck, error) {
	// Without a stored check, the status would take such a disallowed URL for excluded on purpose.
	isNamed := page.Discovered.GetSource() == pb.Source_SOURCE_LIST || page.redirectedFrom != ""
	if !page.wasReached() || page.Outcome == pb.Outcome_OUTCOME_DISALLOWED && !isNamed {
		return nil, nil
	}
	listed, err := m.asIf(page, true)
	if err != nil {
		return nil, err
	}
	unlisted, err := m.asIf(page, false)
	if err != nil {
		return nil, err
	}
	check := &PageCheck{
		Response: page.PageFetched,
		LeadsTo:  page.leadsTo,
		LeftOut:  sitemaprules.ObstacleOf(unlisted.crawled, unlisted.applicable),
		Result: inventory.Result{
			IfListed:   m.verdictOf(listed),
			IfUnlisted: m.verdictOf(unlisted),
			Class:      WithoutRobots(m.pages.registry, result.Class),
			Rules:      m.rulesHash,
			Kind:       page.Kind,
			Template:   page.Template,
			Facts:      m.facts.factsOf(listed),
		},
	}
	if !strings.HasSuffix(page.Section, "/") {
		check.Result.Section = page.Section
	}
	check.Marks = m.marksOf(page, unlisted)
	check.Previous = inventory.ResultID(page.History.GetResult())
	if page.InSitemap {
		check.Result.IfUnlisted.Findings = slices.DeleteFunc(check.Result.IfUnlisted.Findings, isAboutUnlistedPage)
	}
	// Unlike a block, a redirect to another site or to a login shows that the earlier result no longer holds.
	redirectsToLogin := page.leadsTo != 0 && crawlresult.RedirectTarget(page.PageFetched) != "" &&
		has(listed.applicable, sitemaprules.ListedBehindLogin)
	check.Failing = check.Result.Verdict(page.Listed).IsFailing() ||
		has(page.applicable, fetchrules.LeavesSite) || redirectsToLogin
	check.Lasting = isLasting(unlisted, check.Result.IfUnlisted)
	if listed.kind != unreadPage || check.Failing {
		check.Parts, check.Result.Measured = m.partsOf(page, findings)
	}
	// The repair may be to the redirect, so this URL is checked again in the place of its target.
	check.Failing = check.Failing || m.counts.failingTargets[page.leadsTo]
	if !isIntendedOrPrivate(page, findings.own) {
		check.Result.HeldSearch = heldScore(page.lastScores.search, result.History.Search)
		check.Result.HeldAI = heldScore(page.lastScores.ai, result.History.Ai)
	}
	return check, nil
}

func (m *checkMaker) marksOf(page, unlisted *classifiedPage) inventory.Marks {
	var reason pb.PlanReason
	if m.isSample {
		reason = page.Discovered.GetPlannedFor()
	}
	marks, evidence := inventory.NextMarks(page.History, reason, page.InSitemap), m.pages.evidence
	if !m.isSample || !evidence.coversSite() {
		marks |= inventory.Unplanned
	}
	if evidence.Settings.Recheck.GetRule() != "" {
		marks |= inventory.Rechecked
	}
	if unlisted.redirectedFrom == "" || unlisted.inBrokenRedirect || crawlresult.RedirectTarget(page.PageFetched) != "" {
		return marks
	}
	// asIf leaves out what robots.txt says, so a block is looked for on the page itself.
	_, exclusion := m.pages.exclusion(page.Page, page.url)
	if exclusion != nil || kindOf(page.Page) != htmlPage || unlisted.placeholder != nil {
		marks |= inventory.NeedsRedirect
	}
	return marks | inventory.Moved
}

// isAboutUnlistedPage reports whether a finding needs a check that was made while no sitemap listed the page.
// Most pages leave the sitemaps because they were taken down.
func isAboutUnlistedPage(f inventory.Finding) bool { return f.Rule == sitemaprules.Unlisted.ID }

// asIf classifies a page as if robots.txt allowed it, and as if a sitemap listed it or none did.
func (m *checkMaker) asIf(page *classifiedPage, inSitemap bool) (*classifiedPage, error) {
	isFromRobots := func(c *pb.Candidate) bool { return needsNoRequest(m.pages.registry, c) }
	p := *page.Page
	p.InSitemap = inSitemap
	// To recheck a broken link is not to say that it should be a page.
	p.Listed = inSitemap || p.isNamedByOperator() && m.pages.evidence.Settings.Recheck == nil
	// Passes do not change how a page is classified, and most pages have nothing else from robots.txt.
	mattersToClass := func(c *pb.Candidate) bool {
		return isFromRobots(c) && (c.Unmeasured || m.pages.registry.Lookup(c.Rule).Status != finding.Pass)
	}
	isSame := p.InSitemap == page.InSitemap && p.Listed == page.Listed && m.classifiesAsRun
	if isSame && !slices.ContainsFunc(p.Candidates, mattersToClass) {
		same := *page
		same.applicable = slices.DeleteFunc(slices.Clone(page.applicable), isFromRobots)
		return &same, nil
	}
	p.Candidates = slices.DeleteFunc(slices.Clone(p.Candidates), isFromRobots)
	return m.pages.classify(&p)
}

func (m *checkMaker) verdictOf(page *classifiedPage) inventory.Verdict {
	v := verdictOf(m.pages.registry, page, m.counts.findingsOf(page))
	for i, f := range v.Findings {
		if f.Cause != "" {
			v.Findings[i].Cause = m.limit.of(f.Rule, f.Cause)
		}
	}
	return v
}

// measuredParts returns the parts of a page's result that this run has measured on the page itself.
func measuredParts(page *classifiedPage) inventory.Parts {
	measured := inventory.Fetch
	if page.wasRendered() {
		measured |= inventory.Render
	}
	if page.checkedFor(pb.Basis_BASIS_PROBE) {
		measured |= inventory.Probe
	}
	return measured
}

// ownProblems returns the parts whose last render or probe of a page found a problem that similar pages did not have.
func ownProblems(registry *rules.Registry, page *classifiedPage, results []rules.Result) inventory.Parts {
	measured := measuredParts(page)
	parts := inventory.Parts(page.History.GetOwnProblems()) &^ measured
	for _, r := range results {
		if measured != inventory.Fetch && r.Scope == finding.Page && r.Status.IsProblem() && !registry.IsReadiness(r.Rule) {
			parts |= partOf(registry, sourceAmong(page.applicable, r)) & measured &^ inventory.Fetch
		}
	}
	return parts
}

// partsOf returns the parts of a page's result that this run replaces, and those that it measured on the page itself.
// A render or a probe of similar pages replaces the page's own older one, which may never be repeated.
// It says nothing about a problem that those pages never had.
func (m *checkMaker) partsOf(page *classifiedPage, findings pageFindings) (replaced, measured inventory.Parts) {
	measured = measuredParts(page)
	if findings.renderKnown {
		replaced |= inventory.Render
	}
	probed := m.counts.checked[checkKind{basis: pb.Basis_BASIS_PROBE}]
	if page.kind == htmlPage && probed.byPart[part{template: page.Template}] > 0 {
		replaced |= inventory.Probe
	}
	return measured | replaced&^inventory.Parts(page.History.GetOwnProblems()), measured
}

// isLasting reports whether a URL is a page of its own, or was one before a fault that may pass.
func isLasting(page *classifiedPage, v inventory.Verdict) bool {
	switch {
	case inventory.MayBeVariant(page.url, page.Kind), page.isPrivate():
		return false
	case page.kind == htmlPage, page.kind == otherFile:
		return page.Canonical.URL == "" && page.RefreshTo == ""
	}
	isTemporary := page.Status/100 == 3 && !httpstatus.IsPermanentRedirect(int(page.Status))
	isOutage := page.Status >= http.StatusInternalServerError || page.placeholder != nil && v.IsOutage
	return page.History.GetWords() > 0 && (isTemporary || isOutage)
}

// heldScore returns a page's last score if it is no longer indexable.
func heldScore(last, now *pb.PageScore) *inventory.HeldScore {
	if last == nil || now != nil {
		return nil
	}
	return &inventory.HeldScore{Value: last.Value, Caps: last.Caps}
}
