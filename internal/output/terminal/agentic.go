package terminal

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/internal/output/wording"
)

var hostedStyles = map[string]style{
	report.AgenticFailed:     red,
	report.AgenticPartial:    yellow,
	report.AgenticNotListed:  dim,
	report.AgenticUnmeasured: yellow,
}

// AgenticComparison prints is-agentic.com's report next to a run's results.
// It lists the codes that either of them faults.
func (s *Screen) AgenticComparison(c report.AgenticComparison) {
	s.line(span{bold, "The hosted report on " + c.Site})
	s.table("  ", hostedSummary(c))
	if c.Report == nil {
		return
	}
	if rows := hostedCodes(c); len(rows) > 0 {
		s.line()
		s.table("  ", append([][]span{headerRow("Code", "Hosted", "Ours", "")}, rows...))
	}
	if c.State == report.AgenticCurrent {
		s.line()
		s.hanging(span{dim, "The hosted report lists only the checks that were not met. " +
			"A code that it does not list has passed there, or did not apply."})
	}
}

func hostedSummary(c report.AgenticComparison) (rows [][]span) {
	if r := c.Report; r != nil {
		score := "no score"
		if r.Score != nil {
			score = fmt.Sprintf("%g", *r.Score)
		}
		scanned := "scanned " + r.ScannedAt.UTC().Format("2006-01-02 15:04 UTC")
		details := wording.Join(" · ", score, text.Clip(r.Label, 100), scanned, text.Clip(r.URL, 200))
		rows = append(rows, []span{{dim, "Hosted"}, {normal, details}})
	}
	if c.State != report.AgenticCurrent {
		rows = append(rows, []span{{dim, "Unmeasured"}, {yellow, c.Reason}})
	}
	ours := "no run of this site is stored; run `crawlsight audit` first"
	if c.Run != nil && c.Estimate == nil {
		ours = "run " + c.Run.ID + " has no estimate, since too few of its checks were made"
	} else if c.Run != nil {
		ours = fmt.Sprintf("%s as our estimate · run %s", wording.Estimate(c.Estimate), c.Run.ID)
	}
	return append(rows, []span{{dim, "Ours"}, {normal, ours}})
}

func hostedCodes(c report.AgenticComparison) (rows [][]span) {
	describe := func(i report.AgenticIssue) span {
		return span{dim, text.Clip(wording.Join(": ", i.ID, i.Details), 400)}
	}
	for _, code := range c.Codes {
		if len(code.Issues) == 0 && !code.Ours.IsProblem() {
			continue
		}
		hosted := span{hostedStyles[code.Hosted], strings.ReplaceAll(code.Hosted, "_", " ")}
		ours := cmp.Or(codeStatus(code.Ours), plain("-"))
		rows = append(rows, []span{{normal, code.ID}, hosted, ours, {normal, code.Title}})
		for _, issue := range code.Issues {
			rows = append(rows, []span{{}, {}, {}, describe(issue)})
		}
	}
	for _, issue := range c.Unmapped {
		hosted := span{hostedStyles[issue.Result], text.Clip(issue.Result, 12)}
		rows = append(rows, []span{{dim, "no code"}, hosted, plain("-"), describe(issue)})
	}
	return rows
}
