package score_test

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/crawlsight/crawlsight/internal/analysis/score"
	_ "github.com/crawlsight/crawlsight/internal/testenv/seeded"
	"github.com/crawlsight/crawlsight/pkg/finding"
)

func newFinding(rule string, status finding.Status, severity int) score.Finding {
	return score.Finding{
		Rule:       rule,
		Axis:       finding.Both,
		Status:     status,
		Severity:   severity,
		Confidence: finding.Established,
	}
}

func siteOf(axis score.Axis, environment string, pages ...[]score.Finding) score.Score {
	site := axis.Site()
	for i, findings := range pages {
		role := score.Role{URL: fmt.Sprint(i), Weight: float64(max(1, 3-i))}
		site.Add(role, axis.Page(findings, environment), score.Page{}, score.One)
	}
	return site.Score()
}

func describe(s score.Score) string {
	if s.Value == nil {
		return s.Band + " " + s.State
	}
	return fmt.Sprintf("%v (raw %v) %s %s, %v%% measured", *s.Value, *s.RawValue, s.Band, s.State, s.Coverage)
}

var (
	allowed   = newFinding("M14.retrieval.allowed", finding.Pass, 4)
	eligible  = newFinding("M14.ai_eligibility.ok", finding.Pass, 3)
	nosnippet = newFinding("M14.ai_eligibility.nosnippet", finding.Fail, 5)
	noindex   = newFinding("M14.ai_eligibility.not_indexable", finding.Fail, 5)
)

func TestOnePage(t *testing.T) {
	check := func(environment, want string, findings ...score.Finding) {
		t.Helper()
		if got := describe(siteOf(score.AI, environment, findings)); got != want {
			t.Errorf("%v in %s: got %s, want %s", findings, environment, got, want)
		}
	}
	var (
		unmeasured    = newFinding("M14.a", finding.NeedsAPI, 0)
		warning       = newFinding("M14.a", finding.Warn, 3)
		failure       = newFinding("M14.a", finding.Fail, 4)
		note          = newFinding("M14.info", finding.Pass, 1)
		renderPass    = newFinding("M4.a", finding.Pass, 4)
		renderWarning = newFinding("M4.a", finding.Warn, 3)
	)
	check("production", "unscored unscored", unmeasured)
	check("production", "100 (raw 100) A partial, 58.3% measured", allowed, eligible)
	check("production", "100 (raw 100) A scored, 100% measured", allowed, eligible, renderPass)
	check("production", "85 (raw 85) B partial, 58.3% measured", allowed, eligible, warning)
	check("production", "79.2 (raw 79.2) C scored, 100% measured", allowed, eligible, renderWarning)
	check("production", "42.9 (raw 42.9) F partial, 58.3% measured", failure, eligible, note)
	check("production", "40 (raw 44.4) F capped, 58.3% measured", allowed, noindex)
	check("staging", "44.4 (raw 44.4) F partial, 58.3% measured", allowed, noindex)
	check("staging", "40 (raw 44.4) F capped, 58.3% measured", allowed, nosnippet)
}

func TestTheSiteIsTheWeightedMeanOfCappedPages(t *testing.T) {
	seventy := []score.Finding{allowed, eligible, newFinding("M14.a", finding.Fail, 3)}
	got := siteOf(score.AI, "production", []score.Finding{allowed}, []score.Finding{allowed, nosnippet}, seventy)
	if *got.Value != 75 || got.State != "partial" || got.Lowest[0] != (score.LowPage{URL: "1", Value: 40}) {
		t.Errorf("got %s, lowest %v", describe(got), got.Lowest)
	}
}

func TestOneFailureInThousandsIsNot100(t *testing.T) {
	failure := newFinding("M14.a", finding.Fail, 4)
	pages := append(slices.Repeat([][]score.Finding{{allowed}}, 5000), []score.Finding{failure})
	if got := siteOf(score.AI, "production", pages...); *got.Value != 99.9 {
		t.Errorf("got %s", describe(got))
	}
}

func TestAddingAWarningAFailureOrABlockNeverRaisesAScore(t *testing.T) {
	anyFinding := func(statuses ...finding.Status) *rapid.Generator[score.Finding] {
		return rapid.Custom(func(t *rapid.T) score.Finding {
			rule := rapid.StringMatching(`M(1|2|4|14|17)\.[abc]`).Draw(t, "rule")
			status := rapid.SampledFrom(statuses).Draw(t, "status")
			return newFinding(rule, status, rapid.IntRange(1, 5).Draw(t, "severity"))
		})
	}
	block := rapid.Just(newFinding("M14.google_extended.blocked_info", finding.Pass, 1))
	anyPage := rapid.SliceOfN(anyFinding(finding.Pass, finding.Warn, finding.Fail), 0, 4)
	rapid.Check(t, func(t *rapid.T) {
		for range 30 {
			before := rapid.SliceOfN(anyPage, 1, 3).Draw(t, "pages")
			added := rapid.OneOf(anyFinding(finding.Warn, finding.Fail), block).Draw(t, "added")
			onPage := rapid.IntRange(-1, len(before)-1).Draw(t, "page, or -1 for all")
			after := slices.Clone(before)
			for i := range after {
				if onPage == i || onPage < 0 {
					after[i] = append(slices.Clone(before[i]), added)
				}
			}
			for _, axis := range []score.Axis{score.Search, score.AI} {
				was := siteOf(axis, "production", before...)
				is := siteOf(axis, "production", after...)
				if was.Value != nil && *is.Value > *was.Value {
					t.Fatalf("from %s to %s", describe(was), describe(is))
				}
			}
		}
	})
}
