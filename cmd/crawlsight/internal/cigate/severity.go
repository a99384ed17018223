// Package cigate decides whether a result is good enough to pass in CI.
package cigate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/builtin"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/robotsrules"
	"github.com/crawlsight/crawlsight/internal/app/diff"
	"github.com/crawlsight/crawlsight/internal/app/query"
	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/model/urlscope"
	"github.com/crawlsight/crawlsight/pkg/finding"
)

// A SeverityThreshold is the value of --fail-on: the lowest grade that fails. The zero value lets everything pass.
type SeverityThreshold struct {
	value        string
	severity     int
	failuresOnly bool
}

func (t *SeverityThreshold) String() string { return t.value }

// Type implements pflag.Value.
func (t *SeverityThreshold) Type() string { return "severity" }

// Set accepts a severity from 1 to 5, "warn", "fail" or "none".
func (t *SeverityThreshold) Set(value string) error {
	switch severity, _ := strconv.Atoi(value); {
	case severity >= 1 && severity <= 5:
		*t = SeverityThreshold{value: value, severity: severity}
	case value == string(finding.Warn) || value == string(finding.Fail):
		*t = SeverityThreshold{value: value, failuresOnly: value == string(finding.Fail)}
	case value == "none":
		*t = SeverityThreshold{}
	default:
		return errors.New("use a severity from 1 to 5, warn, fail or none")
	}
	return nil
}

// IsSet reports whether anything can fail.
func (t *SeverityThreshold) IsSet() bool { return t.value != "" }

func (t *SeverityThreshold) fails(g rules.Grade) bool {
	if !t.IsSet() || !g.Status.IsProblem() {
		return false
	}
	if t.failuresOnly {
		return g.Status == finding.Fail
	}
	return g.Severity >= t.severity
}

// isExempt reports whether a rule is about agent readiness or access logs. Those rules never fail a gate.
func isExempt(ruleID string) bool {
	return builtin.Rules().IsReadiness(ruleID) || builtin.Rules().IsTraffic(ruleID)
}

// Findings returns the reasons why the findings of one page or robots.txt fail, each reason once.
// A page or file that could not be read never passes.
func (t *SeverityThreshold) Findings(findings []finding.Finding) (reasons []string) {
	for _, f := range findings {
		isFetchRule := f.ID == robotsrules.RobotsUnreachable.ID || strings.HasPrefix(f.ID, "M1.fetch.")
		var reason string
		switch {
		case !t.IsSet() || f.Intended != "" || isExempt(f.ID):
		case isFetchRule && f.Status == finding.NeedsAPI:
			reason = f.ID + " (not measured)"
		case t.fails(rules.Grade{Status: f.Status, Severity: f.Severity}):
			reason = fmt.Sprintf("%s (%s %d)", f.ID, f.Status, f.Severity)
		}
		if reason != "" && !slices.Contains(reasons, reason) {
			reasons = append(reasons, reason)
		}
	}
	return reasons
}

// Run returns the reasons why a run fails. since is the run's comparison with a baseline, or nil.
// With a baseline, only new findings count.
func (t *SeverityThreshold) Run(
	ctx context.Context, reader query.Reader, r *report.Report, since *diff.Comparison,
) (reasons []string, err error) {
	if !t.IsSet() {
		return nil, nil
	}
	if r.Run.Segment != "" && r.Coverage.Found == 0 {
		reasons = append(reasons, "the run has no page in the segment "+r.Run.Segment)
	} else if r.Coverage.HTML+r.Coverage.OtherFiles == 0 {
		reasons = append(reasons, "no page could be read")
	}
	for _, c := range r.Causes() {
		switch grade := (rules.Grade{Status: c.Status, Severity: c.Severity}); {
		case c.Example.Intended != "" || isExempt(c.ID):
		case c.ID == robotsrules.RobotsUnreachable.ID && c.Status == finding.NeedsAPI:
			reasons = append(reasons, "robots.txt could not be read")
		case since == nil && t.fails(grade):
			extent := countSubjects(c.Pages, c.Subject)
			if c.Sample != nil {
				extent += " of the " + text.Number(c.Sample.Checked) + " checked"
			}
			reasons = append(reasons, fmt.Sprintf("%s (%s %d, %s)", c.ID, c.Status, c.Severity, extent))
		}
	}
	if since == nil {
		return reasons, nil
	}
	regressions, err := t.regressions(ctx, reader, r, since)
	return append(reasons, regressions...), err
}

// regressions returns the reasons why a run fails in comparison with its baseline.
func (t *SeverityThreshold) regressions(
	ctx context.Context, reader query.Reader, r *report.Report, since *diff.Comparison,
) (reasons []string, err error) {
	if leadsElsewhere(since.Before, since.After) {
		reasons = append(reasons, "its URL now leads to another site, "+since.After.Site)
	} else if since.Pages.Both == 0 && since.Pages.OnlyBefore > 0 {
		reasons = append(reasons, "it has no page in common with the baseline")
	}
	unknown, err := t.unknownBefore(ctx, reader, r, since)
	for _, c := range slices.Concat(since.Changes, unknown) {
		switch f := c.Finding; {
		case c.Kind == diff.Unread:
			reasons = append(reasons, text.Count(c.Pages, "page")+" can no longer be read")
		case c.Kind == diff.OnlyAfter:
			const format = "%s (%s %d, on %s that the baseline did not measure)"
			reasons = append(reasons, fmt.Sprintf(format, c.ID, f.Status, f.Severity, c.Count()))
		case c.Kind.IsRegression() && !f.Intended && t.fails(f.Grade):
			reasons = append(reasons, fmt.Sprintf("%s (%s %d, new on %s)", c.ID, f.Status, f.Severity, c.Count()))
		}
	}
	return reasons, err
}

// unknownBefore returns the failing findings on pages that the baseline did not measure.
// It looks back through earlier runs, and drops a finding if the last run that measured its pages had it too.
func (t *SeverityThreshold) unknownBefore(
	ctx context.Context, reader query.Reader, r *report.Report, since *diff.Comparison,
) (failing []diff.Change, err error) {
	undecided := slices.DeleteFunc(slices.Clone(since.Uncompared), func(c diff.Change) bool {
		return !c.IsUnknownBefore() || c.Finding.Intended || !t.fails(c.Finding.Grade)
	})
	run := since.Before
	for tried := 1; len(undecided) > 0 && tried < diff.LookBack; tried++ {
		earlier, err := reader.Previous(ctx, run)
		if err != nil {
			return nil, err
		} else if earlier == nil {
			break
		}
		c, err := diff.Compare(ctx, reader.Store, earlier, r)
		if err != nil {
			return nil, err
		}
		run = earlier.Run
		var remaining []diff.Change
		for _, change := range undecided {
			if isRegressionIn(c, change) {
				failing = append(failing, change)
			} else if isUnmeasuredIn(c, change) {
				remaining = append(remaining, change)
			}
		}
		undecided = remaining
	}
	return append(failing, undecided...), nil
}

// isRegressionIn reports whether the comparison shows the change to be a regression.
func isRegressionIn(c *diff.Comparison, change diff.Change) bool {
	return slices.ContainsFunc(c.Changes, func(other diff.Change) bool {
		return other.Kind.IsRegression() && other.Overlaps(change)
	})
}

// isUnmeasuredIn reports whether the comparison's earlier run did not measure the change's pages either.
func isUnmeasuredIn(c *diff.Comparison, change diff.Change) bool {
	return slices.ContainsFunc(c.Uncompared, func(other diff.Change) bool {
		lacksPages := other.Kind == diff.OnlyAfter && other.Pages >= change.Pages
		return other.Overlaps(change) && (other.IsUnknownBefore() || lacksPages)
	})
}

func countSubjects(n int, of rules.SubjectKind) string {
	if of == rules.PageSubject {
		return text.Count(n, "page")
	}
	return text.Count(n, "file")
}

// leadsElsewhere reports whether the user's URL has started to redirect to another domain, such as a parked one.
// A diff would miss this, because it matches pages by path and so treats the two home pages as one.
func leadsElsewhere(before, after report.Run) bool {
	named := weburl.FromString(after.NamedURL)
	was := weburl.FromString(before.StartURL)
	is := weburl.FromString(after.StartURL)
	return before.NamedURL == after.NamedURL && !urlscope.SameOwner(is, named) && !urlscope.SameOwner(is, was)
}
