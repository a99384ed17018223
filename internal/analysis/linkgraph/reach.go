package linkgraph

import (
	"slices"

	"github.com/crawlsight/crawlsight/internal/analysis/rules"
)

// This file works out which pages each crawler can find.

// A route is how a crawler can find a URL.
type route uint8

// The routes.
const (
	noRoute route = iota
	// bySitemap means that a sitemap lists the URL, or a page from which links lead to it.
	bySitemap
	// byLinks means that links lead to it from the home page or the start URL.
	byLinks
)

// A reach is what some crawlers can find.
type reach struct {
	crawlers []string
	// blocked says for each group of URLs whether they may not fetch it.
	blocked []bool
	routes  []route
}

// The first two of Graph.reaches, which are not restricted by robots.txt.
const (
	withScripts = iota
	withoutScripts
	unrestricted
)

// findReaches leaves out the crawlers that may fetch a page whose links are not known.
func (g *Graph) findReaches() {
	open := make([]bool, len(g.scope.groups))
	g.reaches = []reach{{routes: g.findRoutes(open, true)}, {routes: g.findRoutes(open, false)}}
	for _, crawler := range g.scope.crawlers {
		blocked := g.scope.blockedFor(crawler)
		if unread, _ := g.scope.unreadAmong(blocked); unread > 0 || !slices.Contains(blocked, true) {
			continue
		}
		at := slices.IndexFunc(g.reaches, func(r reach) bool { return slices.Equal(r.blocked, blocked) })
		if at < 0 {
			at = len(g.reaches)
			g.reaches = append(g.reaches, reach{blocked: blocked, routes: g.findRoutes(blocked, true)})
		}
		g.reaches[at].crawlers = append(g.reaches[at].crawlers, crawler)
	}
}

// findRoutes follows links of every kind. Crawlers take nofollow only as a hint, so it follows those too.
func (g *Graph) findRoutes(blocked []bool, runsScripts bool) []route {
	routes, followed := make([]route, len(g.urls)), make([]bool, len(g.blocks))
	search := func(from node, how route) {
		for stack := []node{from}; len(stack) > 0; {
			n := stack[len(stack)-1]
			stack = stack[:len(stack)-1]
			if blocked[g.urls[n].group] {
				continue
			}
			for _, u := range g.usesOf(n) {
				if followed[u.block] || u.byScript && !runsScripts {
					continue
				}
				followed[u.block] = true
				for _, target := range g.blocks[u.block].targets {
					if routes[target] == noRoute {
						routes[target] = how
						stack = append(stack, target)
					}
				}
			}
		}
	}
	for _, root := range []node{g.home, g.start} {
		if root != none {
			routes[root] = byLinks
			search(root, byLinks)
		}
	}
	for n := range node(len(g.urls)) {
		if g.urls[n].isListed && routes[n] == noRoute {
			routes[n] = bySitemap
			search(n, bySitemap)
		}
	}
	return routes
}

// detoursOf returns nil for a page that the crawlers can find as any reader can.
func (g *Graph) detoursOf(n node) (scripts, robots *rules.Detour) {
	if !g.knowsLinksTo(n) || g.reaches[withScripts].routes[n] != byLinks {
		return nil, nil
	}
	if how := g.reaches[withoutScripts].routes[n]; how != byLinks {
		scripts = &rules.Detour{BySitemap: how == bySitemap}
	}
	for _, r := range g.reaches[unrestricted:] {
		if r.routes[n] == byLinks || r.blocked[g.urls[n].group] || !g.isCompleteFor(n) {
			continue
		}
		if robots == nil {
			robots = &rules.Detour{BySitemap: true}
		}
		robots.Crawlers = append(robots.Crawlers, r.crawlers...)
		robots.BySitemap = robots.BySitemap && r.routes[n] == bySitemap
	}
	return scripts, robots
}
