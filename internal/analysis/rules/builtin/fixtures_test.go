package builtin_test

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/crawlsight/crawlsight/internal/analysis/gsc"
	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/builtin"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/testenv/memaudit"
	"github.com/crawlsight/crawlsight/internal/testenv/rulecase"
	"github.com/crawlsight/crawlsight/internal/testenv/testsite"
	"github.com/crawlsight/crawlsight/pkg/finding"
	"github.com/crawlsight/crawlsight/services/renderer"
)

// TestRules audits the site of every case in the families' testdata folders. Package rulecase has their format.
// To run one rule's cases: go test ./internal/analysis/rules/builtin -run 'TestRules/M2.index.noindex'
func TestRules(t *testing.T) {
	t.Parallel()
	browser := renderer.NewBrowser(os.Getenv("CRAWLSIGHT_CHROME"), 8) // it starts when a case first needs it
	defer browser.Close()
	// Some cases wait for seconds, so more of them run at once than t.Parallel would allow.
	var group errgroup.Group
	group.SetLimit(8)
	for _, rule := range builtin.Rules().All() {
		group.Go(func() error {
			t.Run(rule.ID, func(t *testing.T) { testRule(t, rule, browser) })
			return nil
		})
	}
	_ = group.Wait() // the subtests report their own failures
}

func testRule(t *testing.T, rule *rules.Rule, browser *renderer.Browser) {
	cases := rulecase.Load(t, "..", rule)
	requireHitAndNearMiss(t, rule, cases)
	cases = slices.DeleteFunc(cases, rulecase.Case.IsEndToEnd)
	if rule.Traffic {
		return // TestRulesForAccessLogs runs them
	}
	renders := openRenders(t, cases, browser)
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) { runCase(t, c, renders) })
	}
}

func requireHitAndNearMiss(t *testing.T, rule *rules.Rule, cases []rulecase.Case) {
	if rule.Readiness && rule.Status == finding.ManualReview && len(cases) == 1 {
		return // it says the same of every site
	}
	isHit := func(c rulecase.Case) bool { return !c.IsNearMiss() }
	if !slices.ContainsFunc(cases, isHit) || !slices.ContainsFunc(cases, rulecase.Case.IsNearMiss) {
		t.Error("the rule needs a case in which it fires, and a near miss")
	}
}

func runCase(t *testing.T, c rulecase.Case, renders *renders) {
	versions := strings.Split(c.Text, "\n-- then\n")
	site := testsite.New(t, "127.0.0.1", versions[0])
	options := memaudit.Options{
		Rules:    builtin.Rules(),
		Settings: settingsFor(t, c, site.URL),
		Render:   renders.renderer(t, c, site.URL),
		History:  memaudit.History{},
	}
	for _, next := range versions[1:] {
		memaudit.Run(t, options)
		site.Become(next)
	}
	if export := c.SearchConsoleExport(site.URL); export != "" {
		export, err := gsc.Read("export", []byte(export), gsc.Columns{}, weburl.URL{})
		if err != nil {
			t.Fatal(err)
		}
		options.Impressions = &gsc.Export{ImportedAt: time.Now(), Pages: export.Pages}
	}
	findings := memaudit.Run(t, options).Findings
	slices.SortStableFunc(findings, func(a, b finding.Finding) int {
		return strings.Compare(a.Location.URL, b.Location.URL)
	})
	c.Check(t, site.URL, findings)
	matchSchema(t, c.Rule, findings)
}
