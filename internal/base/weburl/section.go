package weburl

import (
	"net/url"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

var localeName = regexp.MustCompile(`^[a-z]{2}(?:[-_][a-z]{2,4})?$`)

// Section returns the first folder of the path, such as "/news/", or "/" for a page at the root.
// Under a locale it returns the first two folders. A host other than siteHost is put in front.
func (u URL) Section(siteHost string) string {
	section := "/"
	if segments := strings.SplitN(u.Path, "/", 4); len(segments) > 2 {
		section += segments[1] + "/"
		if len(segments) > 3 && localeName.MatchString(strings.ToLower(segments[1])) && isSectionName(segments[2]) {
			section += segments[2] + "/"
		}
	}
	if u.Host != siteHost {
		return u.Host + section
	}
	return section
}

var escapedLetters = regexp.MustCompile(`(?i)(?:%[89A-F][0-9A-F])+`)

// Readable decodes the percent-escapes of non-ASCII characters, for display. It leaves those that are not
// printed, such as one that reverses the text.
func Readable(address string) string {
	return escapedLetters.ReplaceAllStringFunc(address, func(escaped string) string {
		letters, err := url.PathUnescape(escaped)
		if err == nil && utf8.ValidString(letters) && !strings.ContainsFunc(letters, isUnprinted) {
			return letters
		}
		return escaped
	})
}

// isUnprinted spares the joiners, which Persian and Indic words have.
func isUnprinted(r rune) bool { return !unicode.IsGraphic(r) && !unicode.Is(unicode.Join_Control, r) }

// SiteName returns the default name of a site that starts at u.
func (u URL) SiteName() string { return u.Host + strings.TrimSuffix(u.RequestURI(), "/") }
