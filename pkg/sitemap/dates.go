package sitemap

import (
	"strings"
	"time"
)

// dateLayouts are the W3C forms, the near misses that generators write, and the feeds' RFC 822 forms.
var dateLayouts = []string{
	time.RFC3339, time.DateOnly, "2006-01-02T15:04Z07:00", "2006-01", "2006",
	"2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05", time.DateTime,
	"2 Jan 2006 15:04:05 -0700", "2 Jan 2006 15:04:05 MST", "2 Jan 2006 15:04 -0700", "2 Jan 2006 15:04 MST",
	"2 Jan 06 15:04:05 -0700", "2 Jan 06 15:04:05 MST",
}

// parseDate returns the zero time for a date that it cannot read.
func parseDate(text string) time.Time {
	if _, afterWeekday, found := strings.Cut(text, ", "); found {
		text = afterWeekday
	}
	for _, layout := range dateLayouts {
		if t, err := time.Parse(layout, text); err == nil {
			return t.UTC()
		}
	}
	return time.Time{}
}
