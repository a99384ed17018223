package cli

import (
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/crawlsight/crawlsight/internal/analysis/score"
	"github.com/crawlsight/crawlsight/internal/model/intent"
	"github.com/crawlsight/crawlsight/internal/model/readiness"
	"github.com/crawlsight/crawlsight/internal/model/runconfig"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// settingsFlags turns flags into a run's Settings. Most flags are bound directly to a field of the settings.
type settingsFlags struct {
	settings            *pb.Settings
	headers             []string
	timeout, retryAfter time.Duration
	deadline            days
	hostPause, retryFor time.Duration
	environment         choice
	discovery, siteType choice
	botsFile            string
	sampling            samplingFlags
	signing             signingFlags
	policy              []string
	asOf, source        string
}

const detectSiteType = "auto"

// newSettingsFlags registers the flags of every command that makes requests.
func newSettingsFlags(cmd *cobra.Command) *settingsFlags {
	s := runconfig.Defaults()
	f := &settingsFlags{
		settings:    s,
		hostPause:   s.HostPause.AsDuration(),
		environment: oneOf(score.Environments...),
		discovery:   oneOf("on", "off"),
		siteType:    oneOf(append([]string{detectSiteType}, readiness.SiteTypes...)...),
		sampling:    newSamplingFlags(s),
	}
	flags := cmd.Flags()
	flags.StringArrayVarP(&f.headers, "header", "H", nil,
		"send this `header`, as \"Name: value\", to the site's own hosts; repeatable")
	flags.StringVar(&s.UserAgent, "user-agent", s.UserAgent,
		"User-Agent header to send; the robots.txt rules for Crawlsight still apply")
	flags.StringSliceVar(&s.AllowPrivate, "allow-private", nil,
		"other private `hosts` that may be requested: host:port, a host with all its ports, or a CIDR range")
	flags.DurationVar(&f.timeout, "timeout", s.Limits.RequestTime.AsDuration(),
		"time limit for one request, including its body")
	flags.DurationVar(&f.retryAfter, "max-retry-after", s.Limits.RetryAfter.AsDuration(),
		"longest Retry-After delay to wait for")
	flags.Var((*byteSize)(&s.Limits.RobotsBytes), "max-robots-bytes", "how much of robots.txt to read")
	f.signing.register(cmd)
	addBotsFlag(cmd, &f.botsFile)
	return f
}

// withPageFlags adds the flags of the commands that read pages.
func (f *settingsFlags) withPageFlags(cmd *cobra.Command) *settingsFlags {
	flags, s := cmd.Flags(), f.settings
	flags.Float64Var(&s.Rate, "rate", s.Rate, "requests per second to one host; 0 means no limit")
	flags.BoolVar(&s.IgnoreRobots, "ignore-robots", false,
		"also fetch URLs that robots.txt disallows for Crawlsight; use only on your own site")
	flags.BoolVar(&s.CredentialsOnPost, "credentials-on-post", false,
		"also send --header, the password and the signature with POST requests, which any script on a page can make")
	flags.Var((*byteSize)(&s.Limits.PageBytes), "max-page-bytes", "how much of a page to read, after decompression")
	flags.Uint32Var(&s.Limits.Redirects, "max-redirects", s.Limits.Redirects, "maximum redirects to follow in a row")
	flags.Uint32Var(&s.Limits.HtmlDepth, "max-html-depth", s.Limits.HtmlDepth,
		"maximum nesting of HTML elements; deeper elements are flattened")
	flags.Uint32Var(&s.Limits.PageLinks, "max-page-links", s.Limits.PageLinks,
		"maximum distinct links to read from a page")
	flags.StringArrayVar(&f.policy, "policy", nil,
		"`declaration` of what you intend for some URLs, as in '/members/: private'; repeatable. Intents: "+
			strings.Join(intent.All, ", "))
	flags.StringVar(&f.asOf, "as-of", "",
		"apply the vendors' policies that are in force on this `date`, such as 2027-03-02 (default: today)")
	f.sampling.register(cmd, s)
	f.discovery.register(cmd, flags, "discovery",
		"`mode` of the discovery checks, which look for what the site offers to AI agents, such as llms.txt")
	f.siteType.register(cmd, flags, "site-type",
		"`type` of site, which decides the agent-readiness rules (GEO codes) that apply")
	flags.Uint32Var(&s.Limits.DiscoveryLinks, "max-discovery-links", s.Limits.DiscoveryLinks,
		"maximum links to test in llms.txt and similar files")
	return f
}

// withSourceFlag adds --source, for commands that run once. In a server, the files would go stale after start-up.
func (f *settingsFlags) withSourceFlag(cmd *cobra.Command) *settingsFlags {
	cmd.Flags().StringVar(&f.source, "source", "",
		"`folder` of the site's WordPress, Shopify or Next.js source files, to check what a crawl cannot see")
	_ = cmd.MarkFlagDirname("source") // the flag exists
	return f
}

// withSiteFlags adds the flags of the commands that crawl.
func (f *settingsFlags) withSiteFlags(cmd *cobra.Command) *settingsFlags {
	flags, s := cmd.Flags(), f.settings
	flags.Uint64Var(&s.Limits.Pages, "max-pages", s.Limits.Pages, "maximum URLs to audit; 0 means no limit")
	flags.Uint32Var(&s.Concurrency, "concurrency", s.Concurrency, "maximum simultaneous requests to one host")
	flags.Var(&f.deadline, "deadline",
		"stop the run after this `time`, such as 4h, and score the pages crawled so far; 0 means no limit")
	flags.DurationVar(&f.hostPause, "host-pause", f.hostPause,
		"initial pause when a host's errors or latency keep rising; 0 never slows down or pauses")
	flags.DurationVar(&f.retryFor, "retry-for", 15*time.Second,
		"how long to retry a URL that returns a 5xx or no response, at doubling intervals")
	flags.Uint32Var(&s.Limits.Hosts, "max-hosts", s.Limits.Hosts, "maximum hosts to crawl with --include-subdomains")
	flags.StringSliceVar(&s.KeepHeaders, "keep-header", nil,
		"store the response headers with these `names` in the pages view, such as Cache-Control,Age")
	f.withFilterFlags(cmd)
	f.environment.register(cmd, flags, "environment",
		"`kind` of site; outside production, noindex and Disallow do not cap the scores")
	flags.Uint64Var(&s.Limits.Sitemaps, "max-sitemaps", s.Limits.Sitemaps,
		"maximum sitemap files to read; 0 means no limit, and is the default with --max-pages 0")
	flags.Var((*byteSize)(&s.Limits.SitemapBytes), "max-sitemap-bytes",
		"how much of a sitemap to read, after decompression")
	flags.Uint32Var(&s.Limits.SitemapDepth, "max-sitemap-depth", s.Limits.SitemapDepth,
		"how many levels of sitemap indexes to follow")
	flags.Uint32Var(&s.Limits.UrlLength, "max-url-length", s.Limits.UrlLength, "longest URL to fetch")
	flags.Uint32Var(&s.Limits.SegmentRepeats, "max-segment-repeats", s.Limits.SegmentRepeats,
		"skip links that repeat a path segment or query parameter more often than this")
	flags.Uint32Var(&s.Limits.QueryVariants, "max-query-variants", s.Limits.QueryVariants,
		"maximum links to follow that differ only in their query string")
	f.sampling.registerForSite(cmd, s)
	return f
}

// withFilterFlags adds the flags that say which URLs belong to a site.
func (f *settingsFlags) withFilterFlags(cmd *cobra.Command) *settingsFlags {
	s, flags := f.settings, cmd.Flags()
	flags.BoolVar(&s.IncludeSubdomains, "include-subdomains", false, "crawl the site's subdomains too")
	flags.StringArrayVar(&s.Include, "include", nil,
		"crawl only URLs that match this `pattern`, such as /news/, and their redirects; repeatable")
	flags.StringArrayVar(&s.Exclude, "exclude", nil,
		"leave out URLs that match this `pattern`, such as '/*?sort='; repeatable")
	return f
}
