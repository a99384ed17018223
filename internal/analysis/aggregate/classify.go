package aggregate

import (
	"slices"
	"strings"

	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/fetchrules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/pagerules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/renderrules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/robotsrules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/sitemaprules"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/model/httpstatus"
	"github.com/crawlsight/crawlsight/internal/model/intent"
	"github.com/crawlsight/crawlsight/internal/model/urlscope"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// A pageClassifier decides each page's role on the site.
type pageClassifier struct {
	registry *rules.Registry
	evidence Evidence
	start    weburl.URL
	scope    urlscope.Scope
	// site is nil when pages are only being picked for samples.
	site *siteContext
	// overview is nil until readOverview has been called.
	overview   *overview
	hasSitemap bool
	listedRedirects
}

func newPageClassifier(registry *rules.Registry, evidence Evidence, start weburl.URL) (*pageClassifier, error) {
	// An unavailable sitemap counts too. Otherwise one night's outage would turn every tag page into a failure.
	isUnreachable := func(file *pb.StageResult) bool { return has(file.Candidates, sitemaprules.SitemapUnreachable) }
	c := &pageClassifier{
		registry:   registry,
		evidence:   evidence,
		start:      start,
		scope:      urlscope.New(evidence.Settings),
		hasSitemap: evidence.HasSitemapURLs || slices.ContainsFunc(evidence.Files, isUnreachable),
	}
	return c, c.followListedRedirects()
}

func (c *pageClassifier) isPrivate(url string) bool {
	if len(c.evidence.Settings.Policy) == 0 {
		return false
	}
	u, err := weburl.Parse(url)
	return err == nil && c.scope.IsPrivate(u)
}

// isRecheck reports whether a page was picked for its earlier failure, from more URLs than the run has fetched.
// Such pages would make their failures look more common than they are.
func (c *pageClassifier) isRecheck(page *classifiedPage) bool {
	isPicked := page.Discovered.GetPlannedFor() == pb.PlanReason_PLAN_REASON_FAILURE ||
		page.redirectedFrom != "" && c.ends[weburl.Hash(page.URL)].isRecheck
	return isPicked && len(c.evidence.Unfetched) > 0
}

// each reads and classifies every page once.
func (c *pageClassifier) each(visit func(*classifiedPage) error) error {
	return c.evidence.Pages(func(p *Page) error {
		page, err := c.classify(p)
		if err != nil {
			return err
		}
		return visit(page)
	})
}

func (c *pageClassifier) classify(p *Page) (*classifiedPage, error) {
	u, err := validateSubject(c.registry, p.URL, p.Candidates)
	if err != nil {
		return nil, err
	}
	p.Canonical = c.evidence.Links.canonicalOf(p)
	p.Usual = usualFor(p, u, c.evidence.History)
	page := &classifiedPage{Page: p, url: u, kind: kindOf(p), isHome: u.IsHome() && u.Host == c.start.Host}
	page.wanted, page.lastScores = p.Listed || page.isHome, c.lastScoresOf(p)
	chain, loops := c.chainOf(p)
	if !page.wanted {
		c.addRedirectSource(page, loops || c.tooLong(chain))
	}
	if c.overview != nil {
		c.overview.place(page)
	}
	page.segments = segmentsOf(c.evidence.Settings.Segments, page)
	if p.links == nil {
		p.links = c.evidence.Graph.Page(p.URL)
	}
	page.declared = intent.Policy(c.evidence.Settings.Policy).Of(u)
	if page.isPrivate() && !c.scope.IsPrivate(u) {
		page.declared = nil
	}
	if p.Listed || page.isHome {
		page.leadsTo = leadsTo(p, chain)
	}
	rule, cause := c.exclusion(p, u)
	switch {
	case page.isPrivate():
		page.wanted = false
		page.excluded = true
		if httpstatus.RequiresAuth(int(p.Status)) {
			page.kind = noPage
		}
	case cause != nil && !page.wanted:
		page.exclude(c.registry, rule, cause)
	default:
		c.include(page, chain, loops)
	}
	if c.site != nil {
		if len(chain) == 1 || loops || c.tooLong(chain) {
			chain = nil
		}
		c.site.applyAfterCrawlRules(page, chain, c.overview.peers)
	}
	return page, nil
}

// addRedirectSource makes an unlisted page wanted if a listed URL's redirects lead to it.
func (c *pageClassifier) addRedirectSource(page *classifiedPage, isEndless bool) {
	page.redirectedFrom, page.movedFrom = c.redirectedFrom(page.Page), c.ends[weburl.Hash(page.URL)].lastResult
	if isEndless || page.kind == noPage && httpstatus.IsError(int(page.Status)) {
		// A check of one URL is about the page at the end of its redirects.
		isRun := c.evidence.Unadmitted != nil
		page.inBrokenRedirect = isRun && page.redirectedFrom != ""
	} else if page.redirectedFrom == "" {
		page.redirectedFrom = c.evidence.EarlierRedirects[weburl.Hash(page.URL)]
	}
	page.wanted = page.redirectedFrom != ""
}

// exclusion returns the candidate, if any, that excludes a URL if it is found only through links.
// It also returns the rule that is then reported.
func (c *pageClassifier) exclusion(p *Page, u weburl.URL) (rule *rules.Rule, cause *pb.Candidate) {
	if cause := find(p.Candidates, robotsrules.BlocksGooglebot); cause != nil {
		return robotsrules.RobotsExcluded, cause
	}
	// Without a sitemap, noindex is known to be intended only on a login, and on a variant of another page
	// such as a WordPress reply link.
	if c.hasSitemap || isQueryVariant(p, u) || u.LooksLikeLogin() {
		return pagerules.IndexExcluded, find(p.Candidates, pagerules.Noindex)
	}
	return nil, nil
}

func isQueryVariant(p *Page, u weburl.URL) bool {
	return u.Query != "" && p.Canonical.URL != "" && strings.HasPrefix(p.URL, p.Canonical.URL)
}

// include chooses the candidates of a page that is not excluded.
func (c *pageClassifier) include(page *classifiedPage, chain []string, loops bool) {
	page.canSample = page.kind == htmlPage
	page.addApplicable(c.registry)
	if page.inBrokenRedirect {
		page.applicable = slices.DeleteFunc(page.applicable, func(candidate *pb.Candidate) bool {
			return candidate.Basis == pb.Basis_BASIS_REQUEST
		})
	}
	page.applicable = append(page.applicable, renderrules.Prerendering(c.registry, page.Probes, page.Rendered)...)
	switch {
	case page.inBrokenRedirect:
	case loops || c.tooLong(chain):
		page.applicable = append(page.applicable, fetchrules.EndlessRedirect(chain, loops))
	case len(chain) > 1:
		c.checkRedirectEnd(page, chain)
	}
	// With a finding of these rules, what Crawlsight got is not the page itself.
	for _, rule := range []*rules.Rule{fetchrules.Interstitial, fetchrules.LeavesSite, fetchrules.WrongContentType} {
		candidate := find(page.applicable, rule)
		if candidate == nil || !page.wanted || isSuppressed(c.registry, candidate, page.applicable) {
			continue
		}
		page.kind = unreadPage
		page.canSample = false
		page.applicable = slices.DeleteFunc(page.applicable, func(c *pb.Candidate) bool {
			return !page.judgedOn(c.Basis)
		})
	}
}

func (c *pageClassifier) checkRedirectEnd(page *classifiedPage, chain []string) {
	last := chain[len(chain)-1]
	_, isKnown := c.evidence.Links.contentAt(last)
	page.redirectEndUnknown, page.targetNotReached = !isKnown, c.missedDeadline(chain)
	if status := c.evidence.Links.statusAt(last); httpstatus.IsError(status) && (page.Listed || page.isHome) {
		page.applicable = append(page.applicable, fetchrules.RedirectToError(chain, status))
	}
	if !page.Listed {
		return
	}
	_, end, changesPath := endOf(chain)
	to := c.destinationOf(chain, end)
	if changesPath && c.redirectsTo[to.hash()] >= fetchrules.MinRedirectsToOnePage {
		page.applicable = append(page.applicable, fetchrules.RedirectToOnePage(chain, to.url, c.redirectsTo[to.hash()]))
	}
	if !c.scope.HasHost(end) {
		page.applicable = append(page.applicable, fetchrules.RedirectOffSite(end))
	}
}
