package linkgraph

import (
	"cmp"
	"slices"

	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/model/linkblock"
)

// duplicates holds the pages that share a title or a text with others, by that hash and in the order of their URLs.
type duplicates struct{ titles, texts map[uint64][]node }

// maxCompared is how many of the pages with one title or text are searched for one that is not an alternate.
const maxCompared = 400

func (g *Graph) findDuplicates() {
	g.duplicates.titles = g.pagesSharing(func(p *page) uint64 { return p.Title })
	g.duplicates.texts = g.pagesSharing(func(p *page) uint64 { return p.Text })
}

// pagesSharing sorts, since a map of all the pages would take several times the memory.
func (g *Graph) pagesSharing(keyOf func(*page) uint64) map[uint64][]node {
	var pages []node
	for n := range node(len(g.pages)) {
		if p := &g.pages[n]; keyOf(p) != 0 && !p.isExpired && !g.isDisallowed(n) {
			pages = append(pages, n)
		}
	}
	key := func(n node) uint64 { return keyOf(&g.pages[n]) }
	slices.SortFunc(pages, func(a, b node) int { return cmp.Or(cmp.Compare(key(a), key(b)), cmp.Compare(a, b)) })
	shared := map[uint64][]node{}
	for len(pages) > 0 {
		count := 1
		for count < len(pages) && key(pages[count]) == key(pages[0]) {
			count++
		}
		if count > 1 {
			shared[key(pages[0])] = slices.Clone(pages[:count])
		}
		pages = pages[count:]
	}
	return shared
}

// duplicateOf leaves out the page's versions for other regions, which may well be alike.
// It also leaves out the pages that were last read before this one appeared, which may redirect to it by now.
func (g *Graph) duplicateOf(n node, sharing []node) (d rules.Duplicate) {
	if _, isAmong := slices.BinarySearch(sharing, n); !isAmong {
		return d
	}
	d.Others = len(sharing) - 1
	for _, other := range sharing[:min(len(sharing), maxCompared)] {
		switch {
		case other == n:
		case g.pages[other].seenAt < g.pages[n].firstSeen,
			g.linksTo(n, other, linkblock.Hreflang), g.linksTo(other, n, linkblock.Hreflang):
			d.Others--
		case d.Example == "":
			d.Example = g.names[other]
			if len(sharing) > maxCompared {
				return d
			}
		}
	}
	return d
}

func (g *Graph) linksTo(source, target node, kind linkblock.Kind) bool {
	return slices.ContainsFunc(g.usesOf(source), func(u use) bool {
		b := &g.blocks[u.block]
		return b.id.Kind() == kind && slices.Contains(b.targets, target)
	})
}
