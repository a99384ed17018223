// Package linkgraph works out what a site's links say about each of its URLs.
//
// A page points to blocks, and a block points to targets. So a menu on a million pages takes the memory of one menu,
// and any other link takes four bytes. docs/links.md defines the figures.
package linkgraph

import (
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/model/httpstatus"
	"github.com/crawlsight/crawlsight/internal/model/linkblock"
	"github.com/crawlsight/crawlsight/internal/model/urlscope"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// A Source has a site's links, as they were last seen.
type Source interface {
	// Readings yields the readings in the order of their URLs, and those of one URL in the order of FoundIn.
	Readings(visit func(*Reading)) error
	// BlockSizes yields how many links each block has at most.
	BlockSizes(visit func(block uint64, links int)) error
	// Targets yields URLs on the site, each with blocks that link to it. A URL or a link may come more than once.
	Targets(visit func(url string, blocks []uint64)) error
}

// A node is the index of a URL. The pages, which are the URLs that have a Reading, come first and in order.
type node = int32

const none node = -1

// A Graph holds the links among a site's URLs. Load it, pass it each known URL, and then call Finish.
type Graph struct {
	source Source
	scope  *scope

	// byHash has every URL that has a Reading or that a link leads to, except for files such as images.
	byHash    map[uint64]node
	urls      []urlFacts
	pages     []page
	uses      []use
	blocks    []block
	htmlPages int
	// storedLinks counts the links of all blocks, and unusedLinks those of the blocks that no page has.
	storedLinks, unusedLinks int

	// home is where clicks are counted from. Start is the run's start URL. Either may be none.
	home, start node
	pageRank    []float32
	signals     []signal
	coverage    coverage
	// reaches has what a crawler can find that runs scripts, what it can without, and then each restricted group.
	reaches []reach
	// names holds the URLs that evidence may quote.
	names      map[node]string
	duplicates duplicates
	sections   sections
	openCauses map[string]bool
}

// urlFacts is what the graph has on any URL.
type urlFacts struct {
	inlinks uint32
	// depth is -1 if no clicks are known to lead to the URL.
	depth int32
	// group is an index into scope.groups.
	group   uint32
	section uint16
	// isNamed means that another page names the URL as its canonical, as an alternate or in a refresh.
	isListed, isNamed bool
	// mayStayUnread means that the graph is complete without its links. It is set only for an unread URL.
	mayStayUnread bool
}

// A page is a URL that has a Reading.
type page struct {
	Response
	// Its uses end where the next page's begin.
	firstUse int32
	// end is where its redirects lead, which is the page itself if it has none, and none if they loop or leave the site.
	end node
	// firstSource is the first page that links to it.
	firstSource node
	// These are when it became known, when its own links were read, and when it first had its alternates.
	firstSeen, seenAt, alternatesSince int64
	isRendered, isExpired              bool
}

// A use is a block on a page.
type use struct {
	block    int32
	byScript bool
}

type block struct {
	id      linkblock.ID
	targets []node
	// faults holds the targets that are an error or a redirect. hasUnread means that others may be.
	faults    []node
	hasUnread bool
}

// Options describes the site and the run.
type Options struct {
	Settings *pb.Settings
	Robots   []*pb.RobotsSnapshot
	// MayLackURLs means that the site may have pages that are neither known nor linked, as in an unread sitemap.
	MayLackURLs bool
	// OpenCauses holds the causes of the site's issues before this run.
	OpenCauses map[string]bool
}

// Load reads a site's links, and works out each URL's inlinks, depth and PageRank.
func Load(source Source, options Options) (*Graph, error) {
	g := &Graph{source: source, scope: newScope(options), byHash: map[uint64]node{}, names: map[node]string{}}
	g.coverage = coverage{mayLackURLs: options.MayLackURLs, groupByKey: map[uint64]uint32{}}
	g.openCauses = options.OpenCauses
	blockIndex := map[uint64]int32{}
	if err := source.Readings(func(r *Reading) { g.addReading(r, blockIndex) }); err != nil {
		return nil, err
	}
	// With the sizes known, the links take no more memory than they need.
	err := source.BlockSizes(func(id uint64, links int) {
		if at, isUsed := blockIndex[id]; isUsed {
			g.blocks[at].targets = make([]node, 0, links)
		} else {
			g.unusedLinks += links
		}
		g.storedLinks += links
	})
	if err != nil {
		return nil, err
	}
	if err := source.Targets(func(url string, blocks []uint64) { g.addTarget(url, blocks, blockIndex) }); err != nil {
		return nil, err
	}
	start := g.scope.Start()
	g.start = g.pageAt(start.String())
	g.home = g.pageAt(start.WithPath("/").String())
	if !g.leadsToPage(g.home) {
		g.home = g.start
	}
	g.followRedirects()
	g.rank(g.countLinks())
	g.measureDepths()
	return g, nil
}

// IsEmpty reports whether no page's links have been read.
func (g *Graph) IsEmpty() bool { return len(g.pages) == 0 }

// UnusedLinks returns how many of all the stored links are in blocks that no page has any more.
func (g *Graph) UnusedLinks() (unused, all int) { return g.unusedLinks, g.storedLinks }

func (g *Graph) addReading(r *Reading, blockIndex map[uint64]int32) {
	n, exists := g.byHash[weburl.Hash(r.URL)]
	if !exists {
		n = g.addURL(r.URL, weburl.FromString(r.URL))
		g.pages = append(g.pages, page{firstUse: int32(len(g.uses)), end: n, firstSource: none})
	}
	p := &g.pages[n]
	switch r.FoundIn {
	case InResponse:
		p.Response, p.seenAt = r.Response, r.SeenAt
		if r.Flags.Has(IsHTML) {
			g.htmlPages++
		}
		if r.isList() {
			g.coverage.listsChangedAt = max(g.coverage.listsChangedAt, r.ChangedAt)
		}
	case InScript:
		p.isRendered = true
	}
	for _, id := range r.Blocks {
		at, exists := blockIndex[id]
		if !exists {
			at = int32(len(g.blocks))
			g.blocks = append(g.blocks, block{id: linkblock.ID(id)})
			blockIndex[id] = at
		}
		g.uses = append(g.uses, use{at, r.FoundIn == InScript})
		if linkblock.ID(id).Kind().IsAlternate() {
			p.alternatesSince = max(p.alternatesSince, r.AlternatesSince)
		}
	}
}

func (g *Graph) addURL(url string, u weburl.URL) node {
	n := node(len(g.urls))
	g.byHash[weburl.Hash(url)] = n
	g.urls = append(g.urls, urlFacts{depth: -1, group: g.scope.groupOf(u)})
	return n
}

func (g *Graph) addTarget(url string, blocks []uint64, blockIndex map[uint64]int32) {
	n, exists := g.byHash[weburl.Hash(url)]
	for _, id := range blocks {
		at, isUsed := blockIndex[id]
		if !isUsed {
			continue
		}
		if !exists {
			u, err := weburl.Parse(url)
			if err != nil || urlscope.IsFile(u) {
				return
			}
			n = g.addURL(url, u)
			exists = true
			g.noteUnread(n, u)
		}
		if linkblock.ID(id).Kind().IsAlternate() && g.isDisallowed(n) {
			g.names[n] = url
		}
		// A target's links come together, so a repeated link is the block's last.
		if b := &g.blocks[at]; len(b.targets) == 0 || b.targets[len(b.targets)-1] != n {
			b.targets = append(b.targets, n)
		}
	}
}

// pageAt returns none unless the site has answered for a URL.
func (g *Graph) pageAt(url string) node {
	if n, exists := g.byHash[weburl.Hash(url)]; exists && g.statusOf(n) != 0 {
		return n
	}
	return none
}

func (g *Graph) isPage(n node) bool { return n != none && int(n) < len(g.pages) }

// statusOf returns 0 if the site has not answered for a URL.
func (g *Graph) statusOf(n node) uint16 {
	if !g.isPage(n) {
		return 0
	}
	return g.pages[n].Status
}

func (g *Graph) leadsToPage(n node) bool { return g.statusOf(n)/100 == 2 || g.isRedirect(n) }

func (g *Graph) isRedirect(n node) bool { return g.statusOf(n)/100 == 3 || g.isPermanentRedirect(n) }

func (g *Graph) isPermanentRedirect(n node) bool {
	return g.isPage(n) && (httpstatus.IsPermanentRedirect(int(g.pages[n].Status)) || g.pages[n].Flags.Has(Refreshes))
}

// usesOf returns the blocks on a page. Any other URL has none.
func (g *Graph) usesOf(n node) []use {
	switch {
	case !g.isPage(n):
		return nil
	case int(n) == len(g.pages)-1:
		return g.uses[g.pages[n].firstUse:]
	}
	return g.uses[g.pages[n].firstUse:g.pages[n+1].firstUse]
}

// firstTarget returns none if a page has no link of a kind to the site.
func (g *Graph) firstTarget(n node, kind linkblock.Kind) node {
	for _, u := range g.usesOf(n) {
		if b := &g.blocks[u.block]; b.id.Kind() == kind && len(b.targets) > 0 {
			return b.targets[0]
		}
	}
	return none
}

func (g *Graph) followRedirects() {
	for n := range node(len(g.pages)) {
		end := n
		for hops := 0; g.isRedirect(end); hops++ {
			if hops == int(g.scope.settings.Limits.Redirects) {
				end = none
				break
			}
			end = g.firstTarget(end, linkblock.Redirect)
		}
		g.pages[n].end = end
	}
}

// endOf returns where a URL's redirects lead.
func (g *Graph) endOf(n node) node {
	if !g.isPage(n) {
		return n
	}
	return g.pages[n].end
}
