package query

import (
	"context"
	"fmt"
	"slices"

	"github.com/crawlsight/crawlsight/internal/analysis/pageclass"
	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/builtin"
	"github.com/crawlsight/crawlsight/internal/app/diff"
	"github.com/crawlsight/crawlsight/internal/store"
	"github.com/crawlsight/crawlsight/pkg/finding"
)

// A Recheck says which of an issue's pages are fixed. For a check of one URL it only names that URL.
type Recheck struct {
	Run   report.Run `json:"run"`
	Title string     `json:"title"`
	// These three count Pages. The run's recheck says how many pages had the issue.
	Fixed   int `json:"fixed"`
	Present int `json:"present"`
	Unknown int `json:"unknown"`
	// Pages has those that are not fixed first.
	Pages []Rechecked `json:"pages"`
}

// Rechecked is one page of a Recheck.
type Rechecked struct {
	URL   string            `json:"url"`
	State diff.FindingState `json:"state,omitempty" enum:"fixed,present,unknown"`
	// Other is the title of another failure that the page has now, or of what kept it from being checked.
	Other string `json:"other,omitempty"`
}

// An Issue is one of a run's issues, with a page class that has it.
type Issue struct {
	*report.Report
	Class *pageclass.Class
	Ref   *pageclass.FindingRef
	// IsScattered means that the issue fills no template or section.
	IsScattered bool
}

// IssueIn returns NotFound unless a page of the run has the issue.
func (r Reader) IssueIn(ctx context.Context, runID string, key store.CauseKey) (Issue, error) {
	run, err := r.loadRun(ctx, OfRun{Run: runID})
	if err != nil {
		return Issue{}, err
	}
	isIssue := func(ref *pageclass.FindingRef) bool { return ref.Rule == key.Rule && ref.Cause == key.Cause }
	ids := run.classes.Where(func(c *pageclass.Class) bool { return c.FindFinding(isIssue) != nil })
	if len(ids) == 0 {
		return Issue{}, NotFound(fmt.Sprintf("run %s has no such issue for %s", runID, key.Rule))
	}
	class := &run.classes[ids[0]].Class
	isScattered := !slices.ContainsFunc(ids, func(id pageclass.ID) bool {
		return run.classes[id].FindFinding(isIssue).Scope != finding.Page
	})
	return Issue{run.Report, class, class.FindFinding(isIssue), isScattered}, nil
}

// Recheck returns the result of a run that was started as a recheck.
func (r Reader) Recheck(ctx context.Context, query OfRun) (*Recheck, error) {
	run, err := r.loadRun(ctx, OfRun{Run: query.Run})
	if err != nil {
		return nil, err
	}
	asked := run.Run.Recheck
	if asked == nil {
		return nil, NotFound(fmt.Sprintf("run %s is not a recheck", query.Run))
	}
	result := &Recheck{Run: run.Run, Pages: []Rechecked{}}
	var issue Issue
	if asked.Rule != "" {
		if issue, err = r.IssueIn(ctx, asked.FromRun, store.CauseKey{Rule: asked.Rule, Cause: asked.Cause}); err != nil {
			return nil, err
		}
		result.Title = namesOf([]pageclass.FindingRef{*issue.Ref})[0].Title
	}
	named := run.classes.Where(func(c *pageclass.Class) bool { return c.Subject == rules.PageSubject && c.Listed })
	lines, err := r.Store.ListPages(ctx, store.Filter{RunID: run.Run.ID, Classes: named}, "", "", int(run.Run.Pages))
	for _, line := range lines {
		class := &run.classes[line.Class].Class
		page := Rechecked{URL: line.URL, Other: otherFault(class, asked.Cause)}
		if issue.Ref != nil {
			page.State = diff.StateOf(issue.Ref, issue.Class, class, issue.Report, run.Report)
		}
		if page.Other == result.Title {
			page.Other = "" // the same fault, from another tag or header
		}
		result.add(page)
	}
	order := []diff.FindingState{diff.IsPresent, diff.IsNotKnown, diff.IsFixed}
	slices.SortStableFunc(result.Pages, func(a, b Rechecked) int {
		return slices.Index(order, a.State) - slices.Index(order, b.State)
	})
	return result, err
}

func (r *Recheck) add(page Rechecked) {
	r.Pages = append(r.Pages, page)
	switch page.State {
	case diff.IsFixed:
		r.Fixed++
	case diff.IsPresent:
		r.Present++
	case diff.IsNotKnown:
		r.Unknown++
	}
}

func otherFault(class *pageclass.Class, cause string) string {
	ref := class.FindFinding(func(ref *pageclass.FindingRef) bool {
		wasNotRead := ref.Status == finding.NeedsAPI && ref.Check == pageclass.Request
		return ref.Cause != cause && !ref.Intended && (ref.Status == finding.Fail || wasNotRead)
	})
	if ref == nil && class.Outcome == "redirected" {
		return "The URL redirects"
	} else if ref == nil {
		return ""
	}
	return builtin.Rules().Lookup(ref.Rule).Title
}
