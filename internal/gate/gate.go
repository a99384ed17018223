// Package gate decides whether a result is good enough to pass in CI.
package gate

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/crawlsight/crawlsight/internal/diff"
	"github.com/crawlsight/crawlsight/internal/report"
	"github.com/crawlsight/crawlsight/internal/rules"
	"github.com/crawlsight/crawlsight/internal/score"
	"github.com/crawlsight/crawlsight/internal/text"
	"github.com/crawlsight/crawlsight/pkg/finding"
)

// A Bar is the least grade that fails, as a flag. The zero value lets everything pass.
type Bar struct {
	word         string
	severity     int
	failuresOnly bool
}

func (b *Bar) String() string { return b.word }

// Type implements pflag.Value.
func (b *Bar) Type() string { return "severity" }

// Set takes a severity, or a status.
func (b *Bar) Set(word string) error {
	switch severity, _ := strconv.Atoi(word); {
	case severity >= 1 && severity <= 5:
		*b = Bar{word: word, severity: severity}
	case word == string(finding.Warn) || word == string(finding.Fail):
		*b = Bar{word: word, failuresOnly: word == string(finding.Fail)}
	case word == "none":
		*b = Bar{}
	default:
		return errors.New("use a severity from 1 to 5, warn, fail or none")
	}
	return nil
}

// IsSet reports whether anything can fail.
func (b *Bar) IsSet() bool { return b.word != "" }

func (b *Bar) stops(g rules.Grade) bool {
	return b.IsSet() && g.Status.IsProblem() && g.Severity >= b.severity && (g.Status == finding.Fail || !b.failuresOnly)
}

// Findings gives the reasons why those of one page or file fail. What could not be read never passes.
func (b *Bar) Findings(findings []finding.Finding) (reasons []string) {
	for _, f := range findings {
		unread := f.Status == finding.NeedsAPI && (f.ID == rules.RobotsUnreachable.ID || strings.HasPrefix(f.ID, "M1.fetch."))
		switch {
		case f.Intended != "" || !b.IsSet():
		case unread:
			reasons = append(reasons, f.ID+" (not measured)")
		case b.stops(rules.Grade{Status: f.Status, Severity: f.Severity}):
			reasons = append(reasons, fmt.Sprintf("%s (%s %d)", f.ID, f.Status, f.Severity))
		}
	}
	return reasons
}

// Run gives the reasons why a run fails. Given its diff from a baseline, only what is new since then counts.
func (b *Bar) Run(r *report.Report, since *diff.Diff) (reasons []string) {
	if !b.IsSet() {
		return nil
	}
	if r.Coverage.HTML+r.Coverage.OtherFiles == 0 {
		reasons = append(reasons, "no page could be read")
	}
	add := func(id string, g rules.Grade, where string) {
		if b.stops(g) {
			reasons = append(reasons, fmt.Sprintf("%s (%s %d, %s)", id, g.Status, g.Severity, where))
		}
	}
	for _, c := range r.Causes() {
		switch {
		case c.Example.Intended != "":
		case c.ID == rules.RobotsUnreachable.ID && c.Status == finding.NeedsAPI:
			reasons = append(reasons, "robots.txt could not be read")
		case since == nil:
			add(c.ID, rules.Grade{Status: c.Status, Severity: c.Severity}, count(c.Pages, c.Subject))
		}
	}
	if since == nil {
		return reasons
	}
	for _, changes := range [][]diff.Change{since.Changes, since.Uncompared} {
		for _, c := range changes {
			if f := c.Finding; f != nil && !f.Intended && (c.Kind.IsRegression() || c.IsUnknownBefore()) {
				add(c.ID, f.Grade, "new on "+count(c.Pages, f.Subject))
			}
		}
	}
	return reasons
}

func count(n int, of rules.SubjectKind) string {
	if of == rules.PageSubject {
		return text.Count(n, "page")
	}
	return text.Count(n, "file")
}

// A Floor is the least scores that pass, as a flag.
type Floor struct {
	written    string
	search, ai float64
}

func (f *Floor) String() string { return f.written }

// Type implements pflag.Value.
func (f *Floor) Type() string { return "score" }

// Set takes one number for both scores, or one for each as in "search=90,ai=70".
func (f *Floor) Set(written string) error {
	floor := Floor{written: written}
	for part := range strings.SplitSeq(written, ",") {
		axis, number, named := strings.Cut(strings.TrimSpace(part), "=")
		if !named {
			axis, number = "", axis
		}
		value, err := strconv.ParseFloat(number, 64)
		if err != nil || !(value >= 0 && value <= 100) || axis != "search" && axis != "ai" && (named || part != written) {
			return errors.New("use a number from 0 to 100, or one for each score as in search=90,ai=70")
		}
		if axis != "ai" {
			floor.search = value
		}
		if axis != "search" {
			floor.ai = value
		}
	}
	*f = floor
	return nil
}

// IsSet reports whether anything can fail.
func (f *Floor) IsSet() bool { return f.search > 0 || f.ai > 0 }

// Scores gives the reasons why they fail. One that could not be had never passes.
func (f *Floor) Scores(scores report.Scores) (reasons []string) {
	check := func(name string, value *float64, least float64) {
		if least > 0 && (value == nil || *value < least) {
			reasons = append(reasons, fmt.Sprintf("%s is %s, and must be %g", name, score.Format(value), least))
		}
	}
	check("Search access", scores.Search.Value, f.search)
	check("AI visibility", scores.AI.Value, f.ai)
	return reasons
}
