package webui

import (
	"cmp"
	"fmt"
	"html/template"
	"math"
	"reflect"
	"regexp"
	"strings"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/linkgraph"
	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/builtin"
	"github.com/crawlsight/crawlsight/internal/analysis/score"
	"github.com/crawlsight/crawlsight/internal/analysis/templates"
	"github.com/crawlsight/crawlsight/internal/analysis/visibility"
	"github.com/crawlsight/crawlsight/internal/analysis/watch"
	"github.com/crawlsight/crawlsight/internal/app/diff"
	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/model/httpstatus"
	"github.com/crawlsight/crawlsight/internal/model/usagepolicy"
	"github.com/crawlsight/crawlsight/internal/output/wording"
	"github.com/crawlsight/crawlsight/internal/store"
	"github.com/crawlsight/crawlsight/pkg/bots"
	"github.com/crawlsight/crawlsight/pkg/finding"
)

var functions = template.FuncMap{
	"runPath": runPath,
	"dict":    dict,
	"add":     func(a, b int) int { return a + b },
	"minus":   func(a, b int) int { return a - b },

	"number":          func(n any) string { return text.Number(toUint64(n)) },
	"count":           func(n any, noun string) string { return text.Count(toUint64(n), noun) },
	"list":            text.List,
	"join":            strings.Join,
	"day":             func(t time.Time) string { return t.UTC().Format("2 Jan 2006") },
	"time":            func(t time.Time) string { return t.UTC().Format("2 Jan 2006, 15:04 UTC") },
	"timeWithSeconds": func(t time.Time) string { return t.UTC().Format("2 Jan 2006, 15:04:05 UTC") },
	"duration":        func(from, to time.Time) string { return wording.Duration(to.Sub(from)) },
	"since":           func(t time.Time) string { return wording.Duration(time.Since(t)) },
	"span":            text.Span,
	"delay":           wording.Delay,
	"watchStatus":     func(s watch.Status) grade { return grade{watchClasses[s], wording.WatchStatus(s)} },
	"pathOf":          func(origin, address string) string { return shortURL(report.Run{Site: origin}, address) },
	"capitalise":      capitalise,
	"words":           func(name any) string { return strings.ReplaceAll(fmt.Sprint(name), "_", " ") },
	"escapeControl":   escapeControl,
	"advice":          withCode,
	"templateName": func(run report.Run, template string) string {
		_, host, _ := strings.Cut(run.Site, "://")
		return readable(templates.Label(template, host))
	},
	"templateNames": func(paths []string) string {
		var names []string
		for _, path := range paths {
			names = append(names, templates.Label(path, ""))
		}
		return readable(text.List(names))
	},
	"columnName":    columnName,
	"shortURL":      shortURL,
	"readable":      readable,
	"originOf":      originOf,
	"compareRender": compareRender,
	"statusLine":    func(status any) string { return httpstatus.Line(int(toUint64(status))) },
	"deref":         func(n *int) int { return *n },

	"score":     score.Format,
	"band":      band,
	"partial":   score.Partial,
	"siteScore": score.FormatSite,
	"delta":     func(v diff.Values) string { return fmt.Sprintf("%.1f", math.Abs(v.Delta())) },
	"trend":     trend,
	"heatCell":  heatCell,
	"class":     func(c bots.Class) string { return classNames[c] },
	"rule":      builtin.Rules().Lookup,
	"grade":     gradeOf,
	"gradeFor":  gradeFor,
	"isPass":    func(f finding.Finding) bool { return report.SectionOf(f) == report.Unlisted },

	"coverage":  wording.Coverage,
	"caveats":   wording.Caveats,
	"notScored": wording.NotScored,
	"agentNote": wording.AgentNote,
	"reach":     func(c report.Cause) string { return readable(wording.IssueReach(c)) },
	"partReach": func(g report.Group) string { return readable(wording.GroupReach(g)) },
	"pageCount": wording.PageCount,
	"history":   wording.FirstSeen,
	"chapters":  diff.Chapters,

	"siteState":       wording.State,
	"changesInBrief":  wording.Changes,
	"fixEffect":       wording.FixEffect,
	"fixPlace":        wording.FixPlace,
	"fixesOf":         func(s *report.Status) []report.Fix { return report.Fixes(s.Visibility, s.Groups) },
	"engines":         bots.Engines,
	"engineName":      wording.EngineName,
	"engineNames":     wording.Engines,
	"steps":           func() []visibility.Step { return visibility.Steps },
	"stepName":        func(step visibility.Step) string { return wording.StepNames[step] },
	"answerCell":      answerCell,
	"answerBadge":     answerBadge,
	"laterState":      wording.LaterState,
	"percentOf":       percentOf,
	"siteCausePath":   siteCausePath,
	"acceptanceScope": wording.AcceptanceScope,
	"recheckResult":   wording.Recheck,
	"siteIssue": func(g report.SiteGroup) wording.SiteIssue {
		return wording.SiteIssue{SiteIssue: report.SiteIssue{SiteGroup: g}}
	},

	"inventory":    wording.Inventory,
	"siteIssues":   wording.SiteIssues,
	"issueChart":   newIssueChart,
	"coverageGrid": newCoverageGrid,

	"linkTallies": wording.Links,
	"linkGap":     wording.LinkGap,
	"sectionMap":  newSectionMap,
	"shareClass":  shareClass,
	"share":       share,
	"maxDepth":    func() int { return linkgraph.MaxDepth },

	"readinessCaveat": func() string { return wording.ReadinessCaveat },
	"readinessFacts":  wording.ReadinessFacts,
	"components":      wording.CitabilityComponents,
	"codeStatus":      wording.CodeStatus,
	"spellOut":        wording.SpellOut,
	"gain":            wording.Gain,
	"gainNote":        func() string { return wording.GainNote },

	"trafficBasis":   wording.TrafficBasis,
	"visitorColumns": func() []string { return wording.VisitorColumns },
	"visitorRow":     wording.VisitorRow,
	"statusSeries":   func() []statusKind { return statusSeries },
	"bars":           newBarChart,

	"diffLines":   diffLines,
	"usageLegend": func() string { return usagepolicy.Legend },
	"policyClass": func(r *usagepolicy.Row) string { return policyClasses[r.Stance] },
}

// policyClasses holds the badge of each policy. A "no" is the site's choice and not a fault, so it is not red.
var policyClasses = map[usagepolicy.Stance]string{
	usagepolicy.Yes:      "good",
	usagepolicy.Unknown:  "unknown",
	usagepolicy.AskedNot: "review",
	usagepolicy.Limited:  "warn",
	usagepolicy.No:       "walled",
}

var watchClasses = map[watch.Status]string{
	watch.OK: "good", watch.Failing: "fail", watch.Confirming: "warn", watch.Unknown: "unknown",
}

// diffLines returns the lines of a unified diff without its headers.
// If preview is a whole new file, every line is added.
func diffLines(preview string) (lines []diff.Line) {
	_, hunks, isDiff := strings.Cut(preview, "\n@@")
	hunks = "@@" + hunks
	if !isDiff {
		hunks = "+" + strings.ReplaceAll(strings.TrimSpace(preview), "\n", "\n+")
	}
	for line := range strings.Lines(hunks) {
		if line = strings.TrimRight(line, "\r\n"); line != "" && strings.ContainsAny(line[:1], "+- ") {
			lines = append(lines, diff.Line{Op: line[:1], Text: line[1:]})
		}
	}
	return lines
}

var classNames = map[bots.Class]string{
	bots.Search:    "Search engines",
	bots.Retrieval: "AI search and citations",
	bots.User:      "User-triggered fetches",
	bots.Training:  "AI training",
	bots.Other:     "Other",
}

var inBackticks = regexp.MustCompile("`([^`]+)`")

// withCode escapes a rule's fix, and shows its commands in backticks as code.
func withCode(advice string) template.HTML {
	return template.HTML(inBackticks.ReplaceAllString(template.HTMLEscapeString(advice), "<code>$1</code>"))
}

// dict lets a template pass several values to another.
func dict(pairs ...any) map[string]any {
	values := map[string]any{}
	for i := 0; i+1 < len(pairs); i += 2 {
		values[pairs[i].(string)] = pairs[i+1]
	}
	return values
}

func toUint64(n any) uint64 { return reflect.ValueOf(n).Convert(reflect.TypeFor[uint64]()).Uint() }

func capitalise(phrase any) string { return wording.Capitalise(fmt.Sprint(phrase)) }

// escapeControl spells out the characters that would hide or reorder a part of the evidence.
func escapeControl(s string) string {
	lines := strings.Split(s, "\n")
	for i, line := range lines {
		lines[i] = text.EscapeControl(line)
	}
	return strings.Join(lines, "\n")
}

// shortURL returns a URL without the run's own origin, and with percent-encoded letters decoded.
func shortURL(run report.Run, address string) string {
	if path, onSite := strings.CutPrefix(address, run.Site+"/"); onSite {
		address = "/" + path
	}
	const maxRunes = 200
	return elideMiddle(maxRunes, readable(address))
}

// readable decodes percent-encoded letters. The result still works as a filter value.
func readable(address string) string { return text.EscapeControl(weburl.Readable(address)) }

// elideMiddle shortens s in the middle, since similar names tend to differ at their ends.
func elideMiddle(maxRunes int, s string) string {
	if letters := []rune(s); len(letters) > maxRunes {
		return string(letters[:maxRunes/2-1]) + "…" + string(letters[len(letters)-maxRunes/2:])
	}
	return s
}

// columnName returns the heading of a section in the heat map.
// It drops the slashes, so that a right-to-left name reads in its own direction.
func columnName(section string) string {
	const maxRunes = 28
	return cmp.Or(elideMiddle(maxRunes, strings.Trim(shortURL(report.Run{}, section), "/")), "Top level")
}

func originOf(address string) (string, error) {
	u, err := weburl.Parse(address)
	return u.Origin(), err
}

// A renderRow is one part of a page, before and after rendering.
type renderRow struct {
	Name, Raw, Rendered string
	Differs             bool
}

func compareRender(raw *store.Facts, render *store.Render) (parts []renderRow) {
	texts := func(f *store.Facts) []string {
		types := strings.Join(f.JSONLDTypes, ", ")
		directives := escapeControl(strings.Join(f.Directives, "\n"))
		return []string{f.Title, f.H1, f.Lead, text.Count(f.Words, "word"), f.Canonical, types, directives}
	}
	before, after := texts(raw), texts(raw)
	if render != nil && render.Facts != nil {
		after = texts(render.Facts)
	}
	for i, name := range []string{"Title", "H1", "Lead", "Main text", "Canonical", "JSON-LD", "Directives"} {
		parts = append(parts, renderRow{name, before[i], after[i], before[i] != after[i]})
	}
	return parts
}

func band(value *float64) string {
	if value == nil {
		return score.Unscored
	}
	return score.Band(*value)
}

// A grade is the badge of a finding.
type grade struct{ Class, Label string }

// gradeFor is gradeOf for any rule. A problem with agent readiness never looks as grave as a real failure.
func gradeFor(rule string, status finding.Status, severity int, intended bool) grade {
	if status.IsProblem() && !intended && builtin.Rules().IsReadiness(rule) {
		return grade{"review", "To do"}
	}
	return gradeOf(status, severity, intended)
}

func gradeOf(status finding.Status, severity int, intended bool) grade {
	switch {
	case intended:
		return grade{"note", "Intended"}
	case status.IsProblem():
		return grade{string(status), strings.TrimSuffix(fmt.Sprint(capitalise(status), " ", severity), " 0")}
	case status == finding.Pass && severity > 1:
		return grade{"good", "Pass"}
	case status == finding.NeedsAPI:
		return grade{"unknown", "Unknown"}
	case status == finding.ManualReview:
		return grade{"review", "Review"}
	}
	return grade{"note", "Info"}
}
