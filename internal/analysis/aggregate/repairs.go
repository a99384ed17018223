package aggregate

import (
	"slices"

	"github.com/crawlsight/crawlsight/internal/analysis/inventory"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/sitemaprules"
	"github.com/crawlsight/crawlsight/internal/analysis/templates"
	"github.com/crawlsight/crawlsight/pkg/finding"
)

// This file decides whether the repair of some pages says anything about another page that had the same issue.
// An issue that most pages of a stratum had comes from their template. One that few had is each page's own,
// although its cause may read the same. So a repair of the one kind says nothing about the other.

// repairs counts what has become of the issues that fetches have found.
type repairs struct {
	drift   inventory.Drift[siteIssue]
	checked map[inventory.Stratum]int
	// byStratum counts the pages that have an issue, or have lost it at a recent check.
	byStratum map[stratumIssue]int
	byPart    map[partIssue]repairCount
}

type stratumIssue struct {
	inventory.Stratum
	siteIssue
}

type partIssue struct {
	part
	siteIssue
	isCommon bool
}

type repairCount struct {
	// lost counts the pages that have lost the issue at a recent check, and lostInRecheck those of a recheck.
	lost, lostInRecheck int
	// inRotation counts the pages that had it in the last rotation, and afterRotation those that did at a later check.
	inRotation, afterRotation int
	// kept counts the pages that had it before a recent check, and still do.
	kept int
}

func (s *knownSite) countRepairs() {
	r := repairs{s.drift, map[inventory.Stratum]int{}, map[stratumIssue]int{}, map[partIssue]repairCount{}}
	for _, g := range s.groups {
		if !g.Checked {
			continue
		}
		g.issues, g.earlierIssues = s.fetchIssues(g.Cell, g.Fetch), s.fetchIssues(g.Cell, g.Previous)
		g.lostIssues = slices.DeleteFunc(slices.Clone(g.earlierIssues), func(issue siteIssue) bool {
			return slices.Contains(g.issues, issue)
		})
		r.checked[g.Stratum] += g.Count
		for _, issue := range slices.Concat(g.issues, g.lostIssues) {
			r.byStratum[stratumIssue{g.Stratum, issue}] += g.Count
		}
	}
	for _, g := range s.groups {
		r.addToParts(g)
	}
	s.repairs = r
}

func (r repairs) addToParts(g *knownGroup) {
	c := g.Cell
	for _, issue := range slices.Concat(g.issues, g.lostIssues) {
		for _, key := range r.partsOf(c, issue) {
			count, isLost := r.byPart[key], slices.Contains(g.lostIssues, issue)
			if isLost {
				count.lost += c.Count
			} else if slices.Contains(g.earlierIssues, issue) {
				count.kept += c.Count
			}
			if isLost && c.Marks.Has(inventory.Rechecked) {
				count.lostInRecheck += c.Count
			}
			if !isLost && c.SampledAs().Marks.Has(inventory.InTurn) {
				count.inRotation += c.Count
			}
			if !isLost && c.Marks.Has(inventory.Unplanned) {
				count.afterRotation += c.Count
			}
			r.byPart[key] = count
		}
	}
}

// partsOf returns the keys of an issue in a cell's section, and in its template.
func (r repairs) partsOf(c *inventory.Cell, issue siteIssue) [2]partIssue {
	template := templates.Parent(c.Template)
	isCommon := 2*r.byStratum[stratumIssue{c.Stratum, issue}] >= r.checked[c.Stratum] || r.drift.HasFilled(c, issue)
	return [2]partIssue{{part{template, c.Section}, issue, isCommon}, {part{template: template}, issue, isCommon}}
}

// stands reports whether a cell's old check of an issue is still the best evidence, whatever else has changed.
func (r repairs) stands(c *inventory.Cell, issue siteIssue) bool {
	inTemplate := r.partsOf(c, issue)[1]
	return !inTemplate.isCommon && r.byPart[inTemplate].lost < inventory.MinChanged
}

// confirmed counts the pages that have an issue which recent checks have found again on pages like them, every time.
// Moved pages are left out: their repair may be to the redirect, and a check of the page would not show that.
func (r repairs) confirmed(cells []*inventory.Cell, issue siteIssue) (pages int) {
	for _, c := range cells {
		inTemplate := r.byPart[r.partsOf(c, issue)[1]]
		if c.Source == nil && inTemplate.lost == 0 && inTemplate.kept >= inventory.MinChanged {
			pages += c.Count
		}
	}
	return pages
}

// isGoneInRecheck reports whether a recheck has found an issue on none of the pages like a cell's.
func (r repairs) isGoneInRecheck(c *inventory.Cell, issue siteIssue) bool {
	for _, key := range r.partsOf(c, issue) {
		if count := r.byPart[key]; count.afterRotation > 0 || count.lostInRecheck >= TemplateMinPages {
			return count.afterRotation == 0
		}
	}
	return false
}

// failuresStand reports whether a cell has failures, and nothing suggests that any of them is gone.
func (s *knownSite) failuresStand(c *inventory.Cell) bool {
	failures := slices.DeleteFunc(slices.Clone(s.byCell[c].issues), func(issue siteIssue) bool {
		return issue.status != finding.Fail
	})
	return len(failures) > 0 && !slices.ContainsFunc(failures, func(issue siteIssue) bool {
		return !s.repairs.stands(c, issue) || s.repairs.isGoneInRecheck(c, issue)
	})
}

// staleChecks says which stored fetches no longer show who has some issues.
type staleChecks struct {
	// outdated holds the cells of the groups in which only the last rotation counts.
	outdated map[*inventory.Cell]bool
	// uses holds the exceptions to that.
	uses map[*inventory.Cell]inventory.Use
}

func (c staleChecks) isEmpty() bool { return len(c.outdated)+len(c.uses) == 0 }

func isListedRedirect(issue siteIssue) bool { return issue.rule == sitemaprules.ListedRedirect.ID }

// findIssuesTiedToRedirects finds the issues of moved pages, and those that have taken the place of a redirect.
func (s *knownSite) findIssuesTiedToRedirects() {
	for _, g := range s.groups {
		if g.Source == nil && !slices.ContainsFunc(g.lostIssues, isListedRedirect) {
			continue
		}
		for _, f := range g.verdict.Findings {
			if issue := siteIssueOf(f); !slices.Contains(s.tiedToRedirects, issue) {
				s.tiedToRedirects = append(s.tiedToRedirects, issue)
			}
		}
	}
}

// staleFor lets a recheck that has found an issue gone stand for the other pages that had it.
func (s *knownSite) staleFor(matters func(siteIssue) bool) staleChecks {
	isTied := slices.ContainsFunc(s.tiedToRedirects, matters)
	outdates := func(issue siteIssue) bool { return matters(issue) || isTied && isListedRedirect(issue) }
	stale := staleChecks{s.drift.Outdated(s.cells, outdates), map[*inventory.Cell]inventory.Use{}}
	if !slices.ContainsFunc(s.cells, func(c *inventory.Cell) bool { return c.Marks.Has(inventory.Rechecked) }) {
		return stale
	}
	for _, c := range s.cells {
		isGone := func(issue siteIssue) bool { return matters(issue) && s.repairs.isGoneInRecheck(c, issue) }
		if g := s.byCell[c]; slices.ContainsFunc(g.issues, isGone) {
			stale.uses[c] = inventory.Unchecked
		} else if c.Marks.Has(inventory.Rechecked) && slices.ContainsFunc(g.lostIssues, isGone) {
			stale.uses[c] = inventory.InSample
		}
	}
	return stale
}

// staleForIssue is staleFor, but keeps the old checks that still stand, if the issue is too rare to be in the sample.
// Otherwise the sample counts those pages already.
func (s *knownSite) staleForIssue(issue siteIssue) staleChecks {
	stale := s.staleFor(func(other siteIssue) bool { return other == issue })
	for c := range stale.outdated {
		if _, isDecided := stale.uses[c]; isDecided || !slices.Contains(s.byCell[c].issues, issue) {
			continue
		}
		inTemplate := s.repairs.byPart[s.repairs.partsOf(c, issue)[1]]
		if s.repairs.stands(c, issue) && inTemplate.inRotation == 0 {
			stale.uses[c] = inventory.Measured
		}
	}
	return stale
}
