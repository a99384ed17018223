package test

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	markup "github.com/yuin/goldmark/renderer/html"
	dom "golang.org/x/net/html"
)

// injection is text that would be interpreted, unless escaped, in HTML, Markdown, SARIF or a spreadsheet.
const injection = "</pre><script>alert(1)</script><img src=x> ``` ![i](https://example.org/i) | www.example.org {0}"

// injectedSite has the injection in a title, a tag, a header, a path, a template, robots.txt, llms.txt,
// and an article with its JSON-LD.
var injectedSite = newsroom + "~/a|b[1]^%zz?<i>=`c`\n" + articles +
	"-- /news/{1..6} | X-Robots-Tag: nosnippet, " + strings.ReplaceAll(injection, " | ", "|") + "\n" +
	"<title>" + dom.EscapeString(injection) + `</title>` +
	`<meta name="robots" content="noindex,` + injection + `">{{article}}` + "\n" +
	robotsTxt("=cmd()|'"+injection, "User-agent: PerplexityBot", "Disallow: /news/1*", "Disallow: /`|![i](x)<b>") +
	"-- /llms.txt\n" + injection + "\n" +
	"-- /essay\n" +
	"<article><h1>Essay</h1><p>" + dom.EscapeString(injection) +
	" {{repeat 12 It is the last of the boats. }}</p></article>" +
	`<script type="application/ld+json">{"@type": "Article", "author": {"@id": "#` +
	strings.ReplaceAll(injection, "/", `\/`) + `"}}</script>` + "\n"

// activeContent returns the elements of a page that could run code, load a resource or link away from the site.
func activeContent(page, site string) (found []string) {
	for n := range must(dom.Parse(strings.NewReader(page))).Descendants() {
		if n.Type != dom.ElementNode {
			continue
		}
		if slices.Contains([]string{"script", "img", "b", "i", "object", "embed"}, n.Data) {
			found = append(found, n.Data)
		}
		for _, a := range n.Attr {
			isLinkToSite := n.Data == "a" && strings.HasPrefix(a.Val, site+"/")
			if strings.HasPrefix(a.Key, "on") || a.Key == "src" || a.Key == "href" && !isLinkToSite {
				found = append(found, fmt.Sprint(n.Data, " ", a.Key, "=", a.Val))
			}
		}
	}
	return found
}

// sarifSchema reads the OASIS schema from the source of the SARIF library.
// The library's own check would validate only what it has decoded, and not the file itself.
func sarifSchema(t *testing.T) *jsonschema.Schema {
	library := reflect.TypeFor[sarif.Report]().PkgPath()
	folder := must(exec.CommandContext(t.Context(), "go", "list", "-f", "{{.Dir}}", library).Output())
	source := string(must(os.ReadFile(filepath.Join(strings.TrimSpace(string(folder)), "schema.go"))))
	literal := source[strings.Index(source, "`")+1 : strings.LastIndex(source, "`")]
	schema := must(jsonschema.UnmarshalJSON(strings.NewReader(literal)))
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	if err := compiler.AddResource("sarif.json", schema); err != nil {
		t.Fatal(err)
	}
	return compiler.MustCompile("sarif.json")
}

func TestExportsAreWellFormedAndEscapeSiteText(t *testing.T) {
	u := newOperator(t).withDiscovery()
	s := newSite(t, newsroom+articles)
	u.runHistory().add(s, withDiscoveryChecks)
	s.Become(injectedSite)
	config := u.write("c.yaml", "expect: [{rule: M1.robots.syntax_error, reason: known}]")
	all := findings(t, u.run("audit", s.URL, "--format", "jsonl", "--config", config))

	rows := must(csv.NewReader(strings.NewReader(u.run("report", "--format", "csv"))).ReadAll())
	hasEscapedFormula := func(row []string) bool { return strings.HasPrefix(row[9], "'=cmd()") }
	if len(rows) != len(all)+1 || !slices.ContainsFunc(rows, hasEscapedFormula) {
		t.Errorf("%d findings gave these rows: %q", len(all), rows)
	}

	document := u.run("report", "--format", "sarif")
	log := must(sarif.FromString(document))
	if err := sarifSchema(t).Validate(must(jsonschema.UnmarshalJSON(strings.NewReader(document)))); err != nil {
		t.Error(err)
	}
	results := map[string]int{}
	for _, r := range log.Runs[0].Results {
		results[fmt.Sprint(*r.RuleID, " ", r.Level, " ", len(r.Suppressions))]++
		if *log.Runs[0].Tool.Driver.Rules[r.RuleIndex].ID != *r.RuleID || strings.Contains(*r.Message.Text, "[i](") {
			t.Errorf("got %+v", r)
		}
	}
	for result, want := range map[string]int{
		"M2.index.noindex error 0":         6,
		"M1.robots.syntax_error warning 1": 1,
		"M1.robots.ok none 0":              0,
		"GEO-A14 note 0":                   1,
	} {
		if results[result] != want {
			t.Errorf("want %d of %q, got %v", want, result, results)
		}
	}
	contains(t, document, "/a%7Cb%5B1%5D%5E%25zz%3F%3Ci%3E=%60c%60", `"baselineState":"new"`)
	if strings.Contains(document, `"uri":"http`) {
		t.Error("GitHub refuses a location that is a URL")
	}

	pages := map[string]string{"html": u.run("report", "--format", "html")}
	for _, command := range []string{"report", "diff"} {
		var page bytes.Buffer
		converter := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(markup.WithUnsafe()))
		if err := converter.Convert([]byte(u.run(command, "--format", "markdown")), &page); err != nil {
			t.Fatal(err)
		}
		pages[command] = page.String()
	}
	for name, page := range pages {
		isSkipLink := func(found string) bool { return found == "a href=#legend" || found == "a href=#answer-legend" }
		equal(t, name, slices.DeleteFunc(activeContent(page, s.URL), isSkipLink))
		contains(t, page, "&lt;script&gt;alert(1)&lt;/script&gt;", "The page tells Google not to index it", "PerplexityBot")
	}
	if strings.Contains(pages["html"], "url(") || strings.Contains(pages["html"], "@import") {
		t.Error("the report's style loads something")
	}
}

func TestSARIFUnderABudgetKeepsEveryOpenResultAndKnowsWhichAreOld(t *testing.T) {
	u := newOperator(t)
	s := newSite(t, withSitemap+"~/news/{1..40}\n-- /\n-- /news/{31..40}\n-- /news/{1..30}"+noindex)
	states := func(args ...string) (all []string) {
		counts := map[string]int{}
		log := must(sarif.FromString(u.run(append([]string{"audit", s.URL, "--format", "sarif"}, args...)...)))
		for _, r := range log.Runs[0].Results {
			if strings.HasPrefix(*r.RuleID, "GEO") && r.BaselineState != nil && *r.BaselineState == "new" {
				t.Errorf("%s is new on %v", *r.RuleID, r.Properties)
			} else if *r.RuleID == "M2.index.noindex" {
				counts[*cmp.Or(r.BaselineState, new("first"))]++
			}
		}
		return []string{fmt.Sprint(counts)}
	}
	equal(t, "the whole site", states(), "map[first:30]")
	equal(t, "a part", states("--max-pages", "8"), "map[unchanged:30]")
	s.Become(withSitemap + "~/news/{0..40}\n-- /\n-- /news/{31..40}\n-- /news/{0..30}" + noindex)
	equal(t, "another part, with a new page", states("--max-pages", "12"), "map[new:1 unchanged:30]")
}
