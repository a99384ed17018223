// Package memaudit audits a small site in one goroutine, with neither broker nor database, for tests.
//
// It calls the same functions as the services, in the order in which the scorer has them run.
// Only the queues and the store's joins are its own.
package memaudit

import (
	"context"
	"net/http"
	"sync"
	"testing"
	"time"

	"go.uber.org/zap"

	"github.com/crawlsight/crawlsight/internal/analysis/aggregate"
	"github.com/crawlsight/crawlsight/internal/analysis/gsc"
	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/bus/frontier"
	"github.com/crawlsight/crawlsight/internal/gather/crawl"
	"github.com/crawlsight/crawlsight/internal/gather/ratelimit"
	"github.com/crawlsight/crawlsight/internal/model/linkblock"
	"github.com/crawlsight/crawlsight/internal/model/robotspolicy"
	"github.com/crawlsight/crawlsight/internal/model/runconfig"
	"github.com/crawlsight/crawlsight/pkg/finding"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
	"github.com/crawlsight/crawlsight/services/discovery"
	"github.com/crawlsight/crawlsight/services/fetcher"
	"github.com/crawlsight/crawlsight/services/robots"
	"github.com/crawlsight/crawlsight/services/uadiff"
)

// Options describes an audit.
type Options struct {
	Rules    *rules.Registry
	Settings *pb.Settings
	// Render is needed only if the settings turn rendering on.
	Render      func(context.Context, *crawl.Crawler, crawl.Policies, weburl.URL) (*pb.PageRendered, error)
	Impressions *gsc.Export
	// History holds what earlier runs passed on. Run adds to it, unless it is nil.
	History History
}

// A History holds the history of each page by its URL, and the site's by its start URL and a space.
type History map[string]*pb.StageResult

// A Result is a scored audit.
type Result struct {
	// Report lacks the run, and the coverage of URLs that were not admitted.
	Report *report.Report
	// Pages holds the result for each page and file, and Findings the same as findings.
	Pages    []aggregate.PageResult
	Findings []finding.Finding
	// Emitted is what the services would have published to findings.emitted.
	Emitted *pb.FindingsEmitted
}

type audit struct {
	Options
	t         testing.TB
	ctx       context.Context
	startedAt time.Time
	crawler   *crawl.Crawler
	frontier  *frontier.Frontier
	sitemaps  robots.SitemapReader
	queue     queue
	// fetched and sitemapsRead count how much of the queue has been done.
	fetched, sitemapsRead int
	crawlIsOver           bool

	mu       sync.Mutex
	policies map[string]*robotspolicy.Policy
}

// Run audits the site at the settings' NamedUrl. It fails the test if the audit cannot be completed.
func Run(t testing.TB, options Options) Result {
	t.Helper()
	settings, limiter := options.Settings, ratelimit.New(&ratelimit.Local{})
	a := &audit{
		Options:   options,
		t:         t,
		ctx:       t.Context(),
		startedAt: time.Now(),
		queue:     queue{pageBudget: int(settings.Limits.Pages), variants: map[string]int{}},
		policies:  map[string]*robotspolicy.Policy{},
	}
	a.must(crawl.NewPreflight(settings, limiter).ResolveStartURL(a.ctx, a.parse(settings.NamedUrl)))
	a.crawler = crawl.New(settings, limiter)
	defer a.crawler.Close()
	a.frontier = frontier.New(settings, &a.queue)
	a.sitemaps = robots.SitemapReader{
		Rules: a.Rules, Crawler: a.crawler, Policies: a.policy, Queue: &a.queue, Log: zap.NewNop(),
	}

	for key, history := range a.History {
		if history.Stage == pb.Stage_STAGE_HISTORY || key == settings.StartUrl+" " {
			a.queue.collector.Add(history)
		}
	}
	a.crawl()
	a.crawlIsOver = true
	a.render()
	a.must(aggregate.Checks(a.evidence(), a.check))
	a.probe()
	if request := aggregate.DiscoveryRequest(settings, a.paidURLs()); request != nil {
		a.must(a.check(request))
	}
	return a.score()
}

func (a *audit) must(err error) {
	a.t.Helper()
	if err != nil {
		a.t.Fatal(err)
	}
}

func (a *audit) parse(address string) weburl.URL {
	u, err := weburl.Parse(address)
	a.must(err)
	return u
}

// policy reads each origin's robots.txt once, and queues its sitemaps.
func (a *audit) policy(ctx context.Context, u weburl.URL) (*robotspolicy.Policy, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if policy := a.policies[u.Origin()]; policy != nil {
		return policy, nil
	}
	origin := u.WithPath("/")
	snapshot, err := a.crawler.Robots(ctx, origin)
	if err != nil {
		return nil, err
	}
	policy := robotspolicy.NewPolicy(snapshot, robotspolicy.Crawlers(a.Settings))
	a.policies[u.Origin()] = policy
	if a.crawlIsOver || !a.crawler.HasHost(origin) {
		return policy, nil
	}
	a.queue.add(a.Rules.RobotsFile(policy))
	return policy, a.sitemaps.Find(ctx, origin, policy)
}

func (a *audit) policyOf(u weburl.URL) *robotspolicy.Policy {
	policy, err := a.policy(a.ctx, u)
	a.must(err)
	return policy
}

func (a *audit) admit(links []frontier.Link) { a.must(a.frontier.Admit(a.ctx, links)) }

func (a *audit) admitFrom(page *pb.PageFetched, links []frontier.Link) {
	a.must(a.frontier.AdmitFrom(a.ctx, page, links, func() error {
		defer func() { page.Skipped = nil }()
		return a.queue.PublishSkipped(a.ctx, page.Skipped)
	}))
}

func (a *audit) crawl() {
	a.admit(frontier.Seeds(a.Settings, nil))
	a.policyOf(a.crawler.Start())
	a.drain()

	a.queue.pageBudget = 0
	for _, found := range a.queue.overBudget() {
		if found.Source == pb.Source_SOURCE_REDIRECT {
			link := frontier.Link{URL: a.parse(found.Url), Source: found.Source, Hops: found.Hops, PastBudget: true}
			a.admit([]frontier.Link{link})
		}
	}
	a.drain()
}

// drain works through the queue. As in a real run, sitemaps come before the pages that links lead to.
func (a *audit) drain() {
	for {
		switch {
		case a.sitemapsRead < len(a.queue.sitemaps):
			a.readSitemap(a.queue.sitemaps[a.sitemapsRead])
			a.sitemapsRead++
		case a.fetched < len(a.queue.urls):
			a.fetch(a.queue.urls[a.fetched])
			a.fetched++
		default:
			return
		}
	}
}

func (a *audit) readSitemap(sitemap *pb.SitemapDiscovered) {
	before := len(a.queue.entries)
	a.must(a.sitemaps.Read(a.ctx, sitemap))
	var links []frontier.Link
	for _, entry := range a.queue.entries[before:] {
		if entry.Skip == pb.SkipReason_SKIP_REASON_UNSPECIFIED {
			link := frontier.Link{URL: a.parse(entry.Url), Source: pb.Source_SOURCE_SITEMAP, Referrer: entry.Sitemap}
			links = append(links, link)
		}
	}
	for _, found := range a.queue.overBudget() {
		if found.Referrer == sitemap.Url {
			links = append(links, frontier.Link{URL: a.parse(found.Url), Source: found.Source, Referrer: found.Referrer})
		}
	}
	a.admit(links)
}

func (a *audit) fetch(found *pb.UrlDiscovered) {
	visit, err := fetcher.FetchOne(a.ctx, a.crawler, a.policy, found)
	a.must(err)
	blocks := visit.LinkBlocks()
	visit.Page.LinkBlocks, visit.Page.HasLinkBlocks = linkblock.IDs(blocks), true
	a.queue.blocks = append(a.queue.blocks, blocks...)
	a.admitFrom(visit.Page, fetcher.LinksToFollow(a.Settings, visit))
	u := a.parse(found.Url)
	a.queue.add(a.Rules.Eligibility(u, visit.Page), a.Rules.Access(u, visit.Page, a.policyOf(u)))
}

// sample calls do for the pages that are picked for a purpose, until no more are.
func (a *audit) sample(purpose aggregate.Purpose, do func(weburl.URL) *pb.StageResult) {
	done := map[string]bool{}
	for before := -1; before < len(done); {
		before = len(done)
		a.must(aggregate.Pick(a.Rules, a.evidence(), purpose, func(url string) error {
			if !done[url] {
				done[url] = true
				a.queue.add(do(a.parse(url)))
			}
			return nil
		}))
	}
}

// render does not follow the links that only scripts write.
func (a *audit) render() {
	if !runconfig.IsOn(a.Settings.Render) {
		return
	}
	a.sample(aggregate.ForRendering, func(u weburl.URL) *pb.StageResult {
		rendered, err := a.Render(a.ctx, a.crawler, a.policy, u)
		a.must(err)
		return a.Rules.Render(u, rendered, a.policyOf(u))
	})
}

func (a *audit) probe() {
	if !runconfig.IsOn(a.Settings.UaDiff) {
		return
	}
	tallies := &pb.ProbeTallies{}
	a.sample(aggregate.ForProbing, func(u weburl.URL) *pb.StageResult {
		probes, err := uadiff.ProbeOne(a.ctx, a.crawler, a.policy, u, tallies)
		a.must(err)
		return a.Rules.Probes(u, probes, robotspolicy.Crawlers(a.Settings))
	})
}

func (a *audit) check(request *pb.CheckRequested) error {
	result, err := discovery.CheckOne(a.ctx, a.Rules, a.crawler, a.policy, request)
	if err == nil {
		a.queue.add(result)
	}
	return err
}

func (a *audit) paidURLs() (urls []string) {
	a.must(a.evidence().Pages(func(page *aggregate.Page) error {
		if page.Status == http.StatusPaymentRequired {
			urls = append(urls, page.URL)
		}
		return nil
	}))
	return urls
}

func (a *audit) evidence() aggregate.Evidence {
	a.queue.collector.MatchSitemaps = a.queue.sitemapMatcher()
	evidence := a.queue.collector.Evidence(a.Settings, a.startedAt)
	evidence.Unadmitted = a.queue.unadmitted
	evidence.Impressions = a.Impressions
	a.queue.addSitemapTotals(&evidence)
	return evidence
}

func (a *audit) score() (result Result) {
	var err error
	evidence := a.evidence()
	evidence.Graph, err = a.queue.graph(evidence)
	a.must(err)
	result.Report, err = aggregate.Site(a.ctx, a.Rules, evidence, func(page aggregate.PageResult) error {
		result.Pages = append(result.Pages, page)
		if a.History != nil && page.History != nil {
			a.History[page.Address] = &pb.StageResult{Url: page.Address, Stage: pb.Stage_STAGE_HISTORY, History: page.History}
		}
		for _, r := range page.Results {
			f, err := a.Rules.Finding(r, page.Subject, a.Settings.StartUrl, rules.Flags(a.Settings))
			if err != nil {
				return err
			}
			result.Findings = append(result.Findings, f)
		}
		return nil
	})
	a.must(err)
	if a.History != nil {
		history := &pb.StageResult{Stage: pb.Stage_STAGE_SITE_HISTORY, SiteHistory: result.Report.History}
		a.History[a.Settings.StartUrl+" "] = history
	}
	result.Emitted = &pb.FindingsEmitted{
		Results:        a.queue.results,
		SitemapEntries: a.queue.entries,
		Skipped:        a.queue.skipped,
	}
	return result
}
