package visibility

import (
	"maps"
	"slices"
	"sync"

	"github.com/crawlsight/crawlsight/internal/analysis/inventory"
	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/pagerules"
	"github.com/crawlsight/crawlsight/internal/base/sorted"
	"github.com/crawlsight/crawlsight/internal/model/robotspolicy"
	"github.com/crawlsight/crawlsight/internal/model/traffic"
	"github.com/crawlsight/crawlsight/pkg/bots"
)

// An obstacle is something on a page that keeps some engines from a plain yes at one step.
type obstacle struct {
	step   Step
	result Result
	// With a fact, that fact shows the obstacle, and rules only name its issue. Without one, a rule's finding shows it.
	fact  inventory.FactKind
	rules []string
	// affects selects the engines. If it is nil, the obstacle affects all.
	affects func(question) bool
	// counts selects the findings. If it is nil, all count but those about another crawler.
	counts func(question, Finding) bool
	reason string
}

func (o obstacle) checkFor(q question) (check Check, applies bool) {
	if o.affects != nil && !o.affects(q) || o.fact != "" && q.fact(o.fact) == nil {
		return Check{}, false
	}
	f := q.finding(o.rules...)
	if o.counts != nil {
		f = q.findingWhere(o.rules, func(f Finding) bool { return o.counts(q, f) })
	}
	check = outcome(o.result, Measured, o.reason)
	if f != nil {
		check.Cause = f.Cause
	}
	switch {
	case o.result == Unknown:
		check.Basis = Unchecked
	case o.fact == "" && f != nil && f.Inferred:
		check.Basis = Inferred
	}
	return check, f != nil || o.fact != ""
}

// RobotsUnreachable is a finding of robots.txt, which the caller gives to each page of its origin.
const RobotsUnreachable = "M1.robots.unreachable"

// The rules that are named more than once.
const (
	challenged    = "M14.access.ai_bot_challenged"
	blockedAtEdge = "M14.access.googlebot_blocked_at_edge"
	mustPay       = "M14.access.payment_required"
	appShell      = "M4.render.csr_only_primary_content"
	textInData    = "M4.render.text_only_in_data"
	prerendered   = "M4.render.prerendered"
	blocksAssets  = "M1.robots.blocks_css_js"
	noindex       = "M2.index.noindex"
	excluded      = "M2.index.excluded"
	newsNoindex   = "M2.index.news_noindex"
	nosnippet     = "M14.ai_eligibility.nosnippet"
	snippetZero   = "M14.ai_eligibility.max_snippet_zero"
	snippetLow    = "M14.ai_eligibility.max_snippet_low"
	hidesLead     = "M14.ai_eligibility.data_nosnippet_primary"
	hidesPart     = "M14.ai_eligibility.data_nosnippet_partial"
)

var (
	noPageRules = []string{
		"M1.fetch.not_found", "M1.fetch.no_content", "M1.fetch.client_error", "M1.fetch.server_error",
		"M1.fetch.redirect_loop", "M1.fetch.broken_redirect", "M1.fetch.funnelled",
		"M1.content.soft_404", "M1.content.same_text", "M1.content.no_text", "M1.content.text_lost",
	}
	unreadRules = slices.Concat([]string{
		"M1.fetch.refused", "M1.fetch.no_response", "M1.fetch.interstitial", "M1.fetch.leaves_site", "M1.fetch.not_audited",
	}, noPageRules)
	unrenderedRules = []string{"M4.render.incomplete", "M4.render.needs_renderer"}
	differenceRules = []string{"M2.cloaking.ua_content_divergence", "M14.access.content_differs"}
	noindexRules    = slices.Concat([]string{noindex, excluded, newsNoindex, "M2.index.other_engine"}, differenceRules)
	nosnippetRules  = []string{nosnippet, snippetZero, "M2.index.news_nosnippet", hidesLead}
	canonicalRules  = []string{
		"M2.canonical.other_template", "M2.canonical.test_host", "M2.canonical.broken", "M2.canonical.other_host",
		"M2.canonical.redirects", "M17.sitemap.listed_non_canonical",
	}
)

func isGoogle(q question) bool       { return q.engine.Crawler == robotspolicy.Googlebot }
func isBing(q question) bool         { return q.engine.Crawler == robotspolicy.Bingbot }
func isGoogleOrBing(q question) bool { return isGoogle(q) || isBing(q) }
func answers(q question) bool        { return q.engine.Answers }

func is(id string) func(question) bool { return func(q question) bool { return q.engine.ID == id } }

func snippets(s bots.Snippets) func(question) bool {
	return func(q question) bool { return q.engine.Snippets == s }
}

// getsShell reports whether the crawler gets the HTML that Crawlsight got, and not a prerendered page.
func getsShell(q question) bool { return q.fact(inventory.Prerendered) == nil }

func rendersShell(q question) bool   { return getsShell(q) && q.engine.RunsScripts }
func readsOnlyShell(q question) bool { return getsShell(q) && !q.engine.RunsScripts }

func wasNotProbed(q question) bool {
	return q.fact(inventory.Probed) == nil && q.fact(inventory.ProbedAlike) == nil
}

// isUntested reports whether neither the logs nor a probe show what the crawler gets.
func isUntested(q question) bool { return q.visit == NoVisit && wasNotProbed(q) }

func isOwnBlock(q question, f Finding) bool {
	return f.Agent == q.engine.Crawler && f.Logs != traffic.Refuted
}

// isFromSample selects the directives that only other pages have shown, so that this page has no fact for them.
func isFromSample(q question, f Finding) bool {
	return f.Inferred && (f.Part == inventory.Render && q.engine.RunsScripts || f.Agent == q.engine.Crawler)
}

var obstacles = []obstacle{
	{
		step: Allowed, result: Unknown, rules: []string{RobotsUnreachable},
		reason: "robots.txt could not be read at the last audit, and crawlers may stop until it can.",
	},

	{
		step: Served, result: No, rules: []string{"M1.fetch.wrong_content_type"},
		reason: "The page's body does not match its Content-Type.",
	},
	{
		step: Served, result: No, rules: []string{mustPay}, counts: isOwnBlock,
		reason: "The site asks {crawler} to pay.",
	},
	{
		step: Served, result: No, rules: []string{challenged, blockedAtEdge},
		counts: func(q question, f Finding) bool { return isOwnBlock(q, f) && f.Logs == traffic.Confirmed },
		reason: "The site blocks the user agent of {crawler}, and the logs show that it blocks the real crawler too.",
	},
	{
		step: Served, result: No, rules: []string{challenged}, counts: isOwnBlock,
		reason: "The site blocks the user agent of {crawler}. Only logs can show that the real crawler gets through.",
	},
	{
		step: Served, result: No, fact: inventory.NoPageForAgent, rules: differenceRules,
		reason: "The user agent of {crawler} gets an error.",
	},
	{
		step: Served, result: Unknown, rules: []string{blockedAtEdge}, counts: isOwnBlock,
		reason: "The site blocks a simulated {crawler}, as many firewalls do. Only logs can show what the real one gets.",
	},
	{
		step: Served, result: Unknown, rules: []string{challenged, mustPay},
		affects: isUntested,
		counts:  func(_ question, f Finding) bool { return f.Logs != traffic.Refuted },
		reason:  "The site blocks other AI crawlers, and was not requested with the user agent of {crawler}.",
	},
	{
		step: Served, result: Unknown, rules: []string{"M14.access.not_probed"},
		affects: isUntested,
		reason:  "The requests with crawlers' user agents gave no result.",
	},
	{
		step: Served, result: Limited, rules: differenceRules,
		reason: "The user agent of {crawler} gets a different page, so the later steps may not hold for it.",
	},
	{
		step: Served, result: Limited, rules: []string{challenged, mustPay},
		counts: func(q question, f Finding) bool {
			return f.Agent != "" && f.Agent == q.engine.UserFetcher && f.Logs != traffic.Refuted
		},
		reason: "The site blocks the user agent of {fetcher}, which opens a page when a user asks about it.",
	},
	{
		step: Served, result: Unknown, rules: []string{"M1.fetch.cookie_required"},
		affects: func(q question) bool { return q.visit == NoVisit },
		reason:  "The page needs a cookie, which crawlers may not send.",
	},

	{
		step: Readable, result: No, rules: []string{appShell, textInData}, affects: readsOnlyShell,
		reason: "The text needs JavaScript, which {crawler} is not known to run.",
	},
	{
		step: Readable, result: Unknown, rules: []string{textInData}, affects: rendersShell,
		reason: "The text is only in data for scripts, and the page has not been rendered.",
	},
	{
		step: Readable, result: Unknown, rules: []string{prerendered}, affects: wasNotProbed,
		reason: "Some crawlers get a prerendered page. It is not known whether {crawler} does.",
	},
	{
		step: Readable, result: Limited, rules: []string{appShell}, affects: rendersShell,
		reason: "The text needs JavaScript, which {crawler} runs with a delay.",
	},
	{
		step: Readable, result: Limited, rules: []string{"M4.render.lazy_main_content", "M14.render.content_js_only"},
		affects: readsOnlyShell,
		reason:  "Part of the page needs JavaScript, which {crawler} is not known to run.",
	},
	{
		step: Readable, result: Limited, rules: []string{"M4.render.content_removed"}, affects: rendersShell,
		reason: "Scripts remove most of the text, and {crawler} runs them.",
	},
	{
		step: Readable, result: Limited, rules: []string{blocksAssets},
		affects: isGoogleOrBing,
		reason:  "robots.txt disallows scripts or styles that the page loads.",
	},
	{
		step: Readable, result: Limited, rules: []string{"M2.size.past_googlebot_limit"}, affects: isGoogle,
		reason: "Part of the page is beyond the size that Googlebot reads.",
	},

	{
		step: Index, result: No, fact: inventory.Noindex, rules: noindexRules,
		reason: "A noindex applies to {token}.",
	},
	{
		step: Index, result: No, rules: []string{noindex, excluded}, affects: isGoogle,
		reason: "A noindex applies to {token}.",
	},
	{
		step: Index, result: No, rules: []string{newsNoindex}, affects: is("google-news"),
		reason: "A noindex applies to {token}.",
	},
	{
		step: Index, result: No, rules: []string{noindex}, counts: isFromSample,
		reason: "Similar pages give {token} a noindex that their HTML lacks.",
	},
	{
		step: Index, result: No, fact: inventory.OtherCanonical, rules: canonicalRules,
		reason: "Its canonical link asks for another URL to be indexed instead.",
	},
	{
		step: Index, result: Unknown, rules: []string{"M2.directives.unreadable_date"}, affects: isGoogle,
		reason: "Its unavailable_after date cannot be read, and may have passed.",
	},
	{
		step: Index, result: Limited, rules: []string{"M14.content_signal.search_no"},
		reason: "Content-Signal asks that it not be used for search. That is a preference, and no block.",
	},

	{
		step: Quote, result: No, fact: inventory.Noindex, rules: noindexRules,
		reason: "A page with noindex may not be quoted.",
	},
	{
		step: Quote, result: No, fact: inventory.Nosnippet, rules: nosnippetRules, affects: snippets(bots.SnippetsRequired),
		reason: "The page forbids {token} to show its text.",
	},
	{
		step: Quote, result: No, rules: []string{nosnippet, snippetZero}, affects: is("google-ai"),
		reason: "The page forbids {token} to show its text.",
	},
	{
		step: Quote, result: No, rules: []string{"M14.vendor.bing_noarchive", "M14.vendor.bing_ai_grounding"},
		affects: is("copilot"),
		reason:  "A directive keeps the page out of Copilot's answers.",
	},
	{
		step: Quote, result: No, rules: []string{"M14.vendor.apple_paywall"}, affects: is("apple"),
		reason: "Paywall markup keeps the page out of Apple's answers. Apple still lists it.",
	},
	{
		step: Quote, result: Limited, fact: inventory.Nosnippet, rules: nosnippetRules,
		affects: snippets(bots.SnippetsOptional),
		reason:  "{engine} may link to the page, and may not show its text.",
	},
	{
		step: Quote, result: Limited, rules: []string{nosnippet, snippetZero}, affects: isGoogle,
		reason: "{engine} may link to the page, and may not show its text.",
	},
	{
		step: Quote, result: Limited, fact: inventory.Nosnippet, rules: nosnippetRules,
		reason: "The page asks not to be quoted. It is not documented whether {engine} obeys that.",
	},
	{
		step: Quote, result: Limited, fact: inventory.ShortSnippet, rules: []string{snippetLow},
		reason: "max-snippet leaves less than a sentence to quote.",
	},
	{
		step: Quote, result: Limited, rules: []string{snippetLow}, affects: isGoogle,
		reason: "max-snippet leaves less than a sentence to quote.",
	},
	{
		step: Quote, result: Limited, rules: []string{hidesLead},
		affects: isGoogleOrBing,
		reason:  "data-nosnippet hides the headline or the lead paragraph.",
	},
	{
		step: Quote, result: Limited, rules: []string{hidesPart}, affects: isBing,
		counts: func(_ question, f Finding) bool { return f.ID == rules.Fingerprint(pagerules.NosnippetForBing) },
		reason: "data-nosnippet hides the headline or the lead paragraph.",
	},
	{
		step: Quote, result: Limited, rules: []string{"M14.vendor.bing_nocache"}, affects: is("copilot"),
		reason: "nocache limits Copilot to the title and a snippet.",
	},
	{
		step: Quote, result: Limited, rules: []string{"M14.content_signal.ai_input_no"}, affects: answers,
		reason: "Content-Signal asks that it not be used in AI answers. That is a preference, and no block.",
	},
}

// Rules returns the ids of the rules whose findings an answer may depend on, sorted.
var Rules = sync.OnceValue(func() []string {
	ids := slices.Concat(unreadRules, unrenderedRules, slices.Collect(maps.Values(blockRules)),
		[]string{blocksCitationBots, blocksUserFetch, "M1.robots.excluded"})
	for _, o := range obstacles {
		ids = append(ids, o.rules...)
	}
	return sorted.Distinct(ids)
})
