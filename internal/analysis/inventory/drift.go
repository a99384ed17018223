package inventory

import (
	"cmp"
	"math"
	"slices"
	"time"
)

// After a release or a fix, most stored checks are out of date. They would speak for the site until each URL has had
// its turn again. This file finds the issues for which that has happened, and where.

const (
	// MinChanged is the fewest pages that have to change before anything is concluded about others.
	MinChanged = 3
	// minLikelihoodRatio is a G statistic that chance reaches in about one test of 50,000.
	// A site has hundreds of tests a night.
	minLikelihoodRatio = 18
)

// Drift says where the last rotation contradicts the older checks.
type Drift[Issue comparable] struct {
	// Changes holds, for each issue, the groups whose older checks are out of date.
	Changes map[Issue][]Change
	// Risen holds the issues that are more common on the URLs that the last rotation checked for the first time,
	// than on those of earlier rotations. No URL's own last check can show that.
	Risen map[Issue]bool
}

// A Change is a template, or one of its sections or years, in which an issue has come or gone.
type Change struct {
	Template string `json:"template"`
	Section  string `json:"section,omitempty"`
	// Year is 0 for the URLs without a date.
	Year   *int `json:"year,omitempty"`
	Listed bool `json:"listed"`
	// Since is the start of the run that showed the change.
	Since time.Time `json:"since"`
	// Fills means that most of that run's sample of the group had gained the issue.
	Fills bool `json:"fills,omitempty"`
}

func changeOf(key groupKey, since time.Time) Change {
	change := Change{Template: key.template, Section: key.section, Listed: key.listed, Since: since}
	if key.level == byYear {
		change.Year = new(int(key.year))
	}
	return change
}

func keyOf(change Change) groupKey {
	switch {
	case change.Year != nil:
		return groupKey{byYear, change.Template, "", uint16(*change.Year), change.Listed}
	case change.Section != "":
		return groupKey{bySection, change.Template, change.Section, 0, change.Listed}
	}
	return groupKey{byTemplate, change.Template, "", 0, change.Listed}
}

// FindDrift takes when the last rotation started, the changes that were known before, and a function that returns
// the distinct issues that a cell's URLs have by one of their results.
//
// A change holds until every URL that can be checked has been checked since. Later nights would not show it again,
// because they are compared with the nights after the change too.
func FindDrift[Issue comparable](
	cells []*Cell, rotatedAt time.Time, known map[Issue][]Change, issuesOf func(*Cell, ResultID) []Issue,
) Drift[Issue] {
	groups := map[groupKey]*driftEvidence[Issue]{}
	var keys []groupKey
	for _, c := range cells {
		if !c.Checked {
			continue
		}
		now, before := issuesOf(c, c.Fetch), issuesOf(c, c.Previous)
		if c.Source != nil && c.Previous == 0 {
			before = issuesOf(c.Source, c.Source.Previous)
		}
		for _, key := range driftGroupsOf(c) {
			if groups[key] == nil {
				groups[key] = newDriftEvidence[Issue]()
				keys = append(keys, key)
			}
			groups[key].add(c, now, before)
		}
	}

	d := Drift[Issue]{map[Issue][]Change{}, map[Issue]bool{}}
	add := func(issue Issue, change Change) {
		key := keyOf(change)
		isKnown := slices.ContainsFunc(d.Changes[issue], func(other Change) bool { return keyOf(other) == key })
		if e := groups[key]; e != nil && !isKnown && e.oldestCheck < change.Since.UnixMilli() {
			d.Changes[issue] = append(d.Changes[issue], change)
		}
	}
	for issue, changes := range known {
		for _, change := range changes {
			add(issue, change)
		}
	}
	for _, key := range keys {
		evidence := groups[key]
		for issue := range evidence.issues {
			amongFirstChecks := evidence.firstChecks.trend(issue)
			if amongFirstChecks > 0 {
				d.Risen[issue] = true
			}
			// The last case is a fault that lasted one night, on pages that are not checked again.
			if amongFirstChecks != 0 || evidence.hasChanged(issue) || evidence.laterChecks.trend(issue) < 0 {
				change := changeOf(key, rotatedAt)
				change.Fills = 2*evidence.gained[issue] > evidence.inTurn
				add(issue, change)
			}
		}
	}
	return d
}

// driftGroupsOf returns the cell's template, and its year and its section of that template.
func driftGroupsOf(c *Cell) []groupKey { return groupKeysOf(c, Fetch)[1:] }

// HasFilled reports whether an issue came to most of the pages like a cell's, though few may have been checked since.
func (d Drift[Issue]) HasFilled(c *Cell, issue Issue) bool {
	return slices.ContainsFunc(d.Changes[issue], func(change Change) bool {
		return change.Fills && slices.Contains(driftGroupsOf(c), keyOf(change))
	})
}

// Outdated returns the cells whose older checks no longer show who has some issues.
func (d Drift[Issue]) Outdated(cells []*Cell, matters func(Issue) bool) map[*Cell]bool {
	groups := map[groupKey]bool{}
	for issue, changes := range d.Changes {
		for _, change := range changes {
			if matters(issue) {
				groups[keyOf(change)] = true
			}
		}
	}
	outdated := map[*Cell]bool{}
	for _, c := range cells {
		if len(groups) > 0 && slices.ContainsFunc(driftGroupsOf(c), func(key groupKey) bool { return groups[key] }) {
			outdated[c] = true
		}
	}
	return outdated
}

// driftEvidence is what the checks of one group of cells say.
type driftEvidence[Issue comparable] struct {
	issues      map[Issue]bool
	oldestCheck int64
	// These count recent checks against the same URLs' previous ones. Only a URL in its turn counts as having gained
	// an issue: an edited article says nothing about the others.
	has, gained, had, lost map[Issue]int
	// inTurn counts the URLs that could have gained one.
	inTurn int
	// firstChecks compares the rotations that checked URLs for the first time. laterChecks compares the rest of the
	// last rotation with all older checks.
	firstChecks, laterChecks comparison[Issue]
}

func newDriftEvidence[Issue comparable]() *driftEvidence[Issue] {
	return &driftEvidence[Issue]{
		issues:      map[Issue]bool{},
		oldestCheck: math.MaxInt64,
		has:         map[Issue]int{},
		gained:      map[Issue]int{},
		had:         map[Issue]int{},
		lost:        map[Issue]int{},
		firstChecks: comparison[Issue]{},
		laterChecks: comparison[Issue]{},
	}
}

func (e *driftEvidence[Issue]) add(c *Cell, now, before []Issue) {
	e.oldestCheck = min(e.oldestCheck, cmp.Or(c.OldestCheck, math.MaxInt64))
	sampled := c.SampledAs()
	isRecheckInTurn := sampled.Marks.Has(InTurn) && sampled.Previous != 0
	if isRecheckInTurn && c.Source == nil {
		e.inTurn += c.Count
	}
	for _, issue := range now {
		e.issues[issue] = true
		if isRecheckInTurn {
			e.has[issue] += c.Count
		}
		if isRecheckInTurn && !slices.Contains(before, issue) {
			e.gained[issue] += c.Count
		}
	}
	for _, issue := range before {
		e.issues[issue] = true
		e.had[issue] += c.Count
		if !slices.Contains(now, issue) {
			e.lost[issue] += c.Count
		}
	}
	if sampled.Marks.Has(FirstInTurn) {
		e.firstChecks.add(c, now, sampled.Marks.Has(InTurn) && sampled.Previous == 0)
	}
	if isRecheckInTurn || !sampled.IsRecent() {
		e.laterChecks.add(c, now, isRecheckInTurn)
	}
}

// hasChanged reports whether so many pages have gained or lost an issue that the stored checks are further off than
// a sample's standard error, which is about the square root of its count.
func (e *driftEvidence[Issue]) hasChanged(issue Issue) bool {
	exceedsError := func(changed, count int) bool { return changed >= MinChanged && changed*changed > count }
	return exceedsError(e.gained[issue], e.has[issue]) || exceedsError(e.lost[issue], e.had[issue])
}

// A comparison holds a recent and an older sample of each stratum.
type comparison[Issue comparable] map[Stratum]*struct{ recent, all tally[Issue] }

func (c comparison[Issue]) add(cell *Cell, issues []Issue, isRecent bool) {
	stratum := cell.SampledAs().Stratum
	if c[stratum] == nil {
		c[stratum] = new(struct{ recent, all tally[Issue] })
	}
	c[stratum].all.add(cell, issues)
	if isRecent {
		c[stratum].recent.add(cell, issues)
	}
}

// trend returns 1 if an issue is more common in the recent sample than chance explains, -1 if less, and otherwise 0.
// It is a G-test within strata, so it does not matter that the samples have different shares of each.
func (c comparison[Issue]) trend(issue Issue) int {
	// These count the recent sample's URLs that have the issue, and those that do not.
	var with, without frequency
	for _, stratum := range c {
		all, recent := stratum.all, stratum.recent
		// A stratum says nothing if it lacks one of the samples, or if all its URLs agree.
		if pages := all.byIssue[issue]; 0 < pages && pages < all.urls && 0 < recent.urls && recent.urls < all.urls {
			share := float64(recent.urls) / float64(all.urls)
			with.add(recent.byIssue[issue], pages, share)
			without.add(max(0, recent.urls-recent.byIssue[issue]), all.urls-pages, share)
		}
	}
	switch {
	case with.g()+without.g() < minLikelihoodRatio || math.Abs(with.observed-with.expected) < MinChanged:
		return 0
	case with.observed > with.expected:
		return 1
	}
	return -1
}

// A frequency is how many of a total are in the recent sample, and how many would be by chance.
type frequency struct{ observed, expected, total float64 }

func (f *frequency) add(observed, total int, share float64) {
	f.observed += float64(observed)
	f.expected += share * float64(total)
	f.total += float64(total)
}

func (f frequency) g() float64 {
	term := func(observed, expected float64) float64 {
		if observed == 0 {
			return 0
		}
		return 2 * observed * math.Log(observed/expected)
	}
	return term(f.observed, f.expected) + term(f.total-f.observed, f.total-f.expected)
}

// A tally counts URLs, and those that have each issue.
type tally[Issue comparable] struct {
	urls    int
	byIssue map[Issue]int
}

func (t *tally[Issue]) add(c *Cell, issues []Issue) {
	if t.byIssue == nil {
		t.byIssue = map[Issue]int{}
	}
	if c.Source == nil {
		t.urls += c.Count
	}
	for _, issue := range issues {
		t.byIssue[issue] += c.Count
	}
}
