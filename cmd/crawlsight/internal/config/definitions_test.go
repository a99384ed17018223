package config_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestExtractionsHaveShortFormsAndASiteOverridesTheTopOfItsFile(t *testing.T) {
	_, file, err := apply(`
segments: {sport: /sport/, paid: tier=premium}
extract:
  tier: meta[name=tier]@content
  byline: .byline
  tags: {json_ld: $.keywords, all: yes, required: [sport, paid]}
sites:
  - url: example.com
    extract: {byline: {selector: $.author.name, required: true}}
`, nil)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, e := range file.Sites[0].Over(file.Definitions).Extract {
		what := strings.Join([]string{e.Name, e.Selector, e.Attribute, e.JsonLd}, ",")
		got = append(got, fmt.Sprint(what, ",", e.All, e.Required, e.RequiredIn))
	}
	const want = "byline,,,author.name,false true []; tier,meta[name=tier],content,,false false []; " +
		"tags,,,keywords,true false [sport paid]"
	if got := strings.Join(got, "; "); got != want {
		t.Errorf("got %s", got)
	}
}

func TestABadDefinitionIsRefusedWithItsLine(t *testing.T) {
	for file, want := range map[string]string{
		"extract:\n  a: 'p['":                                           `line 2: extract a: "p[" is not a CSS selector`,
		"extract:\n  a: #byline":                                        `line 2: extract a: it has no selector; put one`,
		"extract:\n  a: [rel=author]":                                   `line 2: extract a takes one selector`,
		"extract:\n  a: $.author[0].name":                               `line 2: extract a: "author[0].name" is not a path`,
		"extract:\n  a:\n    xpath: //p":                                `line 3: unknown key "xpath"`,
		"extract:\n  a: {selector: p, json_ld: name}":                   `line 2: extract a: it has both`,
		"extract:\n  a:\n    selector: p\n    required: news":           `line 4: there is no segment "news"`,
		"segments:\n  a:\n    - /news/\n    - /sport/.*":                `line 4: segment a: "/sport/.*" looks like`,
		"segments:\n  a: /sport/, /news/":                               `looks like several patterns`,
		"segments:\n  a: lang=en, lang=fr":                              `looks like several patterns`,
		"segments:\n  a: lang==de":                                      `needs only one "="`,
		"segments:\n  a: page_type=articles":                            `matches no page type`,
		"segments:\n  a: sport":                                         `line 2: segment a: "sport" is neither`,
		"segments:\n  a: writer=Ann":                                    `line 2: segment a: "writer=Ann" names no field`,
		"segments:\n  a:":                                               `line 2: the segment a has no pattern`,
		"segments:\n  <b>: /":                                           `line 2: a name has up to 60`,
		"segments:\n  - /sport/":                                        `line 2: expected a line "NAME: ..."`,
		"expect:\n  - {rule: M2.index.noindex, segment: a, reason: ok}": `line 2: there is no segment "a"`,
		"sites:\n  - url: example.com\n    segments: {a: tier=x}":       `line 3: segment a: "tier=x" names no field`,
	} {
		if _, _, err := apply(file, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", file, err, want)
		}
	}
}
