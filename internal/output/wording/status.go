package wording

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
)

// Inventory says how many URLs a site has, how many of them have been checked, and when the rest will be.
func Inventory(s *report.Status) []CoverageRow {
	rows := []CoverageRow{
		{"Known", uint64(s.Known), knownFrom(s)},
		{"Checked", uint64(s.Checked), Join("; ", Percent(s.Checked, s.Known), checkAges(s))},
	}
	if s.Run == "" {
		rows[0].Details = "only what the watch has checked; an audit finds the rest"
	} else {
		rows = append(rows, CoverageRow{"In last run", uint64(s.CheckedInRun), "checked in run " + s.Run})
	}
	if s.Waiting > 0 {
		rows = append(rows, CoverageRow{"Waiting", uint64(s.Waiting), nightsLeft(s)})
	}
	if s.Disallowed > 0 {
		rows = append(rows, CoverageRow{"Disallowed", uint64(s.Disallowed), "robots.txt keeps Crawlsight from checking them"})
	}
	if s.Unread > 0 {
		rows = append(rows, CoverageRow{"Unread", uint64(s.Unread), "blocked or without a response at every attempt"})
	}
	return rows
}

func knownFrom(s *report.Status) string {
	if s.Listed == 0 && !s.IsFromOneRun() {
		return "there is no sitemap, so links may lead to more"
	}
	return CountIfAny(s.Listed, "of them in sitemaps")
}

// Percent formats a share. It rounds down, so that 100% means all.
func Percent(part, whole int) string {
	switch share := 100 * float64(part) / float64(max(1, whole)); {
	case part > 0 && share < 0.1:
		return "under 0.1%"
	case share < 10:
		return fmt.Sprintf("%g%%", math.Floor(10*share)/10)
	default:
		return fmt.Sprintf("%d%%", int(share))
	}
}

func checkAges(s *report.Status) string {
	var ages []string
	lastLimit := 0
	for _, age := range s.Ages {
		phrase := fmt.Sprintf("%d to %d days old", lastLimit, age.Days)
		if lastLimit == 0 {
			phrase = "under a day old"
		} else if age.Days == 0 {
			phrase = "older, back to " + s.OldestCheck.Format(time.DateOnly)
		}
		if age.URLs == s.Checked && s.Checked > 0 && age.Days > 0 {
			return "all " + phrase
		}
		ages = append(ages, CountIfAny(age.URLs, phrase))
		lastLimit = age.Days
	}
	return Join(", ", ages...)
}

func nightsLeft(s *report.Status) string {
	if s.NightsLeft == nil {
		return "never checked; the last run checked no new URL in its turn"
	}
	return "never checked; about " + text.Count(*s.NightsLeft, "more night") + " at this rate"
}

// A SiteIssue words an issue of a whole site.
type SiteIssue struct{ report.SiteIssue }

// SiteIssues returns a status's failures and warnings that are not intended, worst first.
func SiteIssues(s *report.Status) (issues []SiteIssue) {
	for _, issue := range s.Issues() {
		issues = append(issues, SiteIssue{issue})
	}
	return issues
}

// Measured returns the number of pages or files that had the issue at their last check.
func (i SiteIssue) Measured() string {
	if i.Subject == rules.PageSubject {
		return text.Count(i.Pages, "page")
	}
	return text.Count(i.Pages, "file")
}

// OnSite returns the estimate for the whole site with its interval, or says that the count is exact.
func (i SiteIssue) OnSite() string {
	e := i.Estimate
	switch {
	case i.Exact:
		return "exact"
	case e.IsExact() && e.Value == i.Pages:
		return "all checked"
	case e.Value == e.Low && (e.Value == i.Pages || e.Value == 0):
		return "up to " + text.Number(e.High)
	}
	// Rounding would take a bound past the measured pages or the site's size, or the estimate out of its interval.
	return fmt.Sprintf("about %s (%s to %s)", text.Number(e.Value), text.Number(e.Low), text.Number(e.High))
}

// EstimateNote says why the estimate is below the measured count. It is empty otherwise.
func (i SiteIssue) EstimateNote() string {
	if i.Exact || i.Estimate.Value >= i.Pages {
		return ""
	}
	return "the measured count includes older checks, and newer ones find it less often"
}

// Where names the user agent or the line of robots.txt that the issue is about, and the sections and years that it
// fills. It may hold a site's text.
func (i SiteIssue) Where() string {
	const named = 3
	var years []string
	for _, year := range i.Years {
		years = append(years, strconv.Itoa(year))
	}
	var sections, fromYears string
	if len(i.Sections) > 0 {
		sections = "in " + weburl.Readable(text.ListUpTo(i.Sections, named))
	}
	if len(years) > 0 {
		fromYears = "from " + text.ListUpTo(years, named)
	}
	rule, _, _ := strings.Cut(i.Rule, "\n")
	return Join(" · ", i.Agent, rule, Join(" ", sections, fromYears))
}
