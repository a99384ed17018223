package sitemap_test

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/crawlsight/crawlsight/pkg/sitemap"
)

// A space in its start tag means nothing in XML, and leaves an entry to the decoder.
func TestPlainEntriesAreReadAsTheDecoderReadsThem(t *testing.T) {
	parts := []string{
		"<loc>https://example.com/a</loc>", "<loc>/b?c=d&amp;e</loc>", "<loc> https://example.com/é </loc>", "<loc></loc>",
		"<lastmod>2026-01-02</lastmod>", "<lastmod>2026-01-02T03:04:05+01:00</lastmod>", "<lastmod>soon</lastmod>",
		"<lastmod></lastmod>", "<changefreq>daily</changefreq>", "<priority>0.5</priority>", "\n", "\r\n  ",
		"<image:image><image:loc>https://example.com/i</image:loc></image:image>", "<!-- c -->",
	}
	readAll := func(t *rapid.T, content string) string {
		var entries []sitemap.Entry
		summary, err := sitemap.Read(strings.NewReader(content), 1<<20, func(e sitemap.Entry) error {
			entries = append(entries, e)
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
		return fmt.Sprintf("%+v %v %+v", entries, summary.Entries, summary.Problems)
	}
	rapid.Check(t, func(t *rapid.T) {
		content := "<urlset>"
		for range rapid.IntRange(2, 12).Draw(t, "entries") {
			inner := rapid.SliceOfN(rapid.SampledFrom(parts), 0, 3).Draw(t, "parts")
			content += "<url>" + rapid.SampledFrom(parts[:4]).Draw(t, "loc") + strings.Join(inner, "") + "</url>\n"
		}
		content += rapid.SampledFrom([]string{"</urlset>", "<url><loc>https://example.com/cut", ""}).Draw(t, "end")
		if got, want := readAll(t, content), readAll(t, strings.ReplaceAll(content, "<url>", "<url >")); got != want {
			t.Fatalf("got  %s\nwant %s", got, want)
		}
	})
}
