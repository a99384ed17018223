package display

import (
	"fmt"
	"strings"
	"time"

	"github.com/crawlsight/crawlsight/internal/report"
	"github.com/crawlsight/crawlsight/internal/rules"
	"github.com/crawlsight/crawlsight/internal/text"
)

func describeImpressions(i *rules.Impressions) string {
	details := fmt.Sprintf("on %s, imported %s; ", text.Count(i.Pages, "page"), i.ImportedAt.Format(time.DateOnly))
	if i.Blocked == 0 {
		details += "none is known to be blocked now"
	} else {
		details += fmt.Sprintf("now blocked: %s that had %s", text.Count(i.Blocked, "page"), text.Number(i.BlockedImpressions))
	}
	if i.Unseen > 0 {
		details += fmt.Sprintf("; the run has no answer for %s", text.Number(i.Unseen))
	}
	return details
}

// Impressions prints an import, held against a run.
func (s *Screen) Impressions(i *rules.Impressions, run report.Run) {
	s.line(span{bold, "Generative-AI impressions of " + run.Site}, span{dim, "  held against run " + run.ID})
	s.hanging(plain("%s %s.", text.Count(i.Total, "impression"), describeImpressions(i)), plain("  "))
	s.blockedPages(i, len(i.Worst))
	if i.Unseen > 0 {
		s.line()
		s.hanging(span{dim, "`crawlsight audit --urls FILE` takes the same file, and fetches every page in it."})
	}
}

func (s *Screen) blockedPages(i *rules.Impressions, most int) {
	if i.Blocked == 0 {
		return
	}
	s.line()
	s.line(span{yellow, "  Had impressions, now blocked"})
	shown := i.Worst[:min(len(i.Worst), most)]
	var rows [][]span
	for _, p := range shown {
		rows = append(rows, []span{{bold, text.Number(p.Impressions)}, plain("%s", strings.Join(nonEmpty(strings.Join(nonEmpty(p.URL, p.RedirectsTo), " → "), p.Rule, text.Clip(p.Snippet, 80), p.Intended), " · "))})
	}
	s.table("    ", rows)
	if i.Blocked > len(shown) {
		s.line(span{dim, fmt.Sprintf("    and %s more", text.Number(i.Blocked-len(shown)))})
	}
}
