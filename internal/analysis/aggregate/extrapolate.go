package aggregate

import (
	"net/http"
	"slices"

	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/fetchrules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/renderrules"
	"github.com/crawlsight/crawlsight/pkg/finding"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// minAgreeingPages is how many rendered pages must agree before their result is applied to similar pages.
const minAgreeingPages = 3

// A renderGroup identifies the pages that can be expected to render alike.
type renderGroup struct {
	part
	mayNeedScripts bool
}

// A sampleConsensus counts what the rendered pages of a renderGroup have in common.
type sampleConsensus struct {
	pages int
	// examples holds one candidate of each rule.
	examples []*pb.Candidate
	// pagesWith counts the pages that have a rule's finding, or a more severe form of it.
	pagesWith map[*rules.Rule]int
}

// shared returns the candidates that every page has, and whether the pages have the same rendering problems.
func (s *sampleConsensus) shared(registry *rules.Registry) (candidates []*pb.Candidate, alike bool) {
	alike = true
	for _, c := range s.examples {
		if rule := registry.Lookup(c.Rule); s.pagesWith[rule] == s.pages {
			candidates = append(candidates, c)
		} else if isRenderRule(rule) {
			alike = false
		}
	}
	return candidates, alike
}

func isRenderRule(rule *rules.Rule) bool { return rule.Module() == renderrules.RenderOK.Module() }

// An extrapolation holds what the samples imply for the pages that were not picked.
// It changes their scores and suppresses their passes, but is never reported as their finding.
type extrapolation struct {
	renders map[renderGroup]*sampleConsensus
	// probed holds one candidate for each issue that the probes found.
	probed []*pb.Candidate
}

func (e *extrapolation) addRendered(
	registry *rules.Registry, page *classifiedPage, candidates []*pb.Candidate, parts []part,
) {
	for _, p := range parts {
		group := renderGroup{p, page.mayNeedScripts}
		if e.renders[group] == nil {
			e.renders[group] = &sampleConsensus{pagesWith: map[*rules.Rule]int{}}
		}
		e.renders[group].add(registry, candidates)
	}
}

// consensusFor returns the rendered pages of a page's section, or else of its template, if there are enough.
func (e *extrapolation) consensusFor(page *classifiedPage) *sampleConsensus {
	for _, p := range slices.Backward(page.parts()) {
		if s := e.renders[renderGroup{p, page.mayNeedScripts}]; s != nil && s.pages >= minAgreeingPages {
			return s
		}
	}
	return nil
}

func (s *sampleConsensus) add(registry *rules.Registry, candidates []*pb.Candidate) {
	found := map[*rules.Rule]bool{}
	for _, c := range candidates {
		rule := registry.Lookup(c.Rule)
		found[rule] = true
		found[rule.Milder] = true
		if !has(s.examples, rule) {
			s.examples = append(s.examples, c)
		}
	}
	for rule := range found {
		s.pagesWith[rule]++
	}
	s.pages++
}

func (e *extrapolation) addProbed(c *pb.Candidate) {
	if c.Basis != pb.Basis_BASIS_PROBE || c.Unmeasured {
		return
	}
	if !slices.ContainsFunc(e.probed, func(other *pb.Candidate) bool { return issueOf(other) == issueOf(c) }) {
		e.probed = append(e.probed, c)
	}
}

// inherited returns the candidates that a page takes from the samples, and whether they show how it renders.
func (c *issueCounts) inherited(page *classifiedPage) (candidates []*pb.Candidate, renderKnown bool) {
	if !page.canSample || page.excluded || page.kind != htmlPage {
		return nil, false
	}
	if consensus := c.extrapolation.consensusFor(page); consensus != nil && !page.pickedFor(pb.Basis_BASIS_RENDER) {
		candidates, renderKnown = consensus.shared(c.registry)
	}
	for _, candidate := range c.extrapolation.probed {
		wasStopped := slices.ContainsFunc(page.Probes, func(p *pb.Probe) bool {
			return p.Agent == candidate.Agent && p.Outcome == pb.ProbeOutcome_PROBE_OUTCOME_STOPPED
		})
		if page.pickedFor(pb.Basis_BASIS_PROBE) && !wasStopped {
			continue
		}
		key, section := issueOf(candidate), part{page.Template, page.Section}
		isSectionClean := c.judged[key.check].byPart[section] > 0 && c.affected[key].byPart[section] == 0
		if _, isFilled := c.partFilledBy(candidate, page); isFilled && !isSectionClean || c.extentOf(key).site {
			candidates = append(candidates, candidate)
		}
	}
	return candidates, renderKnown
}

// pageFindings holds a page's graded candidates.
type pageFindings struct {
	// own is reported and scored. inherited is only scored.
	own, inherited []rules.Result
	inheritedFrom  []*pb.Candidate
	// renderKnown means that rendering was measured, on the page itself or on similar pages.
	renderKnown bool
}

func (c *issueCounts) findingsOf(page *classifiedPage) pageFindings {
	inherited, renderInherited := c.inherited(page)
	all := slices.Concat(page.applicable, inherited)
	grade := func(candidates []*pb.Candidate) (results []rules.Result) {
		for _, candidate := range candidates {
			if isSuppressed(c.registry, candidate, all) {
				continue
			}
			if r := c.grade(candidate, page); c.isReported(r, page) {
				results = append(results, r)
			}
		}
		markIntendedOn(c.registry, c.settings, page, results)
		markDeclared(c.registry, page.declared, results)
		return results
	}
	renderMeasured := renderInherited || page.wasRendered()
	return pageFindings{
		own:           grade(page.applicable),
		inherited:     grade(inherited),
		inheritedFrom: inherited,
		renderKnown:   renderMeasured && !has(all, renderrules.RenderIncomplete, renderrules.Prerendered),
	}
}

func (c *issueCounts) isReported(r rules.Result, page *classifiedPage) bool {
	rule := c.registry.Lookup(r.Rule)
	// A page that has been taken down, with every link to it, is not a broken link.
	isRemoved := page.isUnlinked() && r.Grade == rule.LinkedOnly && rule != fetchrules.ServerError
	return !isRemoved && (r.Scope != finding.Page || !rule.OnlyIfWidespread)
}

func (c *issueCounts) grade(candidate *pb.Candidate, page *classifiedPage) rules.Result {
	scope := c.scopeOf(candidate, page)
	result := Decide(c.registry, candidate, scope, page.wanted || c.isOutage(candidate, page, scope))
	if isAnyOf(candidate.Rule, fetchrules.NotFound, fetchrules.ServerError) {
		result.Observed = fetchrules.WithInlinks(result.Observed, page.PageFetched, page.links)
	}
	if page.redirectedFrom == "" || candidate.Basis == pb.Basis_BASIS_REQUEST {
		return result
	}
	if result.Status.IsProblem() && !c.registry.IsReadiness(result.Rule) {
		result.Observed += " The fault may be the redirect that leads here from " + page.redirectedFrom
	}
	return result
}

// isOutage reports whether a URL that only links lead to is part of an outage, and not just a broken link.
// It is if a whole section of real pages has gone at once, or nearly all articles have.
func (c *issueCounts) isOutage(candidate *pb.Candidate, page *classifiedPage, scope finding.Scope) bool {
	if scope == finding.Page || !IsDeadEnd(c.registry, candidate.Rule) {
		return false
	}
	// Pages that are gone, and that have also left the sitemaps, were taken down on purpose.
	isGone := page.Status == http.StatusNotFound || page.Status == http.StatusGone
	if isGone && page.isUnlinked() && c.siteHasSitemap {
		return false
	}
	filled, _ := c.partFilledBy(candidate, page)
	isAllArticles := page.Kind.IsStory() && filled.section == "" && c.registry.IsPlaceholder(candidate.Rule)
	return page.History.GetWords() > 0 || isAllArticles
}

// rendersWellOn returns the score axes on which a page is known to have no rendering problem.
func (f pageFindings) rendersWellOn(registry *rules.Registry) []finding.Axis {
	if !f.renderKnown {
		return nil
	}
	all := slices.Concat(f.own, f.inherited)
	return slices.DeleteFunc([]finding.Axis{finding.Search, finding.AI}, func(axis finding.Axis) bool {
		return slices.ContainsFunc(all, func(result rules.Result) bool {
			rule := registry.Lookup(result.Rule)
			onAxis := rule.Axis() == axis || rule.Axis() == finding.Both
			return onAxis && result.Status.IsProblem() && isRenderRule(rule)
		})
	})
}
