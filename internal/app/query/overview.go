package query

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/pageclass"
	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/builtin"
	"github.com/crawlsight/crawlsight/internal/app/diff"
	"github.com/crawlsight/crawlsight/internal/store"
	"github.com/crawlsight/crawlsight/pkg/finding"
)

// OverviewQuery requests a run's overview.
type OverviewQuery struct {
	OfRun
	Search string `query:"q" maxLength:"500" doc:"Words in an issue's title, rule, templates or evidence"`
	Show   string `query:"show" enum:"fail,warn,unmeasured,notes" doc:"Only the issues of one kind"`
	Paged
}

// An Overview is a run with its issues. It has nothing but Run unless the run was scored.
type Overview struct {
	Run      report.Run       `json:"run"`
	Scores   *report.Scores   `json:"scores,omitempty"`
	Coverage *report.Coverage `json:"coverage,omitempty"`
	// Previous is the run before, and Since holds the scores of both runs.
	Previous *report.Run `json:"previous,omitempty"`
	Since    diff.Scores `json:"since"`
	// Status is the whole site as it was known after the run. SiteSince holds its scores after both runs.
	Status    *report.Status `json:"status,omitempty"`
	SiteSince diff.Scores    `json:"site_since"`
	// Counts has the number of issues of each kind, whatever the query.
	Counts map[string]int `json:"counts"`
	Causes []Cause        `json:"causes"`
	Paging

	Report *report.Report `json:"-"`
}

// A Cause is an issue, with the time at which the site first had it.
type Cause struct {
	report.Cause
	Kind      string    `json:"kind" enum:"fail,warn,unmeasured,notes"`
	FirstSeen time.Time `json:"first_seen"`
}

// Overview returns a run's overview, with one page of its issues.
func (r Reader) Overview(ctx context.Context, query OverviewQuery) (*Overview, error) {
	stored, err := r.Stored(ctx, query.Run)
	if err == nil {
		stored, err = stored.Only(query.Segment)
	}
	if err != nil {
		return nil, err
	}
	o, err := r.WholeOverview(ctx, stored)
	if err != nil {
		return nil, err
	}
	matching := slices.DeleteFunc(o.Causes, func(c Cause) bool { return !query.matches(c) })
	o.Causes, o.Paging = paginate(matching, query.Paged, perPage)
	return o, nil
}

func (q OverviewQuery) matches(c Cause) bool {
	if q.Show != "" && c.Kind != q.Show {
		return false
	}
	texts := []string{c.ID, c.Example.Title, c.Example.Evidence.Observed, c.Example.Evidence.Snippet}
	texts = append(texts, c.Also...)
	for _, part := range c.Parts {
		texts = append(texts, part.Template)
	}
	return matchesSearch(q.Search, texts...)
}

// WholeOverview returns a report's overview, with every issue.
func (r Reader) WholeOverview(ctx context.Context, stored *report.Report) (*Overview, error) {
	o := &Overview{Run: stored.Run, Counts: map[string]int{}}
	if stored.Run.State != report.Done {
		return o, nil
	}
	o.Report = stored
	o.Scores = &stored.Scores
	o.Coverage = &stored.Coverage
	o.Status = stored.Status
	o.Since = diff.ScoresOf(report.Scores{}, stored.Scores)
	if previous, err := r.Previous(ctx, stored.Run); err != nil {
		return nil, err
	} else if previous != nil {
		o.Previous = &previous.Run
		if stored.Whole != nil {
			o.Since = diff.ScoresOf(diff.ComparableScores(previous, stored))
		} else {
			o.Since = diff.ScoresOf(previous.Scores, stored.Scores)
			o.SiteSince = diff.ScoresOf(previous.SiteScores(), stored.SiteScores())
		}
	}
	var err error
	o.Causes, err = r.causes(ctx, stored)
	for _, c := range o.Causes {
		o.Counts[c.Kind]++
	}
	return o, err
}

func (r Reader) causes(ctx context.Context, stored *report.Report) (causes []Cause, err error) {
	histories, err := r.Store.CauseHistories(ctx, stored.Run, stored.Run.StartedAt)
	sections := stored.Sections()
	for _, c := range slices.Concat(sections.Problems, sections.Unmeasured, sections.Notes) {
		causes = append(causes, causeOf(c, histories))
	}
	return causes, err
}

func causeOf(c report.Cause, histories map[store.CauseKey]store.CauseHistory) Cause {
	var kind string
	switch report.SectionOf(c.Example) {
	case report.Problem:
		kind = string(c.Status)
	case report.Unmeasured:
		kind = "unmeasured"
	default:
		kind = "notes"
	}
	return Cause{c, kind, histories[store.CauseKey{Rule: c.ID, Cause: c.Example.Cause}].FirstSeen}
}

// CauseQuery requests one issue and its pages.
type CauseQuery struct {
	OfRun
	Rule     string `path:"rule" doc:"The id of a rule"`
	Cause    string `path:"cause" doc:"The cause, as a finding has it"`
	Status   string `query:"status" enum:"fail,warn,pass,needs_api,manual_review,not_applicable" doc:"Default: the worst"`
	Intended bool   `query:"intended" doc:"Only the findings that an expect entry covers"`
	Narrowing
	Paged // for an issue from the access logs
}

// A CausePages is an issue with a list of the pages or files that have it.
type CausePages struct {
	Cause Cause `json:"cause"`
	Pages
	// For an issue from the access logs, these take the place of Pages.
	Requested []store.Requested `json:"requested,omitempty" doc:"The URLs of an issue from the logs, most requested first"`
	Paging    *Paging           `json:"paging,omitempty"`
}

func (q CauseQuery) matches(c report.Cause) bool {
	if c.ID != q.Rule || c.Example.Cause != q.Cause {
		return false
	}
	hasStatus := q.Status == "" || c.Status == finding.Status(q.Status)
	isIntended := c.Example.Intended != ""
	isListed := c.Status != finding.Pass || c.Severity <= 1
	return hasStatus && isIntended == q.Intended && isListed
}

// Cause returns one issue of a run.
func (r Reader) Cause(ctx context.Context, query CauseQuery) (*CausePages, error) {
	run, err := r.loadRun(ctx, query.OfRun)
	if err != nil {
		return nil, err
	}
	// The problems come first, because only they name the other rules that the same cause fires.
	all := slices.Concat(run.Sections().Problems, run.Causes())
	at := slices.IndexFunc(all, query.matches)
	if at < 0 {
		return nil, NotFound(fmt.Sprintf("run %s has no such issue for %s", query.Run, query.Rule))
	}
	histories, err := r.Store.CauseHistories(ctx, run.Run, run.Run.StartedAt)
	if err != nil {
		return nil, err
	}
	c := causeOf(all[at], histories)
	if builtin.Rules().IsTraffic(c.ID) {
		return r.requested(ctx, run.Run, c, query)
	}
	pages, err := r.list(ctx, run, run.classes.Where(c.isIn), query.Narrowing, "")
	return &CausePages{Cause: c, Pages: pages}, err
}

func (c Cause) isIn(p *pageclass.Class) bool {
	isIntended := c.Example.Intended != ""
	matches := func(ref pageclass.FindingRef) bool {
		return ref.Rule == c.ID && ref.Cause == c.Example.Cause && ref.Status == c.Status && ref.Intended == isIntended
	}
	return slices.ContainsFunc(p.Findings, matches) || slices.ContainsFunc(p.Readiness, matches)
}
