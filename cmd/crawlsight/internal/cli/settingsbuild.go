package cli

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/net/http/httpguts"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/bus"
	"github.com/crawlsight/crawlsight/internal/model/cms"
	"github.com/crawlsight/crawlsight/internal/model/intent"
	"github.com/crawlsight/crawlsight/internal/model/robotspolicy"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// build checks the flags and completes the settings for a target, which may be the zero value.
func (f *settingsFlags) build(a *app, cmd *cobra.Command, target weburl.Typed) (*pb.Settings, error) {
	s := f.settings
	s.Environment = f.environment.value
	a.config.ApplyTo(s)
	s.Discovery = f.discovery.value == "on"
	s.SiteType = f.siteType.value
	if s.SiteType == detectSiteType {
		s.SiteType = ""
	}
	s.Limits.RequestTime = durationpb.New(f.timeout)
	s.Limits.RetryAfter = durationpb.New(f.retryAfter)
	s.HostPause = durationpb.New(f.hostPause)
	if f.retryFor > 0 {
		s.RetryFor = durationpb.New(f.retryFor)
	}
	if f.deadline > 0 {
		s.Deadline = durationpb.New(time.Duration(f.deadline))
	}
	if s.Limits.Pages == 0 && !cmd.Flags().Changed("max-sitemaps") {
		s.Limits.Sitemaps = 0
	}
	table, err := a.crawlerTable(f.botsFile)
	if err != nil {
		return nil, err
	}
	robotspolicy.SetTable(s, table)
	err = cmp.Or(
		f.sampling.apply(s, table),
		f.checkRanges(),
		f.checkPatterns(),
		f.checkKeptHeaders(),
		f.setDeclarations(),
		f.setHeaders(target),
		f.setAllowPrivate(target),
		f.signing.apply(a, s), // after setHeaders, because it checks the headers
	)
	if err != nil {
		return nil, badInput{err}
	}
	return s, nil
}

func (f *settingsFlags) checkRanges() error {
	s, l := f.settings, f.settings.Limits
	if s.Rate != 0 && !(s.Rate >= 0.0001 && s.Rate <= 1e6) {
		return errors.New("--rate must be from 0.0001 to 1000000 requests per second, or 0 for no limit")
	}
	if f.timeout <= 0 || f.retryAfter < 0 {
		return errors.New("--timeout must be above 0, and --max-retry-after cannot be negative")
	}
	if min(f.hostPause, f.retryFor) < 0 || max(f.hostPause, f.retryFor) > time.Hour {
		return errors.New("--host-pause and --retry-for must be from 0 to 1h")
	}
	for _, r := range []struct {
		flag            string
		value, min, max uint64
	}{
		{"concurrency", uint64(s.Concurrency), 1, bus.MaxConcurrency},
		{"max-pages", l.Pages, 0, 1e12},
		{"max-sitemaps", l.Sitemaps, 0, 1e12},
		{"max-hosts", uint64(l.Hosts), 1, 1000}, // the broker's own limit on consumers
		{"max-page-bytes", l.PageBytes, 1, 1 << 30},
		{"max-robots-bytes", l.RobotsBytes, 1, 900 << 10}, // a snapshot must fit in one message
		{"max-sitemap-bytes", l.SitemapBytes, 1, 1 << 40},
		{"max-sitemap-depth", uint64(l.SitemapDepth), 1, 100},
		{"max-redirects", uint64(l.Redirects), 1, 100},
		{"max-url-length", uint64(l.UrlLength), 16, weburl.MaxBytes - 1},
		{"max-segment-repeats", uint64(l.SegmentRepeats), 1, math.MaxInt32},
		{"max-html-depth", uint64(l.HtmlDepth), 8, 4096},
		{"max-page-links", uint64(l.PageLinks), 1, math.MaxInt32},
		{"max-render-requests", uint64(l.RenderRequests), 1, 100_000},
		{"max-discovery-links", uint64(l.DiscoveryLinks), 0, 10_000},
		{"max-render-sample", uint64(l.RenderSample), 1, 1e6},
		{"max-probe-sample", uint64(l.ProbeSample), 1, 1e6},
	} {
		if r.value < r.min || r.value > r.max {
			return fmt.Errorf("--%s must be from %d to %d", r.flag, r.min, r.max)
		}
	}
	return nil
}

func (f *settingsFlags) checkPatterns() error {
	for _, pattern := range slices.Concat(f.settings.Include, f.settings.Exclude) {
		if pattern == "" {
			return errors.New("--include and --exclude cannot be empty, which would match every URL")
		}
		if err := weburl.Pattern(pattern).Validate(); err != nil {
			return err
		}
	}
	return nil
}

func (f *settingsFlags) checkKeptHeaders() error {
	const maxKept = 20
	names := f.settings.KeepHeaders
	if len(names) > maxKept {
		return fmt.Errorf("--keep-header takes at most %d names", maxKept)
	}
	for i := range names {
		switch names[i] = strings.TrimSpace(names[i]); {
		case !httpguts.ValidHeaderFieldName(names[i]):
			return fmt.Errorf("--keep-header takes the name of a header, such as Cache-Control, and not %q", names[i])
		case strings.EqualFold(names[i], "Set-Cookie"):
			return errors.New("--keep-header cannot be Set-Cookie, which would store sessions where every reader sees them")
		}
	}
	return nil
}

// setDeclarations applies --policy, --as-of and --source.
func (f *settingsFlags) setDeclarations() (err error) {
	s := f.settings
	if s.Policy, err = intent.Parse(f.policy); err != nil {
		return err
	}
	if f.asOf != "" {
		day, err := time.Parse(time.DateOnly, f.asOf)
		if err != nil {
			return fmt.Errorf("--as-of cannot be %q: use a date such as 2027-03-02", f.asOf)
		}
		s.AsOf = timestamppb.New(day)
	}
	if f.source != "" {
		if s.Source, err = cms.ReadSource(f.source); err != nil {
			return fmt.Errorf("--source: %w", err)
		}
	}
	return nil
}

// setHeaders never quotes a header in an error, because the header may be a secret.
func (f *settingsFlags) setHeaders(target weburl.Typed) error {
	s := f.settings
	if s.UserAgent == "" || !httpguts.ValidHeaderFieldValue(s.UserAgent) {
		return errors.New("--user-agent must be one line of text")
	}
	for i, line := range f.headers {
		name, value, found := strings.Cut(line, ":")
		name = http.CanonicalHeaderKey(strings.TrimSpace(name))
		value = strings.TrimSpace(value)
		if !found || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return fmt.Errorf(`--header number %d is not one line of the form "Name: value"`, i+1)
		}
		s.Headers = append(s.Headers, &pb.Header{Name: name, Value: value})
	}
	s.UrlSecrets = target.Secrets
	if target.User != "" || target.Password != "" {
		credentials := base64.StdEncoding.EncodeToString([]byte(target.User + ":" + target.Password))
		s.Headers = append(s.Headers, &pb.Header{Name: "Authorization", Value: "Basic " + credentials})
	}
	return nil
}

// setAllowPrivate normalises each entry to the form that the HTTP client compares.
// It also allows the host and port of the target, which the user named explicitly.
func (f *settingsFlags) setAllowPrivate(target weburl.Typed) (err error) {
	s := f.settings
	for i, entry := range s.AllowPrivate {
		if s.AllowPrivate[i], err = allowPrivateEntry(entry); err != nil {
			return err
		}
	}
	s.AllowPrivate = append(s.AllowPrivate, privateEntriesOf(target.URL)...)
	return nil
}

func privateEntriesOf(u weburl.URL) []string {
	if _, _, err := net.SplitHostPort(u.Host); err == nil {
		return []string{u.Host}
	} else if name := u.Hostname(); name != "" {
		// Without a port, the site is the host over both http and https.
		return []string{net.JoinHostPort(name, "80"), net.JoinHostPort(name, "443")}
	}
	return nil
}

func allowPrivateEntry(entry string) (string, error) {
	if _, err := netip.ParsePrefix(entry); err == nil {
		return entry, nil
	}
	if address, err := netip.ParseAddr(entry); err == nil {
		return address.String(), nil
	}
	host, err := weburl.ParseTyped(entry)
	if err != nil || !host.IsHome() {
		return "", fmt.Errorf("--allow-private takes host names and CIDR ranges, and %q is neither", entry)
	}
	if _, _, err := net.SplitHostPort(host.Host); err == nil {
		return host.Host, nil
	}
	// Parsing drops a port that is the scheme's default.
	for _, port := range []string{"80", "443"} {
		if strings.HasSuffix(strings.TrimRight(entry, "/ "), ":"+port) {
			return net.JoinHostPort(host.Hostname(), port), nil
		}
	}
	return host.Hostname(), nil
}
