package test

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/crawlsight/crawlsight/internal/analysis/rules/builtin"
	"github.com/crawlsight/crawlsight/internal/testenv/rulecase"
	"github.com/crawlsight/crawlsight/internal/testenv/testlog"
	"github.com/crawlsight/crawlsight/pkg/finding"
)

const rulesFolder = "../internal/analysis/rules"

// Every rule's cases run in process, beside the rules. Here the first case of a rule for each hook and each join
// goes through the binary, the broker and the database, and must give the same result.
func TestEachHookEndToEnd(t *testing.T) {
	t.Parallel()
	for hook, id := range map[string]string{
		"request":      "M1.fetch.not_found",
		"content":      "M2.index.noindex",
		"access":       "M1.robots.blocks_googlebot",
		"robots.txt":   "M1.robots.syntax_error",
		"sitemap":      "M17.sitemap.nested_index",
		"render":       "M4.render.csr_only_primary_content",
		"probe":        "M14.access.ai_bot_challenged",
		"file":         "M14.policy.malformed",
		"canonical":    "M2.canonical.other_template",
		"redirects":    "M1.fetch.funnelled",
		"listing":      "M17.sitemap.unlisted",
		"private URLs": "M14.boundary.private_untried",
		"site":         "M1.nextjs.robots_conflict",
		"discovery":    "M21.llmstxt.broken_links",
		"links":        "M10.links.broken",
		"editions":     "M20.hreflang.bad_target",
		"impressions":  "M14.gsc_ai.now_blocked",
		"logs":         "M14.logs.refused",
	} {
		t.Run(hook, func(t *testing.T) { runCase(t, rulecase.Load(t, rulesFolder, builtin.Rules().Lookup(id))[0]) })
	}
}

func TestRuleCasesThatNeedTheBinary(t *testing.T) {
	t.Parallel()
	for _, rule := range builtin.Rules().All() {
		for _, c := range rulecase.Load(t, rulesFolder, rule) {
			if c.IsEndToEnd() {
				t.Run(rule.ID+"/"+c.Name, func(t *testing.T) { runCase(t, c) })
			}
		}
	}
}

func runCase(t *testing.T, c rulecase.Case) {
	u := newOperator(t)
	s := newSite(t, c.Text)
	if log := c.Fields("log"); log != nil {
		u.withRanges().loadLog(s.URL, testlog.Lines(log...))
	}
	c.WriteFiles(t, u.dir)
	if c.NeedsBrowser() {
		u.withBrowser()
	}
	if c.Rule.Readiness {
		u.withDiscovery()
	}
	if export := c.SearchConsoleExport(s.URL); export != "" {
		u.run("gsc", u.write("Pages.csv", export))
	}
	flags := strings.Fields(c.Field("flags"))
	command := c.Field("command")
	if command != "check" {
		c.Check(t, s.URL, findings(t, u.run(append([]string{"audit", s.URL, "--format", "jsonl"}, flags...)...)))
	}
	if command == "audit" || !isHomePageOnly(c) {
		return
	}

	// `check` sees all of such a site, so it must agree with the audit.
	output := u.run(append([]string{"check", s.URL, "--format", "json"}, flags...)...)
	var checked []finding.Finding
	for _, f := range decode[struct{ Findings []json.RawMessage }](t, output).Findings {
		checked = append(checked, findings(t, strings.ReplaceAll(string(f), "\n", ""))...)
	}
	c.Check(t, s.URL, checked)
}

var describedPath = regexp.MustCompile(`(?m)^-- (\S+)`)

func isHomePageOnly(c rulecase.Case) bool {
	isOtherPath := func(match []string) bool { return match[1] != "/" && match[1] != "/robots.txt" }
	return !c.Rule.Traffic && !slices.ContainsFunc(describedPath.FindAllStringSubmatch(c.Text, -1), isOtherPath)
}
