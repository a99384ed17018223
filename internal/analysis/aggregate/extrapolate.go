package aggregate

import (
	"slices"

	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/renderrules"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// minAgreeingPages is how many rendered pages must agree before their result is applied to similar pages.
const minAgreeingPages = 3

// A renderGroup identifies the pages that can be expected to render alike.
type renderGroup struct {
	part
	mayNeedScripts bool
}

// A sampleConsensus counts what the rendered pages of a renderGroup have in common.
type sampleConsensus struct {
	pages int
	// examples holds one candidate of each rule.
	examples []*pb.Candidate
	// pagesWith counts the pages that have a rule's finding, or a more severe form of it.
	pagesWith map[*rules.Rule]int
}

// shared returns the candidates that every page has, and whether the pages have the same rendering problems.
func (s *sampleConsensus) shared(registry *rules.Registry) (candidates []*pb.Candidate, alike bool) {
	alike = true
	for _, c := range s.examples {
		if rule := registry.Lookup(c.Rule); s.pagesWith[rule] == s.pages {
			candidates = append(candidates, c)
		} else if isRenderRule(rule) {
			alike = false
		}
	}
	return candidates, alike
}

func isRenderRule(rule *rules.Rule) bool { return rule.Module() == renderrules.RenderOK.Module() }

// An extrapolation holds what the samples imply for the pages that were not picked.
// It changes their scores and suppresses their passes, but is never reported as their finding.
type extrapolation struct {
	renders map[renderGroup]*sampleConsensus
	// probed holds one candidate for each issue that the probes found.
	probed []*pb.Candidate
}

func (e *extrapolation) addRendered(
	registry *rules.Registry, page *classifiedPage, candidates []*pb.Candidate, parts []part,
) {
	for _, p := range parts {
		group := renderGroup{p, page.mayNeedScripts}
		if e.renders[group] == nil {
			e.renders[group] = &sampleConsensus{pagesWith: map[*rules.Rule]int{}}
		}
		e.renders[group].add(registry, candidates)
	}
}

// consensusFor returns the rendered pages of a page's section, or else of its template, if there are enough.
func (e *extrapolation) consensusFor(page *classifiedPage) *sampleConsensus {
	for _, p := range slices.Backward(page.parts()) {
		if s := e.renders[renderGroup{p, page.mayNeedScripts}]; s != nil && s.pages >= minAgreeingPages {
			return s
		}
	}
	return nil
}

func (s *sampleConsensus) add(registry *rules.Registry, candidates []*pb.Candidate) {
	found := map[*rules.Rule]bool{}
	for _, c := range candidates {
		rule := registry.Lookup(c.Rule)
		found[rule] = true
		found[rule.Milder] = true
		if !has(s.examples, rule) {
			s.examples = append(s.examples, c)
		}
	}
	for rule := range found {
		s.pagesWith[rule]++
	}
	s.pages++
}

func (e *extrapolation) addProbed(c *pb.Candidate) {
	if c.Basis != pb.Basis_BASIS_PROBE || c.Unmeasured {
		return
	}
	if !slices.ContainsFunc(e.probed, func(other *pb.Candidate) bool { return issueOf(other) == issueOf(c) }) {
		e.probed = append(e.probed, c)
	}
}

// inherited returns the candidates that a page takes from the samples, and whether they show how it renders.
func (c *issueCounts) inherited(page *classifiedPage) (candidates []*pb.Candidate, renderKnown bool) {
	if !page.canSample || page.excluded || page.kind != htmlPage {
		return nil, false
	}
	if consensus := c.extrapolation.consensusFor(page); consensus != nil && !page.pickedFor(pb.Basis_BASIS_RENDER) {
		candidates, renderKnown = consensus.shared(c.registry)
	}
	for _, candidate := range c.extrapolation.probed {
		wasStopped := slices.ContainsFunc(page.Probes, func(p *pb.Probe) bool {
			return p.Agent == candidate.Agent && p.Outcome == pb.ProbeOutcome_PROBE_OUTCOME_STOPPED
		})
		if page.pickedFor(pb.Basis_BASIS_PROBE) && !wasStopped {
			continue
		}
		key, section := issueOf(candidate), part{page.Template, page.Section}
		isSectionClean := c.judged[key.check].byPart[section] > 0 && c.affected[key].byPart[section] == 0
		if _, isFilled := c.partFilledBy(candidate, page); isFilled && !isSectionClean || c.extentOf(key).site {
			candidates = append(candidates, candidate)
		}
	}
	return candidates, renderKnown
}
