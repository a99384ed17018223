package alert

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/robotsrules"
	"github.com/crawlsight/crawlsight/internal/app/diff"
	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/pkg/bots"
	"github.com/crawlsight/crawlsight/pkg/finding"
)

// These limit what a message quotes. The diff has the rest.
const (
	maxRows        = 5
	maxRobotsLines = 12
)

// titleOf words an alert's title. Titles are stored, and a site's open alerts are de-duplicated by them.
func (rc runContext) titleOf(a *Alert) string {
	var largest diff.Change // the largest change of the alert's own kind
	var challenged []string
	for _, c := range a.Changes {
		kind := rc.kindOf(c)
		if kind == CitationBotChallenged && !slices.Contains(challenged, c.Finding.Agent) {
			challenged = append(challenged, c.Finding.Agent)
		}
		if (kind == a.Kind || c.Kind == diff.Unread) && outranks(c, largest) {
			largest = c
		}
	}
	switch a.Kind {
	case RunFailed:
		return rc.runFailedTitle(largest)
	case RobotsDown:
		return "robots.txt cannot be read"
	case EligibilityLost:
		if isReplaced(rc.Report) || largest.Finding.Scope == finding.Site && largest.Finding.ByRobots {
			return "The whole site lost eligibility: " + largest.Title
		}
		return largest.Count() + " lost eligibility: " + largest.Title + rc.onWholeSite(largest)
	case ContentChanged:
		return largest.Title + " (" + largest.Count() + ")"
	case PrivateExposed:
		return largest.Title + " (" + text.Count(largest.Pages, "URL") + ")"
	case CitationBotBlocked:
		return rc.blockedTitle(a.Changes, largest)
	case CitationBotChallenged:
		return "The site now turns away the user agent of " + text.List(rc.byImportance(challenged))
	case RobotsChanged:
		return "robots.txt changed"
	case ScoreDrop: // the alert's changes are the scores, and then the regressions
		regression := slices.IndexFunc(a.Changes, func(c diff.Change) bool { return c.Score == nil })
		return a.Changes[0].Title + ": " + a.Changes[regression].Title
	default:
		return largest.Title
	}
}

// onWholeSite gives the estimate for an issue that reaches well beyond the pages that the run has checked.
func (rc runContext) onWholeSite(c diff.Change) string {
	estimate := rc.Status.EstimateOf(c.ID, c.Finding.Cause)
	if estimate.Low < 2*c.Pages {
		return ""
	}
	pages := text.Number(estimate.Value)
	if !estimate.IsExact() {
		pages = "about " + text.Estimate(estimate.Value)
	}
	return " (" + pages + " have it on the whole site)"
}

func (rc runContext) runFailedTitle(unread diff.Change) string {
	switch {
	case rc.Run.State == report.Failed:
		return "The audit failed"
	case rc.moved:
		return "The site's URL now leads to another site"
	case rc.Run.PastDeadline && 2*rc.Run.NotReached > rc.Run.Pages:
		return "The deadline passed before most of the run's pages were fetched"
	case isUnmeasured(rc.Report):
		return "Most of the site could not be read"
	}
	return text.Count(unread.Pages, "page") + " can no longer be read"
}

// outranks reports whether a change makes a better title than another. Googlebot comes before any other crawler.
func outranks(c, other diff.Change) bool {
	if isGoogle := c.ID == robotsrules.BlocksGooglebot.ID; isGoogle != (other.ID == robotsrules.BlocksGooglebot.ID) {
		return isGoogle
	}
	return c.Pages > other.Pages
}

// byImportance sorts crawlers as the crawler table does.
func (rc runContext) byImportance(tokens []string) []string {
	position := func(token string) int {
		return slices.IndexFunc(rc.Access, func(a report.Access) bool { return a.Bot == token })
	}
	return slices.SortedFunc(slices.Values(tokens), func(a, b string) int { return position(a) - position(b) })
}

// blockedTitle names the most important retrieval crawler that lost pages, and then any that lost more.
func (rc runContext) blockedTitle(changes []diff.Change, largest diff.Change) string {
	lost := map[string]int{}
	for _, c := range changes {
		if c.Access != nil && c.Access.Class == bots.Retrieval {
			lost[c.ID] += c.Pages
		}
	}
	if len(lost) == 0 {
		return "robots.txt blocks AI search crawlers on " + text.Count(largest.Pages, "new page")
	}
	crawlers := rc.byImportance(slices.Collect(maps.Keys(lost)))
	those := func(pages int) string {
		const named = 3
		same := slices.DeleteFunc(slices.Clone(crawlers), func(token string) bool { return lost[token] != pages })
		return text.ListUpTo(same, named) + " on " + text.Count(pages, "page")
	}
	first, most := lost[crawlers[0]], slices.Max(slices.Collect(maps.Values(lost)))
	if most > first {
		return "robots.txt now blocks " + those(first) + ", and " + those(most)
	}
	return "robots.txt now blocks " + those(first)
}

func (rc runContext) detailsOf(a *Alert) (details []string) {
	if rc.Run.Error != "" {
		return []string{rc.Run.Error}
	}
	if rc.moved {
		was, is := rc.previous.Run.StartURL, rc.Run.StartURL
		return []string{fmt.Sprintf("The previous run audited %s, and this run audited %s", was, is)}
	}
	if a.Kind == RunFailed && len(a.Changes) == 0 {
		unread, all := text.Number(rc.Coverage.Unread), text.Count(rc.Run.Pages, "page")
		details = append(details, fmt.Sprintf("%s of %s could not be read.", unread, all))
		if causes := rc.Sections().Unmeasured; len(causes) > 0 {
			details = append(details, causes[0].Example.Evidence.Observed)
		}
	}
	for _, chapter := range diff.Chapters(a.Changes) {
		for _, row := range chapter.Rows[:min(len(chapter.Rows), maxRows)] {
			details = append(details, describe(row))
		}
	}
	if rc.previous != nil {
		details = append(details, fmt.Sprintf("Search access %s. AI visibility %s.", rc.scores.Search, rc.scores.AI))
	}
	return details
}

// RobotsLines quotes the first lines of an edit.
func RobotsLines(edit *diff.RobotsChange) string {
	var lines []string
	for _, l := range edit.Lines[:min(len(edit.Lines), maxRobotsLines)] {
		lines = append(lines, l.Op+" "+l.Text)
	}
	return strings.Join(lines, "\n")
}

func describe(row diff.Row) string {
	lines := []string{row.Heading() + ": " + row.Reach()}
	switch f := row.Finding; {
	case row.Robots != nil:
		lines = []string{row.Title + " (" + text.List(row.URLs) + ")", RobotsLines(row.Robots)}
		if len(row.Robots.Lines) > maxRobotsLines {
			lines = append(lines, "… in all, "+row.Reach())
		}
	case row.Access != nil:
		lines[0] = fmt.Sprintf("%s lost %s to %s", row.Heading(), row.Reach(), row.Access.Why())
	case row.Content != nil:
		lines = append(lines, row.URLs[0])
	case f == nil:
		lines[0] = row.Title
	case f.Example != nil:
		evidence := f.Example.Evidence
		lines = append(lines, f.Example.Location.URL, evidence.Observed, evidence.Snippet)
		lines = append(lines, "Fix: "+f.Example.Recommendation)
	}
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n")
}
