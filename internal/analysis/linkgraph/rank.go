package linkgraph

import (
	"math"

	"github.com/crawlsight/crawlsight/internal/model/linkblock"
)

// This file counts inlinks, and works out PageRank and depth.

const (
	damping = 0.85
	// PageRank has converged once an iteration moves less than this much of it in all.
	tolerance     = 1e-7
	maxIterations = 100
)

func passesRank(id linkblock.ID) bool {
	return id.Kind().IsAnchor() && !id.IsNofollow() || id.Kind() == linkblock.Redirect
}

// outlinks is how each page divides its rank.
type outlinks struct {
	// distinct counts the other URLs that each page passes rank to.
	distinct []int32
	// surplus holds the links that a page's blocks have besides: to the page itself, or to a target once more.
	surplus []link
}

type link struct{ source, target node }

// countLinks counts each URL's inlinks and each page's outlinks.
func (g *Graph) countLinks() outlinks {
	out := outlinks{distinct: make([]int32, len(g.pages))}
	// These hold the last page that was counted for each target, plus one.
	linkedBy, rankedBy := make([]node, len(g.urls)), make([]node, len(g.urls))
	addInlink := func(source, target node) {
		if target == none || target == source || linkedBy[target] == source+1 {
			return
		}
		linkedBy[target] = source + 1
		g.urls[target].inlinks++
		if g.urls[target].inlinks == 1 && g.isPage(target) {
			g.pages[target].firstSource = source
		}
	}
	for source := range node(len(g.pages)) {
		rankedBy[source] = source + 1
		for _, u := range g.usesOf(source) {
			b := &g.blocks[u.block]
			isAnchor, isRanked := b.id.Kind().IsAnchor(), passesRank(b.id)
			for _, target := range b.targets {
				if isAnchor {
					addInlink(source, target)
					addInlink(source, g.endOf(target))
				} else {
					g.markNamed(source, target)
				}
				switch {
				case !isRanked:
				case rankedBy[target] == source+1:
					out.surplus = append(out.surplus, link{source, target})
				default:
					rankedBy[target] = source + 1
					out.distinct[source]++
				}
			}
		}
	}
	return out
}

// markNamed passes over the canonical of a page's own AMP version, which is found only from that page.
func (g *Graph) markNamed(source, target node) {
	if g.isRedirect(source) {
		return
	}
	for _, n := range []node{target, g.endOf(target)} {
		if n != none && n != source && !g.linksTo(n, source, linkblock.AMP) {
			g.urls[n].isNamed = true
		}
	}
}

// rank is PageRank by power iteration. A URL without known links spreads its rank over all URLs.
func (g *Graph) rank(out outlinks) {
	total := float64(len(g.urls))
	rank, next := make([]float64, len(g.urls)), make([]float64, len(g.urls))
	for n := range rank {
		rank[n] = 1 / total
	}
	shares := make([]float64, len(g.blocks))
	for range maxIterations {
		clear(next)
		clear(shares)
		var passed float64
		for n, links := range out.distinct {
			if links > 0 {
				passed += rank[n]
				for _, u := range g.usesOf(node(n)) {
					shares[u.block] += rank[n] / float64(links)
				}
			}
		}
		for at, share := range shares {
			if b := &g.blocks[at]; passesRank(b.id) {
				for _, target := range b.targets {
					next[target] += share
				}
			}
		}
		for _, l := range out.surplus {
			if links := out.distinct[l.source]; links > 0 {
				next[l.target] -= rank[l.source] / float64(links)
			}
		}
		var moved float64
		for n := range next {
			next[n] = damping*next[n] + (1-damping*passed)/total
			moved += math.Abs(next[n] - rank[n])
		}
		rank, next = next, rank
		if moved < tolerance {
			break
		}
	}
	g.pageRank = make([]float32, len(rank))
	for n, value := range rank {
		g.pageRank[n] = float32(value)
	}
}

// measureDepths searches breadth first from the home page. A redirect takes no click.
func (g *Graph) measureDepths() {
	var queue []node
	arrive := func(n node, depth int32) {
		for ; n != none && g.urls[n].depth < 0; n = g.firstTarget(n, linkblock.Redirect) {
			g.urls[n].depth = depth
			if !g.isRedirect(n) {
				queue = append(queue, n)
				return
			}
		}
	}
	arrive(g.home, 0)
	followed := make([]bool, len(g.blocks))
	for i := 0; i < len(queue); i++ {
		for _, u := range g.usesOf(queue[i]) {
			b := &g.blocks[u.block]
			if followed[u.block] || !b.id.Kind().IsAnchor() && b.id.Kind() != linkblock.Redirect {
				continue
			}
			followed[u.block] = true
			for _, target := range b.targets {
				arrive(target, g.urls[queue[i]].depth+1)
			}
		}
	}
}

// A Rank is the figures of one URL.
type Rank struct {
	// Hash is the URL's Hash.
	Hash    uint64
	Inlinks uint32
	// Depth is -1 if no clicks are known to lead to the URL.
	Depth    int32
	PageRank float32
	IsOrphan bool
	Section  string
}

// Ranks yields the figures of every URL, in no order.
func (g *Graph) Ranks(yield func(Rank) bool) {
	for hash, n := range g.byHash {
		u := g.urls[n]
		if !yield(Rank{hash, u.inlinks, u.depth, g.pageRank[n], g.isOrphan(n), g.sections.name(u.section)}) {
			return
		}
	}
}
