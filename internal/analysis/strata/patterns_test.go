package strata

import (
	"testing"

	"github.com/crawlsight/crawlsight/internal/analysis/inventory"
	"github.com/crawlsight/crawlsight/internal/analysis/pageclass"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/builtin"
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

// A group is pages that a run has fetched, with the results of their last check and of this one.
type group struct {
	count   int
	section string
	year    uint16
	was, is inventory.ResultID
}

func fetched(count int, section string, year uint16, was, is inventory.ResultID) group {
	return group{count, section, year, was, is}
}

func TestARepairHoldsForOtherPagesOnlyIfPagesLikeThemShowIt(t *testing.T) {
	type groups = []group
	sport := func(count int, was, is inventory.ResultID) group {
		return fetched(count, "/sport/", 2025, was, is)
	}
	repairedNews := fetched(50, "/news/", 2025, broken, clean)
	for name, c := range map[string]struct {
		// waiting is the last result of other pages, which are in /sport/ and from 2025.
		waiting    inventory.ResultID
		fetched    groups
		isRepaired bool
	}{
		"their year, and not another": {
			broken, groups{sport(20, broken, clean), fetched(20, "/sport/", 2024, broken, broken)}, true,
		},
		"their year, but for a few pages": {broken, groups{sport(20, broken, clean), sport(2, broken, broken)}, true},
		"half of their year":              {broken, groups{sport(20, broken, clean), sport(20, broken, broken)}, false},
		"their year in other sections":    {broken, groups{repairedNews}, true},
		"that, and one page like them": {
			broken, groups{repairedNews, sport(1, broken, clean), sport(9, clean, clean)}, true,
		},
		"only another section had it": {broken, groups{repairedNews, sport(20, clean, clean)}, false},
		"two pages":                   {broken, groups{sport(2, broken, clean)}, false},
		"their section, while another broke": {brokenWithSection, groups{
			fetched(1, "/sport/", 2024, broken, clean), fetched(4, "/sport/", 2024, 0, clean),
			fetched(50, "/news/", 2025, clean, broken),
		}, true},
		"their template":                 {brokenWithSection, groups{fetched(50, "/news/", 2020, broken, clean)}, true},
		"their section is still broken":  {brokenWithSection, groups{repairedNews, sport(1, broken, broken)}, false},
		"nothing was fetched":            {brokenWithSection, nil, false},
		"the pages could not be read":    {broken, groups{sport(20, broken, unavailable)}, false},
		"the rule passed over the pages": {orphaned, groups{sport(20, orphaned, unindexable)}, false},
	} {
		pages := NewPages()
		for _, g := range c.fetched {
			pages.Add(Of(article, g.section, g.year), &results[g.is].Class, results[g.was], g.count)
		}
		got := pages.ShowRepair(Of(article, "/sport/", 2025), &results[c.waiting].Class.Findings[0])
		if got != c.isRepaired {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
