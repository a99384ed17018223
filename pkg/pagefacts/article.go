package pagefacts

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/crawlsight/crawlsight/internal/base/text"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// readWork reads a top-level JSON-LD node, or a microdata item, that describes the page or its article.
func (m *metadata) readWork(node map[string]any) {
	isArticle := isArticleNode(node)
	if !isArticle && !hasTypeEnding(node, "Page", "CreativeWork", "Review", "Recipe") {
		return
	}
	m.paywall.read(node, isArticle)
	m.authors.readWork(node, isArticle)
	if list, nested := node["breadcrumb"].(map[string]any); nested {
		m.sections.readList(list)
	}
	if entity, nested := node["mainEntity"].(map[string]any); nested && !isArticle {
		defer m.readWork(entity)
	}
	published := literal(node["datePublished"])
	m.facts.Published = cmp.Or(m.facts.Published, dateOf(published))
	m.facts.Modified = cmp.Or(m.facts.Modified, dateOf(literal(node["dateModified"])))
	if !isArticle {
		return
	}
	if address := pageOf(literal(node["url"])); address != "" {
		m.hasTeasers = m.hasTeasers || m.articleURL != "" && m.articleURL != address
		m.articleURL = address
	}
	m.sections.ofArticle = cmp.Or(m.sections.ofArticle, literal(node["articleSection"]))
	// Plugins often write a node each, and search engines read them together.
	a := cmp.Or(m.facts.Article, &pb.Article{})
	a.News = a.News || hasTypeEnding(node, "NewsArticle")
	a.Headline = cmp.Or(a.Headline, literal(node["headline"]))
	m.facts.Article = a
	if dated := dateOf(published) != nil; !a.Dated && (dated || a.DatePublished == "") {
		a.DatePublished, a.Dated = published, dated
	}
}

func isArticleNode(node map[string]any) bool { return hasTypeEnding(node, "Article", "BlogPosting") }

func hasTypeEnding(node map[string]any, suffixes ...string) bool {
	return slices.ContainsFunc(asList(node["@type"]), func(value any) bool {
		name, _ := value.(string)
		return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(name, suffix) })
	})
}

// readItems reads the page's own microdata, which fills in what the JSON-LD leaves out.
func (m *metadata) readItems(nodes []map[string]any) {
	fromJSONLD := m.paywall
	for _, node := range nodes {
		m.readWork(node)
	}
	if fromJSONLD.stated {
		m.paywall = fromJSONLD
	} else {
		m.paywall.inMicrodata = true
	}
}

// pageOf reduces an article's URL to its last segment and query, so that absolute and relative forms are equal.
func pageOf(address string) string {
	address, _, _ = strings.Cut(address, "#")
	address = strings.TrimSuffix(address, "/")
	return address[strings.LastIndexByte(address, '/')+1:]
}

// finishWorks runs at the end of the page. A page with nodes for several articles is a listing, so it has no article.
func (m *metadata) finishWorks() {
	if m.hasTeasers {
		m.facts.Article = nil
		m.sections.ofArticle, m.authors.ofWork = "", nil
	} else {
		m.facts.Paywall = m.paywall.report()
	}
}

func typesOf(node map[string]any) (types []string) {
	for _, t := range asList(node["@type"]) {
		if name, _ := t.(string); name != "" {
			types = append(types, name)
		}
	}
	return types
}

// literal returns a property's text, which JSON-LD also allows in a list or under @value.
func literal(value any) string {
	switch v := value.(type) {
	case string:
		return text.Clip(strings.TrimSpace(v), maxTextBytes)
	case map[string]any:
		return literal(v["@value"])
	case []any:
		if len(v) > 0 {
			return literal(v[0])
		}
	}
	return ""
}

// dateTag reads Open Graph's dates.
func (m *metadata) dateTag(property string, content []byte) {
	switch property {
	case "article:published_time":
		m.facts.Published = cmp.Or(m.facts.Published, dateOf(keyword(content)))
	case "article:modified_time":
		m.facts.Modified = cmp.Or(m.facts.Modified, dateOf(keyword(content)))
	}
}

var isoLayouts = []string{
	time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05Z07", "2006-01-02T15:04:05",
	"2006-01-02T15:04Z07:00", "2006-01-02T15:04Z0700", "2006-01-02T15:04", time.DateOnly, "20060102T150405Z0700",
	"20060102",
}

// dateOf parses an ISO 8601 date, or returns nil. A space may replace the T, or precede the zone.
func dateOf(written string) *timestamppb.Timestamp {
	if written == "" {
		return nil
	}
	written = strings.ReplaceAll(strings.Replace(strings.ToUpper(written), " ", "T", 1), " ", "")
	for _, layout := range isoLayouts {
		if t, err := time.Parse(layout, written); err == nil && t.Year() > 1 { // year 1 is an unset date
			return timestamppb.New(t)
		}
	}
	return nil
}
