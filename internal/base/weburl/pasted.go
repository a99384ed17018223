package weburl

import (
	"regexp"
	"slices"
	"strings"
)

var percentEscape = regexp.MustCompile(`%[0-9A-Fa-f]{2}`)

// Spellings returns the URLs that somebody who pastes u may mean, the closest first. They differ from u in
// tracking parameters, escapes, a final slash, the scheme and "www.".
func (u URL) Spellings() []string {
	all := []URL{u}
	vary := func(change func(URL) URL) {
		for _, known := range all {
			if other := change(known); !slices.Contains(all, other) {
				all = append(all, other)
			}
		}
	}
	vary(func(u URL) URL { return u.withEscapes(strings.ToUpper) })
	vary(func(u URL) URL { return u.withEscapes(strings.ToLower) })
	vary(func(u URL) URL { return u.withEscapes(unescapeIfSafe) })
	vary(func(u URL) URL {
		u, _ = u.WithoutTracking()
		u.Query = strings.TrimSuffix(u.Query, "?")
		return u
	})
	vary(func(u URL) URL {
		if path, hasSlash := strings.CutSuffix(u.Path, "/"); !hasSlash {
			u.Path += "/"
		} else if path != "" {
			u.Path = path
		}
		return u
	})
	vary(func(u URL) URL {
		u.Scheme = map[string]string{"http": "https", "https": "http"}[u.Scheme]
		return u
	})
	vary(func(u URL) URL {
		if host, hasWWW := strings.CutPrefix(u.Host, "www."); hasWWW {
			u.Host = host
		} else {
			u.Host = "www." + host
		}
		return u
	})
	spellings := make([]string, len(all))
	for i, other := range all {
		spellings[i] = other.String()
	}
	return spellings
}

func (u URL) withEscapes(change func(string) string) URL {
	u.Path = percentEscape.ReplaceAllStringFunc(u.Path, change)
	u.Query = percentEscape.ReplaceAllStringFunc(u.Query, change)
	return u
}

// unescapeIfSafe decodes the characters that mail programs and editors escape, and that sites write as they are.
func unescapeIfSafe(escape string) string {
	plain := unescape(escape)
	if c := plain[0]; 'a' <= c|0x20 && c|0x20 <= 'z' || strings.ContainsAny(plain, "0123456789-._~!'()*,:@") {
		return plain
	}
	return escape
}
