package pagefacts

import (
	"cmp"

	"golang.org/x/net/html/atom"
)

// A trait is a set of elements, most of them from the HTML parsing standard.
type trait uint16

const (
	void       trait = 1 << iota // has no content and no end tag
	closesP                      // its start tag ends an open p
	special                      // an inline element's end tag does not reach past it
	scopeEdge                    // no other element's end tag reaches past it
	formatting                   // may be closed across a block, as in <b><p></b>
	heading
	tablePart // ignored outside a table
	headOnly  // does not start the body
	leavesSVG // ends an open svg or math
	block     // separates words and passages
	invisible // its content is not text on the page
)

// maxNames is more than knownNames has.
const maxNames = 128

// knownNames holds the elements that have a trait.
var knownNames = func() map[atom.Atom]name {
	members := map[trait][]string{
		void: {
			"area", "base", "basefont", "bgsound", "br", "col", "embed", "frame", "hr", "image", "img", "input",
			"keygen", "link", "meta", "param", "source", "track", "wbr",
		},
		closesP | special | block: {
			"address", "article", "aside", "blockquote", "center", "dd", "details", "dir", "div", "dl", "dt", "fieldset",
			"figcaption", "figure", "footer", "form", "header", "hgroup", "hr", "li", "listing", "main", "menu", "nav",
			"ol", "p", "plaintext", "pre", "search", "section", "summary", "table", "ul", "xmp",
		},
		closesP | block: {"dialog"},
		heading | closesP | special | block | leavesSVG: {"h1", "h2", "h3", "h4", "h5", "h6"},

		tablePart | special | block: {"caption", "col", "colgroup", "tbody", "td", "tfoot", "th", "thead", "tr"},
		special:                     {"button"},
		scopeEdge | special:         {"applet", "caption", "marquee", "object", "select", "table", "td", "template", "th"},
		formatting: {
			"a", "b", "big", "code", "em", "font", "i", "nobr", "s", "small", "strike", "strong", "tt", "u",
		},
		headOnly: {
			"base", "basefont", "bgsound", "link", "meta", "noframes", "noscript", "script", "style", "template",
			"title",
		},
		leavesSVG: {
			"b", "big", "blockquote", "body", "br", "center", "code", "dd", "div", "dl", "dt", "em", "embed", "head",
			"hr", "i", "img", "li", "listing", "menu", "meta", "nobr", "ol", "p", "pre", "ruby", "s", "small", "span",
			"strike", "strong", "sub", "sup", "table", "tt", "u", "ul", "var",
		},
		invisible: {
			"datalist", "iframe", "noembed", "noframes", "noscript", "script", "select", "style", "svg", "textarea",
			"title",
		},
	}
	known := map[atom.Atom]name{}
	for t, spellings := range members {
		for _, spelling := range spellings {
			if a := atom.Lookup([]byte(spelling)); a != 0 {
				known[a] = name{atom: a, inHTML: known[a].inHTML | t, number: cmp.Or(known[a].number, uint8(len(known)+1))}
			}
		}
	}
	return known
}()
