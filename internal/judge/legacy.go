package judge

import (
	"slices"

	"github.com/crawlsight/crawlsight/internal/rules"
	"github.com/crawlsight/crawlsight/pkg/finding"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// agreeingPages is the fewest rendered pages whose result passes to the others.
const agreeingPages = 3

// A class is the pages that can be expected to render alike.
type class struct {
	template       string
	mayNeedScripts bool
}

// An agreement is what the rendered sample of a class has in common.
type agreement struct {
	pages  int
	shared []*pb.Candidate
	// split means that some of the pages have a rendering problem that others lack.
	split bool
}

// legacies holds what the samples pass on to the pages that were not picked. It moves
// their scores and withdraws their passes, and is never reported as their finding.
type legacies struct {
	renders map[class]*agreement
	// probed holds one candidate for each cause that the probes found.
	probed []*pb.Candidate
}

func (l *legacies) addRendered(s *standing, candidates []*pb.Candidate) {
	key := class{s.Template, s.MayNeedScripts}
	a := l.renders[key]
	if a == nil {
		a = &agreement{shared: slices.Clone(candidates)}
		l.renders[key] = a
	}
	a.pages++
	for _, c := range slices.Concat(a.shared, candidates) {
		if rule := rules.Lookup(c.Rule); find(a.shared, rule) == nil || find(candidates, rule) == nil {
			a.shared = slices.DeleteFunc(a.shared, func(o *pb.Candidate) bool { return o.Rule == c.Rule })
			a.split = a.split || rule.Module() == rules.RenderOK.Module()
		}
	}
}

func (l *legacies) addProbed(c *pb.Candidate) {
	if c.Basis == pb.Basis_BASIS_PROBE && !c.Unmeasured && !slices.ContainsFunc(l.probed, func(o *pb.Candidate) bool { return causeOf(o) == causeOf(c) }) {
		l.probed = append(l.probed, c)
	}
}

// inherited returns what a page takes from the samples, and whether its rendering is thereby known.
func (c *census) inherited(s *standing) (candidates []*pb.Candidate, rendering bool) {
	if !s.pickable || s.excluded {
		return nil, false
	}
	if a := c.legacies.renders[class{s.Template, s.MayNeedScripts}]; a != nil && a.pages >= agreeingPages && !s.pickedFor(pb.Basis_BASIS_RENDER) {
		candidates, rendering = slices.Clone(a.shared), !a.split
	}
	stopped := func(p *pb.Probe) bool { return p.Outcome == pb.ProbeOutcome_PROBE_OUTCOME_STOPPED }
	if s.pickedFor(pb.Basis_BASIS_PROBE) && !slices.ContainsFunc(s.Probes, stopped) {
		return candidates, rendering
	}
	for _, candidate := range c.legacies.probed {
		if key := causeOf(candidate); c.reach(key).site || c.fills(key, s.Template) {
			candidates = append(candidates, candidate)
		}
	}
	return candidates, rendering
}

// A ruling is what a page's candidates come to.
type ruling struct {
	// own is reported. Inherited is only scored.
	own, inherited []rules.Result
	// rendering means that the page's rendering was measured, on itself or on its like.
	rendering bool
}

func (c *census) rule(s *standing) ruling {
	inherited, rendering := c.inherited(s)
	all := slices.Concat(s.candidates, inherited)
	decide := func(candidates []*pb.Candidate) (results []rules.Result) {
		for _, candidate := range candidates {
			if withdrawn(candidate, all) {
				continue
			}
			result := Decide(candidate, c.scope(candidate, s), s.wanted)
			if s.inPlaceOf != "" && result.Status.IsProblem() && candidate.Basis != pb.Basis_BASIS_REQUEST {
				result.Observed += " The fault may be the redirect that leads here from " + s.inPlaceOf
			}
			results = append(results, result)
		}
		return results
	}
	r := ruling{own: decide(s.candidates), inherited: decide(inherited)}
	r.rendering = (rendering || s.rendered()) && find(all, rules.RenderIncomplete) == nil && find(all, rules.Prerendered) == nil
	markIntended(c.settings.Expect, s.URL, r.own)
	markIntended(c.settings.Expect, s.URL, r.inherited)
	return r
}

func withdrawn(c *pb.Candidate, among []*pb.Candidate) bool {
	return slices.ContainsFunc(rules.Lookup(c.Rule).Unless, func(other *rules.Rule) bool { return find(among, other) != nil })
}

// cleanAxes returns the axes on which a page's rendering is known to have no problem.
func (r ruling) cleanAxes() []finding.Axis {
	if !r.rendering {
		return nil
	}
	return slices.DeleteFunc([]finding.Axis{finding.Search, finding.AI}, func(axis finding.Axis) bool {
		return slices.ContainsFunc(slices.Concat(r.own, r.inherited), func(result rules.Result) bool {
			rule := rules.Lookup(result.Rule)
			return result.Status.IsProblem() && rule.Module() == rules.RenderOK.Module() && (rule.Axis() == axis || rule.Axis() == finding.Both)
		})
	})
}
