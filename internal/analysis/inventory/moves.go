package inventory

import (
	"cmp"
	"slices"

	"github.com/crawlsight/crawlsight/internal/base/weburl"
)

// When pages move and the sitemaps do not follow, the rotation samples the old URLs, and the results are on the new
// ones. This file joins each moved page to the listed URL that redirects to it, so that it can be sampled as that URL.

// A hashedCell is one URL of a cell. Hash is of the URL at which its redirects end, which may be its own.
type hashedCell struct {
	hash uint64
	cell *Cell
}

func compareHashes(a, b hashedCell) int { return cmp.Compare(a.hash, b.hash) }

// moves holds the two ends of the redirects that a census has come across. A site can have one for every page,
// so it holds hashes.
type moves struct {
	sources, ends []hashedCell
	// ofUnlisted holds where the home page and the URLs of an operator's list lead. They need no sitemap.
	ofUnlisted []uint64
}

func (m *moves) add(e *Entry, cell *Cell) {
	switch end := e.LeadsTo(); {
	case end == 0:
	case e.Listed:
		m.sources = append(m.sources, hashedCell{end, cell})
	case !e.Fetch.Marks.Has(WasListed):
		m.ofUnlisted = append(m.ofUnlisted, end)
	}
	if e.IsMoved() {
		m.ends = append(m.ends, hashedCell{weburl.Hash(e.URL), cell})
	}
}

func (m *moves) merge(other moves, cellOf func(CellKey) *Cell) {
	m.ofUnlisted = append(m.ofUnlisted, other.ofUnlisted...)
	for _, source := range other.sources {
		m.sources = append(m.sources, hashedCell{source.hash, cellOf(source.cell.CellKey)})
	}
	for _, end := range other.ends {
		m.ends = append(m.ends, hashedCell{end.hash, cellOf(end.cell.CellKey)})
	}
}

// FormerTargets holds the weburl.Hash of each moved page that no sitemap's entry redirects to now.
type FormerTargets struct {
	// Outdated holds those whose result depended on a redirect that is gone, and StillTrue the others.
	Outdated, StillTrue []uint64
}

func (f *FormerTargets) add(end hashedCell, isOutdated bool) {
	switch {
	case end.cell.InRun:
	case isOutdated:
		f.Outdated = append(f.Outdated, end.hash)
	default:
		f.StillTrue = append(f.StillTrue, end.hash)
	}
}

// join returns new cells for the moved pages that one listed URL leads to, and takes those pages out of their cells.
// A page that several lead to, such as a login, stands only for itself.
//
// It also returns the pages that no listed URL leads to any more.
func (m *moves) join() (joined []*Cell, former FormerTargets) {
	slices.SortFunc(m.sources, compareHashes)
	slices.Sort(m.ofUnlisted)
	byPair := map[[2]*Cell]*Cell{}
	for _, end := range m.ends {
		at, hasSource := slices.BinarySearchFunc(m.sources, end, compareHashes)
		if !hasSource {
			_, isLedTo := slices.BinarySearch(m.ofUnlisted, end.hash)
			former.add(end, !isLedTo && end.cell.Marks.Has(NeedsRedirect))
			continue
		}
		if hasMore := at+1 < len(m.sources) && m.sources[at+1].hash == end.hash; hasMore {
			continue
		}
		source := m.sources[at].cell
		pair := [2]*Cell{source, end.cell}
		if byPair[pair] == nil {
			byPair[pair] = &Cell{CellKey: end.cell.CellKey, URLs: end.cell.URLs, Source: source}
			joined = append(joined, byPair[pair])
		}
		byPair[pair].Count++
		end.cell.Count--
	}
	return joined, former
}

// SampledAs returns the cell whose stratum and turn hold for this one's URLs in the estimates.
func (c *Cell) SampledAs() *Cell { return cmp.Or(c.Source, c) }

// addMovedWeights lets the sample's moved pages stand for those of the unchecked URLs.
//
// If links lead to the new URLs too, many of those are known already, and count in their own stratum.
// They are not counted again.
func (x Extrapolation) addMovedWeights(weights map[*Cell]float64, isScored func(*Cell) bool) {
	expected := map[Stratum]float64{}
	for _, g := range x.Groups {
		for _, c := range g.MovedSample {
			weights[c] += g.weightOf(c)
			expected[c.Stratum] += g.weightOf(c)
		}
	}
	if len(expected) == 0 {
		return
	}
	counted := x.unlistedPages(isScored)
	for c, weight := range weights {
		if c.Source != nil {
			weights[c] = weight * max(0, 1-counted[c.Stratum]/expected[c.Stratum])
		}
	}
}

// unlistedPages estimates the unlisted pages that count in each stratum, apart from those that have a Source.
// A sample from another section says too little about them.
func (x Extrapolation) unlistedPages(isScored func(*Cell) bool) map[Stratum]float64 {
	pages := map[Stratum]float64{}
	for _, c := range x.measured {
		if !c.Listed && c.Source == nil && isScored(c) {
			pages[c.Stratum] += float64(c.Count)
		}
	}
	for _, g := range x.Groups {
		var share float64
		for _, c := range g.Sample {
			if isScored(c) {
				share += float64(c.Count) / float64(g.SampleSize)
			}
		}
		for _, c := range g.Unchecked {
			if !c.Listed && c.Section == g.Sample[0].Section {
				pages[c.Stratum] += share * float64(c.Count)
			}
		}
	}
	return pages
}
