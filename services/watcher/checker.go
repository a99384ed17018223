package watcher

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/crawlsight/crawlsight/internal/analysis/aggregate"
	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/watch"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/gather/crawl"
	"github.com/crawlsight/crawlsight/internal/model/crawlresult"
	"github.com/crawlsight/crawlsight/internal/model/robotspolicy"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// A checker makes the requests for one site's pages. It is safe for concurrent use.
type checker struct {
	*crawl.Crawler
	rules  *rules.Registry
	stages Stages
	// policy is the site's own. It is nil until robots.txt has been requested.
	policy atomic.Pointer[robotspolicy.Policy]
	others *lru.Cache[string, cachedPolicy]
	// retryBlockedAgents lets blocked user agents be tried again at once.
	retryBlockedAgents atomic.Bool

	// probing makes probes take turns, and guards the rest.
	probing sync.Mutex
	tallies *pb.ProbeTallies
	// talliesSince is when the count of blocks began. A blocked user agent is tried again after an hour.
	talliesSince time.Time
}

func newChecker(deps Deps, settings *pb.Settings) *checker {
	const maxOrigins = 100
	others, _ := lru.New[string, cachedPolicy](maxOrigins)  // it fails only for a size below 1
	crawler := crawl.New(settings, deps.Limiter).Retrying() // each request is sent once, and later checks confirm it
	return &checker{Crawler: crawler, rules: deps.Rules, stages: deps.Stages, others: others}
}

func (c *checker) policyOf(snapshot *pb.RobotsSnapshot) *robotspolicy.Policy {
	return robotspolicy.NewPolicy(snapshot, robotspolicy.Crawlers(c.Settings()))
}

// policies implements crawl.Policies.
func (c *checker) policies(ctx context.Context, u weburl.URL) (*robotspolicy.Policy, error) {
	if u.Origin() == c.Start().Origin() {
		return c.policy.Load(), nil
	}
	if cached, isCached := c.others.Get(u.Origin()); isCached && time.Now().Before(cached.until) {
		return cached.Policy, nil
	}
	snapshot, err := c.Robots(ctx, u)
	if err != nil {
		return nil, err
	}
	cached := cachedPolicy{c.policyOf(snapshot), time.Now().Add(time.Hour)}
	if !cached.Known() {
		cached.until = time.Now().Add(watch.ConfirmPauses[0])
	}
	c.others.Add(u.Origin(), cached)
	return cached.Policy, nil
}

type cachedPolicy struct {
	*robotspolicy.Policy
	until time.Time
}

// A checkRequest is a page, and what is to be done beyond fetching it.
type checkRequest struct {
	// source is the feed or the page that has the URL.
	url, source string
	role        watch.Role
	watch.Sample
	// isRecheck means that the sample is to confirm a problem, or to show that it is fixed.
	isRecheck bool
}

// A check is what the requests for one page have found.
type check struct {
	// chain holds the page's URL, and those that it redirects to. url and visit are of the last.
	chain []string
	url   weburl.URL
	visit crawl.Visit
	// fetches holds the results that need no sample. target is that of the page's canonical URL, or nil.
	fetches, samples []*pb.StageResult
	target           *pb.StageResult
}

func (c *checker) check(ctx context.Context, request checkRequest) (*check, error) {
	// A listed URL is meant to be indexed, and so is a key page.
	sources := map[watch.Role]pb.Source{
		watch.Article: pb.Source_SOURCE_SITEMAP, watch.Home: pb.Source_SOURCE_START, watch.Front: pb.Source_SOURCE_LIST,
	}
	found := &pb.UrlDiscovered{Url: request.url, Source: sources[request.role], Referrer: request.source}
	result := &check{}
	for found != nil {
		if err := c.fetch(ctx, found, result); err != nil {
			return nil, err
		}
		found = c.redirectOf(result)
	}
	if result.visit.Page.Facts == nil {
		return result, nil
	}
	target, err := weburl.Parse(crawlresult.Canonical(result.visit.Page))
	if err == nil && c.HasHost(target) && request.role == watch.Article {
		visit, err := c.Visit(ctx, &pb.UrlDiscovered{Url: target.String()}, c.policies)
		if err != nil {
			return nil, err
		}
		result.target = c.rules.Eligibility(target, visit.Page)
	}
	return result, c.sample(ctx, request, result)
}

func (c *checker) fetch(ctx context.Context, found *pb.UrlDiscovered, result *check) (err error) {
	if result.url, err = weburl.Parse(found.Url); err != nil {
		return err
	}
	policy, err := c.policies(ctx, result.url)
	if err != nil {
		return err
	}
	if result.visit, err = c.stages.Fetch(ctx, c.Crawler, c.policies, found); err != nil {
		return err
	}
	page := result.visit.Page
	result.chain = append(result.chain, found.Url)
	result.fetches = append(result.fetches,
		c.rules.Eligibility(result.url, page), c.rules.Access(result.url, page, policy))
	return nil
}

// redirectOf returns the URL to fetch next, or nil.
func (c *checker) redirectOf(result *check) *pb.UrlDiscovered {
	page, hops := result.visit.Page, len(result.chain)
	location := crawlresult.RedirectTarget(page)
	target, err := weburl.Parse(location)
	if location == "" || err != nil || hops > int(c.Settings().Limits.Redirects) {
		return nil
	}
	_, isInterstitial := crawlresult.Interstitial(page)
	if isInterstitial || slices.Contains(result.chain, location) || !c.HasHost(target) || target.TooLong() {
		return nil
	}
	return &pb.UrlDiscovered{
		Url: location, Source: pb.Source_SOURCE_REDIRECT, Referrer: page.Discovered.Url, Hops: uint32(hops),
	}
}

func (c *checker) sample(ctx context.Context, request checkRequest, result *check) error {
	u := result.url
	policy, err := c.policies(ctx, u)
	if err != nil {
		return err
	}
	if request.Render {
		rendered, err := c.stages.Render(ctx, c.Crawler, c.policies, u)
		if err != nil {
			return err
		}
		result.samples = append(result.samples, c.rules.Render(u, rendered, policy))
	}
	if !request.Probe {
		return nil
	}

	c.probing.Lock()
	defer c.probing.Unlock()
	if c.retryBlockedAgents.Swap(false) || time.Since(c.talliesSince) > time.Hour {
		c.tallies = &pb.ProbeTallies{}
		c.talliesSince = time.Now()
	}
	tallies := c.tallies
	if request.isRecheck {
		tallies = &pb.ProbeTallies{}
	}
	probes, err := c.stages.Probe(ctx, c.Crawler, c.policies, u, tallies)
	if err == nil {
		result.samples = append(result.samples, c.rules.Probes(u, probes, policy.Bots))
	}
	return err
}

// missingPage returns what the site serves for a URL that does not exist, by which soft 404s are recognised.
func (c *checker) missingPage(ctx context.Context, home *check) (results []*pb.StageResult, err error) {
	var collector aggregate.Collector
	collector.Add(home.fetches...)
	collector.Add(c.rules.RobotsFile(c.policy.Load()))
	err = aggregate.Checks(collector.Evidence(c.Settings(), time.Now()), func(request *pb.CheckRequested) error {
		if request.Check != pb.Check_CHECK_MISSING_PAGE {
			return nil
		}
		result, err := c.stages.Check(ctx, c.rules, c.Crawler, c.policies, request)
		results = append(results, result)
		return err
	})
	return results, err
}
