package aggregate

import (
	"net/http"
	"slices"
	"strings"

	"github.com/crawlsight/crawlsight/internal/analysis/inventory"
	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/fetchrules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/renderrules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/robotsrules"
	"github.com/crawlsight/crawlsight/pkg/finding"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// deadEndRules lists the rules whose finding means that a URL serves nothing.
var deadEndRules = []*rules.Rule{
	fetchrules.NotFound,
	fetchrules.NoContent,
	fetchrules.ServerError,
	fetchrules.WrongContentType,
	fetchrules.RedirectLoop,
	fetchrules.BrokenRedirect,
	fetchrules.RedirectsToOnePage,
}

// IsDeadEnd reports whether a rule's finding means that a URL serves nothing.
func IsDeadEnd(registry *rules.Registry, id string) bool {
	return isAnyOf(id, deadEndRules...) || registry.IsPlaceholder(id)
}

// verdictOf sums up what a page's scores depend on. It leaves out agent readiness.
func verdictOf(registry *rules.Registry, page *classifiedPage, findings pageFindings) inventory.Verdict {
	v := inventory.Verdict{Response: page.kind, Wanted: page.wanted, Excluded: page.excluded}
	if deadEnd := deadEndOf(registry, page, findings.own); deadEnd != nil {
		v.DeadEnd, v.IsOutage = deadEnd.Rule, deadEnd.Scope != finding.Page
	}
	v.Unread = !page.excluded && !page.inBrokenRedirect && v.DeadEnd == "" && isUnread(page, findings.own)
	v.Findings = make([]inventory.Finding, 0, len(findings.own)+len(findings.inherited)+2)
	add := func(results []rules.Result, sources []*pb.Candidate, inferred bool) {
		for _, r := range results {
			rule := registry.Lookup(r.Rule)
			if rule.Readiness {
				continue
			}
			source := sourceAmong(sources, r)
			f := inventory.Finding{
				Rule:       r.Rule,
				Cause:      r.Cause,
				Grade:      r.Grade,
				Axis:       rule.Axis(),
				Confidence: r.Confidence,
				Intended:   r.Intended,
				Part:       partOf(registry, source),
				Agent:      source.GetAgent(),
				Inferred:   inferred,
			}
			if isScoredPass(r) {
				f.Cause = ""
			}
			v.Findings = append(v.Findings, f)
		}
	}
	add(findings.own, page.applicable, false)
	add(findings.inherited, findings.inheritedFrom, true)
	// A score that rendering is known not to harm gets a pass.
	for _, axis := range findings.rendersWellOn(registry) {
		pass := renderrules.RenderOK
		v.Findings = append(v.Findings, inventory.Finding{
			Rule: pass.ID, Grade: pass.Grade, Axis: axis, Confidence: pass.Confidence, Part: inventory.Render, Inferred: true,
		})
	}
	return v
}

func partOf(registry *rules.Registry, source *pb.Candidate) inventory.Parts {
	switch {
	case source.GetBasis() == pb.Basis_BASIS_RENDER:
		return inventory.Render
	case source.GetBasis() == pb.Basis_BASIS_PROBE:
		return inventory.Probe
	case source != nil && needsNoRequest(registry, source):
		return 0
	}
	return inventory.Fetch
}

// deadEndOf returns the result that says that a URL which should serve a page does not, or nil.
func deadEndOf(registry *rules.Registry, page *classifiedPage, results []rules.Result) *rules.Result {
	for i, r := range results {
		if !IsDeadEnd(registry, r.Rule) || !r.Status.IsProblem() || r.Intended != "" {
			continue
		}
		asBrokenLink := registry.Lookup(r.Rule).LinkedOnly
		if page.wanted || asBrokenLink.Status != "" && r.Grade != asBrokenLink {
			return &results[i]
		}
	}
	return nil
}

// isUnread reports whether Crawlsight was not served a page that may exist, and the owner has not said that
// this is intended.
func isUnread(page *classifiedPage, results []rules.Result) bool {
	isIntended := slices.ContainsFunc(results, func(r rules.Result) bool {
		return preventsReading(r.Rule) && r.Intended != ""
	})
	return !isIntended && (page.kind == unreadPage || page.Status >= http.StatusInternalServerError)
}

func preventsReading(rule string) bool {
	return strings.HasPrefix(rule, "M1.fetch.") || strings.HasPrefix(rule, "M1.content.") ||
		rule == robotsrules.BlocksGooglebot.ID
}
