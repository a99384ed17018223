package test

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/base/safejson"
	"github.com/crawlsight/crawlsight/internal/testenv/testsite"
	"github.com/crawlsight/crawlsight/pkg/bots"
)

// fails runs a command that must print nothing but one line with the cause.
func (u *user) fails(status int, cause string, args ...string) {
	u.t.Helper()
	p := u.start(args...)
	got := p.exitStatus()
	stderr := p.stderr.String()
	stderr = stderr[max(0, strings.Index(stderr, "crawlsight: ")):] // after any progress
	isOneLineWithCause := strings.Count(stderr, "\n") == 1 && strings.Contains(stderr, cause)
	leaksSecret := strings.Contains(stderr, "hunter2")
	if got != status || !isOneLineWithCause || leaksSecret || p.stdout.String() != "" {
		u.t.Errorf("%q exited with %d and said %q, want %d and %q", args, got, stderr, status, cause)
	}
}

// closedPort returns an address on which a test server no longer listens. No other
// test uses this loopback address, so none can take the port.
func closedPort(t *testing.T) string {
	s := testsite.New(t, "127.0.0.3", "")
	s.Close()
	return strings.TrimPrefix(s.URL, "http://")
}

func TestBadUsageExitsWith2(t *testing.T) {
	u := newOperator(t)
	s := newSite(t, "")
	for cause, args := range map[string][]string{
		"unknown command":                        {"audti"},
		"an argument is missing":                 {"audit"},
		"too many arguments":                     {"check", s.URL, s.URL},
		"unknown flag: --fast":                   {"audit", s.URL, "--fast"},
		"not an http or https URL":               {"audit", "ftp://me:hunter2@example.com"},
		"not a valid URL":                        {"check", "http://exa mple.com"},
		"use a whole number":                     {"audit", s.URL, "--max-pages", "-1"},
		"such as 30s":                            {"check", s.URL, "--timeout", "30"},
		"--rate must be":                         {"audit", s.URL, "--rate", "-1"},
		"--concurrency must be":                  {"audit", s.URL, "--concurrency", "0"},
		"use production, staging":                {"audit", s.URL, "--environment", "live"},
		"use text, json, jsonl":                  {"audit", s.URL, "--format", "xml"},
		"must start with":                        {"audit", s.URL, "--exclude", "^/tag/"},
		"use sample, all, off":                   {"audit", s.URL, "--render", "yes"},
		"never fetches a page":                   {"check", s.URL, "--ua-diff", "all", "--ua", "Google-Extended"},
		"not in the crawler table":               {"check", s.URL, "--ua-diff", "all", "--ua", "NoSuchBot"},
		"--header number 1":                      {"audit", s.URL, "-H", "Bearer hunter2"},
		"not a valid DSN":                        {"audit", s.URL, "--clickhouse", "postgres://me:hunter2@db/x"},
		"--out: create":                          {"audit", s.URL, "--out", "nowhere/report.txt"},
		"cannot read lost.txt":                   {"audit", s.URL, "--urls", "lost.txt"},
		"list.txt: line 2":                       {"audit", s.URL, "--urls", u.write("list.txt", "/a\noops\n")},
		"export it as CSV":                       {"audit", s.URL, "--urls", u.write("list.xlsx", "PK\x03\x04")},
		"has no URL on":                          {"audit", s.URL, "--urls", u.write("other.txt", "https://example.org/\n")},
		`unknown key "max_page"`:                 {"audit", s.URL, "--config", u.write("c.yaml", "max_page: 3")},
		"cannot read robots.txt":                 {"robots", "robots.txt"},
		"neither a URL nor a path":               {"robots", u.write("r.txt", ""), "--url", "news/a"},
		"does not apply to it":                   {"robots", s.URL, "--url", "https://example.org/"},
		"M1.robots.blocks_bingbot":               {"explain", "blocks"},
		"Unknown table":                          {"query", "SELECT * FROM nothing"},
		"the query was refused":                  {"query", "DROP VIEW pages", "--clickhouse="},
		"use a severity from 1 to 5":             {"audit", s.URL, "--fail-on", "6"},
		"as in search=90,ai=70":                  {"audit", s.URL, "--min-score", "seo=3"},
		"--baseline needs --fail-on":             {"audit", s.URL, "--baseline", "previous"},
		"--baseline: there is no run":            {"audit", s.URL, "--fail-on", "4", "--baseline", "yesterday"},
		"--detach does not wait":                 {"audit", s.URL, "--detach", "--min-score", "50"},
		"no scored run of a site with that name": {"diff", "example.org"},
		"there is no finished run yet":           {"report", "--data", "empty", "--clickhouse="},
	} {
		u.fails(2, cause, args...)
	}
	u.fails(2, `there is no run "yesterday"`, "report", "yesterday")
}

func TestRuntimeFailuresExitWith3(t *testing.T) {
	u := newOperator(t)
	s := newSite(t, "")
	closed := closedPort(t)
	selfSigned := httptest.NewUnstartedServer(http.NotFoundHandler())
	selfSigned.Config.ErrorLog = log.New(io.Discard, "", 0)
	selfSigned.StartTLS()
	defer selfSigned.Close()
	silent := newSite(t, "")
	for _, path := range []string{"/", "/robots.txt"} {
		silent.Handle(path, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	}

	u.fails(3, "the connection was refused", "audit", "http://"+closed)
	u.fails(3, "the connection was refused", "robots", "http://"+closed)
	u.fails(3, "no complete response within 100ms", "check", silent.URL, "--timeout", "100ms")
	u.fails(3, "TLS certificate is not valid", "audit", strings.TrimPrefix(selfSigned.URL, "https://"))
	u.fails(3, "does not speak TLS", "check", strings.Replace(s.URL, "http", "https", 1))
	u.fails(3, "cannot use the broker at "+closed, "audit", s.URL, "--nats", "nats://me:hunter2@"+closed)
	u.fails(3, "cannot use ClickHouse at "+closed, "audit", s.URL, "--clickhouse", "http://me:hunter2@"+closed)
	u.fails(3, "Authentication failed", "runs", "--clickhouse", strings.Replace(u.dsn, "only-for-tests", "hunter2", 1))
	u.fails(3, "cannot use the data folder", "audit", s.URL, "--nats=", "--data", u.write("a-file", ""))
	if _, err := os.Stat("/dev/full"); err == nil {
		u.fails(3, "no space left on device", "audit", s.URL, "--out", "/dev/full")
	}
	u.env = append(u.env, "CRAWLSIGHT_CHDB_LIB="+u.write("not-a-library.so", "text"))
	u.fails(3, "cannot load", "query", "SELECT 1", "--clickhouse=")
}

func TestCheckNeedsNeitherBrokerNorDatabase(t *testing.T) {
	u := newUser(t)
	s := newSite(t, `-- /robots.txt
User-agent: GPTBot
Disallow: /new
-- /old 301 | Location: /new
-- /new | X-Robots-Tag: bingbot: noindex
<title>Ferries</title>{{article}}`)
	c := u.check(s.URL + "/old")
	equal(t, "the page",
		[]string{
			c.URL,
			fmt.Sprint(c.Status, c.Redirects),
			c.Facts.Title,
			c.Facts.H1,
			fmt.Sprint(c.Facts.Words, c.Facts.NoindexFor),
		},
		s.URL+"/new",
		"200 ["+s.URL+"/old]",
		"Ferries",
		"Ferry times",
		"18 [Bingbot]",
	)
	if len(c.Verdicts) != len(bots.Builtin().Bots) {
		t.Errorf("%d verdicts", len(c.Verdicts))
	}
	contains(t, u.run("check", s.URL+"/new"), "blocked GPTBot — Disallow: /new (line 2)", "May not index Bingbot")
	if entries, _ := os.ReadDir(u.dir); len(entries) > 0 {
		t.Errorf("it left %v", entries)
	}
}

func TestRobotsGivesVerdictsForAnyTokenAndAUsersCrawlers(t *testing.T) {
	u := newUser(t)
	file := u.write("robots.txt", "\uFEFFUser-agent: Googlebot\r\nDisallow: /café\r\n\r\nUser-agent: *\r\nDisallow: /\r\n")
	table := u.write("bots.yaml", "version: ours\ncrawlers: [{token: PartnerBot, class: retrieval, fallback: Googlebot}]")
	result := decode[report.RobotsCheck](t, u.run("robots", file, "--bots", table, "--format", "json",
		"--url", "/café/1", "--url", "https://example.com/a", "--agent", "partnerbot", "--agent", "Nobody"))
	var got []string
	for _, v := range result.Verdicts {
		got = append(got, fmt.Sprintln(v.URL, v.Agent, v.Allowed, v.Via, v.Line, v.Rule))
	}
	equal(t, "verdicts", got,
		"/café/1 partnerbot false fallback 2 Disallow: /café\n", "/café/1 Nobody false * 5 Disallow: /\n",
		"https://example.com/a partnerbot true fallback 0 \n", "https://example.com/a Nobody false * 5 Disallow: /\n")
	for _, f := range result.Findings {
		err := findingSchema().Validate(decode[any](t, string(safejson.Compact(f))))
		if err != nil || f.ID == "M1.robots.blocks_googlebot" {
			t.Errorf("%s: %v", f.ID, err)
		}
	}
	contains(t, u.run("robots", file, "--agent", "MJ12bot"), "blocked? MJ12bot", "uncertain")
	contains(t, u.run("robots", file, "--bots", table), "byte order mark", "+ours")
}

func TestEveryCommandsHelpHasExamplesAndTheShellCompletes(t *testing.T) {
	u := newUser(t)
	const commands = "audit check robots demo report diff sweep serve runs query rules explain bots version gsc " +
		"agentic status watch"
	for command := range strings.FieldsSeq(commands) {
		contains(t, u.run(command, "--help"), "Examples: crawlsight "+command)
	}
	contains(t, u.run("completion", "bash"), "complete -o default")
	contains(t, u.run("__complete", "explain", "M14"), "M14.retrieval.allowed")
	contains(t, u.run("__complete", "audit", "--environment", ""), "staging")
	contains(t, u.run("explain", "group_runs_on"), "M1.robots.group_runs_on", "warn 4", "https://")
	contains(t, u.run("bots", "--config", u.write("c.yaml", "format: jsonl")),
		"Applebot Apple search always",
		"Falls back to Googlebot",
	)
}

func TestTheRuleReferenceIsUpToDate(t *testing.T) {
	u := newUser(t)
	u.run("rules", "--format", "markdown", "--out", "rules.md")
	generated, _ := os.ReadFile(filepath.Join(u.dir, "rules.md"))
	if committed, err := os.ReadFile("../docs/rules.md"); err != nil || string(committed) != string(generated) {
		t.Errorf("docs/rules.md is out of date; run make generate (%v)", err)
	}
}

// docExamples returns a page's blocks of code in one language.
func docExamples(t *testing.T, page, language string) (blocks []string) {
	content, err := os.ReadFile("../docs/" + page)
	for _, rest := range strings.Split(string(content), "```"+language+"\n")[1:] {
		block, _, _ := strings.Cut(rest, "```")
		blocks = append(blocks, block)
	}
	if err != nil || blocks == nil {
		t.Fatalf("%s has no %s (%v)", page, language, err)
	}
	return blocks
}

func TestTheDocsExamplesRun(t *testing.T) {
	u := newOperator(t).withProbes()
	config := u.write("c.yaml", docExamples(t, "crawling.md", "yaml")[0])
	table := u.write("b.yaml", docExamples(t, "crawlers.md", "yaml")[0])
	contains(t, u.run("demo", "--config", config, "--bots", table),
		"Columns are for subscribers", "PartnerBot", "+ours-3")
	u.env = append(u.env, "STAGING_TOKEN=secret")
	sweeps := u.write("s.yaml", docExamples(t, "sweeps.md", "yaml")[0])
	u.fails(2, "--site none is not in the file", "sweep", sweeps, "--site", "none")
	u.env = append(u.env, "SLACK_WEBHOOK_URL=http://127.0.0.1:1/", "HOOK_SECRET=secret", "SMTP_PASSWORD=secret")
	alerts := u.write("a.yaml", docExamples(t, "changes.md", "yaml")[0])
	u.fails(2, "--site none is not in the file", "sweep", alerts, "--site", "none")
}
