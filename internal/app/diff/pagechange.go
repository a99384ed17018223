package diff

import (
	"fmt"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/crawlsight/crawlsight/internal/analysis/pageclass"
	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/store"
	"github.com/crawlsight/crawlsight/pkg/finding"
)

// noChange is the kind of a finding that a diff does not list.
const noChange Kind = ""

// A pageChange is one change of one page: to a finding, to its content, or else to a crawler's access.
type pageChange struct {
	kind Kind

	ref     *pageclass.FindingRef
	subject rules.SubjectKind
	// isNewURL means that the site did not have the page before.
	isNewURL     bool
	widens       bool
	spreadInYear bool
	onStartPage  bool
	inNavigation bool

	content *ContentChange

	crawler string
	access  AccessChange
}

// key is equal for the page changes that make one Change.
func (c pageChange) key() string {
	if ref := c.ref; ref != nil {
		return keyOf(c.kind, ref.Rule, ref.Cause, ref.Intended, ref.Status == finding.Fail)
	}
	if c.content != nil {
		return keyOf(c.kind, *c.content)
	}
	return keyOf(c.kind, c.crawler, c.access)
}

// keyOf must keep its results, because stored alerts and links to the dashboard hold them.
func keyOf(parts ...any) string { return fmt.Sprintf("%016x", xxh3.HashString(fmt.Sprintln(parts...))) }

// A classPair is the class of some pages in each run.
type classPair struct {
	before, after *runSide
	shared        sharedParts
	store.Pair
	// was is nil if nothing is known of the pages from before the later run.
	was, is *pageclass.Class
	// atOldURL is set if the pages have just moved here from listed URLs. It is their class at the last check there.
	atOldURL *pageclass.Class
	// isFromLastCheck means that the earlier run did not request the pages, and was is from lastChecks.
	isFromLastCheck bool
	// strata is set with isFromLastCheck.
	strata runStrata
}

// isIn reports whether the pages are in a segment, or were.
func (p classPair) isIn(segment string) bool {
	return p.is.IsIn(segment) || p.was != nil && p.was.IsIn(segment)
}

// isNewURL reports whether the site did not have the pages before.
// A check of the URL that they have moved from would have found them, whichever run made it.
func (p classPair) isNewURL() bool {
	return p.was == nil && !p.Skipped && (p.atOldURL != nil || p.before.wouldHaveFound(p.is, p.after))
}

// changes returns what changed on each of the pages.
func (p classPair) changes() (changes []pageChange) {
	isNewURL := p.isNewURL()
	add := func(kind Kind, ref *pageclass.FindingRef) {
		kind = p.inViewOfSite(kind, ref)
		if kind == noChange || p.isNoise(ref) {
			return
		}
		changes = append(changes, pageChange{
			kind:         kind,
			ref:          ref,
			subject:      p.is.Subject,
			isNewURL:     isNewURL,
			widens:       p.widens(ref),
			spreadInYear: p.hasSpreadInYear(ref),
			onStartPage:  p.is.Start,
			inNavigation: p.is.Navigation && p.was != nil,
		})
	}
	if p.was == nil {
		for i := range p.is.Findings {
			add(p.kindOnUnmatchedPage(&p.is.Findings[i], isNewURL), &p.is.Findings[i])
		}
		return changes
	}

	access := p.accessChanges()
	changes = slices.Concat(access, p.contentChanges())
	for i := range p.was.Findings {
		add(p.kindOfEarlier(&p.was.Findings[i], access), &p.was.Findings[i])
	}
	for i := range p.is.Findings {
		add(p.kindOfLater(&p.is.Findings[i], access), &p.is.Findings[i])
	}
	return changes
}

// accessChanges returns the crawlers that lost or gained the pages.
func (p classPair) accessChanges() (changes []pageChange) {
	if !p.was.Counted && !p.is.Counted {
		return nil
	}
	add := func(crawler report.Access, wasAllowed, isAllowed bool, access AccessChange) {
		if wasAllowed == isAllowed {
			return
		}
		kind := Lost
		if isAllowed {
			kind = Gained
		}
		access.Class = crawler.Class
		changes = append(changes, pageChange{kind: kind, crawler: crawler.Bot, access: access})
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
		if probe := pageclass.As(crawler.Bot); p.was.Saw(probe) && p.is.Saw(probe) {
			wasServed := !slices.Contains(p.was.Refused, crawler.Bot)
			isServed := !slices.Contains(p.is.Refused, crawler.Bot)
			add(crawler, wasServed, isServed, AccessChange{By: ByChallenge})
		}
	}
	return changes
}
