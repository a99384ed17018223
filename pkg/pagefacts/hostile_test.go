package pagefacts_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/crawlsight/crawlsight/pkg/pagefacts"
)

// BenchmarkHostilePages shows that time is linear in size: each page has the same throughput at both sizes.
// A # stands for the number of the repeat.
func BenchmarkHostilePages(b *testing.B) {
	pages := []struct{ name, opening, repeated, closing string }{
		{"nested", "", "<div>", ""},
		{"nested in a paragraph", "<p><button>", "<div>", ""},
		{"unclosed formatting", "", "<b><i><a href=x><p>x", ""},
		{"stray end tags", "", "<span></x>", ""},
		{"stray end tags at depth", strings.Repeat("<span>", 500), "</x>", ""},
		{"end tags of many names at depth", strings.Repeat("<span>", 500), "</x#></p></li></h1></b></td></form>", ""},
		{"end tags out of scope", "<x><div>" + strings.Repeat("<span>", 500), "</x>", ""},
		{"end tags in a drawing", "<svg>" + strings.Repeat("<g>", 500), "</x>", ""},
		{"start tags at depth", "<form>" + strings.Repeat("<div>", 500), "<li></li><td><form>", ""},
		{"links", "", "<a href=/#>x</a>", ""},
		{"huge attribute", `<a class="`, "a&amp;&x&#", `">`},
		{"many attributes", "<a ", "a#=1 ", "z=/>"},
		{"script escapes", "<script>", "<!--<script>.modelContext<", ""},
		{"comment", "<!--", "->", ""},
		{"font faces", "<style>", "@font-face url(", ""},
		{"headlines in a menu", "<nav>" + strings.Repeat("<div>", 500), "<h1>a</h1></x>", ""},
		{"microdata", "", "<p itemscope><b itemprop=headline>a</b>", ""},
		{"teasers", "<meta property=og:type content=article>", "<div class=teaser><p>It is so.", ""},
		{"punctuation", "a", "<b>.</b>", ""},
	}
	for _, page := range pages {
		for _, count := range []int{100_000, 1_000_000} {
			b.Run(fmt.Sprint(page.name, "/", count), func(b *testing.B) {
				body := []byte(page.opening)
				for i := range count {
					body = append(body, strings.ReplaceAll(page.repeated, "#", strconv.Itoa(i))...)
				}
				body = append(body, page.closing...)
				b.SetBytes(int64(len(body)))
				for b.Loop() {
					pagefacts.Extract(body, pagefacts.Options{})
				}
			})
		}
	}
}
