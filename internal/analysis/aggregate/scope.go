package aggregate

import (
	"strings"

	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/contentrules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/pagerules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/robotsrules"
	"github.com/crawlsight/crawlsight/internal/analysis/templates"
	"github.com/crawlsight/crawlsight/pkg/finding"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// An issue has site scope if it affects this share of the pages, in at least this many templates.
const (
	sitePercent      = 90
	siteMinTemplates = 2
)

// An issue fills a template or a section if it affects this share of its pages, and at least this many.
const (
	TemplatePercent  = 80
	TemplateMinPages = 5
)

// Fills reports whether so many of a template's or a section's pages are affected that it is affected as a whole.
func Fills(affected, of int) bool {
	return affected >= TemplateMinPages && 100*affected >= TemplatePercent*of
}

// A part is a template, one section of a template, or a section with all its templates. An empty field is any.
type part struct{ template, section string }

func (p part) whole() part { return part{template: p.template} }

// isPageType reports whether the template is that of a kind of page, and not that of a folder.
func (p part) isPageType() bool { return strings.HasSuffix(p.template, "}") }

// An extent is how far an issue reaches.
type extent struct {
	site bool
	// filled holds the templates that the issue fills, and the sections that it fills in other templates.
	filled map[part]bool
}

// anyPlaceholder stands for all placeholders, since one outage can leave some pages empty and give others a notice.
var anyPlaceholder = issue{rule: contentrules.NoText.ID, check: checkKind{basis: pb.Basis_BASIS_REQUEST}}

// scopeKey returns the issue whose extent decides a candidate's scope.
func (c *issueCounts) scopeKey(candidate *pb.Candidate) issue {
	if c.registry.IsPlaceholder(candidate.Rule) && !candidate.Unmeasured {
		return anyPlaceholder
	}
	return issueOf(candidate)
}

// partFilledBy returns the widest part of the site that holds a page, and that a candidate's issue fills.
func (c *issueCounts) partFilledBy(candidate *pb.Candidate, page *classifiedPage) (part, bool) {
	filled := c.extentOf(c.scopeKey(candidate)).filled
	parent := templates.Parent(page.Template)
	for _, p := range []part{
		{template: parent}, {template: page.Template},
		{section: page.Section}, {parent, page.Section}, {page.Template, page.Section},
	} {
		if filled[p] {
			return p, true
		}
	}
	return part{}, false
}

// scopeOf decides whether a candidate's issue affects the page, its template or section, or the site.
func (c *issueCounts) scopeOf(candidate *pb.Candidate, page *classifiedPage) finding.Scope {
	if recheck := c.settings.GetRecheck(); recheck.GetIsScattered() && candidate.Fingerprint == recheck.Cause {
		return finding.Page
	}
	e := c.extentOf(c.scopeKey(candidate))
	if !page.excluded && (candidate.SiteWide || e.site) {
		return finding.Site
	}
	isWidespread := len(e.filled) > 0
	if page.excluded || isPerTemplate(c.registry, candidate.Rule, candidate.Line) && !candidate.Unmeasured {
		_, isWidespread = c.partFilledBy(candidate, page)
	}
	if isWidespread {
		return finding.Template
	}
	return finding.Page
}

func (c *issueCounts) extentOf(key issue) extent {
	if cached, ok := c.extents[key]; ok {
		return cached
	}
	e := extent{site: c.siteWide[key] || c.fillsSite(key), filled: c.filledParts(key)}
	// An issue of one page is not looked up again, and a site can have as many such issues as pages.
	if c.affected[key].pages > 1 || isSampled(key.check.basis) {
		c.extents[key] = e
	}
	return e
}

func (c *issueCounts) fillsSite(key issue) bool {
	pages, total := c.affected[key].pages, c.judgedFor(key).pages
	isEstimate := c.usesSample(key.check)
	if isEstimate {
		pages, total = 0, c.population
	}
	reached := map[string]bool{}
	for p := range c.affected[key].byPart {
		switch {
		case p.section != "" || isEstimate && !c.fillsSample(key, p):
			continue
		case isEstimate:
			pages += c.strata[p].pages
		}
		reached[templates.Parent(p.template)] = true
	}
	return len(reached) >= siteMinTemplates && 100*pages >= sitePercent*total
}

// filledParts returns the templates that an issue fills, and the sections that it fills in the others.
func (c *issueCounts) filledParts(key issue) map[part]bool {
	affected := c.affected[key]
	if affected.pages < TemplateMinPages && !c.usesSample(key.check) {
		return nil
	}
	spreads := c.spreadsOf(key)
	filled := map[part]bool{}
	for p := range affected.byPart {
		spread, pages := spreads[p.template], affected.byPart[p.whole()]
		// One large section can hold four fifths of a template, and the issue is then still that section's.
		isOnlyInSections := spread.hasClean && spread.hasFilled && !spread.hasPartlyAffected
		// A few folders that only look like articles must not break up an issue that is in all the real sections.
		fillsMostSections := !c.usesSample(key.check) && !isExclusion(key.rule) &&
			Fills(pages, spread.reachedPages) && 2*pages >= c.judgedFor(key).byPart[p.whole()]
		switch {
		case p.template == "":
			// A rule of a CDN reaches a folder, whatever its pages' templates are.
			if !c.usesSample(key.check) && c.fillsPart(key, p) && !isInOneTemplate(affected, p) {
				filled[p] = true
			}
		case c.fillsPart(key, p.whole()) && !isOnlyInSections:
			filled[p.whole()] = true
		case p.section != "" && (c.fillsPart(key, p) || fillsMostSections):
			filled[p] = true
		}
	}
	return filled
}

// isInOneTemplate reports whether all of a section's affected pages are stories, or all have another template.
func isInOneTemplate(affected partCounts, section part) bool {
	parents := map[string]bool{}
	for p := range affected.byPart {
		if p.template != "" && p.section == section.section {
			parents[templates.Parent(p.template)] = true
		}
	}
	return len(parents) == 1
}

func isExclusion(id string) bool {
	return isAnyOf(id, robotsrules.RobotsExcluded, pagerules.IndexExcluded)
}

// A spread is how an issue lies over the sections of one template.
type spread struct {
	// These are about the sections that are large enough to be filled.
	hasClean, hasPartlyAffected, hasFilled bool
	// reachedPages counts the pages of all the sections that have the issue at all.
	reachedPages int
}

func (c *issueCounts) spreadsOf(key issue) map[string]spread {
	spreads := map[string]spread{}
	for p, judged := range c.judgedFor(key).byPart {
		s, affected := spreads[p.template], c.affected[key].byPart[p]
		if p.section != "" && affected > 0 {
			s.reachedPages += judged
		}
		switch {
		case p.section == "" || c.sizeOf(key, p) < TemplateMinPages:
		case affected == 0:
			s.hasClean = true
		case c.fillsPart(key, p):
			s.hasFilled = true
		default:
			s.hasPartlyAffected = true
		}
		spreads[p.template] = s
	}
	return spreads
}

// usesSample reports whether a check covered only some of the pages.
func (c *issueCounts) usesSample(check checkKind) bool {
	if c.stoppedAgents[check.agent] {
		return true
	}
	return isSampled(check.basis) && samplingOf(c.settings, check.basis) == pb.Sampling_SAMPLING_SAMPLE
}

// sizeOf returns how many of a part's pages could have an issue, whether they were checked or not.
func (c *issueCounts) sizeOf(key issue, p part) int {
	if c.usesSample(key.check) {
		return c.strata[p].pages
	}
	return c.judgedFor(key).byPart[p]
}

// fillsSample reports whether enough of a part's sample has an issue to assume that the part has it.
func (c *issueCounts) fillsSample(key issue, p part) bool {
	affected := c.affected[key].byPart[p]
	if affected == 0 || 100*affected < TemplatePercent*c.judgedFor(key).byPart[p] {
		return false
	}
	// One page of the sample may have failed. For a stopped user agent, the pages that it did request must suffice.
	return c.stoppedAgents[key.check.agent] || affected >= min(samplePages-1, c.strata[p].pages)
}

func (c *issueCounts) fillsPart(key issue, p part) bool {
	affected, judged := c.affected[key].byPart[p], c.judgedFor(key).byPart[p]
	switch {
	case isExclusion(key.rule):
		// Excluded pages are not among the judged pages. A few withdrawn articles do not make a template.
		if key.rule == pagerules.IndexExcluded.ID {
			judged = c.judged[checkKind{basis: pb.Basis_BASIS_URL}].byPart[p]
		}
		return Fills(affected, affected+judged)
	case c.usesSample(key.check):
		return c.fillsSample(key, p) && affected*c.strata[p].pages >= TemplateMinPages*judged
	}
	return Fills(affected, judged)
}

// isPerTemplate reports whether an issue is fixed template by template, and so gets a scope and a group for each.
// A line of robots.txt is one issue wherever it applies. A finding that is not a problem is not worth splitting.
func isPerTemplate(registry *rules.Registry, id string, robotsLine uint32) bool {
	return isExclusion(id) || robotsLine == 0 && registry.Lookup(id).Status.IsProblem()
}
