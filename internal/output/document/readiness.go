package document

import (
	"slices"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/builtin"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/georules"
	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/internal/model/citability"
	"github.com/crawlsight/crawlsight/internal/output/wording"
	"github.com/crawlsight/crawlsight/pkg/finding"
)

// ReadinessTitle is the heading of the section on agent readiness.
const ReadinessTitle = "Agent readiness"

const summaryBlockedPages = 3

// Readiness returns the sections on agent readiness. It is nil if r is. Findings on other topics are ignored.
func Readiness(r *report.Readiness, findings []Finding) []Section {
	if r == nil {
		return nil
	}
	facts := Table{Columns: []string{"", "Result", "Details"}}
	for _, f := range wording.ReadinessFacts(r) {
		facts.add(Plain(f.Name), Plain(f.Value).In(Strong), Quote(f.Details).In(Muted))
	}
	summary := Section{Title: ReadinessTitle, Note: wording.ReadinessCaveat, Blocks: []Block{facts}}
	if r.Estimate != nil {
		summary.add(paragraph(Muted, r.Estimate.Basis()+" "+wording.GainNote))
	}
	sections := append([]Section{summary}, BlockedPages(r.Impressions)...)
	sections[len(sections)-1].add(checklist(r, findings), articles(r.Citability))
	return sections
}

// BlockedPages returns the section on pages that had AI impressions and are now blocked. It is nil if there are none.
func BlockedPages(impressions *georules.Impressions) []Section {
	if impressions == nil || impressions.Blocked == 0 {
		return nil
	}
	table := Table{
		Caption:     Plain("Had impressions, now blocked").In(Warning),
		Columns:     []string{"Impressions", "Page and rule"},
		SummaryRows: summaryBlockedPages,
		Omitted:     impressions.Blocked - len(impressions.Worst),
	}
	for _, p := range impressions.Worst {
		page := join(" → ", Quote(p.URL), Quote(p.RedirectsTo))
		details := join(" · ", page, Quote(p.Rule), excerpt(p.Snippet), Plain(p.Intended))
		table.add(Plain(text.Number(p.Impressions)).In(Strong), details)
	}
	return []Section{untitled(table)}
}

func needsAction(status finding.Status) bool {
	return status.IsProblem() || status == finding.ManualReview
}

func checklist(r *report.Readiness, findings []Finding) Checklist {
	list := Checklist{Inconclusive: r.Estimate == nil}
	own := FindingsIn(report.ReadinessSection, findings)
	var causes []report.Cause
	for _, f := range own {
		causes = append(causes, report.Cause{Group: report.Group{ID: f.ID, Status: f.Status, Example: f.Finding}})
	}
	tasks, _ := r.ToDo(causes)
	var covered []string
	for _, task := range tasks {
		check := newCheck(task.Code, findings)
		check.Also, covered = task.Also, slices.Concat(covered, task.Also, []string{task.ID})
		list.Checks = append(list.Checks, check)
		gain := task.Gain
		for _, f := range own {
			if f.ID == task.ID && needsAction(f.Status) {
				f.Gain, f.RuleIDs, gain = gain, append([]string{f.ID}, task.Also...), 0
				list.Findings = append(list.Findings, f)
			}
		}
	}
	for _, code := range r.With(finding.ManualReview, finding.NeedsAPI, finding.Pass, finding.NotApplicable) {
		list.Checks = append(list.Checks, newCheck(code, findings))
	}
	for _, f := range own {
		inBlockedPages := f.ID == georules.NowBlocked.ID && f.Status.IsProblem()
		if needsAction(f.Status) && !inBlockedPages && !slices.Contains(covered, f.ID) {
			list.Findings = append(list.Findings, f)
		}
	}
	for i, f := range list.Findings {
		list.Findings[i].Title = wording.SpellOut(f.Title)
	}
	return list
}

func newCheck(code report.Code, findings []Finding) Check {
	check := Check{
		ID:       code.ID,
		Title:    wording.SpellOut(code.Title),
		Status:   code.Status,
		Gain:     code.Gain,
		Observed: code.Observed,
		Intended: code.Intended,
	}
	if rule := builtin.Rules().Lookup(code.ID); rule != nil && check.NeedsAction() {
		check.Fix = rule.Fix
	}
	// An intended finding is a fair example only if the code's whole result is intended.
	at := slices.IndexFunc(findings, func(f Finding) bool {
		return f.ID == code.ID && (f.Intended == "" || code.Intended != "")
	})
	if at >= 0 {
		check.Example = findings[at].Evidence.Observed
		if findings[at].Subject == rules.PageSubject {
			check.ExampleURL = findings[at].Location.URL
		}
	}
	return check
}

// Evidence returns what was observed, followed by the example if that adds anything.
func (c Check) Evidence() Text {
	if c.ExampleURL == "" && (c.Example == "" || c.Example == c.Observed) {
		return Quote(c.Observed)
	}
	return words(Quote(c.Observed), Plain("For example:"), Quote(c.ExampleURL), Quote(c.Example))
}

func articles(c report.Citability) Articles {
	var list Articles
	for _, a := range c.Weakest {
		article := Article{
			URL:            a.URL,
			Score:          a.Score,
			WeakestPassage: a.Weakest.Opening,
			Details:        Citability(&a.Article),
		}
		if len(a.Advice) > 0 {
			article.TopAdvice = a.Advice[0]
		}
		list = append(list, article)
	}
	return list
}

// Citability returns an article's score, its best and weakest passages, and the advice for it.
func Citability(a *citability.Article) Table {
	table := Table{Columns: []string{"", "Result"}}
	add := func(name string, value Text) { table.add(Plain(name).In(Muted), value) }
	passage := func(e citability.Excerpt) Text {
		return words(plainf("%.1f", e.Score), Quote("“"+e.Opening+"”"), plainf("(%s)", text.Count(e.Words, "word")))
	}
	add("Citability", plainf("%.1f %s", a.Score, wording.CitabilityComponents(a.Components)))
	if a.Passages != 1 {
		add("Best passage", passage(a.Best))
		add("Weakest", passage(a.Weakest))
	}
	name := "Advice"
	for _, advice := range a.Advice {
		add(name, Quote(advice))
		name = ""
	}
	return table
}
