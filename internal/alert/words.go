package alert

import (
	"fmt"
	"slices"
	"strings"

	"github.com/crawlsight/crawlsight/internal/diff"
	"github.com/crawlsight/crawlsight/internal/report"
	"github.com/crawlsight/crawlsight/internal/text"
	"github.com/crawlsight/crawlsight/pkg/bots"
)

// What a message spells out. The diff has the rest.
const (
	mostRows        = 5
	mostRobotsLines = 12
)

func (n night) titleOf(a *Alert) string {
	var pages int
	var lead string
	var blocked, walled []string
	mostLost := 0
	for _, c := range a.Changes {
		switch kind := n.kindOf(c); {
		case kind == CitationBotWalled && !slices.Contains(walled, c.Finding.Agent):
			walled = append(walled, c.Finding.Agent)
		case c.Access != nil && c.Access.Class == bots.Retrieval:
			if c.Pages > mostLost {
				mostLost, blocked = c.Pages, nil
			}
			if c.Pages == mostLost && !slices.Contains(blocked, c.ID) {
				blocked = append(blocked, c.ID)
			}
		case kind == a.Kind && c.Pages > pages, a.Kind == ScoreDrop && c.Score != nil && lead == "":
			pages, lead = c.Pages, c.Title
		}
	}
	switch a.Kind {
	case RunFailed:
		if n.Run.State == report.Failed {
			return "The audit failed"
		}
		return "Most of the site could not be read"
	case RobotsDown:
		return "robots.txt cannot be read"
	case EligibilityLost:
		return fmt.Sprintf("%s lost eligibility: %s", text.Count(pages, "page"), lead)
	case CitationBotBlocked:
		if blocked == nil {
			return "robots.txt blocks AI search crawlers on " + text.Count(pages, "new page")
		}
		return fmt.Sprintf("robots.txt now blocks %s on %s", text.List(blocked), text.Count(mostLost, "page"))
	case CitationBotWalled:
		return "The site now turns away the user agent of " + text.List(slices.Sorted(slices.Values(walled)))
	case RobotsChanged:
		return "robots.txt changed"
	default:
		return lead
	}
}

func (n night) detailsOf(a *Alert) (details []string) {
	if n.Run.Error != "" {
		return []string{n.Run.Error}
	}
	if a.Kind == RunFailed {
		details = append(details, fmt.Sprintf("%s of %s could not be read.", text.Number(n.Coverage.Unread), text.Count(n.Run.Pages, "page")))
		if causes := n.Sections().Unmeasured; len(causes) > 0 {
			details = append(details, causes[0].Example.Evidence.Observed)
		}
	}
	for _, chapter := range diff.Chapters(a.Changes) {
		for _, row := range chapter.Rows[:min(len(chapter.Rows), mostRows)] {
			details = append(details, describe(row))
		}
	}
	if n.previous != nil {
		details = append(details, fmt.Sprintf("Search access %s. AI visibility %s.", n.scores.Search, n.scores.AI))
	}
	return details
}

func describe(row diff.Row) string {
	lines := []string{row.Heading() + ": " + row.Reach()}
	switch f := row.Finding; {
	case row.Robots != nil:
		lines[0] = row.Title + " (" + text.List(row.URLs) + ")"
		for _, l := range row.Robots.Lines[:min(len(row.Robots.Lines), mostRobotsLines)] {
			lines = append(lines, l.Op+" "+l.Text)
		}
		if len(row.Robots.Lines) > mostRobotsLines {
			lines = append(lines, "… in all, "+row.Reach())
		}
	case row.Access != nil:
		lines[0] = fmt.Sprintf("%s lost %s to %s", row.Heading(), row.Reach(), row.Access.Why())
	case f == nil:
		lines[0] = row.Title
	case f.Example != nil:
		lines = append(lines, f.Example.Location.URL, f.Example.Evidence.Observed, f.Example.Evidence.Snippet, "Fix: "+f.Example.Recommendation)
	}
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n")
}
