package aggregate

import (
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/crawlsight/crawlsight/internal/analysis/inventory"
	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// This file applies acceptances. A run has them among its expect entries. Stored checks lack them,
// so that a status can apply those that hold now.

func isAcceptance(e *pb.Expectation) bool { return e.Cause != "" }

// WithAcceptances returns settings that have these acceptances, and no others. It may return its argument.
func WithAcceptances(settings *pb.Settings, acceptances []report.Acceptance) *pb.Settings {
	if len(acceptances) == 0 && !slices.ContainsFunc(settings.Expect, isAcceptance) {
		return settings
	}
	settings = proto.CloneOf(settings)
	settings.Expect = slices.DeleteFunc(settings.Expect, isAcceptance)
	for _, a := range acceptances {
		settings.Expect = append(settings.Expect, a.Expectations()...)
	}
	return settings
}

// dropSpreadAcceptances removes from the run's settings the acceptances whose issue has outgrown them.
func (c *issueCounts) dropSpreadAcceptances() {
	if !slices.ContainsFunc(c.settings.Expect, isAcceptance) {
		return
	}
	c.settings.Expect = slices.DeleteFunc(c.settings.Expect, func(e *pb.Expectation) bool {
		var pages uint64
		for key, affected := range c.affected {
			if key.rule == e.Rule && key.fingerprint == e.Cause {
				pages += uint64(affected.pages)
			}
		}
		return e.MaxPages > 0 && pages > e.MaxPages
	})
}

// A Reach is how far an issue has spread on a site. It includes the pages on which the issue is only inferred.
type Reach struct {
	Rule     string   `json:"rule"`
	Cause    string   `json:"cause"`
	Pages    int      `json:"pages"`
	Sections []string `json:"sections"`
}

func (s *knownSite) reaches() (reaches []Reach) {
	index := map[[2]string]int{}
	for _, g := range s.groups {
		var counted []int
		for _, f := range g.verdict.Findings {
			if f.Cause == "" {
				continue
			}
			issue := [2]string{f.Rule, f.Cause}
			at, isKnown := index[issue]
			if !isKnown {
				at, index[issue] = len(reaches), len(reaches)
				reaches = append(reaches, Reach{Rule: f.Rule, Cause: f.Cause})
			}
			if slices.Contains(counted, at) {
				continue
			}
			counted = append(counted, at)
			reaches[at].Pages += g.Count
			if !slices.Contains(reaches[at].Sections, g.page.Section) {
				reaches[at].Sections = append(reaches[at].Sections, g.page.Section)
			}
		}
	}
	return reaches
}

// applyAcceptances gives each acceptance its state, and judges the site again with those that hold.
func (s *knownSite) applyAcceptances(reaches []Reach) (all []report.Acceptance) {
	var active []report.Acceptance
	for _, a := range s.Acceptances {
		hasSpread := func(r Reach) bool {
			return a.Pages > 0 && r.Cause == a.Cause && slices.Contains(a.Rules, r.Rule) && r.Pages > a.MaxPages()
		}
		switch {
		case a.HasExpired(s.Now):
			a.State = report.Expired
		case slices.ContainsFunc(reaches, hasSpread):
			a.State = report.Spread
		default:
			a.State = report.Active
			active = append(active, a)
		}
		all = append(all, a)
	}
	if active != nil {
		s.counts.settings = WithAcceptances(s.counts.settings, active)
		s.accepted = WithAcceptances(&pb.Settings{Segments: s.Settings.Segments}, active)
		s.judgeGroups()
	}
	return all
}

// accept applies the acceptances to a stored verdict of a page.
func (s *knownSite) accept(v inventory.Verdict, page *classifiedPage) (_ inventory.Verdict, isAccepted bool) {
	if s.accepted == nil {
		return v, false
	}
	results := make([]rules.Result, len(v.Findings))
	for i, f := range v.Findings {
		results[i] = rules.Result{Rule: f.Rule, Cause: f.Cause, Grade: f.Grade, Intended: f.Intended}
	}
	markIntendedOn(s.registry, s.accepted, page, results)
	v.Findings = slices.Clone(v.Findings)
	for i, r := range results {
		if r.Intended == v.Findings[i].Intended {
			continue
		}
		v.Findings[i].Intended, isAccepted = r.Intended, true
		if r.Rule == v.DeadEnd {
			v.DeadEnd, v.IsOutage = "", false
		}
		v.Unread = v.Unread && !preventsReading(r.Rule)
	}
	return v, isAccepted
}

// acceptOnFiles replaces the acceptances that a run applied to an issue of some files with those that hold now.
func (s *knownSite) acceptOnFiles(g report.Group) report.Group {
	wasAccepted := func(e *pb.Expectation) bool { return isAcceptance(e) && e.Reason == g.Example.Intended }
	if slices.ContainsFunc(s.Settings.Expect, wasAccepted) {
		g.Example.Intended = ""
	}
	if s.accepted == nil || g.Example.Intended != "" {
		return g
	}
	for _, url := range g.URLs {
		results := []rules.Result{{Rule: g.ID, Cause: g.Example.Cause, Grade: rules.Grade{Status: g.Status}}}
		MarkIntended(s.registry, s.accepted, url, results)
		g.Example.Intended = results[0].Intended
		if g.Example.Intended == "" {
			break
		}
	}
	return g
}
