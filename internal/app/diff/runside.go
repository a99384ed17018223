package diff

import (
	"slices"

	"github.com/crawlsight/crawlsight/internal/analysis/faults"
	"github.com/crawlsight/crawlsight/internal/analysis/pageclass"
	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/builtin"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/sitemaprules"
	"github.com/crawlsight/crawlsight/internal/analysis/templates"
	"github.com/crawlsight/crawlsight/internal/store"
	"github.com/crawlsight/crawlsight/pkg/finding"
)

// A runSide is one of the two runs of a comparison, indexed to tell what the run could have found.
type runSide struct {
	*report.Report
	classes      pageclass.Set
	pagesByCause map[store.CauseKey]int
	// widespread holds the groups that fill a section, a template or the site, by cause and by faults.IssueKey.
	widespread map[string][]report.Group
	// sitemapIssues counts the files with a problem that may hide sitemap entries. The robots.txt is one such file.
	sitemapIssues map[sitemapIssue]int

	// missedLinks is set only for the earlier run. It means that the later run read pages, and so their links,
	// that this run could not read.
	missedLinks bool
}

type sitemapIssue struct {
	store.CauseKey
	status finding.Status
}

func newRunSide(r *report.Report, classes pageclass.Set) *runSide {
	s := &runSide{
		Report:        r,
		classes:       classes,
		pagesByCause:  map[store.CauseKey]int{},
		widespread:    map[string][]report.Group{},
		sitemapIssues: map[sitemapIssue]int{},
	}
	for _, g := range r.Groups {
		key := store.CauseKey{Rule: g.ID, Cause: g.Example.Cause}
		if mayHideSitemapEntries(builtin.Rules().Lookup(g.ID)) {
			s.sitemapIssues[sitemapIssue{key, g.Status}] += g.Pages
		}
		if g.Status == finding.NeedsAPI {
			continue
		}
		s.pagesByCause[key] += g.Pages
		if g.Scope != finding.Page && g.Subject == rules.PageSubject {
			g.Template = templates.WithoutHost(g.Template)
			s.widespread[key.Cause] = append(s.widespread[key.Cause], g)
			if g.Example.Location.Line == 0 {
				issue := faults.IssueKey(&pageclass.FindingRef{Rule: g.ID, Cause: key.Cause})
				s.widespread[issue] = append(s.widespread[issue], g)
			}
		}
	}
	return s
}

func mayHideSitemapEntries(rule *rules.Rule) bool {
	return slices.Contains(sitemaprules.HidingEntries, rule) ||
		rule == sitemaprules.SitemapEmpty ||
		rule == sitemaprules.SitemapWrongHost
}

// isWidespread reports whether this run reported a finding for the template or the section of some pages.
func (s *runSide) isWidespread(ref *pageclass.FindingRef, pages store.Pair) bool {
	groups := slices.Concat(s.widespread[ref.Cause], s.widespread[faults.IssueKey(ref)])
	return slices.ContainsFunc(groups, func(g report.Group) bool {
		isAnywhere := g.Template == "" && g.Sections == nil // such as a line of robots.txt
		return isAnywhere || g.Reaches(templates.WithoutHost(pages.Template), pages.Section)
	})
}
