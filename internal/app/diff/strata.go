package diff

import (
	"cmp"

	"github.com/crawlsight/crawlsight/internal/analysis/aggregate"
	"github.com/crawlsight/crawlsight/internal/analysis/inventory"
	"github.com/crawlsight/crawlsight/internal/analysis/pageclass"
	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/builtin"
	"github.com/crawlsight/crawlsight/internal/analysis/templates"
	"github.com/crawlsight/crawlsight/internal/store"
	"github.com/crawlsight/crawlsight/pkg/finding"
)

// Under a page budget, one release or repair shows on other pages every night, until all have had their turn.
// This file tells whether the earlier run had already shown it on pages like them, so that it is reported once.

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
type stratifiedPages struct {
	groups map[stratum][]pageGroup
	cache  map[stratumFinding]transitions
}

type stratumFinding struct {
	stratum
	ref pageclass.FindingRef
}

// A pageGroup is pages with their class in a run, and at their last check before it. That may be nil.
type pageGroup struct {
	class, last *pageclass.Class
	pages       int
}

func newStratifiedPages(pairs []store.Pair, classes pageclass.Set, results inventory.Results) stratifiedPages {
	all := stratifiedPages{map[stratum][]pageGroup{}, map[stratumFinding]transitions{}}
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
			all.groups[s] = append(all.groups[s], group)
		}
	}
	return all
}

// transitions counts pages by what had become of one issue since their last check.
type transitions struct{ gained, kept, lost, without int }

func (t transitions) affected() int { return t.gained + t.kept }
func (t transitions) total() int    { return t.gained + t.kept + t.lost + t.without }

// isRegression leaves out the pages that have kept the issue, because a run fetches those on purpose.
func (t transitions) isRegression() bool {
	return t.gained >= inventory.MinChanged && 100*t.gained >= aggregate.TemplatePercent*(t.total()-t.kept)
}

// isRepair allows for a few pages that have the issue for a reason of their own.
func (t transitions) isRepair() bool {
	return t.lost >= inventory.MinChanged && 100*t.lost >= aggregate.TemplatePercent*(t.lost+t.affected())
}

func (e stratifiedPages) transitionsIn(s stratum, ref *pageclass.FindingRef) transitions {
	key := stratumFinding{s, *ref}
	t, isCached := e.cache[key]
	if !isCached {
		t = countTransitions(e.groups[s], ref)
		e.cache[key] = t
	}
	return t
}

func countTransitions(groups []pageGroup, ref *pageclass.FindingRef) (t transitions) {
	issue, rule := issueKey(ref), builtin.Rules().Lookup(ref.Rule)
	hasIssue := func(page *pageclass.Class) bool {
		return page != nil && page.FindFinding(func(other *pageclass.FindingRef) bool {
			return isFault(other) && issueKey(other) == issue
		}) != nil
	}
	for _, g := range groups {
		switch has, had := hasIssue(g.class), hasIssue(g.last); {
		case has && had:
			t.kept += g.pages
		case has:
			t.gained += g.pages
		case !g.class.Saw(ref.Check), rule != nil && isMasked(g.class, g.class, ref, rule):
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
	hasNoCounterexample := closest.affected() == closest.total()
	return closest.isRegression() || p.before.isWidespread(ref, p.Pair) ||
		hasNoCounterexample && p.earlier.transitionsIn(in.templateYear, ref).isRegression()
}

// hasFilledYear reports whether a finding now fills the pages' year of their section, where the earlier run had none.
// It is false for a first check, since samples alone would often differ that much by chance.
func (p classPair) hasFilledYear(ref *pageclass.FindingRef) bool {
	if !p.isFromLastCheck || ref.Check == pageclass.Robots || !p.was.Saw(ref.Check) {
		return false
	}
	year := strataOf(p.Pair).sectionYear
	was, is := p.earlier.transitionsIn(year, ref), p.later.transitionsIn(year, ref)
	wasClean := was.affected() == 0 && was.total() >= aggregate.TemplateMinPages
	return wasClean && aggregate.Fills(is.affected(), is.total())
}

// isBackAfterRepair is about pages that were last checked before the repair, and so have never shown it themselves.
func (p classPair) isBackAfterRepair(ref *pageclass.FindingRef) bool {
	return p.hasFilledYear(ref) &&
		p.earlier.transitionsIn(strataOf(p.Pair).sectionYear, ref).lost >= inventory.MinChanged
}

// wasRepairedBefore reports whether the earlier run had shown that pages like these have lost a finding.
func (p classPair) wasRepairedBefore(ref *pageclass.FindingRef) bool {
	if !p.isFromLastCheck || ref.Check == pageclass.Robots {
		return false
	}
	in := strataOf(p.Pair)
	closest, section := p.earlier.transitionsIn(in.sectionYear, ref), p.earlier.transitionsIn(in.section, ref)
	if closest.affected() > 0 || closest.isRepair() {
		return closest.isRepair()
	}
	if ref.Scope == finding.Page {
		return p.wasYearRepairedBefore(ref)
	}
	isSectionClean := section.affected() == 0 && section.total() >= aggregate.TemplateMinPages
	return isSectionClean || section.isRepair() ||
		section.affected() == 0 && p.earlier.transitionsIn(in.template, ref).isRepair()
}

// wasYearRepairedBefore is for a finding that filled no section, but may have filled the pages' year.
// The earlier run has few of a repaired year's pages once most have had their turn, but its status knows of the repair.
func (p classPair) wasYearRepairedBefore(ref *pageclass.FindingRef) bool {
	in := strataOf(p.Pair)
	year := p.earlier.transitionsIn(in.templateYear, ref)
	if year.gained > 0 {
		return false
	}
	repaired := p.before.repairedStrata[issueKey(ref)]
	if year.kept > 0 || p.earlier.transitionsIn(in.sectionYear, ref).without > 0 {
		// The repair may have been in other sections only.
		return repaired[in.templateYear] && repaired[in.section]
	}
	return repaired[in.templateYear] || year.isRepair() && year.lost >= year.without
}

// repairedStrata returns, by issueKey, where a status has found older checks with an issue that newer ones lack.
func repairedStrata(status *report.Status) map[string]map[stratum]bool {
	byIssue := map[string]map[stratum]bool{}
	for _, g := range cmp.Or(status, &report.Status{}).Groups {
		if g.Estimate.Value >= g.Pages {
			continue // its changes are regressions
		}
		issue := issueKey(&pageclass.FindingRef{Rule: g.ID, Cause: g.Cause, Agent: g.Agent})
		if byIssue[issue] == nil {
			byIssue[issue] = map[stratum]bool{}
		}
		for _, change := range g.Changes {
			s := stratum{part: part{change.Template, change.Section}}
			if change.Year != nil {
				s.year, s.hasYear = uint16(*change.Year), true
			}
			byIssue[issue][s] = true
		}
	}
	return byIssue
}
