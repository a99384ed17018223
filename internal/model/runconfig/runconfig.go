// Package runconfig holds a run's default settings, and helpers that interpret settings.
package runconfig

import (
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/crawlsight/crawlsight/internal/version"
	"github.com/crawlsight/crawlsight/pkg/pagefacts"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// PreviousRun is the baseline that stands for the site's previous run.
const PreviousRun = "previous"

// Defaults returns the settings of a run with no flags and no configuration file. They lack
// the crawler table, which robotspolicy.SetTable adds.
func Defaults() *pb.Settings {
	return &pb.Settings{
		Rate:        10,
		Concurrency: 4,
		UserAgent:   version.UserAgent(),
		Environment: "production",
		HostPause:   durationpb.New(30 * time.Second),
		Render:      pb.Sampling_SAMPLING_SAMPLE,
		UaDiff:      pb.Sampling_SAMPLING_SAMPLE,
		Discovery:   true,
		ProbeAgents: []string{
			"Googlebot", "Bingbot", "Applebot", "GPTBot", "OAI-SearchBot", "Claude-SearchBot", "PerplexityBot",
		},
		Limits: &pb.Limits{
			Pages:          1000,
			Sitemaps:       1000,
			Hosts:          200,
			PageBytes:      15 << 20,
			RobotsBytes:    500 << 10, // Google's limit
			SitemapBytes:   200 << 20,
			SitemapDepth:   5,
			Redirects:      10,
			RequestTime:    durationpb.New(30 * time.Second),
			RetryAfter:     durationpb.New(time.Minute),
			UrlLength:      2048,
			SegmentRepeats: 3,
			QueryVariants:  1000,
			HtmlDepth:      pagefacts.DefaultMaxDepth,
			PageLinks:      pagefacts.DefaultMaxLinks,
			RenderSample:   250,
			ProbeSample:    36, // the start page and five each of seven templates, for under 300 requests
			RenderTime:     durationpb.New(10 * time.Second),
			RenderRequests: 500,
			DiscoveryLinks: 200,
		},
	}
}

// HasCredentials reports whether the run sends headers, URL secrets or signatures.
// Such a run may see pages that an anonymous client cannot.
func HasCredentials(settings *pb.Settings) bool {
	return len(settings.Headers) > 0 || len(settings.UrlSecrets) > 0 || settings.Signing != nil
}

// IsOn reports whether a sampled stage, such as rendering, checks any page.
func IsOn(sampling pb.Sampling) bool {
	return sampling == pb.Sampling_SAMPLING_SAMPLE || sampling == pb.Sampling_SAMPLING_ALL
}

// BrowserHint tells a user without a browser what to do.
const BrowserHint = "Install Chromium (on Debian: apt install chromium-headless-shell), " +
	"or pass the path to Chrome with --chrome."
