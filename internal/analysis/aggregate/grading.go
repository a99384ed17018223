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

// This file grades a page's candidates, once the reach of each issue is known.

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
