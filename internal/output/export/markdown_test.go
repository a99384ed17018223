package export

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/app/diff"
	"github.com/crawlsight/crawlsight/internal/app/query"
	"github.com/crawlsight/crawlsight/internal/model/traffic"
	"github.com/crawlsight/crawlsight/internal/output/document"
	"github.com/crawlsight/crawlsight/pkg/finding"
)

const siteText = "@someone <img src=x> [a](b)"

func sampleReport() *report.Report {
	example := finding.Finding{ID: "M2.index.noindex", Title: "Noindex", Status: finding.Fail, Severity: 4}
	example.Evidence.Observed = siteText
	example.Evidence.Snippet = siteText
	return &report.Report{
		Run:    report.Run{StartURL: siteText},
		Access: []report.Access{{Bot: "Googlebot", Blocked: 1, Rule: siteText}},
		Groups: []report.Group{{
			ID:      example.ID,
			Status:  example.Status,
			Subject: rules.PageSubject,
			Pages:   1,
			URLs:    []string{siteText},
			Example: example,
		}},
		Traffic:   &traffic.Summary{Visitors: []*traffic.Visitor{{Bot: siteText}}},
		Readiness: &report.Readiness{Codes: []report.Code{{ID: "GEO-A01", Status: finding.Fail, Observed: siteText}}},
	}
}

func toMarkdown(t *testing.T, doc document.Document) string {
	t.Helper()
	var out strings.Builder
	if err := writeMarkdown(&out, doc); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestMarkdownHasASitesTextOnlyInCode(t *testing.T) {
	robots := &diff.RobotsChange{Lines: []diff.Line{{Op: "+", Text: siteText}}}
	changes := &diff.Diff{
		After: report.Run{StartURL: siteText},
		Changes: []diff.Change{
			{Kind: diff.Lost, ID: "GPTBot", Access: &diff.AccessChange{Rule: siteText}},
			{Kind: diff.Robots, Title: siteText, URLs: []string{siteText}, Robots: robots},
		},
		Traffic: []diff.TrafficChange{{Kind: diff.Fixed, Group: sampleReport().Groups[0]}},
	}
	inCode := regexp.MustCompile("(?s)```.*?```|`[^`\n]+`")
	audit := document.Report(sampleReport(), &query.Lead{}, 1)
	for want, doc := range map[int]document.Document{7: audit, 6: document.Diff(changes)} {
		out := toMarkdown(t, doc)
		if got := strings.Count(out, siteText); got != want {
			t.Errorf("the site's text appears %d times, want %d:\n%s", got, want, out)
		}
		if outside := inCode.ReplaceAllString(out, ""); strings.Contains(outside, "someone") {
			t.Errorf("the site's text is outside code:\n%s", outside)
		}
	}
}

func TestMarkdownListsProblemsFirst(t *testing.T) {
	out := toMarkdown(t, document.Report(sampleReport(), &query.Lead{}, 1))
	got := regexp.MustCompile(`(?m)^## .*`).FindAllString(out, 3)
	if want := []string{"## Problems", "## Coverage", "## Real crawler traffic"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTextCannotBreakOutOfCodeOrATable(t *testing.T) {
	var m markdown
	m.grid([]string{"A"}, [][]string{{code("a|`b`\nc")}})
	m.codeBlock("text", []string{"```"})
	if want := "| A |\n|---|\n| `` a\\|`b` c `` |\n\n````text\n```\n````\n\n"; m.String() != want {
		t.Errorf("got %q, want %q", m.String(), want)
	}
}
