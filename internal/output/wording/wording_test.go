package wording

import (
	"slices"
	"testing"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/app/query"
	"github.com/crawlsight/crawlsight/pkg/finding"
)

func TestDurationLosesPrecisionAsItGrows(t *testing.T) {
	for d, want := range map[time.Duration]string{
		1234 * time.Millisecond:  "1.2s",
		83400 * time.Millisecond: "1m23s",
		1210 * time.Second:       "20m",
	} {
		if got := Duration(d); got != want {
			t.Errorf("Duration(%v) = %q, want %q", d, got, want)
		}
	}
}

func TestReachNeverPresentsASampleAsATotal(t *testing.T) {
	sample := &report.Sample{Checked: 8, Of: 300}
	for _, test := range []struct {
		group     report.Group
		templates int
		want      string
	}{
		{report.Group{Scope: finding.Page}, 1, "7 pages"},
		{report.Group{Scope: finding.Page, Sample: sample}, 1, "7 pages of the 8 checked"},
		{report.Group{Template: "a.test/news/*"}, 1, "template /news/*, 7 pages"},
		{report.Group{Template: "a.test/news/*", Sample: sample}, 1,
			"template /news/*, 7 of the 8 checked, out of 300 pages"},
		{report.Group{}, 2, "7 pages in several templates"},
		{report.Group{Sample: sample}, 2, "7 of the 8 checked, out of 300 pages, in several templates"},
	} {
		issue := report.Cause{Group: test.group, Parts: make([]report.Group, test.templates)}
		issue.Subject = rules.PageSubject
		issue.Pages = 7
		if got := IssueReach(issue); got != test.want {
			t.Errorf("got %q, want %q", got, test.want)
		}
	}
}

func TestCoverageAccountsForEveryURL(t *testing.T) {
	got := Coverage(&report.Report{Coverage: report.Coverage{
		Found:    1211,
		HTML:     7,
		Outcomes: map[string]uint64{"fetched": 9, "redirected": 1, "not_reached": 1},
		Skipped:  map[string]uint64{report.OverBudget: 1200, "other_host": 0},
	}})
	want := []CoverageRow{
		{"Found", 1211, "no sitemap was read"},
		{"Fetched", 10, "7 read as HTML, 2 with an error status, 1 redirected"},
		{"Skipped", 1201, "1,200 over the page budget, 1 not reached"},
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAnIntervalIsPrintedWithItsTrueBounds(t *testing.T) {
	for want, estimate := range map[string]report.Estimate{
		"up to 1,239":                  {Value: 1234, Low: 1234, High: 1239},
		"about 1,236 (1,234 to 1,239)": {Value: 1236, Low: 1234, High: 1239},
	} {
		issue := SiteIssue{report.SiteIssue{SiteGroup: report.SiteGroup{Pages: 1234, Estimate: estimate}}}
		if got := issue.OnSite(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAnIssueOfOneUserAgentNamesIt(t *testing.T) {
	issue := SiteIssue{report.SiteIssue{SiteGroup: report.SiteGroup{Agent: "GPTBot"}}}
	if got := issue.Where(); got != "GPTBot" {
		t.Errorf("got %q", got)
	}
}

func TestAnAcceptanceTellsItsPagesFromItsMargin(t *testing.T) {
	news := []string{"/news/"}
	for want, a := range map[string]report.Acceptance{
		"5 pages in /news/, with a margin for growth to 6": {Pages: 5, Sections: news},
		"3 pages in /news/": {Pages: 3, Sections: news},
		"it was accepted on 5 pages, and is now on more than 6": {Pages: 5, State: report.Spread},
	} {
		if got := AcceptanceScope(a); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestARecheckOfNoPagesDoesNotSayNotFixed(t *testing.T) {
	empty := &query.Recheck{Run: report.Run{Recheck: &report.Recheck{Pages: 3}}}
	if got := Recheck(empty); got != "No page was fetched again." {
		t.Errorf("got %q", got)
	}
}
