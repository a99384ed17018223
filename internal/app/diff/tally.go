package diff

import (
	"cmp"
	"slices"
	"sync"

	"github.com/crawlsight/crawlsight/internal/analysis/faults"
	"github.com/crawlsight/crawlsight/internal/analysis/pageclass"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/builtin"
	"github.com/crawlsight/crawlsight/internal/analysis/templates"
	"github.com/crawlsight/crawlsight/internal/base/sorted"
	"github.com/crawlsight/crawlsight/internal/store"
	"github.com/crawlsight/crawlsight/pkg/bots"
	"github.com/crawlsight/crawlsight/pkg/finding"
)

const (
	urlsPerChange  = 3
	partsPerChange = 3
)

// A tally adds page changes up to Changes, by key.
type tally map[string]*tallyEntry

// A tallyEntry is a Change while its pages are counted.
type tallyEntry struct {
	Change
	// classPairs holds the earlier and the later class of its pages, by which the store can list them.
	classPairs map[[2]pageclass.ID]bool
}

var scopeRank = map[finding.Scope]int{finding.Template: 1, finding.Site: 2}

// add counts a change on all the pages of a pair.
func (t tally) add(c pageChange, pair store.Pair) {
	key := c.key()
	entry := t[key]
	if entry == nil {
		entry = &tallyEntry{Change: newChange(c, key), classPairs: map[[2]pageclass.ID]bool{}}
		entry.byPart = map[part]int{}
		t[key] = entry
	}
	entry.Pages += pair.Pages
	entry.URLs = append(entry.URLs, pair.URLs...)
	slices.Sort(entry.URLs)
	entry.URLs = entry.URLs[:min(len(entry.URLs), urlsPerChange)]
	if pair.After != 0 {
		entry.classPairs[[2]pageclass.ID{pair.Before, pair.After}] = true
	}
	if pair.Template != "" {
		entry.byPart[part{templates.WithoutHost(pair.Template), pair.Section}] += pair.Pages
	}

	f := entry.Finding
	if f == nil {
		return
	}
	if c.ref.Severity > f.Severity || faults.Rank(c.ref.Status) > faults.Rank(f.Status) {
		f.Grade = c.ref.Grade
	}
	if scopeRank[c.ref.Scope] > scopeRank[f.Scope] {
		f.Scope = c.ref.Scope
	}
	f.Widened = f.Widened || c.widens
	f.SpreadInYear = f.SpreadInYear || c.spreadInYear
	f.OnStartPage = f.OnStartPage || c.onStartPage
	f.InNavigation = f.InNavigation || c.inNavigation
	if c.isNewURL {
		f.NewURLs += pair.Pages
	}
}

func newChange(c pageChange, key string) Change {
	if c.content != nil {
		return Change{Kind: c.kind, ID: string(c.content.Trait), Key: key, Title: c.content.title(), Content: c.content}
	}
	ref := c.ref
	if ref == nil {
		title := c.crawler + " " + string(c.kind) + " access"
		return Change{Kind: c.kind, ID: c.crawler, Key: key, Title: title, Access: &c.access}
	}
	title := ref.Rule
	if rule := builtin.Rules().Lookup(ref.Rule); rule != nil {
		title = rule.Title
	}
	return Change{Kind: c.kind, ID: ref.Rule, Key: key, Title: title, Finding: &FindingChange{
		Cause:    ref.Cause,
		Grade:    ref.Grade,
		Scope:    ref.Scope,
		Subject:  c.subject,
		Intended: ref.Intended,
		ByRobots: ref.ByRobots,
		Agent:    ref.Agent,
		Sampled:  ref.Check.IsSampled(),
	}}
}

func (t tally) changes() (changes []Change) {
	for _, entry := range t {
		entry.Templates = largestParts(entry.byPart, func(p part) string { return p.template })
		entry.Sections = largestParts(entry.byPart, func(p part) string { return p.section })
		changes = append(changes, entry.Change)
	}
	return changes
}

// largestParts returns the few templates, or sections, that have the most pages.
func largestParts(byPart map[part]int, nameOf func(part) string) []string {
	pages := map[string]int{}
	for p, count := range byPart {
		pages[nameOf(p)] += count
	}
	largestFirst := sorted.LargestFirst(pages)
	return largestFirst[:min(len(largestFirst), partsPerChange)]
}

// tableOrder gives the position of each rule and each crawler in its table.
var tableOrder = sync.OnceValue(func() map[string]int {
	order := map[string]int{}
	for i, rule := range builtin.Rules().All() {
		order[rule.ID] = i
	}
	for i, bot := range bots.Builtin().Bots {
		order[bot.Token] = i
	}
	return order
})

func worstFirst(a, b Change) int {
	// New and Returned share a position.
	kindOrder := func(c Change) int { return max(1, slices.Index(Kinds, c.Kind)) }
	weight := func(c Change) int {
		switch {
		case c.Finding != nil && !c.Finding.Intended:
			return 10*faults.Rank(c.Finding.Status) + c.Finding.Severity
		case c.Access != nil:
			return -slices.Index(bots.Classes, c.Access.Class)
		}
		return 0
	}
	return cmp.Or(
		kindOrder(a)-kindOrder(b),
		weight(b)-weight(a),
		b.Pages-a.Pages,
		tableOrder()[a.ID]-tableOrder()[b.ID],
		cmp.Compare(a.ID, b.ID),
		cmp.Compare(a.Key, b.Key),
	)
}
