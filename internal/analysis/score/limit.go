package score

import (
	"cmp"
	"maps"
	"slices"
)

// BelowA is the highest score of a site that has a fatal failure.
const BelowA = 89.9

// A Limit keeps a site's score below the mean of its pages, in which a large site would hide a serious fault.
type Limit struct {
	Value  float64 `json:"value"`
	Reason Reason  `json:"reason"`
	// ID is the rule that causes it. It is empty for PagesLeft.
	ID string `json:"id,omitempty"`
}

// A Reason is why a site's score is limited.
type Reason string

// The reasons.
const (
	HomePage        Reason = "home_page"
	HalfOfArticles  Reason = "half_of_articles"
	FatalFailure    Reason = "fatal_failure"
	TenthOfArticles Reason = "tenth_of_articles"
	// PagesLeft means that pages with low scores have been broken or hidden since the last run.
	PagesLeft Reason = "pages_left"
)

// Describe says what limits the score. Cause is how the rule is to be named.
func (l Limit) Describe(cause string) string {
	capped := "the site is capped at " + Format(&l.Value) + " by " + cause
	switch l.Reason {
	case HomePage:
		return capped + " on the home page"
	case HalfOfArticles:
		return capped + " on half or more of the articles"
	case TenthOfArticles:
		return capped + " on a tenth or more of the articles"
	case FatalFailure:
		return capped
	default:
		return "pages that were broken or hidden since the last run count at their last score"
	}
}

// A limitedMean is the mean of some pages, with the counts that may limit it.
type limitedMean struct {
	mean guardedMean
	// These name the rules that cap a page, or by which a page serves nothing.
	onHome                   string
	anywhere, onArticles     map[string]float64
	articles, brokenArticles float64
	// These also count the failures that cap no page.
	failingHome     string
	failing         map[string]float64
	failingArticles float64
}

func newLimitedMean() limitedMean {
	return limitedMean{anywhere: map[string]float64{}, onArticles: map[string]float64{}, failing: map[string]float64{}}
}

func (m *limitedMean) add(role Role, page Page, count Count) {
	if !page.Scored {
		return
	}
	m.mean.add(page.Value, role.Weight*count.Share, page.onlyWarned)
	if role.IsHome {
		m.onHome = cmp.Or(m.onHome, page.deadEnd, cmp.Or(page.Caps...))
		m.failingHome = cmp.Or(m.failingHome, page.failure)
	}
	if role.IsArticle {
		m.articles += count.Share
	}
	rule := cmp.Or(page.deadEnd, cmp.Or(page.Caps...))
	if rule != "" && role.IsArticle {
		m.brokenArticles += count.Share
		m.onArticles[rule] += count.Share
	}
	if failure := cmp.Or(rule, page.failure); failure != "" && role.IsArticle {
		m.failingArticles += count.Share
		m.failing[failure] += count.Share
	}
	if page.Caps != nil || page.isOutage { // every large site lists a few pages that are gone
		m.anywhere[rule] += float64(max(1, count.Pages))
	}
}

// minArticles keeps one deleted article of two from being taken for an outage.
const minArticles = 5

func (m *limitedMean) isHalfBroken() bool {
	isFatal := m.brokenArticles >= minArticles || m.brokenArticles > 0 && m.anywhere[commonest(m.onArticles)] > 0
	return isFatal && 2*m.brokenArticles >= m.articles
}

// value returns the mean, or the limit if that is lower. A plain mean has no Reason.
func (m *limitedMean) value() Limit {
	switch mean, _ := m.mean.value(); {
	case mean > Cap && m.onHome != "":
		return Limit{Cap, HomePage, m.onHome}
	case mean > Cap && m.isHalfBroken():
		return Limit{Cap, HalfOfArticles, commonest(m.onArticles)}
	case mean > BelowA && len(m.anywhere) > 0:
		return Limit{BelowA, FatalFailure, commonest(m.anywhere)}
	case mean > BelowA && m.failingHome != "":
		return Limit{BelowA, HomePage, m.failingHome}
	case mean > BelowA && m.failingArticles >= minArticles && 10*m.failingArticles >= m.articles:
		return Limit{BelowA, TenthOfArticles, commonest(m.failing)}
	default:
		return Limit{Value: mean}
	}
}

func commonest(pages map[string]float64) string {
	byPages := func(a, b string) int { return cmp.Compare(pages[a], pages[b]) }
	return slices.MaxFunc(slices.Sorted(maps.Keys(pages)), byPages)
}
