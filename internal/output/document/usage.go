package document

import (
	"fmt"
	"slices"

	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/internal/model/usagepolicy"
)

const summarySources = 4

var policyTones = map[usagepolicy.Stance]Tone{
	usagepolicy.Yes:      Good,
	usagepolicy.Unknown:  Warning,
	usagepolicy.AskedNot: Notice,
	usagepolicy.Limited:  Warning,
	usagepolicy.No:       Bad,
}

// UsagePolicy returns the section on what each operator may do with the pages. It is nil if no page was read.
func UsagePolicy(policy usagepolicy.Table) []Section {
	if policy.Pages == 0 {
		return nil
	}
	section := Section{Title: "Usage policy", Note: "as of " + policy.AsOf}
	if policy.Pages > 1 {
		section.Note = fmt.Sprintf("on most of this run's %s, %s", text.Count(policy.Pages, "page"), section.Note)
	}
	isRestricted := func(r usagepolicy.Row) bool { return r.Pages[usagepolicy.Yes] < policy.Pages }
	needsLegend := func(r usagepolicy.Row) bool { return r.Pages[usagepolicy.AskedNot]+r.Pages[usagepolicy.Limited] > 0 }
	if slices.ContainsFunc(policy.Rows, isRestricted) {
		section.add(policyMatrix(policy))
	} else {
		section.add(paragraph(Normal, "Every operator is allowed search, answers, training and user fetches."))
	}
	if slices.ContainsFunc(policy.Rows, needsLegend) {
		section.add(paragraph(Muted, usagepolicy.Legend))
	}
	section.add(policySources(policy))
	for _, address := range policy.Unread {
		section.add(Paragraph{Text: words(Quote(address), Plain("could not be read, and may set other terms.")).In(Muted)})
	}
	return []Section{section}
}

func policyMatrix(policy usagepolicy.Table) Table {
	table := Table{Kind: Matrix, Columns: []string{"Operator"}}
	for _, purpose := range usagepolicy.Purposes {
		table.Columns = append(table.Columns, purpose.Name())
	}
	for _, line := range policy.Lines() {
		cells := []Text{Plain(line.Operator)}
		for _, row := range line.Rows {
			tone := Muted
			if row != nil {
				tone = policyTones[row.Stance]
			}
			cells = append(cells, Plain(row.Summary()).In(tone))
		}
		table.add(cells...)
	}
	return table
}

func policySources(policy usagepolicy.Table) Table {
	table := Table{Columns: []string{"Pages", "Statement"}, SummaryRows: summarySources}
	pages := func(n int) Text { return Plain(text.Count(n, "page")).In(Muted) }
	for _, source := range policy.Sources() {
		statement := words(Plain(source.Meaning()+" —"), excerpt(source.Quote), plainf("(%s)", source.Where()))
		table.add(pages(source.Pages), statement)
	}
	for _, c := range policy.Contradictions {
		contradiction := Plain("Contradiction: " + c.Sentence()).In(Warning)
		table.Footer = append(table.Footer, []Text{pages(c.Pages), contradiction})
	}
	return table
}
