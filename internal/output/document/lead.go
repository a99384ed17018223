package document

import (
	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/visibility"
	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/internal/output/wording"
)

// state returns the sentence that a document opens with. It is nil without answers.
func state(answers *visibility.Summary) []Section {
	if answers == nil {
		return nil
	}
	return []Section{untitled(paragraph(Strong, wording.State(answers)))}
}

func fixFirst(fixes []report.Fix) []Section {
	var block Fixes
	for _, f := range fixes {
		block = append(block, Fix{
			Title:  f.Title,
			Effect: wording.FixEffect(f),
			Where:  wording.FixPlace(f),
			Advice: f.Advice,
			Cause:  causeLabel(f.Cause),
		})
	}
	if block == nil {
		return nil
	}
	return []Section{{Title: "Fix first", Blocks: []Block{block}}}
}

// funnels returns a row for each engine, with the pages that pass each step and those before it.
func funnels(answers *visibility.Summary) []Section {
	if answers == nil || answers.Pages == 0 {
		return nil
	}
	table := Table{Kind: Figures, Columns: []string{"Engine"}}
	for _, step := range visibility.Steps {
		table.Columns = append(table.Columns, wording.StepNames[step])
	}
	table.Columns = append(table.Columns, "Limited", "Unknown")
	if answers.Engines[0].Fetched != nil {
		table.Columns = append(table.Columns, "Fetched")
	}
	number := func(n int) Text { return Plain(text.Number(n)) }
	for _, f := range answers.Engines {
		row := []Text{Plain(f.Name)}
		for _, stage := range f.Stages {
			row = append(row, number(stage.Pages))
		}
		row = append(row, number(f.Limited), number(f.Unknown))
		if f.Fetched != nil {
			row = append(row, number(*f.Fetched))
		}
		table.add(row...)
	}
	note := "how many of the " + text.Count(answers.Pages, "page") + " intended for indexing pass each step"
	return []Section{{Title: "Engines", Note: note, Blocks: []Block{table}}}
}

var resultTones = map[visibility.Result]Tone{
	visibility.Yes: Good, visibility.Limited: Warning, visibility.Unknown: Muted, visibility.No: Bad,
}

// Answers returns the section on whether each engine can use one page.
func Answers(answers []visibility.Answer) []Section {
	table := Table{Columns: []string{"Engine", "Answer", "Step", "Why"}}
	for _, a := range answers {
		check := a.Deciding()
		why := words(Plain(check.Reason), Quote(check.Snippet))
		switch {
		case a.Result == visibility.Yes && a.Basis == visibility.Inferred:
			why = Plain("inferred: " + wording.InferredSteps(a)).In(Muted)
		case check.Intended != "":
			why = words(why, Plain("Intended: "+check.Intended))
		}
		table.add(Plain(wording.EngineName(a.Engine)), Plain(string(a.Result)).In(resultTones[a.Result]),
			Plain(string(check.Step)), why)
	}
	const note = "whether each can fetch, read, index and quote the page"
	return []Section{{Title: "Engines", Note: note, Blocks: []Block{table}}}
}
