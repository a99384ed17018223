package document

import (
	"strings"
	"testing"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/output/wording"
)

func TestAnEstimateBelowTheMeasuredCountIsExplained(t *testing.T) {
	for estimate, wantNote := range map[report.Estimate]bool{
		{Value: 20, Low: 5, High: 60}:        true,
		{Value: 0, Low: 0, High: 40}:         true,
		{Value: 300, Low: 300, High: 340}:    false,
		{Value: 2000, Low: 1600, High: 2400}: false,
	} {
		group := report.SiteGroup{Subject: rules.PageSubject, Pages: 300, Estimate: estimate}
		got := siteCount(wording.SiteIssue{SiteIssue: report.SiteIssue{SiteGroup: group}})
		if strings.Contains(got, "older checks") != wantNote {
			t.Errorf("%+v: got %q", estimate, got)
		}
	}
}
