// Package urlscope decides, from a URL alone, whether it belongs to a run.
package urlscope

import (
	"net/netip"
	"path"
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"

	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/model/intent"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// A Scope holds a run's rules for which URLs to fetch: its hosts, its filters and its limits on crawler traps.
type Scope struct {
	settings *pb.Settings
	// named is the URL that the user gave, and start is where it led after redirects.
	named, start weburl.URL
}

// New returns the scope of a run. Until the start URL is known, the scope starts at the URL that the user gave.
func New(settings *pb.Settings) Scope {
	named := weburl.FromString(settings.NamedUrl)
	start, err := weburl.Parse(settings.StartUrl)
	if err != nil {
		start = named
	}
	return Scope{settings: settings, named: named, start: start}
}

// Start is the URL that the crawl starts from.
func (s Scope) Start() weburl.URL { return s.start }

// StartingAt returns the scope that the run would have if it started at u.
func (s Scope) StartingAt(u weburl.URL) Scope {
	s.start = u
	return s
}

// HasHost reports whether u is on the site.
func (s Scope) HasHost(u weburl.URL) bool {
	if u.Host == s.start.Host || s.settings.ListOnly && u.Host == s.named.Host {
		return true
	}
	parent := strings.TrimPrefix(s.start.Host, "www.")
	return s.settings.IncludeSubdomains && (u.Host == parent || strings.HasSuffix(u.Host, "."+parent))
}

// IsPrivate reports whether the policy declares u private. The policy never applies to another owner's site,
// since Crawlsight requests private URLs to test them.
func (s Scope) IsPrivate(u weburl.URL) bool {
	return intent.Policy(s.settings.Policy).IsPrivate(u) && s.HasHost(u) && SameOwner(u, s.named)
}

// Trusts reports whether the user's --header values may be sent to u. Being in scope is not
// enough: a staging site that redirects to a sign-on service would take the scope with it.
func (s Scope) Trusts(u weburl.URL) bool {
	switch {
	case s.named.Scheme == "https" && u.Scheme != "https":
		return false
	case u.Host == s.named.Host:
		return true
	}
	return s.HasHost(u) && SameOwner(u, s.named)
}

// SameOwner reports whether two URLs are under one registered domain.
func SameOwner(a, b weburl.URL) bool { return registrableDomain(a) == registrableDomain(b) }

// Twin returns the root of the same site with www, or without.
// It returns false for any other subdomain, for an IP address and for a local host.
func Twin(u weburl.URL) (weburl.URL, bool) {
	twin := u.WithPath("/")
	domain := registrableDomain(u)
	if _, err := netip.ParseAddr(domain); err == nil || u.IsLocal() {
		return twin, false
	}
	if u.Hostname() == domain {
		twin.Host = "www." + u.Host
	} else {
		twin.Host = strings.TrimPrefix(u.Host, "www.")
	}
	return twin, u.Hostname() == domain || u.Hostname() == "www."+domain
}

// registrableDomain returns the eTLD+1 of u's host. It returns the host name itself if there is none.
func registrableDomain(u weburl.URL) string {
	name := u.Hostname()
	if _, err := netip.ParseAddr(name); err == nil {
		return name
	}
	if domain, err := publicsuffix.EffectiveTLDPlusOne(name); err == nil {
		return domain
	}
	return name
}

// Admissible is the SkipReason of a URL that may be fetched.
const Admissible = pb.SkipReason_SKIP_REASON_UNSPECIFIED

// SkipReason returns the reason to skip a URL from a source, or Admissible. Only links are checked for
// file types and repeats: a URL that the owner lists, in a sitemap or a file, is intended.
func (s Scope) SkipReason(u weburl.URL, source pb.Source) pb.SkipReason {
	limits := s.settings.Limits
	isLink := IsLink(source)
	switch {
	case !s.HasHost(u):
		return pb.SkipReason_SKIP_REASON_OTHER_HOST
	case source == pb.Source_SOURCE_START:
		return Admissible
	// An included page cannot be judged without the page that it redirects to.
	case s.Excludes(u), source != pb.Source_SOURCE_REDIRECT && !s.passesFilters(u):
		return pb.SkipReason_SKIP_REASON_FILTERED
	case u.Len() > int(limits.UrlLength):
		return pb.SkipReason_SKIP_REASON_TOO_LONG
	case isLink && IsFile(u):
		return pb.SkipReason_SKIP_REASON_NOT_A_PAGE
	case isLink && LooksLikeTrap(u, limits):
		return pb.SkipReason_SKIP_REASON_REPEATS
	}
	return Admissible
}

// IsFile reports whether a link leads to an image, an archive or the like, and so to no page.
func IsFile(u weburl.URL) bool {
	return IsInjected(u) || assetExtensions[strings.ToLower(path.Ext(u.Path))]
}

// IsLink reports whether a source is a link on a page, in its HTML or added by a script, or an alternate.
func IsLink(source pb.Source) bool {
	return source == pb.Source_SOURCE_LINK || source == pb.Source_SOURCE_SCRIPT || source == pb.Source_SOURCE_ALTERNATE
}

// Covers reports whether u is on the site, and the filters let it in.
func (s Scope) Covers(u weburl.URL) bool { return s.HasHost(u) && (u == s.start || s.passesFilters(u)) }

func (s Scope) passesFilters(u weburl.URL) bool {
	return !s.Excludes(u) && (len(s.settings.Include) == 0 || matchesAny(s.settings.Include, u))
}

// Excludes reports whether u matches an --exclude pattern.
func (s Scope) Excludes(u weburl.URL) bool { return matchesAny(s.settings.Exclude, u) }

func matchesAny(patterns []string, u weburl.URL) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return weburl.Pattern(pattern).Matches(u) })
}

// IsTrap reports whether a reason marks a crawler trap: an endless space of URLs.
func IsTrap(reason pb.SkipReason) bool {
	return reason == pb.SkipReason_SKIP_REASON_TOO_LONG || reason == pb.SkipReason_SKIP_REASON_REPEATS ||
		reason == pb.SkipReason_SKIP_REASON_QUERY_VARIANTS || reason == pb.SkipReason_SKIP_REASON_SESSION_VARIANTS
}

// LooksLikeTrap reports whether a URL is too long, or repeats itself too often.
func LooksLikeTrap(u weburl.URL, limits *pb.Limits) bool {
	maxRepeats := int(limits.SegmentRepeats)
	return u.Len() > int(limits.UrlLength) ||
		repeats(u.Path, "/", maxRepeats) ||
		repeats(strings.TrimPrefix(u.Query, "?"), "&", maxRepeats)
}

// IsInjected reports whether Cloudflare wrote u into the page. Such links return 404,
// and Cloudflare tells its customers to disallow such scripts.
func IsInjected(u weburl.URL) bool { return strings.HasPrefix(u.Path, "/cdn-cgi/") }

// repeats reports whether any part of s occurs more than limit times.
func repeats(s, separator string, limit int) bool {
	if strings.Count(s, separator) < limit {
		return false
	}
	parts := strings.Split(s, separator)
	slices.Sort(parts)
	for i := limit; i < len(parts); i++ {
		if parts[i] != "" && parts[i] == parts[i-limit] {
			return true
		}
	}
	return false
}

// assetExtensions holds the extensions that are never worth a fetch from the page budget.
// It leaves out documents such as PDFs, and also ".js": /tag/node.js is a page.
var assetExtensions = func() map[string]bool {
	set := map[string]bool{}
	for extension := range strings.FieldsSeq(`
		.avif .bmp .gif .ico .jpeg .jpg .png .svg .tif .tiff .webp
		.aac .avi .flac .m4a .m4v .mov .mp3 .mp4 .ogg .wav .webm
		.css .eot .otf .ttf .woff .woff2
		.7z .apk .bz2 .dmg .exe .gz .iso .msi .rar .tar .tgz .xz .zip`) {
		set[extension] = true
	}
	return set
}()
