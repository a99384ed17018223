package test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/app/diff"
	"github.com/crawlsight/crawlsight/internal/app/query"
	"github.com/crawlsight/crawlsight/internal/model/traffic"
	"github.com/crawlsight/crawlsight/internal/testenv/testlog"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// withRanges lists 192.0.2.0/24 for every crawler that publishes a list, and turns on offline mode.
func (u *user) withRanges() *user {
	testlog.WriteRanges(u.t, filepath.Join(u.dir, "ranges"))
	u.env = append(u.env, "CRAWLSIGHT_RANGES=ranges", "CRAWLSIGHT_OFFLINE=true")
	return u
}

type logsOutput struct {
	Files   []traffic.LoadedFile
	Lists   []traffic.RangeListUsed
	Notes   []string
	Traffic *traffic.Summary
	Groups  []report.Group
}

func (u *user) loadLog(site, log string, args ...string) logsOutput {
	u.t.Helper()
	command := []string{"logs", u.write("access.log", log), "--site", site, "--format", "json"}
	return decode[logsOutput](u.t, u.run(append(command, args...)...))
}

func TestLoadingALineAgainAddsNothing(t *testing.T) {
	u := newOperator(t).withRanges()
	const site = "https://www.example.com"
	morning := testlog.Lines(
		"-3h 2 Googlebot /twice 200",
		"-3h 1 Googlebot /twice 200 from 192.0.2.2",
		"-2h 1 - /person 200 from 203.0.113.77",
	)
	noon := testlog.Lines("-1h 1 Bingbot /later 200 from 2001:db8::1")
	hits := func(what string, want ...string) {
		t.Helper()
		equal(t, what, u.sql("SELECT path(url), verification, count() FROM bot_hits GROUP BY ALL ORDER BY ALL"), want...)
	}
	u.write("none/README", "")
	first := u.loadLog(site, morning+noon[:len(noon)/2], "--ranges", "none")
	counts := fmt.Sprint(first.Files[0].Lines, first.Files[0].Bad, first.Files[0].Hits, first.Lists)
	contains(t, counts, "5 1 3", "has no Googlebot.json")
	hits("without a list", "/twice unverifiable 3")

	u.loadLog(site, morning+noon)
	hits("after it grew", "/later verified 1", "/twice verified 3")
	rotated := u.write("access.log.1.gz", gzipped(morning))
	windows := u.write("windows.log", "\uFEFF"+strings.ReplaceAll(noon, "\n", "\r\n"))
	u.run("logs", rotated, windows, "access.log", "--site", "example.com", "--ranges", "none")
	hits("rotated, saved anew, under the site's other name and without the list", "/later verified 1", "/twice verified 3")

	piped := u.command("logs", "-", "--site", site)
	piped.Stdin = strings.NewReader(gzipped(noon + testlog.Lines("-1m 1 GPTBot /piped 200")))
	contains(t, u.launch(piped).output(t), "standard input json 2 lines, 2 of them by crawlers", "The site has no run yet")
	hits("from a pipe", "/later verified 1", "/piped verified 1", "/twice verified 3")
}

func TestOnlyAConfiguredProxyIsTrustedAndOtherHostsLinesAreDropped(t *testing.T) {
	u := newOperator(t).withRanges()
	const site = "https://www.example.com"
	log := testlog.Lines(
		"-1h 1 Googlebot /real 200 from 198.51.100.9 for 192.0.2.1 at www.example.com",
		"-1h 1 Googlebot /forged 200 from 198.51.100.9 for 192.0.2.1,203.0.113.5 at WWW.example.com:8443",
		"-1h 1 Googlebot /direct 200 from 203.0.113.6 for 192.0.2.1 at backend",
		"-1h 1 Googlebot /health 200 from 198.51.100.9 at example.com",
		"-1h 1 Google-Extended /never 200 at www.example.com",
		"-1h 1 Googlebot /other 200 at shop.example.com",
	)
	const query = "SELECT url, basis, address FROM bot_hits ORDER BY path(url)"
	contains(t, fmt.Sprint(u.loadLog(site, log).Notes),
		"2 lines for other hosts, such as backend and shop.example.com",
		"forwarded address of 2 requests",
	)
	equal(t, "with no proxy", u.sql("SELECT DISTINCT verification FROM bot_hits"), "spoofed")
	u.loadLog(site, log, "--trusted-proxy", "198.51.100.0/24", "--alias", "backend")
	contains(t, fmt.Sprint(u.sql(query)), "/forged out_of_range_offline 203.0.113.0/24", "/health no_address")
	u.loadLog(site, log)
	equal(t, "with the proxy, and again without", u.sql(query),
		site+"/direct out_of_range_offline 203.0.113.0/24",
		site+"/forged out_of_range_offline 198.51.100.0/24",
		"https://example.com/health out_of_range_offline 198.51.100.0/24",
		site+"/never never_sent 192.0.2.0/24",
		site+"/real range 192.0.2.1")
}

func TestAStaleRangeListMarksNoRequestAsSpoofed(t *testing.T) {
	u := newOperator(t)
	server := newRangeServer(u)
	log := testlog.Lines("-1h 1 BetaBot /known 200 from 198.51.100.7", "-1h 1 BetaBot /new 200 from 203.0.113.1")
	contains(t, u.loadLog("https://a.test", log).Lists[0].Age, "fetched just now")
	u.ageRanges(9 * 24 * time.Hour)
	server.broken.Store(true)
	contains(t, u.loadLog("https://b.test", log).Lists[0].Age, "a copy of 9 days ago")
	equal(t, "the verdicts", u.sql("SELECT url, basis FROM bot_hits ORDER BY url"),
		"https://a.test/known range",
		"https://a.test/new out_of_range",
		"https://b.test/known range",
		"https://b.test/new stale_list",
	)

	// The operator may have given the address up since a request that is much older than the list.
	u.loadLog("https://c.test", testlog.Lines("-1200h 1 BetaBot /old 200 from 203.0.113.1"))
	equal(t, "an old request", u.sql("SELECT basis FROM bot_hits WHERE url LIKE '%/old'"), "stale_list")
}

func TestAnInvalidLogFileIsReportedAndTheOthersAreLoaded(t *testing.T) {
	u := newOperator(t).withRanges()
	good := u.write("good.log", testlog.Lines("-1h 1 Googlebot / 200")+"junk from 203.0.113.77 \x1b[31m\n")
	cut := gzipped(testlog.Lines("-2h 1 Bingbot / 200"))
	run := u.start("logs", u.write("notes.txt", "Dear diary\n"), good, u.write("cut.gz", cut[:len(cut)-4]),
		"--site", "example.com")
	status := run.exitStatus()
	output := run.stdout.String()
	if status != 2 || strings.Contains(output, "203.0.113") || strings.Contains(output, "\x1b") {
		t.Errorf("it exited with %d after:\n%s", status, &run.stdout)
	}
	contains(t, run.stderr.String(), "notes.txt is not an access log", "cut.gz is cut short")
	contains(t, run.stdout.String(), "1 bad", "good.log:2:")
	equal(t, "what was loaded", u.sql("SELECT bot FROM bot_hits ORDER BY bot"), "Bingbot", "Googlebot")

	u.fails(2, "--site is missing", "logs", good)
	u.fails(2, "cannot read none.log", "logs", good, "none.log", "--site", "example.com")
	u.fails(2, "ranges is a folder", "logs", "ranges", "--site", "example.com")
	u.fails(2, "--trusted-proxy", "logs", good, "--site", "example.com", "--trusted-proxy", "cloudflare")
	otherSite := u.write("other.log", testlog.Lines("-1h 1 Googlebot / 200 at example.org"))
	u.fails(2, "no line is for example.com", "logs", otherSite, "--site", "example.com")
}

func TestTrafficIsInEveryFormatAndInNoScoreOrGate(t *testing.T) {
	u := newOperator(t).withRanges()
	s := newSite(t, newsroom+articles)
	before := u.runHistory().addWithPages(s, func(s *pb.Settings) {
		s.Expect = []*pb.Expectation{{Rule: "M14.logs.refused", Url: "/news/2", Reason: "Licensed"}}
	})
	const odd = "/it's/<b>/$(id)"
	log := testlog.Lines(
		"-1h 3 OAI-SearchBot /news/1 403",
		"-1h 3 OAI-SearchBot /news/2 403",
		"-1h 1 OAI-SearchBot "+odd+" 403",
		"-30h 1 Googlebot /news/1 200",
	)
	u.loadLog(s.URL, log)

	after := decode[report.Report](t, u.run("report", "--format", "json", "--fail-on", "1"))
	equal(t, "the scores", scores(after), scores(before)...)
	equal(t, "the problems", problems(after), "M14.logs.refused fail 4 page 2")
	var streamed []string
	for _, f := range findings(t, u.run("report", "--format", "jsonl")) {
		if f.ID == "M14.logs.refused" {
			path := strings.TrimPrefix(f.Location.URL, s.URL)
			streamed = append(streamed, fmt.Sprint(path, " ", f.Status, " ", f.Intended, "."))
			contains(t, u.shell(f.Verification.Reproduce), "OAI-SearchBot 403 verified")
		}
	}
	equal(t, "the findings", streamed, "/it's/%3Cb%3E/$(id) fail .", "/news/1 fail .", "/news/2 fail Licensed.")
	rows := u.sql("SELECT count(), max(intended) FROM findings WHERE part = 'traffic' AND id = 'M14.logs.refused'")
	equal(t, "the view", rows, "3 Licensed")
	for _, format := range []string{"text", "markdown", "html", "csv", "sarif"} {
		contains(t, u.run("report", "--format", format), "A real crawler is blocked")
	}

	d := u.serve("--no-workers")
	run := "/runs/" + before.Run.ID
	page := d.call(call{path: run + "/traffic"})
	contains(t, page,
		`aria-label="OAI-SearchBot by day. In all: 7 blocked`,
		`<rect class="turned-away"`,
		`<rect class="served"`,
		`<rect class="unlogged"`,
	)
	cause := decode[query.Traffic](t, d.call(call{path: "/api/v1" + run + "/traffic"})).Causes[0]
	causePath := run + "/causes/" + cause.ID + "/" + cause.Example.Cause
	listed := decode[query.CausePages](t, d.call(call{path: "/api/v1" + causePath})).Requested
	summary := fmt.Sprint(len(listed), " ", listed[0].URL, " ", listed[0].Audited, " ", listed[1].Audited)
	equal(t, "the cause's URLs", []string{summary}, "2 "+s.URL+"/news/1 true false")
	contains(t, d.call(call{path: causePath}), "requested it 3 times")
	contains(t, d.call(call{path: run + "/url?url=/news/1"}),
		"A real crawler is blocked",
		"403 Forbidden",
		"Googlebot</th>",
	)
}

func TestADiffShowsTrafficThatChangedWhenLogsComeBeforeEachAudit(t *testing.T) {
	u := newOperator(t).withRanges()
	s := newSite(t, "-- /a")
	history := u.runHistory()
	inProcess := func() { history.addWithPages(s) }
	byTheScorer := func() { u.audit(s.URL) }
	night := func(audit func(), entries ...string) (changes []string) {
		u.loadLog(s.URL, testlog.Lines(entries...))
		audit()
		for _, c := range decode[diff.Diff](t, u.run("diff", "--format", "json", "--fail-on", "1")).Traffic {
			changes = append(changes, fmt.Sprint(c.Kind, " ", c.ID))
		}
		return changes
	}
	u.loadLog(s.URL, testlog.Lines("-100h 5 PerplexityBot / 200"))
	inProcess()
	equal(t, "the night that it began", night(byTheScorer, "-72h 5 PerplexityBot /a 403"), "new M14.logs.refused")
	contains(t, u.run("diff"), "Real crawler traffic", "new · 1 URL")
	contains(t, u.run("diff", "--format", "markdown"), ": A real crawler is blocked", "`new · 1 URL`")
	equal(t, "a night without the crawler", night(inProcess, "-48h 1 Googlebot / 200"))
	equal(t, "the night that it was served again",
		night(inProcess, "-24h 5 PerplexityBot /a 200"), "fixed M14.logs.refused")
}

func TestLogsConfirmOrRefuteABlockOnlyWithRecentRequestsForItsPages(t *testing.T) {
	agents := "Googlebot,GPTBot,OAI-SearchBot,Claude-SearchBot,Bingbot,CCBot,ClaudeBot,Applebot"
	u := newOperator(t).withRanges()
	s := newSite(t, `-- /open
-- /walled
-- /walled 403 | X-For: [bB]ot`)
	u.runHistory().addWithPages(s, sampledProbes, func(s *pb.Settings) {
		s.ProbeAgents = strings.Split(agents, ",")
		s.UserAgent = "AcmeAudit/1.0"
	})
	got := u.loadLog(s.URL, testlog.Lines(
		"-90h 1 Googlebot /walled 403", "-1h 1 Googlebot /walled 200", // no longer blocked
		"-90h 1 GPTBot /walled 200", "-200h 1 CCBot /walled 403", // too long ago
		"-1h 1 OAI-SearchBot /open 200",                                            // another page
		"-1h 1 OAI-SearchBot /walled 200 from 198.51.100.1",                        // spoofed
		"-2h 1 Claude-SearchBot /walled 403", "-1h 1 Claude-SearchBot /walled 200", // blocked intermittently
		"-2h 1 Bingbot /walled 403", "-1h 50 Bingbot /walled 200", // one stray 403
		"-2h 1 ClaudeBot /walled 200", "-1h 5 ClaudeBot /walled 429",
		"-1h 1 Applebot /walled 302",
		"-1h 1 AcmeAudit /walled 200 from 203.0.113.1", "-1h 1 Googlebot /walled 403 from 203.0.113.1",
	)).Traffic
	var verdicts []string
	for _, signal := range got.RefusalEvidence {
		verdicts = append(verdicts, signal.Bot+" "+signal.Verdict)
	}
	equal(t, "the unconfirmed signals", verdicts,
		"Applebot open",
		"Bingbot refuted",
		"CCBot open",
		"Claude-SearchBot confirmed",
		"ClaudeBot confirmed",
		"GPTBot open",
		"Googlebot refuted",
		"OAI-SearchBot open",
	)
	if got.Simulated != 1 {
		t.Errorf("%d requests are taken for our own", got.Simulated)
	}
}

func TestNeverFetchedExemptsNewPages(t *testing.T) {
	listing := func(pages string) string { return "-- /sitemap.txt\n~/news/" + pages + "\n-- /news/" + pages }
	u := newOperator(t).withRanges()
	s := newSite(t, listing("1"))
	history := u.runHistory()
	history.addWithPages(s)
	u.loadLog(s.URL, testlog.Lines("-240h", "-30h 1 PerplexityBot / 200"))
	s.Become(listing("{1..2}"))
	equal(t, "with a new page", problems(history.addWithPages(s)),
		"M1.sitemap.missing_directive warn 2 site 1",
		"M14.logs.never_fetched warn 2 page 1",
	)
	u.loadLog(s.URL, testlog.Lines("-30h", "-1h 1 PerplexityBot / 200"))
	history.addWithPages(s, homePageOnly)
	if changes := decode[diff.Diff](t, u.run("diff", "--format", "json")).Traffic; len(changes) > 0 {
		t.Errorf("a smaller run gives %+v", changes)
	}
}

func TestASignatureVerifiesItsSignerAndNotTheUserAgent(t *testing.T) {
	u := newOperator(t).withRanges()
	s := newSite(t, "")
	key, _ := u.newKey("bot.key")
	u.write("keys/bot.test.jwks.json", u.run("key", "directory", key))
	u.run("check", s.URL, "--sign-key", key, "--sign-agent", signingAgent)
	signed := s.Requests("/robots.txt")[0].Header
	line := func(path, agent string, change func(http.Header)) string {
		header := signed.Clone()
		header.Set("User-Agent", agent)
		change(header)
		request := map[string]any{
			"remote_ip": "203.0.113.9",
			"method":    "GET",
			"host":      strings.TrimPrefix(s.URL, "http://"),
			"uri":       path,
			"headers":   header,
		}
		entry := map[string]any{"ts": time.Now().Unix(), "logger": "http.log.access", "status": 200, "request": request}
		return string(must(json.Marshal(entry))) + "\n"
	}
	asIs := func(http.Header) {}
	at := func(host, line string) string {
		return strings.Replace(line, strings.TrimPrefix(s.URL, "http://"), host, 1)
	}
	alter := func(h http.Header) {
		h.Set("Signature-Input", strings.Replace(h.Get("Signature-Input"), `nonce="`, `nonce="x`, 1))
	}
	otherSigner := func(h http.Header) { h.Set("Signature-Agent", `sig1="https://other.test"`) }
	otherScheme := func(h http.Header) {
		h.Del("Signature-Agent")
		h.Del("Signature-Input")
	}
	log := at("backend", line("/aliased", testlog.BrowserAgent, asIs)) +
		at("backend", line("/altered-at-an-alias", testlog.BrowserAgent, alter)) +
		line("/browser", testlog.BrowserAgent, asIs) +
		line("/borrowed", testlog.UserAgent("GPTBot"), asIs) +
		line("/partner", "PartnerBot/1.0", asIs) +
		line("/altered", testlog.BrowserAgent, alter) +
		line("/stranger", testlog.BrowserAgent, otherSigner) +
		line("/mastodon", "Mastodon/4.3", otherScheme)
	table := u.write("b.yaml", "crawlers: [{token: PartnerBot, class: other, signature_agents: ['"+signingAgent+"']}]")
	u.loadLog(s.URL, log, "--alias", "backend", "--keys", "keys", "--bots", table)
	equal(t, "the hits", u.sql("SELECT path(url), bot, verification, signature FROM bot_hits ORDER BY 1"),
		"/aliased PartnerBot verified verified",
		"/altered PartnerBot spoofed invalid",
		"/altered-at-an-alias PartnerBot unverifiable unverified",
		"/borrowed GPTBot spoofed verified",
		"/browser PartnerBot verified verified",
		"/partner PartnerBot verified verified",
		"/stranger other.test unverifiable unverified",
	)
}

func TestAkamaisBlockedCrawlersAreFoundAndAnUnusableLoadFails(t *testing.T) {
	u := newOperator(t).withRanges()
	const site = "https://example.com"
	agent := strings.ReplaceAll(testlog.UserAgent("Googlebot"), " ", "%20")
	line := fmt.Sprintf(`{"reqTimeSec":"%d.000","cliIP":"192.0.2.1","statusCode":"403","reqHost":"example.com",`+
		`"reqPath":"news/a","UA":%q}`+"\n", testlog.At("-1h").Unix(), agent)

	const combined = `192.0.2.1 - - [05/Mar/2025:10:00:01 +0000] "GET / HTTP/1.1" 200 5 "-" "-" 1 "news@docker" "-" 1ms`
	const noPath = `{"time":"2025-03-05T10:00:01Z","ip":"192.0.2.1","path":"news/a","status":403,"ua":"Googlebot"}`
	for log, says := range map[string]string{
		combined: "no line has a user agent",
		noPath:   "no line has a path",
		"#Fields: date time x-edge-location c-ip cs-uri-stem sc-status cs(User-Agent)\na,b,c\n": "has no readable line",
		strings.Replace(line, "{", `{"isMidgress":"1",`, 1):                                     "no line is a visitor's",
	} {
		p := u.start("logs", u.write("bad.log", log), "--site", site)
		if status := p.exitStatus(); status != 2 {
			t.Errorf("%s: it exited with %d", says, status)
		}
		contains(t, p.stderr.String(), says)
	}
	equal(t, "the loads that count as logged", u.sql("SELECT count() FROM log_loads"), "0")

	u.loadLog(site, line)
	equal(t, "the hit", u.sql("SELECT bot, verification, url, status FROM bot_hits"),
		"Googlebot verified "+site+"/news/a 403")
}

func TestEveryFormatLoadsWithoutFlags(t *testing.T) {
	u := newOperator(t).withRanges()
	command := []string{"logs", "--site", "https://www.example.com"}
	var want []string
	for i, format := range testlog.Formats {
		line := format.Append([]byte(format.Header), testlog.Request{
			ID: i, Time: testlog.At("-1h"), Address: "192.0.2.7", Host: "www.example.com",
			Path: "/" + format.Name, Agent: testlog.UserAgent("Googlebot"), Status: http.StatusForbidden,
		})
		command = append(command, u.write(format.Name, string(line)))
		want = append(want, fmt.Sprint("https://www.example.com/", format.Name, " 403 verified ", testlog.At("-1h").Unix()))
	}
	u.run(command...)
	slices.Sort(want)
	equal(t, "the requests", u.sql("SELECT url, status, verification, toUInt32(time) FROM bot_hits ORDER BY url"), want...)
}
