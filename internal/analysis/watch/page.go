// Package watch decides what the checks of new articles and key pages mean: when a problem is confirmed, when a page is
// checked again, and which incidents a site has. services/watcher makes the requests. docs/watch.md describes both.
package watch

import (
	"cmp"
	"slices"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/pageclass"
)

const (
	day = 24 * time.Hour
	// MaxAge is how long an article counts as new, as in Google News.
	MaxAge = 2 * day
	// MaxFailingAge is how long an article is watched if its problem lasts.
	MaxFailingAge = 30 * day
)

// ConfirmPauses holds the waits between the checks that confirm a change.
var ConfirmPauses = [...]time.Duration{3 * time.Second, 8 * time.Second}

// An Interval is the time between a site's polls.
type Interval time.Duration

// Slow is the time between the checks that are too costly for every poll.
func (i Interval) Slow() time.Duration { return i.polls(5) }

// polls returns the time of n polls, but no more than n minutes, and no less than one poll.
func (i Interval) polls(n time.Duration) time.Duration {
	return max(time.Duration(i), n*min(time.Duration(i), time.Minute))
}

// A Role is why a page is watched.
type Role string

// The roles. The home page and the section fronts are the key pages.
const (
	Article Role = "article"
	Home    Role = "home"
	Front   Role = "front"
)

// A Status is what is known of a watched page.
type Status string

// The statuses.
const (
	Waiting    Status = "waiting"
	OK         Status = "ok"
	Unknown    Status = "unknown" // it could not be measured, through no fault of the site
	Confirming Status = "confirming"
	Failing    Status = "failing"
	Removed    Status = "removed" // it is gone, and nothing lists it any more
	Earlier    Status = "earlier" // it was published before the watch began
	Ignored    Status = "ignored" // the home page links to it, and it is neither a new article nor a section front
)

// A Page is a watched page. It is stored as JSON, so fields may only be added.
type Page struct {
	URL    string `json:"url"`
	Role   Role   `json:"role" enum:"article,home,front"`
	Status Status `json:"status" enum:"waiting,ok,unknown,confirming,failing,removed,earlier,ignored"`
	// Source is the feed or the page on which it was first seen. FromLink means that it was a page.
	Source   string `json:"source,omitempty"`
	FromLink bool   `json:"from_link,omitempty"`
	Title    string `json:"title,omitempty"`

	PublishedAt    time.Time `json:"published_at,omitzero"`
	SeenAt         time.Time `json:"seen_at"`
	FirstCheckedAt time.Time `json:"first_checked_at,omitzero"`
	CheckedAt      time.Time `json:"checked_at,omitzero"`
	// NextAt is zero if no check is planned.
	NextAt time.Time `json:"next_check_at,omitzero"`

	// Problems holds the confirmed problems. Unconfirmed holds what the last check found, if that differs from them.
	Problems    []Problem `json:"problems,omitempty"`
	Unconfirmed []Problem `json:"unconfirmed,omitempty"`
	// Note says why the status is unknown, or which problem the owner has accepted.
	Note string `json:"note,omitempty"`
	// Sampled means that the page has been rendered or probed.
	Sampled bool `json:"sampled,omitempty"`

	Memory `json:"-"`
}

// Memory is what only the page's next check needs.
type Memory struct {
	// Differences counts the checks in a row that have disagreed with the confirmed problems.
	Differences int  `json:"differences,omitempty"`
	WasOK       bool `json:"was_ok,omitempty"`
	// FailedAt holds when each problem that the page has ever had was last found, by its key.
	FailedAt map[string]time.Time `json:"failed_at,omitempty"`
	// Links counts a key page's links to the site, when it last had no problem.
	Links int `json:"links,omitempty"`
	// History is a pb.PageHistory.
	History []byte `json:"history,omitempty"`
	// Revision counts how often the page has been stored.
	Revision uint64 `json:"-"`
}

// An Observation is the result of one check.
type Observation struct {
	At       time.Time
	Problems []Problem
	// Seen holds the checks that were completed. A problem that only another check finds stays as it is.
	Seen []pageclass.CheckKind
	// Unmeasured says why the page could not be judged. Accepted names a problem that the owner intends.
	Unmeasured, Accepted string
	// IsConfirmed means that the site has said that it will be down for a while, and must not be asked again.
	IsConfirmed bool
	// IsRemoved means that the page is gone, and that nothing lists it.
	IsRemoved bool
	Title     string
	Published time.Time
	// IsStory means that the page, or else its URL, looks like an article.
	IsStory bool
}

// Record applies a check, and plans an article's next. It reports whether the confirmed problems have changed.
func (p *Page) Record(o Observation, every Interval) (changed bool) {
	p.CheckedAt = o.At
	p.FirstCheckedAt = cmp.Or(p.FirstCheckedAt, o.At)
	p.Title = cmp.Or(o.Title, p.Title)
	p.PublishedAt = cmp.Or(p.PublishedAt, o.Published)
	p.Note = cmp.Or(o.Unmeasured, o.Accepted)
	p.NextAt = time.Time{}
	isOld := !o.Published.IsZero() && p.SeenAt.Sub(o.Published) > MaxAge
	// A page that fails cannot show whether it is an article.
	mayBeStory := o.IsStory || hasKey(o.Problems, unavailable)
	if !p.HasResult() && p.FromLink && (isOld || !mayBeStory) {
		p.Ignore()
		return false
	}

	found := p.withUnmeasured(o)
	// A link in the menu may be a login or another product, which is meant to be as it is.
	if p.Role == Front && !p.WasOK && len(found) > 0 {
		p.Status = Unknown
		p.Note = "It has had this since the watch began: " + found[0].Title
		return false
	}
	changed = !slices.Equal(keysOf(found), keysOf(p.Problems))
	if changed {
		p.Differences++
		if p.Differences < p.checksToConfirm(found) && !o.IsConfirmed {
			p.Status = Confirming
			p.Unconfirmed = found
			p.NextAt = o.At.Add(ConfirmPauses[p.Differences-1])
			return false
		}
	}
	p.confirm(found, o)
	if p.Role == Article {
		p.NextAt = p.nextCheck(every)
	}
	return changed
}

// Ignore ends the watch of a page.
func (p *Page) Ignore() {
	p.Status = Ignored
	p.NextAt = time.Time{}
	p.Problems = nil
	p.Unconfirmed = nil
	p.Differences = 0
}

// withUnmeasured returns a check's problems, with the earlier ones that it could not have found.
func (p *Page) withUnmeasured(o Observation) []Problem {
	if o.IsRemoved {
		return nil
	}
	found := slices.Clone(o.Problems)
	for _, earlier := range p.Problems {
		if !slices.Contains(o.Seen, earlier.Check) && !hasKey(found, earlier.Key) {
			found = append(found, earlier)
		}
	}
	return found
}

// checksToConfirm asks for more of a failed request, since a CDN may cache a 404 for some seconds.
func (p *Page) checksToConfirm(found []Problem) int {
	isNewFailure := func(f Problem) bool { return f.IsOfRequest() && !hasKey(p.Problems, f.Key) }
	if slices.ContainsFunc(found, isNewFailure) {
		return len(ConfirmPauses) + 1
	}
	return len(ConfirmPauses)
}

func (p *Page) confirm(found []Problem, o Observation) {
	p.Problems = found
	p.Unconfirmed = nil
	p.Differences = 0
	switch {
	case len(found) > 0:
		p.Status = Failing
	case o.IsRemoved:
		p.Status = Removed
	case o.Unmeasured != "":
		p.Status = Unknown
	default:
		p.Status, p.WasOK = OK, true
	}
	for _, problem := range found {
		if p.FailedAt == nil {
			p.FailedAt = map[string]time.Time{}
		}
		p.FailedAt[problem.Key] = o.At
	}
}

// nextCheck spreads a few checks over two days, since paywalls and edits come later.
func (p *Page) nextCheck(every Interval) time.Time {
	age := p.CheckedAt.Sub(p.SeenAt)
	for _, due := range []time.Duration{every.polls(15), time.Hour, 6 * time.Hour, day, MaxAge} {
		if age < due {
			return p.SeenAt.Add(due)
		}
	}
	if p.Status == Failing && age < MaxFailingAge {
		return p.CheckedAt.Add(day)
	}
	return time.Time{}
}

// A Sample says what a check does beyond fetching the page.
type Sample struct{ Render, Probe bool }

// Needs returns what it takes to confirm the page's problems, or to show that they are fixed.
func (p *Page) Needs() (sample Sample) {
	for _, problem := range slices.Concat(p.Problems, p.Unconfirmed) {
		sample.Render = sample.Render || problem.Check == pageclass.Render
		sample.Probe = sample.Probe || problem.Check.IsSampled() && problem.Check != pageclass.Render
	}
	return sample
}

// CheckNow makes the page due, unless a change is being confirmed.
func (p *Page) CheckNow(now time.Time) {
	if p.Status != Confirming || p.NextAt.IsZero() {
		p.NextAt = now
	}
}

// HasResult reports whether any check of the page has been confirmed.
func (p *Page) HasResult() bool {
	if p.Status == Confirming {
		return p.WasOK || len(p.FailedAt) > 0
	}
	return p.Status != Waiting && p.Status != Earlier && p.Status != Ignored
}

// HasProblem reports whether the page has a confirmed problem with a key.
func (p *Page) HasProblem(key string) bool { return hasKey(p.Problems, key) }

// IsDown reports whether the page's last request failed, or got a placeholder.
func (p *Page) IsDown() bool {
	return slices.ContainsFunc(slices.Concat(p.Problems, p.Unconfirmed), Problem.IsOutage)
}
