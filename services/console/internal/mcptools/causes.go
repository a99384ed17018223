package mcptools

// This file has the tools about a site's problems, their rules and their changes.

import (
	"context"
	"errors"
	"fmt"

	"github.com/crawlsight/crawlsight/internal/analysis/rules/builtin"
	"github.com/crawlsight/crawlsight/internal/app/diff"
	"github.com/crawlsight/crawlsight/internal/app/query"
	"github.com/crawlsight/crawlsight/internal/app/triage"
	"github.com/crawlsight/crawlsight/internal/output/wording"
	"github.com/crawlsight/crawlsight/pkg/finding"
)

type ofSitePaged struct {
	ofSite
	paged
}

type cause struct {
	Cause    string         `json:"cause"`
	Rules    []string       `json:"rules"`
	Title    string         `json:"title"`
	Status   finding.Status `json:"status"`
	Severity int            `json:"severity" jsonschema:"From 1 to 5"`
	Measured string         `json:"measured"`
	OnSite   string         `json:"on_whole_site" jsonschema:"Exact, or an estimate with its 95% interval"`
	Note     string         `json:"note,omitempty" jsonschema:"Why the estimate is below the measured count"`
	Where    *Quoted        `json:"where,omitempty"`
}

func (t *tools) listCauses(ctx context.Context, in ofSitePaged) (part[cause], error) {
	s, err := t.status(ctx, in.ofSite)
	if err != nil {
		return part[cause]{}, err
	}
	var all []cause
	for _, i := range wording.SiteIssues(s) {
		all = append(all, cause{
			Cause:    i.Cause,
			Rules:    i.IDs,
			Title:    i.Title,
			Status:   i.Status,
			Severity: i.Severity,
			Measured: i.Measured(),
			OnSite:   i.OnSite(),
			Note:     i.EstimateNote(),
			Where:    quote(i.Where()),
		})
	}
	return partOf(all, in.paged), nil
}

type ofCause struct {
	ofSite
	Cause string `json:"cause" jsonschema:"A cause from list_causes, or the id of a rule that has only one"`
}

func (c ofCause) issue() triage.Issue { return triage.Issue{Site: c.Site, Issue: c.Cause} }

type causeQuery struct {
	ofCause
	After string `json:"after,omitempty" jsonschema:"The next field of an earlier answer"`
}

type causeDetails struct {
	problem
	Run   string   `json:"run" jsonschema:"The last run that has the problem. The rest is from that run"`
	Why   string   `json:"why_it_matters"`
	Pages int      `json:"pages"`
	URLs  []string `json:"urls"`
	Next  string   `json:"next,omitempty"`
}

func (t *tools) getCause(ctx context.Context, in causeQuery) (out causeDetails, err error) {
	found, err := in.issue().Pages(ctx, t.Reader, in.After)
	if err != nil {
		return out, err
	}
	c := found.Cause
	out = causeDetails{problemOf(c.Example), found.Run.ID, c.Example.Impact.Rationale, c.Pages, nil, found.Next}
	for _, page := range found.Pages.Pages {
		out.URLs = append(out.URLs, page.URL)
	}
	if out.URLs == nil {
		out.URLs = c.URLs
	}
	return out, nil
}

type changes struct {
	Summary string `json:"summary"`
	part[change]
}

type change struct {
	Kind  diff.Kind `json:"kind"`
	What  *Quoted   `json:"what"`
	Reach *Quoted   `json:"reach,omitempty"`
	Cause string    `json:"cause,omitempty"`
	URLs  []string  `json:"example_urls,omitempty"`
}

func (t *tools) listChanges(ctx context.Context, in ofSitePaged) (out changes, err error) {
	s, err := t.status(ctx, in.ofSite)
	if err != nil {
		return out, err
	}
	comparison, err := t.Reader.Compare(ctx, query.ChangesQuery{OfRun: query.OfRun{Run: s.Run}})
	if errors.As(err, new(query.NothingEarlier)) {
		return changes{"The site has had only one run, so nothing can be compared.", partOf([]change{}, in.paged)}, nil
	} else if err != nil {
		return out, err
	}
	var all []change
	for _, chapter := range diff.Chapters(comparison.Changes) {
		for _, row := range chapter.Rows {
			c := change{Kind: row.Kind, What: quote(row.Heading()), Reach: quote(row.Reach()), URLs: row.URLs}
			if row.Finding != nil {
				c.Cause = row.Finding.Cause
			}
			all = append(all, c)
		}
	}
	return changes{wording.Changes(&comparison.Diff), partOf(all, in.paged)}, nil
}

type ofRule struct {
	ID string `json:"id" jsonschema:"Such as M2.index.noindex"`
}

type rule struct {
	ID          string             `json:"id"`
	Title       string             `json:"title"`
	Explanation string             `json:"explanation"`
	Expected    string             `json:"expected"`
	Fix         string             `json:"fix"`
	Confidence  finding.Confidence `json:"confidence" jsonschema:"established only if a vendor documents it"`
	Source      string             `json:"source"`
}

func (t *tools) explainRule(_ context.Context, in ofRule) (rule, error) {
	r := builtin.Rules().Lookup(in.ID)
	if r == nil {
		return rule{}, query.NotFound(fmt.Sprintf("there is no rule %.100q", in.ID))
	}
	return rule{r.ID, r.Title, r.Explanation, r.Expected, r.Fix, r.Confidence, r.Source}, nil
}

type recheck struct {
	Summary string   `json:"summary"`
	Run     string   `json:"run"`
	Fixed   int      `json:"fixed"`
	Present int      `json:"not_fixed"`
	Unknown int      `json:"unknown"`
	URLs    []string `json:"first_urls_not_fixed"`
}

func (t *tools) recheckCause(ctx context.Context, in ofCause) (out recheck, err error) {
	r, err := t.Recheck(ctx, in.issue())
	if err != nil {
		return out, err
	}
	out = recheck{Summary: wording.Recheck(r), Run: r.Run.ID, Fixed: r.Fixed, Present: r.Present, Unknown: r.Unknown}
	for _, page := range r.Pages[:min(r.Present, itemsPerPage)] {
		out.URLs = append(out.URLs, page.URL)
	}
	return out, nil
}
