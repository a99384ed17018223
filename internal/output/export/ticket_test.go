package export

import (
	"strings"
	"testing"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/app/query"
)

func TestATicketGivesTheSitesEstimateOnlyIfItExceedsTheRunsCount(t *testing.T) {
	for estimate, want := range map[int]bool{10: false, 4321: true} {
		issue := &query.CausePages{Now: &query.CauseNow{
			Groups: []report.SiteGroup{{Pages: 10, Estimate: report.Estimate{Value: estimate}}},
		}}
		issue.Cause.Pages = 10
		if ticket := Ticket(issue); strings.Contains(ticket, "- On the whole site: about ") != want {
			t.Errorf("with an estimate of %d:\n%s", estimate, ticket)
		}
	}
}
