// Package extract reads from a page the values that a site's owner has asked for.
package extract

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
	"golang.org/x/net/html/charset"

	"github.com/crawlsight/crawlsight/internal/base/text"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// These limits keep a page's values within its message.
const (
	Max           = 50
	maxValueBytes = 1000
)

// Separator stands between the matches of an extraction that takes them all.
const Separator = " | "

// An Extractor applies a run's extractions. It is safe for concurrent use.
type Extractor []rule

type rule struct {
	*pb.Extraction
	// selector is nil for a path in the JSON-LD.
	selector cascadia.SelectorGroup
	path     []string
}

// New returns nil for no extractions. Its errors say what is wrong with a selector or a path.
func New(extractions ...*pb.Extraction) (x Extractor, err error) {
	for _, e := range extractions {
		r := rule{Extraction: e}
		switch {
		case e.Selector != "" && e.JsonLd != "":
			return nil, errors.New("it has both a selector and a json_ld path")
		case e.JsonLd != "" && e.Attribute != "":
			return nil, errors.New("an attribute goes with a selector")
		case e.JsonLd != "":
			r.path, err = parsePath(e.JsonLd)
		case e.Selector == "":
			return nil, errors.New("it needs a selector or a json_ld path")
		default:
			if r.selector, err = cascadia.ParseGroup(e.Selector); err != nil {
				err = fmt.Errorf("%q is not a CSS selector: %w", e.Selector, err)
			}
		}
		if err != nil {
			return nil, err
		}
		x = append(x, r)
	}
	return x, nil
}

// Apply returns each extraction's value, which is empty if the page lacks it.
// It returns nil if no tree can be built from the page, as when its elements are nested too deeply.
func (x Extractor) Apply(body []byte, encoding string) map[string]string {
	if len(x) == 0 {
		return nil
	}
	decoded, err := charset.NewReaderLabel(encoding, bytes.NewReader(body))
	if err != nil {
		return nil
	}
	root, err := html.Parse(decoded)
	if err != nil {
		return nil
	}
	var data *linkedData
	values := map[string]string{}
	for _, r := range x {
		if r.selector != nil {
			values[r.Name] = r.join(r.fromElements(root))
			continue
		}
		if data == nil {
			data = readLinkedData(root)
		}
		values[r.Name] = r.join(slices.Values(data.valuesAt(r.path)))
	}
	return values
}

func (r rule) fromElements(root *html.Node) iter.Seq[string] {
	return func(yield func(string) bool) {
		for n := range root.Descendants() {
			if n.Type == html.ElementNode && r.selector.Match(n) && !yield(r.valueOf(n)) {
				return
			}
		}
	}
}

// valueOf takes the content of a meta element, which has no text.
func (r rule) valueOf(element *html.Node) string {
	name := r.Attribute
	if name == "" && element.DataAtom == atom.Meta {
		name = "content"
	}
	if name == "" {
		return textOf(element)
	}
	return attribute(element, name)
}

func attribute(element *html.Node, name string) string {
	for _, a := range element.Attr {
		if strings.EqualFold(a.Key, name) {
			return a.Val
		}
	}
	return ""
}

// textOf leaves out the elements inside that show no text, such as scripts.
func textOf(element *html.Node) string {
	var all strings.Builder
	writeText(&all, element)
	return all.String()
}

func writeText(out *strings.Builder, element *html.Node) {
	for n := range element.ChildNodes() {
		switch {
		case n.Type == html.TextNode:
			out.WriteString(n.Data)
		case slices.Contains(breaksText, n.DataAtom):
			out.WriteByte(' ')
			writeText(out, n)
			out.WriteByte(' ')
		case !slices.Contains(showsNoText, n.DataAtom):
			writeText(out, n)
		}
	}
}

var showsNoText = []atom.Atom{atom.Script, atom.Style, atom.Noscript, atom.Template, atom.Svg, atom.Iframe}

var breaksText = []atom.Atom{
	atom.Br, atom.P, atom.Div, atom.Li, atom.Dt, atom.Dd, atom.Td, atom.Th,
	atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6,
}

func (r rule) join(matches iter.Seq[string]) string {
	var values []string
	size := 0
	for match := range matches {
		value := strings.Join(strings.Fields(match), " ")
		if value == "" || slices.Contains(values, value) {
			continue
		}
		if values, size = append(values, value), size+len(value); !r.All || size > maxValueBytes {
			break
		}
	}
	return text.Clip(strings.Join(values, Separator), maxValueBytes)
}
