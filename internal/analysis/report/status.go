package report

import (
	"slices"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/inventory"
	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/builtin"
	"github.com/crawlsight/crawlsight/internal/analysis/visibility"
	"github.com/crawlsight/crawlsight/pkg/finding"
)

// A Status is a whole site as its inventory knows it. It is everything that `status` prints.
type Status struct {
	Name string `json:"name"`
	URL  string `json:"url"`
	// Variant names the environment and the client, unless the site is audited anonymously in production.
	Variant string `json:"variant,omitempty"`
	// Run is the site's latest scored run. At is when the status was worked out.
	Run string    `json:"run"`
	At  time.Time `json:"at"`
	// Rechecked means that some URLs have been rechecked since that run.
	Rechecked bool `json:"rechecked,omitempty"`

	// Known counts the URLs, and Listed those that a sitemap lists.
	Known  int `json:"known"`
	Listed int `json:"listed"`
	// Checked counts the URLs for which the site has ever answered, and CheckedInRun those for which it did in Run.
	Checked      int `json:"checked"`
	CheckedInRun int `json:"checked_in_run"`
	// NewInRun counts those of CheckedInRun that were not known before.
	NewInRun int `json:"new_in_run"`
	// Waiting, Disallowed and Unread divide the other URLs. They have not had their turn, or robots.txt keeps
	// Crawlsight out, or every request was blocked or got no response.
	Waiting    int `json:"waiting"`
	Disallowed int `json:"disallowed"`
	Unread     int `json:"unread"`
	// Ages divides the checked URLs by the age of their last check.
	Ages        []Age     `json:"ages"`
	OldestCheck time.Time `json:"oldest_check,omitzero"`
	// NightsLeft is how many more runs like the last it takes until no URL is waiting. It is nil if that is not known.
	NightsLeft *int `json:"nights_left"`

	// Scores takes each URL's last result, and estimates the rest.
	Scores Scores `json:"scores"`
	// Visibility says how many pages each engine can use.
	Visibility *visibility.Summary `json:"visibility,omitempty"`
	// Groups lists the issues, worst first. OmittedGroups counts any that are left out.
	Groups        []SiteGroup `json:"groups"`
	OmittedGroups int         `json:"omitted_groups,omitempty"`
	// Coverage divides the URLs by section and year.
	Coverage []CoverageCell `json:"coverage"`
	// Acceptances holds those that have not been withdrawn, the latest first.
	Acceptances []Acceptance `json:"acceptances,omitempty"`
}

// IsFromOneRun reports whether the latest run has dealt with every known URL, so that it alone describes the site.
func (s *Status) IsFromOneRun() bool { return s.Waiting == 0 && s.CheckedInRun == s.Checked }

// Failures adds up the estimates of a rule's failures that are not intended. The status may be nil.
func (s *Status) Failures(rule string) (sum Estimate) {
	return s.sum(func(g SiteGroup) bool { return g.ID == rule && g.Status == finding.Fail && g.Intended == "" })
}

// EstimateOf adds up the estimates of one cause of a rule. The status may be nil.
func (s *Status) EstimateOf(rule, cause string) Estimate {
	return s.sum(func(g SiteGroup) bool { return g.ID == rule && g.Cause == cause })
}

func (s *Status) sum(counts func(SiteGroup) bool) (sum Estimate) {
	for _, g := range s.groups() {
		if e := g.Estimate; counts(g) {
			sum = Estimate{sum.Value + e.Value, sum.Low + e.Low, sum.High + e.High}
		}
	}
	return sum
}

// HasRisen reports whether some group of a cause has Risen. The status may be nil.
func (s *Status) HasRisen(rule, cause string) bool {
	return slices.ContainsFunc(s.groups(), func(g SiteGroup) bool { return g.Risen && g.ID == rule && g.Cause == cause })
}

// FailsOnNewPages reports whether at least half of the last run's new URLs, and at least five, fail a rule.
// The status may be nil.
func (s *Status) FailsOnNewPages(rule string) bool {
	const minPages = 5
	pages := 0
	for _, g := range s.groups() {
		if g.ID == rule && g.Status == finding.Fail && g.Intended == "" {
			pages += g.NewPages
		}
	}
	return pages >= minPages && 2*pages >= s.NewInRun
}

func (s *Status) groups() []SiteGroup {
	if s == nil {
		return nil
	}
	return s.Groups
}

// An Age counts the URLs that were last checked within a number of days, and not within the one before.
type Age struct {
	// Days is 0 for the last entry, which has all older checks.
	Days int `json:"days"`
	URLs int `json:"urls"`
}

// A SiteGroup is one issue across the whole site.
type SiteGroup struct {
	ID       string            `json:"id"`
	Cause    string            `json:"cause"`
	Title    string            `json:"title"`
	Status   finding.Status    `json:"status"`
	Severity int               `json:"severity"`
	Intended string            `json:"intended,omitempty"`
	Subject  rules.SubjectKind `json:"subject"`
	// Pages counts the pages or files that had the issue when they were last checked. URLs holds a few.
	Pages int      `json:"pages"`
	URLs  []string `json:"urls"`
	// Estimate is for the whole site, as it is now.
	Estimate Estimate `json:"estimate"`
	// Importance is as in a Group.
	Importance float64 `json:"importance,omitempty"`
	// NewPages counts those of the status's NewInRun that have the issue.
	NewPages int `json:"new_pages,omitempty"`
	// Changes says where the older checks are out of date, and left out of the estimate.
	Changes []inventory.Change `json:"changes,omitempty"`
	// Exact means that the count is neither estimated nor from earlier runs.
	Exact bool `json:"exact"`
	// Risen means that the URLs that were checked for the first time have it more often than on earlier nights.
	Risen bool `json:"risen,omitempty"`
	// Rule is the line of robots.txt that causes the issue, if one does.
	Rule string `json:"rule,omitempty"`
	// Agent is the simulated user agent, if the issue is about one.
	Agent string `json:"agent,omitempty"`
	// Years and Sections are set if the issue is on most pages of these, and on few others.
	Years    []int    `json:"years,omitempty"`
	Sections []string `json:"sections,omitempty"`
}

// A SiteIssue is the groups of a status that one change would fix.
type SiteIssue struct {
	SiteGroup
	// IDs holds the rule of each group.
	IDs []string
}

// Issues returns the failures and warnings that are not intended, worst first.
func (s *Status) Issues() (issues []SiteIssue) {
	for _, g := range s.Groups {
		if !g.Status.IsProblem() || g.Intended != "" {
			continue
		}
		at := slices.IndexFunc(issues, func(issue SiteIssue) bool {
			return issue.Cause == g.Cause && issue.Pages == g.Pages && slices.Equal(issue.URLs, g.URLs)
		})
		if at < 0 {
			issues = append(issues, SiteIssue{g, []string{g.ID}})
		} else {
			issues[at].IDs = append(issues[at].IDs, g.ID)
		}
	}
	return issues
}

// An Estimate is a count with its 95% interval. All three are equal if nothing had to be estimated.
type Estimate struct {
	Value int `json:"value"`
	Low   int `json:"low"`
	High  int `json:"high"`
}

// IsExact reports whether nothing had to be estimated.
func (e Estimate) IsExact() bool { return e.Low == e.High }

// OtherSections stands for the sections that are too small to be listed.
const OtherSections = "other"

// A CoverageCell counts the URLs of one section and one year. Year is 0 for URLs without a date.
type CoverageCell struct {
	Section    string `json:"section"`
	Year       int    `json:"year"`
	Known      int    `json:"known"`
	Checked    int    `json:"checked"`
	Disallowed int    `json:"disallowed"`
}

// What has become of a run's issue by a later status.
const (
	SinceAccepted = "accepted"
	SinceGone     = "gone" // it need not be fixed: the pages may now have a worse fault
)

// Since says whether all of a run's problem is accepted or gone by the time of the status, which may be nil.
func (s *Status) Since(c Cause) string {
	rule := builtin.Rules().Lookup(c.ID)
	if s == nil || rule == nil || rule.Readiness || rule.Traffic ||
		SectionOf(c.Example) != Problem || s.OmittedGroups > 0 {
		return ""
	}
	since := ""
	if c.Subject == rules.PageSubject && s.Rechecked {
		since = SinceGone
	}
	for _, g := range s.Groups {
		switch {
		case g.ID != c.ID || g.Cause != c.Example.Cause:
		case g.Intended == "":
			return ""
		default:
			since = SinceAccepted
		}
	}
	return since
}
