package aggregate

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/crawlsight/crawlsight/internal/analysis/linkgraph"
	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/sitemaprules"
	"github.com/crawlsight/crawlsight/internal/base/enum"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/pkg/finding"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// URLsPerGroup is how many example URLs a report's group lists.
const URLsPerGroup = 3

var otherCausesNote = fmt.Sprintf(
	"This rule has more than %d issues, and the smaller ones are counted together here. For example: ",
	MaxCausesPerRule,
)

type groupKey struct {
	rule, cause, template, intended string
	grade                           rules.Grade
	scope                           finding.Scope
	subject                         rules.SubjectKind
}

// A group is a report's group while its pages are counted.
type group struct {
	report.Group
	check checkKind
	// importance is the sum over its pages.
	importance float64
	// parts holds the templates, or the sections, that its pages are in. It is empty unless it fills them.
	parts []part
}

// A summary builds a report from page results.
type summary struct {
	registry *rules.Registry
	// startURL and flags go into the commands that reproduce findings.
	startURL, flags string
	counts          *issueCounts
	graph           *linkgraph.Graph

	groups   map[groupKey]*group
	access   *accessTable
	samples  *sampleStats
	coverage report.Coverage
	// listed counts the run's own pages that a sitemap lists.
	listed uint64
}

func newSummary(registry *rules.Registry, evidence Evidence, start weburl.URL, counts *issueCounts) *summary {
	return &summary{
		registry: registry,
		startURL: start.String(),
		flags:    rules.Flags(evidence.Settings),
		counts:   counts,
		graph:    evidence.Graph,
		groups:   map[groupKey]*group{},
		access:   newAccessTable(evidence.Settings.Crawlers),
		samples:  newSampleStats(evidence.Settings),
		coverage: report.Coverage{
			Outcomes:    map[string]uint64{},
			Skipped:     map[string]uint64{},
			SitemapURLs: evidence.SitemapURLs,
		},
	}
}

// add counts a result. The page is nil for a file.
func (s *summary) add(result PageResult, page *classifiedPage) (err error) {
	isSitemap := result.Kind == rules.SitemapSubject && len(result.Results) > 0
	pages, urls := 1, []string{result.Address}
	var importance float64
	switch {
	case result.Unfetched != nil:
		pages, urls, importance = result.Unfetched.Count, result.Unfetched.URLs, result.Unfetched.Importance
	case page != nil:
		importance = cmp.Or(page.links, &rules.Links{}).Importance
		if page.InSitemap {
			s.listed++
		}
		s.countPage(page, result.Search != nil || result.AI != nil)
	case isSitemap && result.Results[0].Rule != sitemaprules.SitemapUnreachable.ID:
		s.coverage.Sitemaps++
	}
	if page != nil && page.judgedOn(pb.Basis_BASIS_URL) {
		s.access.add(page.Access, pages)
	}
	for _, r := range result.Results {
		key := groupKey{
			rule:     r.Rule,
			cause:    r.Cause,
			intended: r.Intended,
			grade:    r.Grade,
			scope:    r.Scope,
			subject:  result.Kind,
		}
		var filled part
		source := page.sourceOf(r)
		if source != nil && s.isGroupedByTemplate(r) {
			filled, _ = s.counts.partFilledBy(source, page)
			key.template = filled.template
		}
		g := s.groups[key]
		if g == nil {
			if g, err = s.newGroup(r, result.Subject, source, key.template); err != nil {
				return err
			}
			s.groups[key] = g
		}
		g.Pages += pages
		g.importance += importance
		g.URLs = append(g.URLs, urls[:min(len(urls), URLsPerGroup-len(g.URLs))]...)
		if result.Unfetched != nil {
			g.Unfetched += pages
		}
		if filled != (part{}) {
			g.addPart(part{page.Template, filled.section})
		}
	}
	return nil
}

func (g *group) addPart(p part) {
	if !slices.Contains(g.parts, p) {
		g.parts = append(g.parts, p)
	}
	if at, found := slices.BinarySearch(g.Sections, p.section); !found && p.section != "" {
		g.Sections = slices.Insert(g.Sections, at, p.section)
	}
}

func (s *summary) isGroupedByTemplate(r rules.Result) bool {
	if r.Scope != finding.Template || r.Status == finding.NeedsAPI || s.registry.IsReadiness(r.Rule) {
		return false
	}
	return isPerTemplate(s.registry, r.Rule, r.Line)
}

func (s *summary) newGroup(
	r rules.Result, subject rules.Subject, source *pb.Candidate, template string,
) (*group, error) {
	example, err := s.registry.Finding(r, subject, s.startURL, s.flags)
	if err != nil {
		return nil, err
	}
	if r.Cause == rules.OtherCauses {
		example.Evidence.Observed = otherCausesNote + example.Evidence.Observed
	}
	g := &group{Group: report.Group{
		ID:       r.Rule,
		Status:   r.Status,
		Severity: r.Severity,
		Scope:    r.Scope,
		Template: template,
		Subject:  subject.Kind,
		Example:  example,
	}}
	if source != nil && r.Status != finding.NeedsAPI {
		g.check = issueOf(source).check
	}
	return g, nil
}

func (s *summary) countPage(page *classifiedPage, scored bool) {
	s.samples.add(page)
	s.coverage.Found++
	s.coverage.Outcomes[enum.Outcomes.Name(page.Outcome)]++
	switch page.kind {
	case htmlPage:
		s.coverage.HTML++
	case otherFile:
		s.coverage.OtherFiles++
	case unreadPage, noPage:
		if page.IsHTML() {
			s.coverage.Placeholders++
		}
	}
	isBroken := func(c *pb.Candidate) bool { return s.registry.Lookup(c.Rule).LinkedOnly.Status != "" }
	switch {
	case page.excluded:
		s.coverage.Excluded++
	case page.kind == unreadPage && !scored:
		s.coverage.Unread++
	case page.kind == htmlPage && !scored:
		s.coverage.Undecided++
	case page.isUnlinked():
	case !page.wanted && (page.kind != noPage || !scored) && slices.ContainsFunc(page.applicable, isBroken):
		s.coverage.BrokenLinks++
	}
}

func ruleIDs(registry *rules.Registry) (ids []string) {
	for _, rule := range registry.All() {
		ids = append(ids, rule.ID)
	}
	slices.Sort(ids)
	return ids
}

// importanceOf returns the share of the site that a group stands for. A file, or a fault of the whole site, has all.
func (s *summary) importanceOf(g *group) float64 {
	switch {
	case s.graph == nil:
		return 0
	case g.Scope == finding.Site:
		return 1
	}
	return roundShare(min(1, s.graph.ShareOf(g.Pages, g.importance)*g.EstimatedPages()/float64(g.Pages)))
}

// roundShare keeps three digits, so that the order of adding does not show.
func roundShare(share float64) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(share, 'g', 3, 64), 64) // it was just formatted
	return rounded
}

func (s *summary) report(scores report.Scores) *report.Report {
	groups := make([]report.Group, 0, len(s.groups))
	for _, g := range s.groups {
		g.Sample = s.counts.sampleBehind(g.check, g.parts)
		g.Importance = s.importanceOf(g)
		groups = append(groups, g.Group)
	}
	slices.SortFunc(groups, CompareGroups)
	return &report.Report{
		Scores:    scores,
		Coverage:  s.coverage,
		Access:    s.access.rows,
		Rendering: s.samples.render,
		Probing:   s.samples.probe,
		Groups:    groups,
		Rules:     ruleIDs(s.registry),

		RulesRevision: rules.Revision,
	}
}
