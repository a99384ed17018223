package linkgraph

import (
	"cmp"
	"slices"

	"github.com/crawlsight/crawlsight/internal/analysis/inventory"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/model/robotspolicy"
)

// This file decides whether the graph is complete: whether the lack of a link in it means that the site has none.

// A Gap is why a graph is not complete.
type Gap string

// The gaps, of which a graph names the first that it has.
const (
	// Unread means that some pages that Googlebot may fetch have not been read, or not to their end.
	Unread Gap = "unread"
	// Unlisted means that the site may have pages that are not known.
	Unlisted Gap = "unknown_urls"
	// Moving means that one list has changed since another was read. A link may have moved to the other.
	Moving Gap = "moving_lists"
	// Unrendered means that the pages that were rendered show that scripts on the others may write links too.
	Unrendered Gap = "unrendered"
)

type coverage struct {
	mayLackURLs bool
	// known counts the known URLs.
	known int
	// groupByKey caches the groups of known URLs by their pattern key.
	groupByKey map[uint64]uint32

	gap           Gap
	unread        int
	unreadExample string
	// disallowed counts the unread URLs that Googlebot may not fetch either.
	disallowed int
	// listsReadAt is when the oldest list was read, and listsChangedAt when any was last found to have changed.
	listsReadAt, listsChangedAt int64
}

// AddKnown takes what the inventory has on a URL, and returns the URL's importance.
func (g *Graph) AddKnown(e *inventory.Entry) float64 {
	g.coverage.known++
	hash := weburl.Hash(e.URL)
	n, exists := g.byHash[hash]
	if !exists {
		g.addUnlinked(e)
		return g.importanceOf(hash, none)
	}
	u := &g.urls[n]
	u.isListed = e.Listed
	u.section = g.sections.add(e.Section)
	if g.isPage(n) {
		g.pages[n].firstSeen, g.pages[n].isExpired = e.FirstSeen, e.Expired
		if !g.isRead(n) {
			g.noteUnread(n, weburl.FromString(e.URL))
		}
	}
	return g.importanceOf(hash, n)
}

// addUnlinked counts a known URL that has not been read and that no link leads to.
func (g *Graph) addUnlinked(e *inventory.Entry) {
	if e.Transient {
		return
	}
	group := &g.scope.groups[g.groupOfKnown(e)]
	// One unread URL makes the graph partial, so the millions after it are not parsed.
	if group.firstUnread == "" {
		if u := weburl.FromString(e.URL); g.scope.mayStayUnread(u) {
			return
		}
		group.firstUnread = e.URL
	}
	group.unread++
}

func (g *Graph) noteUnread(n node, u weburl.URL) {
	g.urls[n].mayStayUnread = g.scope.mayStayUnread(u)
	if group := &g.scope.groups[g.urls[n].group]; !g.urls[n].mayStayUnread && group.firstUnread == "" {
		group.firstUnread = u.String()
	}
}

func (g *Graph) groupOfKnown(e *inventory.Entry) uint32 {
	at, isCached := g.coverage.groupByKey[e.Key]
	if !isCached {
		at = g.scope.groupOf(weburl.FromString(e.URL))
		g.coverage.groupByKey[e.Key] = at
	}
	return at
}

// IsNamed reports whether a page or a sitemap names a URL as a canonical or as an alternate.
func (g *Graph) IsNamed(url string) bool {
	n, exists := g.byHash[weburl.Hash(url)]
	return exists && g.urls[n].isNamed
}

func (g *Graph) isRead(n node) bool { return g.statusOf(n) != 0 && !g.pages[n].Flags.Has(Truncated) }

// Finish works out what each crawler can find, and whether the graph is complete.
func (g *Graph) Finish() error {
	for n := range node(len(g.urls)) {
		if !g.isRead(n) && !g.urls[n].mayStayUnread {
			g.scope.groups[g.urls[n].group].unread++
		}
	}
	c, blocked := &g.coverage, g.scope.blockedFor(robotspolicy.Googlebot)
	c.unread, c.unreadExample = g.scope.unreadAmong(blocked)
	all, _ := g.scope.unreadAmong(make([]bool, len(blocked)))
	c.disallowed = all - c.unread
	c.listsReadAt = g.oldestList()
	switch {
	case c.unread > 0 || !g.leadsToPage(g.home):
		c.gap = Unread
	case c.mayLackURLs:
		c.gap = Unlisted
	case c.listsReadAt < c.listsChangedAt:
		c.gap = Moving
	default:
		g.findReaches()
		if g.needsRendering() {
			c.gap = Unrendered
		}
	}
	g.findFaults()
	g.findDuplicates()
	return g.readNames()
}

// oldestList returns when the oldest links of a page that is no article were read.
func (g *Graph) oldestList() (readAt int64) {
	for n, p := range g.pages {
		if p.isList() && !p.isExpired && !g.isDisallowed(node(n)) {
			readAt = min(cmp.Or(readAt, p.seenAt), p.seenAt)
		}
	}
	return readAt
}

func (g *Graph) needsRendering() bool {
	isUnrendered := func(p page) bool { return p.Flags.Has(IsHTML) && !p.Flags.Has(HasNoScripts) && !p.isRendered }
	return slices.ContainsFunc(g.pages, isUnrendered) && (g.scriptLinksVary() || g.hasRouteOnlyByScripts())
}

// scriptLinksVary reports whether scripts write links to the site that differ from page to page, as a list of related
// stories does. A menu that they write on most pages is taken to be the same on the others.
func (g *Graph) scriptLinksVary() bool {
	rendered, pagesByBlock := 0, map[int32]int{}
	for n := range node(len(g.pages)) {
		if g.pages[n].isRendered && g.pages[n].Flags.Has(IsHTML) {
			rendered++
		}
		for _, u := range g.usesOf(n) {
			if u.byScript && len(g.blocks[u.block].targets) > 0 {
				pagesByBlock[u.block]++
			}
		}
	}
	for _, pages := range pagesByBlock {
		if pages == 1 || 2*pages <= rendered {
			return true
		}
	}
	return false
}

func (g *Graph) hasRouteOnlyByScripts() bool {
	for n := range g.urls {
		if g.reaches[withScripts].routes[n] == byLinks && g.reaches[withoutScripts].routes[n] != byLinks {
			return true
		}
	}
	return false
}

// knowsLinksTo reports whether every link in the HTML that leads to a page is known.
// A list that was read before the page appeared may link to it by now.
func (g *Graph) knowsLinksTo(n node) bool {
	isOldEnough := g.isPage(n) && g.pages[n].firstSeen <= cmp.Or(g.coverage.listsReadAt, g.pages[n].firstSeen)
	return g.reaches != nil && isOldEnough
}

// IsComplete reports whether the lack of a link in the graph means that the site has none.
func (g *Graph) IsComplete() bool { return g.coverage.gap == "" }

func (g *Graph) isCompleteFor(n node) bool { return g.IsComplete() && g.knowsLinksTo(n) }

func (g *Graph) isOrphan(n node) bool {
	u := g.urls[n]
	return u.inlinks == 0 && !u.isNamed && g.isCompleteFor(n) && g.pages[n].isIndexable() && !g.pages[n].isExpired &&
		n != g.endOf(g.home) && n != g.endOf(g.start)
}

// isDisallowed reports whether Googlebot may not fetch a URL.
func (g *Graph) isDisallowed(n node) bool {
	return g.scope.groups[g.urls[n].group].blocked[robotspolicy.Googlebot]
}
