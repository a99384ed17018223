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

func TestATicketAddsUpTheEstimatesOfAnIssuesWarningsAndFailures(t *testing.T) {
	issue := &query.CausePages{Now: &query.CauseNow{Groups: []report.SiteGroup{
		{Estimate: report.Estimate{Value: 300}},
		{Estimate: report.Estimate{Value: 200}},
		{Estimate: report.Estimate{Value: 100}, Intended: "They are sponsored."},
	}}}
	ticket := Ticket(issue)
	if strings.Count(ticket, "On the whole site") != 1 || !strings.Contains(ticket, "about 500 pages") {
		t.Error(ticket)
	}
}
