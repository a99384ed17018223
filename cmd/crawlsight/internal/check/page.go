// Package check checks one page or one robots.txt in process, without a broker or a database.
// It calls the services' one-page functions and scores their results as an audit does.
package check

import (
	"context"
	"slices"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/aggregate"
	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/gather/crawl"
	"github.com/crawlsight/crawlsight/internal/gather/ratelimit"
	"github.com/crawlsight/crawlsight/internal/model/crawlresult"
	"github.com/crawlsight/crawlsight/internal/model/runconfig"
	"github.com/crawlsight/crawlsight/internal/model/urlscope"
	"github.com/crawlsight/crawlsight/pkg/finding"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
	"github.com/crawlsight/crawlsight/services/fetcher"
	"github.com/crawlsight/crawlsight/services/renderer"
	"github.com/crawlsight/crawlsight/services/uadiff"
)

// Deps is what checking a page needs.
type Deps struct {
	Rules   *rules.Registry
	Limiter *ratelimit.Limiter
	Browser *renderer.Browser
	// Status shows the user which step is in progress.
	Status func(format string, args ...any)
}

// pageCheck is one check in progress.
type pageCheck struct {
	Deps
	settings  *pb.Settings
	startedAt time.Time
	preflight *crawl.Preflight
	results   aggregate.Collector
	report    report.PageCheck
}

// Page checks a URL, following its redirects.
func Page(ctx context.Context, deps Deps, settings *pb.Settings, target weburl.Typed) (*report.PageCheck, error) {
	c := &pageCheck{
		Deps:      deps,
		settings:  settings,
		startedAt: time.Now(),
		preflight: crawl.NewPreflight(settings, deps.Limiter),
		report:    report.PageCheck{Redirects: []string{}, Probes: []report.PageProbe{}},
	}
	ctx, cancel := c.preflight.WithDeadline(ctx, c.startedAt)
	defer cancel()
	if err := c.run(ctx, target); err != nil {
		return nil, c.preflight.Explain(ctx, err)
	}
	return &c.report, nil
}

func (c *pageCheck) run(ctx context.Context, target weburl.Typed) error {
	c.Status("Contacting %s", target.Host)
	named, err := c.preflight.ResolveScheme(ctx, target)
	if err != nil {
		return err
	}
	u, page, err := c.followRedirects(ctx, named)
	if err != nil {
		return err
	}
	c.settings.StartUrl = u.String()
	crawler := c.preflight.Crawler(u)
	defer crawler.Close()
	if page.Facts != nil && !urlscope.New(c.settings).IsPrivate(u) {
		if err := c.renderAndProbe(ctx, crawler, u); err != nil {
			return err
		}
	}
	if err := c.runSiteChecks(ctx, crawler, page); err != nil {
		return err
	}
	c.report.Citability = assessCitability(page.Passages)
	return c.score(ctx)
}

// followRedirects fetches a URL and each URL that it redirects to, and returns the last.
func (c *pageCheck) followRedirects(ctx context.Context, u weburl.URL) (weburl.URL, *pb.PageFetched, error) {
	for {
		crawler := c.preflight.Crawler(u)
		found := &pb.UrlDiscovered{Url: u.String(), Source: pb.Source_SOURCE_START}
		visit, err := fetcher.FetchOne(ctx, crawler, c.preflight.Policy, found)
		crawler.Close()
		if err != nil {
			return u, nil, err
		}
		policy, err := c.preflight.Policy(ctx, u)
		if err != nil {
			return u, nil, err
		}
		eligibility := c.Rules.Eligibility(u, visit.Page)
		c.results.Add(eligibility, c.Rules.Access(u, visit.Page, policy))
		next, shouldFollow := c.redirectOf(visit.Page)
		if !shouldFollow {
			c.results.Add(c.Rules.RobotsFile(policy))
			describeResponse(&c.report, eligibility, policy.Verdicts(u))
			return u, visit.Page, nil
		}
		c.report.Redirects = append(c.report.Redirects, u.String())
		u = next
	}
}

func (c *pageCheck) redirectOf(page *pb.PageFetched) (target weburl.URL, shouldFollow bool) {
	visited := c.report.Redirects
	location := crawlresult.RedirectTarget(page)
	target, err := weburl.Parse(location)
	if location == "" || err != nil || len(visited) == int(c.settings.Limits.Redirects) {
		return target, false
	}
	loops := location == page.Discovered.Url || slices.Contains(visited, location)
	_, isInterstitial := crawlresult.Interstitial(page)
	return target, !loops && !isInterstitial && !target.TooLong()
}

// renderAndProbe renders the page and then probes it, as an audit would.
func (c *pageCheck) renderAndProbe(ctx context.Context, crawler *crawl.Crawler, u weburl.URL) error {
	policies := serialized(c.preflight.Policy)
	policy, err := policies(ctx, u)
	if err != nil {
		return err
	}
	if runconfig.IsOn(c.settings.Render) {
		c.Status("Rendering %s", u)
		rendered, err := renderer.RenderOne(ctx, crawler, policies, c.Browser, u)
		if err != nil {
			return err
		}
		result := c.Rules.Render(u, rendered, policy)
		c.results.Add(result)
		c.report.Render = describeRender(result)
	}
	if runconfig.IsOn(c.settings.UaDiff) {
		c.Status("Requesting the page with other crawlers' user agents, honouring any Retry-After")
		probes, err := uadiff.ProbeOne(ctx, crawler, policies, u, &pb.ProbeTallies{})
		if err != nil {
			return err
		}
		c.results.Add(c.Rules.Probes(u, probes, policy.Bots))
		for _, probe := range probes {
			c.report.Probes = append(c.report.Probes, describeProbe(probe))
		}
	}
	return nil
}

func (c *pageCheck) score(ctx context.Context) error {
	c.report.CrawlerTable = c.settings.CrawlerTableVersion
	c.report.Findings = []finding.Finding{}
	flags := rules.Flags(c.settings)
	evidence := c.results.Evidence(c.settings, c.startedAt)
	var page aggregate.PageResult
	site, err := aggregate.Site(ctx, c.Rules, evidence, func(r aggregate.PageResult) error {
		if r.Kind == rules.PageSubject && r.Address == c.report.URL {
			page = r
		}
		if r.Kind == rules.SiteSubject && !c.settings.Discovery {
			return nil
		}
		return addFindings(c.Rules, &c.report.RobotsCheck, r.Subject, c.settings.StartUrl, r.Results, flags)
	})
	if err != nil {
		return err
	}
	c.report.Answers = aggregate.PageAnswers(c.Rules, evidence, site, page)
	c.report.Usage = site.Usage
	c.report.Platforms = site.Platforms
	if c.settings.Discovery {
		c.report.Readiness = site.Readiness
	}
	return nil
}
