package watch

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/templates"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
)

// This file says what a URL alone shows of whether it is a new article.

var (
	datedPath  = regexp.MustCompile(`/((?:19|20)\d\d)[/-]([01]\d)(?:[/-]([0-3]\d))?[/-]`)
	paidFolder = regexp.MustCompile(`(?i)/(?:sponsor|advertori|paid-?(?:post|content)|partner|brand-?(?:ed|studio|voice)` +
		`|promo|native|anzeige|publireportage|patrocin)[^/]{0,12}/`)
	escape = regexp.MustCompile(`%[0-9a-fA-F]{2}`)
)

// KindOf guesses the kind of page.
func KindOf(u weburl.URL) templates.Kind {
	return templates.NewLearner(u.Host).Model().Place(u, templates.Hints{}).Kind
}

// IsIndexPage reports whether a URL is that of a tag, an author, an archive or a utility such as a login.
func IsIndexPage(u weburl.URL) bool {
	switch KindOf(u) {
	case templates.Tag, templates.Author, templates.Archive, templates.Utility:
		return true
	default:
		return false
	}
}

// IsPaid reports whether a URL is in a folder of advertisements, which are often kept out of search on purpose.
func IsPaid(u weburl.URL) bool { return paidFolder.MatchString(u.Path) }

// IsDatedBefore reports whether a URL has a date, and that day or month was over before a time in every time zone.
func IsDatedBefore(u weburl.URL, t time.Time) bool {
	match := datedPath.FindStringSubmatch(u.Path)
	if match == nil {
		return false
	}
	number := func(digits string) int {
		n, _ := strconv.Atoi(digits) // only the day can be empty
		return n
	}
	end := time.Date(number(match[1]), time.Month(number(match[2])+1), 1, 12, 0, 0, 0, time.UTC)
	if match[3] != "" {
		end = end.AddDate(0, -1, number(match[3]))
	}
	return end.Before(t)
}

// OtherSpellings returns a URL with its percent-escapes in the other case. WordPress writes them in lower case.
func OtherSpellings(url string) (others []string) {
	for _, toCase := range []func(string) string{strings.ToLower, strings.ToUpper} {
		if other := escape.ReplaceAllStringFunc(url, toCase); other != url {
			others = append(others, other)
		}
	}
	return others
}
