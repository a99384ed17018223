package webui

import (
	"testing"

	"github.com/crawlsight/crawlsight/internal/analysis/visibility"
	"github.com/crawlsight/crawlsight/internal/app/query"
	"github.com/crawlsight/crawlsight/pkg/bots"
)

func TestACellIsNeverRoundedToAllowedOrToBlocked(t *testing.T) {
	for cell, want := range map[query.Cell]string{
		{Allowed: 9}:                       "Allowed",
		{Allowed: 9, Probed: 1}:            "✓",
		{Allowed: 99_999, Blocked: 1}:      "✕ <1%",
		{Allowed: 1, Blocked: 99_999}:      "✕ 99%",
		{Allowed: 32, Blocked: 2}:          "✕ 6%",
		{Blocked: 9}:                       "Blocked",
		{Allowed: 99_999, Unknown: 1}:      "?",
		{Allowed: 9, Probed: 5, Walled: 1}: "WAF",
		{}:                                 "–",
	} {
		if got := heatCell(cell, bots.Search).Text; got != want {
			t.Errorf("%+v: got %q, want %q", cell, got, want)
		}
	}
}

func TestACellShowsLimitedPagesBesideWorseOnes(t *testing.T) {
	for tally, want := range map[visibility.Tally]string{
		{Yes: 10}:                       "✓",
		{Limited: 10}:                   "Limited",
		{Yes: 6, Limited: 4}:            "◐ 40%",
		{Yes: 9, No: 1}:                 "✕ 10%",
		{Limited: 9, No: 1}:             "✕ 10% +◐",
		{Limited: 999, Unknown: 1}:      "? <1% +◐",
		{Unknown: 9, No: 1}:             "✕ 10% +?",
		{Limited: 8, Unknown: 1, No: 1}: "✕ 10% +?◐",
	} {
		if got := answerCell(tally).Text; got != want {
			t.Errorf("%+v: got %q, want %q", tally, got, want)
		}
	}
}

func TestATrendHasAGapWhereARunIsUnscored(t *testing.T) {
	points := []query.Point{{Search: new(100.0)}, {}, {Search: new(90.0)}, {Search: new(95.0)}}
	dots := trend(points).Series[0].Dots
	if len(dots) != 3 || dots[1].FromX != "" || dots[2].FromX != dots[1].X {
		t.Fatalf("the dots are joined wrongly: %+v", dots)
	}
	if dots[0].Y != "0.00%" || dots[1].Y != "50.00%" {
		t.Errorf("the dots are scaled wrongly: %+v", dots)
	}
}
