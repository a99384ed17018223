package test

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/app/diff"
	"github.com/crawlsight/crawlsight/internal/testenv/testlog"
	"github.com/crawlsight/crawlsight/internal/testenv/testsite"
)

const listedStories = `-- /robots.txt
Sitemap: ~/s.txt
-- /s.txt
~/news/{1..40}
`

func TestAMostlyUnreadRunIsShownAsPartialAndFailsTheGate(t *testing.T) {
	u := newOperator(t)
	s := newSite(t, listedStories+"-- /news/{1..40}")
	file := u.write("sites.yaml", "host_pause: 0s\nsites: [{url: '"+s.URL+"', name: courier}]")
	u.runHistory().add(s, sweptAs("courier"))
	s.Become(listedStories + "-- /news/{1..9}\n-- /news/{10..40} | X-Hang-Up: yes")

	const share = "75.7% unread"
	contains(t, u.run("sweep", file), "100.0 partial, "+share, "Most of the site could not be read")
	for _, command := range []string{
		"report",
		"report --format markdown",
		"report --format html",
		"runs",
		"diff",
		"diff --format markdown",
	} {
		contains(t, u.run(strings.Fields(command)...), "artial, "+share)
	}
	contains(t, u.run("report", "--format", "sarif"), `"partial":true`, `"unreadPercent":75.7`)
	equal(t, "scores", u.sql("SELECT unread, count() FROM scores GROUP BY ALL ORDER BY ALL"), "0 2", "75.7 2")
	d := u.serve(file, "--no-workers")
	latest := u.sql("SELECT argMax(run_id, started_at) FROM runs")[0]
	for _, path := range []string{"/", "/site?name=courier", "/runs/" + latest, "/runs/" + latest + "/changes"} {
		contains(t, d.call(call{path: path}), "Partial, "+share)
	}

	for gate, want := range map[string]int{
		"report --min-score 90":                              1,
		"report --fail-on 5":                                 1,
		"diff --fail-on 5":                                   1,
		"report --max-unread 75":                             1,
		"report --min-score 90 --fail-on 5 --max-unread 80%": 0,
	} {
		p := u.start(strings.Fields(gate)...)
		if p.exitStatus() != want || want == 1 && !strings.Contains(p.stderr.String(), "75.7% of the pages went unread") {
			t.Errorf("%s exited with %d: %s", gate, p.exitStatus(), &p.stderr)
		}
	}
}

// Package cigate has the other cases of unread pages, in process.
func TestPagesPastTheDeadlineCountAsUnread(t *testing.T) {
	u := newOperator(t)
	s := newSite(t, listedStories+"-- /news/{1..40} | X-Wait: 1s")
	config := u.write("config.yaml", "deadline: 4s\nconcurrency: 1\nmax_pages: 100")
	p := u.start("audit", s.URL, "--min-score", "search=80", "--config", config)
	if p.exitStatus() != 1 || !strings.Contains(p.stderr.String(), "went unread") {
		t.Errorf("it exited with %d: %s", p.exitStatus(), &p.stderr)
	}
}

func TestTheAlertForASweepThatRanOutOfTimeNamesTheDeadline(t *testing.T) {
	u := newOperator(t)
	s := newSite(t, listedStories+"-- /news/{1..40} | X-Wait: 1s")
	alerts := u.night(u.write("sites.yaml", "deadline: 10s\nconcurrency: 1\nsites: ["+s.URL+"]"))
	contains(t, strings.Join(alerts, "\n"), "The deadline passed before most")
}

func TestABlockedSitemapFailsTheGate(t *testing.T) {
	u := newOperator(t)
	s := newSite(t, `-- /robots.txt
Sitemap: ~/s.txt
-- /s.txt 403`)
	u.runHistory().add(s)
	p := u.start("report", "--min-score", "90")
	if p.exitStatus() != 1 || !strings.Contains(p.stderr.String(), "1 of 1 sitemap could not be read") {
		t.Errorf("it exited with %d: %s", p.exitStatus(), &p.stderr)
	}
}

// Each URL is down for longer than its three quick attempts take, counted from its first request.
func TestTransientFailuresAreRetriedLater(t *testing.T) {
	u := newOperator(t)
	s := newSite(t, listedStories+`-- /news/{1..40}
-- /found-late
-- /broken 500
-- /news/3
{{article}}`+testsite.Links("/found-late", "/broken")+"-- /")
	u.env = append(u.env, "CRAWLSIGHT_RETRY_FOR=7s")
	hangUp := func(http.ResponseWriter) { panic(http.ErrAbortHandler) }
	badGateway := func(w http.ResponseWriter) { w.WriteHeader(http.StatusBadGateway) }
	for path, fail := range map[string]func(http.ResponseWriter){
		"/robots.txt": hangUp,
		"/s.txt":      badGateway,
		"/news/3":     hangUp,
		"/news/4":     badGateway,
	} {
		serve := s.Handler(path)
		since := sync.OnceValue(time.Now)
		s.Handle(path, func(w http.ResponseWriter, r *http.Request) {
			if time.Since(since()) < 2*time.Second {
				fail(w)
				return
			}
			serve(w, r)
		})
	}
	r := u.audit(s.URL)
	equal(t, "problems", problems(r), "M1.fetch.server_error fail 3 page 1", "M17.sitemap.unlisted warn 1 page 1")
	equal(t, "pages", u.sql("SELECT status, count() FROM pages GROUP BY ALL ORDER BY ALL"), "200 42", "500 1")
	if n := len(s.Requests("/broken")); n != 6 {
		t.Errorf("the broken page was requested %d times", n)
	}
}

func TestAConsentHostIsNotAuditedInTheSitesPlace(t *testing.T) {
	for name, tt := range map[string]struct{ site, finding string }{
		"with a sitemap": {listedStories, "M1.fetch.funnelled"},
		"without":        {"-- /robots.txt", "M1.fetch.interstitial"},
	} {
		t.Run(name, func(t *testing.T) {
			u := newOperator(t)
			s := newSite(t, tt.site)
			consent := newSite(t, "-- /consent\n-- /privacy")
			toConsent := func(w http.ResponseWriter, r *http.Request) {
				http.Redirect(w, r, consent.URL+"/consent?callback="+url.QueryEscape(s.URL+r.RequestURI), http.StatusFound)
			}
			s.Handle("/", toConsent)
			s.Handle("/news/*", toConsent)
			p := u.start("audit", s.URL, "--format", "json", "--min-score", "90", "--allow-private", "127.0.0.1")
			status := p.exitStatus()
			r := decode[report.Report](t, p.stdout.String())
			isConsentFinding := func(g report.Group) bool {
				return g.ID == tt.finding && strings.Contains(g.Example.Evidence.Observed, consent.URL+"/consent")
			}
			if status != 1 || r.Run.Site != s.URL || !slices.ContainsFunc(r.Groups, isConsentFinding) {
				t.Errorf("it exited with %d, for %s: %v", status, r.Run.Site, problems(r))
			}
			check := u.start("check", s.URL, "--fail-on", "5", "--allow-private", "127.0.0.1")
			if check.exitStatus() != 1 || len(consent.Requests("/")) > 0 {
				t.Errorf("check exited with %d, and the consent host saw %v", check.exitStatus(), consent.Requests("/"))
			}
		})
	}
}

func TestAMovedDomainAndALocaleAreFollowed(t *testing.T) {
	u := newOperator(t)
	now := newSite(t, "-- / 302 | Location: /en/\n-- /en/")
	old := newSite(t, "-- / 301 | Location: "+now.URL+"/")
	equal(t, "the start", []string{u.audit(old.URL, "--allow-private", "127.0.0.1").Run.StartURL}, now.URL+"/en/")
}

func TestDefaultProbesCoverTheMajorEnginesWithinTheirBudget(t *testing.T) {
	var pages strings.Builder
	for _, section := range strings.Fields("arts books cars drink earth film games health ideas jobs kids life") {
		fmt.Fprintf(&pages, "-- /%s/{1..5}\n", section)
	}
	u := newOperator(t)
	s := newSite(t, pages.String())
	history := u.runHistory()
	r := history.add(s, sampledProbes)
	probes := len(s.Requests("/")) - len(s.Requests("/robots.txt")) - len(s.Requests("/sitemap")) - int(r.Run.Pages)
	if probes > 300 {
		t.Errorf("the probes took %d requests", probes)
	}

	s.Become("-- /news/{1..6} 403 | Cf-Mitigated: challenge | X-For: bingbot|PerplexityBot|Applebot")
	var refused []string
	r = history.add(s, sampledProbes)
	for _, agent := range r.Probing.Agents {
		if agent.Refused > 0 {
			refused = append(refused, agent.Bot)
		}
	}
	equal(t, "refused", refused, "Bingbot", "Applebot", "PerplexityBot")
	contains(t, fmt.Sprint(r.Sections().Problems), "Bingbot", "PerplexityBot")
}

func TestUnavailableAfterAppliesOnlyToGoogleAndAnUnclearDateDoesNotPass(t *testing.T) {
	u := newUser(t)
	s := newSite(t, "-- /past | X-Robots-Tag: unavailable_after: Fri, 5 Jun 2020 15:00:00 GMT\n"+
		"-- /unclear | X-Robots-Tag: unavailable_after: midsummer")
	equal(t, "noindex for", u.check(s.URL+"/past").Facts.NoindexFor, "Googlebot", "Googlebot-News")
	for _, f := range u.check(s.URL + "/unclear").Findings {
		if f.ID == "M14.ai_eligibility.ok" && f.Status != "needs_api" {
			t.Errorf("%s is %s", f.ID, f.Status)
		}
	}
}

func TestAMisspeltLineIsCertainOnlyForGoogle(t *testing.T) {
	u := newUser(t)
	s := newSite(t, `-- /robots.txt
User-agent: GPTBot
Dissalow: /
Disallow: /*

User-agent: OAI-SearchBot
User-agent: Google-Extended
Dissalow: /`)
	c := u.check(s.URL)
	var got []string
	for _, v := range c.Verdicts {
		if !v.Allowed {
			got = append(got, fmt.Sprint(v.Agent, " ", v.Certain))
		}
	}
	for _, f := range c.Findings {
		if f.ID == "M14.retrieval.allowed" || f.ID == "M14.citation_bots.blocked" {
			got = append(got, fmt.Sprint(f.ID, " ", f.Status))
		}
	}
	slices.Sort(got)
	equal(t, "blocked, and whether that is certain", got,
		"GPTBot true",
		"Google-Extended true",
		"M14.retrieval.allowed needs_api",
		"OAI-SearchBot false",
	)
}

func TestARobotsTxtOutageDoesNotChangeLogFindings(t *testing.T) {
	u := newOperator(t).withRanges()
	s := newSite(t, newsroom+articles)
	var down atomic.Bool
	robots := s.Handler("/robots.txt")
	s.Handle("/robots.txt", func(w http.ResponseWriter, r *http.Request) {
		if down.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		robots(w, r)
	})
	log := testlog.Lines(
		"-2h 900 Googlebot / 200",
		"-1h 2 Googlebot /news/1 403",
		"-2h 90 Bingbot / 200",
		"-1h 20 Bingbot /news/2 403",
	)
	u.loadLog(s.URL, log)
	history := u.runHistory()
	first := problems(history.addWithPages(s))
	contains(t, fmt.Sprint(first), "M14.logs.refused warn", "M14.logs.refused fail")
	for _, isDown := range []bool{true, false} {
		down.Store(isDown)
		contains(t, fmt.Sprint(problems(history.addWithPages(s))), "M14.logs.refused warn", "M14.logs.refused fail")
		if changes := decode[diff.Diff](t, u.run("diff", "--format", "json")).Traffic; len(changes) > 0 {
			t.Errorf("with robots.txt down: %t, %s is %s", isDown, changes[0].ID, changes[0].Kind)
		}
	}
}

func TestProxyAddressesAreUnverifiableAndTrackingParametersCountAsWaste(t *testing.T) {
	u := newOperator(t).withRanges()
	log := testlog.Lines(
		"-1h 1 Googlebot /a 200 from 127.0.0.1",
		"-1h 1 GPTBot /b 200 from ::1",
		"-1h 1 GPTBot /c 200 from 100.64.0.9",
		"-1h 1 GPTBot /d 200 from 10.0.0.5",
		"-1h 3 Bingbot /e?utm_source=x 200",
		"-1h 1 Bingbot /e?page=2 200",
	)
	got := u.loadLog("https://example.com", log)
	equal(t, "hits", u.sql("SELECT verification, count() FROM bot_hits GROUP BY ALL ORDER BY ALL"),
		"unverifiable 4",
		"verified 4",
	)
	if wasted := got.Traffic.Visitor("Bingbot").Wasted; wasted.Traps != 3 {
		t.Errorf("Bingbot wasted %+v", wasted)
	}
}
