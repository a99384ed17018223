package logjoin_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/proberules"
	"github.com/crawlsight/crawlsight/internal/model/traffic"
	"github.com/crawlsight/crawlsight/pkg/finding"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

func TestOnlyAJoinWithARunAndLogsIsStored(t *testing.T) {
	scored := &report.Report{Run: run("run", runStart)}
	log := []request{get(-1, 3, "Googlebot", "/a", 429)}

	if s := (&site{}); s.join(t, scored) != nil || s.saved != nil {
		t.Error("a site without logs has a result")
	}
	s := &site{log: log}
	if got := s.join(t, &report.Report{Run: report.Run{Site: origin}}); len(got.Groups) != 1 || s.saved != nil {
		t.Errorf("without a run: got %+v, and stored %+v", got.Groups, s.saved)
	}
	s = &site{log: log, expect: []*pb.Expectation{{Rule: "M14.logs.throttled", Url: "/a", Reason: "a slow page"}}}
	got := s.join(t, scored)
	if s.saved != got || len(s.rows) != 1 || got.Group(s.rows[0].Cause, "a slow page") == nil {
		t.Errorf("with a run: got %+v, and stored the rows %+v", got.Groups, s.rows)
	}
}

func TestWhichRunsGiveThePages(t *testing.T) {
	scored := func(id string, atHour int) *report.Report { return &report.Report{Run: run(id, hour(atHour))} }
	outage := func(id string, atHour int) *report.Report {
		r := scored(id, atHour)
		r.Scores.Search.Unread = 100
		return r
	}
	// The logs end an hour before the latest run, so the baseline must be over 49 hours old.
	for _, c := range []struct {
		runs                  []*report.Report
		wantRun, wantBaseline string
	}{
		{[]*report.Report{scored("a", 0)}, "a", "a"},
		{[]*report.Report{scored("c", 0), scored("b", -24), scored("a", -48)}, "c", "a"},
		{[]*report.Report{scored("d", 0), scored("c", -48), scored("b", -72), scored("a", -96)}, "d", "b"},
		{[]*report.Report{outage("d", 0), outage("c", -72), scored("b", -96), scored("a", -120)}, "b", "a"},
		{[]*report.Report{outage("b", 0), outage("a", -24)}, "b", "a"},
	} {
		s := &site{log: []request{get(-1, 1, "Googlebot", "/", 200)}, earlier: c.runs[1:]}
		s.join(t, c.runs[0])
		if s.query.RunID != c.wantRun || s.query.BaselineRunID != c.wantBaseline {
			t.Errorf("got %s and %s, want %s and %s", s.query.RunID, s.query.BaselineRunID, c.wantRun, c.wantBaseline)
		}
	}
}

func TestTheDelayOfFirstFetches(t *testing.T) {
	s := &site{
		log: []request{
			get(-47, 1, "Googlebot", "/1", 200),
			get(-46, 1, "Googlebot", "/1", 200),
			get(-45, 1, "Googlebot", "/2", 200),
		},
		logged: since(-100),
		pages:  pages{"/1": published(-50), "/2": published(-50), "/3": published(-50)},
	}
	got := s.join(t, &report.Report{Run: run("run", runStart)}).Visitor("Googlebot").FirstFetch
	const oneHour = int64(time.Hour / time.Second)
	want := traffic.FirstFetch{Published: 3, Fetched: 2, Median: 3 * oneHour, P90: 5 * oneHour, Due: 3, Late: 1}
	if got == nil || *got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestLogsConfirmOrRefuteABlockedProbe(t *testing.T) {
	const cause = "the cause"
	got := func(atHour int, count uint64, status int) request { return get(atHour, count, "GPTBot", "/a", status) }
	for _, c := range []struct {
		name, want  string
		probeStatus uint16
		log         []request
	}{
		{"blocked", traffic.Confirmed, 403, []request{got(-2, 1, 200), got(-1, 5, 429)}},
		{"on and off", traffic.Confirmed, 403, []request{got(-2, 1, 403), got(-1, 1, 200)}},
		{"the probe's own status", traffic.Confirmed, 302, []request{got(-1, 1, 302)}},
		{"served since", traffic.Refuted, 403, []request{got(-90, 1, 403), got(-1, 1, 200)}},
		{"one stray block", traffic.Refuted, 403, []request{got(-2, 1, 403), got(-1, 50, 200)}},
		{"blocked too long ago", traffic.Open, 403, []request{got(-200, 1, 403)}},
		{"served too long ago", traffic.Open, 403, []request{got(-90, 1, 200)}},
		{"redirected", traffic.Open, 403, []request{got(-1, 1, 302)}},
		{"a challenge that returns 200", traffic.Open, 200, []request{got(-1, 1, 200)}},
		{"another page", traffic.Open, 403, []request{get(-1, 1, "GPTBot", "/b", 200)}},
	} {
		s := &site{
			log:    c.log,
			pages:  pages{"/a": {Audited: true, Status: 200, Causes: []string{cause}}, "/b": listed},
			probed: []traffic.ProbeIssue{{Cause: cause, Bot: "GPTBot", Statuses: []uint16{c.probeStatus}}},
		}
		blocked := report.Group{ID: proberules.BlockRuleIDs()[0], Scope: finding.Page}
		blocked.Example.Cause = cause
		evidence := s.join(t, &report.Report{Run: run("run", runStart), Groups: []report.Group{blocked}}).RefusalEvidence
		if len(evidence) != 1 || evidence[0].Verdict != c.want {
			t.Errorf("%s: got %+v, want %s", c.name, evidence, c.want)
		}
	}
}

func TestRequestsFromBeforeABlockDoNotRefuteIt(t *testing.T) {
	const cause = "the cause"
	blocked := report.Group{ID: proberules.BlockRuleIDs()[0], Scope: finding.Page}
	blocked.Example.Cause = cause
	for _, c := range []struct {
		name, want string
		refused    []string
		since      time.Time
	}{
		{"nothing since", traffic.Refuted, nil, time.Time{}},
		{"a block that is older", traffic.Refuted, nil, runStart.Add(-72 * time.Hour)},
		{"a block that is newer", traffic.Open, nil, runStart},
		{"one refusal since", traffic.Open, []string{"/1"}, time.Time{}},
		{"one refusal since, on another page", traffic.Open, []string{"/other"}, time.Time{}},
		{"only refusals since", traffic.Confirmed, []string{"/1", "/2", "/3"}, time.Time{}},
	} {
		s := &site{
			pages:  pages{"/other": listed},
			probed: []traffic.ProbeIssue{{Cause: cause, Bot: "GPTBot", Statuses: []uint16{403}, Since: c.since}},
		}
		for n := range 40 {
			path := fmt.Sprint("/", n)
			s.pages[path] = traffic.Page{Audited: true, Status: 200, Causes: []string{cause}}
			s.log = append(s.log, get(-10, 1, "GPTBot", path, 200))
		}
		for _, path := range c.refused {
			s.log = append(s.log, get(-1, 1, "GPTBot", path, 403))
		}
		evidence := s.join(t, &report.Report{Run: run("run", runStart), Groups: []report.Group{blocked}}).RefusalEvidence
		if len(evidence) != 1 || evidence[0].Verdict != c.want {
			t.Errorf("%s: got %+v, want %s", c.name, evidence, c.want)
		}
	}
}
