package wording

import (
	"fmt"
	"strings"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/builtin"
	"github.com/crawlsight/crawlsight/internal/analysis/templates"
	"github.com/crawlsight/crawlsight/internal/app/diff"
	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/pkg/finding"
)

// PageCount returns "7 pages" or, if only a sample was checked, "7 of the 38 checked, out of 300 pages".
func PageCount(g report.Group) string {
	if g.Sample == nil {
		return text.Count(g.Pages, "page")
	}
	return ofChecked(g) + ", out of " + text.Count(g.Sample.Of, "page")
}

func ofChecked(g report.Group) string {
	return fmt.Sprintf("%s of the %s checked", text.Number(g.Pages), text.Number(g.Sample.Checked))
}

// IssueReach is GroupReach for an issue, which may span several templates.
func IssueReach(c report.Cause) string {
	switch {
	case len(c.Parts) <= 1 || c.Subject != rules.PageSubject:
		return GroupReach(c.Group)
	case c.Sample == nil:
		return PageCount(c.Group) + " in several templates"
	}
	return PageCount(c.Group) + ", in several templates"
}

// GroupReach says how many pages or files a group has, and whether they amount to a template or the whole site.
func GroupReach(g report.Group) string {
	isSiteWide := g.Subject == rules.RobotsSubject || g.Subject == rules.SiteSubject
	switch {
	case isSiteWide && g.Pages == 1:
		return "site"
	case g.Subject == rules.SiteSubject:
		return text.Count(g.Pages, "URL")
	case g.Subject != rules.PageSubject:
		return "site, " + text.Count(g.Pages, "file")
	case builtin.Rules().IsTraffic(g.ID):
		return text.Count(g.Pages, "URL")
	}

	pages := text.Count(g.Pages, "page")
	population := ""
	if g.Sample != nil {
		pages = ofChecked(g)
		population = " of " + text.Count(g.Sample.Of, "page")
	}
	switch {
	case g.Template != "" || g.Sections != nil:
		name := templates.Describe(g.Template, g.Sections)
		if strings.HasPrefix(name, "/") {
			name = "template " + name
		}
		if g.Template == "" {
			return pages + " " + name
		}
		if g.Sample != nil {
			return name + ", " + PageCount(g)
		}
		return name + ", " + pages
	case g.Scope == finding.Template:
		return pages + ", most of a template or a section"
	case g.Scope == finding.Page && g.Sample != nil:
		return text.Count(g.Pages, "page") + " of the " + text.Number(g.Sample.Checked) + " checked"
	case g.Scope == finding.Page:
		return pages
	}
	return "site" + population + ", " + pages
}

// FirstSeen says when a change's issue was first seen. It returns "" unless the issue is new, back or fixed.
func FirstSeen(c diff.Change) string {
	switch day := c.Finding.FirstSeen.Format(time.DateOnly); c.Kind {
	case diff.Returned:
		return "returned, first seen " + day
	case diff.New, diff.Fixed:
		return "first seen " + day
	}
	return ""
}
