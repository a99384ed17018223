// Package crawl gathers facts from a site: pages, robots.txt and sitemaps. It knows
// nothing of the bus, so the services and the one-page commands share it.
package crawl

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/gather/httpclient"
	"github.com/crawlsight/crawlsight/internal/gather/ratelimit"
	"github.com/crawlsight/crawlsight/internal/gather/webbotauth"
	"github.com/crawlsight/crawlsight/internal/model/challenge"
	"github.com/crawlsight/crawlsight/internal/model/crawlresult"
	"github.com/crawlsight/crawlsight/internal/model/extract"
	"github.com/crawlsight/crawlsight/internal/model/robotspolicy"
	"github.com/crawlsight/crawlsight/internal/model/runconfig"
	"github.com/crawlsight/crawlsight/internal/model/urlscope"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// A Crawler fetches for one run. It is safe for concurrent use.
//
// Its methods return an error only for our own failures. The site's are facts.
type Crawler struct {
	urlscope.Scope
	settings *pb.Settings
	client   *httpclient.Client
	// Extractor has the run's extractions.
	Extractor extract.Extractor
	// signer is nil without a key. badSigner is set by WithBadSignature.
	signer, badSigner *webbotauth.Signer
	// probeAgent is set by WithUserAgent.
	probeAgent string
	// anonymous is set to check a private URL, which is requested despite robots.txt.
	// No request of that check carries the user's headers or signature.
	anonymous bool
	// withholding is set for a request that may change something on the site. It carries no credentials either.
	withholding bool
	// retrying is set by Retrying.
	retrying bool
	// validators is set by IfChanged.
	validators Validators
}

// New returns a Crawler, which the caller closes.
func New(settings *pb.Settings, limiter *ratelimit.Limiter) *Crawler {
	var interval time.Duration
	if settings.Rate > 0 {
		interval = time.Duration(float64(time.Second) / settings.Rate)
	}
	client := httpclient.New(httpclient.Options{
		UserAgent:     settings.UserAgent,
		AllowPrivate:  settings.AllowPrivate,
		Secrets:       settings.UrlSecrets,
		Limiter:       limiter,
		Interval:      interval,
		Concurrency:   int(settings.Concurrency),
		Timeout:       settings.Limits.RequestTime.AsDuration(),
		MaxRetryAfter: settings.Limits.RetryAfter.AsDuration(),
		HostPause:     settings.HostPause.AsDuration(),
	})
	extractor, _ := extract.New(settings.Extract...) // they were checked when the settings were read
	return &Crawler{
		Extractor: extractor,
		Scope:     urlscope.New(settings),
		settings:  settings,
		signer:    webbotauth.NewSigner(settings),
		client:    client,
	}
}

// Settings returns the run's settings.
func (c *Crawler) Settings() *pb.Settings { return c.settings }

// Close drops the Crawler's connections.
func (c *Crawler) Close() { c.client.Close() }

// WithUserAgent returns a Crawler on the same connections that sends another user agent and never retries.
func (c *Crawler) WithUserAgent(userAgent string) *Crawler {
	other := *c
	other.probeAgent = userAgent
	return &other
}

// Retrying returns a Crawler on the same connections that makes one more attempt at a URL that has failed.
func (c *Crawler) Retrying() *Crawler {
	other := *c
	other.retrying = true
	return &other
}

// WithBadSignature returns a Crawler whose checks of private URLs carry an invalid signature.
func (c *Crawler) WithBadSignature() *Crawler {
	other := *c
	other.badSigner = webbotauth.NewBadSigner(c.settings)
	return &other
}

// Signs reports whether a request for u is signed, if it is sent with our own user agent.
func (c *Crawler) Signs(u weburl.URL) bool { return c.signer != nil && c.sendsCredentials(u) }

func (c *Crawler) sendsCredentials(u weburl.URL) bool {
	return c.Trusts(u) && !c.anonymous && !c.withholding && !c.IsPrivate(u)
}

// request builds the GET for u under its origin's policy, which is nil for robots.txt itself.
func (c *Crawler) request(u weburl.URL, policy *robotspolicy.Policy) httpclient.Request {
	req := httpclient.Request{URL: u, Header: http.Header{}, OnSite: c.HasHost(u)}
	if policy != nil && !c.settings.IgnoreRobots {
		req.Delay = policy.CrawlDelay()
	}
	if runconfig.HasCredentials(c.settings) && c.sendsCredentials(u) {
		req.URL = weburl.Secrets(c.settings.UrlSecrets).Restore(u)
		for _, h := range c.settings.Headers {
			req.Header.Add(h.Name, h.Value)
		}
	}
	if c.badSigner != nil && c.anonymous {
		req.Sign = c.badSigner.Sign
	} else if c.Signs(u) {
		req.Sign = c.signer.Sign
	}
	c.validators.addTo(req.Header)
	req.Once = c.probeAgent != "" || c.retrying
	req.IsRetry = c.retrying
	if c.probeAgent != "" {
		req.Header.Set("User-Agent", c.probeAgent)
	}
	return req
}

// disallowReason says why robots.txt disallows u for Crawlsight, or returns "".
func (c *Crawler) disallowReason(u weburl.URL, policy *robotspolicy.Policy) string {
	if c.settings.IgnoreRobots || c.anonymous && c.IsPrivate(u) {
		return ""
	}
	return text.Clip(policy.DisallowReason(u), crawlresult.MaxQuoteBytes)
}

// follow calls get for u and for each URL that it redirects to, at most limit times more.
// It returns the last response, which is a redirect if the chain was too long or led nowhere.
func follow(u weburl.URL, limit int, get func(weburl.URL) (*httpclient.Response, error)) (*httpclient.Response, error) {
	for hops := 0; ; hops++ {
		resp, err := get(u)
		if err != nil {
			return nil, err
		}
		next, redirected := redirectTarget(u, resp)
		if !redirected || hops == limit || next.TooLong() {
			return resp, nil
		}
		u = next
	}
}

func redirectTarget(from weburl.URL, resp *httpclient.Response) (weburl.URL, bool) {
	if resp.Location() == "" || resp.Challenge != nil {
		return weburl.URL{}, false
	}
	return from.Base("").Resolve(resp.Location())
}

func challengeReason(w *pb.Wall) string { return "the response was " + challenge.Describe(w) }

// walledPageReason is challengeReason for a page. Its wording must not change: a rule uses it as a fingerprint.
func walledPageReason(w *pb.Wall) string { return "the answer was " + challenge.Describe(w) }

// siteFailure returns err if it is the site's failure, and otherwise nil.
func siteFailure(err error) *httpclient.Error {
	failure, _ := errors.AsType[*httpclient.Error](err)
	return failure
}

// Policies returns the robots.txt policy of a URL's origin, waiting for it if need be.
type Policies func(context.Context, weburl.URL) (*robotspolicy.Policy, error)
