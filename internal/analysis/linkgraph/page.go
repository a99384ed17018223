package linkgraph

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/model/linkblock"
)

// This file gives the rules what the graph knows of one page.

// maxFaultsPerBlock keeps the work for a page small, even if every link of a large menu redirects.
const maxFaultsPerBlock = 50

func (g *Graph) isBroken(n node) bool { return rules.IsGone(int(g.statusOf(g.endOf(n)))) }

// hasMoved leaves out the redirects to other sites, such as affiliate links.
func (g *Graph) hasMoved(n node) bool {
	return g.isPermanentRedirect(n) && g.endOf(n) != none && !g.isBroken(n)
}

func (g *Graph) mostLinkedFirst(a, b node) int {
	return cmp.Or(cmp.Compare(g.urls[b].inlinks, g.urls[a].inlinks), cmp.Compare(a, b))
}

func (g *Graph) findFaults() {
	for i := range g.blocks {
		b := &g.blocks[i]
		var broken, moved []node
		for _, target := range b.targets {
			switch end := g.endOf(target); {
			case g.isBroken(target):
				broken = append(broken, target)
			case g.hasMoved(target):
				moved = append(moved, target)
			case end != none && g.statusOf(end) == 0 && !g.isDisallowed(end):
				b.hasUnread = true
			}
		}
		for _, faults := range [][]node{broken, moved} {
			slices.SortFunc(faults, g.mostLinkedFirst)
			b.faults = append(b.faults, faults[:min(len(faults), maxFaultsPerBlock)]...)
		}
	}
}

// readNames reads the URLs that evidence may quote. Keeping all the URLs would take more memory than their links do.
func (g *Graph) readNames() error {
	need := func(n node) {
		if g.isPage(n) {
			g.names[n] = ""
		}
	}
	for n := range node(len(g.pages)) {
		if p := &g.pages[n]; p.Status >= http.StatusBadRequest || g.isRedirect(n) {
			need(n)
			need(p.end)
			need(p.firstSource)
		} else if g.urls[n].isNamed {
			need(n)
		}
	}
	for _, shared := range []map[uint64][]node{g.duplicates.titles, g.duplicates.texts} {
		for _, pages := range shared {
			for _, n := range pages[:min(len(pages), maxCompared)] {
				need(n)
			}
		}
	}
	if len(g.names) == 0 {
		return nil
	}
	return g.source.Readings(func(r *Reading) {
		if n, exists := g.byHash[weburl.Hash(r.URL)]; exists {
			if _, isNeeded := g.names[n]; isNeeded {
				g.names[n] = r.URL
			}
		}
	})
}

// Page returns nil for a nil graph.
func (g *Graph) Page(url string) *rules.Links {
	if g == nil {
		return nil
	}
	hash := weburl.Hash(url)
	n, exists := g.byHash[hash]
	if !exists {
		n = none
	}
	p := &rules.Links{Depth: -1, Importance: g.importanceOf(hash, n)}
	p.Weight = g.ShareOf(1, p.Importance) * float64(g.coverage.known)
	if exists {
		p.Inlinks = int(g.urls[n].inlinks)
		p.Depth = int(g.urls[n].depth)
	}
	if !g.isPage(n) {
		return p
	}
	own := &g.pages[n]
	p.FirstSource = g.names[own.firstSource]
	p.IsComplete = g.isCompleteFor(n)
	p.Disallowed = g.coverage.disallowed
	p.IsOrphan = g.isOrphan(n)
	p.KnowsHTMLInlinks = g.knowsLinksTo(n)
	p.IsUnreachable = p.IsComplete && (p.Inlinks > 0 || g.urls[n].isNamed) && g.reaches[withScripts].routes[n] != byLinks
	p.ByScripts, p.ByBlockedPages = g.detoursOf(n)
	p.SameTitle = g.duplicateOf(n, g.duplicates.titles[own.Title])
	p.SameText = g.duplicateOf(n, g.duplicates.texts[own.Text])
	g.addTargets(p, n)
	return p
}

func (g *Graph) addTargets(p *rules.Links, source node) {
	p.KnowsNavigation, p.KnowsAnchors, p.KnowsAlternates = true, true, true
	var faults []node
	kinds := map[node]linkblock.Kind{}
	for _, u := range g.usesOf(source) {
		b := &g.blocks[u.block]
		switch kind := b.id.Kind(); {
		case kind.IsAlternate():
			g.addAlternates(p, source, b)
		case kind.IsAnchor() && !u.byScript: // only a sample is rendered, and other pages each night
			p.KnowsNavigation = p.KnowsNavigation && (!b.hasUnread || kind != linkblock.InNavigation)
			p.KnowsAnchors = p.KnowsAnchors && !b.hasUnread
			for _, target := range b.faults {
				faults = append(faults, target)
				kinds[target] = max(kinds[target], kind)
			}
		}
	}
	slices.SortFunc(faults, g.mostLinkedFirst)
	for _, n := range slices.Compact(faults) {
		if g.isBroken(n) {
			p.Broken = append(p.Broken, g.target(n, kinds[n]))
		} else {
			p.Redirected = append(p.Redirected, g.target(n, kinds[n]))
		}
	}
}

func (g *Graph) target(n node, kind linkblock.Kind) rules.LinkTarget {
	inlinks, end := int(g.urls[n].inlinks), g.endOf(n)
	target := rules.LinkTarget{
		URL:                 g.names[n],
		Kind:                kind,
		Status:              int(g.pages[n].Status),
		IsPermanentRedirect: g.isPermanentRedirect(n),
		Noindex:             g.pages[n].Flags.Has(Noindex),
		HasOtherCanonical:   g.pages[n].Flags.Has(OtherCanonical),
		End:                 g.names[end],
		EndStatus:           int(g.statusOf(end)),
		Inlinks:             inlinks,
	}
	target.IsOwnIssue = g.openCauses[rules.Fingerprint(target.Cause())] || g.isCommon(inlinks, kind)
	return target
}

// isCommon reports whether so many pages link to a target that the link is likely to be in a template.
func (g *Graph) isCommon(inlinks int, kind linkblock.Kind) bool {
	const minInlinks, minInNavigation = 5, 25
	isOnMostPages := inlinks >= minInlinks && 3*inlinks >= 2*g.htmlPages
	return isOnMostPages || kind == linkblock.InNavigation && inlinks >= minInNavigation
}

// addAlternates goes only by the responses since the page has had its alternates. A translation may be newer than
// the last check of the original.
func (g *Graph) addAlternates(p *rules.Links, source node, b *block) {
	p.KnowsAlternates = p.KnowsAlternates && !g.coverage.mayLackURLs
	isOutdated := func(n node) bool { return g.isPage(n) && g.pages[n].seenAt < g.pages[source].alternatesSince }
	for _, n := range b.targets {
		isRepeat := func(t rules.LinkTarget) bool { return t.URL == g.names[n] && t.Kind == b.id.Kind() }
		switch {
		case n == source:
		case g.isDisallowed(n) && !g.isDisallowed(source):
			p.Alternates = append(p.Alternates, rules.LinkTarget{URL: g.names[n], Kind: b.id.Kind(), IsDisallowed: true})
		case g.statusOf(n) == 0 || isOutdated(n) || b.id.Kind() == linkblock.AMP && isOutdated(g.endOf(n)):
			p.KnowsAlternates = false
		case !slices.ContainsFunc(p.Alternates, isRepeat):
			target := g.target(n, b.id.Kind())
			target.LacksReturn = g.lacksReturn(source, n, b.id.Kind())
			p.Alternates = append(p.Alternates, target)
		}
	}
}

// lacksReturn follows the redirects of an AMP page, but not those of an edition, which may depend on the visitor.
// An edition's link back may be in a sitemap that has not been read.
func (g *Graph) lacksReturn(source, alternate node, kind linkblock.Kind) bool {
	if kind == linkblock.AMP {
		alternate = g.endOf(alternate)
		kind = linkblock.Canonical
	} else if g.coverage.mayLackURLs {
		return false
	}
	isOtherPage := alternate != source && g.isRead(alternate) && g.pages[alternate].Flags.Has(IsHTML)
	return isOtherPage && !g.linksTo(alternate, source, kind)
}
