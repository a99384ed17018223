package diff

import (
	"github.com/crawlsight/crawlsight/internal/analysis/aggregate"
	"github.com/crawlsight/crawlsight/internal/analysis/faults"
	"github.com/crawlsight/crawlsight/internal/analysis/pageclass"
	"github.com/crawlsight/crawlsight/internal/analysis/templates"
	"github.com/crawlsight/crawlsight/pkg/finding"
)

// A part is one section of a template or, if section is empty, the whole template. Both are the later run's.
type part struct{ template, section string }

// parts returns the pages' template and their section. All kinds of story count as articles.
func (p classPair) parts() []part {
	template := templates.Parent(p.Template)
	parts := []part{{template: template}, {template, p.Section}}
	if template != p.Template {
		parts = append(parts, part{template: p.Template})
	}
	return parts
}

// sharedPages counts the pages of one part that both runs have.
// It goes by pages and not by the names of templates, which differ from one version to the next.
type sharedPages struct {
	pages int
	// These count the pages that were blocked or gave no response, in each run.
	blockedBefore, blockedAfter int
	// newlyBlocked counts the pages that the earlier run read and the later run could not.
	newlyBlocked int
	// checkedBefore counts the pages on which the earlier run completed each check.
	checkedBefore map[pageclass.CheckKind]int
	// issuesBefore counts the pages on which the earlier run had each issue, by its faults.IssueKey.
	issuesBefore map[string]int
	// coverageDelta is the number of pages on which the earlier run completed a check, minus the number on which it
	// did not. It counts only pages on which the later run completed the check.
	coverageDelta map[pageclass.CheckKind]int
	// readInBoth counts the pages whose content can be compared, and contentChanges those that have each change.
	readInBoth     int
	contentChanges map[ContentChange]int
}

type sharedParts map[part]*sharedPages

// of returns the counts of a part, which are zero if the runs share none of its pages.
func (s sharedParts) of(p part) *sharedPages {
	if s[p] == nil {
		s[p] = &sharedPages{
			checkedBefore:  map[pageclass.CheckKind]int{},
			issuesBefore:   map[string]int{},
			coverageDelta:  map[pageclass.CheckKind]int{},
			contentChanges: map[ContentChange]int{},
		}
	}
	return s[p]
}

func (s *sharedPages) add(p classPair) {
	s.pages += p.Pages
	if p.was.FindFinding(faults.IsBlocked) != nil {
		s.blockedBefore += p.Pages
	}
	if p.is.FindFinding(faults.IsBlocked) != nil {
		s.blockedAfter += p.Pages
		if p.was.Saw(pageclass.Content) {
			s.newlyBlocked += p.Pages
		}
	}
	for _, check := range p.was.Seen {
		s.checkedBefore[check] += p.Pages
	}
	for i := range p.was.Findings {
		if ref := &p.was.Findings[i]; ref.Status != finding.NeedsAPI {
			s.issuesBefore[faults.IssueKey(ref)] += p.Pages
		}
	}
	for _, check := range p.is.Seen {
		if p.was.Saw(check) {
			s.coverageDelta[check] += p.Pages
		} else {
			s.coverageDelta[check] -= p.Pages
		}
	}
	if p.canCompareContent() {
		s.readInBoth += p.Pages
		for _, change := range p.contentDifferences() {
			s.contentChanges[change] += p.Pages
		}
	}
}

// inAnyPart reports whether the pages' template or their section meets a condition.
func (p classPair) inAnyPart(condition func(*sharedPages) bool) bool {
	for _, part := range p.parts() {
		if condition(p.shared.of(part)) {
			return true
		}
	}
	return false
}

// isNewlyBlocked reports whether a part that was mostly served is now mostly blocked.
// A few pages that fail may do so by chance.
func (s *sharedPages) isNewlyBlocked() bool {
	wasMostlyServed := 2*s.blockedBefore < s.pages
	return s.newlyBlocked >= aggregate.TemplateMinPages && wasMostlyServed && aggregate.Fills(s.blockedAfter, s.pages)
}

// wasWidespread reports whether a finding filled the pages' template or section in the earlier run.
// A new page there is then expected to have the finding too.
func (p classPair) wasWidespread(ref *pageclass.FindingRef) bool {
	if p.before.isWidespread(ref, p.Pair) {
		return true
	}
	// The earlier run may have had other names for its templates and sections.
	template := templates.Parent(p.Template)
	counts := p.shared.of(part{template, p.Section})
	if counts.checkedBefore[ref.Check] < aggregate.TemplateMinPages {
		counts = p.shared.of(part{template: template})
	}
	return !ref.Check.IsSampled() &&
		aggregate.Fills(counts.issuesBefore[faults.IssueKey(ref)], counts.checkedBefore[ref.Check])
}
