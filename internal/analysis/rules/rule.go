// Package rules is the framework for Crawlsight's checks. A Rule holds a check's grade, its text, and the pure
// functions that apply it. Findings, `crawlsight explain` and the rule reference all derive from these records.
//
// This package names no particular rule. The rules are in its subpackages, one for each family,
// and package builtin puts them in a Registry.
//
// To add a rule, write its record in a family's file, add it to the list at the top of that file,
// and add a fixture to the family's testdata.
package rules

import (
	"encoding/json"
	"strings"

	"github.com/crawlsight/crawlsight/internal/model/crawlresult"
	"github.com/crawlsight/crawlsight/internal/model/readiness"
	"github.com/crawlsight/crawlsight/internal/model/robotspolicy"
	"github.com/crawlsight/crawlsight/pkg/bots"
	"github.com/crawlsight/crawlsight/pkg/finding"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// Revision is stored with each run. Raise it when an existing rule comes to fire where it did not, and name that
// rule in package diff, which then does not take the new findings for a change of the site.
const Revision = 2

// Grade is a status and a severity from 0 to 5.
type Grade struct {
	Status   finding.Status `json:"status"`
	Severity int            `json:"severity"`
}

// Fail returns the grade of a failure.
func Fail(severity int) Grade { return Grade{finding.Fail, severity} }

// Warn returns the grade of a warning.
func Warn(severity int) Grade { return Grade{finding.Warn, severity} }

// Pass returns the grade of a pass. The severity is its weight in the score.
func Pass(severity int) Grade { return Grade{finding.Pass, severity} }

// The grades that have no severity.
var (
	Unmeasured    = Grade{Status: finding.NeedsAPI}
	ForReview     = Grade{Status: finding.ManualReview}
	NotApplicable = Grade{Status: finding.NotApplicable}
)

// A Rule is one check of a page, a file or a site.
type Rule struct {
	ID    string `json:"id"`
	Title string `json:"title"`
	Grade
	// Widespread replaces Grade when the issue affects a template or the whole site.
	Widespread Grade `json:"when_widespread,omitzero"`
	// LinkedOnly replaces Grade for a URL that was found only through links.
	LinkedOnly Grade              `json:"when_merely_linked,omitzero"`
	Confidence finding.Confidence `json:"confidence"`
	Fixable    finding.Fixable    `json:"fixable"`
	// Method says how a finding can be verified, such as ByHeader.
	Method string `json:"method"`
	// Readiness marks an agent-readiness rule. Scores, CI gates and alerts ignore it.
	Readiness bool `json:"readiness,omitempty"`
	// Traffic marks an access-log rule. Scores, CI gates and alerts ignore it too.
	Traffic bool `json:"traffic,omitempty"`
	// ScoreAxis overrides the score that the rule's module counts toward. See Axis.
	ScoreAxis finding.Axis `json:"-"`
	// Disqualifies means that the finding keeps a page out of a search engine's results or its AI answers.
	Disqualifies bool `json:"-"`

	// The next fields relate the rule to other rules.

	// Unless lists the rules that suppress this rule on a page, whichever stage reports them.
	Unless []*Rule `json:"-"`
	// Milder is the rule for a less severe case of the same problem.
	Milder *Rule `json:"-"`
	// HiddenBy lists the rules whose finding makes this rule impossible to check.
	HiddenBy []*Rule `json:"-"`
	// NeedsIndexable means that a page that is not indexable is not checked, although it may still have the fault.
	NeedsIndexable bool `json:"-"`

	// The next fields say where the rule applies, and what its result depends on.

	// EvenIfExcluded applies the rule to pages that are kept out of search on purpose.
	EvenIfExcluded bool `json:"-"`
	// EvenIfPrivate applies AfterCrawl to a URL that is declared private. Needs: Declaration implies it.
	EvenIfPrivate bool `json:"-"`
	// OnlyIfWidespread drops a finding unless its issue fills a section or a template.
	OnlyIfWidespread bool `json:"-"`
	// Among selects the pages among which the scope is decided, if only some pages can have the finding.
	Among func(*CrawledPage) bool `json:"-"`
	// Lacks is the trait that a page with the finding has lost. Only a page that has the trait is known to be sound.
	Lacks Trait `json:"-"`
	// Needs is the data that a run must have, besides the subject, to check the rule.
	Needs Requirement `json:"-"`
	// NeedsFullAudit means that a check of one page cannot reproduce the finding.
	NeedsFullAudit bool `json:"-"`
	// DependsOnPages means that the site-wide result depends on which pages a run crawled.
	DependsOnPages bool `json:"-"`
	// Class is set for a rule that gives one finding for all the blocked crawlers of a class.
	Class bots.Class `json:"-"`
	// UsesCrawlerTable marks any other rule whose result can change when only the crawler table does.
	UsesCrawlerTable bool `json:"-"`
	// ComparesRendered means that OnRender compares the HTML with the DOM itself.
	// Registry.Render then does not also report what OnContent finds in the DOM.
	ComparesRendered bool `json:"-"`

	// The next fields are the text that users read.

	Explanation string `json:"explanation"`
	Expected    string `json:"expected"`
	Fix         string `json:"fix"`
	// FixIfUnmeasured replaces Fix for a result that is not measured.
	FixIfUnmeasured string `json:"-"`
	// Source is the URL of the documentation that the rule is based on.
	Source string `json:"source"`

	// A rule has any number of these hooks. A hook returns nil when it has nothing to report.

	// OnRequest checks the outcome of the request for every admitted URL.
	OnRequest func(*pb.PageFetched) *pb.Candidate `json:"-"`
	// OnContent checks a 2xx response.
	OnContent func(*Content) *pb.Candidate `json:"-"`
	// OnAccess checks every admitted URL against robots.txt.
	OnAccess func(*RobotsInput) *pb.Candidate `json:"-"`
	// OnRobots checks a robots.txt file.
	OnRobots func(*robotspolicy.Policy) *pb.Candidate `json:"-"`
	// OnSitemap checks a sitemap file.
	OnSitemap func(*crawlresult.SitemapVisit) *pb.Candidate `json:"-"`
	// OnFile checks any other file of the site, such as a licence.
	OnFile func(*pb.SiteFile) *pb.Candidate `json:"-"`
	// OnRender checks a page that was picked for rendering.
	OnRender func(*Rendered) *pb.Candidate `json:"-"`
	// OnProbe checks what one simulated user agent was served.
	OnProbe func(*UAProbe) *pb.Candidate `json:"-"`
	// OnProbes checks all the simulated user agents of a page together.
	OnProbes func(UAProbes) *pb.Candidate `json:"-"`
	// OnPlaceholder checks, once the crawl is over, whether a 2xx response stands in for the page, as an error or a
	// consent screen does. Only the first such finding is reported, and the response then counts as no page.
	OnPlaceholder func(*CrawledPage) *pb.Candidate `json:"-"`
	// AfterCrawl checks every admitted URL once the crawl is over.
	AfterCrawl func(*CrawledPage) *pb.Candidate `json:"-"`
	// AfterCrawlEach is AfterCrawl for a rule of which one page can have several issues.
	AfterCrawlEach func(*CrawledPage) []*pb.Candidate `json:"-"`
	// OnSite checks the site as a whole once the crawl is over.
	OnSite func(*Site) *pb.Candidate `json:"-"`

	// The last fields say how a finding is fixed and reproduced.

	// Preview returns the fix as a diff. It is not used for a finding on a line of robots.txt.
	Preview func(*FixInput) string `json:"-"`
	// RobotsFixFrom is the rule whose robots.txt edit also fixes this rule's finding.
	RobotsFixFrom *Rule `json:"-"`
	// FixNeedsAssets means that the robots.txt edit depends on the page's blocked assets.
	FixNeedsAssets bool `json:"-"`
	// Verify replaces the usual advice on how to reproduce a finding.
	Verify func(Subject) (assertion, command string) `json:"-"`
}

// Requirement is data that a run may or may not have gathered.
type Requirement string

// The values of Requirement. They are stored with each run.
const (
	AllSitemaps       Requirement = "sitemaps"
	AllInlinks        Requirement = "inlinks"
	AllHTMLInlinks    Requirement = "inlinks in HTML"
	AlternateTargets  Requirement = "alternates"
	AnchorTargets     Requirement = "link targets"
	NavigationTargets Requirement = "navigation targets"
	WholeChain        Requirement = "chain"
	CanonicalTarget   Requirement = "canonical"
	Declaration       Requirement = "declaration"
	HomePage          Requirement = "home page"
	EveryPolicySource Requirement = "carriers"
	MissingPage       Requirement = "missing page"
)

// The values of Rule.Method.
const (
	ByDOM    = "dom_assert"
	ByHeader = "header_check"
	ByRobots = "robots_parse"
	ByXML    = "xml_parse"
	ByLinks  = "link_graph"
	ByRender = "render_diff"
	ByProbe  = "ua_diff"
	BySchema = "schema_validator"
	ByExport = "gsc_api"
	ByReview = "manual_review"
)

// Matches reports whether a selector picks the rule. A selector is an id, or a prefix followed by "*".
func (r *Rule) Matches(selector string) bool {
	prefix, wild := strings.CutSuffix(selector, "*")
	return r.ID == selector || wild && strings.HasPrefix(r.ID, prefix)
}

// Module returns the first part of the id, such as M14 or GEO.
func (r *Rule) Module() string {
	return r.ID[:strings.IndexAny(r.ID, ".-")]
}

// IsCode reports whether the rule is a code of the GEO catalogue.
func (r *Rule) IsCode() bool { return r.Module() == "GEO" }

// Checks returns the ids of the agent-readiness graders' checks that a GEO code covers.
func (r *Rule) Checks() []string {
	if !r.IsCode() {
		return nil
	}
	return readiness.Builtin().Of(r.ID)
}

// MarshalJSON adds Checks. They are not a field, so that their catalogue is parsed only when needed.
func (r *Rule) MarshalJSON() ([]byte, error) {
	type record Rule
	return json.Marshal(struct {
		*record
		Checks []string `json:"ora_checks,omitempty"`
	}{(*record)(r), r.Checks()})
}

// Axis returns the score that the rule counts toward.
func (r *Rule) Axis() finding.Axis {
	switch {
	case r.ScoreAxis != "":
		return r.ScoreAxis
	case r.Module() == "M14":
		return finding.AI
	case r.Module() == "M4":
		return finding.Both
	}
	return finding.Search
}

// GradeOf returns a candidate's grade, given its scope and whether its URL is intended for indexing.
func (r *Rule) GradeOf(c *pb.Candidate, scope finding.Scope, wanted bool) Grade {
	switch {
	case c.Unmeasured:
		return Unmeasured
	case c.Credit > 0:
		return Warn(r.Severity)
	case !wanted && r.LinkedOnly.Status != "":
		return r.LinkedOnly
	case scope != finding.Page && r.Widespread.Status != "":
		return r.Widespread
	}
	return r.Grade
}
