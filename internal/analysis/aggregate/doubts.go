package aggregate

import (
	"cmp"
	"maps"
	"slices"

	"github.com/crawlsight/crawlsight/internal/analysis/inventory"
	"github.com/crawlsight/crawlsight/internal/analysis/visibility"
)

// This file finds the stored checks that the estimates go against. Their URLs must not keep a confident answer.

// A doubt is a visibility.Doubt whose example is still a group.
type doubt struct {
	issue   siteIssue
	example *knownGroup
}

// findDoubts needs the site's drift and its repairs.
func (s *knownSite) findDoubts() {
	for _, issue := range sortedIssues(s.drift.Changes) {
		stale := s.staleForIssue(issue)
		for g, d := range s.doubtsAbout(issue, s.newEstimator(inventory.Fetch, stale)) {
			stands := d.example == nil && s.repairs.stands(g.Cell, issue)
			if stale.outdated[g.Cell] && !g.IsRecent() && !stands {
				g.sinceFetch = append(g.sinceFetch, d)
			}
		}
	}
	for _, g := range s.groups {
		for _, issue := range g.issues {
			if dependsOn(issue.rule) && s.repairs.isGoneInRecheck(g.Cell, issue) {
				g.doubts = append(g.doubts, doubt{issue: issue})
			}
		}
	}
	s.findProbeDoubts()
}

func (s *knownSite) findProbeDoubts() {
	// A sample can be too small for its finding to be inferred for other pages.
	const minProbed = 2
	probed := map[siteIssue]int{}
	for _, g := range s.groups {
		for _, f := range g.stored.Findings {
			if f.Part == inventory.Probe && f.IsReported() {
				probed[siteIssueOf(f)] += g.Count
			}
		}
	}
	maps.DeleteFunc(probed, func(_ siteIssue, pages int) bool { return pages < minProbed })
	if len(probed) == 0 {
		return
	}
	byProbes := s.newEstimator(inventory.Probe, staleChecks{})
	for _, issue := range sortedIssues(probed) {
		doubts := s.doubtsAbout(issue, byProbes)
		// A block that only a page or two had may be their own, and the other pages' probes then say nothing of it.
		mayHaveLost := map[string]int{}
		for g, d := range doubts {
			if d.example == nil {
				mayHaveLost[g.Section] += g.Count
			}
		}
		for g, d := range doubts {
			if d.example != nil || mayHaveLost[g.Section] >= inventory.MinChanged {
				g.doubts = append(g.doubts, d)
			}
		}
	}
}

// sortedIssues returns the keys on which an answer may depend.
func sortedIssues[V any](byIssue map[siteIssue]V) []siteIssue {
	issues := slices.SortedFunc(maps.Keys(byIssue), func(a, b siteIssue) int {
		return cmp.Or(cmp.Compare(a.rule, b.rule), cmp.Compare(a.cause, b.cause),
			cmp.Compare(a.intended, b.intended), cmp.Compare(a.status, b.status))
	})
	return slices.DeleteFunc(issues, func(issue siteIssue) bool { return !dependsOn(issue.rule) })
}

// doubtsAbout returns the checked groups that lack an issue which half of their sample has,
// and those that have one which none of it has.
func (s *knownSite) doubtsAbout(issue siteIssue, e *estimator) map[*knownGroup]doubt {
	hasIssue := func(g *knownGroup) bool {
		return slices.ContainsFunc(g.stored.Findings, func(f inventory.Finding) bool { return siteIssueOf(f) == issue })
	}
	doubts := map[*knownGroup]doubt{}
	for _, group := range e.Groups {
		d, affected := doubt{issue: issue}, 0
		for _, c := range slices.Concat(group.Sample, group.MovedSample) {
			if g := s.byCell[c]; hasIssue(g) {
				d.example, affected = cmp.Or(d.example, g), affected+c.Count
			}
		}
		for _, c := range slices.Concat(group.Unchecked, group.MovedUnchecked) {
			g := s.byCell[c]
			if c.Checked && (hasIssue(g) && affected == 0 || !hasIssue(g) && 2*affected >= group.SampleSize) {
				doubts[g] = d
			}
		}
	}
	return doubts
}

func (s *knownSite) withDoubts(page visibility.Page, doubts []doubt) *visibility.Page {
	page.Doubts = slices.Clone(page.Doubts)
	for _, d := range doubts {
		added := visibility.Doubt{Cause: visibility.Cause{Rule: d.issue.rule, ID: d.issue.cause, Intended: d.issue.intended}}
		if d.example != nil {
			added.Example = s.pageOf(d.example, nil)
		}
		page.Doubts = append(page.Doubts, added)
	}
	return &page
}
