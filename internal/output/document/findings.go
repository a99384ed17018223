package document

import (
	"fmt"
	"slices"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/internal/output/wording"
	"github.com/crawlsight/crawlsight/pkg/finding"
)

// findingsOf returns a row for each group. An issue with more than maxTemplateRows groups gets a single row,
// so that broken links all over a site do not crowd out everything else. Severities are kept apart.
func findingsOf(groups []report.Group, maxTemplateRows int) []Finding {
	type issueKey struct {
		id, cause, intended string
		status              finding.Status
		severity            int
	}
	keyOf := func(g report.Group) issueKey {
		return issueKey{g.ID, g.Example.Cause, g.Example.Intended, g.Status, g.Severity}
	}
	issues := map[issueKey][]report.Group{}
	for _, g := range groups {
		issues[keyOf(g)] = append(issues[keyOf(g)], g)
	}
	var rows []Finding
	for _, g := range groups {
		parts, pending := issues[keyOf(g)]
		if !pending {
			continue
		}
		issue := report.Cause{Group: g}
		if len(parts) > maxTemplateRows {
			for _, other := range parts[1:] {
				issue.Pages += other.Pages
			}
			issue.Parts = parts
			issue.Sample = report.SampleOf(parts)
			delete(issues, keyOf(g))
		}
		rows = append(rows, newFinding(issue))
	}
	return rows
}

func newFinding(issue report.Cause) Finding {
	return Finding{
		Finding: issue.Example,
		RuleIDs: []string{issue.ID},
		Subject: issue.Subject,
		Reach:   wording.IssueReach(issue),
		Where:   firstOf(issue.URLs, issue.Pages),
	}
}

// firstOf names the first URL, and counts the other pages.
func firstOf(urls []string, pages int) string {
	switch {
	case len(urls) == 0:
		return ""
	case pages > 1:
		return fmt.Sprintf("%s and %s more", urls[0], text.Number(pages-1))
	}
	return urls[0]
}

// mergeRules joins the problems that differ only in their rule. For example, a noindex breaks a rule of each score.
func mergeRules(rows []Finding) []Finding {
	var merged []Finding
	for _, row := range rows {
		at := slices.IndexFunc(merged, row.isSameProblem)
		if at < 0 {
			merged = append(merged, row)
		} else {
			merged[at].RuleIDs = slices.Concat(merged[at].RuleIDs, row.RuleIDs)
		}
	}
	return merged
}

func (f Finding) isSameProblem(other Finding) bool {
	bothProblems := f.Status.IsProblem() && other.Status.IsProblem()
	samePages := f.Reach == other.Reach && f.Where == other.Where
	return bothProblems && samePages && f.Cause == other.Cause && f.Intended == other.Intended
}

// FindingsIn returns the rows that belong in one section of a report.
func FindingsIn(section report.Section, rows []Finding) []Finding {
	return slices.DeleteFunc(mergeRules(rows), func(f Finding) bool { return report.SectionOf(f.Finding) != section })
}

// FindingSections sorts findings into problems, unmeasured checks and notes.
// Findings about access logs and agent readiness have sections of their own.
func FindingSections(rows []Finding) []Section {
	var problems Block = paragraph(Good, "None in what was measured.")
	if items := FindingsIn(report.Problem, rows); len(items) > 0 {
		problems = Findings{Problems, items}
	}
	sections := []Section{{Title: "Problems", Blocks: []Block{problems}}}
	if items := FindingsIn(report.Unmeasured, rows); len(items) > 0 {
		blocks := []Block{Findings{Unmeasured, items}}
		sections = append(sections, Section{Title: "Not measured", Blocks: blocks})
	}
	if items := FindingsIn(report.Note, rows); len(items) > 0 {
		sections = append(sections, Section{Title: "Notes", Blocks: []Block{Findings{Notes, items}}})
	}
	return sections
}
