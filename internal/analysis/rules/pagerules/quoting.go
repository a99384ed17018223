package pagerules

import (
	"slices"

	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/usagerules"
	"github.com/crawlsight/crawlsight/internal/model/robotspolicy"
	"github.com/crawlsight/crawlsight/pkg/finding"
)

// quotingRules lists the findings, other than nosnippet, that restrict how a crawler's AI answers may quote a page.
var quotingRules = []struct {
	rule     *rules.Rule
	crawlers []string
	// forbids is false for a finding that only limits the quote.
	forbids bool
}{
	{NosnippetPrimary, []string{robotspolicy.Googlebot, robotspolicy.GooglebotNews, robotspolicy.Bingbot}, true},
	{MaxSnippetLow, []string{robotspolicy.Googlebot, robotspolicy.GooglebotNews}, false},
	{usagerules.BingNoarchive, []string{robotspolicy.Bingbot}, true},
	{usagerules.BingGrounding, []string{robotspolicy.Bingbot}, true},
	{usagerules.BingNocache, []string{robotspolicy.Bingbot}, false},
	{usagerules.ApplePaywall, []string{robotspolicy.Apple.Token}, true},
}

// EffectOnQuoting reports whether a page's finding forbids a crawler to quote the page, or limits what it may quote.
func EffectOnQuoting(f finding.Finding, crawler string) (forbids, limits bool) {
	if f.ID == nosnippetPartial.ID && f.Cause == rules.Fingerprint(NosnippetForBing) {
		return crawler == robotspolicy.Bingbot, false
	}
	for _, q := range quotingRules {
		if q.rule.ID == f.ID && slices.Contains(q.crawlers, crawler) {
			return q.forbids, !q.forbids
		}
	}
	return false, false
}
