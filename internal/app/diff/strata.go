package diff

import (
	"github.com/crawlsight/crawlsight/internal/analysis/aggregate"
	"github.com/crawlsight/crawlsight/internal/analysis/inventory"
	"github.com/crawlsight/crawlsight/internal/analysis/pageclass"
	"github.com/crawlsight/crawlsight/internal/analysis/strata"
	"github.com/crawlsight/crawlsight/internal/store"
)

// This file tells whether an earlier run has already shown a release or a repair on pages like those of a pair.

func strataOf(pair store.Pair) strata.Strata {
	return strata.Of(pair.Template, pair.Section, pair.Year)
}

func stratify(pairs []store.Pair, classes pageclass.Set, results inventory.Results) strata.Pages {
	pages := strata.NewPages()
	for _, pair := range pairs {
		if class := classes[pair.After]; class != nil { // it is nil while the run is being deleted
			pages.Add(strataOf(pair), &class.Class, results[pair.Last], pair.Pages)
		}
	}
	return pages
}

// wasBrokenBefore reports whether the earlier run had shown that pages like these have gained a finding.
func (p classPair) wasBrokenBefore(ref *pageclass.FindingRef) bool {
	if !p.isFromLastCheck || ref.Check == pageclass.Robots {
		return false
	}
	in := strataOf(p.Pair)
	closest := p.earlier.TransitionsIn(in.SectionYear, ref)
	hasNoCounterexample := closest.Affected() == closest.Total()
	return closest.IsRegression() || p.before.isWidespread(ref, p.Pair) ||
		hasNoCounterexample && p.earlier.TransitionsIn(in.TemplateYear, ref).IsRegression()
}

// hasFilledYear reports whether a finding now fills the pages' year of their section, where the earlier run had none.
// It is false for a first check, since samples alone would often differ that much by chance.
func (p classPair) hasFilledYear(ref *pageclass.FindingRef) bool {
	if !p.isFromLastCheck || ref.Check == pageclass.Robots || !p.was.Saw(ref.Check) {
		return false
	}
	year := strataOf(p.Pair).SectionYear
	was, is := p.earlier.TransitionsIn(year, ref), p.later.TransitionsIn(year, ref)
	wasClean := was.Affected() == 0 && was.Total() >= aggregate.TemplateMinPages
	return wasClean && aggregate.Fills(is.Affected(), is.Total())
}

// isBackAfterRepair is about pages that were last checked before the repair, and so have never shown it themselves.
func (p classPair) isBackAfterRepair(ref *pageclass.FindingRef) bool {
	return p.hasFilledYear(ref) &&
		p.earlier.TransitionsIn(strataOf(p.Pair).SectionYear, ref).Lost >= inventory.MinChanged
}

// wasRepairedBefore reports whether a run has shown that pages like these have lost a finding, since their last check.
func (p classPair) wasRepairedBefore(ref *pageclass.FindingRef) bool {
	if !p.isFromLastCheck || ref.Check == pageclass.Robots {
		return false
	}
	// A sweep is compared with its own checks only. The status forgets a repair once any run has checked the pages.
	in := strataOf(p.Pair)
	return p.before.repairs.Cover(in, ref, p.CheckedAt) || p.earlier.ShowRepair(in, ref)
}
