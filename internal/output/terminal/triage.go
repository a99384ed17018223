package terminal

import (
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/app/diff"
	"github.com/crawlsight/crawlsight/internal/app/query"
	"github.com/crawlsight/crawlsight/internal/output/wording"
)

// Acceptances prints a site's acceptances.
func (s *Screen) Acceptances(all []report.Acceptance) {
	if len(all) == 0 {
		s.line(span{normal, "Nothing has been accepted."})
	}
	for _, a := range all {
		state := label(green, string(a.State))
		if a.State != report.Active {
			state.style = yellow
		}
		s.hanging(span{bold, a.Title}, state)
		s.hanging(span{normal, wording.Capitalise(wording.AcceptanceScope(a))}, field(""))
		s.hanging(span{normal, a.Reason}, field("why"))
		s.hanging(span{dim, wording.Join(" · ", a.By, a.At.Format(time.DateOnly), "id "+a.ID)}, field("by"))
	}
}

var stateLabels = map[diff.FindingState]span{
	diff.IsFixed: label(green, "fixed"), diff.IsPresent: label(red, "still"), diff.IsNotKnown: label(yellow, "?"),
}

// Recheck prints which pages are fixed. Unless all is set, it lists only the first few.
func (s *Screen) Recheck(r *query.Recheck, all bool) {
	const inSummary = 20
	s.line(span{bold, r.Title})
	s.hanging(span{normal, wording.Recheck(r)})
	s.line()
	shown := verbosityOf(all).limit(len(r.Pages), inSummary)
	for _, page := range r.Pages[:shown] {
		s.line(stateLabels[page.State], span{normal, page.URL})
		if page.Other != "" {
			s.hanging(span{dim, page.Other}, field("also"))
		}
	}
	s.more(len(r.Pages)-shown, "--all shows every one")
}
