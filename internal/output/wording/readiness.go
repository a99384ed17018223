package wording

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/georules"
	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/internal/model/citability"
	"github.com/crawlsight/crawlsight/pkg/finding"
)

// ReadinessCaveat goes under the heading of agent readiness in every format.
const ReadinessCaveat = "speculative, and not part of either score; Google Search ignores llms.txt"

// A Fact is one line of the summary of agent readiness.
type Fact struct{ Name, Value, Details string }

// ReadinessFacts summarises agent readiness.
func ReadinessFacts(r *report.Readiness) []Fact {
	facts := []Fact{{"Site type", string(r.SiteType.Type), r.SiteType.Because}}
	facts = append(facts, estimateFacts(r)...)
	facts = append(facts, codesFact(r))
	if c := r.Citability; c.Articles+c.Unscored > 0 {
		facts = append(facts, citabilityFact(c))
	}
	if i := r.Impressions; i != nil {
		facts = append(facts, Fact{"AI impressions", text.Number(i.Total), Impressions(i)})
	}
	return facts
}

func estimateFacts(r *report.Readiness) []Fact {
	if r.Estimate == nil {
		return []Fact{{"Estimates", "none", r.Unestimated}}
	}
	pooled, layered := r.Estimate.Pooled, r.Estimate.Layered
	pools := fmt.Sprintf("essential %g of 80, recommended %g of 20, bonus %g",
		pooled.Essential, pooled.Recommended, pooled.Bonus)
	var layers []string
	for _, l := range layered.Layers {
		if l.Available > 0 {
			layers = append(layers, fmt.Sprintf("%s %g of %g", l.Name, l.Earned, l.Available))
		}
	}
	return []Fact{
		{"is-agentic, estimated", Estimate(pooled.Value) + " of 100", pools},
		{"ORA, estimated", Estimate(layered.Value) + " of 100, " + layered.Grade, strings.Join(layers, ", ")},
	}
}

// Estimate formats a readiness estimate, which is nil if none could be made.
func Estimate(value *int) string {
	if value == nil {
		return "none"
	}
	return strconv.Itoa(*value)
}

func codesFact(r *report.Readiness) Fact {
	var counts []string
	for _, status := range []finding.Status{
		finding.Pass, finding.Warn, finding.Fail, finding.NeedsAPI, finding.ManualReview, finding.NotApplicable,
	} {
		counts = append(counts, CountIfAny(len(r.With(status)), CodeStatus(status)))
	}
	note := "checks for generative engine optimisation: " + Join(", ", counts...)
	return Fact{"GEO codes", strconv.Itoa(len(r.Codes)), note}
}

var codeStatuses = map[finding.Status]string{
	finding.Pass:          "met",
	finding.Warn:          "partly met",
	finding.Fail:          "not met",
	finding.NeedsAPI:      "not measured",
	finding.ManualReview:  "for review",
	finding.NotApplicable: "not applicable",
}

// CodeStatus names the result of a GEO code.
func CodeStatus(status finding.Status) string { return codeStatuses[status] }

func citabilityFact(c report.Citability) Fact {
	fact := Fact{"Citability", "none", fmt.Sprintf("it applies to %s only", c.Languages)}
	if c.Mean != nil {
		fact.Value = fmt.Sprintf("%.1f", *c.Mean)
		fact.Details = fmt.Sprintf("the mean of %s; %s", text.Count(c.Articles, "article"), fact.Details)
	}
	if c.Unscored > 0 {
		fact.Details += fmt.Sprintf(", and %s could not be scored", text.Count(c.Unscored, "article"))
	}
	return fact
}

// CitabilityComponents lists the parts of an article's citability score.
func CitabilityComponents(c citability.Components) string {
	originality := "originality not measured"
	if c.Originality != nil {
		originality = fmt.Sprintf("originality %.0f", *c.Originality)
	}
	return fmt.Sprintf("direct answer %.0f, stands alone %.0f, structure %.0f, figures %.0f, %s",
		c.DirectAnswer, c.StandsAlone, c.Structure, c.Figures, originality)
}

// Impressions describes an import from Search Console. The phrase follows the number of impressions.
func Impressions(i *georules.Impressions) string {
	imported := fmt.Sprintf("on %s, imported %s", text.Count(i.Pages, "page"), i.ImportedAt.Format(time.DateOnly))
	if i.Truncated {
		imported += "; the export stops at its row limit, so more pages may have had impressions"
	}
	blocked := "none is known to be blocked now"
	if i.Blocked > 0 {
		blocked = "now blocked: " + text.Count(i.Blocked, "page") + ", with " + text.Count(i.BlockedImpressions, "impression")
	}
	unseen := ""
	if i.Unseen > 0 {
		unseen = "the run has no result for " + text.Count(i.Unseen, "page")
	}
	return Join("; ", imported, blocked, unseen)
}

var acronyms = strings.NewReplacer(
	"ARD", "Agentic Resource Discovery (ARD)",
	"MCP", "Model Context Protocol (MCP)",
	"UCP", "Universal Commerce Protocol (UCP)",
	"x402 payments", "Payments over HTTP (x402)",
	"JSON-LD", "structured data (JSON-LD)",
)

// SpellOut returns the title of a readiness rule with its acronyms in full.
func SpellOut(title string) string { return acronyms.Replace(title) }

// Gain labels a readiness task with what it would add to the is-agentic figure.
func Gain(points float64) string {
	if points == 0 {
		return "to do"
	}
	return fmt.Sprintf("+%.1f", points)
}

// GainNote explains the labels of Gain.
const GainNote = "Each fix shows what it would add to the is-agentic figure."
