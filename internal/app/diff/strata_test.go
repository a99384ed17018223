package diff

import (
	"slices"
	"testing"

	"github.com/crawlsight/crawlsight/internal/analysis/inventory"
	"github.com/crawlsight/crawlsight/internal/analysis/pageclass"
	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/store"
	"github.com/crawlsight/crawlsight/pkg/finding"
)

// These are both the ids of classes and those of results.
const clean, broken = 1, 2

var noindexRef = refTo("M2.index.noindex", pageclass.Content)

func pages(count int, section string, year uint16, was inventory.ResultID, is pageclass.ID) store.Pair {
	return store.Pair{Template: "/{article}", Section: section, Year: year, Last: was, After: is, Pages: count}
}

func stratified(pairs ...store.Pair) stratifiedPages {
	classes := pageclass.Set{clean: {Class: *classOf(everyCheck)}, broken: {Class: *classOf(everyCheck, noindexRef)}}
	results := inventory.Results{clean: {Class: classes[clean].Class}, broken: {Class: classes[broken].Class}}
	return newStratifiedPages(pairs, classes, results)
}

func TestAChangeIsLeftOutOnlyIfTheEarlierRunShowedItOnPagesLikeThese(t *testing.T) {
	type earlier = []store.Pair
	// The later run's pages are in /sport/ and from 2025.
	for name, c := range map[string]struct {
		earlier earlier
		// filledSection is about the finding at the pages' last check. It is set only for a repair.
		isRepair, filledSection bool
		want                    Kind
	}{
		"their year broke":                   {earlier: earlier{pages(20, "/sport/", 2025, clean, broken)}},
		"another year broke":                 {earlier: earlier{pages(20, "/sport/", 2024, clean, broken)}, want: New},
		"known failures only":                {earlier: earlier{pages(20, "/sport/", 2025, broken, broken)}, want: New},
		"their year broke in other sections": {earlier: earlier{pages(20, "/news/", 2025, clean, broken)}},
		"their year was repaired in other sections": {
			earlier: earlier{pages(20, "/news/", 2025, broken, clean)}, isRepair: true,
		},
		"a few broke": {
			earlier: earlier{pages(4, "/sport/", 2025, clean, broken), pages(16, "/sport/", 2025, clean, clean)},
			want:    New,
		},
		"their year was repaired": {
			earlier:  earlier{pages(20, "/sport/", 2025, broken, clean), pages(20, "/sport/", 2024, broken, broken)},
			isRepair: true,
		},
		"their year was repaired, but for a few pages": {
			earlier:  earlier{pages(20, "/sport/", 2025, broken, clean), pages(2, "/sport/", 2025, broken, broken)},
			isRepair: true,
		},
		"half of their year was repaired": {
			earlier:  earlier{pages(20, "/sport/", 2025, broken, clean), pages(20, "/sport/", 2025, broken, broken)},
			isRepair: true, want: Fixed,
		},
		"their section was repaired, and another broke": {
			earlier:  earlier{pages(5, "/sport/", 2024, clean, clean), pages(50, "/news/", 2025, clean, broken)},
			isRepair: true, filledSection: true,
		},
		"their section was still broken": {
			earlier:  earlier{pages(1, "/sport/", 2025, broken, broken), pages(50, "/news/", 2025, broken, clean)},
			isRepair: true, filledSection: true, want: Fixed,
		},
		"another section was repaired": {
			earlier:  earlier{pages(20, "/sport/", 2025, clean, clean), pages(50, "/news/", 2025, broken, clean)},
			isRepair: true, want: Fixed,
		},
		"nothing like them was fetched": {isRepair: true, filledSection: true, want: Fixed},
	} {
		p := classPair{
			before: sideOf(nil), after: sideOf(nil), shared: sharedParts{},
			Pair: pages(3, "/sport/", 2025, 0, 0), was: classOf(everyCheck), is: classOf(everyCheck, noindexRef),
			isFromLastCheck: true, earlier: stratified(c.earlier...), later: stratified(),
		}
		if c.isRepair {
			p.was, p.is = p.is, p.was
		}
		if c.filledSection {
			p.was.Findings[0].Scope = finding.Template
		}
		var got, want []Kind
		for _, change := range p.changes() {
			got = append(got, change.kind)
		}
		if c.want != noChange {
			want = []Kind{c.want}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}

func TestAFaultThatFillsAYearAgainIsNewOnPagesThatNeverShowedItsRepair(t *testing.T) {
	for name, c := range map[string]struct {
		earlier store.Pair
		isNew   bool
	}{
		"it was repaired":             {pages(20, "/sport/", 2025, broken, clean), true},
		"it never was":                {pages(20, "/sport/", 2025, broken, broken), false},
		"the earlier pages lacked it": {pages(20, "/sport/", 2025, clean, clean), false},
	} {
		later := pages(20, "/sport/", 2025, broken, broken)
		p := classPair{
			before: sideOf(nil), after: sideOf(nil), shared: sharedParts{},
			Pair: later, was: classOf(everyCheck, noindexRef), is: classOf(everyCheck, noindexRef),
			isFromLastCheck: true, earlier: stratified(c.earlier), later: stratified(later),
		}
		changes := p.changes()
		if isNew := len(changes) == 1 && changes[0].kind == New && changes[0].widens; isNew != c.isNew {
			t.Errorf("%s: got %+v", name, changes)
		}
	}
}

func TestTheLastPagesOfARepairedYearAreNotFixedAgain(t *testing.T) {
	year := inventory.Change{Template: "/{article}", Year: new(2025)}
	otherYear := inventory.Change{Template: "/{article}", Year: new(2024)}
	sport := inventory.Change{Template: "/{article}", Section: "/sport/"}
	news := inventory.Change{Template: "/{article}", Section: "/news/"}
	type changes = []inventory.Change
	lastOne, cleanOnes := pages(1, "/sport/", 2025, broken, clean), pages(9, "/sport/", 2025, clean, clean)
	for name, c := range map[string]struct {
		earlier store.Pair
		changes changes
		// estimate is how many of the 3 pages that had the issue at their last check still have it.
		estimate int
		isListed bool
	}{
		"one page was left for the earlier run": {earlier: lastOne, changes: changes{year}},
		"repaired pages had their turn again":   {earlier: cleanOnes, changes: changes{year, sport}},
		"no repair is known":                    {earlier: lastOne, isListed: true},
		"another year was repaired":             {earlier: lastOne, changes: changes{otherYear, sport}, isListed: true},
		"another section was repaired":          {earlier: cleanOnes, changes: changes{year, news}, isListed: true},
		"the known change is a regression":      {earlier: lastOne, changes: changes{year}, estimate: 50, isListed: true},
		"the fault had returned": {
			earlier: pages(1, "/news/", 2025, clean, broken), changes: changes{year}, isListed: true,
		},
	} {
		before := sideOf(func(r *report.Report) {
			r.Status = &report.Status{Groups: []report.SiteGroup{{
				ID: noindexRef.Rule, Cause: noindexRef.Cause, Changes: c.changes,
				Pages: 3, Estimate: report.Estimate{Value: c.estimate},
			}}}
		})
		p := classPair{
			before: before, after: sideOf(nil), shared: sharedParts{},
			Pair: pages(3, "/sport/", 2025, 0, 0), was: classOf(everyCheck, noindexRef), is: classOf(everyCheck),
			isFromLastCheck: true, earlier: stratified(c.earlier), later: stratified(),
		}
		got := p.changes()
		if isListed := len(got) == 1 && got[0].kind == Fixed; isListed != c.isListed {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestAFindingThatAnotherHidesIsNotLost(t *testing.T) {
	orphan := refTo("M10.links.orphan", pageclass.Content)
	results := inventory.Results{1: {Class: *classOf(everyCheck, orphan)}}
	classes := pageclass.Set{clean: {Class: *classOf(everyCheck)}, broken: {Class: *classOf(everyCheck, noindexRef)}}
	pairs := []store.Pair{pages(2, "/sport/", 2025, 1, clean), pages(20, "/sport/", 2025, 1, broken)}
	got := newStratifiedPages(pairs, classes, results).transitionsIn(strataOf(pairs[0]).sectionYear, &orphan)
	if got != (transitions{lost: 2}) {
		t.Errorf("got %+v", got)
	}
}
