package test

import (
	"encoding/csv"
	"fmt"
	"strings"
	"testing"

	"github.com/crawlsight/crawlsight/internal/app/diff"
	"github.com/crawlsight/crawlsight/internal/testenv/storedrun"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

const (
	newsroom  = storedrun.Newsroom
	articles  = storedrun.Articles
	noindex   = storedrun.Noindex
	nosnippet = storedrun.Nosnippet
)

var robotsTxt = storedrun.RobotsTxt

func (u *user) diff(args ...string) diff.Diff {
	u.t.Helper()
	return decode[diff.Diff](u.t, u.run(append([]string{"diff", "--format", "json"}, args...)...))
}

// summarizeChanges writes each row of a diff as "kind id pages".
func summarizeChanges(changes []diff.Change) (rows []string) {
	for _, chapter := range diff.Chapters(changes) {
		for _, row := range chapter.Rows {
			rows = append(rows, fmt.Sprint(row.Kind, " ", row.ID, " ", row.Pages))
		}
	}
	return rows
}

// Package diff has the other cases, in process.
func TestADiffListsWhatOnlyOneRunMeasuredApart(t *testing.T) {
	u, s := newOperator(t), newSite(t, newsroom+articles+robotsTxt("User-agent: OurBot", "Disallow: /"))
	u.write("bots.yaml", "version: ours\ncrawlers: [{token: OurBot, operator: Us, class: retrieval, obeys: always}]")
	u.runHistory().add(s)
	u.audit(s.URL, "--bots", "bots.yaml")
	d := u.diff()
	equal(t, "uncompared", summarizeChanges(d.Uncompared), "only_after M14.citation_bots.blocked 7")
	if len(d.Changes) > 0 {
		t.Errorf("got changes: %+v", d.Changes)
	}
}

func TestAnIssueThatComesBackHasReturnedAndKeepsItsDate(t *testing.T) {
	const broken = newsroom + articles + "-- /news/{1..2}" + nosnippet
	u, s := newOperator(t), newSite(t, broken+"-- /news/5 404\n")
	history := u.runHistory()
	first := history.add(s)
	u.fails(2, "no scored run before", "diff")
	s.Become(newsroom + articles)
	second := history.add(s)
	s.Become(broken + "-- /news/6 404\n" + robotsTxt("User-agent: *", "Disallow: /cart"))
	third := history.add(s)
	history.add(newSite(t, "")) // the latest run is another site's

	d := u.diff(s.URL)
	equal(t, "changes", summarizeChanges(d.Changes),
		"returned M14.ai_eligibility.nosnippet 2", "new M1.fetch.not_found 1", "returned M10.links.broken 1",
		"robots robots.txt 0")
	equal(t, "the earlier run", []string{d.Before.ID}, second.Run.ID)
	returned, added := d.Changes[0].Finding, d.Changes[1].Finding
	if !returned.FirstSeen.Equal(first.Run.StartedAt) || !added.FirstSeen.Equal(third.Run.StartedAt) {
		t.Errorf("first seen at %s and %s", returned.FirstSeen, added.FirstSeen)
	}
	equal(t, "the evidence", []string{returned.Example.Evidence.Snippet}, "X-Robots-Tag: nosnippet")
	scores := d.Changes[len(d.Changes)-1]
	if scores.ID != "ai" || *scores.Score.Before != 100 || *scores.Score.After != *third.Scores.AI.Value {
		t.Errorf("the last change is %+v", scores)
	}
	contains(t, u.run("diff", third.Run.ID, first.Run.ID), "the changes read backwards")
	contains(t, u.run("diff", third.Run.ID),
		"New problems", "returned, first seen", "1 + User-agent: * 2 + Disallow: /cart")
	contains(t, u.run("diff", first.Run.ID, second.Run.ID, "--format", "markdown"),
		"## Fixed", "`2 pages (articles in /news/)`")

	rows := must(csv.NewReader(strings.NewReader(u.run("diff", third.Run.ID, "--format", "csv"))).ReadAll())
	var pages []string
	for _, row := range rows[1:] {
		if !strings.HasPrefix(row[1], "M17") {
			pages = append(pages, row[0]+" "+strings.TrimPrefix(row[2], s.URL))
		}
	}
	equal(t, "changed pages", pages, "returned /", "returned /news/1", "returned /news/2", "new /news/6")
}

// gate runs a command, and returns its exit status and its error message.
func (u *user) gate(args ...string) string {
	u.t.Helper()
	p := u.start(args...)
	status := p.exitStatus()
	if p.stdout.String() == "" {
		u.t.Errorf("%q printed no result: %s", args, &p.stderr)
	}
	_, reasons, _ := strings.Cut(p.stderr.String(), "crawlsight: ")
	return strings.TrimSpace(fmt.Sprint(status, " ", reasons))
}

func TestGates(t *testing.T) {
	const production = newsroom + articles + "-- /news/1" + nosnippet + "-- /gone 404\n"
	u, live := newOperator(t), newSite(t, production)
	history := u.runHistory()
	baseline := history.add(live).Run.ID
	same, worse := newSite(t, production), newSite(t, production+"-- /news/2"+nosnippet+"-- /typo 404\n")
	hidden, forbidden := newSite(t, "-- /robots.txt 403\n"), newSite(t, "-- / 403\n")
	expectGates := func(cases [][2]string) {
		t.Helper()
		for _, c := range cases {
			if got := u.gate(strings.Fields(c[0])...); !strings.HasPrefix(got, c[1]) {
				t.Errorf("%s: got %q, want %q", c[0], got, c[1])
			}
		}
	}
	expectGates([][2]string{
		{"report --fail-on 5", "0"},
		{"report --fail-on 4", "1 the gate failed: M14.ai_eligibility.nosnippet (fail 4, 1 page)"},
		{
			"report --fail-on warn --format json",
			"1 the gate failed: M14.ai_eligibility.nosnippet (fail 4, 1 page); M1.fetch.not_found (warn 2, 1 page)",
		},
		{"report --min-score search=100", "0"},
		{"report --min-score 99.5", "1 the gate failed: AI visibility is 90.0, and must be at least 99.5"},
		{"report --fail-on 4 --baseline previous", "1 the gate failed: M14.ai_eligibility.nosnippet"},
	})
	expectGates([][2]string{
		{"report " + history.add(same).Run.ID + " --fail-on warn --baseline " + baseline, "0"},
		{
			"audit " + worse.URL + " --fail-on 2 --baseline " + baseline,
			"1 the gate failed: M14.ai_eligibility.nosnippet (fail 4, new on 1 page); " +
				"M1.fetch.not_found (warn 2, new on 1 page)",
		},
	})
	history.add(worse, func(s *pb.Settings) {
		s.Expect = []*pb.Expectation{{Rule: "M14.ai_eligibility.nosnippet", Reason: "paywall"}}
	})
	expectGates([][2]string{
		{"report --fail-on fail", "0"},
		{"diff --fail-on 1", "0"},
	})
	expectGates([][2]string{
		{"report " + history.add(hidden).Run.ID + " --fail-on 5", "1 the gate failed: robots.txt could not be read"},
		{
			"report " + history.add(forbidden).Run.ID + " --fail-on 5 --min-score 1",
			"1 the gate failed: 100% of the pages went unread, and --max-unread is 10%; " +
				"no page could be read; Search access is unscored",
		},
		{"check " + live.URL + "/news/1 --fail-on 4", "1 the gate failed: M14.ai_eligibility.nosnippet (fail 4)"},
		{"check " + live.URL + "/news/2 --fail-on warn", "0"},
		{"check " + forbidden.URL + " --fail-on 5", "1 the gate failed: M1.fetch.refused (not measured)"},
		{
			"robots " + u.write("r.txt", "User-agent: *\nDisallow: /") + " --fail-on 5",
			"1 the gate failed: M1.robots.blocks_googlebot (fail 5)",
		},
	})
}

func TestABaselineExcusesNothingThatItNeverHad(t *testing.T) {
	u, s := newOperator(t), newSite(t, newsroom+articles+"-- /news/6"+nosnippet)
	history := u.runHistory()
	homeOnly := history.add(s, homePageOnly)
	if problems(homeOnly) != nil {
		t.Fatal("the one-page audit has found the fault")
	}
	history.add(s)
	contains(t, u.gate("report", "--fail-on", "4", "--baseline", homeOnly.Run.ID),
		"1 the gate failed: M14.ai_eligibility.nosnippet")
	list := u.audit(s.URL, "--urls", u.write("list.txt", "/news/6"))
	u.fails(2, "--baseline is the run that is being checked", "report", "--fail-on", "4", "--baseline", list.Run.ID)
	s.Become(newsroom + "-- /news/{1..6}" + nosnippet)
	history.add(s)
	contains(t, u.gate("report", "--fail-on", "4", "--baseline", list.Run.ID),
		"1 the gate failed: M14.ai_eligibility.nosnippet (fail 5, on 5 pages that the baseline did not measure)")
}

func TestAnOldFaultThatComesBackWithinTheBudgetPassesTheGate(t *testing.T) {
	u, s := newOperator(t), newSite(t, newsroom+"-- /news/{1..6}"+nosnippet)
	history := u.runHistory()
	history.add(s)
	history.add(s, homePageOnly)
	history.add(s)
	equal(t, "the gate", []string{u.gate("report", "--fail-on", "4", "--baseline", "previous")}, "0")
}
