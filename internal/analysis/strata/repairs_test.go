package strata

import (
	"slices"
	"testing"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/inventory"
	"github.com/crawlsight/crawlsight/internal/analysis/pageclass"
	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/builtin"
	"github.com/crawlsight/crawlsight/internal/analysis/templates"
	"github.com/crawlsight/crawlsight/pkg/finding"
)

const (
	article = "/{article}"
	noindex = "M2.index.noindex"
	orphan  = "M10.links.orphan"
)

// The results of a page's check.
const (
	clean inventory.ResultID = iota + 1
	broken
	brokenWithSection
	orphaned
	unavailable
	unindexable
)

var results = inventory.Results{
	clean:             resultWith(),
	broken:            resultWith(refTo(noindex, finding.Page)),
	brokenWithSection: resultWith(refTo(noindex, finding.Template)),
	orphaned:          resultWith(refTo(orphan, finding.Page)),
	unindexable:       {Class: pageclass.Class{Seen: resultWith().Class.Seen, Unindexable: true}},
	unavailable:       {Class: pageclass.Class{Seen: []pageclass.CheckKind{pageclass.Request}}},
}

func refTo(rule string, scope finding.Scope) pageclass.FindingRef {
	grade := builtin.Rules().Lookup(rule).Grade
	return pageclass.FindingRef{Rule: rule, Cause: rule, Grade: grade, Scope: scope, Check: pageclass.Content}
}

func resultWith(refs ...pageclass.FindingRef) *inventory.Result {
	seen := []pageclass.CheckKind{pageclass.Request, pageclass.Content}
	return &inventory.Result{Class: pageclass.Class{Seen: seen, Findings: refs}}
}

func night(n int) time.Time { return time.Date(2026, time.March, n, 0, 0, 0, 0, time.UTC) }

// fetched returns pages that the latest run has fetched.
func fetched(count int, section string, year uint16, was, is inventory.ResultID) *inventory.Cell {
	return &inventory.Cell{Count: count, CellKey: inventory.CellKey{
		Stratum: inventory.Stratum{Place: templates.Place{Template: article, Section: section}, Year: year},
		Checked: true, Recent: inventory.Fetch, Previous: was, Fetch: is,
	}}
}

// waiting returns pages of /sport/ from 2025 that were last checked on an earlier night.
func waiting(result inventory.ResultID, checkedOn int) *inventory.Cell {
	c := fetched(3, "/sport/", 2025, 0, result)
	c.Recent, c.OldestCheck = 0, night(checkedOn).UnixMilli()
	return c
}

func statusAfter(n int, last *report.Status, cells ...*inventory.Cell) *report.Status {
	census := inventory.NewCensus("", night(n), night(n))
	census.Cells = cells
	return &report.Status{Repairs: FindRepairs(census, results, last)}
}

func TestARepairHoldsForOtherPagesOnlyIfPagesLikeThemShowIt(t *testing.T) {
	type cells = []*inventory.Cell
	sport := func(count int, was, is inventory.ResultID) *inventory.Cell {
		return fetched(count, "/sport/", 2025, was, is)
	}
	repairedNews := fetched(50, "/news/", 2025, broken, clean)
	for name, c := range map[string]struct {
		waiting    inventory.ResultID
		fetched    cells
		isRepaired bool
	}{
		"their year, and not another": {
			broken, cells{sport(20, broken, clean), fetched(20, "/sport/", 2024, broken, broken)}, true,
		},
		"their year, but for a few pages": {broken, cells{sport(20, broken, clean), sport(2, broken, broken)}, true},
		"half of their year":              {broken, cells{sport(20, broken, clean), sport(20, broken, broken)}, false},
		"their year in other sections":    {broken, cells{repairedNews}, true},
		"that, and one page like them":    {broken, cells{repairedNews, sport(1, broken, clean), sport(9, clean, clean)}, true},
		"only another section had it":     {broken, cells{repairedNews, sport(20, clean, clean)}, false},
		"two pages":                       {broken, cells{sport(2, broken, clean)}, false},
		"their section, while another broke": {brokenWithSection, cells{
			fetched(1, "/sport/", 2024, broken, clean), fetched(4, "/sport/", 2024, 0, clean),
			fetched(50, "/news/", 2025, clean, broken),
		}, true},
		"their template":                 {brokenWithSection, cells{fetched(50, "/news/", 2020, broken, clean)}, true},
		"their section is still broken":  {brokenWithSection, cells{repairedNews, sport(1, broken, broken)}, false},
		"nothing was fetched":            {brokenWithSection, nil, false},
		"the pages could not be read":    {broken, cells{sport(20, broken, unavailable)}, false},
		"the rule passed over the pages": {orphaned, cells{sport(20, orphaned, unindexable)}, false},
	} {
		got := statusAfter(2, nil, append(c.fetched, waiting(c.waiting, 1))...).Repairs
		var want []report.Repair
		if c.isRepaired {
			want = []report.Repair{{Issue: noindex, Template: article, Section: "/sport/", Year: 2025, Since: night(2)}}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestARepairIsKeptUntilEveryPageHasBeenCheckedSince(t *testing.T) {
	shown := statusAfter(2, nil, fetched(20, "/sport/", 2025, broken, clean), waiting(broken, 1))
	// The next run fetches only pages that have a noindex of their own.
	later := statusAfter(3, shown, fetched(5, "/sport/", 2025, broken, broken), waiting(broken, 1))
	if len(later.Repairs) != 1 || !later.Repairs[0].Since.Equal(night(2)) {
		t.Errorf("with pages left, the repairs are %+v", later.Repairs)
	}
	if last := statusAfter(4, later, waiting(broken, 3)); last.Repairs != nil {
		t.Errorf("with none left, the repairs are %+v", last.Repairs)
	}
}
