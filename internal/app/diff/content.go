package diff

import (
	"slices"
	"strings"

	"github.com/crawlsight/crawlsight/internal/analysis/aggregate"
	"github.com/crawlsight/crawlsight/internal/analysis/pageclass"
	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/builtin"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/contentrules"
)

// A ContentChange is something that the pages of a template or a section have gained or lost.
type ContentChange struct {
	// Trait is text, title, canonical, json_ld, article, paywall, or "directive " and a directive.
	Trait rules.Trait `json:"trait"`
	Lost  bool        `json:"lost"`
}

var traitNames = map[rules.Trait]string{
	rules.HasText:      "most of their text",
	rules.HasOwnTitle:  "titles of their own",
	rules.HasCanonical: "canonical links",
	rules.HasJSONLD:    "JSON-LD",
	rules.HasArticle:   "Article markup",
	rules.HasPaywall:   "paywall markup",
}

func (c ContentChange) title() string {
	name := traitNames[c.Trait]
	if directive := c.Trait.Directive(); directive != "" {
		name = "the directive " + directive // only known directives and values are recorded
	}
	if c.Lost {
		return "The pages have lost " + name
	}
	return "The pages now have " + name
}

// MayHarm reports whether the change can cost visibility.
func (c ContentChange) MayHarm() bool {
	switch directive := c.Trait.Directive(); {
	case directive == "max-image-preview:large", strings.HasSuffix(directive, ":allow"):
		return c.Lost
	case directive != "":
		return !c.Lost
	}
	return c.Lost || c.Trait == rules.HasPaywall
}

func (p classPair) canCompareContent() bool {
	isRead := func(page *pageclass.Class) bool { return page.Saw(pageclass.Content) && !page.Excluded }
	return min(p.before.RulesRevision, p.after.RulesRevision) >= learnedTemplates && isRead(p.was) && isRead(p.is)
}

// contentDifferences returns every difference in the pages' content, however few pages have it.
func (p classPair) contentDifferences() (changes []ContentChange) {
	if p.Collapsed {
		changes = append(changes, ContentChange{rules.HasText, true})
	}
	for _, trait := range slices.Concat(p.was.Traits, p.is.Traits) {
		// An edit can take a short text across the threshold of HasText.
		if trait != rules.HasText && p.was.Has(trait) != p.is.Has(trait) {
			changes = append(changes, ContentChange{trait, p.was.Has(trait)})
		}
	}
	return changes
}

// contentChanges returns the differences that fill the pages' template or section, and that no finding reports.
func (p classPair) contentChanges() (changes []pageChange) {
	if !p.canCompareContent() || p.isFromLastCheck {
		return nil
	}
	for _, change := range p.contentDifferences() {
		fills := func(s *sharedPages) bool { return aggregate.Fills(s.contentChanges[change], s.readInBoth) }
		if p.inAnyPart(fills) && !p.isReportedAsFinding(change) {
			changes = append(changes, pageChange{kind: Content, content: &change})
		}
	}
	return changes
}

// isReportedAsFinding looks at the run in which the pages lack the trait.
func (p classPair) isReportedAsFinding(change ContentChange) bool {
	lacking := p.was
	if change.Lost {
		lacking = p.is
	}
	// One rule stands for all that is lost with a JSON-LD block.
	return slices.ContainsFunc(contentrules.MarkupRules, func(r *rules.Rule) bool {
		return r.Lacks == change.Trait && lacking.FindFinding(func(ref *pageclass.FindingRef) bool {
			found := builtin.Rules().Lookup(ref.Rule)
			return found == r || slices.Contains(r.Unless, found)
		}) != nil
	})
}
