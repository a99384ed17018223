package builtin_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/aggregate"
	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/builtin"
	"github.com/crawlsight/crawlsight/internal/app/query"
	"github.com/crawlsight/crawlsight/internal/output/terminal"
	"github.com/crawlsight/crawlsight/internal/testenv/memaudit"
	"github.com/crawlsight/crawlsight/internal/testenv/rulecase"
	"github.com/crawlsight/crawlsight/internal/testenv/testsite"
	"github.com/crawlsight/crawlsight/pkg/finding"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// withSitemap starts a site's description. Lines that follow it add to the sitemap.
const withSitemap = "-- /robots.txt\nSitemap: ~/s.txt\n-- /s.txt\n~/\n"

func newSite(t *testing.T, description string) *testsite.Site {
	return testsite.New(t, "127.0.0.1", description)
}

// audited is the result of an audit in process, for tests of what the rules say together about a site.
type audited struct {
	*report.Report
	Pages    []aggregate.PageResult
	Findings []finding.Finding
	Emitted  *pb.FindingsEmitted
}

// audit takes the flags that settingsFor knows. Their values cannot have spaces.
func audit(t *testing.T, origin string, flags ...string) audited {
	t.Helper()
	c := rulecase.Case{Rule: &rules.Rule{}, Text: "flags: " + strings.Join(flags, " ")}
	settings := settingsFor(t, c, origin)
	result := memaudit.Run(t, memaudit.Options{Rules: builtin.Rules(), Settings: settings})
	r := audited{Report: result.Report, Pages: result.Pages, Findings: result.Findings, Emitted: result.Emitted}
	r.Run = report.NewRun("test", time.Now(), settings, report.Done)
	r.Run.Pages = uint64(len(r.statuses()))
	r.Run.Truncated = slices.ContainsFunc(r.Emitted.Skipped, func(skipped *pb.SkippedUrl) bool {
		return skipped.Reason == pb.SkipReason_SKIP_REASON_OVER_BUDGET
	})
	return r
}

func auditWithProbes(t *testing.T, origin string, flags ...string) audited {
	t.Helper()
	return audit(t, origin, append([]string{"--ua-diff", "sample"}, flags...)...)
}

// auditFully turns on probes and discovery checks.
func auditFully(t *testing.T, origin string, flags ...string) audited {
	t.Helper()
	return auditWithProbes(t, origin, append(flags, "--discovery", "on")...)
}

// statuses lists the admitted URLs as "path status", in order.
func (r audited) statuses() (rows []string) {
	for _, result := range r.Emitted.Results {
		if result.Stage == pb.Stage_STAGE_ELIGIBILITY {
			rows = append(rows, fmt.Sprint(strings.TrimPrefix(result.Url, r.Run.Site), " ", result.Page.Status))
		}
	}
	slices.Sort(rows)
	return rows
}

// text returns the report as a terminal shows it.
func (r audited) text() string {
	var out strings.Builder
	terminal.NewScreen(&out, &out).Report(r.Report, &query.Lead{}, false)
	return out.String()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// problems lists a report's failures and warnings as "id status severity scope pages".
// It leaves out expected findings and agent readiness.
func problems(r audited) []string {
	var rows []string
	for _, g := range r.Groups {
		if g.Status.IsProblem() && g.Example.Intended == "" && !builtin.Rules().IsReadiness(g.ID) {
			rows = append(rows, fmt.Sprintf("%s %s %d %s %d", g.ID, g.Status, g.Severity, g.Scope, g.Pages))
		}
	}
	return rows
}

func equal(t *testing.T, what string, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s:\n  %s\nwant:\n  %s", what, strings.Join(got, "\n  "), strings.Join(want, "\n  "))
	}
}

// contains checks that text has each part. Every run of whitespace in text counts as one space.
func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(strings.Join(strings.Fields(text), " "), part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func skipIfShort(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes seconds")
	}
}
