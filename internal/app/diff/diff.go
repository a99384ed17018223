// Package diff says what changed between two runs. It compares only what was measured both times:
// a page that the earlier run did not fetch is compared with its own last check.
// A finding that could not have been detected at one of those times is listed separately, and is neither new nor fixed.
package diff

import (
	"math"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/score"
	"github.com/crawlsight/crawlsight/pkg/bots"
	"github.com/crawlsight/crawlsight/pkg/finding"
)

// A Diff is everything that `diff` prints.
type Diff struct {
	Before report.Run `json:"before"`
	After  report.Run `json:"after"`
	Scores Scores     `json:"scores"`
	Pages  Overlap    `json:"pages"`
	// Notes names the settings in which the runs differ.
	Notes []string `json:"notes"`
	// Changes is empty for a site that has not changed. The worst come first.
	Changes []Change `json:"changes"`
	// Uncompared holds the findings on pages that only one of the runs measured.
	Uncompared []Change `json:"uncompared"`
	// Readiness holds the GEO codes whose result has changed. They do not count as regressions.
	Readiness []CodeChange `json:"readiness"`
	// Traffic holds the problems in the access logs that appeared or went away. They fail no gate.
	Traffic []TrafficChange `json:"traffic"`
}

// IsEmpty reports whether nothing has changed.
func (d Diff) IsEmpty() bool { return len(d.Changes)+len(d.Readiness)+len(d.Traffic) == 0 }

// Scores holds both runs' scores, whether or not they rest on the same pages.
type Scores struct {
	Search Values `json:"search"`
	AI     Values `json:"ai"`
}

// Values holds one score from each run. A value is nil if its run is unscored.
type Values struct {
	Before *float64 `json:"before"`
	After  *float64 `json:"after"`
	// UnreadBefore and UnreadAfter are the percentages of pages that each run could not read.
	UnreadBefore float64 `json:"unread_before"`
	UnreadAfter  float64 `json:"unread_after"`
}

// ScoresOf pairs the scores of two runs.
func ScoresOf(before, after report.Scores) Scores {
	return Scores{valuesOf(before.Search, after.Search), valuesOf(before.AI, after.AI)}
}

func valuesOf(before, after score.Score) Values {
	return Values{Before: before.Value, After: after.Value, UnreadBefore: before.Unread, UnreadAfter: after.Unread}
}

// Overlap counts pages by which of the runs got the site's own response for them.
type Overlap struct {
	Both       int `json:"both"`
	OnlyBefore int `json:"only_before"`
	OnlyAfter  int `json:"only_after"`
	// CheckedEarlier counts those of OnlyAfter that are compared with their own last check, by an older run.
	CheckedEarlier int `json:"checked_earlier"`
}

// A Kind is what happened.
type Kind string

// The kinds of change, in the order in which they are listed.
const (
	New      Kind = "new"      // pages have an issue that they did not have
	Returned Kind = "returned" // like New, but an older run had the issue on those pages
	Unread   Kind = "unread"   // a template or a section that was served is now blocked, off the site or not responding
	Emptied  Kind = "emptied"  // the sitemaps list nothing any more
	Excluded Kind = "excluded" // pages are now kept out of search, and found only through links
	Content  Kind = "content"  // the pages of a template or a section have gained or lost text, markup or a directive
	Lost     Kind = "lost"     // a crawler lost access
	Robots   Kind = "robots"   // robots.txt has other lines, or can no longer be read, or can again
	Changed  Kind = "changed"  // pages have the same finding for another cause
	Fixed    Kind = "fixed"
	Gained   Kind = "gained"
	Included Kind = "included" // pages are no longer excluded
	Score    Kind = "score"

	// These two are only in Uncompared.
	OnlyAfter  Kind = "only_after"
	OnlyBefore Kind = "only_before"
)

// Kinds lists every kind, in order.
var Kinds = []Kind{
	New, Returned, Unread, Emptied, Excluded, Content, Lost, Robots, Changed, Fixed, Gained, Included, Score,
	OnlyAfter, OnlyBefore,
}

// IsRegression reports whether a change of this kind is a finding that the earlier run did not have.
func (k Kind) IsRegression() bool { return k == New || k == Returned }

// NeedsAction reports whether a change of this kind is shown with its evidence and its fix.
func (k Kind) NeedsAction() bool { return k.IsRegression() || k == Unread || k == Excluded }

// A Change is one thing that happened, with the number of pages or files that it happened to.
type Change struct {
	Kind Kind `json:"kind"`
	// ID is a rule, a crawler, a trait, "robots.txt", "sitemaps", "search" or "ai".
	ID string `json:"id"`
	// Key is unique among the changes of one diff.
	Key   string `json:"key"`
	Title string `json:"title"`
	Pages int    `json:"pages"`
	// URLs holds the first few URLs, and Templates and Sections the few with the most pages.
	URLs      []string `json:"urls,omitempty"`
	Templates []string `json:"templates,omitempty"`
	Sections  []string `json:"sections,omitempty"`

	// One of these is set, by the kind. Emptied has none of them.
	Finding *FindingChange `json:"finding,omitempty"`
	Access  *AccessChange  `json:"access,omitempty"`
	Content *ContentChange `json:"content,omitempty"`
	Robots  *RobotsChange  `json:"robots,omitempty"`
	Score   *Values        `json:"score,omitempty"`

	byPart map[part]int
}

// Overlaps reports whether two changes are about the same issue, and may have pages in common.
func (c Change) Overlaps(other Change) bool {
	if c.Finding == nil || other.Finding == nil || c.ID != other.ID || c.Finding.Cause != other.Finding.Cause {
		return false
	}
	return len(c.byPart) == 0 || c.SharesSection(other)
}

// SharesSection reports whether two changes both have pages in some section of one template.
func (c Change) SharesSection(other Change) bool {
	for p := range c.byPart {
		if other.byPart[p] > 0 {
			return true
		}
	}
	return false
}

// A FindingChange is an issue that appeared, changed or went away.
type FindingChange struct {
	Cause string `json:"cause"`
	rules.Grade
	Scope    finding.Scope     `json:"scope"`
	Subject  rules.SubjectKind `json:"subject"`
	Intended bool              `json:"intended"`
	// ByRobots means that a line of robots.txt is the cause. Agent is the simulated crawler that the issue is about.
	ByRobots bool   `json:"by_robots"`
	Agent    string `json:"agent,omitempty"`
	// Sampled means that only pages that were rendered or probed can have it.
	Sampled bool `json:"sampled"`
	// Sample is set if the later run has the issue, and checked only some pages for it.
	Sample *report.Sample `json:"sample,omitempty"`
	// Widened means that the issue now fills a section or a year of it, a template or the site, and did not before.
	Widened bool `json:"widened"`
	// SpreadInYear means that nearly all the pages that the run fetched of some section's year have gained the issue,
	// and not by chance.
	SpreadInYear bool `json:"-"`
	// OnStartPage means that the start URL or the home page is among its pages.
	OnStartPage bool `json:"on_start_page"`
	// InNavigation means that one of its pages is in the site's navigation.
	InNavigation bool `json:"in_navigation"`
	// PagesBefore and PagesAfter count all pages that have the issue in each run, compared or not.
	PagesBefore int `json:"pages_before"`
	PagesAfter  int `json:"pages_after"`
	// NewURLs counts the change's pages that the site did not have before.
	NewURLs   int       `json:"new_urls"`
	FirstSeen time.Time `json:"first_seen"`
	// Example is the finding on the first of the pages, from the run that has it.
	Example *finding.Finding `json:"example,omitempty"`
}

// IsUnknownBefore reports whether an uncompared finding may be a regression.
// That is so if the earlier run had the issue on no page, or if the issue has widened.
func (c Change) IsUnknownBefore() bool {
	return c.Kind == OnlyAfter && (c.Finding.PagesBefore == 0 || c.Finding.Widened)
}

// An AccessChange is a crawler that lost or gained pages.
type AccessChange struct {
	Class bots.Class `json:"class"`
	// By is "robots.txt", or "wall" if a request with the crawler's user agent met a bot challenge or a WAF block.
	By string `json:"by"`
	// Line and Rule are what blocks the crawler: in the later run if it lost access, and otherwise in the earlier.
	Line uint32 `json:"line,omitempty"`
	Rule string `json:"rule,omitempty"`
}

// The values of AccessChange.By.
const (
	ByRobots    = "robots.txt"
	ByChallenge = "wall"
)

// Delta is the change of a score. It is 0 if either run is unscored, or read much less of the site than the other.
func (v Values) Delta() float64 {
	if v.Before == nil || v.After == nil || math.Abs(v.UnreadAfter-v.UnreadBefore) > score.MaxUnread {
		return 0
	}
	return *v.After - *v.Before
}
