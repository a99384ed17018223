package diff

import (
	"slices"
	"testing"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/inventory"
	"github.com/crawlsight/crawlsight/internal/analysis/pageclass"
	"github.com/crawlsight/crawlsight/internal/analysis/strata"
	"github.com/crawlsight/crawlsight/internal/store"
)

// These are both the ids of classes and those of results.
const clean, broken = 1, 2

var noindexRef = refTo("M2.index.noindex", pageclass.Content)

func pages(count int, section string, year uint16, was inventory.ResultID, is pageclass.ID) store.Pair {
	return store.Pair{Template: "/{article}", Section: section, Year: year, Last: was, After: is, Pages: count}
}

func stratified(pairs ...store.Pair) strata.Pages {
	classes := pageclass.Set{clean: {Class: *classOf(everyCheck)}, broken: {Class: *classOf(everyCheck, noindexRef)}}
	results := inventory.Results{clean: {Class: classes[clean].Class}, broken: {Class: classes[broken].Class}}
	return stratify(pairs, classes, results)
}

func TestARegressionIsLeftOutOnlyIfTheEarlierRunShowedItOnPagesLikeThese(t *testing.T) {
	type earlier = []store.Pair
	// The later run's pages are in /sport/ and from 2025.
	for name, c := range map[string]struct {
		earlier earlier
		want    Kind
	}{
		"their year broke":                   {earlier: earlier{pages(20, "/sport/", 2025, clean, broken)}},
		"another year broke":                 {earlier: earlier{pages(20, "/sport/", 2024, clean, broken)}, want: New},
		"known failures only":                {earlier: earlier{pages(20, "/sport/", 2025, broken, broken)}, want: New},
		"their year broke in other sections": {earlier: earlier{pages(20, "/news/", 2025, clean, broken)}},
		"a few broke": {
			earlier: earlier{pages(4, "/sport/", 2025, clean, broken), pages(16, "/sport/", 2025, clean, clean)},
			want:    New,
		},
	} {
		p := classPair{
			before: sideOf(nil), after: sideOf(nil), shared: sharedParts{},
			Pair: pages(3, "/sport/", 2025, 0, 0), was: classOf(everyCheck), is: classOf(everyCheck, noindexRef),
			isFromLastCheck: true, strata: runStrata{earlier: stratified(c.earlier...), later: stratified()},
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
			isFromLastCheck: true, strata: runStrata{earlier: stratified(c.earlier), later: stratified(later)},
		}
		changes := p.changes()
		if isNew := len(changes) == 1 && changes[0].kind == New && changes[0].widens; isNew != c.isNew {
			t.Errorf("%s: got %+v", name, changes)
		}
	}
}

func TestARegressionHasSpreadInAYearIfNearlyAllOfItsFetchedPagesHaveGainedIt(t *testing.T) {
	gained, elsewhere := pages(4, "/sport/", 2025, clean, broken), pages(20, "/news/", 2025, clean, clean)
	for name, c := range map[string]struct {
		other store.Pair
		want  bool
	}{
		"another year has gained it too":   {pages(9, "/sport/", 2024, clean, broken), true},
		"half of its pages are clean":      {pages(4, "/sport/", 2025, clean, clean), false},
		"scattered pages gain it anywhere": {pages(9, "/news/", 2025, clean, broken), false},
	} {
		p := classPair{
			before: sideOf(nil), after: sideOf(nil), shared: sharedParts{},
			Pair: gained, was: classOf(everyCheck), is: classOf(everyCheck, noindexRef), isFromLastCheck: true,
		}
		p.strata.earlier = stratified()
		p.strata.later = stratified(gained, elsewhere, c.other)
		counts := tally{}
		for _, change := range p.changes() {
			counts.add(change, p.Pair)
		}
		if got := counts.changes(); len(got) != 1 || got[0].Finding.SpreadInYear != c.want {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestAPastRunSpeaksOnlyForPagesThatWereCheckedBeforeIt(t *testing.T) {
	pastStart := time.UnixMilli(1000)
	sport := func(count int, was inventory.ResultID, is pageclass.ID) store.Pair {
		return pages(count, "/sport/", 2025, was, is)
	}
	broke, wasRepaired := sport(20, clean, broken), sport(20, broken, clean)
	for name, c := range map[string]struct {
		past, earlier      store.Pair
		checkedAt          time.Time
		isRepair, isListed bool
	}{
		"a repair's last pages":        {past: wasRepaired, earlier: sport(5, broken, broken), isRepair: true},
		"a page's own repair after it": {past: wasRepaired, checkedAt: pastStart, isRepair: true, isListed: true},
		"a release's last pages":       {past: broke, earlier: sport(20, broken, broken)},
		"a page that was clean since":  {past: broke, checkedAt: pastStart, isListed: true},
		"a release that is back":       {past: broke, earlier: wasRepaired, isListed: true},
		"back, after a repair elsewhere": {
			past: broke, earlier: pages(20, "/news/", 2025, broken, clean), isListed: true,
		},
	} {
		p := classPair{
			before: sideOf(nil), after: sideOf(nil), shared: sharedParts{},
			Pair: sport(3, 0, 0), was: classOf(everyCheck), is: classOf(everyCheck, noindexRef),
			isFromLastCheck: true,
			strata:          runStrata{stratified(), stratified(c.earlier), []pastRun{{pastStart, stratified(c.past)}}},
		}
		p.CheckedAt = c.checkedAt
		if c.isRepair {
			p.was, p.is = p.is, p.was
		}
		if got := p.changes(); (len(got) == 1) != c.isListed {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}
