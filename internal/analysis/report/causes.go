package report

import (
	"slices"

	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/builtin"
	"github.com/crawlsight/crawlsight/internal/analysis/templates"
	"github.com/crawlsight/crawlsight/pkg/finding"
)

// A Cause is one issue: all the groups that have the same rule, cause and status, across templates.
type Cause struct {
	// Group is the worst of the groups, with Pages summed over them all.
	Group
	// Parts holds the groups.
	Parts []Group `json:"parts"`
	// Also lists the other rules that have the same cause, on the same number of pages.
	Also []string `json:"also,omitempty"`
}

// Reaches reports whether the group's issue fills the site, or a template or a section that holds some pages.
func (g Group) Reaches(template, section string) bool {
	if g.Template == "" && g.Sections == nil {
		return g.Scope == finding.Site
	}
	inTemplate := g.Template == "" || g.Template == template || g.Template == templates.Parent(template)
	return inTemplate && (g.Sections == nil || slices.Contains(g.Sections, section))
}

// Causes merges the groups into issues, and keeps their order.
func (r *Report) Causes() []Cause {
	type key struct {
		id, cause, intended string
		status              finding.Status
	}
	var causes []Cause
	index := map[key]int{}
	for _, g := range r.Groups {
		k := key{g.ID, g.Example.Cause, g.Example.Intended, g.Status}
		if at, known := index[k]; known {
			c := &causes[at]
			c.Pages += g.Pages
			c.Unfetched += g.Unfetched
			c.Importance = min(1, c.Importance+g.Importance)
			c.Parts = append(c.Parts, g)
			c.Template, c.Sections = "", nil
		} else {
			index[k] = len(causes)
			causes = append(causes, Cause{Group: g, Parts: []Group{g}})
		}
	}
	for i := range causes {
		causes[i].Sample = SampleOf(causes[i].Parts)
	}
	return causes
}

// Sections arranges issues for readers. Problems that one change would fix share one row.
type Sections struct {
	Problems   []Cause `json:"problems"`
	Unmeasured []Cause `json:"unmeasured"`
	Notes      []Cause `json:"notes"`
	// Readiness holds the issues of agent readiness, whatever their status.
	Readiness []Cause `json:"readiness"`
	// Traffic holds the issues from access logs, whatever their status.
	Traffic []Cause `json:"traffic"`
}

// Sections arranges the report's issues. It leaves out the scored passes.
func (r *Report) Sections() Sections {
	s := Sections{
		Problems:   []Cause{},
		Unmeasured: []Cause{},
		Notes:      []Cause{},
		Readiness:  []Cause{},
		Traffic:    []Cause{},
	}
	type rowKey struct {
		cause, firstURL string
		pages           int
	}
	problemIndex := map[rowKey]int{}
	for _, c := range r.Causes() {
		switch SectionOf(c.Example) {
		case Problem:
			key := rowKey{c.Example.Cause, c.URLs[0], c.Pages}
			at, sameRow := problemIndex[key]
			if sameRow && key.cause == rules.OtherCauses {
				// Unrelated issues share this cause, so their examples must match too.
				sameRow = c.Example.Location == s.Problems[at].Example.Location
			}
			if sameRow {
				s.Problems[at].Also = append(s.Problems[at].Also, c.ID)
			} else {
				problemIndex[key] = len(s.Problems)
				s.Problems = append(s.Problems, c)
			}
		case Unmeasured:
			s.Unmeasured = append(s.Unmeasured, c)
		case Note:
			s.Notes = append(s.Notes, c)
		case ReadinessSection:
			s.Readiness = append(s.Readiness, c)
		case TrafficSection:
			s.Traffic = append(s.Traffic, c)
		case Unlisted:
		}
	}
	return s
}

// A Section is where a finding is listed.
type Section int

// The sections.
const (
	Problem Section = iota
	Unmeasured
	Note
	// Unlisted is for a pass, which needs no row. If a pass is unmeasured, another row already says why.
	Unlisted
	ReadinessSection
	TrafficSection
)

// SectionOf returns the section in which a finding is listed.
func SectionOf(f finding.Finding) Section {
	switch rule := builtin.Rules().Lookup(f.ID); {
	case builtin.Rules().IsReadiness(f.ID):
		return ReadinessSection
	case builtin.Rules().IsTraffic(f.ID):
		return TrafficSection
	case f.Intended != "":
		return Note
	case f.Status.IsProblem():
		return Problem
	case rule != nil && rule.Status == finding.Pass && rule.Severity > 1:
		return Unlisted
	case f.Status == finding.NeedsAPI:
		return Unmeasured
	}
	return Note
}
