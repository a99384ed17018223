package pagefacts

import (
	"bytes"
	"cmp"
	"strconv"
	"strings"

	"golang.org/x/net/html/atom"

	"github.com/crawlsight/crawlsight/pkg/pagefacts/internal/markup"
)

// name identifies an element: by its atom if HTML defines it, else by its spelling.
type name struct {
	atom   atom.Atom
	inHTML trait // its traits outside svg and math
	number uint8 // is set for the names in knownNames
	custom string
}

func nameOf(spelling []byte) name {
	a := atom.Lookup(spelling)
	if a == 0 {
		return name{custom: string(spelling)}
	}
	return cmp.Or(knownNames[a], name{atom: a})
}

func namesOf(spellings ...string) (names []name) {
	for _, spelling := range spellings {
		names = append(names, nameOf([]byte(spelling)))
	}
	return names
}

// tag is a start tag with the attributes that matter.
type tag struct {
	name
	*markup.Attributes
	raw   []byte
	role  string // the first, in lower case
	class classHints
}

// The attributes that matter.
const (
	attrAction = markup.Ignored + 1 + iota
	attrAlt
	attrAriaDisabled
	attrAriaHidden
	attrAriaLabel
	attrAs
	attrBoundName // any Vue or Alpine binding that names an element at start-up
	attrClass
	attrContent
	attrDatetime
	attrDisabled
	attrFor
	attrHeight
	attrHidden
	attrHref
	attrHreflang
	attrHTTPEquiv
	attrID
	attrInert
	attrItemProp
	attrItemScope
	attrItemType
	attrLabelledBy
	attrLang
	attrName
	attrNosnippet
	attrOnclick
	attrProperty
	attrRel
	attrRole
	attrShadowRoot // marks a template whose content browsers show in its place
	attrSrc
	attrStyle
	attrTabindex
	attrTitle
	attrToolName
	attrType
	attrValue
	attrWidth
	attrXlinkHref
	attrXMLLang
)

//nolint:gocyclo // a table, which a switch looks up faster than a map does
func attributeKey(name []byte) markup.Key {
	switch string(name) {
	case "action":
		return attrAction
	case "alt":
		return attrAlt
	case "aria-disabled":
		return attrAriaDisabled
	case "aria-hidden":
		return attrAriaHidden
	case "aria-label":
		return attrAriaLabel
	case "as":
		return attrAs
	case ":aria-label", ":title", ":alt", "x-bind:aria-label", "v-bind:aria-label", "x-text", "x-html", "v-text", "v-html":
		return attrBoundName
	case "class":
		return attrClass
	case "content":
		return attrContent
	case "datetime":
		return attrDatetime
	case "disabled":
		return attrDisabled
	case "for":
		return attrFor
	case "height":
		return attrHeight
	case "hidden":
		return attrHidden
	case "href":
		return attrHref
	case "hreflang":
		return attrHreflang
	case "http-equiv":
		return attrHTTPEquiv
	case "id":
		return attrID
	case "inert":
		return attrInert
	case "itemprop":
		return attrItemProp
	case "itemscope":
		return attrItemScope
	case "itemtype":
		return attrItemType
	case "aria-labelledby":
		return attrLabelledBy
	case "lang":
		return attrLang
	case "name":
		return attrName
	case "data-nosnippet":
		return attrNosnippet
	case "onclick":
		return attrOnclick
	case "property":
		return attrProperty
	case "rel":
		return attrRel
	case "role":
		return attrRole
	case "shadowrootmode":
		return attrShadowRoot
	case "src":
		return attrSrc
	case "style":
		return attrStyle
	case "tabindex":
		return attrTabindex
	case "title":
		return attrTitle
	case "toolname":
		return attrToolName
	case "type":
		return attrType
	case "value":
		return attrValue
	case "width":
		return attrWidth
	case "xlink:href":
		return attrXlinkHref
	case "xml:lang":
		return attrXMLLang
	}
	return markup.Ignored
}

// isWrapper reports whether only its names can say what an element is for.
func (t *tag) isWrapper() bool {
	return t.atom == atom.Div || t.atom == atom.Ul || t.atom == atom.Section
}

func (t *tag) isTrue(key markup.Key) bool { return t.Has(key) && keyword(t.Value(key)) == "true" }

// hasValue reports whether an attribute is present and not blank.
func (t *tag) hasValue(key markup.Key) bool { return t.Has(key) && !isBlank(t.Value(key)) }

func (t *tag) tabindex() (index int, ok bool) {
	if !t.Has(attrTabindex) {
		return 0, false
	}
	index, err := strconv.Atoi(string(bytes.TrimSpace(t.Value(attrTabindex))))
	return index, err == nil
}

func firstRole(roles []byte) string {
	first, _, _ := strings.Cut(keyword(roles), " ")
	return strings.Clone(first[:min(len(first), maxKeywordBytes)]) // the result is cached, so it must stay small
}

// appendLower lowers ASCII letters into a buffer that the caller can keep off the heap.
func appendLower(buffer, text []byte) []byte {
	buffer = append(buffer, text...)
	lower := buffer[len(buffer)-len(text):]
	for i, c := range lower {
		if 'A' <= c && c <= 'Z' {
			lower[i] = c | ' '
		}
	}
	return buffer
}
