//go:build bench && linux

package bench

import (
	"cmp"
	"strconv"
	"strings"
	"testing"
)

// BenchmarkScale audits a generated publisher once at each size, with default rendering and probes.
func BenchmarkScale(b *testing.B) {
	t := newTable(b, resultColumns+"|CPU a page, × the first size's")
	first := map[string]float64{}
	for size := range strings.SplitSeq(*sizes, ",") {
		pages := must(strconv.Atoi(size))
		s := newSite(b, pages, newPublisher(pages))
		for _, c := range audits(s.origin, "--rate", "0") {
			r := c.run(b, pages, s.served)
			if r.pages != pages {
				b.Errorf("%s has %d of %d pages", c.name, r.pages, pages)
			}
			first[c.name] = cmp.Or(first[c.name], r.cpuPerPage())
			t.row("%s|%s|%.2f", c.name, r.cells(), r.cpuPerPage()/first[c.name])
		}
	}
}
