package aggregate

import (
	"slices"

	"github.com/crawlsight/crawlsight/internal/analysis/inventory"
)

// This file applies the last run's renders and probes to the pages that earlier runs checked.

// recentFindings counts the findings of one part on the pages of the last run.
type recentFindings struct {
	pages int
	with  map[inventory.Finding]int
	// all holds the keys of with, in order.
	all []inventory.Finding
	// shells counts the pages that are app shells, and formerShells those that were until their last fetch.
	shells, formerShells int
}

// inferFromRecent gives older pages what the last run's renders or probes found on their section, or else on their
// template. A firewall or a script changes for all pages at once, and most pages only ever had an inferred result.
func (s *knownSite) inferFromRecent(measurement inventory.Parts) {
	partsOf := func(g *knownGroup) []part { return []part{{g.Template, g.Section}, {template: g.Template}} }
	byPart := map[part]*recentFindings{}
	for _, g := range s.groups {
		if !g.canBeSampled() || g.Recent&measurement == 0 {
			continue
		}
		for _, p := range partsOf(g) {
			if byPart[p] == nil {
				byPart[p] = &recentFindings{with: map[inventory.Finding]int{}}
			}
			byPart[p].add(g, measurement)
			if s.Results.IsShell(g.Fetch) {
				byPart[p].shells += g.Count
			} else if s.Results.IsShell(g.Previous) {
				byPart[p].formerShells += g.Count
			}
		}
	}
	for _, g := range s.groups {
		if !g.canBeSampled() || g.Recent&measurement != 0 {
			continue
		}
		for _, p := range partsOf(g) {
			if recent := byPart[p]; recent != nil && recent.pages >= TemplateMinPages {
				// A page's own render is out of date too, once all the shells that were fetched again are whole.
				isRepaired := measurement == inventory.Render && s.Results.IsShell(g.Fetch) && !g.IsRecent() &&
					recent.shells == 0 && recent.formerShells >= TemplateMinPages
				g.stored.Findings = recent.applyTo(g.stored.Findings, measurement, isRepaired)
				break
			}
		}
	}
}

func asInferred(f inventory.Finding) inventory.Finding {
	f.Inferred = true
	return f
}

func (r *recentFindings) add(g *knownGroup, measurement inventory.Parts) {
	r.pages += g.Count
	for _, f := range g.stored.Findings {
		f = asInferred(f)
		if f.Part == measurement {
			if r.with[f] == 0 {
				r.all = append(r.all, f)
			}
			r.with[f] += g.Count
		}
	}
}

// applyTo removes the inferred findings that no recent page has, and adds those that nearly all have.
// With replacesOwn it also removes the page's own.
func (r *recentFindings) applyTo(
	findings []inventory.Finding, measurement inventory.Parts, replacesOwn bool,
) []inventory.Finding {
	findings = slices.DeleteFunc(slices.Clone(findings), func(f inventory.Finding) bool {
		return f.Part == measurement && (f.Inferred || replacesOwn) && r.with[asInferred(f)] == 0
	})
	for _, f := range r.all {
		isSame := func(own inventory.Finding) bool { return asInferred(own) == f }
		if Fills(r.with[f], r.pages) && !slices.ContainsFunc(findings, isSame) {
			findings = append(findings, f)
		}
	}
	return findings
}
