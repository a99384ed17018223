package extract

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/crawlsight/crawlsight/pkg/pagefacts"
)

// maxMatches bounds the values at each step of a path, since nodes may refer to each other without end.
const maxMatches = 1000

var (
	pathStep = regexp.MustCompile(`^@?[\pL\d_:-]+$`)
	typeName = regexp.MustCompile(`^[A-Z]`)
)

func parsePath(path string) ([]string, error) {
	steps := strings.Split(path, ".")
	if slices.ContainsFunc(steps, func(step string) bool { return !pathStep.MatchString(step) }) {
		return nil, fmt.Errorf("%q is not a path such as author.name or NewsArticle.keywords; a list needs no index", path)
	}
	return steps, nil
}

// linkedData is a page's JSON-LD.
type linkedData struct {
	topLevel []any
	byID     map[string]map[string]any
}

// readLinkedData passes over a block that does not parse, which is a finding of its own.
func readLinkedData(root *html.Node) *linkedData {
	d := &linkedData{byID: map[string]map[string]any{}}
	for n := range root.Descendants() {
		mediaType := strings.ToLower(strings.TrimSpace(attribute(n, "type")))
		if n.DataAtom != atom.Script || !strings.HasPrefix(mediaType, "application/ld+json") {
			continue
		}
		decoder := json.NewDecoder(bytes.NewReader(pagefacts.UnwrapJSONLD([]byte(textOf(n)))))
		decoder.UseNumber() // a long id keeps its digits
		var document any
		if decoder.Decode(&document) == nil {
			d.add(document)
		}
	}
	return d
}

func (d *linkedData) add(value any) {
	switch v := value.(type) {
	case []any:
		for _, item := range v {
			d.add(item)
		}
	case map[string]any:
		d.topLevel = append(d.topLevel, v)
		if id, hasID := v["@id"].(string); hasID && d.byID[id] == nil {
			d.byID[id] = v
		}
		d.add(v["@graph"])
		d.add(v["mainEntity"])
	}
}

// valuesAt follows a path from the top-level nodes. Its first step may be their type, or its end, as
// NewsArticle is of ReportageNewsArticle.
func (d *linkedData) valuesAt(path []string) (texts []string) {
	values := d.topLevel
	isType := func(name any) bool {
		return typeName.MatchString(path[0]) && strings.HasSuffix(d.textOf(name), path[0])
	}
	isOtherType := func(node any) bool { return !slices.ContainsFunc(d.property(node, "@type"), isType) }
	if ofType := slices.DeleteFunc(slices.Clone(values), isOtherType); len(ofType) > 0 && len(path) > 1 {
		values, path = ofType, path[1:]
	}
	for _, step := range path {
		var next []any
		for _, value := range values {
			if len(next) < maxMatches {
				next = append(next, d.property(value, step)...)
			}
		}
		values = next
	}
	for _, value := range values {
		texts = append(texts, d.textOf(value))
	}
	return texts
}

// property returns the values of a node's property. A node that is given by its @id is looked up.
func (d *linkedData) property(value any, name string) []any {
	node, _ := value.(map[string]any)
	found := node[name]
	if id, hasID := node["@id"].(string); found == nil && hasID {
		found = d.byID[id][name]
	}
	if list, isList := found.([]any); isList || found == nil {
		return list
	}
	return []any{found}
}

// textOf takes a node's value or its name.
func (d *linkedData) textOf(value any) string {
	if _, isNode := value.(map[string]any); isNode {
		value = append(slices.Concat(d.property(value, "@value"), d.property(value, "name")), nil)[0]
	}
	switch value.(type) {
	case string, json.Number, bool:
		return html.UnescapeString(fmt.Sprint(value)) // templates often escape JSON-LD as if it were HTML
	}
	return ""
}
