package test

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/testenv/testsite"
	"github.com/crawlsight/crawlsight/pkg/finding"
)

func codesWith(r report.Report, statuses ...finding.Status) string {
	var ids []string
	for _, c := range r.Readiness.Codes {
		if slices.Contains(statuses, c.Status) {
			ids = append(ids, strings.TrimPrefix(c.ID, "GEO-"))
		}
	}
	return strings.Join(ids, " ")
}

func estimateSummary(r report.Report) string {
	e := r.Readiness.Estimate
	return fmt.Sprint(*e.Pooled.Value, " ", *e.Layered.Value, " ", e.Layered.Grade, " over ", e.Measured)
}

func TestABareSiteFailsReadinessChecksAndPassesTheGate(t *testing.T) {
	u := newOperator(t).withProbes()
	s := newSite(t, "-- /services\n-- /team")
	u.write("www/wp-load.php", "")
	r := u.withDiscovery().audit(s.URL, "--site-type", "catalogue", "--source", "www")
	equal(t, "the codes",
		[]string{
			codesWith(r, finding.Fail),
			codesWith(r, finding.Warn),
			codesWith(r, finding.Pass),
			codesWith(r, finding.NeedsAPI),
		},
		"D01 A01 A06 A07 A08 A09 A10 A11 A12 A13 A17 A19 A20 A21",
		"A04",
		"D02 A02 A03 A05 A18 A23 A26 U01 U02 U03 U05", // A26 needs --source
		"",
	)
	equal(t, "the gate", []string{u.gate("report", "--fail-on", "fail")}, "0")
	for _, code := range r.Readiness.Codes {
		if !slices.ContainsFunc(r.Groups, func(g report.Group) bool { return g.ID == code.ID && g.Status == code.Status }) {
			t.Errorf("no group has %s with %s", code.ID, code.Status)
		}
	}
	rows := u.sql(`SELECT site_type, pooled, layered, grade, measured,
			(SELECT count() FROM geo_codes WHERE run_id = '` + r.Run.ID + `'),
			(SELECT state FROM discovery_files WHERE kind = 'llms')
		FROM readiness
		WHERE pooled IS NOT NULL`)
	equal(t, "the views", rows, "catalogue "+strings.Replace(estimateSummary(r), " over", "", 1)+" 51 absent")
	_, belowProblems, _ := strings.Cut(u.run("report"), "Problems")
	contains(t, belowProblems,
		"Agent readiness speculative",
		"Crawlsight's estimate, by the catalogue of ORA contract 1.38.0",
		"Google Search ignores llms.txt",
	)
}

func TestDiscoveryChecksHonourTheAddressGuardExclusionsAndCredentialScope(t *testing.T) {
	u := newOperator(t).withDiscovery()
	inner := testsite.New(t, "127.0.0.2", "-- /secret")
	partner := testsite.New(t, "127.0.0.3", "-- /page\n-- /mcp 202")
	card := `{"name": "ferries", "description": "Times", "version": "1", "serverUrl": "` + partner.URL +
		`/mcp", "tools": []}`
	s := newSite(t, `-- /
-- /llms.txt
# Ferries
## Pages
- [Inner](`+inner.URL+`/secret)
- [Partner](`+partner.URL+`/page)
- [Logout](/logout)
-- /.well-known/mcp/server-card.json
`+card)
	r := u.audit(s.URL, "--allow-private", "127.0.0.3", "--exclude", "/logout", "-H", "Authorization: Bearer hunter2")
	contains(t, codesWith(r, finding.NeedsAPI), "A15", "U07")
	var requested []string
	for _, request := range slices.Concat(inner.Requests("/"), partner.Requests("/"), s.Requests("/logout")) {
		requested = append(requested,
			strings.TrimSpace(request.Method+" "+request.URI+" "+request.Header.Get("Authorization")))
	}
	equal(t, "the requests", requested, "GET /robots.txt", "GET /page")
}

func TestGeneratedDraftsPassTheReadinessChecksAndShowInTheDiff(t *testing.T) {
	u := newOperator(t).withDiscovery()
	s := newSite(t, injectedSite+"-- /\n<title>The [Courier](x)</title>{{article}}"+
		testsite.Links("/hidden", "/gone", "/quiet")+"-- /hidden"+noindex+`-- /gone 404
-- /quiet | X-Robots-Tag: max-snippet:5
<h1>Quiet</h1><p>Nobody may quote all of this.</p>`)
	u.runHistory().addWithPages(s, withDiscoveryChecks)
	llms := u.run("fix", "llms", "--write", "--out", "public")
	u.run("fix", "ard", "--write", "--out", "public")
	u.fails(2, "a draft never overwrites a file", "fix", "llms", "--write", "--out", "public/llms.txt")
	contains(t, llms, "TODO", "[Quiet]("+s.URL+"/quiet)")
	if strings.Contains(llms, "/hidden") || strings.Contains(llms, "/gone") || strings.Contains(llms, "Nobody") {
		t.Errorf("the draft has what it must not:\n%s", llms)
	}
	for _, path := range []string{"/llms.txt", "/.well-known/ard.json"} {
		s.Handle(path, http.FileServer(http.Dir(u.dir+"/public")).ServeHTTP)
	}
	contains(t, codesWith(u.audit(s.URL), finding.Pass), "D01", "A13 A14 A15", "A27")
	changes := u.diff()
	var moved []string
	for _, c := range changes.Readiness {
		moved = append(moved, fmt.Sprint(c.ID, " ", c.Was, " ", c.Status))
	}
	equal(t, "the diff", append(summarizeChanges(changes.Changes), moved...),
		"GEO-D01 fail pass", "GEO-A13 fail pass", "GEO-A14 fail pass")
}

func TestCitabilityIsMeasuredPerArticleAgainstTheRestOfTheSite(t *testing.T) {
	u := newOperator(t)
	story := func(lang, port string) string {
		return strings.NewReplacer("LANG", lang, "PORT", port).Replace(
			`<html lang="LANG"><article><h1>Ferries to PORT</h1><h2>When does the ferry to PORT leave?</h2>` +
				`<p>The ferry to PORT leaves the quay at 6 every morning. ` +
				`According to Ann Lee, the harbour master, PORT had 40 of them in May 2026. ` +
				`The crossing to PORT takes about an hour when the sea is calm.</p>` +
				`<h2>About us</h2><p>However, as mentioned above, we are a small paper on the coast. ` +
				`It is written by the people who live and work in the town.</p></article>` + "\n")
	}
	s := newSite(t, "-- /skye\n"+story("en", "Skye")+"-- /mull\n"+story("en", "Mull")+
		"-- /skye/print | Link: <~/skye>; rel=canonical\n"+story("en", "Skye")+"-- /de\n"+story("de", "Juist")+"-- /plain")
	c := u.audit(s.URL).Readiness.Citability
	equal(t, "the summary", []string{fmt.Sprint(c.Articles, c.Unscored, " ", c.Confidence, " ", c.Languages)},
		"2 1 speculative English")
	rows := u.sql(`SELECT path(url), originality BETWEEN 55 AND 70,
			substring(best_passage, 1, 17), substring(weakest_passage, 1, 7), notEmpty(advice)
		FROM citability
		ORDER BY url`)
	equal(t, "the view", rows,
		"/mull 1 The ferry to Mull However 1", "/skye 1 The ferry to Skye However 1")
	equal(t, "the passages that are left", u.sql("SELECT count() FROM passage_rows"), "0")
	contains(t, u.run("check", s.URL+"/skye"), "originality not measured", "Best passage", "Advice", "English only")
}

func TestASearchConsoleImportIsComparedWithTheLatestAndLaterRuns(t *testing.T) {
	u := newOperator(t)
	s := newSite(t, "-- /open\n-- /quiet"+nosnippet+"-- /gone 410")
	const impressions = `Adresse;Land;KI
~/open;DE;1.200
~/quiet;DE;30
~/quiet#top;AT;5
~/gone;DE;900
~/unlinked;DE;7
`
	export := u.write("export.csv", strings.ReplaceAll(impressions, "~", s.URL))
	u.fails(2,
		`a column for the pages' URLs ("Top pages", or name it with --url-column) and one for their impressions`,
		"gsc", export)
	u.fails(2, "--site takes the site's URL", "gsc", export, "--site", "news")
	before := u.runHistory().addWithPages(s)
	contains(t, u.run("gsc", export, "--url-column", "adresse", "--impressions-column", "KI"),
		"2,142 impressions on 4 pages",
		"now blocked: 2 pages, with 935 impressions",
		"no result for 1",
		"900 "+s.URL+"/gone · M1.fetch.not_found 35 "+s.URL+"/quiet · M14.ai_eligibility.nosnippet",
	)
	after := u.audit(s.URL) // it fetches /unlinked too
	i := after.Readiness.Impressions
	if i.Blocked != 3 || i.Unseen != 0 || *after.Scores.AI.Value != *before.Scores.AI.Value {
		t.Errorf("got %+v, and the score went from %v to %v", i, *before.Scores.AI.Value, *after.Scores.AI.Value)
	}
	u.run("gsc", u.write("Pages.csv", "Top pages,Impressions\n"+s.URL+"/open,3\n"))
	equal(t, "the view", u.sql("SELECT path(url), impressions FROM ai_impressions"), "/open 3")
}

func TestDiscoveryChecksCannotChangeTheScores(t *testing.T) {
	u := newOperator(t).withDiscovery().withProbes()
	s := newSite(t, "-- /\n-- / 403 | X-For: OAI-SearchBot")
	// The site's firewall bans an address after some 404s.
	var misses atomic.Int32
	served := s.Handler("/")
	s.Handle("/*", func(w http.ResponseWriter, r *http.Request) {
		misses.Add(1)
		http.NotFound(w, r)
	})
	s.Handle("/", func(w http.ResponseWriter, r *http.Request) {
		if misses.Load() > 15 {
			http.Error(w, "banned", http.StatusForbidden)
		} else {
			served(w, r)
		}
	})
	contains(t, strings.Join(problems(u.audit(s.URL)), " "), "M14.access.ai_bot_challenged")

	// The same host under another scheme belongs to the site. Here it serves no robots.txt.
	s = newSite(t, "")
	s.Become(`-- /llms.txt
# Ferries
## Pages
- [Home](` + strings.Replace(s.URL, "http:", "https:", 1) + "/)")
	r := u.audit(s.URL)
	equal(t, "the robots.txt files", u.sql("SELECT count() FROM robots_files WHERE run_id = '"+r.Run.ID+"'"), "1")
}

func TestDiscoveryChecksIgnoreSoft404sAndAnotherSitesHomePage(t *testing.T) {
	u := newUser(t).withDiscovery()
	other := newSite(t, `-- / 200 | Link: </llms.txt>; rel="describedby"`)
	s := newSite(t, "-- / 302 | Location: "+other.URL+`/
-- /blog/
-- /blog/llms.txt
# The blog`)
	s.Handle("/*", func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, ".php") {
			w.WriteHeader(http.StatusForbidden)
		}
		fmt.Fprintln(w, "Nothing is here. The id of this request is", rand.Text())
	})
	r := report.Report{Readiness: u.check(s.URL + "/blog/").Readiness}
	contains(t, codesWith(r, finding.Fail), "D01", "A04", "A13", "A20 A21")
	contains(t, codesWith(r, finding.Pass), "A14 A16")
}
