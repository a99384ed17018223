package query

import (
	"context"
	"slices"

	"github.com/crawlsight/crawlsight/internal/analysis/pageclass"
	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/base/sorted"
	"github.com/crawlsight/crawlsight/internal/store"
	"github.com/crawlsight/crawlsight/pkg/bots"
)

const sectionsPerPage = 10

// HeatMapQuery requests a run's heat map. Paging applies to the sections.
type HeatMapQuery struct {
	OfRun
	Search string `query:"q" maxLength:"500" doc:"A part of a section's name"`
	// The default is every crawler that is not legacy.
	Class string `query:"class" enum:"key,search,retrieval,user,training,other,legacy" doc:"key is search and retrieval"`
	// Only search and retrieval crawlers count towards "blocked".
	Sort string `query:"sort" enum:"pages,blocked" default:"pages" doc:"Largest sections first, or most blocked"`
	Paged
}

// A HeatMap is a table of crawlers by section. It leaves out excluded pages, redirects and errors.
type HeatMap struct {
	Run      report.Run     `json:"run"`
	Pages    int            `json:"pages"`
	Sections []Section      `json:"sections"`
	Total    int            `json:"total" doc:"How many sections match the query"`
	Crawlers []Crawler      `json:"crawlers"`
	Probing  report.Probing `json:"probing"`
	Paging
}

// A Section is an editorial section, such as /politics/.
type Section struct {
	Name  string `json:"name"`
	Pages int    `json:"pages"`
}

// A Crawler is a row: one cell for the whole site, and one for each of the sections.
type Crawler struct {
	Token string     `json:"token"`
	Class bots.Class `json:"class"`
	Site  Cell       `json:"site"`
	Cells []Cell     `json:"cells"`
}

// A Cell splits pages by what robots.txt says, and counts the pages that were probed with the crawler's user agent.
type Cell struct {
	Allowed int `json:"allowed"`
	Blocked int `json:"blocked"`
	Unknown int `json:"unknown"`
	Probed  int `json:"probed"`
	Walled  int `json:"walled"`
}

func (c *Cell) add(p *pageclass.Class, crawler string, pages int) {
	v := verdictOf(p, crawler)
	switch v.Access {
	case "allowed":
		c.Allowed += pages
	case "blocked":
		c.Blocked += pages
	default:
		c.Unknown += pages
	}
	if p.Saw(pageclass.As(crawler)) {
		c.Probed += pages
	}
	if v.Walled {
		c.Walled += pages
	}
}

// isKeyCrawler reports whether a crawler feeds search results or AI answers.
func isKeyCrawler(a report.Access) bool {
	return !a.Legacy && (a.Class == bots.Search || a.Class == bots.Retrieval)
}

func (q HeatMapQuery) matches(a report.Access) bool {
	switch q.Class {
	case "":
		return !a.Legacy
	case "key":
		return isKeyCrawler(a)
	case "legacy":
		return a.Legacy
	}
	return !a.Legacy && string(a.Class) == q.Class
}

// HeatMap returns a run's heat map.
func (r Reader) HeatMap(ctx context.Context, query HeatMapQuery) (*HeatMap, error) {
	run, err := r.loadRun(ctx, query.OfRun)
	if err != nil {
		return nil, err
	}
	counted := run.classes.Where(func(p *pageclass.Class) bool { return p.Counted })
	filter := store.Filter{RunID: run.Run.ID, Classes: counted}
	counts, err := r.Store.ClassCounts(ctx, filter)
	if err != nil {
		return nil, err
	}
	unfetched, err := r.unfetched(ctx, run, filter)
	if err != nil {
		return nil, err
	}
	for _, group := range unfetched {
		counts = append(counts, store.ClassCount{Section: group.Section, Class: group.After, Pages: group.Pages})
	}
	m := &HeatMap{Run: run.Run, Sections: []Section{}, Crawlers: []Crawler{}, Probing: run.Probing}
	m.chooseSections(run, counts, query)
	columns := map[string]int{} // from 1, so that 0 is a section that is not shown
	for i, s := range m.Sections {
		columns[s.Name] = i + 1
	}
	counts = slices.DeleteFunc(counts, func(t store.ClassCount) bool { return columns[t.Section] == 0 })
	for _, class := range bots.Classes {
		for _, a := range run.Access {
			if a.Class != class || !query.matches(a) {
				continue
			}
			row := Crawler{Token: a.Bot, Class: a.Class, Cells: make([]Cell, len(m.Sections))}
			for _, id := range counted {
				row.Site.add(&run.classes[id].Class, a.Bot, run.classes[id].Pages)
			}
			for _, t := range counts {
				row.Cells[columns[t.Section]-1].add(&run.classes[t.Class].Class, a.Bot, t.Pages)
			}
			m.Crawlers = append(m.Crawlers, row)
		}
	}
	return m, nil
}

// chooseSections sets the sections and the totals.
func (m *HeatMap) chooseSections(run scoredRun, counts []store.ClassCount, query HeatMapQuery) {
	var blockedByClass map[pageclass.ID]int
	if query.Sort == "blocked" {
		blockedByClass = blockedKeyCrawlers(run)
	}
	pages, blocks := map[string]int{}, map[string]int{}
	for _, count := range counts {
		m.Pages += count.Pages
		pages[count.Section] += count.Pages
		blocks[count.Section] += count.Pages * blockedByClass[count.Class]
	}
	m.Sections, m.Total, m.Paging = pageOfSections(pages, blocks, query.Search, query.Paged)
}

// pageOfSections returns some of the sections that match a search, and how many do. Those with most blocks
// on each page come first, and then the largest.
func pageOfSections(pages, blocks map[string]int, search string, paged Paged) ([]Section, int, Paging) {
	// The mean is rounded to a half, so that a few blocked pages do not put a small section before a large section.
	meanInHalves := func(section string) int { return (4*blocks[section]/pages[section] + 1) / 2 }
	all := slices.DeleteFunc(sorted.LargestFirst(pages), func(name string) bool { return !matchesSearch(search, name) })
	slices.SortStableFunc(all, func(a, b string) int { return meanInHalves(b) - meanInHalves(a) })
	names, paging := paginate(all, paged, sectionsPerPage)
	sections := []Section{}
	for _, name := range names {
		sections = append(sections, Section{name, pages[name]})
	}
	return sections, len(all), paging
}

// blockedKeyCrawlers counts, for each page class, the key crawlers that are disallowed or challenged.
func blockedKeyCrawlers(run scoredRun) map[pageclass.ID]int {
	blocked := map[pageclass.ID]int{}
	for _, crawler := range run.Access {
		if !isKeyCrawler(crawler) {
			continue
		}
		for id, class := range run.classes {
			if v := verdictOf(&class.Class, crawler.Bot); v.Access == "blocked" || v.Walled {
				blocked[id]++
			}
		}
	}
	return blocked
}
