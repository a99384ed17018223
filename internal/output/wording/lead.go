package wording

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/visibility"
	"github.com/crawlsight/crawlsight/internal/app/diff"
	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/pkg/bots"
)

// State says in a sentence or two whether the engines can use a site's pages.
func State(s *visibility.Summary) string {
	pages := text.Count(s.Pages, "page")
	var first string
	switch google := s.Engines[0]; {
	case s.Pages == 0:
		return "No page that is intended for indexing is known."
	case s.Open == s.Pages && slices.ContainsFunc(s.Engines, func(f visibility.Funnel) bool { return f.Limited > 0 }):
		return fmt.Sprintf("Every engine can use the site's %s, some with limits.", pages)
	case s.Open == s.Pages:
		return fmt.Sprintf("Every engine can use the site's %s.", pages)
	case s.Lost == 0:
		first = fmt.Sprintf("Every engine can use %s of %s.", text.Number(s.Open), pages)
	case google.No == google.Intended:
		first = fmt.Sprintf("At least one engine cannot use %s of %s.", text.Number(s.Lost), pages)
	default:
		first = fmt.Sprintf("At least one engine cannot use %s of %s, and %s cannot use %s.",
			text.Number(s.Lost), pages, google.Name, text.Number(google.No-google.Intended))
	}
	var accepted, unknown string
	if s.Accepted > 0 {
		accepted = fmt.Sprintf("Keeping %s from some engine is intended.", text.Count(s.Accepted, "page"))
	}
	if undecided := s.Pages - s.Lost - s.Accepted - s.Open; undecided > 0 {
		unknown = fmt.Sprintf("For %s, at least one engine's answer is unknown.", text.Count(undecided, "page"))
	}
	if s.Unchecked > 0 {
		unknown = Join(" ", unknown, fmt.Sprintf("Crawlsight has not fetched %s of all the pages.", text.Number(s.Unchecked)))
	}
	return Join(" ", first, accepted, unknown)
}

// Changes sums up a diff in a sentence or two. They hold none of a site's text.
func Changes(d *diff.Diff) string {
	var problems []diff.Row
	var fixed, others int
	for _, chapter := range diff.Chapters(d.Changes) {
		for _, row := range chapter.Rows {
			switch {
			case row.Kind.NeedsAction() && !row.Finding.Intended, row.Kind == diff.Emptied:
				problems = append(problems, row)
			case row.Kind == diff.Fixed:
				fixed++
			default:
				others++
			}
		}
	}
	others += len(d.Traffic) + len(d.Readiness)
	since := "Since " + Time(d.Before.StartedAt)
	counts := Join(", ", pluralIfAny(len(problems), "new problem"), CountIfAny(fixed, "fixed"),
		pluralIfAny(others, "other change"))
	var unseen string
	if slices.ContainsFunc(d.Uncompared, diff.Change.IsUnknownBefore) {
		unseen = "Some problems were first seen on pages that had not been checked for them."
	}
	switch {
	case counts == "":
		return Join(" ", since+", nothing has changed in what both runs measured.", unseen)
	case len(problems) > 0:
		return fmt.Sprintf("%s: %s. The worst: %s.", since, counts, problems[0].Title)
	}
	return Join(" ", fmt.Sprintf("%s: %s.", since, counts), unseen)
}

func pluralIfAny(n int, noun string) string {
	if n == 0 {
		return ""
	}
	return text.Count(n, noun)
}

// EngineName returns the name of the engine with an id.
func EngineName(id string) string {
	engine, _ := bots.LookupEngine(id)
	return cmp.Or(engine.Name, id)
}

// Engines names the engines that have these ids.
func Engines(ids []string) string {
	var names []string
	for _, engine := range bots.Engines() {
		if slices.Contains(ids, engine.ID) {
			names = append(names, engine.Name)
		}
	}
	// "Every engine but one" would mislead where that one has lost the pages at an earlier step.
	if len(names) == len(bots.Engines()) {
		return "every engine"
	}
	return text.ListUpTo(names, 3)
}

// FixEffect says which engines lose how many pages without a fix, or else how many pages or files it is for.
func FixEffect(f report.Fix) string {
	pages := text.Count(f.Pages, "page")
	switch {
	case f.Subject != rules.PageSubject:
		return "Affects the whole site"
	case f.IsEstimate && f.Pages > 1:
		pages = "about " + text.Estimate(f.Pages) + " pages"
	}
	if len(f.Engines) == 0 {
		return "Affects " + pages
	}
	if f.IsUneven {
		pages = "up to " + pages
	}
	return fmt.Sprintf("Keeps %s from %s", pages, Engines(f.Engines))
}

// FixPlace names the line of robots.txt or the sections that a fix is for. It may hold a site's text.
func FixPlace(f report.Fix) string {
	if line, _, _ := strings.Cut(f.Snippet, "\n"); line != "" || f.Sections == nil {
		return weburl.Readable(line)
	}
	return weburl.Readable(text.ListUpTo(f.Sections, 3))
}

// StepNames holds what a page is once it has passed each step.
var StepNames = map[visibility.Step]string{
	visibility.Allowed:  "Allowed",
	visibility.Served:   "Served",
	visibility.Readable: "Readable",
	visibility.Index:    "Indexable",
	visibility.Quote:    "Quotable",
}

// InferredSteps names the steps of an answer that were not measured on the page itself.
func InferredSteps(a visibility.Answer) string {
	var steps []string
	for _, check := range a.Steps {
		if check.Basis == visibility.Inferred {
			steps = append(steps, string(check.Step))
		}
	}
	return text.List(steps)
}

// LaterState says that a run's lead has what happened after the run. It is empty if nothing did.
func LaterState(run report.Run, status *report.Status) string {
	isLater := func(a report.Acceptance) bool { return a.At.After(run.StartedAt) }
	if status == nil || !status.Rechecked && !slices.ContainsFunc(status.Acceptances, isLater) {
		return ""
	}
	return "This is the site as of " + Time(status.At) + ", with the rechecks and acceptances since this run."
}
