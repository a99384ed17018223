package aggregate

import (
	"cmp"
	"slices"

	"github.com/crawlsight/crawlsight/internal/analysis/pageclass"
	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/boundaryrules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/customrules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/fetchrules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/proberules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/renderrules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/robotsrules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/sitemaprules"
	"github.com/crawlsight/crawlsight/internal/base/enum"
	"github.com/crawlsight/crawlsight/internal/model/crawlresult"
	"github.com/crawlsight/crawlsight/internal/model/httpstatus"
	"github.com/crawlsight/crawlsight/internal/model/intent"
	"github.com/crawlsight/crawlsight/internal/model/robotspolicy"
	"github.com/crawlsight/crawlsight/internal/version"
	"github.com/crawlsight/crawlsight/pkg/finding"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// This file describes each page or file as a pageclass.Class. The names of the check kinds are stored.

var checkKindByBasis = map[pb.Basis]pageclass.CheckKind{
	pb.Basis_BASIS_URL:     pageclass.Robots,
	pb.Basis_BASIS_REQUEST: pageclass.Request,
	pb.Basis_BASIS_CONTENT: pageclass.Content,
	pb.Basis_BASIS_RENDER:  pageclass.Render,
	pb.Basis_BASIS_PROBE:   pageclass.Probe,
}

// The checks that find a private URL listed in a file.
const (
	inSitemaps pageclass.CheckKind = "in sitemaps"
	inLLMS     pageclass.CheckKind = "in llms.txt"
)

// triedAs is the check that requests a private URL with a user agent.
func triedAs(agent string) pageclass.CheckKind { return pageclass.CheckKind("tried as " + agent) }

// declaredAs is the check of a page against one declaration. It keeps an edit of the policy from looking like
// a change of the site.
func declaredAs(d *pb.Declaration) pageclass.CheckKind {
	return pageclass.CheckKind("declared " + intent.Format(d))
}

func refOf(r rules.Result) pageclass.FindingRef {
	return pageclass.FindingRef{Rule: r.Rule, Cause: r.Cause, Grade: r.Grade, Scope: r.Scope, Intended: r.Intended != ""}
}

func isScoredPass(r rules.Result) bool { return r.Status == finding.Pass && r.Severity > 1 }

// auditRef returns false for a result that a class does not list: a scored pass, or a result about agent readiness.
func auditRef(registry *rules.Registry, r rules.Result) (pageclass.FindingRef, bool) {
	if isScoredPass(r) || registry.IsReadiness(r.Rule) {
		return pageclass.FindingRef{}, false
	}
	ref := refOf(r)
	ref.AlsoNeeds = pageclass.CheckKind(registry.Lookup(r.Rule).Needs)
	return ref, true
}

func readinessRefs(registry *rules.Registry, results []rules.Result) (refs []pageclass.FindingRef) {
	for _, r := range results {
		if registry.IsReadiness(r.Rule) {
			refs = append(refs, refOf(r))
		}
	}
	return refs
}

func (s *siteContext) fileClass(result PageResult, file *pb.StageResult) pageclass.Class {
	class := pageclass.Class{Subject: result.Kind}
	if wasChecked(result, file) {
		class.Seen = []pageclass.CheckKind{pageclass.File}
		if result.Kind == rules.RobotsSubject && s.sawHome {
			class.Seen = append(class.Seen, pageclass.CheckKind(rules.HomePage))
		}
		if result.Kind == rules.RobotsSubject && s.facts.AllSitemapsRead {
			class.Seen = append(class.Seen, pageclass.CheckKind(rules.AllSitemaps))
		}
	}
	for _, r := range result.Results {
		if ref, ok := auditRef(s.registry, r); ok {
			ref.Check = pageclass.File
			class.Findings = append(class.Findings, ref)
		}
	}
	return class
}

// wasChecked reports whether a file's lack of a finding means that it does not have the problem.
func wasChecked(result PageResult, file *pb.StageResult) bool {
	isUnreachable := func(r rules.Result) bool {
		return isAnyOf(r.Rule, robotsrules.RobotsUnreachable, sitemaprules.SitemapUnreachable)
	}
	switch {
	case slices.ContainsFunc(result.Results, isUnreachable):
		return false
	case result.Kind == rules.RobotsSubject:
		return true
	case result.Kind == rules.SitemapSubject:
		return len(result.Results) > 0 // a usual path without a sitemap has no results
	case file.File.State == pb.FileState_FILE_STATE_ABSENT:
		return file.File.Check == pb.Check_CHECK_LICENSE // most sites have no tdmrep.json or llms.txt
	}
	return file.File.State == pb.FileState_FILE_STATE_READ && file.File.Check != pb.Check_CHECK_MISSING_PAGE
}

func (s *siteContext) pageClass(page *classifiedPage, results []rules.Result) pageclass.Class {
	class := pageclass.Class{
		Subject:    rules.PageSubject,
		Origin:     page.url.Origin(),
		Outcome:    enum.Outcomes.Name(page.Outcome),
		Refreshes:  page.IsHTML() && crawlresult.RedirectTarget(page.PageFetched) != "",
		MovedFrom:  page.movedFrom,
		Listed:     page.Listed,
		Start:      s.isStart(page),
		Wanted:     page.wanted,
		Navigation: page.inNavigation,
		Excluded:   page.excluded,
		Counted:    page.judgedOn(pb.Basis_BASIS_URL),
		Readiness:  readinessRefs(s.registry, results),
		Access:     verdictsOf(page.Access),
		Segments:   page.segments,
	}
	if page.kind == htmlPage && !page.isPrivate() {
		class.Traits = slices.Concat(page.crawled.Traits(), page.crawled.DirectiveTraits())
	}
	class.Unindexable = page.kind == htmlPage && !sitemaprules.IsIndexable(page.crawled)
	robotsKnown := class.Verdict(robotspolicy.Googlebot).Certain
	class.Seen = append(completedChecks(*page, robotsKnown), s.needsMet(page, results)...)
	for _, probe := range page.Probes {
		if probe.Outcome == pb.ProbeOutcome_PROBE_OUTCOME_REFUSED {
			class.Refused = append(class.Refused, probe.Agent)
		}
	}
	for _, r := range results {
		ref, ok := auditRef(s.registry, r)
		if !ok {
			continue
		}
		source := s.evidenceOf(r, page)
		ref.Check = checkThatFound(r, source, page)
		if s.registry.IsPlaceholder(r.Rule) {
			ref.Check = pageclass.Content // only a real page shows that it is not a placeholder
		}
		ref.Agent = source.Agent
		ref.AlsoNeeds = cmp.Or(pageclass.CheckKind(source.Needs), ref.AlsoNeeds)
		ref.ByRobots = r.Line > 0
		if ref.AlsoNeeds == pageclass.CheckKind(rules.Declaration) {
			ref.AlsoNeeds = declaredAs(page.declared)
		}
		class.Findings = append(class.Findings, ref)
	}
	return class
}

func verdictsOf(access []*pb.Access) (verdicts []pageclass.Verdict) {
	for _, a := range access {
		verdicts = append(verdicts, pageclass.Verdict{
			Crawlers: a.Crawlers,
			Allowed:  a.Allowed,
			Certain:  a.Certain,
			Via:      a.Via,
			Line:     a.Line,
			Rule:     a.Rule,
		})
	}
	return verdicts
}

// evidenceOf returns the candidate that shows a result, which for an excluded page is what excludes it.
func (s *siteContext) evidenceOf(r rules.Result, page *classifiedPage) *pb.Candidate {
	if page.excludedBy != nil && !s.registry.Lookup(r.Rule).EvenIfExcluded {
		return page.excludedBy
	}
	return page.sourceOf(r)
}

// checkThatFound returns the check that a later run must repeat before the finding can count as fixed.
func checkThatFound(r rules.Result, source *pb.Candidate, page *classifiedPage) pageclass.CheckKind {
	if source.Agent != "" {
		return pageclass.As(source.Agent)
	}
	switch r.Rule {
	case fetchrules.RedirectLoop.ID, fetchrules.BrokenRedirect.ID, fetchrules.RedirectsToOnePage.ID:
		return pageclass.Chain
	case boundaryrules.PrivateServedToAgent.ID:
		served := slices.IndexFunc(page.PrivateProbes, boundaryrules.WasServed)
		return triedAs(page.PrivateProbes[served].Agent)
	case boundaryrules.PrivateBadSignature.ID:
		return triedAs(boundaryrules.BadSignatureAgent)
	case boundaryrules.PrivateListed.ID:
		if page.InSitemap {
			return inSitemaps
		}
		return inLLMS
	}
	return checkKindByBasis[source.Basis]
}

// completedChecks lists the checks that gave a result for a page, even if the page is excluded.
func completedChecks(page classifiedPage, robotsKnown bool) (checks []pageclass.CheckKind) {
	page.excluded = false // page is a copy
	addIf := func(check pageclass.CheckKind, completed bool) {
		if completed {
			checks = append(checks, check)
		}
	}
	reached := page.Outcome != pb.Outcome_OUTCOME_NOT_REACHED
	fullyRendered := page.wasRendered() && !has(page.Candidates, renderrules.RenderIncomplete)
	addIf(pageclass.Robots, robotsKnown && reached && page.judgedOn(pb.Basis_BASIS_URL))
	wasJudged := page.kind != unreadPage && !page.inBrokenRedirect
	addIf(pageclass.Request, wasJudged)
	addIf(pageclass.Chain, wasJudged && !page.redirectEndUnknown)
	addIf(pageclass.Content, page.judgedOn(pb.Basis_BASIS_CONTENT))
	addIf(pageclass.Render, fullyRendered && page.judgedOn(pb.Basis_BASIS_RENDER))
	if page.judgedOn(pb.Basis_BASIS_PROBE) {
		addIf(pageclass.Probe, page.checkedFor(pb.Basis_BASIS_PROBE) && !has(page.Candidates, proberules.NotProbed))
		for _, probe := range page.Probes {
			addIf(pageclass.As(probe.Agent), isConclusive(probe))
		}
	}
	return checks
}

// needsMet lists the rules' needs that the run has met for a page.
func (s *siteContext) needsMet(page *classifiedPage, results []rules.Result) (met []pageclass.CheckKind) {
	if s.missingPages[page.url.Origin()] != nil {
		met = append(met, pageclass.CheckKind(rules.MissingPage))
	}
	if page.InSitemap || s.facts.AllSitemapsRead {
		met = append(met, pageclass.CheckKind(rules.AllSitemaps))
	}
	targetKnown := page.Canonical.Status != 0 && !httpstatus.IsDenial(int(page.Canonical.Status))
	if page.Canonical.URL == "" || targetKnown {
		met = append(met, pageclass.CheckKind(rules.CanonicalTarget))
	}
	if len(s.facts.Usage.Unread) == 0 {
		met = append(met, pageclass.CheckKind(rules.EveryPolicySource))
	}
	for _, need := range slices.Concat(page.links.Met(), customrules.Met(page.crawled)) {
		met = append(met, pageclass.CheckKind(need))
	}
	if page.isPrivate() {
		met = append(met, s.completedPrivateChecks(page)...)
	}
	isUnmeasuredDeclaration := func(r rules.Result) bool {
		return r.Status == finding.NeedsAPI && s.registry.Lookup(r.Rule).Needs == rules.Declaration
	}
	if page.declared != nil && !slices.ContainsFunc(results, isUnmeasuredDeclaration) {
		met = append(met, declaredAs(page.declared))
	}
	return met
}

func (s *siteContext) completedPrivateChecks(page *classifiedPage) (checks []pageclass.CheckKind) {
	for _, probe := range page.PrivateProbes {
		if !isConclusive(probe) {
			continue
		}
		checks = append(checks, triedAs(probe.Agent))
		if probe.Agent == boundaryrules.BadSignatureAgent {
			// A site that serves Crawlsight's own user agent would have served that request too.
			checks = append(checks, triedAs(version.Token))
		}
	}
	if page.InSitemap || s.readSitemaps {
		checks = append(checks, inSitemaps)
	}
	if s.inLLMS[page.URL] != "" || s.readLLMS {
		checks = append(checks, inLLMS)
	}
	return checks
}
