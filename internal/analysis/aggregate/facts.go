package aggregate

import (
	"slices"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/inventory"
	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/pagerules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/renderrules"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/model/crawlresult"
	"github.com/crawlsight/crawlsight/internal/model/robotspolicy"
	"github.com/crawlsight/crawlsight/pkg/bots"
	"github.com/crawlsight/crawlsight/pkg/directive"
	"github.com/crawlsight/crawlsight/pkg/pagefacts"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// wholeTextShare is the share of the main text from which data-nosnippet amounts to nosnippet.
const wholeTextShare = 0.9

// A factList collects the facts of one check.
type factList []inventory.Fact

// add adds a fact about one crawler, or about all if the token is empty.
func (l *factList) add(kind inventory.FactKind, part inventory.Parts, token string) {
	at := slices.IndexFunc(*l, func(f inventory.Fact) bool { return f.Kind == kind && f.Part == part })
	if at < 0 {
		at = len(*l)
		*l = append(*l, inventory.Fact{Kind: kind, Part: part})
	}
	if f := &(*l)[at]; token != "" && !slices.Contains(f.Crawlers, token) {
		f.Crawlers = append(slices.Clip(f.Crawlers), token)
	}
}

// addEffect leaves out what the fetch has seen too. A render or a probe is kept longer than a fetch,
// and would keep such a directive after its removal.
func (l *factList) addEffect(e directive.Effect, part inventory.Parts, token string) {
	add := func(kind inventory.FactKind) {
		isFetched := func(f inventory.Fact) bool { return f.Kind == kind && f.Part == inventory.Fetch && f.AppliesTo(token) }
		if !slices.ContainsFunc(*l, isFetched) {
			l.add(kind, part, token)
		}
	}
	switch {
	case e.SnippetBan() != nil:
		add(inventory.Nosnippet)
	case e.MaxSnippet != nil && e.SnippetChars < pagerules.MinUsefulSnippetChars:
		add(inventory.ShortSnippet)
	}
	if e.Noindex != nil {
		add(inventory.Noindex)
	}
}

func (l *factList) addDirectives(sources []directive.Source, at time.Time, part inventory.Parts) {
	for _, e := range bots.Engines() {
		if len(sources) > 0 && (part != inventory.Render || e.RunsScripts) {
			l.addEffect(robotspolicy.EffectOn(e.Token, sources, at), part, e.Token)
		}
	}
}

func (l *factList) addNosnippetAttribute(facts *pb.PageFacts) {
	if facts.GetNosnippetGoogle().GetTextShare() >= wholeTextShare {
		l.add(inventory.Nosnippet, inventory.Fetch, robotspolicy.Googlebot)
	}
	if facts.GetNosnippetBing().GetTextShare() >= wholeTextShare {
		l.add(inventory.Nosnippet, inventory.Fetch, robotspolicy.Bingbot)
	}
}

func (l *factList) addProbe(p *pb.Probe) {
	if !isConclusive(p) {
		return
	}
	l.add(inventory.Probed, inventory.Probe, p.Agent)
	switch {
	case p.Outcome == pb.ProbeOutcome_PROBE_OUTCOME_PRERENDERED:
		l.add(inventory.Prerendered, inventory.Probe, p.Agent)
	case p.Outcome != pb.ProbeOutcome_PROBE_OUTCOME_DIFFERENT:
		return
	case p.Status >= 400:
		l.add(inventory.NoPageForAgent, inventory.Probe, p.Agent)
	}
	for _, d := range p.Directives {
		l.addEffect(directive.For([]directive.Source{{Value: d}}, time.Time{}), inventory.Probe, p.Agent)
	}
}

// A factFinder works out the facts of a run's pages.
type factFinder struct {
	counts *issueCounts
	// Neighbours mostly have the same directives, which are slow to read for every engine.
	lastSources []directive.Source
	lastFacts   factList
}

func (f *factFinder) factsOf(page *classifiedPage) []inventory.Fact {
	var facts factList
	fetchedAt := page.FetchedAt.AsTime()
	if rules.Served(page.Outcome, page.Status) {
		if sources := crawlresult.Directives(page.PageFetched); !slices.Equal(sources, f.lastSources) {
			f.lastSources, f.lastFacts = sources, nil
			f.lastFacts.addDirectives(sources, fetchedAt, inventory.Fetch)
		}
		facts = slices.Clone(f.lastFacts)
	}
	facts.add(inventory.Recorded, inventory.Fetch, "")
	if crawlresult.RedirectTarget(page.PageFetched) != "" {
		facts.add(inventory.Redirects, inventory.Fetch, "")
	}
	if hasOtherCanonical(page) {
		facts.add(inventory.OtherCanonical, inventory.Fetch, "")
	}
	if page.kind != htmlPage {
		return facts
	}
	facts.addNosnippetAttribute(page.Facts)
	if pagefacts.LooksLikeShell(page.Facts) {
		facts.add(inventory.LooksLikeShell, inventory.Fetch, "")
	}
	if page.wasRendered() && !has(page.Candidates, renderrules.RenderIncomplete) {
		facts.add(inventory.Rendered, inventory.Render, "")
	}
	if page.Rendered != nil {
		facts.addDirectives(crawlresult.Directives(&pb.PageFetched{Facts: page.Rendered}), fetchedAt, inventory.Render)
	}
	for _, probe := range page.Probes {
		facts.addProbe(probe)
	}
	for _, agent := range f.counts.settings.ProbeAgents {
		if f.counts.checked[checkKind{pb.Basis_BASIS_PROBE, agent}].byPart[part{template: page.Template}] > 0 {
			facts.add(inventory.ProbedAlike, inventory.Probe, agent)
		}
	}
	return facts
}

// hasOtherCanonical leaves out a canonical URL that redirects back to the page, since that leaves no other to index.
func hasOtherCanonical(page *classifiedPage) bool {
	if page.Canonical.URL == "" || page.Canonical.RedirectTo == page.URL {
		return false
	}
	target, err := weburl.Parse(page.Canonical.URL)
	return err == nil && !pagerules.IsStagingCopyOf(page.crawled, target)
}
