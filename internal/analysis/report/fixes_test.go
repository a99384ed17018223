package report_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/visibility"
)

func TestFixesRankByThePagesThatTheWholeSiteWouldWin(t *testing.T) {
	const rule = "M2.index.noindex"
	loss := func(cause string, pages int, inferred bool) visibility.Loss {
		issue := visibility.Cause{Rule: rule, ID: cause}
		return visibility.Loss{Cause: issue, Pages: pages, Answers: pages, Inferred: inferred}
	}
	group := func(cause string, pages, estimate int) report.SiteGroup {
		return report.SiteGroup{ID: rule, Cause: cause, Pages: pages, Estimate: report.Estimate{Value: estimate}}
	}
	answers := &visibility.Summary{Pages: 2000, Unchecked: 1000, Losses: []visibility.Loss{
		loss("exact", 50, false), loss("sampled", 20, true), loss("spread", 10, false), loss("small", 1, false),
	}}
	var got string
	for _, f := range report.Fixes(answers, []report.SiteGroup{group("sampled", 5, 900), group("spread", 10, 300)}) {
		got += fmt.Sprintf("%s %d %t, ", f.Cause, f.Pages, f.IsEstimate)
	}
	if want := "spread 300 true, exact 50 false, sampled 40 true, "; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestALossThatNeedsNoActionIsNotAFix(t *testing.T) {
	answers := &visibility.Summary{Pages: 100, Losses: []visibility.Loss{
		{Cause: visibility.Cause{Rule: "M14.boundary.ok"}, Pages: 50, Answers: 50},
		{Cause: visibility.Cause{Rule: "M2.index.noindex"}, Pages: 1, Answers: 1},
	}}
	if fixes := report.Fixes(answers, nil); len(fixes) != 1 || fixes[0].Rule != "M2.index.noindex" {
		t.Errorf("got %+v", fixes)
	}
}

func TestAnAcceptanceHoldsThroughItsLastDayInUTC(t *testing.T) {
	a := report.Acceptance{Until: "2027-03-31"}
	end := time.Date(2027, 4, 1, 9, 0, 0, 0, time.FixedZone("Tokyo", 9*3600))
	if a.HasExpired(end.Add(-time.Second)) || !a.HasExpired(end) || (report.Acceptance{}).HasExpired(end) {
		t.Error("it ends at another time")
	}
}
