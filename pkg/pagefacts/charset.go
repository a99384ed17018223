package pagefacts

import (
	"bytes"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
)

var metaCharset = regexp.MustCompile(`(?i)<meta[^>]+charset\s*=\s*["']?([\w-]+)`)

// toUTF8 decodes a body by its byte order mark, the header, a meta tag or, failing those, its bytes.
func toUTF8(body []byte, contentType string) (decoded []byte, charsetName string) {
	encoding, name, certain := charset.DetermineEncoding(body, contentType)
	// That looks at the first 1,024 bytes only, and windows-1252 is its answer when they say nothing.
	if !certain && name == "windows-1252" {
		if utf8.Valid(withoutCutRune(body)) {
			name = "utf-8"
		} else if late := metaCharset.FindSubmatch(body[:min(len(body), 64<<10)]); late != nil {
			if declared, declaredName := charset.Lookup(string(late[1])); declared != nil && !strings.HasPrefix(declaredName, "utf-16") {
				encoding, name = declared, declaredName
			}
		}
	}
	if name != "utf-8" {
		if converted, err := encoding.NewDecoder().Bytes(body); err == nil {
			body = converted
		}
	}
	if !utf8.Valid(body) {
		body = bytes.ToValidUTF8(body, []byte("\uFFFD"))
	}
	return bytes.TrimPrefix(body, []byte("\uFEFF")), name
}

// withoutCutRune drops a last character that the size limit may have cut in two.
func withoutCutRune(body []byte) []byte {
	for i := len(body) - 1; i >= max(0, len(body)-utf8.UTFMax); i-- {
		if utf8.RuneStart(body[i]) {
			if !utf8.FullRune(body[i:]) {
				return body[:i]
			}
			break
		}
	}
	return body
}
