package diff

import (
	"fmt"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/crawlsight/crawlsight/internal/profile"
	"github.com/crawlsight/crawlsight/internal/report"
	"github.com/crawlsight/crawlsight/internal/rules"
	"github.com/crawlsight/crawlsight/internal/store"
	"github.com/crawlsight/crawlsight/pkg/finding"
)

// A shift is one change of one page: to a finding, or else to a crawler's access.
type shift struct {
	kind    Kind
	mark    *profile.Mark
	subject rules.SubjectKind
	// isFresh means that the site did not have the page before.
	isFresh, widens bool

	crawler string
	access  AccessChange
}

// key is equal for the shifts that make one Change.
func (s shift) key() string {
	if m := s.mark; m != nil {
		return keyOf(s.kind, m.Rule, m.Cause, m.Intended, m.Status == finding.Fail)
	}
	return keyOf(s.kind, s.crawler, s.access)
}

func keyOf(parts ...any) string { return fmt.Sprintf("%016x", xxh3.HashString(fmt.Sprintln(parts...))) }

// gravity orders the statuses that a diff follows, and is 0 for the others.
var gravity = map[finding.Status]int{finding.ManualReview: 1, finding.Warn: 2, finding.Fail: 3}

func isExclusion(m *profile.Mark) bool {
	return m.Rule == rules.RobotsExcluded.ID || m.Rule == rules.IndexExcluded.ID
}

func isFault(m *profile.Mark) bool { return gravity[m.Status] > 0 && !isExclusion(m) }

func sameRule(m *profile.Mark) func(*profile.Mark) bool {
	return func(o *profile.Mark) bool { return o.Rule == m.Rule && o.Agent == m.Agent && isFault(o) }
}

func sameCause(m *profile.Mark) func(*profile.Mark) bool {
	return func(o *profile.Mark) bool { return o.Cause == m.Cause }
}

// A pairing is how some pages fared in both runs. Was is nil if the earlier did not admit them.
type pairing struct {
	before, after *side
	store.Pair
	was, is *profile.Profile
}

func (p pairing) shifts() (shifts []shift) {
	fresh := p.was == nil && !p.Passed && p.before.wouldHaveFound(p.is, p.after)
	add := func(kind Kind, m *profile.Mark) {
		if kind != "" {
			shifts = append(shifts, shift{kind: kind, mark: m, subject: p.is.Subject, isFresh: fresh, widens: m.Scope != finding.Page && !p.before.wasFilled(m, p.Template)})
		}
	}
	if p.was != nil {
		shifts = p.accessShifts()
		for i := range p.was.Marks {
			if m := &p.was.Marks[i]; !p.wanders(m) {
				add(p.fateOf(m), m)
			}
		}
	}
	for i := range p.is.Marks {
		switch m := &p.is.Marks[i]; {
		case p.wanders(m):
		case p.was != nil:
			add(p.originOf(m, shifts), m)
		case !isFault(m):
		case !fresh || !slices.Contains(p.before.Rules, m.Rule):
			add(OnlyAfter, m)
		case p.before.wasFilled(m, p.Template):
		case m.Lens.IsSampled():
			add(OnlyAfter, m) // one page of a sample says little of whether its like had the same
		default:
			add(New, m)
		}
	}
	return shifts
}

// wanders reports whether a mark is one that both runs have, on pages that the order of the crawl picks.
func (p pairing) wanders(m *profile.Mark) bool {
	key := store.CauseKey{Rule: m.Rule, Cause: m.Cause}
	return m.Rule == rules.CrawlTrap.ID && p.before.pages[key] > 0 && p.after.pages[key] > 0
}

// originOf says how a mark of the later run came about, or returns "" if it is no change.
func (p pairing) originOf(m *profile.Mark, access []shift) Kind {
	switch {
	case isExclusion(m):
		return p.exclusion(m)
	case !isFault(m):
		return ""
	case p.was.Excluded:
		// It was not judged then. If it is wanted now and still kept out, that is news.
		return either(p.is.Wanted && p.was.Mark(sameCause(m)) != nil && p.before.listsAsWell(p.after), New, OnlyAfter)
	}
	earlier := p.was.Mark(sameRule(m))
	if earlier == nil {
		return either(p.before.couldSee(p.was, p.is, m), New, OnlyAfter)
	}
	rule := rules.Lookup(m.Rule)
	blocksMore := slices.ContainsFunc(access, func(s shift) bool {
		return s.kind == Lost && s.access.By == ByRobots && rule != nil && s.access.Class == rule.Class
	})
	switch {
	case blocksMore, gravity[m.Status] > gravity[earlier.Status] && p.before.listsAsWell(p.after):
		return New
	case earlier.Cause != m.Cause:
		return Changed
	}
	return ""
}

func (p pairing) exclusion(m *profile.Mark) Kind {
	switch {
	case p.was.Excluded:
		return ""
	case p.was.Mark(sameCause(m)) != nil:
		return either(p.after.listsAsWell(p.before), Excluded, "")
	}
	return either(p.before.couldSee(p.was, p.is, m), Excluded, "")
}

// fateOf says what became of a mark of the earlier run, or returns "" if originOf has the word.
func (p pairing) fateOf(m *profile.Mark) Kind {
	switch {
	case isExclusion(m):
		return either(!p.is.Excluded && p.is.Mark(sameCause(m)) == nil && p.after.couldSee(p.is, p.was, m), Included, "")
	case !isFault(m) || p.is.Mark(sameRule(m)) != nil:
		return ""
	}
	return either(!p.is.Excluded && p.after.couldSee(p.is, p.was, m), Fixed, OnlyBefore)
}

func either(condition bool, then, otherwise Kind) Kind {
	if condition {
		return then
	}
	return otherwise
}

func (p pairing) accessShifts() (shifts []shift) {
	if !p.was.Counted && !p.is.Counted {
		return nil
	}
	add := func(crawler report.Access, wasOpen, isOpen bool, change AccessChange) {
		if change.Class = crawler.Class; wasOpen != isOpen {
			shifts = append(shifts, shift{kind: either(isOpen, Gained, Lost), crawler: crawler.Bot, access: change})
		}
	}
	for _, crawler := range p.after.Access {
		if crawler.Legacy {
			continue
		}
		if was, is := p.was.Verdict(crawler.Bot), p.is.Verdict(crawler.Bot); was.Certain && is.Certain {
			blocking := is
			if is.Allowed {
				blocking = was
			}
			add(crawler, was.Allowed, is.Allowed, AccessChange{By: ByRobots, Line: blocking.Line, Rule: blocking.Rule})
		}
		if lens := profile.As(crawler.Bot); p.was.Saw(lens) && p.is.Saw(lens) {
			add(crawler, !slices.Contains(p.was.Refused, crawler.Bot), !slices.Contains(p.is.Refused, crawler.Bot), AccessChange{By: ByWall})
		}
	}
	return shifts
}
