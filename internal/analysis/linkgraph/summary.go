package linkgraph

import (
	"cmp"
	"math"
	"slices"

	"github.com/crawlsight/crawlsight/internal/model/linkblock"
)

// The bounds of a Summary.
const (
	MaxDepth    = 6
	maxSections = 12
	maxBroken   = 20
)

// OtherSections stands for the sections that are too small to be listed.
const OtherSections = "other"

// A Summary describes a site's links as they were known after a run.
type Summary struct {
	// Pages counts the HTML pages whose links are known, and Links their anchors to the site's pages.
	Pages int `json:"pages"`
	Links int `json:"links"`
	// Gap is empty if the graph is complete. Otherwise inlinks are lower bounds, depths are upper bounds,
	// and no page is known to be an orphan.
	Gap Gap `json:"gap,omitempty"`
	// Unread counts the URLs that Googlebot may fetch and whose links are not known.
	Unread        int    `json:"unread"`
	UnreadExample string `json:"unread_example,omitempty"`
	Orphans       int    `json:"orphans"`
	// Sections holds the indexable pages, the largest section first.
	Sections []Section `json:"sections"`
	// Broken holds the most linked of the BrokenURLs.
	Broken     []BrokenURL `json:"broken"`
	BrokenURLs int         `json:"broken_urls"`
}

// A Section sums up the indexable pages of one section.
type Section struct {
	Name  string `json:"name"`
	Pages int    `json:"pages"`
	// Depths counts them by depth, from 0 to MaxDepth or more. NoDepth counts those that no clicks are known to reach.
	Depths   [MaxDepth + 1]int `json:"depths"`
	NoDepth  int               `json:"no_depth"`
	Orphans  int               `json:"orphans"`
	PageRank float64           `json:"pagerank"`
	// LinksTo counts the links in their content to each of the summary's sections.
	LinksTo []int `json:"links_to"`
}

// IsOneSection is false for the row of OtherSections.
func (s Section) IsOneSection() bool { return s.Name != OtherSections }

// A BrokenURL is a linked URL that returns 404 or 410, or that redirects to one.
type BrokenURL struct {
	URL     string `json:"url"`
	Status  int    `json:"status"`
	Inlinks int    `json:"inlinks"`
}

// sections numbers the names of a site's sections from 1.
type sections struct {
	names   []string
	numbers map[string]uint16
}

func (s *sections) add(name string) uint16 {
	if s.numbers == nil {
		s.numbers = map[string]uint16{}
	}
	if s.numbers[name] == 0 && len(s.names) < math.MaxUint16 {
		s.names = append(s.names, name)
		s.numbers[name] = uint16(len(s.names))
	}
	return s.numbers[name]
}

func (s *sections) name(number uint16) string {
	if number == 0 {
		return ""
	}
	return s.names[number-1]
}

// Summary returns nil for a nil graph.
func (g *Graph) Summary() *Summary {
	if g == nil {
		return nil
	}
	c := g.coverage
	s := &Summary{Gap: c.gap, Unread: c.unread, UnreadExample: c.unreadExample, Broken: []BrokenURL{}}
	rowOf := g.listSections(s)
	var broken []node
	for n := range node(len(g.pages)) {
		p := &g.pages[n]
		if g.isBroken(n) && g.urls[n].inlinks > 0 {
			broken = append(broken, n)
		}
		if p.Flags.Has(IsHTML) && !p.isExpired {
			s.Pages++
			g.addToSummary(s, n, rowOf)
		}
	}
	slices.SortFunc(broken, g.mostLinkedFirst)
	s.BrokenURLs = len(broken)
	for _, n := range broken[:min(len(broken), maxBroken)] {
		s.Broken = append(s.Broken, BrokenURL{g.names[n], int(g.pages[n].Status), int(g.urls[n].inlinks)})
	}
	for i := range s.Sections {
		s.Sections[i].PageRank = math.Round(1e4*s.Sections[i].PageRank) / 1e4
	}
	return s
}

// listSections gives a summary its sections. It returns the index among those for each section's number, or -1.
func (g *Graph) listSections(s *Summary) (rowOf []int) {
	sizes := make([]int, len(g.sections.names)+1)
	for n, p := range g.pages {
		if p.isIndexable() && !p.isExpired {
			sizes[g.urls[n].section]++
		}
	}
	var numbers []uint16
	for number, size := range sizes {
		rowOf = append(rowOf, -1)
		if size > 0 {
			numbers = append(numbers, uint16(number))
		}
	}
	slices.SortFunc(numbers, func(a, b uint16) int {
		return cmp.Or(sizes[b]-sizes[a], cmp.Compare(g.sections.name(a), g.sections.name(b)))
	})
	s.Sections = make([]Section, min(len(numbers), maxSections))
	for i, number := range numbers {
		rowOf[number] = min(i, maxSections-1)
		row := &s.Sections[rowOf[number]]
		row.Name = g.sections.name(number)
		row.LinksTo = make([]int, len(s.Sections))
		if i >= maxSections {
			row.Name = OtherSections
		}
	}
	return rowOf
}

func (g *Graph) addToSummary(s *Summary, n node, rowOf []int) {
	for _, u := range g.usesOf(n) {
		if b := &g.blocks[u.block]; b.id.Kind().IsAnchor() {
			s.Links += len(b.targets)
		}
	}
	if !g.pages[n].isIndexable() {
		return
	}
	row := &s.Sections[rowOf[g.urls[n].section]]
	row.Pages++
	row.PageRank += float64(g.pageRank[n])
	if depth := g.urls[n].depth; depth < 0 {
		row.NoDepth++
	} else {
		row.Depths[min(depth, MaxDepth)]++
	}
	if g.isOrphan(n) {
		row.Orphans++
		s.Orphans++
	}
	for _, u := range g.usesOf(n) {
		if b := &g.blocks[u.block]; b.id.Kind() == linkblock.InContent {
			for _, target := range b.targets {
				if to := rowOf[g.urls[target].section]; to >= 0 && target != n {
					row.LinksTo[to]++
				}
			}
		}
	}
}
