package builtin_test

import (
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/crawlsight/crawlsight/internal/testenv/storedrun"
)

func TestRedirectsThroughAPrivateURLDropCredentialsAndHonourRobotsTxt(t *testing.T) {
	t.Parallel()
	s := newSite(t, `
-- / 302 | Location: /members/
-- /robots.txt
User-agent: *
Disallow: /login
-- /members/ 302 | Location: /login
-- /login`)
	audit(t, s.URL, "-H", "Cookie:session=owner", "--policy", "/members/=private")
	if len(s.Requests("/members/")) == 0 || len(s.Requests("/login")) > 0 {
		t.Errorf("the private URL got %d requests, and the disallowed one %d",
			len(s.Requests("/members/")), len(s.Requests("/login")))
	}
	for _, request := range s.Requests("/members/") {
		equal(t, "its cookie", request.Header.Values("Cookie"))
	}
}

func TestADirectiveDeclaredInThePolicyIsNotAProblem(t *testing.T) {
	t.Parallel()
	s := newSite(t, storedrun.Newsroom+"-- /news/{1..6}"+storedrun.Nosnippet)
	r := audit(t, s.URL, "--policy", "/news/=no-snippet")
	equal(t, "problems", problems(r))
	var reasons []string
	for _, f := range r.Findings {
		if f.ID == "M14.ai_eligibility.nosnippet" {
			reasons = append(reasons, f.Intended)
		}
	}
	equal(t, "why", slices.Compact(reasons),
		"The policy declares /news/ no-snippet.")
}

func TestAHeaderThatOverridesAMetaTagGetsTheFixPreview(t *testing.T) {
	t.Parallel()
	s := newSite(t, `-- / 200 | X-Robots-Tag: NOINDEX, max-image-preview:large | X-Robots-Tag: bingbot: none
<meta name="robots" content="index, follow">{{article}}`)
	r := audit(t, s.URL)
	contains(t, strings.Join(problems(r), "\n"), "M2.index.noindex fail 4", "M2.directives.conflict warn 2")
	equal(t, "the preview", strings.Split(r.Groups[0].Example.FixPreview, "\n")[3:],
		"-X-Robots-Tag: NOINDEX, max-image-preview:large",
		"-X-Robots-Tag: bingbot: none",
		"+X-Robots-Tag: max-image-preview:large",
		"+X-Robots-Tag: bingbot: nofollow",
		"",
	)
}

func TestADisallowHidesANoindex(t *testing.T) {
	t.Parallel()
	s := newSite(t, `-- /robots.txt
User-agent: Googlebot
Disallow: /old
Sitemap: ~/s.txt
-- /s.txt
~/
-- /old`+storedrun.Noindex)
	r := audit(t, s.URL)
	equal(t, "problems", problems(r), "M1.robots.noindex_unseen warn 3 page 1")
	equal(t, "the score", []string{fmt.Sprint(*r.Scores.Search.Value)}, "100")
}

func TestASmallGzipThatInflatesPast50MiB(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	s := newSite(t, `-- /robots.txt
Sitemap: ~/s.xml.gz
-- /last`)
	var packed strings.Builder
	file := gzip.NewWriter(&packed)
	padding := strings.Repeat("<!--"+strings.Repeat(" ", 1<<20)+"-->", 51)
	_, _ = fmt.Fprintf(file, "<urlset>%s<url><loc>%s/last</loc></url></urlset>", padding, s.URL)
	if err := file.Close(); err != nil || packed.Len() > 100<<10 {
		t.Fatalf("the file has %d bytes: %v", packed.Len(), err)
	}
	s.Handle("/s.xml.gz", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, packed.String()) })
	r := audit(t, s.URL)
	equal(t, "problems", problems(r), "M17.sitemap.over_limit warn 3 site 1")
	contains(t, r.Groups[0].Example.Evidence.Observed, "uncompressed; the limit is 50 MiB")
	if entries := r.Emitted.SitemapEntries; len(entries) != 1 || entries[0].Url != s.URL+"/last" {
		t.Errorf("the entries that were read are %v", entries)
	}
}

func TestALastmodSetToTheRequestTimeIsReported(t *testing.T) {
	t.Parallel()
	s := newSite(t, "-- /robots.txt\nSitemap: ~/s.xml\n"+storedrun.Articles)
	s.Handle("/s.xml", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "<urlset>")
		for n := range 6 {
			now := time.Now().In(time.FixedZone("", -7*3600)).Format(time.RFC3339Nano)
			fmt.Fprintf(w, "<url><loc>%s/news/%d</loc><lastmod>%s</lastmod></url>", s.URL, n+1, now)
		}
		_, _ = io.WriteString(w, "</urlset>")
	})
	equal(t, "problems", problems(audit(t, s.URL)), "M17.sitemap.lastmod_generated warn 2 site 1")
}
