// Package triage acts on a site's issues: it accepts them, and it has their pages checked again.
package triage

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/app/query"
	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/internal/store"
	"github.com/crawlsight/crawlsight/pkg/finding"
)

// minCausePrefix is how many digits of a cause are enough to name it.
const minCausePrefix = 6

// An Issue names one issue of a site.
type Issue struct {
	Site  string `json:"site,omitempty" doc:"A site's name or host; by default the site audited last"`
	Issue string `json:"cause" doc:"A cause, its first six or more digits, or the id of a rule that has only one"`
}

// A foundIssue is all the groups of a site that have one cause.
type foundIssue struct {
	site   store.Site
	status *report.Status
	// groups has the worst first.
	groups []report.SiteGroup
}

func (i foundIssue) cause() string { return i.groups[0].Cause }

// Pages returns the issue under the worst rule that reports it, with its pages that come after a URL.
func (i Issue) Pages(ctx context.Context, reader query.Reader, after string) (*query.CausePages, error) {
	found, err := i.find(ctx, reader)
	if err != nil {
		return nil, err
	}
	q := query.SiteCauseQuery{Rule: found.groups[0].ID, Cause: found.cause()}
	q.Name, q.After = i.Site, after
	return reader.SiteCause(ctx, q)
}

// find looks in the site's status, and then among the last run's findings from logs and on agent readiness.
func (i Issue) find(ctx context.Context, reader query.Reader) (found foundIssue, err error) {
	if found.site, err = reader.Site(ctx, i.Site); err != nil {
		return found, err
	}
	statuses, err := reader.Store.Statuses(ctx, found.site, 1)
	if err != nil {
		return found, err
	}
	found.status = statuses[0]
	all := slices.Clone(found.status.Groups)
	if found.status.Run != "" {
		last, err := reader.Scored(ctx, found.status.Run)
		if err != nil {
			return found, err
		}
		sections := last.Sections()
		for _, c := range slices.Concat(sections.Traffic, sections.Readiness) {
			all = append(all, report.SiteGroup{
				ID: c.ID, Cause: c.Example.Cause, Title: c.Example.Title, Status: c.Status, Subject: c.Subject, Pages: c.Pages,
			})
		}
	}
	all = slices.DeleteFunc(all, func(g report.SiteGroup) bool { return g.Status == finding.Pass && g.Severity > 1 })
	cause, err := i.causeAmong(all, found.site.Name)
	found.groups = slices.DeleteFunc(all, func(g report.SiteGroup) bool { return g.Cause != cause })
	return found, err
}

func (i Issue) causeAmong(groups []report.SiteGroup, site string) (string, error) {
	name := strings.TrimSpace(i.Issue)
	var causes, choices []string
	for _, g := range groups {
		isNamed := strings.EqualFold(g.ID, name) ||
			len(name) >= minCausePrefix && strings.HasPrefix(g.Cause, strings.ToLower(name))
		if isNamed && !slices.Contains(causes, g.Cause) {
			choice := fmt.Sprintf("%.8s (%s)", g.Cause, text.Count(g.Pages, "page"))
			if len(g.URLs) > 0 {
				choice = fmt.Sprintf("%.8s (%s, such as %s)", g.Cause, text.Count(g.Pages, "page"), g.URLs[0])
			}
			causes = append(causes, g.Cause)
			choices = append(choices, choice)
		}
	}
	switch {
	case len(causes) == 0:
		return "", query.NotFound(fmt.Sprintf("%s has no issue %q now; it may have been fixed", site, name))
	case len(causes) > 1:
		return "", query.BadQuery(fmt.Sprintf("%s has several causes, so name one: %s", name, text.ListUpTo(choices, 10)))
	case causes[0] == rules.OtherCauses:
		return "", query.BadQuery("this entry counts many small issues together; cover them with an expect entry")
	}
	return causes[0], nil
}
