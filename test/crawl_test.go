package test

import (
	"bytes"
	"compress/gzip"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/crawlsight/crawlsight/internal/testenv/testsite"
)

func (u *user) pages() []string {
	return u.sql("SELECT pathFull(url), status FROM pages ORDER BY url")
}

func TestLinksAreResolvedAsBrowsersDo(t *testing.T) {
	u := newOperator(t)
	s := newSite(t, "-- / | Content-Type: text/html; charset=windows-1252\n"+
		"<base href=/news/><a href='caf\xe9#top'></a><a href=' ../100%-off '></a>"+
		`<a href=photo.jpg></a><a href=/archive/1></a><a href=mailto:a@example.com></a><a href=//example.org/></a>
-- /news/café
-- /100%-off`)
	r := u.audit(s.URL, "--exclude", "/archive/")
	equal(t, "pages", u.pages(), "/ 200", "/100%25-off 200", "/news/caf%C3%A9 200")
	equal(t, "skipped", []string{fmt.Sprint(r.Coverage.Found, r.Coverage.Skipped)}, "5 map[filtered:1 not_a_page:1]")
}

func TestAnHTTPSSiteOverHTTP2(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux takes its roots from SSL_CERT_FILE")
	}
	u := newOperator(t)
	s := newSite(t, "-- /\n"+testsite.Links("/a|b%2Fc", "/report.pdf")+`
-- /a|b/c
-- /report.pdf | Content-Type: application/pdf
{{repeat 500000 x}}`)
	secure := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.ProtoMajor != 2 {
			t.Errorf("%s came over %s", r.URL, r.Proto)
		}
		s.ServeHTTP(w, r)
	}))
	secure.EnableHTTP2 = true
	secure.StartTLS()
	defer secure.Close()
	roots := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw})
	u.env = append(u.env, "SSL_CERT_FILE="+u.write("roots.pem", string(roots)))

	r := u.audit(strings.TrimPrefix(secure.URL, "https://"))
	if r.Run.Site != secure.URL || len(s.Requests("/a|b%2Fc")) != 1 {
		t.Errorf("the site is %s, and it saw %v", r.Run.Site, s.Requests("/"))
	}
	equal(t, "pages", u.pages(), "/ 200", "/a|b%2Fc 200", "/report.pdf 200")
}

func TestCrawlTrapsAreStoppedAndReported(t *testing.T) {
	u := newOperator(t)
	s := newSite(t, `-- /
`+testsite.Links("/show/7/", "/find?q=a", "/calendar?day=0", "/hop/0", "/real/1")+`
-- /real/1
`+testsite.Links("/real/2")+`
-- /real/2`)
	s.Handle("/show/7/*", func(w http.ResponseWriter, _ *http.Request) {
		testsite.WriteHTML(w, testsite.Links("www.example.org/"))
	})
	s.Handle("/find", func(w http.ResponseWriter, r *http.Request) {
		testsite.WriteHTML(w, testsite.Links(r.RequestURI+"&view=all"))
	})
	s.Handle("/calendar", func(w http.ResponseWriter, r *http.Request) {
		testsite.WriteHTML(w, testsite.Links(r.RequestURI+"1"))
	})
	s.Handle("/hop/*", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, r.RequestURI+"1", http.StatusMovedPermanently)
	})

	r := u.audit(s.URL, "--max-pages", "0", "--max-query-variants", "20")
	equal(t, "skipped", []string{fmt.Sprint(r.Coverage.Skipped)}, "map[query_variants:1 repeats:2 too_many_redirects:1]")
	var requests []any
	for _, prefix := range []string{"/show", "/find", "/calendar", "/hop", "/real"} {
		requests = append(requests, len(s.Requests(prefix)))
	}
	equal(t, "requests", []string{fmt.Sprint(requests...)}, "4 4 20 11 2")
	contains(t, u.run("report"),
		"1 past the cap on query variants (a crawl trap)",
		"M1.fetch.trap",
		"M1.fetch.redirect_loop",
	)
}

func TestALongBaseHrefLimitsTheLinksThatAreKept(t *testing.T) {
	u := newUser(t)
	s := newSite(t, `-- /
<base href=/{{repeat 8000 b}}/>
<a href={1..5000}>`)
	if facts := u.check(s.URL).Facts; facts.Links > 2500 {
		t.Errorf("%d links of 8 KB were kept", facts.Links)
	}
}

func TestOneBadPageNeverEndsARun(t *testing.T) {
	u := newOperator(t)
	s := newSite(t, "-- /\n"+testsite.Links("/live", "/stalls", "/huge", "/gated", "/fine")+`
-- /fine
-- /huge
<h1>Big</h1>{{repeat 300000 <div><a href=/fine>}}`)
	endless := func(mediaType string) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", mediaType)
			w.(http.Flusher).Flush()
			<-r.Context().Done()
		}
	}
	s.Handle("/live", endless("audio/mpeg"))
	s.Handle("/stalls", endless("text/html"))
	s.Handle("/gated", func(w http.ResponseWriter, r *http.Request) {
		if len(r.Cookies()) == 0 {
			http.Redirect(w, r, "/consent", http.StatusFound)
			return
		}
		testsite.WriteHTML(w, testsite.Article)
	})
	s.Handle("/consent", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Set-Cookie", "consent=1")
		http.Redirect(w, r, "/gated", http.StatusFound)
	})
	u.audit(s.URL, "--timeout", "5s", "--max-page-bytes", "1MiB")
	rows := u.sql(`SELECT path(url), outcome, content_type, truncated, h1, reason
		FROM pages
		WHERE path(url) != '/'
		ORDER BY url`)
	equal(t, "pages", rows,
		"/fine fetched text/html false Ferry times ",
		"/gated fetched text/html false Ferry times ",
		"/huge fetched text/html true Big ",
		"/live fetched audio/mpeg false  ",
		"/stalls failed  false  no complete response within 5s",
	)
}

func gzipped(content string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write([]byte(content))
	_ = w.Close()
	return packed.String()
}

func TestSitemapsOfEveryKind(t *testing.T) {
	u := newOperator(t)
	cdn := newSite(t, "")
	s := newSite(t, `
-- /
-- /p/{1..5}
-- /robots.txt
Sitemap: ~/index.xml
Sitemap: `+cdn.URL+`/feed
-- /index.xml
<sitemapindex><sitemap><loc>~/map.xml.gz</loc></sitemap><sitemap><loc>~/urls.txt.gz</loc></sitemap>`+
		`<sitemap><loc>~/atom.xml</loc></sitemap></sitemapindex>
-- /map.xml.gz | Content-Type: application/gzip
<urlset><url><loc>~/p/1</loc><image:image><image:loc>~/p/5</image:loc></image:image></url></urlset>
-- /atom.xml
<feed><entry><link href="~/p/3"/></entry></feed>`)
	s.Handle("/urls.txt.gz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, gzipped(s.URL+"/p/2\n")) })
	cdn.Describe("/feed", "<rss><channel><item><link>"+s.URL+"/p/4</link></item></channel></rss>")

	r := u.audit(s.URL, "-H", "Authorization: Bearer secret", "--allow-private", cdn.Listener.Addr().String())
	equal(t, "problems", problems(r), "M10.links.orphan warn 2 page 4") // only the sitemaps lead to them
	equal(t, "pages", u.pages(), "/ 200", "/p/1 200", "/p/2 200", "/p/3 200", "/p/4 200")
	toSite := s.Requests("/p/1")[0].Header.Get("Authorization")
	toCDN := cdn.Requests("/feed")[0].Header.Get("Authorization")
	if toSite == "" || toCDN != "" {
		t.Error("the header must go to the site, and not to the host of its sitemap")
	}
}

func TestASitemapFarLargerThanAMessage(t *testing.T) {
	u := newOperator(t)
	s := newSite(t, `-- /
-- /robots.txt
Sitemap: ~/map.xml`)
	s.Handle("/story/*", func(w http.ResponseWriter, r *http.Request) {
		testsite.WriteHTML(w, testsite.Distinct(testsite.Article, r.URL.Path))
	})
	var file strings.Builder
	file.WriteString("<urlset>")
	for i := range 50_000 {
		fmt.Fprintf(&file, "<url><loc>%s/story/%d-%s</loc></url>\n", s.URL, i, strings.Repeat("x", 190))
	}
	s.Describe("/map.xml", file.String()+"</urlset>")
	r := u.audit(s.URL, "--max-pages", "10")
	equal(t, "problems", problems(r))
	equal(t, "coverage", []string{fmt.Sprint(r.Run.Pages, r.Run.Truncated, r.Coverage.SitemapURLs, r.Coverage.Skipped)},
		"10 true 50000 map[over_budget:49991]")
	contains(t, u.run("report"), "--max-pages 0")
}

func TestASmallBudgetIsSharedByTheNewestEntriesOlderOnesAndLinks(t *testing.T) {
	const dated = `
-- /robots.txt
Sitemap: ~/a.xml
Sitemap: ~/b.xml
-- /a.xml
<urlset>
<url><loc>~/day/{10..19}</loc><lastmod>2026-01-{10..19}</lastmod></url>
<url><loc>~/day/undated</loc></url></urlset>
-- /b.xml
<urlset>
<url><loc>~/day/{20..23}</loc><lastmod>2026-01-{20..23}</lastmod></url>
</urlset>
-- /day/*
-- /link/*
-- /
`
	u := newOperator(t)
	for body, links := range map[string]string{`<a href="/link/{1..9}">`: "1", testsite.Article: "0"} {
		r := u.audit(newSite(t, dated+body).URL, "--max-pages", "10")
		equal(t, "all pages, the newest, whether any is old, and links", u.sql(`
			SELECT count(), countIf(path(url) = '/day/23'), countIf(path(url) BETWEEN '/day/10' AND '/day/14') > 0,
				countIf(path(url) LIKE '/link/%')
			FROM pages
			WHERE run_id = '`+r.Run.ID+`'`), "10 1 1 "+links)
	}
}

func TestRedirectTargetsAreAuditedPastThePageBudget(t *testing.T) {
	u := newOperator(t)
	s := newSite(t, `
-- /
-- /robots.txt
Sitemap: ~/s.txt
-- /s.txt
~/old/{1..9}
-- /old/{1..9} 301 | Location: /moved/{1..9}
-- /moved/{1..9} 301 | Location: /new/{1..9}
-- /new/{1..9} | X-Robots-Tag: noindex
<a href="/further">more</a>`)
	r := u.audit(s.URL, "--max-pages", "5")
	equal(t, "problems", problems(r),
		"M2.index.noindex fail 4 page 4",
		"M14.ai_eligibility.not_indexable fail 4 page 4",
		"M17.sitemap.listed_redirect warn 2 page 4",
		"M10.links.redirect_chain warn 1 page 4",
	)
	if !r.Run.Truncated || r.Run.Pages != 13 || len(s.Requests("/further")) > 0 {
		t.Errorf("the run is %+v", r.Run)
	}
}

func TestAURLListExportedFromASpreadsheet(t *testing.T) {
	u := newOperator(t)
	s := newSite(t, "-- /a\n"+testsite.Links("/unlisted")+"\n-- /b 301 | Location: /c\n-- /c | X-Robots-Tag: noindex")
	list, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(
		"Clicks\tTop pages\r\n12\t" + s.URL + "/a\r\n\r\n7\t" + s.URL + "/b\r\n1\thttps://example.org/\r\n")
	p := u.start("audit", "--urls", u.write("export.csv", list))
	contains(t, p.output(t)+p.stderr.String(), "M2.index.noindex", "1 on other hosts", "Skipping 1 URL")
	equal(t, "pages", u.pages(), "/a 200", "/b 301", "/c 200")
}

func TestTheCrawlHonoursRateAndConcurrency(t *testing.T) {
	u := newOperator(t)
	s := newSite(t, `-- /
<a href=/p/{1..12}>
-- /robots.txt
Sitemap: ~/s.txt
-- /s.txt
~/`)
	var inFlight, peak atomic.Int32
	s.Handle("/p/*", func(w http.ResponseWriter, _ *http.Request) {
		if now := inFlight.Add(1); now > peak.Load() {
			peak.Store(now)
		}
		time.Sleep(60 * time.Millisecond) // a slow origin
		inFlight.Add(-1)
		testsite.WriteHTML(w, testsite.Article)
	})
	u.audit(s.URL, "--concurrency", "2")
	if peak.Load() > 2 {
		t.Errorf("%d requests were in flight", peak.Load())
	}

	before := len(s.Requests("/"))
	start := time.Now()
	u.audit(s.URL, "--rate", "20")
	for i, r := range s.Requests("/")[before:] {
		earliest := time.Duration(i) * 50 * time.Millisecond
		agent := r.Header.Get("User-Agent")
		if r.At.Sub(start) < earliest || !strings.HasPrefix(agent, "Crawlsight/") {
			t.Fatalf("request %d came after %s, from %s", i, r.At.Sub(start), agent)
		}
	}
}

func TestARateLimitSlowsTheCrawlAndRaisesNoFinding(t *testing.T) {
	u := newOperator(t)
	s := newSite(t, `-- /
<a href=/p/{1..30}>
-- /robots.txt
Sitemap: ~/s.txt
-- /s.txt
~/`)
	var mu sync.Mutex
	var served, refused int
	var limitedUntil time.Time
	s.Handle("/p/*", func(w http.ResponseWriter, _ *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		if served == 20 && limitedUntil.IsZero() {
			limitedUntil = time.Now().Add(2 * time.Second)
		}
		if time.Now().Before(limitedUntil) {
			refused++
			w.Header().Set("Retry-After", "2")
			w.WriteHeader(http.StatusTooManyRequests)
			return
		}
		served++
		testsite.WriteHTML(w, testsite.Article)
	})
	equal(t, "scores", scores(u.audit(s.URL, "--concurrency", "1")), "100", "100")
	equal(t, "statuses", u.sql("SELECT status, count() FROM pages GROUP BY status"), "200 31")
	if refused != 1 {
		t.Errorf("the site returned 429 %d times", refused)
	}
}

func TestTheCrawlStopsOnASiteInMaintenance(t *testing.T) {
	u := newOperator(t)
	s := newSite(t, `-- /
<a href=/p/{1..50}>
-- /p/* 503 | Retry-After: 3600`)
	r := u.audit(s.URL, "--concurrency", "1")
	equal(t, "outcomes and requests", []string{fmt.Sprint(r.Coverage.Outcomes, len(s.Requests("/p/")))},
		"map[fetched:11 not_reached:40] 10")
}

func TestASiteCannotSendTheCrawlToAPrivateAddress(t *testing.T) {
	u := newOperator(t)
	inner := testsite.New(t, "127.0.0.2", "-- /s.txt")
	redirecting := newSite(t, "-- / 302 | Location: "+inner.URL)
	for _, command := range []string{"audit", "check"} {
		u.fails(3, "--allow-private 127.0.0.2", command, redirecting.URL)
	}
	naming := newSite(t, "-- /robots.txt\nSitemap: "+inner.URL+"/s.txt")
	contains(t, u.run("audit", naming.URL), "private address")
	if requests := inner.Requests("/"); len(requests) > 0 {
		t.Fatalf("the inner host saw %v", requests)
	}
	r := u.audit(redirecting.URL, "--config", u.write("c.yaml", "allow_private: [127.0.0.2]"))
	if r.Run.Site != inner.URL {
		t.Errorf("once it is allowed, the site is %s", r.Run.Site)
	}
}

// dumpTables returns every row of some tables or views, with one query.
func (u *user) dumpTables(tables []string) string {
	var selects []string
	for _, table := range tables {
		selects = append(selects, "SELECT formatRowNoNewline('TSVRaw', *) AS row FROM "+table)
	}
	return u.run("query", "--format", "tsv", strings.Join(selects, " UNION ALL "))
}

func TestCredentialsReachTheSiteAndNothingElse(t *testing.T) {
	u := newOperator(t)
	s := newSite(t, "-- /a 404")
	p := u.start("audit", strings.Replace(s.URL, "//", "//editor:hunter2@", 1),
		"-H", "X-Key: hunter2", "--log-level", "debug", "--format", "json")
	everything := p.output(t) + p.stderr.String()
	everything += u.dumpTables(u.sql("SHOW TABLES"))
	sent := s.Requests("/a")[0].Header
	if name, _, _ := (&http.Request{Header: sent}).BasicAuth(); name != "editor" || sent.Get("X-Key") != "hunter2" {
		t.Errorf("the site got %v", sent)
	}
	basicAuth := strings.TrimPrefix(sent.Get("Authorization"), "Basic ")
	if strings.Contains(everything, "hunter2") || strings.Contains(everything, basicAuth) {
		t.Error("a secret was printed or stored")
	}
}
