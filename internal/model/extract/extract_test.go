package extract_test

import (
	"strings"
	"testing"

	"github.com/crawlsight/crawlsight/internal/model/extract"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

const page = `<meta name="tier" content="premium">
<script type="application/ld+json">{"broken": </script>
<script type="application/ld+json">{"@graph": [
  {"@type": "WebSite", "name": "Courier"},
  {"@type": ["NewsArticle"], "name": "Ferries", "author": [{"@id": "#ann"}, {"name": "Bo"}],
   "identifier": 90071992547409931, "isAccessibleForFree": false},
  {"@id": "#ann", "name": "Ann"}]}</script>
<p class="byline"> </p><p class="byline">By <b>Ren` + "\xe9" + `</b><br>Lee<script>track()</script></p>
<div id="place"><p>Ann<noscript><img src=a></noscript><svg><title>Icon</title></svg></p>Berlin</div>
<script type="application/ld+json">{"mainEntity": {"@type": "ReportageNewsArticle", "keywords": "R&amp;D"}}</script>
<a rel="tag" HREF="/a">Boats</a><a rel="tag" href="/b">Tides</a><a rel="tag">Boats</a>`

func TestValues(t *testing.T) {
	for e, want := range map[*pb.Extraction]string{
		{Selector: ".byline"}:                              "By René Lee",
		{Selector: "meta[name=tier]"}:                      "premium",
		{Selector: "a[rel=tag]", Attribute: "href"}:        "/a",
		{Selector: "a[rel=tag]", All: true}:                "Boats | Tides",
		{Selector: "#place"}:                               "Ann Berlin",
		{JsonLd: "NewsArticle.keywords"}:                   "R&D",
		{Selector: ".missing"}:                             "",
		{JsonLd: "name"}:                                   "Courier",
		{JsonLd: "NewsArticle.name"}:                       "Ferries",
		{JsonLd: "author.name", All: true}:                 "Ann | Bo",
		{JsonLd: "author"}:                                 "Ann",
		{JsonLd: "identifier"}:                             "90071992547409931",
		{JsonLd: "NewsArticle.isAccessibleForFree"}:        "false",
		{JsonLd: "VideoObject.name", Name: "another type"}: "",
	} {
		x, err := extract.New(e)
		if got, exists := x.Apply([]byte(page), "windows-1252")[e.Name]; err != nil || !exists || got != want {
			t.Errorf("%v gives %q, want %q: %v", e, got, want, err)
		}
	}
}

func TestAValueIsBounded(t *testing.T) {
	x, err := extract.New(&pb.Extraction{Selector: "p"})
	if got := x.Apply([]byte("<p>"+strings.Repeat("é", 5000)), "utf-8")[""]; err != nil || got == "" || len(got) > 1003 {
		t.Errorf("got %d bytes: %v", len(got), err)
	}
}

func TestWithoutExtractionsNothingIsParsed(t *testing.T) {
	x, _ := extract.New()
	body := []byte(page)
	if allocations := testing.AllocsPerRun(1, func() { x.Apply(body, "utf-8") }); allocations > 0 {
		t.Errorf("it allocates %g times", allocations)
	}
}
