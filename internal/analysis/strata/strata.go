// Package strata counts how the pages of a template, a section or a year have changed since their last checks.
//
// Under a page budget, one release or repair shows on other pages every night, until all have had their turn.
// The counts tell whether a run has shown it for pages that the run did not fetch, so that it is reported once.
package strata

import (
	"github.com/crawlsight/crawlsight/internal/analysis/aggregate"
	"github.com/crawlsight/crawlsight/internal/analysis/faults"
	"github.com/crawlsight/crawlsight/internal/analysis/inventory"
	"github.com/crawlsight/crawlsight/internal/analysis/pageclass"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/builtin"
	"github.com/crawlsight/crawlsight/internal/analysis/templates"
)

// A Stratum is a template or a section of it, or one year of either.
type Stratum struct {
	template, section string
	year              uint16
	hasYear           bool
}

// Strata are those that a page is in.
type Strata struct{ SectionYear, Section, TemplateYear, Template Stratum }

// Of returns a page's strata. All kinds of story count as articles.
func Of(template, section string, year uint16) Strata {
	template = templates.Parent(template)
	return Strata{
		SectionYear:  Stratum{template, section, year, true},
		Section:      Stratum{template: template, section: section},
		TemplateYear: Stratum{template: template, year: year, hasYear: true},
		Template:     Stratum{template: template},
	}
}

// Pages holds the pages that a run has fetched. Add them all before asking for their transitions.
type Pages struct {
	groups map[Stratum][]pageGroup
	cache  map[stratumFinding]Transitions
}

type stratumFinding struct {
	Stratum
	ref pageclass.FindingRef
}

type pageGroup struct {
	class, last *pageclass.Class
	pages       int
}

// NewPages returns an empty set of pages.
func NewPages() Pages { return Pages{map[Stratum][]pageGroup{}, map[stratumFinding]Transitions{}} }

// Add counts some pages, with their class in the run and the result of their last check before it. That may be nil.
func (p Pages) Add(in Strata, class *pageclass.Class, last *inventory.Result, pages int) {
	group := pageGroup{class: class, pages: pages}
	if last != nil {
		group.last = &last.Class
	}
	for _, s := range []Stratum{in.SectionYear, in.Section, in.TemplateYear, in.Template} {
		p.groups[s] = append(p.groups[s], group)
	}
}

// Transitions counts pages by what has become of one issue since their last check.
type Transitions struct{ Gained, Kept, Lost, Without int }

// Affected counts the pages that have the issue.
func (t Transitions) Affected() int { return t.Gained + t.Kept }

// Total counts the pages that have the issue, or would have shown it.
func (t Transitions) Total() int { return t.Gained + t.Kept + t.Lost + t.Without }

// isRegression leaves out the pages that have kept the issue, because a run fetches those on purpose.
func (t Transitions) isRegression() bool { return isPattern(t.Gained, t.Total()-t.Kept) }

// isRepair allows for a few pages that have the issue for a reason of their own.
func (t Transitions) isRepair() bool { return isPattern(t.Lost, t.Lost+t.Affected()) }

func isPattern(changed, of int) bool {
	return changed >= inventory.MinChanged && 100*changed >= aggregate.TemplatePercent*of
}

// TransitionsIn counts a stratum's pages for the issue of a finding.
func (p Pages) TransitionsIn(s Stratum, ref *pageclass.FindingRef) Transitions {
	key := stratumFinding{s, *ref}
	t, isCached := p.cache[key]
	if !isCached {
		t = countTransitions(p.groups[s], ref)
		p.cache[key] = t
	}
	return t
}

func countTransitions(groups []pageGroup, ref *pageclass.FindingRef) (t Transitions) {
	issue, rule := faults.IssueKey(ref), builtin.Rules().Lookup(ref.Rule)
	hasIssue := func(page *pageclass.Class) bool {
		return page != nil && page.FindFinding(func(other *pageclass.FindingRef) bool {
			return (faults.IsFault(other) || faults.LeavesSite(other)) && faults.IssueKey(other) == issue
		}) != nil
	}
	for _, g := range groups {
		switch has, had := hasIssue(g.class), hasIssue(g.last); {
		case has && had:
			t.Kept += g.pages
		case has:
			t.Gained += g.pages
		case !g.class.Saw(ref.Check), rule != nil && faults.IsMasked(g.class, g.class, ref, rule):
		case had:
			t.Lost += g.pages
		default:
			t.Without += g.pages
		}
	}
	return t
}
