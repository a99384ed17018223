package test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/crawlsight/crawlsight/internal/analysis/linkgraph"
	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/app/diff"
	"github.com/crawlsight/crawlsight/internal/app/query"
	"github.com/crawlsight/crawlsight/internal/testenv/testsite"
)

const footer = `<footer><a href="/imprint">Imprint</a><a href="https://ads.example/" rel="sponsored">Ads</a></footer>`

const linkedSite = withSitemap + `~/lost
-- /
<main><a href="/a.1/b?utm_source=home#top">The <b>first</b> story</a><a href="/old">Old</a></main>` + footer + `
-- /a.1/b
<link rel="canonical" href="~/a.1/b"><link rel="alternate" hreflang="de" href="https://example.de/b">
<main><a href="/c">Next</a></main>` + footer + `
-- /old 301 | Location: /a.1/b
-- /c
{{article}}` + footer + `
-- /lost
`

// rowsOf returns a query's rows without a site's origin, and with spaces between the columns.
func (u *user) rowsOf(s *testsite.Site, sql string) (rows []string) {
	for _, row := range u.sql(sql) {
		rows = append(rows, strings.Join(strings.Fields(strings.ReplaceAll(row, s.URL, "")), " "))
	}
	return rows
}

const figures = "SELECT url, inlinks, ifNull(toString(depth), 'none'), toString(orphan) FROM site_urls ORDER BY url"

func TestTheLinkGraphFollowsTheSite(t *testing.T) {
	u, s := newOperator(t), newSite(t, linkedSite)
	u.audit(s.URL)
	const links = `
		SELECT source, target, anchor, kind, rel, position, in_navigation, is_internal FROM site_links
		WHERE position != 'footer' OR source LIKE '%/c' ORDER BY source, kind, target LIKE 'https:%', target`
	equal(t, "the links", u.rowsOf(s, links),
		"/ /a.1/b The first story anchor content false true",
		"/ /old Old anchor content false true",
		"/a.1/b https://example.de/b de alternate alternate false false",
		"/a.1/b /c Next anchor content false true",
		"/a.1/b /a.1/b canonical canonical false true",
		"/c /imprint Imprint anchor footer true true",
		"/c https://ads.example/ Ads anchor sponsored footer true false",
		"/old /a.1/b redirect false true",
	)
	equal(t, "the figures", u.rowsOf(s, figures),
		"/ 0 0 false", "/a.1/b 1 1 false", "/c 1 2 false", "/imprint 3 1 false", "/lost 0 none true", "/old 1 1 false")
	equal(t, "skipped", u.sql("SELECT url, reason FROM skipped"), "https://example.de/b other_host")
	const stored = "SELECT count(), max(stored_at) FROM link_rows"
	first := u.sql(stored)
	contains(t, first[0], "8 ")

	// A page that fails keeps its links, and links that have not changed are not stored again.
	s.Become(linkedSite + "-- /a.1/b 503\n")
	u.audit(s.URL)
	equal(t, "the stored links", u.sql(stored), first...)
	contains(t, strings.Join(u.rowsOf(s, figures), ";"), "/c 1 2 false")

	s.Become(linkedSite + "-- /a.1/b\n<a href=/lost>Found</a>\n-- /c 410\n")
	u.audit(s.URL)
	equal(t, "the figures after an edit", u.rowsOf(s, figures),
		"/ 0 0 false", "/a.1/b 1 1 false", "/c 0 none false", "/imprint 1 1 false", "/lost 1 2 false", "/old 1 1 false")
}

func TestUnderABudgetNoPageIsAnOrphanUntilAllAreRead(t *testing.T) {
	u := newOperator(t)
	s := newSite(t, withSitemap+"~/p/{1..9}\n-- /\n<a href=/p/1>1</a>\n-- /p/{1..9}\n-- /p/9\n<a href=/p/2>2</a>")
	for night := 1; ; night++ {
		r := u.audit(s.URL, "--max-pages", "5")
		orphans := u.rowsOf(s, "SELECT url FROM site_urls WHERE orphan ORDER BY url")
		if r.Links.Gap == "" {
			equal(t, "orphans", orphans, "/p/3", "/p/4", "/p/5", "/p/6", "/p/7", "/p/8", "/p/9")
			break
		}
		if night == 8 || r.Links.Gap != linkgraph.Unread || strings.Join(orphans, "") != "" {
			t.Fatalf("night %d has the links %+v and the orphans %q", night, r.Links, orphans)
		}
		contains(t, strings.Join(strings.Fields(u.run("report")), " "), "Inlinks are lower bounds")
	}
}

func TestOfTwoEqualIssuesTheOneOnMoreImportantPagesComesFirst(t *testing.T) {
	u := newOperator(t)
	s := newSite(t, withSitemap+"~/p/{1..8}\n-- /p/{1..8}\n{{article}}<a href=/p/1>1</a>\n"+
		"-- /p/1\n<link rel=alternate hreflang=zz href=~/p/1>{{article}}\n"+
		"-- /p/2\n<link rel=alternate hreflang=aa_AA href=~/p/2>{{article}}\n")
	first := func() string {
		groups := u.audit(s.URL).Groups
		at := slices.IndexFunc(groups, func(g report.Group) bool { return g.ID == "M20.hreflang.invalid" })
		return strings.TrimPrefix(groups[at].URLs[0], s.URL)
	}
	equal(t, "by links", []string{first()}, "/p/1")
	u.run("gsc", u.write("Pages.csv", "Top pages,Impressions\n"+s.URL+"/p/2,5000"))
	equal(t, "with impressions", []string{first()}, "/p/2")
}

func TestTheDashboardListsEverySourceOfABrokenURL(t *testing.T) {
	u := newOperator(t)
	s := newSite(t, withSitemap+"~/lost\n~/p/{1..70}\n-- /\n<a href=/p/1>1</a>\n-- /lost\n"+
		"-- /p/{1..70}\n{{article}}"+footer)
	run := "/runs/" + u.audit(s.URL).Run.ID
	d := u.serve("--no-workers")
	contains(t, d.call(call{path: run + "/structure"}), "/imprint", "70 pages", "/lost")
	sources := map[string]bool{}
	for page, more := 1, true; more; page++ {
		list := decode[query.Links](t, d.call(call{path: fmt.Sprint("/api/v1", run, "/links?url=/imprint&page=", page)}))
		for _, link := range list.Links {
			sources[link.URL] = true
		}
		more = list.More
	}
	if len(sources) != 70 {
		t.Errorf("it lists %d sources", len(sources))
	}
	contains(t, d.call(call{path: run + "/url?url=/p/1"}), "Clicks from the home page", "Imprint", "404", "sponsored")
}

func TestAQueryAsParquet(t *testing.T) {
	u, s := newUser(t), newSite(t, linkedSite)
	u.audit(s.URL)
	path := filepath.Join(u.dir, "links.parquet")
	u.run("query", "--format", "parquet", "--out", path, "SELECT * FROM site_links;")
	file := string(must(os.ReadFile(path)))
	if !strings.HasPrefix(file, "PAR1") || !strings.HasSuffix(file, "PAR1") {
		t.Fatalf("got %q", file)
	}
	contains(t, file, "in_navigation", s.URL+"/old") // the footer has the columns, with their least and greatest values
	u.fails(2, "the query was refused", "query", "--format", "parquet", "--out", path, "SELECT nothing")
	u.fails(2, "the query was refused", "query", "--format", "parquet", "--out", path, "DROP VIEW site_links")
	equal(t, "the file after an error", []string{string(must(os.ReadFile(path)))}, file)
}

func TestLinksThatNoPageHasAnyMoreAreDeleted(t *testing.T) {
	u := newOperator(t)
	list := func(host string) (page string) {
		for n := range 12_000 {
			page += fmt.Sprintf(`<a href="https://%s/%d">Source</a>`, host, n)
		}
		return "-- /a\n{{article}}" + footer + "\n-- /b\n" + page
	}
	s := newSite(t, list("old.example"))
	const hosts = "SELECT DISTINCT domain(target) AS host FROM %s WHERE host != '127.0.0.1' ORDER BY host"
	for _, host := range []string{"old.example", "new.example", "old.example"} {
		s.Become(list(host))
		u.audit(s.URL)
		equal(t, "stored", u.sql(fmt.Sprintf(hosts, "link_rows")), "ads.example", host)
		equal(t, "shown", u.sql(fmt.Sprintf(hosts, "site_links")), "ads.example", host)
	}
}

func TestHreflangLinksLeaveWithTheirSitemapEntry(t *testing.T) {
	u := newOperator(t)
	site := func(link string) string {
		return "-- /robots.txt\nSitemap: ~/s.xml\n-- /s.xml\n" +
			`<urlset xmlns:x="http://www.w3.org/1999/xhtml"><url><loc>~/en</loc>` + link + "</url></urlset>\n-- /en\n"
	}
	s := newSite(t, site(`<x:link rel="alternate" hreflang="de" href="~/de"/>`))
	const alternates = `
		SELECT toString(groupArray((source, target, anchor, sitemap))) FROM site_links WHERE kind = 'alternate'`
	for range 2 {
		contains(t, strings.Join(problems(u.audit(s.URL)), ";"), "M20.hreflang.bad_target")
		equal(t, "alternates", u.rowsOf(s, alternates), "[('/en','/de','de','/s.xml')]")
	}
	s.Become(site(""))
	if got := strings.Join(problems(u.audit(s.URL)), ";"); strings.Contains(got, "M20") {
		t.Errorf("got %s", got)
	}
	equal(t, "alternates afterwards", u.rowsOf(s, alternates), "[]")
}

func TestOldReadingsOfOtherPagesRaiseNothing(t *testing.T) {
	u := newOperator(t)
	story := "<main><p>{{repeat 12 The tide turned before the boats came home. }}</p></main>\n"
	const unchanged = "-- /archive\n<a href=/about>About</a>\n-- /about\n"
	s := newSite(t, "-- /\n<a href=/archive>All</a><a href=/old>Old</a><a href=/b>B</a>\n-- /b\n-- /old\n"+story+unchanged)
	u.audit(s.URL)
	// One story moves to the archive, and the other to a new URL. The run reads neither the archive nor the old URL.
	s.Become("-- /\n<a href=/archive>All</a><a href=/new>New</a>\n-- /b\n-- /old 301 | Location: /new\n-- /new\n" + story +
		unchanged + "-- /archive\n<a href=/b>B</a>")
	r := decode[report.Report](t, u.run("audit", "--format", "json", "--urls",
		u.write("urls.txt", s.URL+"/\n"+s.URL+"/new\n"+s.URL+"/b")))
	if got := strings.Join(problems(r), ";"); r.Links.Gap != linkgraph.Moving || strings.Contains(got, "M7") {
		t.Errorf("the gap is %q, and the problems are %s", r.Links.Gap, got)
	}
	if r = u.audit(s.URL); r.Links.Gap != "" {
		t.Errorf("after a whole crawl the gap is %q", r.Links.Gap)
	}
}

func TestASitemapThatIsDownMayHaveMorePagesAndLinks(t *testing.T) {
	u := newOperator(t)
	s := newSite(t, withSitemap+"-- /s.txt 500\n-- /de\n-- /en\n<link rel=alternate hreflang=de href=~/de>{{article}}")
	r := u.audit(s.URL)
	if got := strings.Join(problems(r), ";"); r.Links.Gap != linkgraph.Unlisted || strings.Contains(got, "M20") {
		t.Errorf("the gap is %q, and the problems are %s", r.Links.Gap, got)
	}
}

func TestABrokenLinkIsNeverFixedByBeingOnMoreOrFewerPages(t *testing.T) {
	u := newOperator(t)
	linkedFrom := func(pages int) string {
		return fmt.Sprintf("-- /p/{1..12}\n-- /p/{1..%d}\n{{article}}<a href=/gone>Earlier</a>", pages)
	}
	s := newSite(t, linkedFrom(4))
	u.audit(s.URL)
	for _, night := range []struct {
		pages int
		want  []string
	}{
		{5, []string{"new M10.links.broken 1"}},
		{11, []string{"new M10.links.broken 6", "changed M10.links.broken 5"}},
		{2, []string{"fixed M10.links.broken 9"}},
	} {
		s.Become(linkedFrom(night.pages))
		u.audit(s.URL)
		equal(t, fmt.Sprint("the diff at ", night.pages, " pages"), summarizeChanges(u.diff().Changes), night.want...)
	}
}

func TestAPageThatStopsBeingIndexableIsStillAnOrphan(t *testing.T) {
	const site = withSitemap + "~/a\n~/b\n~/c\n~/d\n-- /\n-- /a\n-- /b\n-- /c\n-- /d\n"
	u, s := newOperator(t), newSite(t, site)
	u.audit(s.URL)
	s.Become(withSitemap + `~/a
~/b
~/c
~/d
-- /
<a href=/d>Linked at last</a>
-- /a | X-Robots-Tag: noindex
-- /b | Refresh: 0; url=/
-- /c
<link rel=canonical href=/>
-- /d`)
	u.audit(s.URL)
	changes := slices.DeleteFunc(u.diff().Changes, func(c diff.Change) bool { return c.ID != "M10.links.orphan" })
	if len(changes) != 1 || changes[0].Kind != diff.Fixed || changes[0].Pages != 1 {
		t.Errorf("the orphans' changes are %+v", changes)
	}
}

func TestAnEditionThatGainsANoindexHasNotLinkedBack(t *testing.T) {
	const site = `-- /
<link rel="alternate" hreflang="de" href="~/de">{{article}}
-- /de`
	u, s := newOperator(t), newSite(t, site)
	contains(t, u.run("audit", s.URL), "M20.hreflang.no_return")
	s.Become(site + " | X-Robots-Tag: noindex")
	u.audit(s.URL)
	changes := u.diff().Changes
	if slices.ContainsFunc(changes, func(c diff.Change) bool { return c.Kind == diff.Fixed }) {
		t.Errorf("the changes are %q", summarizeChanges(changes))
	}
}

func TestAnEditionsOlderNoindexIsNotHeldAgainstAPageThatHasLostItsOwn(t *testing.T) {
	const editions = `
<link rel="alternate" hreflang="en" href="~/"><link rel="alternate" hreflang="de" href="~/de">{{article}}
`
	const noindex = " | X-Robots-Tag: noindex"
	u, s := newOperator(t), newSite(t, withSitemap+"~/\n~/de\n-- /"+noindex+editions+"-- /de"+noindex+editions)
	u.audit(s.URL)
	s.Become(withSitemap + "~/\n~/de\n-- /" + editions + "-- /de" + editions)
	u.audit(s.URL, "--max-pages", "1")
	equal(t, "the hreflang findings", u.sql("SELECT count() FROM site_findings WHERE id LIKE 'M20.%'"), "0")
}
