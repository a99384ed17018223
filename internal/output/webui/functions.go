package webui

import (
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
	"github.com/crawlsight/crawlsight/internal/analysis/visibility"
	"github.com/crawlsight/crawlsight/internal/analysis/watch"
	"github.com/crawlsight/crawlsight/internal/app/diff"
	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/internal/model/httpstatus"
	"github.com/crawlsight/crawlsight/internal/model/usagepolicy"
	"github.com/crawlsight/crawlsight/internal/output/wording"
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
	"time":            wording.Time,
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
	"templateName":    templateName,
	"templateNames":   listTemplates,
	"columnName":      columnName,
	"shortURL":        shortURL,
	"readable":        readable,
	"originOf":        originOf,
	"compareRender":   compareRender,
	"statusLine":      func(status any) string { return httpstatus.Line(int(toUint64(status))) },
	"deref":           func(n *int) int { return *n },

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
	"siteCausePath":   SiteCausePath,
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

func band(value *float64) string {
	if value == nil {
		return score.Unscored
	}
	return score.Band(*value)
}
