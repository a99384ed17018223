package visibility_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/crawlsight/crawlsight/internal/analysis/inventory"
	"github.com/crawlsight/crawlsight/internal/analysis/pageclass"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/builtin"
	"github.com/crawlsight/crawlsight/internal/analysis/visibility"
	"github.com/crawlsight/crawlsight/internal/model/traffic"
	"github.com/crawlsight/crawlsight/pkg/bots"
)

// A change makes a healthy page into another.
type change func(*visibility.Page)

func page(changes ...change) *visibility.Page {
	allowed := pageclass.Verdict{Allowed: true, Certain: true}
	for _, e := range bots.Engines() {
		allowed.Crawlers = append(allowed.Crawlers, e.Token)
	}
	p := &visibility.Page{Wanted: true, Response: inventory.HTMLPage, Access: []pageclass.Verdict{allowed}}
	fact(inventory.Recorded)(p)
	for _, apply := range changes {
		apply(p)
	}
	return p
}

func fact(kind inventory.FactKind, crawlers ...string) change {
	return func(p *visibility.Page) { p.Facts = append(p.Facts, inventory.Fact{Kind: kind, Crawlers: crawlers}) }
}

func found(rule string, f visibility.Finding) change {
	f.Rule, f.ID = rule, rule
	return func(p *visibility.Page) { p.Findings = append(p.Findings, f) }
}

func response(r inventory.Response) change { return func(p *visibility.Page) { p.Response = r } }

func disallowed(token string) change {
	return func(p *visibility.Page) {
		p.Access[0].Crawlers = slices.DeleteFunc(p.Access[0].Crawlers, func(t string) bool { return t == token })
		p.Access = append(p.Access, pageclass.Verdict{Crawlers: []string{token}, Certain: true, Line: 2})
	}
}

func TestAnswers(t *testing.T) {
	const challenged, atEdge = "M14.access.ai_bot_challenged", "M14.access.googlebot_blocked_at_edge"
	byOpenAI := visibility.Finding{Agent: "OAI-SearchBot"}
	googlebot := func(logs string) change { return found(atEdge, visibility.Finding{Agent: "Googlebot", Logs: logs}) }
	shell := found("M4.render.csr_only_primary_content", visibility.Finding{})
	for _, tt := range []struct {
		engine, want string
		page         *visibility.Page
	}{
		{"chatgpt", "yes inferred", page()},
		{"chatgpt", "yes measured", page(fact(inventory.Probed), fact(inventory.Rendered))},
		{"bing", "unknown unchecked served", page(response(""))},
		{"bing", "unknown unchecked served", page(response(inventory.UnreadPage))},
		{"bing", "no measured served", page(response(inventory.NoPage))},
		{"bing", "unknown unchecked readable", page(func(p *visibility.Page) { p.Facts = nil })},
		{"bing", "no measured allowed", page(response(""), disallowed("Bingbot"))},
		{"claude", "limited measured allowed", page(disallowed("Claude-User"))},
		{"google-ai", "yes inferred", page(disallowed("Google-Extended"))},
		{"chatgpt", "no measured served", page(found(challenged, byOpenAI))},
		{"mistral", "unknown unchecked served", page(found(challenged, byOpenAI))},
		{"claude", "yes inferred", page(found(challenged, byOpenAI), fact(inventory.Probed, "Claude-SearchBot"))},
		{"google-search", "unknown unchecked served", page(googlebot(""))},
		{"google-search", "no measured served", page(googlebot(traffic.Confirmed))},
		{"google-search", "yes inferred", page(googlebot(traffic.Refuted))},
		{"claude", "no measured readable", page(shell)},
		{"bing", "limited measured readable", page(shell)},
		{"claude", "yes inferred", page(shell, fact(inventory.Prerendered, "Claude-SearchBot"))},
		{"claude", "unknown unchecked readable", page(fact(inventory.LooksLikeShell))},
		{"copilot", "no measured index", page(fact(inventory.Noindex, "Bingbot"))},
		{"apple", "yes inferred", page(fact(inventory.Noindex, "Bingbot"))},
		{"apple", "no measured index", page(fact(inventory.OtherCanonical))},
		{"google-ai", "no measured quote", page(fact(inventory.Nosnippet))},
		{"google-search", "limited measured quote", page(fact(inventory.Nosnippet))},
		{"perplexity", "limited measured quote", page(fact(inventory.Nosnippet))},
	} {
		engine, _ := bots.LookupEngine(tt.engine)
		a := tt.page.Answer(engine, visibility.NoVisit)
		got := strings.TrimSpace(fmt.Sprintf("%s %s %s", a.Result, a.Basis, a.Deciding().Step))
		if got != tt.want || (a.FailedStep != "") != (a.Result == visibility.No) {
			t.Errorf("%s on %+v: got %q, want %q", tt.engine, tt.page, got, tt.want)
		}
	}
}

func TestEveryRuleThatAnswersDependOnExists(t *testing.T) {
	for _, id := range visibility.Rules() {
		if builtin.Rules().Lookup(id) == nil {
			t.Errorf("there is no rule %s", id)
		}
	}
}

func TestAnswersKnowEveryRuleThatDisqualifiesAPage(t *testing.T) {
	for _, rule := range builtin.Rules().All() {
		restatesOthers := rule.ID == "M14.ai_eligibility.not_indexable"
		if rule.Disqualifies && !restatesOthers && !slices.Contains(visibility.Rules(), rule.ID) {
			t.Errorf("no answer depends on %s", rule.ID)
		}
	}
}

func TestASummaryCountsAPageOnceAndAtItsFirstObstacle(t *testing.T) {
	const noindex = "M2.index.noindex"
	intended := visibility.Finding{Cause: visibility.Cause{Intended: "Paid"}}
	site := &visibility.Site{
		Pages: []*visibility.Page{
			page(),
			page(fact(inventory.Noindex), found(noindex, visibility.Finding{}), disallowed("Bingbot")),
			page(fact(inventory.Noindex), found(noindex, intended)),
			page(response("")),
		},
		Groups: []visibility.Group{
			{Page: 0, URLs: 1000, Served: map[string]int{"Bingbot": 7}},
			{Page: 1, URLs: 100}, {Page: 2, URLs: 10}, {Page: 3, URLs: 1},
		},
		HasLogs: true,
	}
	s := site.Summary()
	bing := s.Engines[slices.IndexFunc(s.Engines, func(f visibility.Funnel) bool { return f.Engine == "bing" })]
	got := fmt.Sprint(s.Open, s.Lost, s.Accepted, s.Unchecked, " |")
	for _, stage := range bing.Stages {
		got += fmt.Sprint(" ", stage.Pages)
	}
	got += fmt.Sprint(" ", *bing.Fetched, " |")
	for _, loss := range s.Losses {
		got += fmt.Sprintf(" %s:%dx%d", loss.Step, loss.Pages, len(loss.Engines))
	}
	if want := "1000 100 10 1 | 1011 1010 1010 1000 1000 7 | index:100x11 allowed:100x2"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestARefusalInTheLogsKeepsTheIssueThatExplainsIt(t *testing.T) {
	const rule = "M14.access.ai_bot_challenged"
	engine, _ := bots.LookupEngine("chatgpt")
	p := page(found(rule, visibility.Finding{Agent: engine.Crawler, Inferred: true}))
	if got := p.Answer(engine, visibility.RefusedVisit).Deciding(); got.Rule != rule || got.Basis != visibility.Measured {
		t.Errorf("got %+v", got)
	}
}
