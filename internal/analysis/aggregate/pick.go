package aggregate

import (
	"cmp"
	"maps"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/pagerules"
	"github.com/crawlsight/crawlsight/internal/analysis/templates"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// Besides the samples, app shells are rendered for the links that only their scripts may show.
const (
	// maxShells is divided among the URL patterns that have app shells. Each gets at least minShellsPerPattern.
	maxShells           = 50
	minShellsPerPattern = 10
	// rendersPerDiscovery is how many more renders a pattern gets for each render that found a new page.
	rendersPerDiscovery = 3
)

// A Purpose is what pages are picked for.
type Purpose int

// The purposes.
const (
	// ForLinks picks the start page, and the pages that may link to other pages only through scripts.
	ForLinks Purpose = iota
	// ForRendering picks those pages and the samples of the templates and sections.
	ForRendering
	// ForProbing picks the start page and the samples of the templates and sections.
	ForProbing
)

// CandidatesPerCell is how many pages of one SampleCell that are not picked yet Pick needs to see.
const CandidatesPerCell = 16

// SampleCell returns a hash that is equal for pages that are alike to Pick, and the page's rank for sampling.
// A sample has the lowest ranks, so a large run is sampled from the first few of each cell.
// The cell is 0 for a page that Pick must always see.
func SampleCell(eligibility *pb.StageResult) (cell, rank uint64) {
	p := fetchedPage(eligibility, rules.SitemapMatch{})
	u, err := weburl.Parse(p.URL)
	if err != nil || u.IsHome() || p.Discovered.GetSource() == pb.Source_SOURCE_START || p.revealedBy() != "" {
		return 0, 0
	}
	hints := templates.HintsOf(p.Facts)
	for _, flag := range []bool{p.IsHTML(), p.mayNeedScripts, has(p.Candidates, pagerules.Noindex)} {
		if cell <<= 1; flag {
			cell++
		}
	}
	for _, field := range []string{p.Pattern, u.Section(""), string(hints.Kind), hints.Section} {
		cell = xxh3.HashStringSeed(field, cell)
	}
	return cell, rankedPage(u, p).rank
}

// Pick calls pick for each URL that should be rendered or probed, and has not been yet.
// It uses only the evidence, so any replica can call it again whenever the evidence has grown.
func Pick(registry *rules.Registry, evidence Evidence, purpose Purpose, pick func(url string) error) error {
	start, err := weburl.Parse(evidence.Settings.StartUrl)
	if err != nil {
		return err
	}
	basis := pb.Basis_BASIS_RENDER
	budget := evidence.Settings.Limits.RenderSample
	if purpose == ForProbing {
		basis = pb.Basis_BASIS_PROBE
		budget = evidence.Settings.Limits.ProbeSample
	}
	pickIfNew := func(entry sampleEntry) error {
		if entry.page != nil && entry.page.pickedFor(basis) {
			return nil
		}
		return pick(entry.url)
	}
	pages, err := newPageClassifier(registry, evidence, start)
	if err != nil {
		return err
	}
	if purpose != ForLinks {
		if err := pages.readOverview(); err != nil {
			return err
		}
	}
	// The sample goes first even if every page is picked, because a user agent may be stopped at any page.
	sample, err := chooseSample(pages, purpose, basis, int(budget))
	if err != nil {
		return err
	}
	for _, entry := range sample {
		if err := pickIfNew(entry); err != nil {
			return err
		}
	}
	if samplingOf(evidence.Settings, basis) != pb.Sampling_SAMPLING_ALL {
		return nil
	}
	return pages.each(func(page *classifiedPage) error {
		if !page.canSample {
			return nil
		}
		return pickIfNew(entryOf(page))
	})
}

func chooseSample(
	pages *pageClassifier, purpose Purpose, basis pb.Basis, budget int,
) (chosen []sampleEntry, err error) {
	samples := strata{}
	jsLinks := jsLinksByPattern{}
	err = pages.each(func(page *classifiedPage) error {
		jsLinks.addDiscovery(page)
		if page.canSample {
			samples.add(page)
			jsLinks.add(page)
			if page.url == pages.start {
				chosen = append(chosen, entryOf(page))
			}
		}
		return nil
	})
	if purpose != ForLinks {
		chosen = samples.sample(pages.registry, basis, chosen, budget)
	}
	if purpose != ForProbing {
		chosen = append(chosen, jsLinks.nextRenders(budget)...)
	}
	return chosen, err
}

// jsLinkStats counts the signs that the pages of a URL pattern have links which only their scripts show.
type jsLinkStats struct {
	pages, shells, renderedShells, rendered int
	// discoverers holds the rendered pages that have added a new page to the crawl.
	discoverers map[string]bool
	// nextShells and nextOthers hold the next pages to render.
	nextShells, nextOthers bottomK[*classifiedPage]
}

type jsLinksByPattern map[string]*jsLinkStats

func (j jsLinksByPattern) of(pattern string) *jsLinkStats {
	if j[pattern] == nil {
		j[pattern] = &jsLinkStats{discoverers: map[string]bool{}}
	}
	return j[pattern]
}

// addDiscovery credits the render that found a page. It ignores a listed page, which the crawl would reach anyway.
func (j jsLinksByPattern) addDiscovery(page *classifiedPage) {
	referrer := page.revealedBy()
	if referrer == "" || page.Listed {
		return
	}
	if u, err := weburl.Parse(referrer); err == nil {
		j.of(u.Template()).discoverers[referrer] = true
	}
}

func (j jsLinksByPattern) add(page *classifiedPage) {
	stats := j.of(page.Pattern)
	stats.pages += page.weight()
	if page.mayNeedScripts {
		stats.shells += page.weight()
	}
	switch {
	case page.pickedFor(pb.Basis_BASIS_RENDER):
		stats.rendered++
		if page.mayNeedScripts {
			stats.renderedShells++
		}
	case page.mayNeedScripts:
		stats.nextShells.offer(entryOf(page), maxShells)
	default:
		stats.nextOthers.offer(entryOf(page), minShellsPerPattern)
	}
}

// nextRenders gives each pattern its share of app shells while the budget lasts. It adds more pages for as long as
// renders keep finding new pages. So every route of a single-page app is found without rendering every page.
func (j jsLinksByPattern) nextRenders(budget int) (chosen []sampleEntry) {
	patternsWithShells := 0
	for _, stats := range j {
		if stats.shells > 0 {
			patternsWithShells++
		}
	}
	maxShare := max(minShellsPerPattern, maxShells/max(1, patternsWithShells))
	largestFirst := func(a, b string) int { return cmp.Or(j[b].pages-j[a].pages, cmp.Compare(a, b)) }
	for _, name := range slices.SortedFunc(maps.Keys(j), largestFirst) {
		stats := j[name]
		share := min(budget, stats.shells, maxShare)
		budget -= share
		earned := share + rendersPerDiscovery*len(stats.discoverers)
		remaining := max(0, share-stats.renderedShells, earned-stats.rendered)
		next := slices.Concat(stats.nextShells, stats.nextOthers)
		chosen = append(chosen, next[:min(remaining, len(next))]...)
	}
	return chosen
}
