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

// A stratum is a template, a section of it, or one year of that section.
type stratum struct {
	part
	year    uint16
	hasYear bool
}

// strataOf returns the strata of some pages, the narrowest first.
func strataOf(pair store.Pair) []stratum {
	template := templates.Parent(pair.Template)
	section := part{template, pair.Section}
	return []stratum{{section, pair.Year, true}, {part: section}, {part: part{template: template}}}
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
		for _, s := range strataOf(pair) {
			all[s] = append(all[s], group)
		}
	}
	return all
}

// transitions counts pages by what had become of one issue since their last check.
type transitions struct{ gained, kept, lost, without int }

func (t transitions) with() int { return t.gained + t.kept }
func (t transitions) all() int  { return t.gained + t.kept + t.lost + t.without }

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
// Pages that had kept it do not count, because a run fetches those on purpose.
func (p classPair) wasBrokenBefore(ref *pageclass.FindingRef) bool {
	if !p.isFromLastCheck || ref.Check == pageclass.Robots {
		return false
	}
	t := p.earlier.transitionsIn(strataOf(p.Pair)[0], ref)
	isNearlyAll := 100*t.gained >= aggregate.TemplatePercent*(t.gained+t.lost+t.without)
	return t.gained >= minChanged && isNearlyAll || p.before.isWidespread(ref, p.Pair)
}

// hasFilledYear reports whether a finding now fills the pages' year of their section, where the earlier run had none.
// It is false for a first check, since samples alone would often differ that much by chance.
func (p classPair) hasFilledYear(ref *pageclass.FindingRef) bool {
	if !p.isFromLastCheck || ref.Check == pageclass.Robots || !p.was.Saw(ref.Check) {
		return false
	}
	year := strataOf(p.Pair)[0]
	was, is := p.earlier.transitionsIn(year, ref), p.later.transitionsIn(year, ref)
	wasClean := was.with() == 0 && was.all() >= aggregate.TemplateMinPages
	return wasClean && aggregate.Fills(is.with(), is.all())
}

// isBackAfterRepair is about pages that were last checked before the repair, and so have never shown it themselves.
func (p classPair) isBackAfterRepair(ref *pageclass.FindingRef) bool {
	return p.hasFilledYear(ref) && p.earlier.transitionsIn(strataOf(p.Pair)[0], ref).lost >= minChanged
}

// wasRepairedBefore reports whether the earlier run had shown that pages like these have lost a finding.
func (p classPair) wasRepairedBefore(ref *pageclass.FindingRef) bool {
	if !p.isFromLastCheck || ref.Check == pageclass.Robots {
		return false
	}
	for _, s := range strataOf(p.Pair) {
		t := p.earlier.transitionsIn(s, ref)
		wasWidespread, isLostByOthers := ref.Scope != finding.Page, t.lost >= minChanged
		switch {
		case t.with() > 0:
			return false
		case s.section == "":
			return wasWidespread && isLostByOthers
		case t.all() >= aggregate.TemplateMinPages || isLostByOthers:
			return wasWidespread || isLostByOthers
		}
	}
	return false
}
