package rules

import "time"

// A Listing compares a site's sitemaps with its earlier runs and with its newest articles.
type Listing struct {
	// At is when the run started.
	At time.Time
	// Pages counts the listed pages, without recent news. ExpectedPages is that count before any fall that still lasts.
	Pages, ExpectedPages uint64
	// Earliest is the earliest lastmod of the listed pages, and EarliestBefore that of the expected ones.
	Earliest, EarliestBefore time.Time
	// IsComplete means that no sitemap went unread. The site may have none.
	IsComplete bool
	// NewestListed is when the newest crawled article that a sitemap lists was published.
	// NewestNews is the newest date in a news sitemap.
	NewestListed, NewestNews time.Time
	// Newest holds the newest indexable articles, newest first. NewestUnlisted holds those that no sitemap lists,
	// although it has had the time.
	Newest, NewestUnlisted []DatedURL
}

// A DatedURL is an article with its publication date.
type DatedURL struct {
	URL       string
	Published time.Time
}

// HasShrunk reports whether the sitemaps have lost half of their pages. A few pages may be deleted at any time.
func (l Listing) HasShrunk() bool {
	const minLost = 20
	return l.IsComplete && 2*l.Pages <= l.ExpectedPages && l.ExpectedPages-l.Pages >= minLost && !l.HasStartedAnew()
}

// HasNoNews reports whether a news sitemap may rightly be empty. Generators keep an article for one or two days.
func (l Listing) HasNoNews() bool {
	return len(l.Newest) > 0 && l.At.Sub(l.Newest[0].Published) > 24*time.Hour
}

// HasStartedAnew reports whether the sitemaps held only the last calendar month or year, and now hold only this one.
func (l Listing) HasStartedAnew() bool {
	const timeZoneSlack = 14 * time.Hour
	year, month, _ := l.At.Add(timeZoneSlack).UTC().Date()
	thisMonth := time.Date(year, month, 1, 0, 0, 0, 0, time.UTC).Add(-timeZoneSlack)
	lastMonth := time.Date(year, month-1, 1, 0, 0, 0, 0, time.UTC).Add(-timeZoneSlack)
	thisYear := time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC).Add(-timeZoneSlack)
	return l.heldOnly(lastMonth, thisMonth) && l.holdsOnlySince(thisMonth) ||
		l.heldOnly(thisYear.AddDate(-1, 0, 0), thisYear) && l.holdsOnlySince(thisYear)
}

// heldOnly asks for a date in the period's first quarter, since a lastmod that is only the clock is near its end.
func (l Listing) heldOnly(start, end time.Time) bool {
	return !l.EarliestBefore.Before(start) && l.EarliestBefore.Sub(start) < end.Sub(start)/4
}

func (l Listing) holdsOnlySince(start time.Time) bool {
	if !l.Earliest.IsZero() {
		return !l.Earliest.Before(start)
	}
	// An empty sitemap is right only until there is an article to list.
	return len(l.Newest) > 0 && l.Newest[0].Published.Before(start.Add(24*time.Hour))
}
