package aggregate

import (
	"context"
	"slices"

	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/renderrules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/robotsrules"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// An issue identifies the candidates whose scope is decided together.
type issue struct {
	rule, fingerprint string
	unmeasured        bool
	check             checkKind
}

// A checkKind is a way of checking pages. Only a probe has an agent.
type checkKind struct {
	basis pb.Basis
	agent string
}

// everyURL stands for the rules that need no request, which judge the known URLs and not only the admitted ones.
var everyURL = checkKind{basis: pb.Basis_BASIS_URL, agent: "*"}

func issueOf(c *pb.Candidate) issue {
	return issue{c.Rule, c.Fingerprint, c.Unmeasured, checkKind{c.Basis, c.Agent}}
}

// partCounts counts pages, in total and by template and section.
type partCounts struct {
	pages  int
	byPart map[part]int
}

type pageCounts[K comparable] map[K]partCounts

// add counts a page in some of its parts. It counts toward the total with its template.
func (p pageCounts[K]) add(key K, parts ...part) { p.addMany(key, 1, parts) }

func (p pageCounts[K]) addMany(key K, pages int, parts []part) {
	counts := p[key]
	if counts.byPart == nil {
		counts.byPart = map[part]int{}
	}
	for _, part := range parts {
		counts.byPart[part] += pages
		if part.section == "" {
			counts.pages += pages
		}
	}
	p[key] = counts
}

// countAgents counts a page for each user agent whose probe was conclusive.
func countAgents(counts pageCounts[checkKind], page *classifiedPage, parts ...part) {
	for _, probe := range page.Probes {
		if isConclusive(probe) {
			counts.add(checkKind{pb.Basis_BASIS_PROBE, probe.Agent}, parts...)
		}
	}
}

// issueCounts is the result of the second pass over the pages.
type issueCounts struct {
	registry *rules.Registry
	settings *pb.Settings
	// siteHasSitemap is as in the Evidence.
	siteHasSitemap bool
	// pages counts the admitted URLs.
	pages int
	// affected counts the pages that have each issue, out of the judged pages.
	// Where a check is sampled, both count only each part's own sample.
	affected pageCounts[issue]
	judged   pageCounts[checkKind]
	// among replaces judged for the rules that select their own pages, which are in selective.
	among     pageCounts[*rules.Rule]
	selective []*rules.Rule
	// checked counts every page whose render or probe gave a result, whether it is in a sample or not.
	checked pageCounts[checkKind]
	// strata holds the pages that can be sampled, and population counts them.
	strata        strata
	population    int
	extrapolation extrapolation
	// siteWide holds the sampled issues that a single page has shown to affect the whole site.
	siteWide map[issue]bool
	// stoppedAgents holds the user agents that were blocked so often that their probes were stopped.
	stoppedAgents map[string]bool
	// origins holds the origins that have a judged page.
	origins         map[string]bool
	sawSignalHeader bool
	// failingTargets holds the weburl.Hash of each moved page that has a failure.
	failingTargets map[uint64]bool
	// extents caches extentOf.
	extents map[issue]extent
}

func newIssueCounts(registry *rules.Registry, settings *pb.Settings) *issueCounts {
	return &issueCounts{
		registry:      registry,
		settings:      settings,
		affected:      pageCounts[issue]{},
		judged:        pageCounts[checkKind]{},
		checked:       pageCounts[checkKind]{},
		among:         pageCounts[*rules.Rule]{},
		selective:     slices.DeleteFunc(registry.All(), func(r *rules.Rule) bool { return r.Among == nil }),
		strata:        strata{},
		extrapolation: extrapolation{renders: map[renderGroup]*sampleConsensus{}},
		siteWide:      map[issue]bool{},
		stoppedAgents: map[string]bool{},
		origins:       map[string]bool{},
		extents:       map[issue]extent{},
	}
}

func countIssues(ctx context.Context, pages *pageClassifier, unfetched []*urlGroup) (*issueCounts, error) {
	c := newIssueCounts(pages.registry, pages.evidence.Settings)
	c.siteHasSitemap, c.failingTargets = pages.evidence.SiteHasSitemap, map[uint64]bool{}
	for _, g := range unfetched {
		c.addKnown(g.page, g.Count)
	}
	err := pages.each(func(page *classifiedPage) error {
		c.pages++
		c.addKnown(page, 1)
		if !pages.isRecheck(page) {
			c.addFetched(page)
		}
		if page.redirectedFrom != "" && page.hasFailure(c.registry) {
			c.failingTargets[weburl.Hash(page.URL)] = true
		}
		c.addToSamples(page)
		pages.site.count(page)
		return ctx.Err()
	})
	// Only now is it known which pages are in each sample.
	templates, sections := c.strata.largestFirst()
	for _, p := range slices.Concat(templates, sections) {
		for _, entry := range c.strata[p].sample {
			if entry.page != nil {
				c.countPicked(entry.page, pb.Sampling_SAMPLING_SAMPLE, p)
			}
		}
	}
	return c, err
}

// judgedFor counts the pages that could have an issue.
func (c *issueCounts) judgedFor(key issue) partCounts {
	if rule := c.registry.Lookup(key.rule); rule.Among != nil {
		return c.among[rule]
	} else if rule == robotsrules.RobotsExcluded || key.check.basis == pb.Basis_BASIS_URL && NeedsNoRequest(rule) {
		return c.judged[everyURL]
	}
	return c.judged[key.check]
}

// scopeParts returns the parts that a page counts in: its template's, and its section with all its templates.
func scopeParts(page *classifiedPage) []part {
	if page.Section == "/" {
		return page.parts()
	}
	return append(page.parts(), part{section: page.Section})
}

// addKnown counts what needs no request, for some URLs that are like a page.
func (c *issueCounts) addKnown(page *classifiedPage, urls int) {
	parts := scopeParts(page)
	if page.judgedOn(pb.Basis_BASIS_URL) {
		c.judged.addMany(everyURL, urls, parts)
		c.origins[page.url.Origin()] = true
	}
	for _, candidate := range page.applicable {
		if needsNoRequest(c.registry, candidate) {
			c.affected.addMany(issueOf(candidate), urls, parts)
		}
	}
}

// addFetched counts what a page's response shows.
func (c *issueCounts) addFetched(page *classifiedPage) {
	parts := scopeParts(page)
	for _, rule := range c.selective {
		if page.crawled.Read && page.IsHTML() && rule.Among(page.crawled) {
			c.among.add(rule, parts...)
		}
	}
	for _, basis := range []pb.Basis{pb.Basis_BASIS_URL, pb.Basis_BASIS_REQUEST, pb.Basis_BASIS_CONTENT} {
		if page.judgedOn(basis) && !page.inBrokenRedirect {
			c.judged.add(checkKind{basis: basis}, parts...)
		}
	}
	for _, candidate := range page.applicable {
		if !isSampled(candidate.Basis) && !needsNoRequest(c.registry, candidate) {
			c.affected.add(c.scopeKey(candidate), parts...)
		}
	}
}

func (c *issueCounts) addToSamples(page *classifiedPage) {
	for _, candidate := range page.applicable {
		if isSampled(candidate.Basis) && candidate.SiteWide {
			c.siteWide[issueOf(candidate)] = true
			c.extrapolation.addProbed(candidate)
		}
	}
	if page.canSample {
		c.addToPopulation(page)
	}
	if len(page.ContentSignal) > 0 {
		c.sawSignalHeader = true
	}
}

func (c *issueCounts) addToPopulation(page *classifiedPage) {
	c.population++
	c.strata.add(page)
	parts := page.parts()
	c.countPicked(page, pb.Sampling_SAMPLING_ALL, parts...)
	countAgents(c.checked, page, parts...)
	for _, basis := range sampledBases {
		if page.checkedFor(basis) {
			c.checked.add(checkKind{basis: basis}, parts...)
		}
	}
	for _, probe := range page.Probes {
		if probe.Outcome == pb.ProbeOutcome_PROBE_OUTCOME_STOPPED {
			c.stoppedAgents[probe.Agent] = true
		}
	}
}

// countPicked counts a page's render and its probes, each only if the run's setting for it is the given sampling.
func (c *issueCounts) countPicked(page *classifiedPage, sampling pb.Sampling, parts ...part) {
	for _, basis := range sampledBases {
		if samplingOf(c.settings, basis) != sampling || !page.judgedOn(basis) {
			continue
		}
		var candidates []*pb.Candidate
		for _, candidate := range page.applicable {
			if candidate.Basis == basis {
				candidates = append(candidates, candidate)
				c.affected.add(issueOf(candidate), parts...)
				c.extrapolation.addProbed(candidate)
			}
		}
		c.judged.add(checkKind{basis: basis}, parts...)
		if basis == pb.Basis_BASIS_PROBE {
			countAgents(c.judged, page, parts...)
		} else if page.wasRendered() && !has(candidates, renderrules.RenderIncomplete) {
			c.extrapolation.addRendered(c.registry, page, candidates, parts)
		}
	}
}
