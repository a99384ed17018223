package aggregate

import (
	"net/http"
	"slices"

	"github.com/crawlsight/crawlsight/internal/analysis/inventory"
	"github.com/crawlsight/crawlsight/internal/analysis/pageclass"
	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/robotsrules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/sitemaprules"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/model/robotspolicy"
	"github.com/crawlsight/crawlsight/internal/model/segment"
	"github.com/crawlsight/crawlsight/internal/model/urlscope"
	"github.com/crawlsight/crawlsight/pkg/finding"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// NeedsNoRequest reports whether a rule judges a URL by robots.txt and the sitemaps alone, and so is applied to every
// known URL. Its findings of another basis than the URL still need the page.
func NeedsNoRequest(rule *rules.Rule) bool {
	return rule.OnAccess != nil || rule == sitemaprules.ListedDisallowed || rule == robotsrules.RobotsExcluded
}

func needsNoRequest(registry *rules.Registry, c *pb.Candidate) bool {
	isExclusion := c.Rule == robotsrules.RobotsExcluded.ID
	return isExclusion || c.Basis == pb.Basis_BASIS_URL && NeedsNoRequest(registry.Lookup(c.Rule))
}

// A URLJudge applies the rules that need no request.
type URLJudge struct {
	registry *rules.Registry
	settings *pb.Settings
	scope    urlscope.Scope
	policies map[string]*robotspolicy.Policy
}

// NewURLJudge takes a run's settings and its robots.txt files.
func NewURLJudge(registry *rules.Registry, settings *pb.Settings, robots []*pb.RobotsSnapshot) *URLJudge {
	j := &URLJudge{registry, settings, urlscope.New(settings), map[string]*robotspolicy.Policy{}}
	for _, snapshot := range robots {
		j.policies[snapshot.Origin] = robotspolicy.NewPolicy(snapshot, robotspolicy.Crawlers(settings))
	}
	return j
}

func (j *URLJudge) policyOf(u weburl.URL) *robotspolicy.Policy {
	origin := u.Origin()
	if j.policies[origin] == nil {
		unread := robotspolicy.NoResponse(origin, "it was not requested")
		j.policies[origin] = robotspolicy.NewPolicy(unread, robotspolicy.Crawlers(j.settings))
	}
	return j.policies[origin]
}

// A urlGroup is known URLs that are alike in all that needs no request. Its page is the first of them.
type urlGroup struct {
	*inventory.Cell
	page *classifiedPage
	// stored is their last result, if they have one.
	stored    inventory.Verdict
	hasResult bool
	// disallowed means that robots.txt keeps Crawlsight out.
	disallowed bool
}

func (j *URLJudge) groupOf(cell *inventory.Cell, results inventory.Results) *urlGroup {
	g := &urlGroup{Cell: cell}
	g.stored, g.hasResult = results.Verdict(cell.CellKey)
	u := weburl.FromString(cell.URLs[0])
	g.page = j.page(u, cell.Listed, g.stored)
	g.page.Place = cell.Place
	var atLastCheck []string
	if result := results[cell.Fetch]; result != nil {
		atLastCheck = result.Class.Segments
		g.page.Place = result.Place(u, cell.Place)
	}
	g.page.segments = segment.Known(j.settings.Segments, u, atLastCheck)
	policy := j.policyOf(u)
	g.disallowed = policy.Known() && !j.settings.IgnoreRobots && policy.DisallowReason(u) != ""
	if result := results[cell.Fetch]; result != nil && result.Class.Outcome == "disallowed" && !g.disallowed {
		g.hasResult = false // robots.txt has let Crawlsight in since
	}
	return g
}

// page classifies a URL that was not requested.
func (j *URLJudge) page(u weburl.URL, inSitemap bool, stored inventory.Verdict) *classifiedPage {
	// The rules give their passes only to a page that is served. Scoring drops them for one that is not.
	served := &pb.PageFetched{Outcome: pb.Outcome_OUTCOME_FETCHED, Status: http.StatusOK}
	access := j.registry.Access(u, served, j.policyOf(u))
	needsRequest := func(c *pb.Candidate) bool { return !needsNoRequest(j.registry, c) }
	p := &Page{URL: u.String(), Listed: inSitemap, StoredPage: rules.StoredPage{
		PageFetched:  &pb.PageFetched{},
		Access:       access.Access,
		Candidates:   slices.DeleteFunc(access.Candidates, needsRequest),
		SitemapMatch: rules.SitemapMatch{InSitemap: inSitemap},
	}}
	page := &classifiedPage{Page: p, url: u, kind: unreadPage, isHome: u.IsHome() && u.Host == j.scope.Start().Host}
	page.wanted = inSitemap || page.isHome || stored.Wanted
	if stored.Response == noPage {
		page.kind = noPage
	}
	switch blocked := find(p.Candidates, robotsrules.BlocksGooglebot); {
	case j.scope.IsPrivate(u):
		page.wanted, page.excluded = false, true
	case blocked != nil && !page.wanted:
		page.exclude(j.registry, robotsrules.RobotsExcluded, blocked)
	case stored.Excluded:
		page.excluded = true
	default:
		page.addApplicable(j.registry)
		listed := sitemaprules.ListedDisallowed
		if c := listed.AfterCrawl(&rules.CrawledPage{StoredPage: &p.StoredPage}); c != nil {
			page.applicable = append(page.applicable, listed.Stamp(c, pb.Basis_BASIS_URL))
		}
	}
	return page
}

// Class returns what the judge's robots.txt says of a URL that has some class in another run.
// Its findings have page scope.
func (j *URLJudge) Class(u weburl.URL, other *pageclass.Class) pageclass.Class {
	has := func(rule *rules.Rule) bool {
		return other.FindFinding(func(ref *pageclass.FindingRef) bool { return ref.Rule == rule.ID }) != nil
	}
	stored := inventory.Verdict{Wanted: other.Wanted, Excluded: other.Excluded && !has(robotsrules.RobotsExcluded)}
	if !other.Counted && !other.Excluded {
		stored.Response = noPage
	}
	page := j.page(u, other.Listed && !other.Start, stored)
	var results []rules.Result
	for _, c := range page.applicable {
		results = append(results, Decide(j.registry, c, finding.Page, page.wanted))
	}
	page.segments = segment.Known(j.settings.Segments, u, other.Segments)
	markIntendedOn(j.registry, j.settings, page, results)
	return j.classOf(page, reported(results))
}

// reported leaves out the results that say nothing about a URL that was not fetched.
func reported(results []rules.Result) []rules.Result {
	return slices.DeleteFunc(slices.Clone(results), func(r rules.Result) bool {
		return r.Status == finding.NeedsAPI || isScoredPass(r)
	})
}

func (j *URLJudge) classOf(page *classifiedPage, results []rules.Result) pageclass.Class {
	class := pageclass.Class{
		Subject:   rules.PageSubject,
		Origin:    page.url.Origin(),
		Unfetched: true,
		Listed:    page.Listed,
		Wanted:    page.wanted,
		Excluded:  page.excluded,
		Counted:   page.judgedOn(pb.Basis_BASIS_URL),
		Access:    verdictsOf(page.Access),
		Segments:  page.segments,
	}
	if class.Verdict(robotspolicy.Googlebot).Certain {
		class.Seen = []pageclass.CheckKind{pageclass.Robots, pageclass.CheckKind(rules.AllSitemaps)}
	}
	for _, r := range results {
		ref, _ := auditRef(j.registry, r)
		ref.Check, ref.ByRobots = pageclass.Robots, r.Line > 0
		class.Findings = append(class.Findings, ref)
	}
	return class
}

// unfetchedGroups judges the known URLs that a run did not admit.
func unfetchedGroups(judge *URLJudge, evidence Evidence) (groups []*urlGroup) {
	for _, cell := range evidence.Unfetched {
		groups = append(groups, judge.groupOf(cell, evidence.LastResults))
	}
	return groups
}

// fetchedShare returns the share that a run has admitted, of the known URLs that it could have fetched.
func fetchedShare(admitted int, unfetched []*urlGroup) float64 {
	all := admitted
	for _, g := range unfetched {
		if !g.disallowed {
			all += g.Count
		}
	}
	return float64(admitted) / float64(max(1, all))
}
