package display

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/crawlsight/crawlsight/internal/citability"
	"github.com/crawlsight/crawlsight/internal/report"
	"github.com/crawlsight/crawlsight/internal/rules"
	"github.com/crawlsight/crawlsight/internal/spot"
	"github.com/crawlsight/crawlsight/internal/text"
	"github.com/crawlsight/crawlsight/pkg/finding"
)

const (
	// ReadinessCaveat goes under the section's heading in every format.
	ReadinessCaveat = "speculative, and in neither score; Google Search ignores llms.txt"
	codesShown      = 6
	blockedShown    = 3
)

// A Fact is one line of the summary of agent readiness.
type Fact struct{ Name, Value, Details string }

// ReadinessFacts sums it up for readers.
func ReadinessFacts(r *report.Readiness) []Fact {
	facts := []Fact{{"Site type", string(r.SiteType.Type), r.SiteType.Because}}
	if e := r.Estimate; e == nil {
		facts = append(facts, Fact{"Figures", "none", r.Unestimated})
	} else {
		var layers []string
		for _, l := range e.Layered.Layers {
			if l.Available > 0 {
				layers = append(layers, fmt.Sprintf("%s %g of %g", l.Name, l.Earned, l.Available))
			}
		}
		facts = append(facts,
			Fact{"is-agentic, estimated", figure(e.Pooled.Value) + " of 100", fmt.Sprintf("essential %g of 80, recommended %g of 20, bonus %g", e.Pooled.Essential, e.Pooled.Recommended, e.Pooled.Bonus)},
			Fact{"ORA, estimated", figure(e.Layered.Value) + " of 100, " + e.Layered.Grade, strings.Join(layers, ", ")})
	}
	var counts []string
	for _, status := range []finding.Status{finding.Pass, finding.Warn, finding.Fail, finding.NeedsAPI, finding.ManualReview, finding.NotApplicable} {
		if n := len(r.With(status)); n > 0 {
			counts = append(counts, fmt.Sprint(n, " ", CodeStatuses[status]))
		}
	}
	facts = append(facts, Fact{"GEO codes", fmt.Sprint(len(r.Codes)), strings.Join(counts, ", ")})
	if c := r.Citability; c.Articles+c.Unscored > 0 {
		facts = append(facts, citabilityFact(c))
	}
	if i := r.Impressions; i != nil {
		facts = append(facts, Fact{"AI impressions", text.Number(i.Total), describeImpressions(i)})
	}
	return facts
}

// CodeStatuses words a GEO code's.
var CodeStatuses = map[finding.Status]string{
	finding.Pass: "met", finding.Warn: "met in part", finding.Fail: "not met", finding.NeedsAPI: "not measured", finding.ManualReview: "for review", finding.NotApplicable: "not applicable",
}

func figure(value *int) string {
	if value == nil {
		return "none"
	}
	return fmt.Sprint(*value)
}

// readiness prints the section. Causes are those of agent readiness, worst first.
func (s *Screen) readiness(r *report.Readiness, causes []cause, all bool) {
	s.heading("Agent readiness", ReadinessCaveat)
	var rows [][]span
	for _, f := range ReadinessFacts(r) {
		rows = append(rows, []span{plain("%s", f.Name), {bold, f.Value}, {dim, f.Details}})
	}
	s.table("  ", rows)
	if r.Estimate != nil {
		s.hanging(span{dim, r.Estimate.Basis()}, plain("  "))
	}
	if r.Impressions != nil {
		shown := blockedShown
		if all {
			shown = len(r.Impressions.Worst)
		}
		s.blockedPages(r.Impressions, shown)
	}
	if all {
		s.everyCode(r, causes)
		return
	}
	if r.Estimate == nil {
		return // too little was seen for a few codes to be worth a reader's time
	}
	unmet := r.With(finding.Fail, finding.Warn)
	for i, code := range unmet[:min(len(unmet), codesShown)] {
		if i == 0 {
			s.line()
		}
		detail := code.Observed
		if at := slices.IndexFunc(causes, func(c cause) bool { return c.ID == code.ID && c.Intended == "" }); at >= 0 && causes[at].Evidence.Observed != detail {
			detail += " For one: " + causes[at].Evidence.Observed
		}
		s.hanging(plain("%s %s. %s", code.ID, code.Title, detail), label(cause{Finding: finding.Finding{Status: code.Status, Severity: code.Severity}}))
	}
	if len(unmet) > codesShown {
		s.line(span{dim, fmt.Sprintf("  and %d more; `crawlsight report --all` shows every code", len(unmet)-codesShown)})
	}
}

// ofOnePage prints what a check of one page has of agent readiness.
func (s *Screen) ofOnePage(c *spot.Check, causes []cause) {
	switch {
	case c.Readiness != nil:
		s.readiness(c.Readiness, causes, true)
	case len(causes) > 0 || c.Citability != nil:
		s.heading("Agent readiness", "speculative, and in neither score; --discovery on surveys the site too")
		for _, row := range causes {
			s.hanging(plain("%s %s. %s", row.ID, row.Title, strings.Join(nonEmpty(row.Evidence.Observed, text.Clip(row.Evidence.Snippet, 120), row.Intended), " ")), label(row))
		}
	}
	if c.Citability != nil {
		s.line()
		s.article(c.Citability)
		s.hanging(span{dim, "Citability holds for " + citability.Languages + " only. Originality takes an audit of the whole site."}, plain("  "))
	}
}

func (s *Screen) everyCode(r *report.Readiness, causes []cause) {
	for _, c := range causes {
		if c.Status.IsProblem() && c.ID != rules.NowBlocked.ID || c.Status == finding.ManualReview {
			s.line()
			s.inFull(c)
		}
	}
	var rows [][]span
	for _, code := range r.With(finding.NeedsAPI, finding.Pass, finding.NotApplicable) {
		rows = append(rows, []span{plain("%s", code.ID), {codeStyles[code.Status], CodeStatuses[code.Status]}, plain("%s. %s", code.Title, cmp.Or(code.Intended, code.Observed))})
	}
	s.line()
	s.table("  ", rows)
	for _, a := range r.Citability.Weakest {
		s.line()
		s.line(span{bold, "  " + a.URL})
		s.article(&a.Article)
	}
}

var codeStyles = map[finding.Status]style{finding.Pass: green, finding.Warn: yellow, finding.Fail: red, finding.NeedsAPI: yellow, finding.ManualReview: cyan, finding.NotApplicable: dim}
