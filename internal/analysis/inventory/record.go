package inventory

import (
	"github.com/crawlsight/crawlsight/internal/analysis/templates"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// A Record is all the rows about one URL. Its times are Unix milliseconds, and 0 if there is none.
type Record struct {
	URL       string
	Sources   []Source
	Checks    []Check
	Sightings []Sighting
}

// A Source is where a URL is known from. A URL has one for each sitemap that has listed it, and at most one other.
type Source struct {
	// Sitemap is empty for the other source, which FoundBy and Referrer describe.
	Sitemap  string
	FoundBy  pb.Source
	Referrer string
	// SeenAt is the start of the last run that stored this source. FirstSeen is when the URL became known.
	SeenAt, FirstSeen, Modified int64
	// Key is from Patterns.Key.
	Key uint64
	Stratum
}

// A Stratum is a group of URLs that are sampled together. It is set once, and does not depend on the URL's own page.
type Stratum struct {
	templates.Place
	// Year is 0 if neither the URL nor its lastmod has one.
	Year uint16
}

// Parts is a set of the parts of a page's result. A run replaces only the parts that it has measured.
type Parts uint8

// The parts. Their values are stored.
const (
	Fetch Parts = 1 << iota
	Render
	Probe
)

// Marks is a set of facts about how a URL came to be checked.
type Marks uint8

// The marks. Their values are stored.
const (
	// InTurn means that the rotation chose the URL for this check.
	InTurn Marks = 1 << iota
	// FirstAtRandom means that the URL was picked at random for its first check. It stands for the unchecked URLs.
	FirstAtRandom
	// FirstInTurn means that it was the rotation that picked it then.
	FirstInTurn
	// WasListed means that a sitemap listed the URL at this check.
	WasListed
	// Unplanned means that the check is from a list, a part of the site, a recheck or the watcher.
	Unplanned
	// Rechecked means that the URL was picked at random from those that had an issue.
	Rechecked
	// Moved means that the URL is unlisted, and that a listed URL's redirects end at it.
	Moved
	// NeedsRedirect means that the moved page fails only because of that redirect. Nobody would otherwise mind
	// its noindex, its block in robots.txt or its lack of content.
	NeedsRedirect
)

// Has reports whether a mark is in the set.
func (m Marks) Has(mark Marks) bool { return m&mark != 0 }

// NextMarks returns the marks of a check. Last is nil for a URL that has never been requested.
func NextMarks(last *pb.PageHistory, reason pb.PlanReason, isListed bool) Marks {
	marks := Marks(last.GetMarks()) & (FirstAtRandom | FirstInTurn)
	isInTurn := reason == pb.PlanReason_PLAN_REASON_ROTATION
	switch {
	case isInTurn && last == nil:
		marks = InTurn | FirstInTurn | FirstAtRandom
	case isInTurn:
		marks |= InTurn
	case reason == pb.PlanReason_PLAN_REASON_SAMPLE && last == nil:
		marks = FirstAtRandom
	}
	if isListed {
		marks |= WasListed
	}
	return marks
}

// Watcher is the Sweep and the RunID of a watcher's checks. They count in a site's status, but runs are planned and
// compared without them, so that a run's report and its changes do not depend on whether the site is watched.
const Watcher = "(watch)"

// A Check is what one run found for a URL.
type Check struct {
	// Parts is empty if the page could not be read.
	Parts Parts
	Marks Marks
	// Sweep is the name of the run's entry in a sites file, if it has one.
	Sweep string
	RunID string
	At    int64
	// Previous is the result of the last check before this one that read the page, or 0.
	Result, Previous ResultID
	// Lasting means that the URL is a page of its own, and worth checking even if nothing leads to it.
	Lasting bool
	Failing bool
	// LeadsTo is the weburl.Hash of the URL at which the redirects of a listed URL end, or 0.
	LeadsTo uint64
}

// A Sighting is a URL that the current run has come across.
type Sighting struct {
	Source pb.Source
	// Referrer is the sitemap or the page that has the URL.
	Referrer string
	Modified int64
	Skip     pb.SkipReason
	// IsEntry means that a sitemap lists it. Admitted means that the run has a result for it.
	IsEntry, Admitted bool
}

// MayBeVariant reports whether a URL may be one of endless variants of a page, such as a filter or a session.
func MayBeVariant(u weburl.URL, kind templates.Kind) bool {
	hasParameters := u.Query != "" || u.SessionParameter() != ""
	return hasParameters && !kind.IsStory() && kind != templates.Product
}

// yearIn returns the first number in a path that reads as a year, or as a date that starts with one. Otherwise 0.
func yearIn(path string, latest int) uint16 {
	const earliest = 1850
	for i := 0; i < len(path); i++ {
		start := i
		for i < len(path) && '0' <= path[i] && path[i] <= '9' {
			i++
		}
		// A year in a headline, as in /world-cup-2018-final, is not when the page was published.
		isSegment := start > 0 && path[start-1] == '/' && (i == len(path) || path[i] == '/')
		isDate := i-start == 4 && i+6 <= len(path) && path[i] == '-' && path[i+3] == '-' && path[i+1] <= '1'
		if digits := i - start; !isDate && (!isSegment || digits != 4 && digits != 8) {
			continue
		}
		year := 0
		for _, digit := range path[start : start+4] {
			year = 10*year + int(digit-'0')
		}
		if year >= earliest && year <= latest {
			return uint16(year)
		}
	}
	return 0
}
