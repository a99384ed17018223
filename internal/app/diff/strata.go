package diff

import (
	"github.com/crawlsight/crawlsight/internal/analysis/aggregate"
	"github.com/crawlsight/crawlsight/internal/analysis/inventory"
	"github.com/crawlsight/crawlsight/internal/analysis/pageclass"
	"github.com/crawlsight/crawlsight/internal/analysis/templates"
	"github.com/crawlsight/crawlsight/internal/store"
	"github.com/crawlsight/crawlsight/pkg/finding"
)

// Under a page budget, one release or repair shows on other pages every night, until all have had their turn.
// This file tells whether the earlier run had already shown it on pages like them, so that it is reported once.

// minChanged is how many pages must have changed alike for that to be one event.
const minChanged = 3

// A stratum is a template or a section of it, or one year of either.
type stratum struct {
	part
	year    uint16
	hasYear bool
}

// strata are those that some pages are in.
type strata struct{ sectionYear, section, templateYear, template stratum }

func strataOf(pair store.Pair) strata {
	template := part{template: templates.Parent(pair.Template)}
	section := part{template.template, pair.Section}
	return strata{
		sectionYear:  stratum{section, pair.Year, true},
		section:      stratum{part: section},
		templateYear: stratum{template, pair.Year, true},
		template:     stratum{part: template},
	}
}

// stratifiedPages holds the pages that a run has fetched.
type stratifiedPages map[stratum][]pageGroup

// A pageGroup is pages with their class in a run, and at their last check before it. That may be nil.
type pageGroup struct {
	class, last *pageclass.Class
	pages       int
}

func newStratifiedPages(pairs []store.Pair, classes pageclass.Set, results inventory.Results) stratifiedPages {
	all := stratifiedPages{}
	for _, pair := range pairs {
		if classes[pair.After] == nil {
			continue // the run is being deleted
		}
		group := pageGroup{class: &classes[pair.After].Class, pages: pair.Pages}
		if last := results[pair.Last]; last != nil {
			group.last = &last.Class
		}
		in := strataOf(pair)
		for _, s := range []stratum{in.sectionYear, in.section, in.templateYear, in.template} {
			all[s] = append(all[s], group)
		}
	}
	return all
}

// transitions counts pages by what had become of one issue since their last check.
type transitions struct{ gained, kept, lost, without int }

func (t transitions) with() int { return t.gained + t.kept }
func (t transitions) all() int  { return t.gained + t.kept + t.lost + t.without }

// hasBroken leaves out the pages that have kept the issue, because a run fetches those on purpose.
func (t transitions) hasBroken() bool {
	return t.gained >= minChanged && 100*t.gained >= aggregate.TemplatePercent*(t.all()-t.kept)
}

func (t transitions) isRepaired() bool { return t.with() == 0 && t.lost >= minChanged }

func (e stratifiedPages) transitionsIn(s stratum, ref *pageclass.FindingRef) (t transitions) {
	hasIssue := func(page *pageclass.Class) bool {
		return page != nil && page.FindFinding(func(other *pageclass.FindingRef) bool {
			return isFault(other) && issueKey(other) == issueKey(ref)
		}) != nil
	}
	for _, g := range e[s] {
		switch has, had := hasIssue(g.class), hasIssue(g.last); {
		case has && had:
			t.kept += g.pages
		case has:
			t.gained += g.pages
		case !g.class.Saw(ref.Check):
		case had:
			t.lost += g.pages
		default:
			t.without += g.pages
		}
	}
	return t
}

// wasBrokenBefore reports whether the earlier run had shown that pages like these have gained a finding.
func (p classPair) wasBrokenBefore(ref *pageclass.FindingRef) bool {
	if !p.isFromLastCheck || ref.Check == pageclass.Robots {
		return false
	}
	in := strataOf(p.Pair)
	closest := p.earlier.transitionsIn(in.sectionYear, ref)
	hasNoCounterexample := closest.with() == closest.all()
	return closest.hasBroken() || hasNoCounterexample && p.earlier.transitionsIn(in.templateYear, ref).hasBroken() ||
		p.before.isWidespread(ref, p.Pair)
}

// hasFilledYear reports whether a finding now fills the pages' year of their section, where the earlier run had none.
// It is false for a first check, since samples alone would often differ that much by chance.
func (p classPair) hasFilledYear(ref *pageclass.FindingRef) bool {
	if !p.isFromLastCheck || ref.Check == pageclass.Robots || !p.was.Saw(ref.Check) {
		return false
	}
	year := strataOf(p.Pair).sectionYear
	was, is := p.earlier.transitionsIn(year, ref), p.later.transitionsIn(year, ref)
	wasClean := was.with() == 0 && was.all() >= aggregate.TemplateMinPages
	return wasClean && aggregate.Fills(is.with(), is.all())
}

// isBackAfterRepair is about pages that were last checked before the repair, and so have never shown it themselves.
func (p classPair) isBackAfterRepair(ref *pageclass.FindingRef) bool {
	return p.hasFilledYear(ref) && p.earlier.transitionsIn(strataOf(p.Pair).sectionYear, ref).lost >= minChanged
}

// wasRepairedBefore reports whether the earlier run had shown that pages like these have lost a finding.
func (p classPair) wasRepairedBefore(ref *pageclass.FindingRef) bool {
	if !p.isFromLastCheck || ref.Check == pageclass.Robots {
		return false
	}
	in := strataOf(p.Pair)
	closest, section := p.earlier.transitionsIn(in.sectionYear, ref), p.earlier.transitionsIn(in.section, ref)
	if closest.with() > 0 || closest.isRepaired() {
		return closest.isRepaired()
	}
	if ref.Scope == finding.Page {
		// It may have filled the year, if most of that year's pages had it.
		year := p.earlier.transitionsIn(in.templateYear, ref)
		return closest.without == 0 && year.isRepaired() && year.lost >= year.without
	}
	isSectionClean := section.with() == 0 && section.all() >= aggregate.TemplateMinPages
	return isSectionClean || section.isRepaired() || p.earlier.transitionsIn(in.template, ref).isRepaired()
}
