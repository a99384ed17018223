//go:build bench && linux

package bench

import (
	"cmp"
	"strconv"
	"strings"
	"testing"
)

// BenchmarkScale audits a generated publisher at each size, with default rendering and probes. The sizes take turns.
func BenchmarkScale(b *testing.B) {
	type entry struct {
		contestant
		site    *site
		pages   int
		results []result
	}
	var entries []*entry
	for size := range strings.SplitSeq(*sizes, ",") {
		pages := must(strconv.Atoi(size))
		s := newSite(b, pages, newPublisher(pages))
		for _, c := range audits(s.origin, "--rate", "0") {
			entries = append(entries, &entry{contestant: c, site: s, pages: pages})
		}
	}
	for range *runs {
		for _, e := range entries {
			r := e.run(b, e.pages, e.site.served)
			if r.pages != e.pages {
				b.Errorf("%s has %d of %d pages", e.name, r.pages, e.pages)
			}
			e.results = append(e.results, r)
		}
	}
	t := newTable(b, resultColumns+"|CPU a page, × the first size's")
	first := map[string]float64{}
	for _, e := range entries {
		r := medians(e.results)
		first[e.name] = cmp.Or(first[e.name], r.cpuPerPage())
		t.row("%s|%s|%.2f", e.name, r.cells(), r.cpuPerPage()/first[e.name])
	}
}
