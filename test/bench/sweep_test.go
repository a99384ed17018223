//go:build bench && linux

package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// BenchmarkSweep sweeps 150 small sites on two nights. The second night also compares each with the first.
func BenchmarkSweep(b *testing.B) {
	const sites, pages = 150, 20
	config := "rate: 0\nrender: off\nua_diff: off\nsites:\n"
	all := make([]*site, sites)
	for i := range all {
		all[i] = newSite(b, pages, newPublisher(pages))
		config += fmt.Sprintf("  - %s/\n", all[i].origin)
	}
	file := filepath.Join(b.TempDir(), "sites.yaml")
	check(os.WriteFile(file, []byte(config), 0o600))

	var nights [2]map[string][]result
	for night := range nights {
		nights[night] = map[string][]result{}
	}
	for range *runs {
		for _, binary := range crawlsights() {
			dir := b.TempDir()
			for _, results := range nights {
				var r result
				_, r.Usage = measure(b, dir, 0, binary, "sweep", file)
				for _, s := range all {
					r.pages += s.served()
				}
				if r.pages != sites*pages {
					b.Errorf("%s fetched %d of %d pages", binary, r.pages, sites*pages)
				}
				results[binary] = append(results[binary], r)
			}
		}
	}
	t := newTable(b, "Binary|Night|CPU s a site|Of that, database|Wall s|Peak RSS MiB")
	for i, binary := range crawlsights() {
		for night, results := range nights {
			r := medians(results[binary])
			t.row("%d|%d|%.3f|%.3f|%.0f|%d",
				i+1, night+1, r.CPU.Seconds()/sites, r.ChildCPU.Seconds()/sites, r.Wall.Seconds(), r.Peak)
		}
	}
}
