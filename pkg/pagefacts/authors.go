package pagefacts

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/net/html"
)

const maxAuthors = 10

// authors collects the places where a page names who wrote it.
type authors struct {
	// ofWork is the author property of the page's article, or else of the page.
	ofWork      any
	isOfArticle bool
	ofMetaTag   string
}

func (a *authors) readWork(node map[string]any, isArticle bool) {
	if author := node["author"]; author != nil && (a.ofWork == nil || isArticle && !a.isOfArticle) {
		a.ofWork, a.isOfArticle = author, isArticle
	}
}

// report looks up in the graph the authors that are given only by their @id.
func (a *authors) report(g *graph) string {
	var names []string
	for _, author := range asList(a.ofWork) {
		name := literal(author)
		if node, isNode := author.(map[string]any); isNode {
			name = cmp.Or(name, literal(node["name"]))
			if e := g.byID[g.resolve(literal(node["@id"]))]; e != nil {
				name = cmp.Or(name, e.name)
			}
		}
		if name != "" && !strings.Contains(name, "://") && !slices.Contains(names, name) && len(names) < maxAuthors {
			names = append(names, name)
		}
	}
	// Templates often escape the text in JSON-LD as if it were HTML.
	written := cmp.Or(html.UnescapeString(strings.Join(names, ", ")), a.ofMetaTag)
	return clip(strings.Join(strings.Fields(written), " "))
}
