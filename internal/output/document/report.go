package document

import (
	"fmt"
	"slices"
	"strings"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/score"
	"github.com/crawlsight/crawlsight/internal/app/query"
	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/output/wording"
)

const (
	searchScoreName = "Search access"
	aiScoreName     = "AI visibility"
)

// Report builds the document of a scored run.
// An issue gets a row for each template that has it, or a single row if there are more than maxTemplateRows.
func Report(r *report.Report, lead *query.Lead, maxTemplateRows int) Document {
	run := r.Run
	duration := wording.Duration(run.FinishedAt.Sub(run.StartedAt))
	details := plainf("· %s · %s · crawler table %s", duration, run.Environment, run.CrawlerTable)
	findings := findingsOf(r.Groups, maxTemplateRows)
	return Document{
		Title:    words(Plain("Audit of"), Quote(run.StartURL), inSegment(run)),
		Subtitle: words(Plain("Run"), Quote(run.ID), details),
		Sections: slices.Concat(
			head(r, lead),
			FindingSections(findings),
			funnels(lead.Visibility),
			segments(r),
			[]Section{coverage(r)},
			links(r.Links),
			CrawlerTraffic(r),
			crawlerAccess(r.Access),
			probing(r.Probing),
			UsagePolicy(r.Usage),
			Readiness(r.Readiness, findings),
		),
	}
}

// head returns the state, the scores, what changed and what to do.
// If the run covers only a part of its site, the scores are the whole site's, and the run's own come last.
func head(r *report.Report, lead *query.Lead) []Section {
	var changes []Section
	if lead.Changes != nil {
		changes = []Section{untitled(paragraph(Normal, wording.Changes(lead.Changes)))}
	}
	if later := wording.LaterState(r.Run, lead.Status); later != "" {
		changes = slices.Insert(changes, 0, untitled(paragraph(Muted, later)))
	}
	own, site := scores(r), lead.Status
	if !lead.HasOtherSiteScores(r) {
		return slices.Concat(state(lead.Visibility), []Section{own}, changes, fixFirst(lead.Fixes))
	}
	own.Title, own.Note = "This run", "scored on its own "+text.Count(r.Run.Reached(), "URL")
	return slices.Concat(state(lead.Visibility), []Section{untitled(scoreTable(site.Scores))}, changes,
		fixFirst(lead.Fixes), wholeSite(site), []Section{own})
}

// inSegment is empty unless a report is a segment's.
func inSegment(run report.Run) Text {
	if run.Segment == "" {
		return Text{}
	}
	return words(Plain("in the segment"), Quote(run.Segment))
}

func segments(r *report.Report) []Section {
	if r.Segments == nil {
		return nil
	}
	table := Table{Kind: Figures, Columns: []string{"Segment", "URLs", searchScoreName, aiScoreName, "Issues"}}
	value := func(s score.Score) Text { return Plain(score.FormatSite(s.Value, s.Unread)).In(ScoreTone(s)) }
	for _, s := range r.Segments {
		only, _ := r.Only(s.Name) // the report has the segment
		table.add(Quote(s.Name), Plain(text.Number(s.Coverage.Found)), value(s.Scores.Search), value(s.Scores.AI),
			Plain(text.Number(len(only.Sections().Problems))))
	}
	return []Section{{Title: "Segments", Note: "--segment NAME reports on one", Blocks: []Block{table}}}
}

func scoreTable(scores report.Scores) Table {
	return Table{
		Columns: []string{"Score", "Value", "Notes"},
		Rows:    [][]Text{scoreRow(searchScoreName, scores.Search), scoreRow(aiScoreName, scores.AI)},
	}
}

func scores(r *report.Report) Section {
	section := untitled(scoreTable(r.Scores))
	if mayBeStaging(r) {
		section.add(paragraph(Muted, "This host looks like a test site. "+
			"If so, --environment staging keeps its noindex or robots.txt from capping the scores."))
	}
	if notScored := wording.NotScored(r.Coverage); notScored != "" {
		section.add(paragraph(Warning, notScored))
	}
	return section
}

// mayBeStaging reports whether a score was capped on what looks like a test site that was audited as production.
func mayBeStaging(r *report.Report) bool {
	if r.Run.Environment != score.Production || len(r.Scores.Search.Caps) == 0 {
		return false
	}
	start, err := weburl.Parse(r.Run.StartURL)
	return err == nil && start.LooksLikeStaging()
}

func scoreRow(name string, s score.Score) []Text {
	if s.Value == nil {
		const note = "nothing that counts toward this score could be measured; see Not measured, below"
		return []Text{Plain(name).In(Strong), Plain("unscored").In(Muted), Plain(note)}
	}
	value := plainf("%5.1f %s", *s.Value, wording.Band(s))
	return []Text{Plain(name).In(Strong), value.In(ScoreTone(s)), Plain(scoreNote(s)).In(Muted)}
}

// scoreNote says what capped a score, and which categories it lacks.
func scoreNote(s score.Score) string {
	var notes, missing []string
	if s.Limit != nil {
		notes = append(notes, s.Limit.Describe(s.Limit.ID))
	}
	for _, c := range s.Caps {
		notes = append(notes, fmt.Sprintf("%s capped at %d by %s", text.Count(c.Pages, "page"), score.Cap, c.ID))
	}
	for _, c := range s.SuppressedCaps {
		notes = append(notes, "in production "+c.ID+" would cap this score")
	}
	for _, c := range s.Categories {
		if c.Value == nil {
			missing = append(missing, c.Name)
		}
	}
	if missing != nil {
		notes = append(notes, "partial: "+text.List(missing)+" not measured")
	}
	return strings.Join(notes, "; ")
}

func coverage(r *report.Report) Section {
	section := Section{Title: "Coverage", Blocks: []Block{countTable(wording.Coverage(r))}}
	for _, caveat := range wording.Caveats(r) {
		section.add(paragraph(Warning, caveat))
	}
	return section
}
