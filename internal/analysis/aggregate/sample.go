package aggregate

import (
	"cmp"
	"maps"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/base/sorted"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// samplePages is the size of the sample of a template, and of a section.
const samplePages = 5

// sampledBases lists the bases that only picked pages have.
var sampledBases = []pb.Basis{pb.Basis_BASIS_RENDER, pb.Basis_BASIS_PROBE}

func isSampled(basis pb.Basis) bool { return slices.Contains(sampledBases, basis) }

func samplingOf(settings *pb.Settings, basis pb.Basis) pb.Sampling {
	if basis == pb.Basis_BASIS_RENDER {
		return settings.Render
	}
	return settings.UaDiff
}

// A ranked is a page with its rank for sampling.
type ranked[P any] struct {
	rank uint64
	url  string
	page P
}

// rankedPage ranks a page by a hash of its path and query.
// The rank is unbiased, and is the same in every run and on a staging host.
func rankedPage[P any](u weburl.URL, page P) ranked[P] {
	return ranked[P]{xxh3.HashString(u.RequestURI()), u.String(), page}
}

// A sampleEntry has its page only if that has been picked, so that a site with many sections takes little memory.
type sampleEntry = ranked[*classifiedPage]

func entryOf(page *classifiedPage) sampleEntry {
	entry := rankedPage(page.url, page)
	if !slices.ContainsFunc(sampledBases, page.pickedFor) {
		entry.page = nil
	}
	return entry
}

// A bottomK keeps the entries with the lowest ranks, in order.
type bottomK[P any] []ranked[P]

func (b *bottomK[P]) offer(entry ranked[P], k int) {
	*b = sorted.InsertBounded(*b, entry, k, func(x, y ranked[P]) int {
		return cmp.Or(cmp.Compare(x.rank, y.rank), cmp.Compare(x.url, y.url))
	})
}

// A stratum counts the pages of a template or a section that can be sampled, and holds their sample.
type stratum struct {
	pages  int
	sample bottomK[*classifiedPage]
}

type strata map[part]*stratum

func (s strata) add(page *classifiedPage) {
	entry := entryOf(page)
	for _, p := range page.parts() {
		if s[p] == nil {
			s[p] = &stratum{}
		}
		s[p].pages += page.weight()
		s[p].sample.offer(entry, samplePages)
	}
}

// largestFirst returns the templates, and then the sections that are large enough to have an issue of their own.
func (s strata) largestFirst() (templates, sections []part) {
	parts := slices.SortedFunc(maps.Keys(s), func(a, b part) int {
		return cmp.Or(s[b].pages-s[a].pages, cmp.Compare(a.template, b.template), cmp.Compare(a.section, b.section))
	})
	for _, p := range parts {
		if p.section == "" {
			templates = append(templates, p)
		} else if s[p].pages >= TemplateMinPages && s[p].pages < s[p.whole()].pages {
			sections = append(sections, p)
		}
	}
	return templates, sections
}

// sample adds pages to those already chosen, up to budget in all.
//
// It takes one page of each page type, and then of each large template and section. If the budget cannot fill all
// their samples, it waits for the results of those pages, and first fills the samples in which they show a problem.
// The samples are interleaved, so that a user agent which is stopped early has still been tried across the site.
func (s strata) sample(registry *rules.Registry, basis pb.Basis, chosen []sampleEntry, budget int) []sampleEntry {
	templates, sections := s.largestFirst()
	named := slices.DeleteFunc(slices.Clone(templates), func(p part) bool { return !p.isPageType() })
	// The limits leave enough of the budget to fill some samples.
	firstRound := slices.Concat(
		templates[:min(len(templates), 1)],
		named,
		templates[:min(len(templates), budget/samplePages)],
		sections[:min(len(sections), budget/3)],
	)
	all := slices.Concat(templates, sections)
	if everything := s.fill(chosen, all, samplePages, budget+1); len(everything) <= budget {
		return everything
	}

	// A small budget goes to the largest template's whole sample, since fewer pages show nothing about a template.
	first := s.fill(chosen, firstRound, 1, max(len(chosen), budget-samplePages+1))
	var suspects []part
	for _, p := range firstRound {
		entry := s[p].sample[0]
		if !slices.ContainsFunc(first, func(e sampleEntry) bool { return e.url == entry.url }) {
			continue
		}
		if entry.page == nil || !entry.page.pickedFor(basis) {
			return first
		}
		if entry.page.hasProblemFrom(registry, basis) {
			suspects = append(suspects, p)
		}
	}
	return s.fill(first, slices.Concat(suspects, all), samplePages, budget)
}

// fill adds the first pages of one part's sample after another, until there are budget pages.
func (s strata) fill(chosen []sampleEntry, parts []part, pagesEach, budget int) []sampleEntry {
	rounds := make([][]sampleEntry, pagesEach)
	isChosen := map[string]bool{}
	for _, entry := range chosen {
		isChosen[entry.url] = true
	}
	for _, p := range parts {
		for i, entry := range s[p].sample[:min(len(s[p].sample), pagesEach)] {
			if len(isChosen) < budget && !isChosen[entry.url] {
				isChosen[entry.url] = true
				rounds[i] = append(rounds[i], entry)
			}
		}
	}
	return slices.Concat(chosen, slices.Concat(rounds...))
}
