package inventory

import (
	"math"

	"github.com/crawlsight/crawlsight/internal/analysis/templates"
)

// z95 is the quantile of the normal distribution for a two-sided interval of 95%.
const z95 = 1.96

// A Use is what a cell is to an estimate.
type Use int

// The uses.
const (
	// Ignored cells are outside the estimate.
	Ignored Use = iota
	// Unchecked cells take their results from a sample.
	Unchecked
	// Measured cells stand for themselves, and InSample cells also for the unchecked cells like them.
	Measured
	InSample
)

// A SampleGroup is some unchecked cells, with the sample that stands for them.
type SampleGroup struct {
	Sample, Unchecked []*Cell
	// SampleSize and UncheckedSize count their URLs.
	SampleSize, UncheckedSize int
	// MovedSample and MovedUnchecked hold the moved pages that those URLs redirect to.
	MovedSample, MovedUnchecked []*Cell
}

func (g *SampleGroup) weightOf(c *Cell) float64 {
	return float64(c.Count) * float64(g.UncheckedSize) / float64(g.SampleSize)
}

// An Extrapolation applies a stratified sample to the unchecked URLs.
type Extrapolation struct {
	Groups []*SampleGroup
	// Unsampled holds the unchecked cells of the templates that have no sample at all.
	Unsampled []*Cell
	// measured holds the cells that stand for themselves.
	measured []*Cell
}

// A groupKey is a stratum, or a wider group that stands in for a stratum without a sample.
type groupKey struct {
	level             int
	template, section string
	year              uint16
	listed            bool
}

// The levels of a groupKey.
const (
	byStratum = iota
	byYear
	bySection
	byTemplate
)

// groupKeysOf returns the groups that a cell is in, the narrowest first.
// Too few pages are rendered or probed to tell years apart, and those results mostly go by section.
func groupKeysOf(c *Cell, part Parts) []groupKey {
	if goesWithSource(c, part) {
		c = c.Source
	}
	parent := templates.Parent(c.Template)
	if part != Fetch {
		return []groupKey{
			{byStratum, c.Template, c.Section, 0, false},
			{bySection, parent, c.Section, 0, false},
			{byTemplate, parent, "", 0, false},
		}
	}
	return []groupKey{
		{byStratum, c.Template, c.Section, c.Year, c.Listed},
		{byYear, parent, "", c.Year, c.Listed},
		{bySection, parent, c.Section, 0, c.Listed},
		{byTemplate, parent, "", 0, c.Listed},
	}
}

// Extrapolate gives each unchecked cell the sample of the narrowest group that has one.
func Extrapolate(cells []*Cell, part Parts, useOf func(*Cell) Use) (x Extrapolation) {
	groups := map[groupKey]*SampleGroup{}
	var unchecked []*Cell
	for _, c := range cells {
		use := useOf(c)
		if use == Measured || use == InSample {
			x.measured = append(x.measured, c)
		}
		switch use {
		case Unchecked:
			unchecked = append(unchecked, c)
		case InSample:
			addToSamples(c, part, groups)
		case Ignored, Measured:
		}
	}
	for _, c := range unchecked {
		x.place(c, part, groups)
	}
	return x
}

// goesWithSource reports whether a cell is part of its Source in an estimate. Only pages are rendered or probed,
// so there a moved page stands for itself.
func goesWithSource(c *Cell, part Parts) bool { return c.Source != nil && part == Fetch }

func addToSamples(c *Cell, part Parts, groups map[groupKey]*SampleGroup) {
	for _, key := range groupKeysOf(c, part) {
		if groups[key] == nil {
			groups[key] = &SampleGroup{}
		}
		if g := groups[key]; goesWithSource(c, part) {
			g.MovedSample = append(g.MovedSample, c)
		} else {
			g.Sample = append(g.Sample, c)
			g.SampleSize += c.Count
		}
	}
}

func (x *Extrapolation) place(c *Cell, part Parts, groups map[groupKey]*SampleGroup) {
	for _, key := range groupKeysOf(c, part) {
		g := groups[key]
		switch {
		case g == nil || g.SampleSize == 0:
			continue
		case goesWithSource(c, part):
			g.MovedUnchecked = append(g.MovedUnchecked, c)
			return
		case g.Unchecked == nil:
			x.Groups = append(x.Groups, g)
		}
		g.Unchecked = append(g.Unchecked, c)
		g.UncheckedSize += c.Count
		return
	}
	if !goesWithSource(c, part) {
		x.Unsampled = append(x.Unsampled, c)
	}
}

// Weights returns how many unchecked URLs each cell of the sample stands for.
// IsScored reports whether a checked cell's URLs count as pages of the site.
func (x Extrapolation) Weights(isScored func(*Cell) bool) map[*Cell]float64 {
	weights := map[*Cell]float64{}
	for _, g := range x.Groups {
		for _, c := range g.Sample {
			weights[c] += g.weightOf(c)
		}
	}
	x.addMovedWeights(weights, isScored)
	return weights
}

// Interval returns a 95% interval for the number of unchecked URLs that have something.
// Estimate is the sum of the Weights of the cells that have it.
//
// It is Wilson's interval at Kish's effective sample size. That claims no gain from the strata, so it still holds
// when a few sampled URLs of each stratum happen to agree. Any of the unsampled URLs may have it.
func (x Extrapolation) Interval(estimate float64) (low, high float64) {
	var unchecked, squaredWeights float64
	for _, g := range x.Groups {
		size := float64(g.UncheckedSize)
		unchecked += size
		// The last term is the chance in the unchecked URLs themselves, which counts when few are left.
		squaredWeights += size*size/float64(g.SampleSize) + size
	}
	if unchecked > 0 {
		low, high = wilson(min(1, estimate/unchecked), unchecked*unchecked/squaredWeights)
	}
	low, high = low*unchecked, high*unchecked
	for _, c := range x.Unsampled {
		high += float64(c.Count)
	}
	return low, high
}

func wilson(share, n float64) (low, high float64) {
	const z = z95
	centre := share + z*z/(2*n)
	margin := z * math.Sqrt(share*(1-share)/n+z*z/(4*n*n))
	return max(0, (centre-margin)/(1+z*z/n)), min(1, (centre+margin)/(1+z*z/n))
}
