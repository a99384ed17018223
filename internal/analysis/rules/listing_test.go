package rules_test

import (
	"testing"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/rules"
)

func TestSitemapsForTheCurrentMonthOrYearDoNotShrinkWhenTheNextBegins(t *testing.T) {
	date := func(day string) time.Time {
		parsed, _ := time.Parse(time.DateOnly, day) // "" is no date
		return parsed
	}
	for _, tt := range []struct {
		name, today, earliestBefore, earliest, newestArticle string
		hasShrunk                                            bool
	}{
		{"a new month", "2026-03-02", "2026-02-01", "2026-03-01", "2026-03-02", false},
		{"a new month in a new year", "2026-01-01", "2025-12-02", "2026-01-01", "2026-01-01", false},
		{"a new year", "2026-01-20", "2025-01-09", "2026-01-04", "2026-01-19", false},
		{"a month without an article so far", "2026-03-03", "2026-02-01", "", "2026-02-27", false},
		{"a month whose articles are not listed", "2026-03-03", "2026-02-01", "", "2026-03-02", true},
		{"an archive that is lost on the first", "2026-03-01", "2019-02-01", "2026-03-01", "2026-03-01", true},
		{"a year that is lost in March", "2026-03-01", "2026-01-02", "2026-03-01", "2026-03-01", true},
		{"a month that is cut short", "2026-03-25", "2026-03-01", "2026-03-22", "2026-03-25", true},
		{"a lastmod that is the clock", "2026-03-01", "2026-02-28", "2026-03-01", "2026-03-01", true},
		{"no lastmod", "2026-03-01", "", "", "2026-02-27", true},
	} {
		listing := rules.Listing{
			At: date(tt.today), IsComplete: true, Pages: 3, ExpectedPages: 200,
			Earliest: date(tt.earliest), EarliestBefore: date(tt.earliestBefore),
			Newest: []rules.DatedURL{{Published: date(tt.newestArticle)}},
		}
		if got := listing.HasShrunk(); got != tt.hasShrunk {
			t.Errorf("%s: HasShrunk() = %v", tt.name, got)
		}
	}
}
