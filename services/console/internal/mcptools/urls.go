package mcptools

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/visibility"
	"github.com/crawlsight/crawlsight/internal/app/query"
	"github.com/crawlsight/crawlsight/pkg/finding"
)

// This file has the tools about one URL.

// eventsShown is how much of a URL's history an answer has.
const eventsShown = 5

type ofURL struct {
	URL  string `json:"url" jsonschema:"The URL, as people paste it"`
	Site string `json:"site,omitempty" jsonschema:"The site, if several know the URL"`
}

type inspection struct {
	URL       string     `json:"url"`
	Known     bool       `json:"known"`
	Note      string     `json:"note,omitempty"`
	Site      string     `json:"site,omitempty"`
	CheckedAt *time.Time `json:"checked_at,omitempty"`
	Answers   []answer   `json:"answers,omitempty"`
	Problems  []problem  `json:"findings,omitempty"`
	History   []event    `json:"history,omitempty" jsonschema:"The last changes, the latest first"`
}

type answer struct {
	Engine     string            `json:"engine"`
	Answer     visibility.Result `json:"answer" jsonschema:"yes, limited, no or unknown"`
	FailedStep visibility.Step   `json:"failed_step,omitempty" jsonschema:"allowed, served, readable, index or quote"`
	Basis      visibility.Basis  `json:"basis" jsonschema:"measured on this URL, inferred, or unchecked"`
	Reason     string            `json:"reason,omitempty"`
	Cause      string            `json:"cause,omitempty"`
	Line       *Quoted           `json:"robots_txt_line,omitempty"`
	Intended   *Quoted           `json:"intended,omitempty" jsonschema:"The owner's reason for accepting it"`
	LastVisit  *time.Time        `json:"last_visit,omitempty" jsonschema:"By the real crawler, from the site's logs"`
}

type problem struct {
	Rule     string         `json:"rule"`
	Cause    string         `json:"cause"`
	Title    string         `json:"title"`
	Status   finding.Status `json:"status"`
	Severity int            `json:"severity"`
	Observed *Quoted        `json:"observed,omitempty"`
	Snippet  *Quoted        `json:"snippet,omitempty"`
	Fix      string         `json:"fix"`
	Intended *Quoted        `json:"intended,omitempty"`
}

func problemOf(f finding.Finding) problem {
	return problem{
		Rule:     f.ID,
		Cause:    f.Cause,
		Title:    f.Title,
		Status:   f.Status,
		Severity: f.Severity,
		Observed: quote(f.Evidence.Observed),
		Snippet:  quote(f.Evidence.Snippet),
		Fix:      f.Recommendation,
		Intended: quote(f.Intended),
	}
}

type event struct {
	At      time.Time `json:"at"`
	Found   []string  `json:"found,omitempty"`
	Gone    []string  `json:"gone,omitempty"`
	Changed []Quoted  `json:"changed,omitempty"`
}

func (t *tools) inspectURL(ctx context.Context, in ofURL) (inspection, error) {
	found, err := t.Reader.Inspect(ctx, query.InspectQuery{URL: in.URL, Name: in.Site})
	if unknown, isUnknown := errors.AsType[query.UnknownURL](err); isUnknown {
		out := inspection{URL: unknown.URL, Note: "No audit has come across this URL, so nothing is known of it."}
		if t.Check != nil {
			out.Note += " " + checkURL + " fetches it now."
		}
		return out, nil
	} else if err != nil {
		return inspection{}, err
	}
	out := inspection{URL: found.URL, Known: true, Site: found.Site}
	if !found.CheckedAt.IsZero() {
		out.CheckedAt = &found.CheckedAt
	}
	for _, a := range found.Answers {
		c := a.Deciding()
		brief := answer{
			Engine:     a.Engine,
			Answer:     a.Result,
			FailedStep: a.FailedStep,
			Basis:      a.Basis,
			Reason:     c.Reason,
			Cause:      c.ID,
			Line:       quote(c.Snippet),
			Intended:   quote(c.Intended),
		}
		if visit := found.VisitOf(a.Engine); visit != nil {
			brief.LastVisit = &visit.At
		}
		out.Answers = append(out.Answers, brief)
	}
	for _, f := range found.Findings[:min(len(found.Findings), itemsPerPage)] {
		out.Problems = append(out.Problems, problemOf(f))
	}
	for _, e := range found.History[:min(len(found.History), eventsShown)] {
		out.History = append(out.History, eventOf(e))
	}
	return out, nil
}

func eventOf(e query.Event) event {
	titles := func(issues []query.IssueName) (titles []string) {
		for _, issue := range issues[:min(len(issues), itemsPerPage)] {
			titles = append(titles, issue.Title)
		}
		return titles
	}
	out := event{At: e.At, Found: titles(e.Found), Gone: titles(e.Gone)}
	for _, f := range e.Fields {
		out.Changed = append(out.Changed, *quote(fmt.Sprintf("%s: %.200q became %.200q", f.Name, f.Before, f.After)))
	}
	return out
}

func (t *tools) checkURL(ctx context.Context, in ofURL) (inspection, error) {
	result, err := t.Check(ctx, in.URL, in.Site)
	if err != nil {
		return inspection{}, err
	}
	if len(result.Pages) > 0 {
		in.URL = result.Pages[0].URL
	}
	return t.inspectURL(ctx, in)
}
