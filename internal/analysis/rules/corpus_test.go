//go:build conformance

package rules_test

import (
	"maps"
	"path/filepath"
	"testing"

	"github.com/crawlsight/crawlsight/internal/analysis/rules/builtin"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/fix/robotsfix"
	"github.com/crawlsight/crawlsight/internal/model/robotspolicy"
	"github.com/crawlsight/crawlsight/internal/testenv/corpus"
	"github.com/crawlsight/crawlsight/pkg/bots"
	"github.com/crawlsight/crawlsight/pkg/pagefacts"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// checkCounts fails when a change makes a rule report more or fewer real files. Read the log before you change a count.
func checkCounts(t *testing.T, pattern string, check func(path string) *pb.StageResult, want map[string]int) {
	got := map[string]int{}
	for _, path := range corpus.Glob(t, pattern) {
		for _, c := range check(path).Candidates {
			if builtin.Rules().Lookup(c.Rule).Status.IsProblem() && !c.Unmeasured {
				got[c.Rule]++
				t.Logf("%s %s: %s %.200q", c.Rule, filepath.Base(path), c.Observed, c.Snippet)
			}
		}
	}
	if !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestConformanceOfLintOnRealFiles(t *testing.T) {
	crawlers := bots.Builtin().Bots
	checkCounts(t, "robots-real/*", func(path string) *pb.StageResult {
		snapshot := robotspolicy.Snapshot(robotspolicy.AnyOrigin, corpus.Read(t, path), robotsfix.MaxBytes)
		return builtin.Rules().RobotsFile(robotspolicy.NewPolicy(snapshot, crawlers))
	}, map[string]int{
		"M1.sitemap.missing_directive":      135,
		"M1.crawl_delay.excessive":          38,
		"M1.robots.syntax_error":            13,
		"M1.robots.named_group_drops_rules": 12,
		"M1.robots.sensitive_path":          3,
		"M1.robots.group_runs_on":           1,
	})
}

func TestConformanceOfPageRulesOnRealArticles(t *testing.T) {
	u := weburl.URL{Scheme: "https", Host: "example.com", Path: "/article"}
	options := pagefacts.Options{ContentType: "text/html; charset=utf-8"}
	checkCounts(t, "news/*", func(path string) *pb.StageResult {
		facts := pagefacts.Extract(corpus.Gunzip(t, path), options).Facts
		if resolved, ok := u.Base("").Resolve(facts.Canonical); ok && facts.Canonical != "" {
			facts.Canonical = resolved.String() // as the fetcher does
		}
		page := &pb.PageFetched{Outcome: pb.Outcome_OUTCOME_FETCHED, Status: 200, Facts: facts}
		return builtin.Rules().Eligibility(u, page)
	}, map[string]int{
		"M2.index.noindex":                 2,
		"M14.ai_eligibility.not_indexable": 2,
		"M2.index.news_noindex":            1,
		"M2.article.incomplete":            1,
		"M4.render.text_only_in_data":      1,
		"GEO-A01":                          1,
		"GEO-A06":                          8,
		"GEO-A07":                          15,
		"GEO-U01":                          56,
		"GEO-U02":                          8,
		"GEO-U03":                          70,
		"GEO-U04":                          57,
		"GEO-U05":                          8,
	})
}
