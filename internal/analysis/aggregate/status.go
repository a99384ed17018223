package aggregate

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/inventory"
	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/visibility"
	"github.com/crawlsight/crawlsight/internal/base/sorted"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/model/traffic"
	"github.com/crawlsight/crawlsight/pkg/finding"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// maxCoverageSections is how many sections a status lists.
const maxCoverageSections = 24

// StatusInput is all that a site's status is worked out from.
type StatusInput struct {
	// Settings and Report are those of the last run that set out to cover the site.
	// The report has the findings of the site's files.
	Settings *pb.Settings
	Report   *report.Report
	// Robots holds each origin's robots.txt, as it was last read.
	Robots  []*pb.RobotsSnapshot
	Census  *inventory.Census
	Results inventory.Results
	// FirstChecks is how many URLs the last rotation checked for the first time.
	FirstChecks int
	// Last is the site's last status, or nil.
	Last *report.Status
	// Acceptances replace those in Settings. Now is for their end dates.
	Acceptances []report.Acceptance
	Now         time.Time
	// Visits and Refusals are from the access logs.
	Visits   []VisitCount
	Refusals []traffic.RefusalEvidence
}

// A SiteStatus is a status, with what is stored beside it.
type SiteStatus struct {
	*report.Status
	Cells []CellStatus
	StatusDetails
}

// StatusDetails is the part of a status that is too long to print. It is stored as JSON.
type StatusDetails struct {
	Answers *visibility.Site `json:"answers"`
	Reaches []Reach          `json:"reaches"`
}

// A CellStatus is what holds now for the URLs of a cell.
type CellStatus struct {
	*inventory.Cell
	Access   []*pb.Access
	Segments []string
	Findings []inventory.Finding
	// Page is shared by the cells that have the same answers. PageSection is its section in the heat map.
	Page        *visibility.Page
	PageSection string
	// Outdated takes the place of Page if the cell's last fetch is out of date, and is otherwise nil.
	Outdated *visibility.Page
}

// Status sums up a site's inventory. The caller adds the status's name, variant, run and time.
// A sweep's entry covers only the URLs that its filters let in.
func Status(registry *rules.Registry, in StatusInput) SiteStatus {
	site := newKnownSite(registry, in)
	reaches := site.reaches()
	acceptances := site.applyAcceptances(reaches)
	site.findDrift()
	site.countRepairs()
	site.findIssuesTiedToRedirects()
	site.findDoubts()
	answers := site.answers()
	status := &report.Status{
		Acceptances: acceptances,
		Visibility:  answers.Summary(),
		URL:         in.Settings.StartUrl,
		OldestCheck: in.Census.OldestCheck,
		Scores:      site.scores(),
		Coverage:    site.coverage(),
	}
	status.Groups, status.OmittedGroups = site.siteGroups()
	for _, limit := range inventory.AgeLimits {
		status.Ages = append(status.Ages, report.Age{Days: int(limit / (24 * time.Hour))})
	}
	status.Ages = append(status.Ages, report.Age{})
	var cells []CellStatus
	for _, g := range site.groups {
		g.countIn(status)
		cells = append(cells, CellStatus{
			g.Cell, g.page.Access, g.page.segments, site.issuesOf(g), g.answers, g.page.Section, g.outdatedAnswers,
		})
	}
	if perNight := max(1, in.FirstChecks); status.Waiting == 0 || in.FirstChecks > 0 {
		status.NightsLeft = new((status.Waiting + perNight - 1) / perNight)
	}
	return SiteStatus{status, cells, StatusDetails{answers, reaches}}
}

// A knownSite is a site's cells, judged by today's robots.txt and sitemaps.
type knownSite struct {
	StatusInput
	registry *rules.Registry
	start    weburl.URL
	cells    []*inventory.Cell
	groups   []*knownGroup
	byCell   map[*inventory.Cell]*knownGroup
	// known counts the URLs in the cells.
	known   int
	drift   inventory.Drift[siteIssue]
	repairs repairs
	// tiedToRedirects holds the issues that come and go with the redirects of listed URLs.
	tiedToRedirects []siteIssue
	counts          *issueCounts
	// accepted has only the acceptances that hold as its expect entries. It is nil if none does.
	accepted *pb.Settings
}

// A knownGroup is a cell with its verdict.
type knownGroup struct {
	*urlGroup
	// unread is the verdict of its URLs without any stored result. verdict has that result too.
	unread, verdict inventory.Verdict
	// results is what needs no request.
	results []rules.Result
	// issues are those of its last fetch. If that is recent, earlierIssues are those of the fetch before it,
	// and lostIssues those that it has not found again. All are empty if the group is unchecked.
	issues, earlierIssues, lostIssues []siteIssue
	// isAccepted means that an acceptance covers one of its stored findings.
	isAccepted bool
	// sinceFetch holds the doubts that come from the age of its last fetch, and doubts those that do not.
	sinceFetch, doubts []doubt
	// answers and outdatedAnswers are as in a CellStatus.
	answers, outdatedAnswers *visibility.Page
}

func newKnownSite(registry *rules.Registry, in StatusInput) *knownSite {
	unaccepted := WithAcceptances(in.Settings, nil)
	judge := NewURLJudge(registry, unaccepted, in.Robots)
	s := &knownSite{
		StatusInput: in, registry: registry, start: judge.scope.Start(), byCell: map[*inventory.Cell]*knownGroup{},
	}
	s.counts = newIssueCounts(registry, unaccepted)
	for _, cell := range in.Census.Cells {
		g := &knownGroup{urlGroup: judge.groupOf(cell, in.Results)}
		isMovedOut := cell.Source != nil && judge.scope.Covers(weburl.FromString(cell.Source.URLs[0]))
		if in.Settings.SiteName == "" || judge.scope.Covers(g.page.url) || isMovedOut {
			s.counts.addKnown(g.page, g.Count)
			s.known += g.Count
			s.cells = append(s.cells, cell)
			s.groups = append(s.groups, g)
			s.byCell[cell] = g
		}
	}
	for _, g := range s.groups {
		if s.byCell[g.Source] == nil || !g.hasResult {
			g.Source = nil // a sweep's entry may not cover the listed URL
		}
	}
	s.forgetPastBlocks()
	s.inferFromRecent(inventory.Render)
	s.inferFromRecent(inventory.Probe)
	s.judgeGroups()
	return s
}

func (s *knownSite) judgeGroups() {
	for _, g := range s.groups {
		findings := s.counts.findingsOf(g.page)
		g.results = findings.own
		g.unread = verdictOf(s.registry, g.page, findings)
		g.verdict = g.unread
		if g.hasResult {
			g.stored, g.isAccepted = s.accept(g.stored, g.page)
			g.verdict = s.combine(g.stored, g)
		}
	}
}

func (s *knownSite) findDrift() {
	known := map[siteIssue][]inventory.Change{}
	for _, g := range cmp.Or(s.Last, &report.Status{}).Groups {
		known[siteIssue{g.ID, g.Cause, g.Intended, g.Status}] = g.Changes
	}
	s.drift = inventory.FindDrift(s.cells, s.Census.RotatedAt(), known, s.fetchIssues)
}

// combine adds what needs no request on a group's URLs to a stored verdict, which may be that of similar URLs.
func (s *knownSite) combine(stored inventory.Verdict, g *knownGroup) inventory.Verdict {
	switch {
	case g.page.excludedBy != nil:
		return g.unread
	case stored.Excluded:
		return stored
	}
	all := slices.Concat(stored.Findings, g.unread.Findings)
	stored.Excluded = g.page.excluded
	stored.Findings = slices.DeleteFunc(slices.Clone(all), func(f inventory.Finding) bool {
		rule := s.registry.Lookup(f.Rule)
		return rule == nil || slices.ContainsFunc(all, func(other inventory.Finding) bool {
			// Within one part, the run has already chosen between them.
			return (other.Part == 0) != (f.Part == 0) && isAnyOf(other.Rule, rule.Unless...)
		})
	})
	return stored
}

// issuesOf returns the findings of a group that a status reports.
func (s *knownSite) issuesOf(g *knownGroup) []inventory.Finding {
	return slices.DeleteFunc(slices.Clone(g.verdict.Findings), func(f inventory.Finding) bool {
		// That a pass could not be confirmed is no issue. Another finding says why.
		rule := s.registry.Lookup(f.Rule)
		return rule == nil || !f.IsReported() || rule.Status == finding.Pass
	})
}

// isWaiting reports whether the group's URLs have yet to have their turn.
func (g *knownGroup) isWaiting() bool { return !g.hasResult && !g.disallowed }

func (g *knownGroup) countIn(status *report.Status) {
	status.Known += g.Count
	if g.Listed {
		status.Listed += g.Count
	}
	if g.InRun {
		status.CheckedInRun += g.Count
	}
	if g.InRun && g.IsNew {
		status.NewInRun += g.Count
	}
	switch {
	case g.Checked:
		status.Checked += g.Count
		status.Ages[g.Age].URLs += g.Count
	case g.disallowed:
		status.Disallowed += g.Count
	case g.hasResult:
		status.Unread += g.Count
	default:
		status.Waiting += g.Count
	}
}

func (s *knownSite) coverage() []report.CoverageCell {
	sizes := map[string]int{}
	for _, g := range s.groups {
		sizes[g.Section] += g.Count
	}
	largestFirst := sorted.LargestFirst(sizes)
	listed := slices.Concat(largestFirst[:min(len(largestFirst), maxCoverageSections)], []string{report.OtherSections})
	type key struct{ section, year int }
	counts := map[key]report.CoverageCell{}
	for _, g := range s.groups {
		k := key{slices.Index(listed, g.Section), int(g.Year)}
		if k.section < 0 {
			k.section = len(listed) - 1
		}
		cell := counts[k]
		cell.Section, cell.Year = listed[k.section], k.year
		cell.Known += g.Count
		if g.Checked {
			cell.Checked += g.Count
		} else if g.disallowed {
			cell.Disallowed += g.Count
		}
		counts[k] = cell
	}
	cells := []report.CoverageCell{}
	for _, k := range slices.SortedFunc(maps.Keys(counts), func(a, b key) int {
		return cmp.Or(a.section-b.section, a.year-b.year)
	}) {
		cells = append(cells, counts[k])
	}
	return cells
}
