//go:build bench && linux

package bench

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"github.com/crawlsight/crawlsight/internal/testenv/corpus"
)

// BenchmarkNews compares an audit with the baseline on real news pages, which are large and mostly script.
func BenchmarkNews(b *testing.B) {
	var n newsSite
	for _, path := range corpus.Glob(b, "news/*.html.gz") {
		n.articles = append(n.articles, n.rehost(corpus.Gunzip(b, path), *newsPages))
	}
	s := newSite(b, *newsPages, n)
	ours := audits(s.origin, fastCrawlFlags...)
	contest(b, *newsPages, s.served, append([]contestant{baseline(b, s.urls())}, ours...)...)
}

// A newsSite serves the articles in turn, each at many URLs. An article is cut where its own URL goes.
type newsSite struct{ articles [][]string }

func (newsSite) path(n int) string {
	if n == 0 {
		return "/"
	}
	return fmt.Sprintf("/%s/%s-%d.html", vocabulary[n%12], headline(n, "-"), n)
}

// write gives a plain home page, since the discovery checks follow what a home page points to.
func (s newsSite) write(out *bytes.Buffer, origin string, n int) {
	if n == 0 {
		put(out, `<!doctype html><title>News</title><h1>News</h1><a href="`, s.path(1), `">Latest</a>`)
		return
	}
	for i, part := range s.articles[n%len(s.articles)] {
		if i > 0 {
			put(out, origin, s.path(n))
		}
		put(out, part)
	}
}

var hrefAttribute = regexp.MustCompile(`(?i)\shref\s*=\s*("[^"]*"|'[^']*'|[^\s>]+)`)

// rehost changes only href attributes. The canonical becomes the page's own URL, and each link within the
// publisher's site leads to one of the site's pages. Links to other hosts stay, and are out of scope.
func (s newsSite) rehost(article []byte, pages int) []string {
	const ownURL = "\x00own URL\x00"
	home := ""
	eachToken(article, func(_ string, l link) {
		if l.rel == "canonical" {
			home = l.Host
		}
	})
	var out strings.Builder
	eachToken(article, func(raw string, l link) {
		switch {
		case l.rel == "canonical":
			raw = hrefAttribute.ReplaceAllLiteralString(raw, ` href="`+ownURL+`"`)
		case l.leadsToPage && (l.Host == "" || l.Host == home):
			target := int(crc32.ChecksumIEEE([]byte(l.String()))) % pages
			raw = hrefAttribute.ReplaceAllLiteralString(raw, ` href="`+s.path(target)+`"`)
		}
		out.WriteString(raw)
	})
	return strings.Split(out.String(), ownURL)
}

type link struct {
	url.URL
	rel         string
	leadsToPage bool
}

// eachToken gives the zero link for a token without an href.
func eachToken(document []byte, visit func(raw string, l link)) {
	for tokens := html.NewTokenizer(bytes.NewReader(document)); tokens.Next() != html.ErrorToken; {
		raw := string(tokens.Raw())
		attributes := map[string]string{}
		token := tokens.Token()
		for _, a := range token.Attr {
			attributes[a.Key] = strings.TrimSpace(a.Val)
		}
		if token.Data == "noscript" {
			tokens.NextIsNotRawText()
		}
		var l link
		if href := attributes["href"]; href != "" && href[0] != '#' {
			if u, err := url.Parse(href); err == nil {
				l.URL = *u
			}
			l.rel = strings.ToLower(attributes["rel"])
			isAnchor := slices.Contains([]string{"a", "area", "base"}, token.Data)
			l.leadsToPage = l.Opaque == "" && (isAnchor || l.rel == "next" || l.rel == "prev")
		}
		visit(raw, l)
	}
}
