package aggregate

import (
	"math"
	"slices"

	"github.com/crawlsight/crawlsight/internal/analysis/inventory"
	"github.com/crawlsight/crawlsight/internal/analysis/report"
)

// This file decides what stands for the URLs that were never checked, or whose checks are out of date.

// An estimator estimates the issues of one part of the results.
type estimator struct {
	inventory.Extrapolation
	useOf   func(*inventory.Cell) inventory.Use
	weights map[*inventory.Cell]float64
}

func (s *knownSite) newEstimator(part inventory.Parts, stale staleChecks) *estimator {
	e := &estimator{useOf: s.useOf(part, stale)}
	e.Extrapolation = inventory.Extrapolate(s.cells, part, e.useOf)
	e.weights = e.Weights(s.isScored)
	return e
}

// estimate takes the cells that have an issue.
func (e *estimator) estimate(cells []*inventory.Cell) report.Estimate {
	var measured int
	var unchecked float64
	for _, c := range cells {
		if e.useOf(c) != inventory.Unchecked {
			measured += c.Count
		}
		unchecked += e.weights[c]
	}
	low, high := e.Interval(unchecked)
	const rounding = 1e-6
	return report.Estimate{
		Value: measured + int(math.Round(unchecked)),
		Low:   measured + int(low+rounding),
		High:  measured + int(math.Ceil(high-rounding)),
	}
}

// estimatePart estimates an issue for some of its cells, and takes the rest of its pages as they are.
func (e *estimator) estimatePart(cells []*inventory.Cell, pages int) report.Estimate {
	estimate, others := e.estimate(cells), pages
	for _, c := range cells {
		others -= c.Count
	}
	return report.Estimate{Value: others + estimate.Value, Low: others + estimate.Low, High: others + estimate.High}
}

// newlyDisallowedTargets takes the cells that have an issue which needs no request, such as a block in robots.txt.
// It returns the moved pages among them whose old URLs do not have it.
// Only a request shows how many more have moved there.
func newlyDisallowedTargets(cells []*inventory.Cell) (moved []*inventory.Cell) {
	onListed := map[inventory.Stratum]bool{}
	for _, c := range cells {
		onListed[c.Stratum] = onListed[c.Stratum] || c.Listed
	}
	for _, c := range cells {
		if c.Source != nil && !onListed[c.Source.Stratum] {
			moved = append(moved, c)
		}
	}
	return moved
}

// useOf says what a cell is to the estimates about one part of the results.
func (s *knownSite) useOf(part inventory.Parts, stale staleChecks) func(*inventory.Cell) inventory.Use {
	isRecentSample := func(c *inventory.Cell) bool { return c.Recent&part != 0 && s.isMeasured(c, part) }
	hasRecent := slices.ContainsFunc(s.cells, isRecentSample)
	useOfCell := func(c *inventory.Cell) inventory.Use {
		g := s.byCell[c]
		switch {
		case g.page.excludedBy != nil || !c.Checked && !g.isWaiting():
			return inventory.Ignored
		case !c.Checked:
			return inventory.Unchecked
		case part != inventory.Fetch:
			return s.useForSampledCheck(g, part, hasRecent)
		}
		if use, isException := stale.uses[c]; isException {
			return use
		}
		return useForFetch(c, stale.outdated[c])
	}
	return func(c *inventory.Cell) inventory.Use {
		if c.Source == nil || part != inventory.Fetch {
			return useOfCell(c)
		}
		use, isException := stale.uses[c]
		switch {
		case !isException:
			return useOfCell(c.Source)
		case use == inventory.InSample: // a recheck's pages are no sample of the listed URLs
			return inventory.Measured
		}
		return use
	}
}

func useForFetch(c *inventory.Cell, isOutdated bool) inventory.Use {
	isFirstCheck := c.Previous == 0
	switch {
	case isOutdated && !c.IsRecent():
		return inventory.Unchecked
	case isOutdated && c.Marks.Has(inventory.InTurn):
		return inventory.InSample
	// A later turn would also bring in pages that were first checked because they were new.
	case c.Marks.Has(inventory.FirstAtRandom) && (isFirstCheck || !isOutdated):
		return inventory.InSample
	}
	return inventory.Measured
}

// useForSampledCheck takes the rendered or probed pages for a sample, since those are picked by a hash.
// Each run picks nearly the same pages, so an older sample adds little and may be out of date.
func (s *knownSite) useForSampledCheck(g *knownGroup, part inventory.Parts, hasRecent bool) inventory.Use {
	switch {
	case !g.canBeSampled():
		return inventory.Measured
	case s.isMeasured(g.Cell, part) && (g.Recent&part != 0 || !hasRecent):
		return inventory.InSample
	}
	return inventory.Unchecked
}

func (g *knownGroup) canBeSampled() bool { return g.stored.Response == htmlPage && !g.stored.Excluded }

// isMeasured reports whether a cell's pages were themselves rendered or probed.
func (s *knownSite) isMeasured(c *inventory.Cell, part inventory.Parts) bool {
	result := s.Results[c.Render]
	if part == inventory.Probe {
		result = s.Results[c.Probe]
	}
	return result != nil && result.Measured&part != 0
}

// fetchIssues returns the issues that a cell's URLs have by one result of a fetch.
func (s *knownSite) fetchIssues(c *inventory.Cell, id inventory.ResultID) (issues []siteIssue) {
	if s.Results[id] == nil {
		return nil
	}
	verdict, _ := s.accept(s.Results[id].Verdict(c.Listed), s.byCell[c].page)
	for _, f := range verdict.Findings {
		if issue := siteIssueOf(f); f.Part == inventory.Fetch && f.IsReported() && !slices.Contains(issues, issue) {
			issues = append(issues, issue)
		}
	}
	return issues
}

// forgetPastBlocks takes a URL that was blocked on an earlier night for unchecked, if the last run has read
// pages of its section and was blocked on none.
func (s *knownSite) forgetPastBlocks() {
	read, blocked := map[part]bool{}, map[part]bool{}
	for _, g := range s.groups {
		section := part{g.Template, g.Section}
		read[section] = read[section] || g.IsRecent()
		blocked[section] = blocked[section] || !g.Checked && g.hasResult && !g.IsRetryDue && !g.disallowed
	}
	for _, g := range s.groups {
		if section := (part{g.Template, g.Section}); g.IsRetryDue && read[section] && !blocked[section] {
			g.stored, g.hasResult = inventory.Verdict{}, false
		}
	}
}

// withInferred adds the sampled cells on which an issue is only inferred. A user agent that is blocked everywhere
// is not tried on the rest of the sample.
func (s *knownSite) withInferred(cells []*inventory.Cell, issue siteIssue, e *estimator) []*inventory.Cell {
	isInferred := func(f inventory.Finding) bool { return f.Inferred && f.Rule == issue.rule && f.Cause == issue.cause }
	cells = slices.Clone(cells)
	for _, g := range s.groups {
		isInSample := e.useOf(g.Cell) == inventory.InSample
		if isInSample && slices.ContainsFunc(g.verdict.Findings, isInferred) && !slices.Contains(cells, g.Cell) {
			cells = append(cells, g.Cell)
		}
	}
	return cells
}
