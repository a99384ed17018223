package document

import (
	"slices"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/score"
	"github.com/crawlsight/crawlsight/internal/app/diff"
	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/internal/output/wording"
)

// Diff builds the document of what changed between two runs.
func Diff(d *diff.Diff) Document {
	return Document{
		Title:    words(Plain("Changes on"), Quote(d.After.StartURL), inSegment(d.After)),
		Subtitle: words(Plain("From run"), Quote(d.Before.ID), Plain("to run"), Quote(d.After.ID)),
		Sections: slices.Concat(
			diffSummary(d),
			chapters(d.Changes),
			chapters(d.Uncompared),
			trafficChanges(d.Traffic),
			readinessChanges(d.Readiness),
		),
	}
}

func diffSummary(d *diff.Diff) []Section {
	summary := untitled(Table{
		Columns: []string{"Score", "Change"},
		Rows:    [][]Text{scoreChange(searchScoreName, d.Scores.Search), scoreChange(aiScoreName, d.Scores.AI)},
	})
	summary.add(paragraph(Muted, d.Pages.Sentence()))
	for _, note := range d.Notes {
		summary.add(paragraph(Warning, note))
	}
	if !d.IsEmpty() {
		return []Section{summary}
	}
	tone := Good
	hasFallen := min(d.Scores.Search.Delta(), d.Scores.AI.Delta()) <= -1
	if hasFallen || max(d.Scores.Search.UnreadAfter, d.Scores.AI.UnreadAfter) > score.MaxUnread {
		tone = Warning
	}
	unchanged := Paragraph{Text: Plain("Nothing changed in what both runs measured.").In(tone), Standalone: true}
	return []Section{summary, untitled(unchanged)}
}

func scoreChange(name string, v diff.Values) []Text {
	change := Plain(v.String())
	switch {
	case v.Delta() < 0:
		change.Tone = Bad
	case v.Delta() > 0:
		change.Tone = Good
	}
	return []Text{Plain(name).In(Strong), change}
}

func chapters(all []diff.Change) []Section {
	var sections []Section
	for _, chapter := range diff.Chapters(all) {
		var changes Changes
		for _, row := range chapter.Rows {
			changes = append(changes, newChange(row))
		}
		sections = append(sections, Section{Title: chapter.Title, Blocks: []Block{changes}})
	}
	return sections
}

func newChange(row diff.Row) Change {
	switch {
	case row.Robots != nil:
		title := join(" · ", Quote(row.Title), Plain(row.Reach()), Quote(text.List(row.URLs)))
		return Change{Title: title, Lines: row.Robots.Lines}
	case row.Access != nil:
		why := row.Access.Why()
		if row.Kind == diff.Gained {
			why = "was blocked by " + why
		}
		details := []Text{join(" · ", Quote(row.Reach()), Quote(why))}
		if others := row.Others(); others != nil {
			details = append(details, Plain("The others: "+text.List(others)))
		}
		return Change{Title: Plain(row.Heading()).In(Strong), Details: details}
	case row.Content != nil:
		details := []Text{join(" · ", Quote(row.Reach()), Quote(firstOf(row.URLs, row.Pages)))}
		return Change{Title: Plain(row.Title).In(Strong), Details: details}
	case row.Finding == nil:
		return Change{Title: Plain(row.Title).In(Strong)}
	}
	f := &Finding{
		RuleIDs: row.IDs,
		Reach:   row.Reach(),
		Where:   firstOf(row.URLs, row.Pages),
		History: wording.FirstSeen(row.Change),
	}
	example := row.Finding.Example
	if example != nil {
		f.Finding = *example
	}
	if example == nil || row.Kind == diff.Fixed {
		f.Title = row.Title
	}
	f.Status, f.Severity = row.Finding.Status, row.Finding.Severity
	return Change{Finding: f, Actionable: example != nil && row.Kind.NeedsAction(), Fixed: row.Kind == diff.Fixed}
}

func trafficChanges(all []diff.TrafficChange) []Section {
	var sections []Section
	for _, c := range all {
		sections = append(sections, untitled(Changes{newTrafficChange(c)}))
	}
	if len(sections) > 0 {
		sections[0].Title = trafficTitle
		sections[0].Note = "not part of either score"
	}
	return sections
}

func newTrafficChange(c diff.TrafficChange) Change {
	if c.Kind == diff.Fixed {
		details := []Text{Quote(c.Example.Evidence.Observed)}
		return Change{Title: Plain(c.Example.Title).In(Strong), Details: details, Fixed: true}
	}
	f := newFinding(report.Cause{Group: c.Group})
	f.Reach = c.Label() + " · " + f.Reach
	return Change{Finding: &f, Actionable: true}
}

func readinessChanges(changes []diff.CodeChange) []Section {
	if len(changes) == 0 {
		return nil
	}
	table := Table{Columns: []string{"Code", "Change", "Details"}}
	for _, c := range changes {
		change := Plain(wording.CodeStatus(c.Was) + " → " + wording.CodeStatus(c.Status))
		table.add(Plain(c.ID), change.In(StatusTone(c.Status)), words(Plain(c.Title+"."), Quote(c.Observed)))
	}
	return []Section{{Title: ReadinessTitle, Note: wording.ReadinessCaveat, Blocks: []Block{table}}}
}
