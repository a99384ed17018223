package judge

import (
	"slices"

	"github.com/crawlsight/crawlsight/internal/access"
	"github.com/crawlsight/crawlsight/internal/enum"
	"github.com/crawlsight/crawlsight/internal/profile"
	"github.com/crawlsight/crawlsight/internal/rules"
	"github.com/crawlsight/crawlsight/internal/weburl"
	"github.com/crawlsight/crawlsight/pkg/finding"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

var lenses = map[pb.Basis]profile.Lens{
	pb.Basis_BASIS_URL: profile.Robots, pb.Basis_BASIS_REQUEST: profile.Request, pb.Basis_BASIS_CONTENT: profile.Content,
	pb.Basis_BASIS_RENDER: profile.Render, pb.Basis_BASIS_PROBE: profile.Probe,
}

func markOf(r rules.Result) (mark profile.Mark, kept bool) {
	mark = profile.Mark{Rule: r.Rule, Cause: r.Cause, Grade: r.Grade, Scope: r.Scope, Intended: r.Intended != "", Lens: profile.File}
	return mark, r.Status != finding.Pass || r.Severity <= 1
}

func fileProfile(v Verdict) profile.Profile {
	p := profile.Profile{Subject: v.Kind}
	unread := func(r rules.Result) bool {
		return r.Rule == rules.RobotsUnreachable.ID || r.Rule == rules.SitemapUnreachable.ID
	}
	// A sitemap without any result is a usual path at which there is none.
	if !slices.ContainsFunc(v.Results, unread) && (v.Kind == rules.RobotsSubject || len(v.Results) > 0) {
		p.Seen = []profile.Lens{profile.File}
	}
	for _, r := range v.Results {
		if mark, kept := markOf(r); kept {
			p.Marks = append(p.Marks, mark)
		}
	}
	return p
}

func pageProfile(s *standing, start weburl.URL, results []rules.Result) profile.Profile {
	p := profile.Profile{
		Subject: rules.PageSubject, Origin: s.url.Origin(), Outcome: enum.Outcomes.Name(s.Outcome),
		Listed: s.Listed, Start: s.home || s.url == start, Wanted: s.wanted, Excluded: s.excluded, Counted: s.judgedOn(pb.Basis_BASIS_URL),
	}
	for _, a := range s.Access {
		p.Access = append(p.Access, profile.Verdict{Crawlers: a.Crawlers, Allowed: a.Allowed, Certain: a.Certain, Via: a.Via, Line: a.Line, Rule: a.Rule})
	}
	p.Seen = lensesOf(*s, p.Verdict(access.Googlebot).Certain)
	for _, probe := range s.Probes {
		if probe.Outcome == pb.ProbeOutcome_PROBE_OUTCOME_REFUSED {
			p.Refused = append(p.Refused, probe.Agent)
		}
	}
	for _, r := range results {
		mark, kept := markOf(r)
		if !kept {
			continue
		}
		from := s.excludedBy
		if from == nil {
			from = s.candidates[slices.IndexFunc(s.candidates, func(c *pb.Candidate) bool { return c.Rule == r.Rule && c.Fingerprint == r.Cause })]
		}
		if mark.Lens, mark.Agent, mark.ByRobots = lenses[from.Basis], from.Agent, r.Line > 0; from.Agent != "" {
			mark.Lens = profile.As(from.Agent)
		} else if r.Rule == rules.RedirectLoop.ID || r.Rule == rules.Funnelled.ID {
			mark.Lens = profile.Chain
		}
		p.Marks = append(p.Marks, mark)
	}
	return p
}

// lensesOf says what was seen of a page, even if it is excluded and so not judged by that.
func lensesOf(s standing, robotsKnown bool) (seen []profile.Lens) {
	s.excluded = false
	add := func(lens profile.Lens, saw bool) {
		if saw {
			seen = append(seen, lens)
		}
	}
	add(profile.Robots, robotsKnown && s.judgedOn(pb.Basis_BASIS_URL) && s.Outcome != pb.Outcome_OUTCOME_NOT_REACHED)
	add(profile.Request, s.kind != unreadPage)
	add(profile.Chain, s.kind != unreadPage && !s.dangles)
	add(profile.Content, s.judgedOn(pb.Basis_BASIS_CONTENT))
	add(profile.Render, s.judgedOn(pb.Basis_BASIS_RENDER) && s.rendered() && find(s.Candidates, rules.RenderIncomplete) == nil)
	if s.judgedOn(pb.Basis_BASIS_PROBE) {
		add(profile.Probe, s.checkedFor(pb.Basis_BASIS_PROBE) && find(s.Candidates, rules.NotProbed) == nil)
		for _, probe := range s.Probes {
			add(profile.As(probe.Agent), hasVerdict(probe))
		}
	}
	return seen
}
