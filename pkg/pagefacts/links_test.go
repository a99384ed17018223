package pagefacts_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/crawlsight/crawlsight/pkg/pagefacts"
)

func TestAnchors(t *testing.T) {
	zones := []string{"main", "unmarked", "menu", "breadcrumbs", "sidebar", "footer"}
	for source, want := range map[string]string{
		`<a href="/a#top"> Night  <b>fer</b>ry </a>`:                             "/a unmarked Night ferry",
		`<main><a href=/a><img alt="A boat"></a></main>`:                         "/a main A boat",
		`<nav><a href=/a aria-label="Home"><svg></svg></a></nav>`:                "/a menu Home",
		`<a href=/a><img src=x></a><a href=/a>Story</a><a href=/a>More</a>`:      "/a unmarked Story",
		`<a href=/a>One<a href=/b>Two</a> and more`:                              "/a unmarked One; /b unmarked Two",
		`<a href=/a rel="NoFollow  ugc">A</a>`:                                   "/a unmarked A nofollow ugc",
		`<a href=/a rel=nofollow>A</a><a href=/a rel=noopener>B</a>`:             "/a unmarked A noopener",
		`<main><noscript><a href=/2 rel=next>More</a></noscript></main>`:         "/2 main More next",
		`<a href=/a rel=nofollow>A</a><a href=/a>B</a>`:                          "/a unmarked A",
		`<main><a href=/a>A</a></main><aside><a href=/a>B</a></aside>`:           "/a main A; /a sidebar B",
		`<footer><a href=/a>A</a></footer><area href=/b>Text`:                    "/a footer A; /b unmarked",
		`<a href="#top">Top</a><a>None</a><template><a href=/a>A</a></template>`: "",
		`<a href=/a>x<script>track()</script>y</a>`:                              "/a unmarked xy",
	} {
		page := pagefacts.Extract([]byte(source), pagefacts.Options{MaxLinks: 10})
		var got []string
		for _, a := range page.Anchors {
			got = append(got, strings.TrimSpace(fmt.Sprint(page.Links[a.Link], " ", zones[a.Zone], " ", a.Text, " ", a.Rel)))
		}
		if got := strings.Join(got, "; "); got != want {
			t.Errorf("%s: got %q, want %q", source, got, want)
		}
	}
}

func TestAlternates(t *testing.T) {
	const source = `<link rel="Alternate" hreflang="de" href=" /de "><link rel=alternate hreflang=de href=/de>
		<link rel=alternate type=application/rss+xml hreflang=en href=/feed><link rel=amphtml href=/amp>
		<p><a hreflang=fr href=/fr>Français</a>`
	want := []pagefacts.Alternate{{Href: "/de", Hreflang: "de"}, {Href: "/amp"}}
	if got := pagefacts.Extract([]byte(source), pagefacts.Options{MaxLinks: 10}).Alternates; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestAuthor(t *testing.T) {
	const meta = `<meta name="author" content=" The  desk ">`
	for linkedData, want := range map[string]string{
		`{"@type": "NewsArticle", "author": [{"name": "Ann O&#39;Neil"}, "Bo"]}`:                  "Ann O'Neil, Bo",
		`{"@graph": [{"@type": "Article", "author": {"@id": "#a"}}, {"@id": "#a", "name": "A"}]}`: "A",
		`[{"@type": "WebPage", "author": "Site"}, {"@type": "NewsArticle", "author": "Ann"}]`:     "Ann",
		`{"@type": "NewsArticle", "author": "https://example.com/ann"}`:                           "The desk",
	} {
		if got := facts(meta + `<script type="application/ld+json">` + linkedData + `</script>`).Author; got != want {
			t.Errorf("%s: got %q, want %q", linkedData, got, want)
		}
	}
}
