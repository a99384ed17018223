// Package score turns findings into the two scores, for a page and for a site.
//
// It keeps one invariant: adding a warning or a failure never raises a score.
// docs/scores.md gives the formula.
package score

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/crawlsight/crawlsight/pkg/finding"
)

// Cap is the maximum score of a page with a fatal failure.
const Cap = 40

// Production is the environment in which every fatal failure caps the score.
const Production = "production"

// Environments lists the values that an environment can have.
var Environments = []string{Production, "staging", "preview", "local"}

// An Axis is one of the two scores.
type Axis struct {
	name       finding.Axis
	categories []category
}

type category struct {
	name    string
	modules []string
	weight  float64
}

// The two axes, which are never combined.
var (
	Search = Axis{finding.Search, []category{
		{"Crawl and index", []string{"M1", "M2"}, 22},
		{"Rendering", []string{"M4"}, 8},
		{"Sitemaps", []string{"M17"}, 5},
	}}
	AI = Axis{finding.AI, []category{
		{"Crawler access and eligibility", []string{"M14"}, 14},
		{"Readable without JavaScript", []string{"M4"}, 10},
	}}
)

// A Finding holds the fields of a finding that scoring needs.
type Finding struct {
	Rule       string             `json:"rule"`
	Axis       finding.Axis       `json:"axis"`
	Status     finding.Status     `json:"status"`
	Severity   int                `json:"severity"`
	Confidence finding.Confidence `json:"confidence"`
}

// Counts reports whether a rule's findings count toward either score.
func Counts(rule string) bool {
	module, _, _ := strings.Cut(rule, ".")
	has := func(c category) bool { return slices.Contains(c.modules, module) }
	return slices.ContainsFunc(Search.categories, has) || slices.ContainsFunc(AI.categories, has)
}

// isScored leaves out unscored statuses, and informational passes: "Google-Extended is
// blocked" must not lift a score.
func (f Finding) isScored() bool {
	if f.Status == finding.Pass {
		return f.Severity > 1
	}
	return f.Status.IsProblem() && f.Severity > 0
}

// Fatal reports whether the finding caps a page's score in production.
func (f Finding) Fatal() bool {
	return f.Status == finding.Fail && f.Severity == 5 && f.Confidence == finding.Established
}

// expectedOffProduction reports whether a staging site fails a rule on purpose.
func expectedOffProduction(rule string) bool {
	isNoindex := strings.HasPrefix(rule, "M2.") && strings.Contains(rule, "noindex")
	return isNoindex || strings.HasPrefix(rule, "M1.robots.") || rule == "M14.ai_eligibility.not_indexable"
}

// A Page is one page's score on one axis. The zero value is unscored.
type Page struct {
	Scored     bool
	Value, Raw float64
	// Caps lists the rules that cap the score. SuppressedCaps lists the rules that would cap it in production.
	Caps, SuppressedCaps []string

	// deadEnd is the rule by which the URL serves nothing. isOutage means that its section or template does not either.
	deadEnd  string
	isOutage bool
	// failure is a rule that the page fails with at least severity 4, such as a noindex on scattered pages.
	failure    string
	onlyWarned bool
	categories map[string]float64
}

// Dead is the score of a URL that is intended for indexing and serves nothing.
func Dead(rule string, isOutage bool) Page {
	return Page{Scored: true, deadEnd: rule, isOutage: isOutage}
}

// Page scores a page from its own findings and its site's findings.
func (a Axis) Page(findings []Finding, environment string) Page {
	page := Page{categories: map[string]float64{}}
	var overall guardedMean
	for _, c := range a.categories {
		weights := map[finding.Status]float64{}
		for _, f := range a.findingsIn(c, findings) {
			weights[f.Status] += float64(f.Severity)
			isExpected := environment != Production && expectedOffProduction(f.Rule)
			if f.Status == finding.Fail && f.Severity >= 4 && f.Confidence == finding.Established && !isExpected {
				page.failure = cmp.Or(page.failure, f.Rule)
			}
			switch {
			case !f.Fatal():
			case isExpected:
				page.SuppressedCaps = append(page.SuppressedCaps, f.Rule)
			default:
				page.Caps = append(page.Caps, f.Rule)
			}
		}
		if len(weights) > 0 {
			value, onlyWarned := categoryValue(weights[finding.Pass], weights[finding.Warn], weights[finding.Fail])
			page.categories[c.name] = value
			overall.add(value, c.weight, onlyWarned)
		}
	}
	page.Raw, page.Scored = overall.value()
	page.Value = page.Raw
	page.onlyWarned = overall.withoutWarnOnly.weight == 0
	if page.Caps != nil {
		page.Value = min(page.Raw, Cap)
	}
	return page
}

// findingsIn returns the findings that count in a category.
// A rule counts once for each status, at its highest severity.
func (a Axis) findingsIn(c category, findings []Finding) []Finding {
	var counted []Finding
	for _, f := range findings {
		module, _, _ := strings.Cut(f.Rule, ".")
		onAxis := f.Axis == a.name || f.Axis == finding.Both
		if !f.isScored() || !onAxis || !slices.Contains(c.modules, module) {
			continue
		}
		i := slices.IndexFunc(counted, func(o Finding) bool { return o.Rule == f.Rule && o.Status == f.Status })
		if i < 0 {
			counted = append(counted, f)
		} else if f.Severity > counted[i].Severity || f.Fatal() {
			counted[i] = f
		}
	}
	return counted
}

// categoryValue gives a pass full credit, a warning half and a failure none. If failures
// outweigh passes, that half credit would raise the value, so a warning then changes nothing.
func categoryValue(passed, warned, failed float64) (value float64, onlyWarned bool) {
	share := (passed + warned/2) / (passed + warned + failed)
	if passed+failed > 0 {
		share = min(share, passed/(passed+failed))
	}
	return round(100 * share), passed+failed == 0
}

type mean struct{ sum, weight float64 }

func (m *mean) add(value, weight float64) {
	m.sum += value * weight
	m.weight += weight
}

func (m mean) value() (float64, bool) {
	if m.weight == 0 {
		return 0, false
	}
	return round(m.sum / m.weight), true
}

// guardedMean is a weighted mean in which a part that has only warnings, and so a value of 50,
// can lower the result but not raise it.
type guardedMean struct{ all, withoutWarnOnly mean }

func (g *guardedMean) add(value, weight float64, onlyWarned bool) {
	g.all.add(value, weight)
	if !onlyWarned {
		g.withoutWarnOnly.add(value, weight)
	}
}

func (g guardedMean) value() (float64, bool) {
	value, scored := g.all.value()
	if limit, ok := g.withoutWarnOnly.value(); ok {
		value = min(value, limit)
	}
	return value, scored
}

// round keeps one decimal, but never rounds up to 100, which is reserved for a site with nothing wrong.
func round(value float64) float64 {
	if value < 100 {
		value = min(value, 99.9)
	}
	return math.Round(value*10) / 10
}
