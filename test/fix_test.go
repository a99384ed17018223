package test

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/crawlsight/crawlsight/internal/fix/robotsfix"
	"github.com/crawlsight/crawlsight/internal/testenv/testsite"
	"github.com/crawlsight/crawlsight/pkg/sitemap"
)

func (u *user) read(name string) string {
	u.t.Helper()
	content, err := os.ReadFile(filepath.Join(u.dir, name))
	if err != nil {
		u.t.Fatal(err)
	}
	return string(content)
}

func TestAPresetShowsItsEffectAndThenWrites(t *testing.T) {
	const robots = "# ours\r\nUser-agent: *\r\nDisallow: /news/1\r\n\r\nUser-agent: PerplexityBot\r\n" +
		"User-agent: CCBot\r\nDisallow: /"
	u := newOperator(t)
	s := newSite(t, articles+"-- /robots.txt\n"+robots)
	run := u.audit(s.URL).Run.ID
	u.env = append(u.env, "CRAWLSIGHT_WRITE=true")
	file := u.write("robots.txt", robots)

	output := u.run("fix", "robots", file, "--preset", "allow-citations", "--against", run, "--format", "json")
	result := decode[struct{ Effect robotsfix.Effect }](t, output)
	var effects []string
	for _, c := range result.Effect.Crawlers {
		if slices.Contains([]string{"Googlebot", "PerplexityBot", "GPTBot", "CCBot"}, c.Bot) {
			effects = append(effects, fmt.Sprint(c.Bot, " +", c.Gained, " -", c.Lost))
		}
	}
	equal(t, "the effect", effects, "Googlebot +0 -0", "PerplexityBot +6 -0", "GPTBot +0 -6", "CCBot +0 -0")
	printed := u.run("fix", "robots", file, "--preset", "allow-citations")
	contains(t, printed, "line 7 Disallow: / — PerplexityBot")
	equal(t, "the file, without --write", []string{u.read(file)}, robots)

	// The whole output, explanation included, is a patch with the same result as --write.
	u.run("fix", "robots", file, "--preset", "allow-citations", "--write", "--out", "written.txt")
	apply := exec.CommandContext(t.Context(), "git", "apply", "-p0", u.write("fix.diff", printed))
	apply.Dir = u.dir
	if output, err := apply.CombinedOutput(); err != nil || u.read(file) != u.read("written.txt") {
		t.Errorf("%v: %s\n%s", err, output, u.read(file))
	}
	contains(t, u.run("fix", "robots", file, "--preset", "allow-citations"), "Nothing to change.")
	contains(t, u.run("fix", "robots", file, "--preset", "block-all", "--write"),
		"does not remove the site from Google's AI Overviews")
	contains(t, u.read(file),
		"# ours User-agent: * Content-Signal: search=yes, ai-input=no, ai-train=no Disallow: /news/1")
}

func TestRobotsFixesThatChangeAVerdictNeedTheAcceptFlag(t *testing.T) {
	u := newUser(t)
	s := newSite(t, `
-- /
<script src="/static/app.js?v=2"></script>{{article}}
-- /sitemap_index.xml
<sitemapindex><sitemap><loc>~/a.xml</loc></sitemap></sitemapindex>
-- /robots.txt
User agent: *
Disallow: /static/ # `+"\x1b[2J")
	printed := u.run("fix", "robots", s.URL)
	contains(t, printed,
		"+User-agent: *",
		"+Sitemap: "+s.URL+"/sitemap_index.xml",
		"--accept M1.robots.blocks_css_js",
		`# \x1b[2J`,
	)
	if strings.Contains(printed, "+Allow") || strings.Contains(printed, "\x1b") {
		t.Errorf("a verdict has changed without --accept, or the site writes to the terminal:\n%q", printed)
	}
	u.run("fix", "robots", s.URL, "--accept", "M1.robots.blocks_css_js", "--write", "--out", "robots.txt")
	contains(t, u.read("robots.txt"), "Allow: /static/*.js?")

	u.write("page.html", "<!doctype html><p>Not found")
	u.write("big.txt", strings.Repeat("# a comment\n", 50_000))
	for cause, args := range map[string][]string{
		"use allow-citations, allow-all, block-all": {"robots.txt", "--preset", "default"},
		"--write needs --out FILE":                  {s.URL, "--write"},
		"without it, nothing is written":            {"robots.txt", "--out", "other.txt"},
		"there is no rule":                          {"robots.txt", "--accept", "all"},
		"cannot be fixed by editing robots.txt":     {"robots.txt", "--accept", "M2.index.noindex"},
		"are two steps": {
			"robots.txt", "--preset", "allow-all", "--accept", "M1.robots.syntax_error",
		},
		"it is an HTML page":           {"page.html", "--write"},
		"larger than crawlers read":    {"big.txt", "--write"},
		"there is no finished run yet": {"robots.txt", "--against", "latest"},
	} {
		u.fails(2, cause, append([]string{"fix", "robots"}, args...)...)
	}
	s.Become("-- /robots.txt 403")
	u.fails(3, "403 Forbidden", "fix", "robots", s.URL, "--preset", "block-all")
}

func TestASitemapIsMadeOfTheIndexableCanonicalPages(t *testing.T) {
	u := newOperator(t)
	s := newSite(t, `
-- /robots.txt
User-agent: Googlebot
Disallow: /cart
-- /news/a&b
<script type="application/ld+json">{"@type": "NewsArticle", "datePublished": "2026-01-02", `+
		`"dateModified": "2026-03-04T05:06:07+01:00"}</script>{{article}}
-- /news/static 200 | Last-Modified: Mon, 04 May 2026 08:00:00 GMT
-- /news/undated
{{article}}<a href="?from=x">again</a>
-- /news/copy
<link rel="canonical" href="/news/static">{{article}}
-- /news/hidden 200 | X-Robots-Tag: noindex
-- /news/moved 301 | Location: /news/static
-- /news/gone 404
-- /news/a.pdf 200 | Content-Type: application/pdf
-- /news/forwards
<meta http-equiv="refresh" content="0; url=/news/static">
-- /guides/1 200 | Last-Modified: Thu, 01 Jan 1970 00:00:01 GMT
-- /guides/2
-- /about/index.html
-- /about/
-- /cart
-- /staff/`)
	s.Handle("/guides/2", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Last-Modified", time.Now().UTC().Format(http.TimeFormat))
		testsite.WriteHTML(w, testsite.Article)
	})
	u.audit(s.URL, "--policy", "/staff/=private")
	contains(t, u.run("fix", "sitemap"),
		"7 URLs, 2 of them with a lastmod",
		"2 URLs duplicating a listed page",
		"2 URLs redirected",
		"3 URLs disallowed",
		"<sitemapindex",
	)
	if left, _ := filepath.Glob(filepath.Join(u.dir, "*.gz")); left != nil {
		t.Errorf("%v was written without --write", left)
	}

	u.run("fix", "sitemap", "--write", "--out", "public")
	var rows []string
	var list func(name string)
	list = func(name string) {
		file := strings.NewReader(u.read("public/" + name))
		summary, err := sitemap.Read(file, sitemap.MaxBytes, func(e sitemap.Entry) error {
			rows = append(rows, strings.TrimSpace(strings.TrimPrefix(e.Loc, s.URL)+" "+e.Lastmod))
			if e.IsSitemap {
				list(strings.TrimPrefix(e.Loc, s.URL))
			}
			return nil
		})
		if err != nil || summary.Problems > 0 || !strings.HasPrefix(u.read("public/"+name), "\x1f\x8b") {
			t.Errorf("%s: %v, %+v", name, err, summary)
		}
	}
	list("sitemap.xml.gz")
	equal(t, "the files", rows,
		"/sitemap-pages-1.xml.gz", "/", "/about/",
		"/sitemap-guides-1.xml.gz", "/guides/1", "/guides/2",
		"/sitemap-news-1.xml.gz 2026-05-04T08:00:00Z",
		"/news/a&b 2026-03-04T04:06:07Z",
		"/news/static 2026-05-04T08:00:00Z",
		"/news/undated",
	)
}
