package diff

import (
	"slices"

	"github.com/crawlsight/crawlsight/internal/analysis/faults"
	"github.com/crawlsight/crawlsight/internal/analysis/pageclass"
	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/builtin"
)

// This file applies a diff's rules of comparison to single pages.

// A FindingState is what a later check shows of a finding.
type FindingState string

// The states of a finding.
const (
	IsFixed    FindingState = "fixed"
	IsPresent  FindingState = "present"
	IsNotKnown FindingState = "unknown"
)

// StateOf says what a page's class in a later run shows of a finding that it had in an earlier run.
// The same fault for another cause is still present.
func StateOf(ref *pageclass.FindingRef, was, is *pageclass.Class, before, after *report.Report) FindingState {
	switch {
	case faults.HasCause(is, ref.Cause) || faults.OfSameRule(is, ref) != nil:
		return IsPresent
	case faults.AppliesTo(ref, is) && newRunSide(after, nil).couldDetect(is, was, ref, newRunSide(before, nil)):
		return IsFixed
	}
	return IsNotKnown
}

// A Timeline follows one page's findings from check to check.
type Timeline struct {
	open []pageclass.FindingRef
	last *pageclass.Class
}

// Next takes the page's next check. A finding is gone only once a check that could have found it has not.
func (t *Timeline) Next(page *pageclass.Class) (found, gone []pageclass.FindingRef) {
	t.open = slices.DeleteFunc(t.open, func(ref pageclass.FindingRef) bool {
		rule := builtin.Rules().Lookup(ref.Rule)
		if rule == nil || faults.HasCause(page, ref.Cause) || !faults.AppliesTo(&ref, page) && !faults.IsExclusion(&ref) {
			return false
		}
		isGone := ranChecksFor(page, &ref) && !faults.IsMasked(page, t.last, &ref, rule) &&
			(rule.Lacks == "" || page.Has(rule.Lacks))
		if isGone {
			gone = append(gone, ref)
		}
		return isGone
	})
	for _, ref := range page.Findings {
		isOpen := slices.ContainsFunc(t.open, func(other pageclass.FindingRef) bool { return other.Cause == ref.Cause })
		if (faults.IsFault(&ref) || faults.IsExclusion(&ref)) && !isOpen {
			t.open = append(t.open, ref)
			found = append(found, ref)
		}
	}
	t.last = page
	return found, gone
}
