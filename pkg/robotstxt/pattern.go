package robotstxt

import "strings"

// Match reports whether a robots.txt pattern matches a path and query: from the
// first byte, with "*" for any run of bytes and a final "$" for the end.
//
// Taking the leftmost place for each literal piece is always safe, so there is
// no backtracking however many wildcards the pattern has.
func Match(pattern, path string) bool {
	pattern, anchored := strings.CutSuffix(pattern, "$")
	piece, pattern, wild := strings.Cut(pattern, "*")
	path, ok := strings.CutPrefix(path, piece)
	if !ok {
		return false
	}
	for wild {
		piece, pattern, wild = strings.Cut(pattern, "*")
		if !wild && anchored {
			return strings.HasSuffix(path, piece)
		}
		if _, path, ok = strings.Cut(path, piece); !ok {
			return false
		}
	}
	return !anchored || path == ""
}

// Escape puts a pattern or a path into the form in which the two are compared:
// bytes outside ASCII are percent-encoded, and existing escapes get upper-case
// digits. Nothing is decoded, so "%2F" stays distinct from "/".
func Escape(s string) string {
	var all byte // this runs for each of a site's URLs, so it decodes no runes
	for i := range len(s) {
		all |= s[i]
	}
	if all < 0x80 && strings.IndexByte(s, '%') < 0 {
		return s
	}
	const digits = "0123456789ABCDEF"
	var out strings.Builder
	for i := 0; i < len(s); i++ {
		switch c := s[i]; {
		case c == '%' && i+2 < len(s) && isHex(s[i+1]) && isHex(s[i+2]):
			out.WriteString(strings.ToUpper(s[i : i+3]))
			i += 2
		case c >= 0x80:
			out.Write([]byte{'%', digits[c>>4], digits[c&0xf]})
		default:
			out.WriteByte(c)
		}
	}
	return out.String()
}

func isHex(c byte) bool {
	return '0' <= c && c <= '9' || 'a' <= c && c <= 'f' || 'A' <= c && c <= 'F'
}

// Example returns a path that a pattern matches, if any does.
func Example(pattern string) string {
	if strings.HasPrefix(pattern, "*") {
		pattern = "/" + pattern
	}
	return strings.ReplaceAll(strings.TrimSuffix(pattern, "$"), "*", "x")
}
