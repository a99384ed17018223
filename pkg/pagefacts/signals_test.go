package pagefacts_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/crawlsight/crawlsight/pkg/pagefacts"
)

func TestLangAndOpenGraph(t *testing.T) {
	for source, want := range map[string]string{
		`<html lang=" en-GB "><meta property=og:type content=Article>` +
			`<meta name=og:image content=/a.png>`: "en-gb article true",
		`<html><body lang=de><html lang=fr><html lang=it><meta property=og:image content=" ">`: "fr  false",
		`<template><html lang=de></template><meta property=og:image:width content=9>`:          "  false",
	} {
		if f := facts(source); fmt.Sprint(f.Lang, " ", f.OgType, " ", f.HasOgImage) != want {
			t.Errorf("%s: got %v", source, f)
		}
	}
}

func TestVolume(t *testing.T) {
	const source = "<style>1234</style><nav>Menü</nav><p> a \n b</p><script>123456</script>"
	if v := facts(source).Volume; v.MainText != 3 || v.AllText != 8 || int(v.Markup) != len(source)-10 {
		t.Errorf("got %v", v)
	}
}

func TestOutline(t *testing.T) {
	for source, want := range map[string]string{
		``: "false 0 0 0-0 ",
		`<main><h1>A</h1><h3>B <i>b</i></h3><h6>C</h6>`:                   "true 1 1 1-3 B b",
		`<h1>A</h1><h2>B</h2><h3>C</h3><h1>D</h1><h4> </h4>`:              "false 2 1 0-0 ",
		`<nav><h1>Site</h1></nav><h1>A</h1><footer><h4>B</h4>`:            "false 1 1 0-0 ",
		`<div hidden><h5>Sign in</h5><h1>A</h1></div><h1>A</h1>`:          "false 1 1 0-0 ",
		`<div role=main hidden><h1>A</h1><h2>B</h2></div>`:                "true 1 1 0-0 ",
		`<nav><h4>Menu</h4><h1>A</h1></nav><h2>B</h2><footer><h1>C</h1>`:  "false 1 1 0-0 ",
		`<template><main><h1>A</h1></main></template><h2>B</h2><h1></h1>`: "false 0 2 0-0 ",
	} {
		o := facts(source).Outline
		got := fmt.Sprintf("%t %d %d %d-%d %s", o.HasMain, o.H1S, o.FirstLevel, o.SkipFrom, o.SkipTo, o.SkipText)
		if got != want {
			t.Errorf("%s: got %q, want %q", source, got, want)
		}
	}
}

func TestClientRedirects(t *testing.T) {
	text := strings.Repeat("word ", 60)
	refresh := func(content string) string { return `<meta http-equiv=refresh content="` + content + `">` }
	script := func(code string) string { return "<script>" + code + "</script>" }
	for source, want := range map[string]bool{
		refresh("30; url=/b") + text: true, refresh("300"): false, refresh("0;url=#top"): false, refresh("5; URL="): false,
		refresh("0;url=/b") + "<link rel=canonical href=/b>":          true,
		refresh("600;url=/a") + "<link rel=canonical href=/a>" + text: false,
		script(`location = "/b"`) + text:                              false,
		`<script type=text/plain>location = "/b"</script>`:            false,
	} {
		if got := facts(source).ClientRedirect; (got != "") != want {
			t.Errorf("%.80s: got %q", source, got)
		}
	}
	for code, want := range map[string]bool{
		`window.location.href = "/b"`:                          true,
		"var to = 'http://b' // if\nlocation.replace(to)":      true,
		`if (a) { b() } top.location.assign("/b")`:             true,
		`setTimeout(function () { location = "/b" }, 9)`:       true,
		`window.onload = () => { count(); location = "/b" }`:   true,
		`if (old) location = "/b"`:                             false,
		"if (old)\n location = '/b'":                           false,
		`if (a) { b(); location = "/b" }`:                      false,
		`if (a) {} else { location = "/b" }`:                   false,
		`old && location.replace("/b")`:                        false,
		`function go() { location = "/b" }`:                    false,
		`(function () { if (a) return; location = "/b" })()`:   false,
		`var location = "Oslo"`:                                false,
		`shop.location = "Oslo"`:                               false,
		`location.href == "/b"`:                                false,
		`location.href = "#top"`:                               false,
		`// location = "/b"`:                                   false,
		`say("; location = '/b'")`:                             false,
		`addEventListener("click", () => { location = "/b" })`: false,
	} {
		if got := facts(script(code)).ClientRedirect; (got == code) != want {
			t.Errorf("%s: got %q", code, got)
		}
	}
}

func TestPointers(t *testing.T) {
	var got []string
	const source = `<link rel="ARD sitemap" href=" /a "><link rel=ard href=/a>
		<link rel=alternate type="text/markdown" href=/a.md><link rel=alternate type=application/rss+xml href=/feed>
		<link rel=describedby><a rel=service-doc href=/docs>`
	for _, p := range facts(source).Pointers {
		got = append(got, p.Relation+" "+p.Href)
	}
	if !slices.Equal(got, []string{"ard /a", "sitemap /a", "alternate /a.md"}) {
		t.Errorf("got %q", got)
	}
}

func TestCarts(t *testing.T) {
	for source, want := range map[string]bool{
		`<a href=/de/Warenkorb/>`:                         true,
		`<form action="https://shop.example/cart.php?x">`: true,
		`<a href="?add-to-cart=7">`:                       true,
		`<button name=add-to-cart>`:                       true,
		`<a href=/basket>`:                                true,
		`<a href=/cartoons>`:                              false,
		`<a href=/basketball>`:                            false,
		`<html lang=fr><a href=/basket/>`:                 false,
		`<a href=/tag/checkout>`:                          false,
		`<a href=//cart.example/>`:                        false,
		`<a href="/?q=/cart">`:                            false,
		`<a href=/checkout/login>`:                        false,
	} {
		if got := facts(source).HasCart; got != want {
			t.Errorf("%s: got %t", source, got)
		}
	}
}

func TestWebMCP(t *testing.T) {
	for source, want := range map[string]bool{
		`<form toolname=search>`: true, `<script>navigator.modelContext?.registerTool(t)</script>`: true,
		`<div toolname=search>`:                  false,
		`<script>this.modelContext = 1</script>`: false,
		`<code>navigator.modelContext</code>`:    false,
	} {
		if got := facts(source).HasWebMcp; got != want {
			t.Errorf("%s: got %t", source, got)
		}
	}
}

func TestBlocks(t *testing.T) {
	page := pagefacts.Extract([]byte(`<nav>Menu</nav><main><article><h2>A <b>b</b></h2><p class=post-byline>By me</p>
		<div class=has-comments>One <a href=/>two</a><br>three<br> <br>Four<ul><li><p>Five</ul></div></article>
		<figure><table><td>Six</table><figcaption>Seven</figure></main><p hidden>Eight`), pagefacts.Options{})
	want := []pagefacts.Block{
		{End: 3, Words: 2, Article: 1, Kind: pagefacts.Heading, Level: 2, InMain: true},
		{Start: 4, End: 9, Words: 2, Article: 1, InMain: true, Incidental: true},
		{Start: 10, End: 23, Words: 3, LinkWords: 1, Article: 1, InMain: true},
		{Start: 24, End: 28, Words: 1, Article: 1, InMain: true},
		{Start: 29, End: 33, Words: 1, Article: 1, Kind: pagefacts.ListItem, InMain: true},
		{Start: 34, End: 37, Words: 1, Kind: pagefacts.Cell, InMain: true, InFigure: true},
		{Start: 38, End: 43, Words: 1, Kind: pagefacts.Caption, InMain: true, InFigure: true},
		{Start: 44, End: 49, Words: 1, Unseen: true},
	}
	if !slices.Equal(page.Blocks, want) || page.Articles != 1 {
		t.Errorf("%s: got %+v", page.Text, page.Blocks)
	}
}

func TestARefreshHeaderCountsAsAMetaRefresh(t *testing.T) {
	for _, value := range []string{"0; url=/next", "0;URL='/next'", "5; url=/next", "600", "0; url=#top"} {
		tag := pagefacts.Extract([]byte(`<meta http-equiv=refresh content="`+value+`"><p>Moved`), pagefacts.Options{})
		header := pagefacts.Extract([]byte("<p>Moved"), pagefacts.Options{Refresh: value})
		if header.RefreshTo != tag.RefreshTo || header.Facts.Forwards != tag.Facts.Forwards ||
			!slices.Equal(header.Links, tag.Links) ||
			(header.Facts.ClientRedirect == "Refresh: "+value) != (tag.Facts.ClientRedirect != "") {
			t.Errorf("%s: the header gives %v, and the tag gives %v", value, header, tag)
		}
	}
}
