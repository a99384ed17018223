package diff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/score"
	"github.com/crawlsight/crawlsight/internal/analysis/templates"
	"github.com/crawlsight/crawlsight/internal/base/text"
)

// This file puts the parts of a diff into words.

// Count writes the number of a change's pages or files. Pages that only a sample can show are "checked pages".
func (c Change) Count() string {
	switch f := c.Finding; {
	case c.Access != nil && c.Access.By == ByChallenge, f != nil && f.Sampled:
		return text.Count(c.Pages, "checked page")
	case f != nil && f.Subject != rules.PageSubject:
		return text.Count(c.Pages, "file")
	}
	return text.Count(c.Pages, "page")
}

// where names the change's template and its section, each if there is just one.
func (c Change) where() string {
	var sections []string
	if len(c.Sections) == 1 {
		sections = c.Sections
	}
	isOneTemplate := !slices.ContainsFunc(c.Templates, func(t string) bool {
		return t != c.Templates[0] && templates.Parent(t) != c.Templates[0]
	})
	if len(c.Templates) == 0 || !isOneTemplate {
		return templates.Describe("", sections)
	}
	return templates.Describe(c.Templates[0], sections)
}

// Reach says how many pages a change has, and how many have its issue in all.
func (c Change) Reach() string {
	if c.Robots != nil {
		return c.Robots.summary()
	}
	reach := c.Count()
	if where := c.where(); where != "" && c.Pages > 1 {
		reach += " (" + where + ")"
	}
	f := c.Finding
	if f == nil {
		return reach
	}
	switch {
	case c.Kind.IsRegression() && f.PagesBefore > 0 && f.PagesAfter > c.Pages:
		reach += "; " + text.Number(f.PagesAfter) + " have it now"
	case c.Kind == Fixed && f.PagesAfter > 0:
		reach += "; still on " + text.Number(f.PagesAfter)
	case c.Kind == OnlyBefore && f.PagesAfter > 0:
		reach += "; the later run has it on " + text.Count(f.PagesAfter, "other")
	case c.Kind == Fixed && f.PagesBefore > c.Pages:
		reach += " of the " + text.Number(f.PagesBefore) + " that had it"
	}
	if f.NewURLs > 0 {
		reach += "; " + text.Number(f.NewURLs) + " new to the site"
	}
	if f.Sample != nil {
		reach += fmt.Sprintf("; the sample had %s of %s", text.Number(f.Sample.Checked), text.Count(f.Sample.Of, "page"))
	}
	return reach
}

func (r *RobotsChange) summary() string {
	var parts []string
	if r.Added > 0 {
		parts = append(parts, text.Count(r.Added, "line")+" added")
	}
	if r.Removed > 0 {
		parts = append(parts, text.Count(r.Removed, "line")+" removed")
	}
	return strings.Join(parts, ", ")
}

// Why names what blocks, or blocked, the crawler.
func (a *AccessChange) Why() string {
	if a.By == ByChallenge {
		return "a bot challenge or WAF block (simulated user agent)"
	}
	return fmt.Sprintf("%s (line %d)", a.Rule, a.Line)
}

// Sentence says how many pages were compared.
func (o Overlap) Sentence() string {
	sentences := "Both runs measured " + text.Count(o.Both, "page") + "."
	if o.OnlyBefore > 0 {
		sentences += " Only the earlier run measured another " + text.Number(o.OnlyBefore) + "."
	}
	if o.OnlyAfter > 0 {
		sentences += " Only the later run measured another " + text.Number(o.OnlyAfter) + "."
	}
	if o.CheckedEarlier > 0 {
		sentences += " Of those, " + text.Number(o.CheckedEarlier) + " are compared with their own last check."
	}
	return sentences
}

func (v Values) format() (before, after string) {
	return score.FormatSite(v.Before, v.UnreadBefore), score.FormatSite(v.After, v.UnreadAfter)
}

// String writes "80.4 → 56.7 (-23.7)".
func (v Values) String() string {
	before, after := v.format()
	switch {
	case before == after:
		return after + ", as before"
	case v.Delta() == 0:
		return before + " → " + after
	}
	return fmt.Sprintf("%s → %s (%+.1f)", before, after, v.Delta())
}
