package terminal

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/app/diff"
	"github.com/crawlsight/crawlsight/internal/app/query"
	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/internal/output/document"
	"github.com/crawlsight/crawlsight/internal/output/wording"
	"github.com/crawlsight/crawlsight/pkg/finding"
)

// A verbosity is how much of a document is printed.
type verbosity int

const (
	// summary keeps to a screen or two.
	summary verbosity = iota
	// allProblems is a summary with every problem and unmeasured check in full.
	allProblems
	everything
)

func verbosityOf(all bool) verbosity {
	if all {
		return everything
	}
	return summary
}

// limit returns how many of total items are printed, if a summary prints at most inSummary.
func (v verbosity) limit(total, inSummary int) int {
	if v == everything {
		return total
	}
	return min(total, inSummary)
}

// The limits of a summary.
const (
	summaryTemplateRows = 2
	summaryChanges      = 10
	summaryCodes        = 6
)

const maxExcerptBytes = 80

// Report prints a scored run. Unless all is set, it keeps to a screen or two.
func (s *Screen) Report(r *report.Report, lead *query.Lead, all bool) {
	v := verbosityOf(all)
	s.document(document.Report(r, lead, v.limit(math.MaxInt, summaryTemplateRows)), v)
	s.line()
	s.hanging(span{dim, "Next: `crawlsight recheck CAUSE` after a fix, `crawlsight accept CAUSE` if it is intended, " +
		"`crawlsight explain ID` for a rule, `crawlsight report --format jsonl` for every page."})
}

// SiteStatus prints a site as it is known now. Unless all is set, it keeps to a screen or two.
func (s *Screen) SiteStatus(status *report.Status, all bool) {
	s.document(document.Status(status), verbosityOf(all))
	s.line()
	s.hanging(span{dim, "Next: `crawlsight report` for evidence and fixes, the view site_findings for every URL."})
}

// Diff prints what changed between two runs. Unless all is set, it keeps to a screen or two.
func (s *Screen) Diff(d *diff.Diff, all bool) { s.document(document.Diff(d), verbosityOf(all)) }

var toneStyles = map[document.Tone]style{
	document.Strong:  bold,
	document.Muted:   dim,
	document.Good:    green,
	document.Warning: yellow,
	document.Bad:     red,
	document.Notice:  cyan,
}

func toSpan(t document.Text) span {
	var all strings.Builder
	for _, part := range t.Spans {
		if part.Excerpt {
			part.Text = text.Clip(part.Text, maxExcerptBytes)
		}
		all.WriteString(part.Text)
	}
	return span{toneStyles[t.Tone], all.String()}
}

func toSpans(rows [][]document.Text) [][]span {
	converted := make([][]span, len(rows))
	for i, row := range rows {
		for _, cell := range row {
			converted[i] = append(converted[i], toSpan(cell))
		}
	}
	return converted
}

func (s *Screen) document(doc document.Document, v verbosity) {
	s.line(span{bold, doc.Title.String()})
	s.line(span{dim, doc.Subtitle.String()})
	s.sections(doc.Sections, v)
}

func (s *Screen) sections(sections []document.Section, v verbosity) {
	for _, section := range sections {
		if section.Title == "" {
			s.line()
		} else {
			s.heading(section.Title, section.Note)
		}
		for _, block := range section.Blocks {
			s.block(block, v)
		}
	}
}

func (s *Screen) block(block document.Block, v verbosity) {
	switch block := block.(type) {
	case document.Paragraph:
		s.paragraph(block)
	case document.Table:
		s.documentTable(block, v)
	case document.Findings:
		s.findings(block, v)
	case document.SiteIssues:
		s.siteIssues(block, v)
	case document.Fixes:
		s.fixes(block)
	case document.Changes:
		s.diffChanges(block, v)
	case document.CrawlerAccess:
		s.crawlers(block)
	case document.Checklist:
		s.checklist(block, v)
	case document.Articles:
		for _, article := range block[:v.limit(len(block), 0)] {
			s.line()
			s.line(span{bold, "  " + article.URL})
			s.documentTable(article.Details, v)
		}
	}
}

func (s *Screen) paragraph(p document.Paragraph) {
	switch {
	case p.Standalone:
		s.hanging(toSpan(p.Text))
	case p.Label.IsEmpty():
		s.indented(toSpan(p.Text))
	default:
		s.hanging(toSpan(p.Text), label(toneStyles[p.Label.Tone], p.Label.String()))
	}
}

func (s *Screen) documentTable(table document.Table, v verbosity) {
	shown := v.limit(len(table.Rows), cmp.Or(table.SummaryRows, len(table.Rows)))
	rows := toSpans(table.Rows[:shown])
	hidden := len(table.Rows) - shown + table.Omitted
	more := "and " + text.Number(hidden) + " more"
	switch {
	case table.Kind == document.Figures:
		s.figures(table.Columns, rows)
		s.more(hidden, "--all shows every one")
	case table.Kind == document.Matrix:
		header := headerRow(table.Columns...)
		header[0].text = "" // the row names speak for themselves
		s.table("  ", slices.Insert(rows, 0, header))
	case !table.Caption.IsEmpty():
		s.indented(toSpan(table.Caption))
		s.table("    ", rows)
		if hidden > 0 {
			s.line(span{dim, "    " + more})
		}
	default:
		if hidden > 0 {
			rows = append(rows, []span{{}, {dim, more}})
		}
		s.table("  ", append(rows, toSpans(table.Footer)...))
	}
}

// more says how many items were left out, if any, and how to see them.
func (s *Screen) more(hidden int, hint string) {
	if hidden > 0 {
		s.line(span{dim, fmt.Sprintf("  and %s more; %s", text.Number(hidden), hint)})
	}
}

func (s *Screen) diffChanges(changes document.Changes, v verbosity) {
	shown := v.limit(len(changes), summaryChanges)
	for i, c := range changes[:shown] {
		switch {
		case c.Finding == nil:
			s.otherChange(c)
		case c.Fixed:
			s.hanging(span{bold, c.Finding.Title}, label(green, "fixed"))
			s.hanging(span{dim, reachAndRules(*c.Finding)}, field(""))
			s.line(field("at"), span{normal, c.Finding.Where})
		case c.Actionable:
			if i > 0 {
				s.line()
			}
			s.findingInFull(*c.Finding)
		default:
			s.findingInBrief(*c.Finding)
		}
	}
	s.more(len(changes)-shown, "--all shows every one")
}

var lineStyles = map[string]style{"+": green, "-": red, " ": dim}

// otherChange prints a change that has a title instead of a finding.
func (s *Screen) otherChange(c document.Change) {
	titleIndent, detailIndent := plain("  "), plain("    ")
	if c.Fixed {
		titleIndent, detailIndent = label(green, "fixed"), field("")
	}
	s.hanging(toSpan(c.Title), titleIndent)
	for _, detail := range c.Details {
		s.hanging(span{dim, detail.String()}, detailIndent)
	}
	for _, l := range c.Lines {
		s.line(span{dim, fmt.Sprintf("  %5d ", l.Number)}, span{lineStyles[l.Op], l.Op + " " + l.Text})
	}
}

func (s *Screen) checklist(list document.Checklist, v verbosity) {
	if v == everything {
		s.wholeChecklist(list)
		return
	}
	unmet := slices.DeleteFunc(slices.Clone(list.Checks), func(c document.Check) bool {
		return !c.NeedsAction() || c.Status == finding.ManualReview
	})
	if list.Inconclusive || len(unmet) == 0 {
		return
	}
	s.line()
	shown := min(len(unmet), summaryCodes)
	for _, c := range unmet[:shown] {
		c.ExampleURL = "" // a URL would crowd the line
		s.hanging(plain("%s %s. %s", c.ID, c.Title, c.Evidence()), label(cyan, wording.Gain(c.Gain)))
	}
	s.more(len(unmet)-shown, "`crawlsight report --all` shows every code")
}

// wholeChecklist prints the findings that need action in full, and then a row for each of the other codes.
func (s *Screen) wholeChecklist(list document.Checklist) {
	for _, f := range list.Findings {
		s.line()
		s.findingInFull(f)
	}
	var rows [][]span
	for _, c := range list.Checks {
		if !c.NeedsAction() {
			details := plain("%s. %s", c.Title, cmp.Or(c.Intended, c.Observed))
			rows = append(rows, []span{{normal, c.ID}, codeStatus(c.Status), details})
		}
	}
	s.line()
	s.table("  ", rows)
}

func codeStatus(status finding.Status) span {
	return span{toneStyles[document.StatusTone(status)], wording.CodeStatus(status)}
}
