package webui

// This file picks the colour and the text of each badge.

import (
	"fmt"
	"strings"

	"github.com/crawlsight/crawlsight/internal/analysis/rules/builtin"
	"github.com/crawlsight/crawlsight/internal/analysis/visibility"
	"github.com/crawlsight/crawlsight/internal/analysis/watch"
	"github.com/crawlsight/crawlsight/internal/model/usagepolicy"
	"github.com/crawlsight/crawlsight/pkg/finding"
)

// A grade is the badge of a finding.
type grade struct{ Class, Label string }

// gradeFor is gradeOf for any rule. A problem with agent readiness never looks as grave as a real failure.
func gradeFor(rule string, status finding.Status, severity int, intended bool) grade {
	if status.IsProblem() && !intended && builtin.Rules().IsReadiness(rule) {
		return grade{"review", "To do"}
	}
	return gradeOf(status, severity, intended)
}

func gradeOf(status finding.Status, severity int, intended bool) grade {
	switch {
	case intended:
		return grade{"note", "Intended"}
	case status.IsProblem():
		return grade{string(status), strings.TrimSuffix(fmt.Sprint(capitalise(status), " ", severity), " 0")}
	case status == finding.Pass && severity > 1:
		return grade{"good", "Pass"}
	case status == finding.NeedsAPI:
		return grade{"unknown", "Unknown"}
	case status == finding.ManualReview:
		return grade{"review", "Review"}
	}
	return grade{"note", "Info"}
}

// policyClasses holds the badge of each policy. A "no" is the site's choice and not a fault, so it is not red.
var policyClasses = map[usagepolicy.Stance]string{
	usagepolicy.Yes:      "good",
	usagepolicy.Unknown:  "unknown",
	usagepolicy.AskedNot: "review",
	usagepolicy.Limited:  "warn",
	usagepolicy.No:       "walled",
}

var watchClasses = map[watch.Status]string{
	watch.OK: "good", watch.Failing: "fail", watch.Confirming: "warn", watch.Unknown: "unknown",
}

var answerClasses = map[string]string{"yes": "good", "limited": "warn", "no": "fail", "unknown": "unknown"}

// answerBadge takes a visibility.Result and a visibility.Basis, or their text.
func answerBadge(result, basis any) grade {
	badge := grade{answerClasses[fmt.Sprint(result)], capitalise(result)}
	if fmt.Sprint(basis) == string(visibility.Inferred) {
		badge.Class += " inferred"
	}
	return badge
}
