package weburl

import (
	"strings"
	"sync/atomic"

	"github.com/zeebo/xxh3"
)

// The WHATWG parser takes microseconds for each URL, and a site has millions of links. This file is a fast path
// for plain URLs, which the parser would leave unchanged. Any other URL falls back to the parser.
// A property test compares the two.

// parsePlain parses an absolute URL. It returns false if the URL needs the full parser.
func parsePlain(raw string) (URL, bool) {
	start := len("http://")
	if strings.HasPrefix(raw, "https://") {
		start++
	} else if !strings.HasPrefix(raw, "http://") {
		return URL{}, false
	}
	end := start + strings.IndexByte(raw[start:], '/')
	if end <= start || !isPlainTarget(raw[end:]) {
		return URL{}, false
	}
	origin, isValid := originOf(raw[:end])
	return origin.withPlain(raw[end:]), isValid
}

// resolvePlain resolves a reference in a document at u. It returns false if the reference needs the full parser.
func (u URL) resolvePlain(reference string) (URL, bool) {
	switch {
	case strings.HasPrefix(reference, "//"):
		return parsePlain(u.Scheme + ":" + reference)
	case strings.HasPrefix(reference, "/"):
		return u.withPlain(reference), isPlainTarget(reference)
	case strings.Contains(reference, ":"):
		return parsePlain(reference)
	case reference == "":
		return u, isPlainTarget(u.Path) && u.Query == ""
	case reference[0] == '?':
		return URL{}, false
	}
	folder := u.Path[:strings.LastIndexByte(u.Path, '/')+1]
	reference = strings.TrimPrefix(reference, "./")
	for strings.HasPrefix(reference, "../") {
		reference = reference[len("../"):]
		if len(folder) > 1 { // the root is its own parent
			folder = folder[:strings.LastIndexByte(folder[:len(folder)-1], '/')+1]
		}
	}
	target := folder + reference
	return u.withPlain(target), isPlainTarget(target)
}

// hasNonWebScheme recognises the common non-HTTP schemes, so that such links skip the parser.
func hasNonWebScheme(reference string) bool {
	scheme, _, hasScheme := strings.Cut(reference, ":")
	return hasScheme && (scheme == "mailto" || scheme == "tel" || scheme == "javascript")
}

func (u URL) withPlain(target string) URL {
	end := strings.IndexByte(target, '?')
	if end < 0 {
		end = len(target)
	}
	return URL{Scheme: u.Scheme, Host: u.Host, Path: target[:end], Query: target[end:]}
}

var isPlain = func() (plain [256]bool) {
	for _, c := range "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~/!$&()*+,;=:?" {
		plain[c] = true
	}
	return plain
}()

func isPlainTarget(target string) bool {
	for i := range len(target) {
		c := target[i]
		if !isPlain[c] && !isPlainEscape(target[i:]) {
			return false
		}
		if c == '.' && i > 0 && target[i-1] == '/' {
			return false
		}
	}
	return len(target) < MaxBytes/2 && strings.HasPrefix(target, "/") && !strings.HasSuffix(target, "?")
}

// isPlainEscape reports whether s starts with a percent-escape other than a dot, which could be part of "..".
func isPlainEscape(s string) bool {
	const hex = "0123456789abcdefABCDEF"
	if len(s) < 3 || s[0] != '%' {
		return false
	}
	isHex := strings.IndexByte(hex, s[1]) >= 0 && strings.IndexByte(hex, s[2]) >= 0
	return isHex && !strings.EqualFold(s[1:3], "2e")
}

// origins caches the parser's results for recent origins. Hosts have too many rules to reimplement here.
var origins [1024]atomic.Pointer[knownOrigin]

type knownOrigin struct {
	written string
	URL
	isValid bool
}

func originOf(written string) (URL, bool) {
	const maxOriginBytes = 300
	if len(written) > maxOriginBytes {
		return URL{}, false
	}
	slot := &origins[xxh3.HashString(written)%uint64(len(origins))]
	known := slot.Load()
	if known == nil || known.written != written {
		// The appended path must parse as the path, and not as a query or a part of the host.
		u, err := parseInFull(written + "/path")
		isValid := err == nil && u.RequestURI() == "/path" && !strings.ContainsAny(written, "#?\\\t\r\n")
		known = &knownOrigin{strings.Clone(written), u, isValid}
		slot.Store(known)
	}
	return known.URL, known.isValid
}
