package store_test

import (
	"strings"
	"testing"

	"github.com/crawlsight/crawlsight/internal/fix/sitemapfix"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

func TestWhyAPageIsLeftOutOfASitemap(t *testing.T) {
	db := emptyStore(t, "http")
	failed := response("/failed", 0)
	failed.Outcome = pb.Outcome_OUTCOME_FAILED
	// A page that is listed has its section.
	want := map[*pb.PageFetched]string{
		htmlPage("/", "Home", ""):                                                "/",
		htmlPage("/news/1", "One", ""):                                           "/news/",
		htmlPage("/news/1?ref=a", "One", ""):                                     "duplicate",
		htmlPage("/news/1?page=2", "Two", ""):                                    "/news/",
		htmlPage("/about/", "About", "", "noindex"):                              "kept_out",
		htmlPage("/about/index.html", "About", ""):                               "/",
		htmlPage("/bing", "Bing", "", "bingbot: noindex"):                        "/",
		htmlPage("/closed", "Closed", ""):                                        "kept_out",
		htmlPage("/copy", "", `<link rel=canonical href=https://example.com/>`):  "not_canonical",
		htmlPage("/refresh", "", `<meta http-equiv=refresh content="0; url=/">`): "redirect",
		redirect("/old", "/"):                                                    "redirect",
		response("/gone", 404):                                                   "error",
		response("/file.pdf", 200):                                               "not_html",
		failed:                                                                   "unread",
	}
	var pages []*pb.PageFetched
	for page := range want {
		pages = append(pages, page)
	}
	scoreRun(t, db, "run", started, pages...)

	got := map[string]string{}
	mustSucceed(t, db.SitemapPages(t.Context(), "run", func(p *sitemapfix.Page) error {
		got[p.URL] = p.Section
		if p.LeftOut != "" {
			got[p.URL] = p.LeftOut
			if sitemapfix.Reasons[p.LeftOut] == "" {
				t.Errorf("the reason %s has no explanation", p.LeftOut)
			}
		}
		return nil
	}))
	for page, want := range want {
		if url := page.Discovered.Url; got[url] != want {
			t.Errorf("%s: got %q, want %q", url, got[url], want)
		}
	}
	mustSucceed(t, db.SitemapPages(t.Context(), "no such run", func(p *sitemapfix.Page) error {
		t.Errorf("a run without pages has %s", p.URL)
		return nil
	}))
}

func TestADraftQuotesOnlyPagesThatSetNoLimit(t *testing.T) {
	db := emptyStore(t, "http")
	r := scoreRun(t, db, "run", started,
		htmlPage("/", "quoted", ""),
		htmlPage("/a", "quoted", `<meta name=robots content="max-snippet:-1">`),
		htmlPage("/b", "limited", `<meta name=robots content="index, MAX-SNIPPET: 50">`),
		htmlPage("/c", "limited", "", "bingbot: max-snippet:20"),
		htmlPage("/d", "limited", "", "nosnippet"),
		htmlPage("/e", "limited", `<meta name=robots content="max-snippet:50" id="`+strings.Repeat("x", 600)+`">`),
		htmlPage("/noindex", "left out", "", "noindex"),
		htmlPage("/login", "left out", ""),
	)
	pages, err := db.DraftPages(t.Context(), r.Run)
	if err != nil || len(pages) != 6 || !pages[0].Home {
		t.Fatalf("got %+v, %v", pages, err)
	}
	for _, page := range pages {
		if (page.Lead != "") != (page.Title == "quoted") {
			t.Errorf("%s should be %s, and has the lead %q", page.URL, page.Title, page.Lead)
		}
	}
}
