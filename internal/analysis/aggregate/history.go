package aggregate

import (
	"slices"

	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/contentrules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/pagerules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/robotsrules"
	"github.com/crawlsight/crawlsight/internal/analysis/templates"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// hintsOf returns what a page shows about its kind and section. For a page that may be broken, it returns
// what the page showed before, so that a fault does not move it to another template.
func hintsOf(p *Page) templates.Hints {
	hints, before := templates.HintsOf(p.Facts), p.History
	if before == nil {
		return hints
	}
	earlier := templates.Hints{Kind: templates.Kind(before.Kind), Section: before.Section}
	if 2*p.Facts.GetWords() <= before.Words {
		return earlier.Or(hints)
	}
	return hints.Or(earlier)
}

func hasMarkupFault(results []rules.Result) bool {
	return slices.ContainsFunc(results, func(r rules.Result) bool { return isAnyOf(r.Rule, contentrules.MarkupRules...) })
}

// nextHistory returns what the site's next run is to know about a page.
func nextHistory(page *classifiedPage, results []rules.Result, search, ai *pb.PageScore) *pb.PageHistory {
	hints := hintsOf(page.Page)
	next := &pb.PageHistory{
		Kind:         string(hints.Kind),
		Section:      hints.Section,
		Words:        page.History.GetWords(),
		ProseWords:   page.History.GetProseWords(),
		Traits:       page.History.GetTraits(),
		Teasers:      page.History.GetTeasers(),
		InNavigation: page.inNavigation,
		Result:       page.History.GetResult(),
		Marks:        page.History.GetMarks(),
		Segments:     page.segments,
		LeadsTo:      page.leadsTo,
	}
	if page.kind != htmlPage {
		next.Kind, next.Section = page.History.GetKind(), page.History.GetSection()
		if page.placeholder != nil && !page.placeholder.Unmeasured && contentrules.IsPlainlyBroken(page.crawled) {
			next.PlaceholderRule, next.PlaceholderHash = page.placeholder.Rule, rules.ContentHash(page.Facts)
		}
		return next
	}

	// A fault is reported for as long as it lasts, so what it has taken is still expected.
	next.Traits = nil
	if hasMarkupFault(results) {
		next.Traits = page.crawled.Expected().GetTraits()
	}
	for _, trait := range page.crawled.Traits() {
		if !slices.Contains(next.Traits, string(trait)) {
			next.Traits = append(slices.Clip(next.Traits), string(trait))
		}
	}
	next.Words, next.ProseWords = page.Facts.Words, page.Facts.Body.GetProseWords()
	next.Teasers, next.Headline = page.Facts.Body.GetTeasers(), hashContent(page.Facts).headline()
	if !has(page.Candidates, pagerules.Noindex, robotsrules.BlocksGooglebot) {
		next.Search, next.Ai = search, ai
	}
	return next
}
