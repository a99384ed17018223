package aggregate

import (
	"cmp"
	"maps"
	"slices"

	"github.com/crawlsight/crawlsight/internal/analysis/inventory"
	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/customrules"
	"github.com/crawlsight/crawlsight/internal/analysis/score"
	"github.com/crawlsight/crawlsight/internal/base/sorted"
	"github.com/crawlsight/crawlsight/pkg/finding"
)

// maxSiteGroups bounds a status. Each run adds at most MaxCausesPerRule issues of a rule, but they may add up.
const maxSiteGroups = 300

// A siteIssue identifies a SiteGroup.
type siteIssue struct {
	rule, cause, intended string
	status                finding.Status
}

func siteIssueOf(f inventory.Finding) siteIssue {
	return siteIssue{f.Rule, f.Cause, f.Intended, f.Status}
}

// A siteGroup is a status's group while its cells are counted.
type siteGroup struct {
	report.SiteGroup
	part  inventory.Parts
	cells []*inventory.Cell
}

// siteGroups returns the site's issues, worst first, and how many more there are.
func (s *knownSite) siteGroups() (groups []report.SiteGroup, omitted int) {
	groups = []report.SiteGroup{}
	estimators := map[inventory.Parts]*estimator{}
	isFromOneRun := !slices.ContainsFunc(s.cells, func(c *inventory.Cell) bool { return c.Checked && !c.InRun })
	onPages := s.pageGroups()
	for issue, g := range onPages {
		g.Estimate = report.Estimate{Value: g.Pages, Low: g.Pages, High: g.Pages}
		stale := s.staleForIssue(issue)
		if g.part == inventory.Fetch && !stale.isEmpty() {
			g.Estimate = s.newEstimator(g.part, stale).estimate(g.cells)
			// One night's sample may by chance have too few.
			confirmed := s.repairs.confirmed(g.cells, issue)
			g.Estimate.Value, g.Estimate.High = max(g.Estimate.Value, confirmed), max(g.Estimate.High, confirmed)
		} else if g.part != 0 {
			if estimators[g.part] == nil {
				estimators[g.part] = s.newEstimator(g.part, staleChecks{})
			}
			cells := g.cells
			if g.part == inventory.Probe {
				cells = s.withInferred(cells, issue, estimators[g.part])
			}
			g.Estimate = estimators[g.part].estimate(cells)
		} else if moved := newlyDisallowedTargets(g.cells); moved != nil {
			g.Estimate = s.newEstimator(inventory.Fetch, stale).estimatePart(moved, g.Pages)
		}
		g.Exact = g.Estimate.IsExact() && (g.part == 0 || isFromOneRun)
		// The findings from the link graph grow with what is known of it.
		g.Risen = s.drift.Risen[issue] && (score.Counts(issue.rule) || issue.rule == customrules.Missing.ID)
		g.Changes = s.drift.Changes[issue]
		groups = append(groups, g.SiteGroup)
	}
	for _, cause := range (&report.Report{Groups: s.fileGroups()}).Causes() {
		if cause.Status != finding.Pass {
			groups = append(groups, fileSiteGroup(cause))
		}
	}
	for i, g := range groups {
		groups[i].Importance = s.importanceOf(g)
	}
	slices.SortFunc(groups, compareSiteGroups)
	kept := min(len(groups), maxSiteGroups)
	// Each of these reads every cell, and a long robots.txt can give thousands of both issues and cells.
	for i, shown := range groups[:kept] {
		g := onPages[siteIssue{shown.ID, shown.Cause, shown.Intended, shown.Status}]
		if shown.Subject == rules.PageSubject && (g.part == 0 || g.part == inventory.Fetch) {
			groups[i].Years = filledBy(s, g, func(c *inventory.Cell) int { return int(c.Year) })
			groups[i].Sections = filledBy(s, g, func(c *inventory.Cell) string { return c.Section })
		}
	}
	return groups[:kept], len(groups) - kept
}

func (s *knownSite) pageGroups() map[siteIssue]*siteGroup {
	groups := map[siteIssue]*siteGroup{}
	for _, known := range s.groups {
		for _, f := range s.issuesOf(known) {
			g := groups[siteIssueOf(f)]
			if g == nil {
				g = newSiteGroup(s.registry.Lookup(f.Rule), f, known)
				groups[siteIssueOf(f)] = g
			}
			g.add(f, known)
		}
	}
	return groups
}

func newSiteGroup(rule *rules.Rule, f inventory.Finding, first *knownGroup) *siteGroup {
	g := &siteGroup{part: f.Part, SiteGroup: report.SiteGroup{
		ID: f.Rule, Cause: f.Cause, Title: rule.Title, Status: f.Status, Intended: f.Intended, Subject: rules.PageSubject,
		Agent: f.Agent,
	}}
	for _, r := range first.results {
		if r.Rule == f.Rule && r.Cause == f.Cause {
			g.Rule = r.Snippet
		}
	}
	// What kept a page from being read cannot be estimated from the pages that were.
	if !first.Checked {
		g.part = 0
	}
	return g
}

func (g *siteGroup) add(f inventory.Finding, known *knownGroup) {
	g.Severity = max(g.Severity, f.Severity)
	if len(g.cells) > 0 && g.cells[len(g.cells)-1] == known.Cell { // two parts have the finding
		return
	}
	g.cells = append(g.cells, known.Cell)
	g.Pages += known.Count
	if known.InRun && known.IsNew {
		g.NewPages += known.Count
	}
	g.URLs = sorted.Distinct(slices.Concat(g.URLs, known.URLs))
	g.URLs = g.URLs[:min(len(g.URLs), URLsPerGroup)]
}

func fileSiteGroup(cause report.Cause) report.SiteGroup {
	return report.SiteGroup{
		ID:       cause.ID,
		Cause:    cause.Example.Cause,
		Title:    cause.Example.Title,
		Status:   cause.Status,
		Severity: cause.Severity,
		Intended: cause.Example.Intended,
		Subject:  cause.Subject,
		Pages:    cause.Pages,
		URLs:     cause.URLs,
		Estimate: report.Estimate{Value: cause.Pages, Low: cause.Pages, High: cause.Pages},
		Exact:    true,
	}
}

// importanceOf scales an issue's importance in the last run to its estimate.
// If that run did not have the issue, its pages count as average ones.
func (s *knownSite) importanceOf(issue report.SiteGroup) float64 {
	var importance, pages float64
	for _, g := range s.Report.Groups {
		if g.ID == issue.ID && g.Example.Cause == issue.Cause && g.Importance > 0 {
			importance, pages = importance+g.Importance, pages+g.EstimatedPages()
		}
	}
	if pages == 0 {
		importance, pages = 1, float64(max(1, s.known))
	}
	return roundShare(importance * float64(issue.Estimate.Value) / pages)
}

func compareSiteGroups(a, b report.SiteGroup) int {
	rank := func(g report.SiteGroup) int {
		return statusRank(finding.Finding{ID: g.ID, Status: g.Status, Intended: g.Intended})
	}
	return cmp.Or(
		rank(a)-rank(b),
		b.Severity-a.Severity,
		cmp.Compare(b.Importance, a.Importance),
		b.Estimate.Value-a.Estimate.Value,
		ruleIndex[a.ID]-ruleIndex[b.ID],
		cmp.Compare(a.Cause, b.Cause),
		cmp.Compare(a.Intended, b.Intended),
	)
}

// filledBy returns the years or the sections that an issue fills, if it is on few other pages and leaves some alone.
func filledBy[Name cmp.Ordered](s *knownSite, g *siteGroup, nameOf func(*inventory.Cell) Name) (filled []Name) {
	affected, judged, templates := map[Name]int{}, map[Name]int{}, map[string]bool{}
	for _, c := range g.cells {
		affected[nameOf(c)] += c.Count
		templates[c.Template] = true
	}
	for _, known := range s.groups {
		isJudged := g.part == 0 || known.Checked
		if isJudged && templates[known.Template] {
			judged[nameOf(known.Cell)] += known.Count
		}
	}
	var none Name
	pages, others := 0, 0
	for _, name := range slices.Sorted(maps.Keys(judged)) {
		if name != none && Fills(affected[name], judged[name]) {
			filled = append(filled, name)
			pages += affected[name]
		} else {
			others += judged[name] - affected[name]
		}
	}
	if !Fills(pages, g.Pages) || others < TemplateMinPages {
		return nil
	}
	return filled
}
