package terminal

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/crawlsight/crawlsight/internal/analysis/rules/builtin"
	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/internal/output/document"
	"github.com/crawlsight/crawlsight/internal/output/wording"
	"github.com/crawlsight/crawlsight/pkg/finding"
)

const (
	// briefFindings is how many findings get a line each, after those that are printed in full.
	briefFindings  = 6
	maxQuotedLines = 5
	labelWidth     = 10
)

// fullInSummary is how many findings of each kind a summary prints in full.
var fullInSummary = map[document.FindingsKind]int{
	document.Problems:   7,
	document.Unmeasured: 2,
	document.Notes:      0,
	document.Traffic:    4,
}

func (s *Screen) findings(list document.Findings, v verbosity) {
	if list.Kind == document.Traffic {
		s.trafficFindings(list.Items, v)
		return
	}
	total := len(list.Items)
	inFull := v.limit(total, fullInSummary[list.Kind])
	oneLeftOver := inFull > 0 && inFull == total-1
	if oneLeftOver || v == allProblems && list.Kind != document.Notes {
		inFull = total
	}
	shown := min(total, inFull+briefFindings)
	for i, f := range list.Items[:shown] {
		if i > 0 && i <= inFull {
			s.line()
		}
		if i < inFull {
			s.findingInFull(f)
		} else {
			s.findingInBrief(f)
		}
	}
	s.more(total-shown, "`crawlsight report --all` shows every one")
}

// trafficFindings prints the worst findings in full. For the others, the evidence alone says enough.
func (s *Screen) trafficFindings(findings []document.Finding, v verbosity) {
	maxInFull := v.limit(len(findings), fullInSummary[document.Traffic])
	var full, brief []document.Finding
	for _, f := range findings {
		needsAction := f.Intended == "" && (f.Status.IsProblem() || f.Status == finding.NeedsAPI)
		if len(full) < maxInFull && (needsAction || v == everything) {
			full = append(full, f)
		} else {
			brief = append(brief, f)
		}
	}
	for i, f := range full {
		if i > 0 {
			s.line()
		}
		s.findingInFull(f)
	}
	if len(full) > 0 && len(brief) > 0 {
		s.line()
	}
	shown := min(len(brief), 2*briefFindings)
	for _, f := range brief[:shown] {
		s.hanging(span{normal, f.Evidence.Observed}, findingLabel(f))
	}
	s.more(len(brief)-shown, "--all shows every one")
}

func (s *Screen) siteIssues(list document.SiteIssues, v verbosity) {
	shown := v.limit(len(list.Items), list.SummaryRows)
	for _, issue := range list.Items[:shown] {
		s.hanging(span{bold, issue.Title}, statusLabel(issue.Status, issue.Severity))
		s.hanging(span{normal, issue.Count}, field(""))
		s.hanging(span{dim, wording.Join(" · ", issue.Where, strings.Join(issue.RuleIDs, ", "), issue.Cause)}, field(""))
		s.line(field("at"), span{normal, issue.Example})
	}
	s.more(len(list.Items)-shown+list.Omitted, "`crawlsight status --all` shows every one")
}

func (s *Screen) fixes(fixes document.Fixes) {
	for i, f := range fixes {
		number := plain("  %d. ", i+1)
		margin := plain("%*s", len(number.text), "")
		s.hanging(span{bold, f.Title}, number)
		s.hanging(span{normal, wording.Join(" · ", f.Effect, text.Clip(f.Where, 80), f.Cause)}, margin)
		s.hanging(span{dim, f.Advice}, margin)
	}
}

// label returns the margin to the left of a finding's title.
func label(st style, word string) span { return span{st, "  " + word}.padded(labelWidth) }

// field returns the margin to the left of one of a finding's details.
func field(name string) span { return label(dim, "  "+name) }

func findingLabel(f document.Finding) span {
	if f.Intended != "" {
		return label(dim, "expect")
	}
	if f.Status.IsProblem() && builtin.Rules().IsReadiness(f.ID) {
		return label(cyan, wording.Gain(f.Gain))
	}
	return statusLabel(f.Status, f.Severity)
}

func statusLabel(status finding.Status, severity int) span {
	switch status {
	case finding.Fail:
		return label(red, fmt.Sprint("FAIL ", severity))
	case finding.Warn:
		return label(yellow, fmt.Sprint("WARN ", severity))
	case finding.NeedsAPI:
		return label(yellow, "?")
	case finding.ManualReview:
		return label(cyan, "review")
	}
	return label(dim, "info")
}

func reachAndRules(f document.Finding) string {
	return wording.Join(" · ", f.Reach, f.History, strings.Join(f.RuleIDs, ", "))
}

func (s *Screen) findingInFull(f document.Finding) {
	s.hanging(span{bold, f.Title}, findingLabel(f))
	s.hanging(span{dim, reachAndRules(f)}, field(""))
	if f.Where != "" {
		s.line(field("at"), span{normal, f.Where})
	}
	s.hanging(span{normal, f.Evidence.Observed}, field("saw"))
	quoted := slices.DeleteFunc(strings.Split(f.Evidence.Snippet, "\n"), isBlank)
	for _, line := range quoted[:min(len(quoted), maxQuotedLines)] {
		s.line(field(""), span{cyan, "│ " + text.Clip(line, 3*s.width)})
	}
	if f.Intended != "" {
		s.hanging(span{normal, f.Intended}, field("why"))
		return
	}
	s.hanging(span{normal, f.Recommendation}, field("fix"))
	// A long fix is left out, since a part of it would mislead.
	if changed := changedLines(f.FixPreview); len(changed) <= maxQuotedLines {
		for _, line := range changed {
			s.line(field(""), span{diffStyles[line[0]], line[:1] + " " + text.Clip(line[1:], 3*s.width)})
		}
	}
}

func isBlank(s string) bool { return strings.TrimSpace(s) == "" }

// changedLines returns the lines that a unified diff adds or removes, apart from blank ones.
func changedLines(diff string) []string {
	_, hunks, _ := strings.Cut(diff, "\n@@")
	changed := slices.DeleteFunc(strings.Split(hunks, "\n"), func(line string) bool {
		return len(strings.TrimSpace(line)) < 2 || line[0] != '+' && line[0] != '-'
	})
	// A file's last line is removed and added again if it only gains a line ending. That is no change to a reader.
	lacksLineEnding := func(line string) bool { return strings.Contains(hunks, line+"\n\\") }
	at := slices.IndexFunc(changed, lacksLineEnding)
	if at < 0 || at+1 == len(changed) {
		return changed
	}
	if changed[at][1:] == strings.TrimSuffix(changed[at+1][1:], "\r") {
		return slices.Delete(changed, at, at+2)
	}
	return changed
}

func (s *Screen) findingInBrief(f document.Finding) {
	snippet, _, _ := strings.Cut(f.Evidence.Snippet, "\n")
	detail := wording.Join(" · ", f.Reach, f.History, cmp.Or(f.Intended, text.Clip(snippet, 60), f.Where))
	if detail != "" {
		detail = " (" + detail + ")"
	}
	s.hanging(span{normal, f.Title + detail}, findingLabel(f))
}
