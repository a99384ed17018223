package score

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
)

// Unscored is the band and the state of a score without a value.
const Unscored = "unscored"

const maxLowPages = 3

// MaxUnread is the share of unread pages, in percent, above which a score is partial.
const MaxUnread = 10.0

// A Score is a site's result on one axis.
type Score struct {
	// Value and RawValue, which ignores caps, are nil when nothing was measured.
	Value    *float64 `json:"value"`
	RawValue *float64 `json:"raw_value"`
	Band     string   `json:"band"`
	// State is scored, unscored, capped (every page is capped),
	// or partial (a category was not measured, or too many pages were unread).
	State string `json:"state"`
	// Coverage is the measured share of the category weights, in percent.
	Coverage float64 `json:"coverage"`
	// Unread is the share of pages that are not in the score because they could not be read, in percent.
	Unread         float64    `json:"unread"`
	Pages          int        `json:"pages"`
	Categories     []Category `json:"categories"`
	Caps           []CapCause `json:"caps"`
	SuppressedCaps []CapCause `json:"suppressed_caps"`
	Lowest         []LowPage  `json:"lowest"`
	// Limit is set if the value is below the mean of the pages.
	Limit *Limit `json:"limit,omitempty"`
}

// A Category is one part of a Score. Its Value is nil if it was not measured.
type Category struct {
	Name   string   `json:"name"`
	Weight float64  `json:"weight"`
	Value  *float64 `json:"value"`
}

// A CapCause is a rule with the number of pages that it caps.
type CapCause struct {
	ID    string `json:"id"`
	Pages int    `json:"pages"`
}

// A LowPage is one of the pages that score worst.
type LowPage struct {
	URL   string  `json:"url"`
	Value float64 `json:"value"`
}

// A Site combines the scores of pages into a Score, in constant memory.
type Site struct {
	axis Axis
	// In held, a page that has left the score or been capped counts for no more than in the last run.
	value, held     limitedMean
	raw             guardedMean
	categories      map[string]mean
	pages, uncapped int
	// scored and unread are sums of shares.
	scored, unread   float64
	caps, suppressed map[string]int
	lowest           []LowPage
}

// Site returns a Site without pages.
func (a Axis) Site() *Site {
	return &Site{
		axis:       a,
		value:      newLimitedMean(),
		held:       newLimitedMean(),
		categories: map[string]mean{},
		caps:       map[string]int{},
		suppressed: map[string]int{},
		lowest:     []LowPage{},
	}
}

// A Role is what a page is to its site.
type Role struct {
	URL               string
	Weight            float64
	IsHome, IsArticle bool
}

// A Count says how many pages have one score.
type Count struct {
	// Pages is how many are known to have it. Share is how many pages it stands for in the mean,
	// which differs if they are a sample, or are not part of the sample.
	Pages int
	Share float64
}

// One is the Count of a page that stands for itself.
var One = Count{1, 1}

// Add counts pages, if they are scored. Last is their score in the site's last run, if they were indexable then.
func (s *Site) Add(role Role, page, last Page, count Count) {
	if last.Scored && (!page.Scored || page.Caps != nil && last.Value < page.Value) {
		last.Caps = slices.Concat(last.Caps, page.Caps)
		s.held.add(role, last, count)
	} else {
		s.held.add(role, page, count)
	}
	if !page.Scored {
		return
	}
	weight := role.Weight * count.Share
	s.pages += count.Pages
	s.scored += count.Share
	s.value.add(role, page, count)
	s.raw.add(page.Raw, weight, page.onlyWarned)
	categories := page.categories
	if page.deadEnd != "" { // its crawler gets nothing, which is what the first category is about
		categories = map[string]float64{s.axis.categories[0].name: 0}
	}
	for name, value := range categories {
		m := s.categories[name]
		m.add(value, weight)
		s.categories[name] = m
	}
	if count.Pages == 0 {
		return
	}
	if page.Caps == nil && page.deadEnd == "" {
		s.uncapped++
	}
	for _, rule := range page.Caps {
		s.caps[rule] += count.Pages
	}
	for _, rule := range page.SuppressedCaps {
		s.suppressed[rule] += count.Pages
	}
	if page.Value < 100 {
		s.lowest = append(s.lowest, LowPage{role.URL, page.Value})
		slices.SortStableFunc(s.lowest, func(a, b LowPage) int { return cmp.Compare(a.Value, b.Value) })
		s.lowest = s.lowest[:min(len(s.lowest), maxLowPages)]
	}
}

// AddUnread counts pages that would have been scored, had they been read.
func (s *Site) AddUnread(count Count) { s.unread += count.Share }

// Score returns the result for the pages added.
func (s *Site) Score() Score {
	score := Score{
		Value:          optional(s.value.mean.value()),
		RawValue:       optional(s.raw.value()),
		Band:           Unscored,
		State:          Unscored,
		Pages:          s.pages,
		Caps:           capCauses(s.caps),
		SuppressedCaps: capCauses(s.suppressed),
		Lowest:         s.lowest,
	}
	// Rounding up keeps one page in a million from reading as none.
	score.Unread = math.Ceil(1000*s.unread/max(1, s.unread+s.scored)) / 10
	var coverage mean
	for _, c := range s.axis.categories {
		value := optional(s.categories[c.name].value())
		score.Categories = append(score.Categories, Category{Name: c.name, Weight: c.weight, Value: value})
		if value == nil {
			coverage.add(0, c.weight)
		} else {
			coverage.add(100, c.weight)
		}
	}
	score.Coverage, _ = coverage.value()
	if score.Value == nil {
		return score
	}
	limit := s.value.value()
	if held := s.held.value(); held.Value < limit.Value {
		limit = Limit{Value: held.Value, Reason: PagesLeft}
	}
	if limit.Reason != "" {
		score.Value, score.Limit = &limit.Value, &limit
	}
	score.Band = Band(*score.Value)
	switch {
	case score.Unread > MaxUnread:
		score.State = "partial"
	case s.uncapped == 0 && len(s.caps) > 0:
		score.State = "capped"
	case score.Coverage < 100:
		score.State = "partial"
	default:
		score.State = "scored"
	}
	return score
}

// Band returns the letter grade of a score.
func Band(value float64) string {
	for i, letter := range "ABCD" {
		if value >= float64(90-10*i) {
			return string(letter)
		}
	}
	return "F"
}

func optional(value float64, present bool) *float64 {
	if !present {
		return nil
	}
	return &value
}

func capCauses(pages map[string]int) []CapCause {
	causes := []CapCause{}
	for _, rule := range slices.Sorted(maps.Keys(pages)) {
		causes = append(causes, CapCause{rule, pages[rule]})
	}
	return causes
}

// Partial returns the words that must go with a score that has this unread share, or "" if it needs none.
func Partial(unread float64) string {
	if unread <= MaxUnread {
		return ""
	}
	return fmt.Sprintf("partial, %g%% unread", unread)
}

// FormatSite formats a site's score for display, as "93.5" or "100.0 (partial, 84.1% unread)".
func FormatSite(value *float64, unread float64) string {
	if partial := Partial(unread); value != nil && partial != "" {
		return Format(value) + " (" + partial + ")"
	}
	return Format(value)
}

// Format formats a score for display.
func Format(value *float64) string {
	if value == nil {
		return Unscored
	}
	return strconv.FormatFloat(*value, 'f', 1, 64)
}
