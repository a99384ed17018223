package diff

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/aggregate"
	"github.com/crawlsight/crawlsight/internal/analysis/faults"
	"github.com/crawlsight/crawlsight/internal/analysis/inventory"
	"github.com/crawlsight/crawlsight/internal/analysis/pageclass"
	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/strata"
	"github.com/crawlsight/crawlsight/internal/base/sorted"
	"github.com/crawlsight/crawlsight/internal/store"
)

// This file tells whether an earlier run has already shown a release or a repair on pages like those of a pair.

func strataOf(pair store.Pair) strata.Strata {
	return strata.Of(pair.Template, pair.Section, pair.Year)
}

// runStrata holds the pages that each run has fetched. The past runs came before the earlier one, latest first.
type runStrata struct {
	later, earlier strata.Pages
	past           []pastRun
}

type pastRun struct {
	startedAt time.Time
	pages     strata.Pages
}

// pastRuns lists the runs before the earlier one that are searched.
func (c *Comparison) pastRuns(ctx context.Context) ([]store.Listing, error) {
	if !c.runs.SharesInventory || !c.Before.Truncated {
		return nil, nil
	}
	return c.db.RunsBefore(ctx, c.Before, LookBack-1)
}

// loadEarlier leaves out the past runs that started before the last check of every page.
func (s *runStrata) loadEarlier(
	ctx context.Context, db *store.Store, before report.Run, past []store.Listing, pairs []store.Pair,
) (err error) {
	if s.earlier, err = loadStrata(ctx, db, before); err != nil {
		return err
	}
	for _, run := range past {
		wasCheckedBefore := func(p store.Pair) bool {
			return p.Before == 0 && p.Last != 0 && p.CheckedAt.Before(run.StartedAt)
		}
		if !slices.ContainsFunc(pairs, wasCheckedBefore) {
			break
		}
		pages, err := loadStrata(ctx, db, run.Run)
		if errors.Is(err, store.ErrNoPageClasses) {
			break // the run is being deleted, and so are the older runs
		} else if err != nil {
			return err
		}
		s.past = append(s.past, pastRun{run.StartedAt, pages})
	}
	return nil
}

func loadStrata(ctx context.Context, db *store.Store, run report.Run) (strata.Pages, error) {
	classes, err := db.PageClasses(ctx, run.ID)
	if err != nil {
		return strata.Pages{}, err
	}
	pairs, err := db.WithLastChecks(ctx, run.ID)
	if err != nil {
		return strata.Pages{}, err
	}
	results, err := lastResults(ctx, db, run, pairs)
	return stratify(pairs, classes, results), err
}

func lastResults(ctx context.Context, db *store.Store, run report.Run, pairs []store.Pair) (inventory.Results, error) {
	var ids []inventory.ResultID
	for _, pair := range pairs {
		ids = append(ids, pair.Last)
	}
	return db.Results(ctx, run.Inventory, sorted.Distinct(ids))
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

// runsSinceLastCheck returns the pages of the earlier run, and of the past runs since these pages' last check.
func (p classPair) runsSinceLastCheck() []strata.Pages {
	runs := []strata.Pages{p.strata.earlier}
	for _, run := range p.strata.past {
		if p.CheckedAt.Before(run.startedAt) {
			runs = append(runs, run.pages)
		}
	}
	return runs
}

// wasBrokenBefore reports whether a run has shown that pages like these have gained a finding, and no later run that
// they were without it.
func (p classPair) wasBrokenBefore(ref *pageclass.FindingRef) bool {
	if !p.isFromLastCheck || ref.Check == pageclass.Robots {
		return false
	}
	if p.before.isWidespread(ref, p.Pair) {
		return true
	}
	in := strataOf(p.Pair)
	for _, run := range p.runsSinceLastCheck() {
		if run.ShowRegression(in, ref) {
			return true
		} else if run.ShowAbsence(in, ref) {
			break
		}
	}
	return false
}

// hasFilledYear reports whether a finding now fills the pages' year of their section, where the earlier run had none.
// It is false for a first check, since samples alone would often differ that much by chance.
func (p classPair) hasFilledYear(ref *pageclass.FindingRef) bool {
	if !p.isFromLastCheck || ref.Check == pageclass.Robots || !p.was.Saw(ref.Check) {
		return false
	}
	year := strataOf(p.Pair).SectionYear
	was, is := p.strata.earlier.TransitionsIn(year, ref), p.strata.later.TransitionsIn(year, ref)
	wasClean := was.Affected() == 0 && was.Total() >= aggregate.TemplateMinPages
	return wasClean && aggregate.Fills(is.Affected(), is.Total())
}

// hasSpreadInYear needs fewer pages than hasFilledYear, and none from the earlier run.
func (p classPair) hasSpreadInYear(ref *pageclass.FindingRef) bool {
	return p.isFromLastCheck && p.strata.later.ShowSpreadInYear(strataOf(p.Pair), ref)
}

// hasSectionLeft reports whether this run is the first to show that the pages' section redirects to another site.
func (p classPair) hasSectionLeft(ref *pageclass.FindingRef) bool {
	if !p.isFromLastCheck || !faults.LeavesSite(ref) {
		return false
	}
	section := strataOf(p.Pair).Section
	hasShownIt := func(run strata.Pages) bool {
		t := run.TransitionsIn(section, ref)
		return aggregate.Fills(t.Affected(), t.Total())
	}
	return hasShownIt(p.strata.later) && !slices.ContainsFunc(p.runsSinceLastCheck(), hasShownIt)
}

// isBackAfterRepair is about pages that were last checked before the repair, and so have never shown it themselves.
func (p classPair) isBackAfterRepair(ref *pageclass.FindingRef) bool {
	return p.hasFilledYear(ref) &&
		p.strata.earlier.TransitionsIn(strataOf(p.Pair).SectionYear, ref).Lost >= inventory.MinChanged
}

// wasRepairedBefore reports whether a run has shown that pages like these have lost a finding, since their last check.
func (p classPair) wasRepairedBefore(ref *pageclass.FindingRef) bool {
	if !p.isFromLastCheck || ref.Check == pageclass.Robots {
		return false
	}
	in := strataOf(p.Pair)
	return slices.ContainsFunc(p.runsSinceLastCheck(), func(run strata.Pages) bool { return run.ShowRepair(in, ref) })
}
