package document

import (
	"fmt"
	"slices"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/internal/output/wording"
)

// A summary lists this many of a site's issues.
const (
	issuesInStatus = 20
	issuesInReport = 5
)

// Status builds the document of a site as it is known now.
func Status(s *report.Status) Document {
	issues := Section{Title: "Problems", Note: estimateNote, Blocks: siteIssues(s, issuesInStatus)}
	return Document{
		Title:    words(Plain("Status of"), Quote(s.Name)),
		Subtitle: words(Quote(s.URL), plainf("· as of %s UTC", s.At.Format(time.DateTime))),
		Sections: slices.Concat(
			state(s.Visibility),
			[]Section{untitled(scoreTable(s.Scores))},
			fixFirst(report.Fixes(s.Visibility, s.Groups)),
			[]Section{{Title: "Coverage", Blocks: []Block{inventory(s)}}, issues},
			funnels(s.Visibility),
			acceptances(s.Acceptances),
		),
	}
}

const estimateNote = "measured at each URL's last check, and estimated for the whole site with a 95% interval"

// wholeSite returns the head of the report of a run that covers only a part of its site.
func wholeSite(s *report.Status) []Section {
	return []Section{
		{Title: "Whole site", Note: "every known URL, which the scores above are for", Blocks: []Block{inventory(s)}},
		untitled(siteIssues(s, issuesInReport)...),
	}
}

func inventory(s *report.Status) Table { return countTable(wording.Inventory(s)) }

func siteIssues(s *report.Status, inSummary int) []Block {
	issues := wording.SiteIssues(s)
	if len(issues) == 0 {
		return []Block{paragraph(Good, "No problems in what has been checked.")}
	}
	table := SiteIssues{SummaryRows: inSummary, Omitted: s.OmittedGroups}
	for _, issue := range issues {
		table.Items = append(table.Items, SiteIssue{
			Grade:   rules.Grade{Status: issue.Status, Severity: issue.Severity},
			Title:   issue.Title,
			Count:   siteCount(issue),
			Where:   issue.Where(),
			Example: firstOf(issue.URLs, issue.Pages),
			RuleIDs: issue.IDs,
			Cause:   causeLabel(issue.Cause),
		})
	}
	return []Block{table}
}

func acceptances(all []report.Acceptance) []Section {
	if len(all) == 0 {
		return nil
	}
	table := Table{Columns: []string{"State", "Issue"}}
	for _, a := range all {
		what := join(" · ", Plain(a.Title), Plain(wording.AcceptanceScope(a)), Plain(a.Reason), Plain(a.By))
		table.add(Plain(string(a.State)), what)
	}
	return []Section{{Title: "Accepted", Blocks: []Block{table}}}
}

func siteCount(issue wording.SiteIssue) string {
	if issue.Exact {
		return issue.Measured() + ", exactly"
	} else if issue.Estimate.IsExact() && issue.Estimate.Value == issue.Pages {
		return issue.Measured() + " at the last check"
	}
	return wording.Join("; ", issue.Measured()+" measured", issue.OnSite()+" on the whole site", issue.EstimateNote())
}

// causeLabel names a cause by enough digits to be given to a command. It returns "" for no cause.
func causeLabel(cause string) string {
	if cause == "" {
		return ""
	}
	return fmt.Sprintf("cause %.8s", cause)
}

// countTable aligns the counts of some rows.
func countTable(rows []wording.CoverageRow) Table {
	table := Table{Columns: []string{"URLs", "Count", "Of which"}}
	digits := 0
	for _, row := range rows {
		digits = max(digits, len(text.Number(row.Count)))
	}
	for _, row := range rows {
		table.add(Plain(row.Name).In(Muted), plainf("%*s", digits, text.Number(row.Count)), Plain(row.Details))
	}
	return table
}
