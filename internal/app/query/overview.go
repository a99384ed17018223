package query

import (
	"context"
	"slices"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/app/diff"
	"github.com/crawlsight/crawlsight/internal/store"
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
	// Status is the whole site as it was known until its next run. SiteSince holds its scores after both runs.
	Status    *report.Status `json:"status,omitempty"`
	SiteSince diff.Scores    `json:"site_since"`
	*Lead
	// Counts has the number of issues of each kind, whatever the query.
	Counts map[string]int `json:"counts"`
	Causes []Cause        `json:"causes"`
	Paging

	Report *report.Report `json:"-"`
}

// HasOtherSiteScores reports whether the run alone does not describe its site.
func (o *Overview) HasOtherSiteScores() bool { return o.Lead.HasOtherSiteScores(o.Report) }

// A Cause is an issue, with the time at which the site first had it.
type Cause struct {
	report.Cause
	Kind      string    `json:"kind" enum:"fail,warn,unmeasured,notes"`
	FirstSeen time.Time `json:"first_seen"`
	Since     string    `json:"since,omitempty" enum:"accepted,gone" doc:"What has become of all of it since the run"`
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
	o.Causes, o.Paging = paginate(matching, query.Paged, r.pageSize())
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
	var err error
	if o.Lead, err = r.Lead(ctx, stored); err != nil {
		return nil, err
	}
	o.Status = o.Lead.Status
	o.Since = diff.ScoresOf(report.Scores{}, stored.Scores)
	if previous, err := r.Previous(ctx, stored.Run); err != nil {
		return nil, err
	} else if previous != nil {
		o.Previous = &previous.Run
		if stored.Whole != nil {
			o.Since = diff.ScoresOf(diff.ComparableScores(previous, stored))
		} else {
			o.Since = diff.ScoresOf(previous.Scores, stored.Scores)
			siteScores := stored.Scores
			if o.Status != nil {
				siteScores = o.Status.Scores
			}
			o.SiteSince = diff.ScoresOf(previous.SiteScores(), siteScores)
		}
	}
	o.Causes, err = r.causes(ctx, stored)
	for i, c := range o.Causes {
		o.Causes[i].Since = o.Status.Since(c.Cause)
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
	return Cause{Cause: c, Kind: kind, FirstSeen: histories[store.CauseKey{Rule: c.ID, Cause: c.Example.Cause}].FirstSeen}
}
