package terminal

import (
	"fmt"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/score"
	"github.com/crawlsight/crawlsight/internal/app/sweep"
	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/internal/output/document"
	"github.com/crawlsight/crawlsight/internal/output/wording"
	"github.com/crawlsight/crawlsight/internal/store"
)

// Sweep prints a line for each site.
func (s *Screen) Sweep(results []sweep.Result) {
	scoreCell := func(sc score.Score) span {
		if sc.Value == nil {
			return span{dim, "-"}
		}
		return span{toneStyles[document.ScoreTone(sc)], fmt.Sprintf("%.1f %s", *sc.Value, wording.Band(sc))}
	}
	rows := [][]span{headerRow("Site", "Run", "Pages", "Search", "AI", "State")}
	for _, r := range results {
		var scores report.Scores
		state := span{normal, stateOf(r.Run)}
		if r.SiteScores != nil {
			scores = *r.SiteScores
		} else {
			state.style = red
			if r.Run.Error != "" {
				state.text += ": " + r.Run.Error
			}
		}
		rows = append(rows, []span{
			{normal, r.Name},
			{normal, r.Run.ID},
			{normal, pagesOf(r.Run)},
			scoreCell(scores.Search),
			scoreCell(scores.AI),
			state,
		})
	}
	s.table("", rows)
	var alerts [][]span
	for _, r := range results {
		for _, a := range r.Alerts {
			alerts = append(alerts, []span{plain("%s", r.Name), {yellow, a.Title}})
		}
	}
	if alerts != nil {
		s.heading("Alerts", "")
		s.table("  ", alerts)
	}
}

func stateOf(run report.Run) string {
	if run.PastDeadline && run.State == report.Done {
		return "done at deadline"
	}
	return string(run.State)
}

func pagesOf(run report.Run) string {
	if run.NotReached > 0 {
		return text.Number(run.Reached()) + " of " + text.Number(run.Pages)
	}
	if run.Truncated {
		return text.Number(run.Pages) + "+"
	}
	return text.Number(run.Pages)
}

// Database prints how to connect, as lines that a shell can run.
func (s *Screen) Database(writer, analyst string) {
	s.line(plain("export CRAWLSIGHT_CLICKHOUSE=%s", writer))
	if analyst == "" {
		s.line(span{dim, "# This system cannot confine the database to its folder, so no read-only user is offered. " +
			"Keep this DSN private."})
		return
	}
	s.line(span{dim, "# For SQL tools, read-only: " + analyst})
}

// Runs lists stored runs.
func (s *Screen) Runs(runs []store.Listing) {
	scoreCell := func(value *float64, unread float64) span {
		if value == nil {
			return span{dim, "-"}
		}
		return span{normal, score.FormatSite(value, unread)}
	}
	rows := [][]span{headerRow("Run", "Started", "State", "Pages", "Search", "AI", "Site")}
	for _, r := range runs {
		rows = append(rows, []span{
			{normal, r.ID},
			{normal, r.StartedAt.Local().Format(time.DateTime)},
			{normal, stateOf(r.Run)},
			{normal, pagesOf(r.Run)},
			scoreCell(r.Search, r.SearchUnread),
			scoreCell(r.AI, r.AIUnread),
			{normal, r.Site},
		})
	}
	s.table("", rows)
}
