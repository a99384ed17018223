// Package report defines the result of a run, as it is stored and printed as JSON.
package report

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/inventory"
	"github.com/crawlsight/crawlsight/internal/analysis/linkgraph"
	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/robotsrules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/sitemaprules"
	"github.com/crawlsight/crawlsight/internal/analysis/score"
	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/model/traffic"
	"github.com/crawlsight/crawlsight/internal/model/usagepolicy"
	"github.com/crawlsight/crawlsight/internal/version"
	"github.com/crawlsight/crawlsight/pkg/bots"
	"github.com/crawlsight/crawlsight/pkg/finding"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// A Report is everything that `audit` prints.
type Report struct {
	Run Run `json:"run"`
	// Status is the whole site as it was known after the run. It is nil for a run by a version without an inventory.
	Status    *Status           `json:"status,omitempty"`
	Scores    Scores            `json:"scores"`
	Coverage  Coverage          `json:"coverage"`
	Access    []Access          `json:"access"`
	Rendering Rendering         `json:"rendering"`
	Probing   Probing           `json:"probing"`
	Usage     usagepolicy.Table `json:"usage_policy"`
	// Platforms names the platforms detected on the home page: shopify, wordpress or nextjs.
	Platforms []string `json:"platforms"`
	// Backoffs is empty if the crawl never had to slow down or pause.
	Backoffs []Backoff `json:"backoffs"`
	// Readiness is nil for a run that an older version scored without agent readiness.
	Readiness *Readiness `json:"readiness,omitempty"`
	// Traffic is nil unless logs have been loaded for the site.
	Traffic *traffic.Summary `json:"traffic,omitempty"`
	// Links is nil for a run by a version without a link graph.
	Links    *linkgraph.Summary `json:"links,omitempty"`
	Segments []Segment          `json:"segments,omitempty"`
	// Groups lists the issues, worst first. The audit's issues come first, then the logs', then agent readiness.
	Groups []Group `json:"groups"`
	// Rules lists the ids of the rules that were applied, so that a new rule is not mistaken for a change of the site.
	Rules []string `json:"rules"`
	// Whole is the report that a segment's report is a part of, and otherwise nil.
	Whole *Report `json:"-"`
	// History is for the site's next run. It is stored apart.
	History *pb.SiteHistory `json:"-"`
	// RulesRevision is the rules.Revision that the run was scored with.
	RulesRevision int `json:"rules_revision,omitempty"`
}

// SiteScores returns the scores of the whole site, or the run's own if it has no Status.
func (r *Report) SiteScores() Scores {
	if r.Status == nil {
		return r.Scores
	}
	return r.Status.Scores
}

// MissedPages reports whether a failure kept the run from reading most pages, or from knowing which pages are listed.
func (r *Report) MissedPages() bool {
	return r.Scores.MostlyUnread() || slices.ContainsFunc(r.Groups, func(g Group) bool {
		noSitemapRead := g.ID == sitemaprules.SitemapUnreachable.ID && r.Coverage.SitemapURLs == 0
		return noSitemapRead || g.ID == robotsrules.RobotsUnreachable.ID
	})
}

// State is how far a run has come.
type State string

// The states of a run.
const (
	Crawling    State = "crawling"
	Interrupted State = "interrupted" // the run can be resumed
	Cancelled   State = "cancelled"   // the run was abandoned before it finished
	Failed      State = "failed"
	Done        State = "done"
)

// A Run identifies one audit.
type Run struct {
	ID string `json:"id"`
	// Name is the same for all of a site's runs. Swept means that the run and its name come from a sites file.
	Name  string `json:"name"`
	Swept bool   `json:"swept"`
	// Inventory is the same for all the runs that share what they know of a site.
	Inventory string `json:"inventory,omitempty"`
	// NamedURL is the URL that was given, and StartURL is where it redirects to. Site is the origin of StartURL.
	Site     string `json:"site"`
	StartURL string `json:"start_url"`
	NamedURL string `json:"named_url"`
	State    State  `json:"state"`
	// Pages counts the admitted URLs, whatever their outcome. NotReached counts the admitted URLs never requested.
	Pages      uint64 `json:"pages"`
	NotReached uint64 `json:"not_reached"`
	// MaxPages is the page budget; 0 means no limit.
	MaxPages uint64 `json:"max_pages"`
	// Truncated means that a budget or the deadline left URLs or sitemaps out.
	Truncated bool `json:"truncated"`
	// PastDeadline means that the run was stopped at its deadline, and scored on the pages fetched by then.
	PastDeadline bool      `json:"past_deadline"`
	StartedAt    time.Time `json:"started_at"`
	FinishedAt   time.Time `json:"finished_at,omitzero"`
	Environment  string    `json:"environment"`
	Version      string    `json:"version"`
	CrawlerTable string    `json:"crawler_table"`
	// Flags holds the flags that are needed to reproduce the run's findings, except secrets.
	Flags string `json:"flags,omitempty"`
	// Selection holds the flags that chose the run's URLs, except the page budget.
	Selection string `json:"selection,omitempty"`
	// Segment is set in a report that is only about the pages of one segment.
	Segment string `json:"segment,omitempty"`
	// Recheck is set if the run only looks at a few of its site's URLs again. It is then never the site's last run.
	Recheck *Recheck `json:"recheck,omitempty"`
	// Error says why a run failed.
	Error string `json:"error,omitempty"`
}

// A Recheck says what a run was asked to look at again. Rule and Cause are empty for a check of one URL.
type Recheck struct {
	Rule  string `json:"rule,omitempty"`
	Cause string `json:"cause,omitempty"`
	// FromRun shows the issue, and Pages counts all the pages that had it.
	FromRun string `json:"from_run,omitempty"`
	Pages   int    `json:"pages,omitempty"`
}

func recheckOf(r *pb.Recheck) *Recheck {
	if r == nil {
		return nil
	}
	return &Recheck{r.Rule, r.Cause, r.FromRun, int(r.Pages)}
}

// NewRun describes a run that has not finished yet.
func NewRun(id string, startedAt time.Time, settings *pb.Settings, state State) Run {
	start := weburl.FromString(settings.StartUrl)
	named := weburl.FromString(settings.NamedUrl)
	return Run{
		ID:           id,
		NamedURL:     settings.NamedUrl,
		MaxPages:     settings.GetLimits().GetPages(),
		Name:         cmp.Or(settings.SiteName, named.SiteName()),
		Swept:        settings.SiteName != "" && settings.Recheck == nil,
		Recheck:      recheckOf(settings.Recheck),
		Inventory:    inventory.SiteID(settings),
		Selection:    selection(settings),
		Site:         start.Origin(),
		StartURL:     settings.StartUrl,
		State:        state,
		StartedAt:    startedAt.UTC().Truncate(time.Millisecond),
		Environment:  settings.Environment,
		Version:      version.Number,
		CrawlerTable: settings.CrawlerTableVersion,
		Flags:        rules.Flags(settings),
	}
}

// Reached counts the admitted URLs that have an outcome other than not_reached.
func (r Run) Reached() uint64 { return r.Pages - r.NotReached }

// IsWhole reports whether the run was scored on all of its site.
func (r Run) IsWhole() bool { return r.State == Done && !r.Truncated && r.Selection == "" }

// ListOnly is the Selection of a run that audits a list of URLs.
const ListOnly = "--urls"

func selection(settings *pb.Settings) string {
	if settings.ListOnly {
		return ListOnly
	}
	var flags []string
	if settings.IncludeSubdomains {
		flags = append(flags, "--include-subdomains")
	}
	for _, pattern := range settings.Include {
		flags = append(flags, "--include "+text.ShellWord(pattern))
	}
	for _, pattern := range settings.Exclude {
		flags = append(flags, "--exclude "+text.ShellWord(pattern))
	}
	return strings.Join(flags, " ")
}

// Scores holds the two scores.
type Scores struct {
	Search score.Score `json:"search"`
	AI     score.Score `json:"ai"`
}

// Unread is the larger of the two unread shares.
func (s Scores) Unread() float64 { return max(s.Search.Unread, s.AI.Unread) }

// HasValuesOf reports whether both scores are as high as the others.
func (s Scores) HasValuesOf(other Scores) bool {
	return score.Format(s.Search.Value) == score.Format(other.Search.Value) &&
		score.Format(s.AI.Value) == score.Format(other.AI.Value)
}

// MostlyUnread reports whether a score lacks more than half of its pages.
func (s Scores) MostlyUnread() bool { return s.Unread() > 50 }

// The keys in Coverage.Skipped of the URLs that a budget had no room for.
const (
	OverBudget   = "over_budget"
	TooManyHosts = "too_many_hosts"
)

// Coverage says how much of the site the report is based on.
type Coverage struct {
	// Found counts the distinct URLs, admitted or skipped.
	Found uint64 `json:"found"`
	// Outcomes counts the admitted URLs by outcome. Skipped counts the other URLs by reason.
	Outcomes map[string]uint64 `json:"outcomes"`
	Skipped  map[string]uint64 `json:"skipped"`
	// HTML and OtherFiles count what was served.
	HTML       uint64 `json:"html"`
	OtherFiles uint64 `json:"other_files"`
	// Placeholders counts the responses that stood in for a page, such as soft 404s. HTML leaves them out.
	Placeholders uint64 `json:"placeholders,omitempty"`
	// These three are not in the scores: URLs kept out of search on purpose, pages that could
	// not be read and are not known to fail, and broken URLs that were found only through links.
	Excluded    uint64 `json:"excluded"`
	Unread      uint64 `json:"unread"`
	BrokenLinks uint64 `json:"broken_links"`
	// Undecided counts the pages that were read, but are in neither score because robots.txt was not read.
	Undecided uint64 `json:"undecided"`
	// Sitemaps counts the sitemaps that were read. SitemapURLs counts the site's distinct pages in them.
	Sitemaps        uint64 `json:"sitemaps"`
	SitemapsSkipped uint64 `json:"sitemaps_skipped"`
	SitemapURLs     uint64 `json:"sitemap_urls"`
}

// Access sums up what robots.txt lets one crawler fetch, of the pages that are not excluded.
type Access struct {
	Bot       string     `json:"bot"`
	Class     bots.Class `json:"class"`
	Legacy    bool       `json:"legacy,omitempty"`
	Allowed   int        `json:"allowed"`
	Blocked   int        `json:"blocked"`
	Uncertain int        `json:"uncertain"`
	// Line, Rule and Via describe the rule that blocks the most pages.
	Line uint32 `json:"line,omitempty"`
	Rule string `json:"rule,omitempty"`
	Via  string `json:"via,omitempty"`
}

// A Backoff counts how often the crawl slowed down or paused on one host for one cause:
// refusal, errors or latency.
type Backoff struct {
	Host           string `json:"host"`
	Cause          string `json:"cause"`
	Slowed         uint64 `json:"slowed"`
	Paused         uint64 `json:"paused"`
	LongestPauseMS uint64 `json:"longest_pause_ms"`
}

// A Group holds the findings of one issue that have the same grade and scope.
type Group struct {
	ID       string         `json:"id"`
	Status   finding.Status `json:"status"`
	Severity int            `json:"severity"`
	Scope    finding.Scope  `json:"scope"`
	// Template is set when the group covers one template.
	Template string `json:"template,omitempty"`
	// Sections is set when the group covers only those sections, of its template if it has one.
	Sections []string `json:"sections,omitempty"`
	// Pages counts the subjects that have the finding: pages, or else files.
	Pages   int               `json:"pages"`
	Subject rules.SubjectKind `json:"subject"`
	// Unfetched counts those of Pages that the run did not admit. robots.txt is applied to every known URL.
	Unfetched int `json:"unfetched,omitempty"`
	// Sample is set when the rule was applied to only some of the pages of the template, or else of the site.
	Sample *Sample `json:"sample,omitempty"`
	// Importance is the share of the site that the pages are, by number, links, impressions and crawlers' visits.
	Importance float64 `json:"importance,omitempty"`
	// URLs holds the first few subjects.
	URLs    []string        `json:"urls"`
	Example finding.Finding `json:"example"`
}

// EstimatedPages returns Pages, scaled up if only a sample was checked.
func (g Group) EstimatedPages() float64 {
	if g.Sample == nil || g.Sample.Checked == 0 {
		return float64(g.Pages)
	}
	return float64(g.Pages) * float64(g.Sample.Of) / float64(g.Sample.Checked)
}
