package sitemap

import (
	"strings"
	"time"
)

var w3cLayouts = []string{time.RFC3339, time.DateOnly, "2006-01-02T15:04Z07:00", "2006-01", "2006"}

// otherLayouts are the near misses that generators write, and the feeds' RFC 822 forms.
var otherLayouts = []string{
	"2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05", time.DateTime,
	"2 Jan 2006 15:04:05 -0700", "2 Jan 2006 15:04:05 MST", "2 Jan 2006 15:04 -0700", "2 Jan 2006 15:04 MST",
	"2 Jan 06 15:04:05 -0700", "2 Jan 06 15:04:05 MST",
}

// IsW3CDate reports whether a date is in the one format that the protocol allows, in which a time needs its zone.
func IsW3CDate(text string) bool {
	_, ok := parseIn(w3cLayouts, text)
	return ok
}

// ParseW3CDate reads a date that IsW3CDate accepts.
func ParseW3CDate(text string) (_ time.Time, ok bool) { return parseIn(w3cLayouts, text) }

// ParseDate reads W3C dates and common near misses, and returns the zero time for anything else.
func ParseDate(text string) time.Time {
	if t, ok := parseIn(w3cLayouts, text); ok {
		return t
	}
	if _, afterWeekday, found := strings.Cut(text, ", "); found {
		text = afterWeekday
	}
	t, _ := parseIn(otherLayouts, text)
	return t
}

func parseIn(layouts []string, text string) (time.Time, bool) {
	for _, layout := range layouts {
		// A failed attempt is slow, and many sitemaps have only dates.
		if layout == time.RFC3339 && len(text) <= len(time.DateOnly) {
			continue
		}
		if t, err := time.Parse(layout, text); err == nil {
			return t.UTC(), true
		}
	}
	return time.Time{}, false
}
