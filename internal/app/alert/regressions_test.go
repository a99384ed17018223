package alert

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/zeebo/xxh3"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/boundaryrules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/builtin"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/fetchrules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/pagerules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/proberules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/robotsrules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/sitemaprules"
	"github.com/crawlsight/crawlsight/internal/app/diff"
	"github.com/crawlsight/crawlsight/internal/store"
	"github.com/crawlsight/crawlsight/pkg/bots"
	"github.com/crawlsight/crawlsight/pkg/finding"
)

// A changeEdit makes a change differ from a new issue on five old pages.
type changeEdit func(*diff.Change)

func changeOf(rule *rules.Rule, edits ...changeEdit) diff.Change {
	c := diff.Change{Kind: diff.New, ID: rule.ID, Pages: 5}
	c.Finding = &diff.FindingChange{Cause: "cause", Grade: rule.Grade, Subject: rules.PageSubject}
	for _, edit := range edits {
		edit(&c)
	}
	return c
}

func widened(c *diff.Change) { c.Finding.Widened = true }

func onStartPage(c *diff.Change) { c.Finding.OnStartPage = true }

func intended(c *diff.Change) { c.Finding.Intended = true }

func byRobots(c *diff.Change) { c.Finding.ByRobots = true }

func warning(c *diff.Change) { c.Finding.Status = finding.Warn }

func knownIssue(c *diff.Change) { c.Finding.PagesBefore = 1 }

func onNewURLs(c *diff.Change) { c.Finding.NewURLs = c.Pages }

func ofKind(kind diff.Kind) changeEdit { return func(c *diff.Change) { c.Kind = kind } }

func forAgent(token string) changeEdit { return func(c *diff.Change) { c.Finding.Agent = token } }

func withCause(cause string) changeEdit { return func(c *diff.Change) { c.Finding.Cause = cause } }

// scoredRun returns a run that read all of its pages.
func scoredRun(pages int) *report.Report {
	r := &report.Report{Run: report.Run{ID: "run-1", State: report.Done, Pages: uint64(pages)}}
	r.Scores.Search.Value = new(90.0)
	r.Scores.Search.Pages = pages
	r.Access = []report.Access{{Bot: "OAI-SearchBot", Class: bots.Retrieval}, {Bot: "GPTBot", Class: bots.Training}}
	return r
}

func TestWhichChangesRaiseAnAlert(t *testing.T) {
	noindex := pagerules.Noindex
	disallowed := robotsrules.CitationBlocked
	challenged := proberules.AIBotChallenged
	searchBot := forAgent("OAI-SearchBot")
	for want, changes := range map[Kind]map[string]diff.Change{
		EligibilityLost: {
			"noindex on a template":            changeOf(noindex, widened),
			"noindex on the start page":        changeOf(noindex, onStartPage),
			"noindex that has returned":        changeOf(noindex, widened, ofKind(diff.Returned)),
			"a new line that blocks Googlebot": changeOf(robotsrules.BlocksGooglebot, byRobots),
		},
		CitationBotBlocked: {
			"a known block on more old pages": changeOf(disallowed, knownIssue),
			"a first block, on new URLs":      changeOf(disallowed, onNewURLs),
		},
		CitationBotChallenged: {
			"a first challenge":              changeOf(challenged, searchBot),
			"a known challenge that spreads": changeOf(challenged, searchBot, knownIssue, widened),
		},
		PrivateExposed: {
			"another private URL is served": changeOf(boundaryrules.PrivateServed, knownIssue, onNewURLs),
			"a first private URL is listed": changeOf(boundaryrules.PrivateListed, onNewURLs),
		},
		SitemapEmptied: {
			"the sitemaps list nothing": {Kind: diff.Emptied},
			"an old sitemap is down":    changeOf(sitemaprules.SitemapUnreachable),
		},
		"": {
			"noindex on a few pages":             changeOf(noindex),
			"intended noindex":                   changeOf(noindex, widened, intended),
			"noindex that is fixed":              changeOf(noindex, widened, ofKind(diff.Fixed)),
			"noindex for another cause":          changeOf(noindex, widened, ofKind(diff.Changed)),
			"noindex that was not compared":      changeOf(noindex, widened, ofKind(diff.OnlyAfter)),
			"broken links":                       changeOf(fetchrules.NotFound, widened, warning),
			"a rule that does not disqualify":    changeOf(fetchrules.SlowResponse, widened),
			"Googlebot blocked on new URLs":      changeOf(robotsrules.BlocksGooglebot, byRobots, onNewURLs),
			"a known block on new URLs":          changeOf(disallowed, knownIssue, onNewURLs),
			"a challenge for a training crawler": changeOf(challenged, forAgent("GPTBot")),
			"a known challenge on more pages":    changeOf(challenged, searchBot, knownIssue),
			"another private URL is listed":      changeOf(boundaryrules.PrivateListed, knownIssue, onNewURLs),
			"a new sitemap is down":              changeOf(sitemaprules.SitemapUnreachable, onNewURLs),
			"a crawler lost access":              {Kind: diff.Lost, ID: "GPTBot", Access: &diff.AccessChange{}},
		},
	} {
		for name, change := range changes {
			if got := (runContext{Report: scoredRun(10)}).kindOf(change); got != want {
				t.Errorf("%s: got %q, want %q", name, got, want)
			}
		}
	}
}

func TestARegressionThatFillsNoSectionAlertsOnceItsEstimateHasRisen(t *testing.T) {
	withEstimate := func(low, high int) *report.Report {
		r := scoredRun(1000)
		group := report.SiteGroup{ID: pagerules.Noindex.ID, Status: finding.Fail}
		group.Estimate = report.Estimate{Value: (low + high) / 2, Low: low, High: high}
		r.Status = &report.Status{Known: 20_000, Groups: []report.SiteGroup{group}}
		return r
	}
	inOneYear := func(c *diff.Change) { c.Finding.SpreadInYear = true }
	for name, c := range map[string]struct {
		before, after *report.Report
		change        diff.Change
		want          Kind
	}{
		"one year": {
			withEstimate(10, 90), withEstimate(700, 1300), changeOf(pagerules.Noindex), EligibilityLost,
		},
		"a further year": {
			withEstimate(700, 1300), withEstimate(1100, 1900), changeOf(pagerules.Noindex, inOneYear), EligibilityLost,
		},
		"the night after":       {withEstimate(700, 1300), withEstimate(900, 1500), changeOf(pagerules.Noindex), ""},
		"a few pages":           {withEstimate(10, 10), withEstimate(110, 110), changeOf(pagerules.Noindex), ""},
		"only on new addresses": {withEstimate(0, 0), withEstimate(700, 700), changeOf(pagerules.Noindex, onNewURLs), ""},
	} {
		if got := (runContext{Report: c.after, previous: c.before}).kindOf(c.change); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestOnlyAFindingThatCountsTowardAScoreExplainsItsFall(t *testing.T) {
	for _, c := range []struct {
		rule, score string
		alerts      int
	}{
		{"M17.sitemap.listed_redirect", "search", 1},
		{"M17.sitemap.listed_redirect", "ai", 0},
		{"M10.links.broken", "search", 0},
		{"M1.fetch.not_found", "ai", 1},
	} {
		fall := diff.Change{Kind: diff.Score, ID: c.score, Score: &diff.Values{Before: new(100.0), After: new(80.0)}}
		changes := []diff.Change{fall, changeOf(builtin.Rules().Lookup(c.rule))}
		b := &builder{runContext: runContext{Report: scoredRun(10), changes: changes}}
		if b.addScoreDrop(5); len(b.alerts) != c.alerts {
			t.Errorf("%s and a fall of %s raise %d alerts", c.rule, c.score, len(b.alerts))
		}
	}
}

func TestAnOlderRunAddsOnlyIssuesThatHaveNoAlertYet(t *testing.T) {
	rc := runContext{Report: scoredRun(10), changes: []diff.Change{changeOf(pagerules.Noindex, widened)}}
	isNews := rc.withoutAlerted(func(diff.Change) bool { return true })
	if isNews(changeOf(pagerules.Noindex)) {
		t.Error("the same issue is reported twice")
	}
	if !isNews(changeOf(pagerules.Noindex, withCause("another"))) {
		t.Error("an issue with another cause is lost")
	}
}

func TestHowChangesAreGroupedIntoAlerts(t *testing.T) {
	failed := &report.Report{Run: report.Run{ID: "run-1", State: report.Failed, Error: "no route"}}
	blocked := scoredRun(10)
	blocked.Groups = []report.Group{{ID: fetchrules.Blocked.ID, Pages: 6}}
	robotsDown := scoredRun(10)
	robotsDown.Groups = []report.Group{{ID: robotsrules.RobotsUnreachable.ID, Pages: 1}}

	edit := []diff.Change{{Kind: diff.Robots, Robots: &diff.RobotsChange{}}}
	outage := []diff.Change{{Kind: diff.Robots, Robots: &diff.RobotsChange{Down: true}}}
	fall := func(points float64) diff.Change {
		values := &diff.Values{Before: new(100.0), After: new(100 - points)}
		return diff.Change{Kind: diff.Score, ID: "search", Score: values}
	}
	list := func(changes ...diff.Change) []diff.Change { return changes }
	fewPages := changeOf(pagerules.Noindex)
	template := changeOf(pagerules.Noindex, widened)

	for name, c := range map[string]struct {
		// The run and the previous run default to scored runs of ten pages.
		context runContext
		// want holds "topic [kinds]" for each alert.
		want []string
	}{
		"no change":            {},
		"a failed run":         {runContext{Report: failed}, []string{"run [run_failed]"}},
		"a second failed run":  {runContext{Report: failed, failedBefore: true}, nil},
		"a site that moved":    {runContext{moved: true, changes: list(template)}, []string{"run [run_failed]"}},
		"a blocked run":        {runContext{Report: blocked}, []string{"run [run_failed]"}},
		"a second blocked run": {runContext{Report: blocked, previous: blocked}, nil},
		"a robots.txt outage":  {runContext{Report: robotsDown, robots: outage}, []string{"down [robots_down]"}},
		"an outage of a file that applies to no page": {runContext{robots: outage}, nil},
		"an edit with its consequences": {
			runContext{robots: edit, changes: list(changeOf(robotsrules.CitationBlocked, byRobots), fall(20))},
			[]string{"edit [citation_bot_blocked robots_changed score_drop]"},
		},
		"two causes": {
			runContext{changes: list(template, template, changeOf(pagerules.Noindex, widened, withCause("other")))},
			[]string{"cause [eligibility_lost]", "other [eligibility_lost]"},
		},
		"a kind as the topic": {
			runContext{changes: list(changeOf(boundaryrules.PrivateServed))},
			[]string{"private_exposed [private_exposed]"},
		},
		"a drop at the threshold":     {runContext{changes: list(fewPages, fall(5))}, []string{"scores [score_drop]"}},
		"a smaller drop":              {runContext{changes: list(fewPages, fall(4.9))}, nil},
		"a drop without a regression": {runContext{changes: list(fall(20))}, nil},
		"a drop that the regressions are too small to explain": {
			runContext{Report: scoredRun(1000), changes: list(fewPages, fall(20))},
			nil,
		},
		"a drop beside an unrelated edit": {
			runContext{robots: edit, changes: list(fewPages, fall(20))},
			[]string{"edit [robots_changed]", "scores [score_drop]"},
		},
	} {
		rc := c.context
		rc.Report = cmp.Or(rc.Report, scoredRun(10))
		rc.previous = cmp.Or(rc.previous, scoredRun(10))
		var got, want []string
		for _, a := range rc.regressions(5) {
			got = append(got, fmt.Sprint(a.ID, " ", a.Kinds))
		}
		// The id is spelled out here, because stored alerts and receivers depend on it.
		for _, line := range c.want {
			topic, kinds, _ := strings.Cut(line, " ")
			want = append(want, fmt.Sprintf("alert_%016x %s", xxh3.HashString("run-1 "+topic), kinds))
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q, which is %q", name, got, want, c.want)
		}
	}
}

func TestWhichOlderRobotsTxtAFileIsComparedWith(t *testing.T) {
	for _, c := range []struct {
		older, now string
		want       bool
	}{
		{"read", "server_error", true},
		{"missing", "read", true},
		{"hidden", "read", false},
		{"hidden", "server_error", false},
		{"server_error", "hidden", true},
		{"server_error", "server_error", true},
	} {
		if got := isBaselineFor(store.RobotsFile{State: c.older}, store.RobotsFile{State: c.now}); got != c.want {
			t.Errorf("%s, then %s: got %t", c.older, c.now, got)
		}
	}
}

func TestATitleDoesNotGiveASamplesCountAsATotal(t *testing.T) {
	sampled := changeOf(pagerules.Noindex, widened)
	sampled.Finding.Sampled = true
	title := runContext{Report: scoredRun(10)}.titleOf(&Alert{Kind: EligibilityLost, Changes: []diff.Change{sampled}})
	if !strings.HasPrefix(title, "5 checked pages lost eligibility") {
		t.Errorf("the title is %q", title)
	}
}
