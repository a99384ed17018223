package terminal

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/internal/model/citability"
	"github.com/crawlsight/crawlsight/internal/model/httpstatus"
	"github.com/crawlsight/crawlsight/internal/output/document"
	"github.com/crawlsight/crawlsight/internal/output/wording"
)

// Check prints the result for one page.
func (s *Screen) Check(c *report.PageCheck) {
	s.line(span{bold, c.URL})
	s.table("  ", pageFacts(c))
	s.sections(document.Answers(c.Answers), everything)
	findings := checkFindings(&c.RobotsCheck, c.URL)
	s.sections(document.FindingSections(findings), allProblems)
	s.probes(c.Probes)
	s.sections(document.UsagePolicy(c.Usage), summary)
	s.verdicts(&c.RobotsCheck)
	s.pageReadiness(c, findings)
	s.line()
	s.line(span{dim, "Rules that need the sitemaps or the rest of the site run only in an audit."})
}

// Robots prints the verdicts and findings for one robots.txt.
func (s *Screen) Robots(r *report.RobotsCheck, address string) {
	s.line(span{bold, address})
	s.verdicts(r)
	s.sections(document.FindingSections(checkFindings(r, address)), allProblems)
}

func pageFacts(c *report.PageCheck) [][]span {
	var rows [][]span
	add := func(name string, values ...string) {
		for _, value := range values {
			if !isBlank(value) {
				rows = append(rows, []span{{dim, name}, {normal, value}})
				name = ""
			}
		}
	}
	facts := c.Facts
	add("Response", describeResponse(c))
	add("Redirects", c.Redirects...)
	if facts.Charset != "" {
		add("Title", cmp.Or(facts.Title, "(none)"))
		add("H1", cmp.Or(facts.H1, "(none)"))
		add("Lead", text.Clip(facts.Lead, 240))
		add("Main text", text.Count(facts.Words, "word")+" in the raw HTML")
		add("Rendered", describeRender(c.Render))
	}
	if facts.CanonicalOutsideHead {
		facts.Canonical += " (outside the head, where Google ignores it)"
	}
	add("Canonical", facts.Canonical)
	add("JSON-LD", describeJSONLD(facts.JSONLD))
	add("Built with", text.List(c.Platforms))
	add("Directives", facts.Directives...)
	add("May not index", text.List(facts.NoindexFor))
	add("May not quote", text.List(facts.NosnippetFor))
	if c.Render != nil && c.Render.Facts != nil {
		add("Scripts set", changedByScripts(c.Facts, *c.Render.Facts)...)
	}
	return rows
}

func describeResponse(c *report.PageCheck) string {
	switch {
	case c.Status != 0:
		return wording.Join(", ", httpstatus.Line(int(c.Status)), c.Facts.ContentType, c.Facts.Charset)
	case c.Outcome == "disallowed":
		return "not requested: robots.txt disallows it for Crawlsight"
	}
	return "none"
}

func describeRender(r *report.PageRender) string {
	switch {
	case r == nil:
		return ""
	case r.Facts == nil:
		return "no: " + r.Reason
	}
	newWords := wording.CountIfAny(int(r.NewWords), "of them new")
	return wording.Join(", ", text.Count(r.Facts.Words, "word"), newWords, r.Reason)
}

func describeJSONLD(blocks report.JSONLD) string {
	parts := slices.Clone(blocks.Types)
	if blocks.Blank > 0 {
		parts = append(parts, "("+text.Count(blocks.Blank, "blank block")+")")
	}
	if blocks.Invalid > 0 {
		parts = append(parts, "("+text.Count(blocks.Invalid, "invalid block")+")")
	}
	return strings.Join(parts, " ")
}

func changedByScripts(raw, rendered report.PageFacts) (changes []string) {
	compare := func(name, before, after string) {
		if before != after {
			changes = append(changes, name+": "+cmp.Or(after, "(none)"))
		}
	}
	compare("title", raw.Title, rendered.Title)
	compare("H1", raw.H1, rendered.H1)
	compare("canonical", raw.Canonical, rendered.Canonical)
	compare("JSON-LD", describeJSONLD(raw.JSONLD), describeJSONLD(rendered.JSONLD))
	compare("noindex for", text.List(raw.NoindexFor), text.List(rendered.NoindexFor))
	compare("nosnippet for", text.List(raw.NosnippetFor), text.List(rendered.NosnippetFor))
	return changes
}

var probeOutcomes = map[string]span{
	"baseline":     {dim, "baseline"},
	"same":         {green, "same page"},
	"different":    {yellow, "differs"},
	"prerendered":  {yellow, "prerendered"},
	"refused":      {red, "blocked"},
	"inconclusive": {yellow, "no result"},
}

func (s *Screen) probes(probes []report.PageProbe) {
	if len(probes) == 0 {
		return
	}
	s.heading(document.ProbesTitle, document.ProbesNote)
	var rows [][]span
	for _, p := range probes {
		var status, differences string
		if p.Status != 0 {
			status = httpstatus.Line(int(p.Status))
		}
		if len(p.DiffersIn) > 0 {
			differences = "differs in " + text.List(p.DiffersIn)
		}
		outcome := cmp.Or(probeOutcomes[p.Outcome], span{dim, "not requested"})
		details := wording.Join(", ", status, p.WallName, wording.CountIfAny(int(p.Words), "words"), differences, p.Reason)
		rows = append(rows, []span{{normal, p.Agent}, outcome, {dim, details}})
	}
	s.table("  ", rows)
}

// verdicts prints each crawler's access, with a section for each URL.
func (s *Screen) verdicts(r *report.RobotsCheck) {
	for rest := r.Verdicts; len(rest) > 0; {
		url := rest[0].URL
		var crawlers document.CrawlerAccess
		for ; len(rest) > 0 && rest[0].URL == url; rest = rest[1:] {
			v := rest[0]
			crawlers = append(crawlers, document.Crawler{
				Name:    v.Agent,
				Class:   v.Class,
				Legacy:  v.Legacy,
				Verdict: verdictWord(v),
				Line:    v.Line,
				Rule:    v.Rule,
				Via:     v.Via,
			})
		}
		s.heading("Crawler access", fmt.Sprintf("to %s, by crawler table %s", url, r.CrawlerTable))
		s.crawlers(crawlers)
	}
	if slices.ContainsFunc(r.Verdicts, func(v report.CrawlerVerdict) bool { return !v.Certain }) {
		s.indented(span{dim, "? means uncertain: robots.txt was not read, " +
			"or it is not documented how that crawler reads it."})
	}
}

func verdictWord(v report.CrawlerVerdict) document.Text {
	switch {
	case !v.Certain && v.Allowed:
		return document.Plain("allowed?").In(document.Warning)
	case !v.Certain:
		return document.Plain("blocked?").In(document.Warning)
	case v.Allowed:
		return document.Plain("allowed").In(document.Good)
	}
	return document.Plain("blocked").In(document.Bad)
}

// checkFindings returns the findings of a check. A finding names its URL only if that differs from address.
func checkFindings(r *report.RobotsCheck, address string) []document.Finding {
	var rows []document.Finding
	for _, f := range r.Findings {
		// Every hop of a redirect chain may have the same finding.
		if slices.ContainsFunc(rows, func(row document.Finding) bool { return row.ID == f.ID && row.Cause == f.Cause }) {
			continue
		}
		row := document.Finding{Finding: f, RuleIDs: []string{f.ID}}
		if f.Location.URL != address {
			row.Where = f.Location.URL
		}
		rows = append(rows, row)
	}
	return rows
}

// pageReadiness prints the agent readiness of one page, and of its site if the discovery checks ran.
func (s *Screen) pageReadiness(c *report.PageCheck, findings []document.Finding) {
	onPage := document.FindingsIn(report.ReadinessSection, findings)
	switch {
	case c.Readiness != nil:
		s.sections(document.Readiness(c.Readiness, findings), everything)
	case len(onPage) > 0 || c.Citability != nil:
		s.heading(document.ReadinessTitle, "speculative, and not part of either score; --discovery on checks the site too")
		for _, f := range onPage {
			details := wording.Join(" ", f.Evidence.Observed, text.Clip(f.Evidence.Snippet, 120), f.Intended)
			s.hanging(plain("%s %s. %s", f.ID, wording.SpellOut(f.Title), details), findingLabel(f))
		}
	}
	if c.Citability != nil {
		s.line()
		s.documentTable(document.Citability(c.Citability), everything)
		s.indented(span{dim, "Citability applies to " + citability.Languages + " only. " +
			"Originality needs an audit of the whole site."})
	}
}
