package test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/builtin"
	"github.com/crawlsight/crawlsight/internal/testenv/testdb"
)

// faultySite has one fault at each scope, a broken page, and two intended exclusions.
const faultySite = `
-- /robots.txt
User-agent: PerplexityBot
Disallow: /

User-agent: *
Disallow: /cart
Sitemap: ~/sitemap.txt
-- /sitemap.txt
~/
~/news/{1..6}
~/opinion/{1..5}
~/gone
-- /news/1
<meta name="robots" content="noindex">{{article}}
-- /news/{2..6}
-- /opinion/{1..5} | X-Robots-Tag: nosnippet
-- /tag/ferries | X-Robots-Tag: noindex
-- /cart
-- /old 301 | Location: /news/2
`

const cleanSite = `
-- /robots.txt
User-agent: GPTBot
User-agent: Google-Extended
Disallow: /

User-agent: *
Content-Signal: search=yes, ai-train=no
Disallow: /cart
Sitemap: ~/sitemap.txt
-- /sitemap.txt
~/news/{1..6}
-- /news/{1..6}
<meta name="robots" content="max-snippet:-1"><script src="/app.js"></script>{{article}}
-- /tag/ferries | X-Robots-Tag: noindex
-- /cart
`

func scores(r report.Report) []string {
	var rows []string
	for _, s := range []*float64{r.Scores.Search.Value, r.Scores.AI.Value} {
		if s == nil {
			rows = append(rows, "unscored")
		} else {
			rows = append(rows, fmt.Sprint(*s))
		}
	}
	return rows
}

func TestASiteWithFaultsAtEveryScope(t *testing.T) {
	u := newOperator(t)
	s := newSite(t, faultySite)
	r := u.audit(s.URL)
	equal(t, "problems", problems(r),
		"M14.ai_eligibility.nosnippet fail 5 template 5",
		"M14.citation_bots.blocked fail 4 site 12",
		"M2.index.noindex fail 4 page 1", // a link leads to it, and none to the 404
		"M14.ai_eligibility.not_indexable fail 4 page 1",
		"M1.fetch.not_found fail 4 page 1",
		"M17.sitemap.listed_noindex warn 3 page 1",
		"M17.sitemap.listed_broken warn 3 page 1",
		"M10.links.redirected warn 1 page 1",
	)
	// The weights are 3 for the home page, 2 for /gone, /news/1 and /opinion/1, and 1 for the nine others.
	// Search: /news/1 has 5 of 9 in a category of 22 and 4.5 of 6 in one of 5, which is 59.2; /gone has 0; the rest 100.
	// AI: the home page and /news/2 to 6 have 3 of 7, which is 42.9; the rest 0.
	equal(t, "scores", scores(r), fmt.Sprintf("%.1f", (2*59.2+14*100)/18), fmt.Sprintf("%.1f", 8*42.9/18))
	if r.Run.State != report.Done || r.Run.Pages != 16 || r.Run.Truncated || r.Run.Site != s.URL {
		t.Errorf("the run is %+v", r.Run)
	}

	rows := u.sql(`SELECT path(url), status, outcome, wanted, excluded, search_score, ai_score, h1
		FROM pages
		WHERE NOT match(url, '/[2-6]$')
		ORDER BY url`)
	equal(t, "pages", rows,
		"/ 200 fetched true false 100 42.9 Ferry times",
		`/cart 0 disallowed false true \N \N `,
		"/gone 404 fetched true false 0 0 ",
		"/news/1 200 fetched true false 59.2 0 Ferry times",
		`/old 301 redirected false false \N \N `,
		"/opinion/1 200 fetched true false 100 0 Ferry times",
		`/tag/ferries 200 fetched false true \N \N Ferry times`,
	)
	rows = u.sql(`SELECT id, status, severity, scope, count()
		FROM findings
		WHERE part = 'visibility' AND status != 'pass'
		GROUP BY ALL
		ORDER BY id`)
	equal(t, "findings", rows,
		"M1.fetch.not_found fail 4 page 1",
		"M1.robots.excluded not_applicable 0 page 1",
		"M10.links.redirected warn 1 page 1",
		"M14.ai_eligibility.nosnippet fail 5 template 5",
		"M14.ai_eligibility.not_indexable fail 4 page 1",
		"M14.citation_bots.blocked fail 4 site 12",
		"M14.content_signal.absent not_applicable 0 site 1",
		"M17.sitemap.listed_broken warn 3 page 1",
		"M17.sitemap.listed_noindex warn 3 page 1",
		"M2.index.excluded not_applicable 0 page 1",
		"M2.index.noindex fail 4 page 1",
	)
	for _, row := range u.sql("SELECT DISTINCT id, part FROM findings") {
		if id, part, _ := strings.Cut(row, " "); builtin.Rules().IsReadiness(id) != (part == "readiness") {
			t.Errorf("the view puts %s under %s", id, part)
		}
	}
	rows = u.sql(`SELECT bot, class, allowed, via, line, rule
		FROM bot_access
		WHERE url LIKE '%/cart'
			AND bot IN ('Googlebot', 'PerplexityBot')
		ORDER BY bot`)
	equal(t, "access", rows,
		"Googlebot search false * 5 Disallow: /cart", "PerplexityBot retrieval false own 2 Disallow: /")
	rows = u.sql(`SELECT
			(SELECT count() FROM bot_access),
			(SELECT count() FROM sitemap_entries),
			(SELECT groupArray(value) FROM scores),
			(SELECT any(pages) FROM runs)`)
	equal(t, "counts", rows,
		fmt.Sprintf("%d 13 [%s] 16", 16*len(r.Access), strings.Join(scores(r), ",")))
	if len(s.Requests("/cart")) > 0 || len(s.Requests("/news/")) != 6 || len(s.Requests("/robots.txt")) != 1 {
		t.Errorf("the site saw %v", s.Requests("/"))
	}

	text := u.run("report")
	contains(t, text,
		"Search access 84.4 B",
		"Found 16",
		"none PerplexityBot — Disallow: / (line 2)",
		"template /opinion/*, 5 pages",
		"│ X-Robots-Tag: nosnippet",
		"M2.index.noindex, M14.ai_eligibility.not_indexable",
	)
	if strings.Count(text, "\n") > 150 || strings.Contains(text, "\x1b") {
		t.Errorf("the report is too long, or has colour in a pipe:\n%s", text)
	}
	firstScreen := strings.Join(strings.Split(text, "\n")[:24], "\n")
	contains(t, firstScreen, "cannot use 13 of 13 pages", "Fix first", "Keeps 13 pages from Perplexity", "3. The URL")
	contains(t, u.run("runs"), r.Run.ID+" ", "done 16 84.4 19.1")

	native := u.audit(s.URL, "--clickhouse", testdb.DSN(t, "clickhouse"))
	equal(t, "over the native protocol", slices.Concat(problems(native), scores(native)),
		slices.Concat(problems(r), scores(r))...)
}

func TestACleanSiteScores100(t *testing.T) {
	u := newOperator(t)
	s := newSite(t, cleanSite)
	printed := u.run("audit", strings.TrimPrefix(s.URL, "http://"), "--format", "json")
	r := decode[report.Report](t, printed)
	equal(t, "problems", problems(r))
	equal(t, "scores", scores(r), "100", "100")
	if again := u.run("report", r.Run.ID, "--format", "json"); again != printed {
		t.Errorf("report prints\n%s\nbut audit printed\n%s", again, printed)
	}
	if _, err := os.Stat(filepath.Join(u.dir, "data")); err == nil {
		t.Error("a run on external servers made a data folder")
	}
}

func TestScoreCapsDoNotApplyInStaging(t *testing.T) {
	u := newOperator(t)
	s := newSite(t, `-- / | X-Robots-Tag: noindex
<a href=/a>a</a>
-- /a | X-Robots-Tag: noindex
-- /robots.txt
Sitemap: ~/s.txt
-- /s.txt
~/a`)
	staging := u.audit(s.URL, "--environment", "staging")
	search := staging.Scores.Search
	equal(t, "in staging", append(scores(staging), search.State, search.SuppressedCaps[0].ID),
		"57.4",
		"44.4",
		"partial",
		"M2.index.noindex",
	)
}

func TestASiteThatDisallowsCrawlsightGetsOneRequest(t *testing.T) {
	u := newOperator(t)
	allowList := newSite(t, `-- /robots.txt
User-agent: Bingbot
Disallow:

User-agent: *
Disallow: /`)
	contains(t, u.run("audit", allowList.URL),
		"1 disallowed for Crawlsight by robots.txt",
		"--ignore-robots",
		"all Bingbot",
	)
	if requests := allowList.Requests("/"); len(requests) != 1 {
		t.Errorf("a site that disallows Crawlsight received %v", requests)
	}
}

func TestExpectedFindingsAreMarkedAndNotScored(t *testing.T) {
	u := newOperator(t)
	s := newSite(t, faultySite)
	r := u.audit(s.URL, "--config", u.write("site.yaml", "\uFEFF"+strings.ReplaceAll(`expect:
  - {rule: M14.citation_bots.blocked, reason: a licence is being negotiated}
  - {rule: M14.ai_eligibility.*, url: /opinion/, reason: columns are for subscribers}
  - {rule: M2.index.noindex, url: /news/1$, reason: withdrawn}
  - {rule: M1.fetch.not_found, url: /gone, reason: withdrawn}
`, "\n", "\r\n")))
	equal(t, "problems", problems(r), "M10.links.redirected warn 1 page 1")
	equal(t, "scores", scores(r), "100", "100")
	equal(t, "marked", u.sql("SELECT id, count() FROM findings WHERE intended = 'withdrawn' GROUP BY id ORDER BY id"),
		"M1.fetch.not_found 1",
		"M14.ai_eligibility.not_indexable 1",
		"M17.sitemap.listed_broken 1",
		"M17.sitemap.listed_noindex 1",
		"M2.index.noindex 1",
	)
}

func TestEachFindingsCommandReproducesIt(t *testing.T) {
	u := newOperator(t)
	oddURL := strings.Replace(faultySite, "~/gone", "~/gone?a='b'&c=$(d);`e`", 1)
	s := newSite(t, oddURL+`-- /robots.txt
User-agent: *
Disalow: /cart
User-agent: Crawlsight
Disallow: /opinion
Sitemap: ~/sitemap.txt
Sitemap: ~/lost.xml`)
	outputs := map[string]string{}
	for _, g := range u.audit(s.URL, "--ignore-robots").Groups {
		command := g.Example.Verification.Reproduce
		if outputs[command] == "" {
			outputs[command] = u.shell(command + " --format json")
		}
		contains(t, outputs[command], `"id": "`+g.ID+`"`)
	}
}

func TestSiteTextIsEscapedInEveryOutput(t *testing.T) {
	const hostile = "=cmd()\x1b]0;owned\a\u009b2J\u202e'); DROP VIEW pages; --"
	u := newOperator(t)
	s := newSite(t, `-- /robots.txt
`+hostile+`
-- /
<title>`+hostile+`</title><meta name="robots" content="noindex,`+hostile+`">`)
	for _, args := range [][]string{
		{"audit", s.URL},
		{"report", "--format", "json"},
		{"report", "--format", "jsonl"},
		{"report", "--format", "csv"},
		{"report", "--format", "markdown"},
		{"report", "--format", "sarif"},
		{"check", s.URL},
		{"robots", s.URL},
		{"query", "SELECT title, directives FROM pages"},
		{"query", "--format", "csv", "SELECT title FROM pages"},
	} {
		output := u.run(args...)
		hasControls := strings.ContainsAny(output, "\x1b\a\u009b\u202e")
		hasFormula := slices.Contains(args, "csv") && strings.Contains(output, "\n=cmd")
		if hasControls || hasFormula || !strings.Contains(output, "owned") {
			t.Errorf("%q printed %q", args, output)
		}
	}
}

func TestAnIssueInManyTemplatesIsOneRowWithoutTheAllFlag(t *testing.T) {
	u := newOperator(t)
	s := newSite(t, `-- /fine/{1..5}
-- /news/{1..5} 404
-- /sport/{1..5} 404
-- /tag/{1..5} 404`)
	contains(t, u.run("audit", s.URL), "15 pages in several templates", "/news/1 and 14 more")
	contains(t, u.run("report", "--all"), "articles, 5 pages", "tag pages, 5 pages")
}
