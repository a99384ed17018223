package cigate_test

import (
	"slices"
	"testing"

	"github.com/spf13/pflag"

	"github.com/crawlsight/crawlsight/cmd/crawlsight/internal/cigate"
	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/robotsrules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/sitemaprules"
	"github.com/crawlsight/crawlsight/internal/analysis/score"
	"github.com/crawlsight/crawlsight/internal/app/diff"
	"github.com/crawlsight/crawlsight/internal/app/query"
	"github.com/crawlsight/crawlsight/pkg/finding"
)

const noindex = "M2.index.noindex"

// set gives a flag its value. An empty value leaves the flag unset.
func set[F pflag.Value](t *testing.T, flag F, value string) F {
	t.Helper()
	if value != "" {
		if err := flag.Set(value); err != nil {
			t.Fatal(err)
		}
	}
	return flag
}

// checkReason expects exactly one reason or, if want is empty, none.
func checkReason(t *testing.T, got []string, want string) {
	t.Helper()
	var wantAll []string
	if want != "" {
		wantAll = []string{want}
	}
	if !slices.Equal(got, wantAll) {
		t.Errorf("the reasons are %q, want %q", got, wantAll)
	}
}

func TestInvalidValuesAreRejected(t *testing.T) {
	for flag, values := range map[pflag.Value][]string{
		&cigate.SeverityThreshold{}: {"", "0", "6", "pass", "high"},
		&cigate.MinScore{}:          {"", "-1", "101", "NaN", "search", "seo=80", "=80", "80,70", "search=90,70"},
		&cigate.MaxUnread{}:         {"", "-1", "101%", "NaN", "half"},
	} {
		for _, value := range values {
			if flag.Set(value) == nil {
				t.Errorf("%T accepts %q", flag, value)
			}
		}
	}
}

func TestThresholdOnFindings(t *testing.T) {
	failure := finding.Finding{ID: noindex, Status: finding.Fail, Severity: 4}
	warning := finding.Finding{ID: noindex, Status: finding.Warn, Severity: 2}
	intended := failure
	intended.Intended = "paywall"
	unread := finding.Finding{ID: "M1.fetch.refused", Status: finding.NeedsAPI}
	for _, tt := range []struct {
		name, failOn string
		finding      finding.Finding
		want         string
	}{
		{"no threshold", "", failure, ""},
		{"none", "none", failure, ""},
		{"at the severity", "4", failure, "M2.index.noindex (fail 4)"},
		{"below the severity", "5", failure, ""},
		{"a severity counts warnings", "2", warning, "M2.index.noindex (warn 2)"},
		{"warn counts warnings", "warn", warning, "M2.index.noindex (warn 2)"},
		{"warn counts failures", "warn", failure, "M2.index.noindex (fail 4)"},
		{"fail counts failures", "fail", failure, "M2.index.noindex (fail 4)"},
		{"fail ignores warnings", "fail", warning, ""},
		{"a pass", "1", finding.Finding{ID: noindex, Status: finding.Pass, Severity: 5}, ""},
		{"intended", "1", intended, ""},
		{"agent readiness", "1", finding.Finding{ID: "GEO-A12", Status: finding.Fail, Severity: 5}, ""},
		{"access logs", "1", finding.Finding{ID: "M14.logs.refused", Status: finding.Fail, Severity: 5}, ""},
		{"an unread page", "5", unread, "M1.fetch.refused (not measured)"},
		{"an unread page without a threshold", "", unread, ""},
	} {
		t.Run(tt.name, func(t *testing.T) {
			threshold := set(t, &cigate.SeverityThreshold{}, tt.failOn)
			checkReason(t, threshold.Findings([]finding.Finding{tt.finding}), tt.want)
		})
	}
}

func TestAFindingOnSeveralHopsOfARedirectIsOneReason(t *testing.T) {
	loop := finding.Finding{ID: "M1.fetch.redirect_loop", Status: finding.Fail, Severity: 4}
	if got := set(t, &cigate.SeverityThreshold{}, "4").Findings([]finding.Finding{loop, loop}); len(got) != 1 {
		t.Errorf("the reasons are %q", got)
	}
}

func reportWith(groups ...report.Group) *report.Report {
	return &report.Report{Coverage: report.Coverage{HTML: 10}, Groups: groups}
}

func noindexGroup(severity int) report.Group {
	return report.Group{ID: noindex, Status: finding.Fail, Severity: severity, Pages: 3, Subject: rules.PageSubject}
}

func TestThresholdOnARun(t *testing.T) {
	intended := noindexGroup(5)
	intended.Example.Intended = "paywall"
	sampled := noindexGroup(5)
	sampled.Sample = &report.Sample{Checked: 8}
	noRobots := report.Group{ID: robotsrules.RobotsUnreachable.ID, Status: finding.NeedsAPI}
	for _, tt := range []struct {
		name   string
		report *report.Report
		want   string
	}{
		{"no issues", reportWith(), ""},
		{"a severe issue", reportWith(noindexGroup(5)), "M2.index.noindex (fail 5, 3 pages)"},
		{"a minor issue", reportWith(noindexGroup(3)), ""},
		{"an intended issue", reportWith(intended), ""},
		{"a sampled issue", reportWith(sampled), "M2.index.noindex (fail 5, 3 pages of the 8 checked)"},
		{"no pages", &report.Report{}, "no page could be read"},
		{"no robots.txt", reportWith(noRobots), "robots.txt could not be read"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			reasons, err := set(t, &cigate.SeverityThreshold{}, "4").Run(t.Context(), query.Reader{}, tt.report, nil)
			if err != nil {
				t.Fatal(err)
			}
			checkReason(t, reasons, tt.want)
		})
	}
}

func TestThresholdAgainstABaseline(t *testing.T) {
	change := func(kind diff.Kind, severity int) diff.Diff {
		grade := rules.Grade{Status: finding.Fail, Severity: severity}
		f := &diff.FindingChange{Grade: grade, Subject: rules.PageSubject}
		return diff.Diff{Changes: []diff.Change{{Kind: kind, ID: noindex, Pages: 2, Finding: f}}}
	}
	redirect := func(to string) diff.Diff {
		const named = "https://example.com/"
		return diff.Diff{
			Before: report.Run{NamedURL: named, StartURL: named},
			After:  report.Run{NamedURL: named, StartURL: to + "/", Site: to},
		}
	}
	for _, tt := range []struct {
		name string
		diff diff.Diff
		want string
	}{
		{"an old issue", diff.Diff{}, ""},
		{"a new issue", change(diff.New, 5), "M2.index.noindex (fail 5, new on 2 pages)"},
		{"a new minor issue", change(diff.New, 3), ""},
		{"a fixed issue", change(diff.Fixed, 5), ""},
		{"pages became unreadable", change(diff.Unread, 0), "2 pages can no longer be read"},
		{"other pages", diff.Diff{Pages: diff.Overlap{OnlyBefore: 5}}, "it has no page in common with the baseline"},
		{"a redirect to www", redirect("https://www.example.com"), ""},
		{"a parked domain", redirect("https://example.org"), "its URL now leads to another site, https://example.org"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			threshold := set(t, &cigate.SeverityThreshold{}, "4")
			since := &diff.Comparison{Diff: tt.diff}
			reasons, err := threshold.Run(t.Context(), query.Reader{}, reportWith(noindexGroup(5)), since)
			if err != nil {
				t.Fatal(err)
			}
			checkReason(t, reasons, tt.want)
		})
	}
}

func TestMinScore(t *testing.T) {
	scored := report.Scores{Search: score.Score{Value: new(90.0)}, AI: score.Score{Value: new(70.0)}}
	for _, tt := range []struct {
		minScore string
		scores   report.Scores
		want     string
	}{
		{"70", scored, ""},
		{"80", scored, "AI visibility is 70.0, and must be at least 80"},
		{"search=90, ai=70", scored, ""},
		{"search=90.5", scored, "Search access is 90.0, and must be at least 90.5"},
		{"0", report.Scores{}, ""},
		{"ai=1", report.Scores{}, "AI visibility is unscored, and must be at least 1"},
	} {
		t.Run(tt.minScore, func(t *testing.T) {
			checkReason(t, set(t, &cigate.MinScore{}, tt.minScore).Scores(tt.scores), tt.want)
		})
	}
}

func TestMaxUnread(t *testing.T) {
	for _, tt := range []struct {
		name, maxUnread string
		unreadPercent   float64
		unreadSitemaps  int
		want            string
	}{
		{"at the default", "", 10, 0, ""},
		{"above the default", "", 10.5, 0, "10.5% of the pages went unread, and --max-unread is 10%"},
		{"at a higher limit", "25%", 25, 1, ""},
		{"no tolerance", "0", 1, 0, "1% of the pages went unread, and --max-unread is 0%"},
		{"sitemaps", "", 0, 1, "1 of 4 sitemaps could not be read, and --max-unread is 10%"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			r := reportWith(report.Group{
				ID:     sitemaprules.SitemapUnreachable.ID,
				Status: finding.NeedsAPI,
				Pages:  tt.unreadSitemaps,
			})
			r.Coverage.Sitemaps = 3
			r.Scores.AI.Unread = tt.unreadPercent
			limit := set(t, &cigate.MaxUnread{}, tt.maxUnread)
			checkReason(t, slices.Concat(limit.Scores(r.Scores), limit.Sitemaps(r)), tt.want)
		})
	}
}
