package pagefacts

import (
	"bytes"
	"strings"

	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// maxPointers applies to each relation separately, so that one relation cannot crowd out the rest.
const maxPointers = 2

// pointers records a link element that points to a feed, or to a resource for agents.
func (m *metadata) pointers(rels string, t *tag) {
	for rel := range strings.FieldsSeq(rels) {
		switch rel {
		case "alternate":
			typ := keyword(t.Value(attrType))
			if strings.HasPrefix(typ, "text/markdown") || strings.HasPrefix(typ, "text/x-markdown") {
				m.pointer(rel, trimURL(t.Value(attrHref)))
			}
			isFeed := strings.HasPrefix(typ, "application/rss+xml") || strings.HasPrefix(typ, "application/atom+xml")
			if href := trimURL(t.Value(attrHref)); isFeed && len(m.feeds) < maxFeeds && len(href) <= maxURLBytes {
				m.feeds = append(m.feeds, string(href))
			}
		case "ard", "ai-catalog", "api-catalog", "describedby", "service-desc", "service-doc", "sitemap":
			m.pointer(rel, trimURL(t.Value(attrHref)))
		}
	}
}

func (m *metadata) pointer(relation string, href []byte) {
	others := 0
	for _, p := range m.facts.Pointers {
		if p.Relation != relation {
			continue
		}
		if others++; p.Href == string(href) {
			return
		}
	}
	if others < maxPointers && len(href) > 0 && len(href) <= maxURLBytes {
		m.facts.Pointers = append(m.facts.Pointers, &pb.Pointer{Relation: strings.Clone(relation), Href: string(href)})
	}
}

func (m *metadata) inlineScript(script []byte) {
	m.facts.HasWebMcp = m.facts.HasWebMcp || usesModelContext(script)
	m.redirects.script(script)
}

// usesModelContext reports whether a script uses WebMCP's modelContext.
// The owning object or the method distinguishes it from other properties of that name.
func usesModelContext(script []byte) bool {
	for {
		// Dots are common in scripts, so searching for the capital letter is faster.
		before, after, found := bytes.Cut(script, []byte("Context"))
		if !found {
			return false
		}
		script = after
		if before, found = bytes.CutSuffix(before, []byte(".model")); !found {
			continue
		}
		owner := bytes.TrimSuffix(before, []byte("?"))
		method := bytes.TrimLeft(after, "?.")
		isOwned := bytes.HasSuffix(owner, []byte("navigator")) || bytes.HasSuffix(owner, []byte("document"))
		isWholeName := len(after) == 0 || !isIdentifier(after[0])
		isKnownMethod := bytes.HasPrefix(method, []byte("registerTool")) ||
			bytes.HasPrefix(method, []byte("provideContext"))
		if isOwned && isWholeName || isKnownMethod {
			return true
		}
	}
}
