package weburl

import (
	"fmt"
	"strings"

	"github.com/crawlsight/crawlsight/pkg/robotstxt"
)

// A Pattern selects URLs in the notation that SEO people know from robots.txt: a prefix,
// with "*" for anything and a final "$" for the end. It is matched against the path and
// query, or against the whole URL if it starts with a scheme. The empty pattern matches all.
type Pattern string

// Validate rejects a pattern that could never match, such as a regular expression.
func (p Pattern) Validate() error {
	if p == "" || p[0] == '/' || p[0] == '*' || p.IsAbsolute() {
		return nil
	}
	return fmt.Errorf(`the URL pattern %q must start with "/", "*" or "https://", as in /news/ or *.pdf$`, string(p))
}

// IsAbsolute reports whether the pattern is matched against the whole URL.
func (p Pattern) IsAbsolute() bool {
	return strings.HasPrefix(string(p), "http://") || strings.HasPrefix(string(p), "https://")
}

// Matches reports whether the pattern selects u.
func (p Pattern) Matches(u URL) bool {
	subject := u.RequestURI()
	if p.IsAbsolute() {
		subject = u.String()
	}
	return robotstxt.Match(p.Escaped(), robotstxt.Escape(subject))
}

// Escaped returns the pattern in the form in which it is matched.
func (p Pattern) Escaped() string { return robotstxt.Escape(strings.ReplaceAll(string(p), " ", "%20")) }

// Path returns the pattern without any scheme and host.
func (p Pattern) Path() string {
	if !p.IsAbsolute() {
		return string(p)
	}
	_, rest, _ := strings.Cut(string(p), "://")
	return rest[strings.IndexByte(rest+"/", '/'):]
}
