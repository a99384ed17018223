// Package weburl is the one place where URLs are parsed. It follows the WHATWG rules,
// as browsers and search engines do, so that each page has one normalised URL.
package weburl

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	neturl "net/url"
	"strings"
	"sync"

	whatwg "github.com/nlnwa/whatwg-url/url"
	"golang.org/x/net/publicsuffix"

	"github.com/crawlsight/crawlsight/internal/base/text"
)

// MaxBytes is the longest URL that is parsed, or carried in a message.
const MaxBytes = 8 << 10

var parser = whatwg.NewParser(whatwg.WithPercentEncodeSinglePercentSign())

// parse resolves a reference against a base, which may be nil. The parser's time is quadratic
// in the number of path segments and of "@" signs, so both are limited first.
func parse(base *whatwg.Url, reference string) (*whatwg.Url, error) {
	beforeQuery, _, _ := strings.Cut(reference, "?")
	switch {
	case len(reference) > MaxBytes || strings.Count(beforeQuery, "@") > 32:
		return nil, errors.New("too long")
	case base == nil:
		return parser.Parse(reference)
	}
	return base.Parse(reference)
}

// A URL is an absolute http or https URL without credentials or fragment.
// It contains only printable ASCII. Two URLs that name the same resource are equal.
type URL struct {
	Scheme string
	Host   string // with the port, unless that is the scheme's default
	Path   string
	Query  string // with its "?", or empty
}

// Parse reads an absolute URL.
func Parse(raw string) (URL, error) {
	if u, isPlain := parsePlain(raw); isPlain {
		return u, nil
	}
	return parseInFull(raw)
}

// FromString is the inverse of URL.String, for a URL that was stored or sent as text.
// It returns the zero URL for text that Parse rejects.
func FromString(s string) URL {
	u, _ := Parse(s)
	return u
}

func parseInFull(raw string) (URL, error) {
	parsed, err := parse(nil, raw)
	if err != nil {
		return URL{}, fmt.Errorf("%q is not a valid URL", text.Clip(raw, 200))
	}
	u, ok := fromWHATWG(parsed)
	if !ok {
		return URL{}, fmt.Errorf("%q is not an http or https URL", text.Clip(raw, 200))
	}
	return u, nil
}

func fromWHATWG(u *whatwg.Url) (URL, bool) {
	if scheme := u.Scheme(); scheme == "http" || scheme == "https" {
		return URL{Scheme: scheme, Host: u.Host(), Path: u.Pathname(), Query: u.Search()}, true
	}
	return URL{}, false
}

// Typed is a URL as a user typed it.
type Typed struct {
	URL
	// SchemeGuessed means that no scheme was given, and https is assumed.
	SchemeGuessed  bool
	User, Password string
	Secrets        Secrets
}

// ParseTyped reads a URL that may lack its scheme and may hold credentials.
func ParseTyped(raw string) (Typed, error) {
	raw = strings.TrimSpace(raw)
	var typed Typed
	full := raw
	if typed.SchemeGuessed = !hasScheme(raw); typed.SchemeGuessed {
		full = "https://" + raw
	}
	// The error must not repeat a password.
	shown := text.Clip(raw[strings.LastIndexByte(raw, '@')+1:], 200)
	parsed, err := parse(nil, full)
	if err != nil || typed.SchemeGuessed && strings.IndexAny(raw, `/\.`) == 0 {
		return Typed{}, fmt.Errorf("%q is not a valid URL; write it like https://example.com/", shown)
	}
	var ok bool
	if typed.URL, ok = fromWHATWG(parsed); !ok {
		return Typed{}, fmt.Errorf("%q is not an http or https URL", shown)
	}
	typed.User, typed.Password = unescape(parsed.Username()), unescape(parsed.Password())
	return typed, nil
}

// hasScheme distinguishes "https://host" and "mailto:x" from "host:8080" and "user:password@host".
func hasScheme(raw string) bool {
	scheme, rest, found := strings.Cut(raw, ":")
	switch strings.ToLower(scheme) {
	case "http", "https", "mailto", "javascript", "data", "tel":
		return found
	}
	return found && strings.HasPrefix(rest, "/") && !strings.ContainsAny(scheme, "/.")
}

func unescape(s string) string {
	if plain, err := neturl.PathUnescape(s); err == nil {
		return plain
	}
	return s
}

func (u URL) String() string { return u.Scheme + "://" + u.Host + u.Path + u.Query }

// AppendTo appends String to a buffer.
func (u URL) AppendTo(buffer []byte) []byte {
	buffer = append(append(buffer, u.Scheme...), "://"...)
	return append(append(append(buffer, u.Host...), u.Path...), u.Query...)
}

// Len is the length of String.
func (u URL) Len() int { return len(u.Scheme) + len("://") + len(u.Host) + len(u.Path) + len(u.Query) }

// TooLong reports whether u can never be fetched, whatever a run's own limit.
func (u URL) TooLong() bool { return u.Len() >= MaxBytes }

// Origin is the scheme, host and port: what one robots.txt governs.
func (u URL) Origin() string { return u.Scheme + "://" + u.Host }

// RequestURI is the path and query.
func (u URL) RequestURI() string { return u.Path + u.Query }

// Hostname is the host without port or brackets.
func (u URL) Hostname() string {
	if name, _, err := net.SplitHostPort(u.Host); err == nil {
		return name
	}
	return strings.Trim(u.Host, "[]")
}

// HasPlausibleHost distinguishes a host from a file name such as robots.txt.
// A host has a port or an existing top-level domain, or is an IP address or localhost.
func (u URL) HasPlausibleHost() bool {
	name := u.Hostname()
	if _, err := netip.ParseAddr(name); err == nil || name != u.Host || name == "localhost" {
		return true
	}
	_, delegated := publicsuffix.PublicSuffix(name[strings.LastIndexByte(name, '.')+1:])
	return delegated && strings.Contains(name, ".")
}

// WithPath returns another path on the same origin.
func (u URL) WithPath(path string) URL { return URL{Scheme: u.Scheme, Host: u.Host, Path: path} }

// IsHome reports whether u is the root of its host.
func (u URL) IsHome() bool { return u.RequestURI() == "/" }

// A Base resolves the references found in one document.
type Base struct {
	// url is the zero value unless the base is an http or https URL.
	url    URL
	parsed func() *whatwg.Url
}

// Base returns a resolver for a document at u whose base element has this href, which may be empty.
func (u URL) Base(href string) Base {
	document := sync.OnceValue(func() *whatwg.Url {
		parsed, _ := parse(nil, u.String()) // fails only for a URL too long to have been fetched
		return parsed
	})
	if href != "" && document() != nil {
		if rebased, err := parse(document(), href); err == nil {
			u, _ = fromWHATWG(rebased)
			return Base{u, func() *whatwg.Url { return rebased }}
		}
	}
	return Base{u, document}
}

// Resolve returns the absolute URL of a reference, and false unless that is an http or https URL.
// A reference longer than MaxBytes is truncated, and the result is still TooLong.
func (b Base) Resolve(reference string) (URL, bool) {
	if b.url.Host != "" && len(reference) <= MaxBytes {
		if u, isPlain := b.url.resolvePlain(reference); isPlain {
			return u, true
		}
	}
	if hasNonWebScheme(reference) {
		return URL{}, false
	}
	return b.resolveInFull(reference)
}

func (b Base) resolveInFull(reference string) (URL, bool) {
	if b.parsed == nil || b.parsed() == nil {
		return URL{}, false
	}
	resolved, err := parse(b.parsed(), reference[:min(len(reference), MaxBytes)])
	if err != nil {
		return URL{}, false
	}
	u, ok := fromWHATWG(resolved)
	return u, ok && (len(reference) <= MaxBytes || u.TooLong())
}
