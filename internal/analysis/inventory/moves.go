package inventory

import (
	"cmp"
	"slices"

	"github.com/zeebo/xxh3"
)

// When pages move and the sitemaps do not follow, the rotation samples the old URLs, and the results are on the new
// ones. This file joins each moved page to the listed URL that redirects to it, so that it can be sampled as that URL.

// HashURL returns what Check.LeadsTo holds for a URL.
func HashURL(url string) uint64 { return xxh3.HashString(url) }

// A hashedCell is one URL of a cell. Hash is of the URL at which its redirects end, which may be its own.
type hashedCell struct {
	hash uint64
	cell *Cell
}

func compareHashes(a, b hashedCell) int { return cmp.Compare(a.hash, b.hash) }

// moves holds the two ends of the redirects that a census has come across.
type moves struct{ sources, ends []hashedCell }

func (m *moves) add(e *Entry, cell *Cell) {
	// The home page and an operator's list need no sitemap.
	hasLeftSitemaps := !e.Listed && e.Fetch.Marks.Has(WasListed)
	if end := e.LeadsTo(); end != 0 && !hasLeftSitemaps {
		m.sources = append(m.sources, hashedCell{end, cell})
	}
	if !e.Listed && cell.Marks.Has(Moved) {
		m.ends = append(m.ends, hashedCell{HashURL(e.URL), cell})
	}
}

func (m *moves) merge(other moves, cellOf func(CellKey) *Cell) {
	for _, source := range other.sources {
		m.sources = append(m.sources, hashedCell{source.hash, cellOf(source.cell.CellKey)})
	}
	for _, end := range other.ends {
		m.ends = append(m.ends, hashedCell{end.hash, cellOf(end.cell.CellKey)})
	}
}

// join returns new cells for the moved pages that one listed URL leads to, and takes those pages out of their cells.
// A page that several lead to, such as a login, stands only for itself.
//
// It also returns the hashes of the pages whose results depend on a redirect that is gone.
func (m *moves) join() (joined []*Cell, void []uint64) {
	slices.SortFunc(m.sources, compareHashes)
	byPair := map[[2]*Cell]*Cell{}
	for _, end := range m.ends {
		at, hasSource := slices.BinarySearchFunc(m.sources, end, compareHashes)
		if !hasSource {
			if end.cell.Marks.Has(NeedsRedirect) && !end.cell.InRun {
				void = append(void, end.hash)
			}
			continue
		}
		source := m.sources[at].cell
		if hasMore := at+1 < len(m.sources) && m.sources[at+1].hash == end.hash; hasMore || !source.Listed {
			continue
		}
		pair := [2]*Cell{source, end.cell}
		if byPair[pair] == nil {
			byPair[pair] = &Cell{CellKey: end.cell.CellKey, URLs: end.cell.URLs, Source: source}
			joined = append(joined, byPair[pair])
		}
		byPair[pair].Count++
		end.cell.Count--
	}
	return joined, void
}

// SampledAs returns the cell whose stratum and turn hold for this one's URLs in the estimates.
func (c *Cell) SampledAs() *Cell { return cmp.Or(c.Source, c) }

func (x Extrapolation) countUnlisted(c *Cell) {
	if !c.Listed && c.Source == nil {
		x.unlisted[c.Stratum] += c.Count
	}
}

// addMovedWeights lets the sample's moved pages stand for those of the unchecked URLs.
//
// If links lead to the new URLs too, many of those are known already, and are estimated in their own stratum.
// They are not counted again, unless they would pass there for excluded on purpose.
func (x Extrapolation) addMovedWeights(weights map[*Cell]float64) {
	expected := map[Stratum]float64{}
	for _, g := range x.Groups {
		for _, c := range g.MovedSample {
			weights[c] += g.weightOf(c)
			expected[c.Stratum] += g.weightOf(c)
		}
	}
	for c, weight := range weights {
		if c.Source != nil && !c.Marks.Has(NeedsRedirect) {
			weights[c] = weight * max(0, 1-float64(x.unlisted[c.Stratum])/expected[c.Stratum])
		}
	}
}
