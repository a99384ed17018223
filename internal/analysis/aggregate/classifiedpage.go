package aggregate

import (
	"slices"

	"github.com/crawlsight/crawlsight/internal/analysis/inventory"
	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/fetchrules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/pagerules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/renderrules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/robotsrules"
	"github.com/crawlsight/crawlsight/internal/analysis/templates"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/model/httpstatus"
	"github.com/crawlsight/crawlsight/internal/model/intent"
	"github.com/crawlsight/crawlsight/internal/model/usagepolicy"
	"github.com/crawlsight/crawlsight/pkg/finding"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// What a URL can turn out to be.
const (
	htmlPage   = inventory.HTMLPage
	unreadPage = inventory.UnreadPage
	otherFile  = inventory.OtherFile
	noPage     = inventory.NoPage
)

func kindOf(p *Page) inventory.Response {
	switch {
	case p.IsHTML():
		return htmlPage
	case rules.Served(p.Outcome, p.Status):
		return otherFile
	case p.Outcome == pb.Outcome_OUTCOME_REDIRECTED:
		return noPage
	case p.Outcome == pb.Outcome_OUTCOME_FETCHED && !httpstatus.IsDenial(int(p.Status)):
		return noPage
	}
	return unreadPage
}

// A classifiedPage is a page with its role on the site, and the candidates that apply in that role.
type classifiedPage struct {
	*Page
	templates.Place
	url    weburl.URL
	kind   inventory.Response
	isHome bool
	// inNavigation means that the home page's menus link to the page, and it is not a login or the like.
	inNavigation bool
	// wanted means that the page is intended for indexing.
	wanted bool
	// redirectedFrom is the listed URL that redirects here, if only that redirect makes this page wanted.
	redirectedFrom string
	// movedFrom is the inventory.ResultID of that listed URL's last check, or 0.
	movedFrom uint64
	// inBrokenRedirect means that the page is only the error at which such redirects end, or a step in their loop.
	// The listed URL is reported in its place, since that has an earlier check and is in the inventory's samples.
	inBrokenRedirect bool
	// excluded means that the page is private, or found only through links and kept out of search on purpose.
	excluded bool
	// excludedBy is the candidate that keeps the page out of search. It is nil for a private page.
	excludedBy *pb.Candidate
	// placeholder is the candidate that says why the response is not the page itself, or nil.
	placeholder *pb.Candidate
	// canSample means that the page may be picked for a sample. It ignores what rendering finds,
	// or each page that rendering excluded would draw another into the sample.
	canSample bool
	// leadsTo is as inventory.Check.LeadsTo, for a listed URL or the home page.
	leadsTo uint64
	// redirectEndUnknown means that the page's redirects lead to a URL whose response is unknown.
	redirectEndUnknown bool
	// targetNotReached means that the run's deadline passed before the end of the page's redirects was fetched.
	targetNotReached bool
	// lastScores are those of the last run, if the page was indexable then.
	lastScores scorePair
	// declared is the entry of the site's policy that covers the page, or nil.
	declared *pb.Declaration
	usage    *usagepolicy.Reading
	segments []string
	// applicable holds the candidates that are reported, including the candidates that need the whole run.
	applicable []*pb.Candidate
	crawled    *rules.CrawledPage
}

func (p *classifiedPage) isPrivate() bool { return p.declared.GetIntent() == intent.Private }

// wasReached reports whether the run got to the page, and to the end of its redirects.
// In a sample, a redirect without its target would pass for a page without a fault.
func (p *classifiedPage) wasReached() bool {
	return p.Outcome != pb.Outcome_OUTCOME_NOT_REACHED && !p.targetNotReached
}

// isUnlinked reports whether the page was fetched only because the inventory knows it.
// A recheck may name a moved page, and that is no link to it either.
func (p *classifiedPage) isUnlinked() bool {
	source := p.Discovered.GetSource()
	isAsIfUnlisted := source == pb.Source_SOURCE_SITEMAP && !p.Listed
	wasMoved := source == pb.Source_SOURCE_LIST && inventory.Marks(p.History.GetMarks()).Has(inventory.Moved)
	return !p.wanted && (source == pb.Source_SOURCE_INVENTORY || isAsIfUnlisted || wasMoved)
}

// parts returns the page's template and its section of that template.
func (p *classifiedPage) parts() []part {
	return []part{{template: p.Template}, {p.Template, p.Section}}
}

// sourceOf returns the candidate that a result came from. It returns nil for a file, whose page is nil.
func (p *classifiedPage) sourceOf(r rules.Result) *pb.Candidate {
	if p == nil {
		return nil
	}
	return sourceAmong(p.applicable, r)
}

func sourceAmong(candidates []*pb.Candidate, r rules.Result) *pb.Candidate {
	for _, c := range candidates {
		if c.Rule == r.Rule && (c.Fingerprint == r.Cause || r.Cause == rules.OtherCauses) {
			return c
		}
	}
	return nil
}

// hasProblemFrom reports whether a render or a probe found a problem.
func (p *classifiedPage) hasProblemFrom(registry *rules.Registry, basis pb.Basis) bool {
	return slices.ContainsFunc(p.Candidates, func(c *pb.Candidate) bool {
		rule := registry.Lookup(c.Rule)
		return c.Basis == basis && !c.Unmeasured && !rule.Readiness && rule.Status.IsProblem()
	})
}

func (p *classifiedPage) hasFailure(registry *rules.Registry) bool {
	return slices.ContainsFunc(p.applicable, func(c *pb.Candidate) bool {
		rule := registry.Lookup(c.Rule)
		return !c.Unmeasured && !rule.Readiness && rule.GradeOf(c, finding.Page, p.wanted).Status == finding.Fail
	})
}

// replaceWith makes a candidate the page's finding, in place of those about content that is not the page's.
func (p *classifiedPage) replaceWith(registry *rules.Registry, placeholder *pb.Candidate) {
	p.kind, p.placeholder = noPage, placeholder
	if placeholder.Unmeasured {
		p.kind = unreadPage
	}
	p.applicable = slices.DeleteFunc(p.applicable, func(c *pb.Candidate) bool {
		// A noindex takes effect whatever else the response holds, and agent readiness is about what an agent gets.
		isNoindex := isAnyOf(c.Rule, pagerules.Noindex, pagerules.NotIndexable) && !isSampled(c.Basis)
		return !p.judgedOn(c.Basis) && !isNoindex && !registry.IsReadiness(c.Rule)
	})
	p.applicable = append(p.applicable, placeholder)
}

// judgedOn reports whether the rules of a basis count for the page.
func (p *classifiedPage) judgedOn(basis pb.Basis) bool {
	switch {
	case p.excluded:
		return false
	case basis == pb.Basis_BASIS_REQUEST:
		return true
	case isSampled(basis):
		return p.canSample && p.kind == htmlPage && p.pickedFor(basis)
	case p.kind == unreadPage:
		return basis == pb.Basis_BASIS_URL
	case p.kind == otherFile:
		return p.wanted
	}
	return p.kind == htmlPage
}

// pickedFor reports whether the page was picked for rendering or for probing.
func (p *classifiedPage) pickedFor(basis pb.Basis) bool {
	if basis == pb.Basis_BASIS_RENDER {
		return p.Render != pb.RenderOutcome_RENDER_OUTCOME_UNSPECIFIED
	}
	return len(p.Probes) > 0
}

// checkedFor reports whether the page was picked and gave a result.
func (p *classifiedPage) checkedFor(basis pb.Basis) bool {
	if basis == pb.Basis_BASIS_RENDER {
		return p.wasRendered()
	}
	return slices.ContainsFunc(p.Probes, isConclusive)
}

func (p *classifiedPage) wasRendered() bool {
	return p.Render == pb.RenderOutcome_RENDER_OUTCOME_SETTLED || p.Render == pb.RenderOutcome_RENDER_OUTCOME_UNSETTLED
}

func isConclusive(probe *pb.Probe) bool {
	switch probe.Outcome {
	case pb.ProbeOutcome_PROBE_OUTCOME_SAME,
		pb.ProbeOutcome_PROBE_OUTCOME_DIFFERENT,
		pb.ProbeOutcome_PROBE_OUTCOME_PRERENDERED,
		pb.ProbeOutcome_PROBE_OUTCOME_REFUSED:
		return true
	default:
		return false
	}
}

// exclude replaces the page's findings with one of the given rule, which quotes the cause.
func (p *classifiedPage) exclude(registry *rules.Registry, rule *rules.Rule, cause *pb.Candidate) {
	p.excluded = true
	p.excludedBy = cause
	p.canSample = p.kind == htmlPage && isSampled(cause.Basis)
	p.applicable = []*pb.Candidate{{
		Rule:        rule.ID,
		Fingerprint: cause.Fingerprint,
		Observed:    cause.Observed,
		Snippet:     cause.Snippet,
		Line:        cause.Line,
	}}
	for _, c := range p.Candidates {
		if registry.Lookup(c.Rule).EvenIfExcluded {
			p.applicable = append(p.applicable, c)
		}
	}
}

// addApplicable chooses among the stages' candidates, for a page that is not excluded.
func (p *classifiedPage) addApplicable(registry *rules.Registry) {
	for _, candidate := range p.Candidates {
		if p.applies(registry, candidate) {
			p.applicable = append(p.applicable, candidate)
		}
	}
}

// applies reports whether a stage's candidate is reported for a page that is not excluded.
func (p *classifiedPage) applies(registry *rules.Registry, c *pb.Candidate) bool {
	switch c.Rule {
	case robotsrules.BlocksGooglebot.ID:
		return true // even a redirect is useless to a crawler that may not fetch it
	case pagerules.NotIndexable.ID:
		if c != find(p.Candidates, pagerules.NotIndexable) {
			return false // two stages can give this candidate, and it counts once
		}
		return c.Line > 0 || p.judgedOn(c.Basis)
	case pagerules.Eligible.ID:
		isUnmeasured := func(other *pb.Candidate) bool { return other.Rule == c.Rule && other.Unmeasured }
		if !c.Unmeasured && slices.ContainsFunc(p.Candidates, isUnmeasured) {
			return false
		}
	case fetchrules.Interstitial.ID:
		return p.wanted
	case renderrules.NeedsRenderer.ID:
		if !isSampled(c.Basis) && p.pickedFor(pb.Basis_BASIS_RENDER) {
			return false // the render's result replaces the guess from the HTML
		}
	}
	return p.judgedOn(c.Basis) && !isSuppressed(registry, c, p.Candidates)
}
