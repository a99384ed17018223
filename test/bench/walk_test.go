//go:build bench && linux

package bench

import (
	"maps"
	"math"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/net/html"
)

// A walk is a folder's link graph, by code that shares nothing with the crawler's.
type walk struct {
	// targets holds each page's distinct links, to any site. written counts them with repeats.
	targets map[string]map[string]bool
	written int
	// depths has every URL of the site that a link leads to, but for images and downloads.
	depths map[string]int
}

func walkFolder(root, origin string) walk {
	w := walk{targets: map[string]map[string]bool{}, depths: map[string]int{origin + "/": 0}}
	for queue := []string{origin + "/"}; len(queue) > 0; queue = queue[1:] {
		page := queue[0]
		w.read(root, must(url.Parse(page)))
		for target := range w.targets[page] {
			_, isSeen := w.depths[target]
			isDownload := slices.Contains([]string{".svg", ".png", ".gif", ".zip", ".epub"}, path.Ext(target))
			if !isSeen && !isDownload && strings.HasPrefix(target, origin+"/") {
				w.depths[target], queue = w.depths[page]+1, append(queue, target)
			}
		}
	}
	return w
}

func (w *walk) read(root string, page *url.URL) {
	name := filepath.Join(root, page.Path)
	if strings.HasSuffix(page.Path, "/") {
		name = filepath.Join(name, "index.html")
	}
	content, err := os.ReadFile(name)
	if err != nil || path.Ext(name) != ".html" {
		return
	}
	targets := map[string]bool{}
	w.targets[page.String()] = targets
	linkAttribute := map[string]string{"a": "href", "area": "href", "frame": "src"}
	for n := range must(html.Parse(strings.NewReader(string(content)))).Descendants() {
		for _, a := range n.Attr {
			if n.Type != html.ElementNode || a.Key != linkAttribute[n.Data] {
				continue
			}
			w.written++
			href, _, _ := strings.Cut(strings.TrimSpace(a.Val), "#")
			if target, err := page.Parse(href); err == nil && href != "" && strings.HasPrefix(target.Scheme, "http") {
				targets[target.String()] = true
			}
		}
	}
}

// outlinks leaves out a page's links to itself.
func (w walk) outlinks(page string) (targets []string) {
	for target := range w.targets[page] {
		if _, isOnSite := w.depths[target]; isOnSite && target != page {
			targets = append(targets, target)
		}
	}
	return targets
}

// ranks is PageRank as the textbooks have it.
func (w walk) ranks() (inlinks map[string]int, rank map[string]float64) {
	inlinks, rank = map[string]int{}, map[string]float64{}
	outlinks, total := map[string][]string{}, float64(len(w.depths))
	for page := range w.depths {
		rank[page], outlinks[page] = 1/total, w.outlinks(page)
		for _, target := range outlinks[page] {
			inlinks[target]++
		}
	}
	for range 150 {
		next, dangling := map[string]float64{}, 0.0
		for page, targets := range outlinks {
			if targets == nil {
				dangling += rank[page]
			}
			for _, target := range targets {
				next[target] += rank[page] / float64(len(targets))
			}
		}
		for page := range rank {
			rank[page] = 0.15/total + 0.85*(next[page]+dangling/total)
		}
	}
	return inlinks, rank
}

// BenchmarkWalk compares the link graph of a folder behind nginx with a walk of its files, and measures its size.
func BenchmarkWalk(b *testing.B) {
	if *siteDir == "" {
		b.Skip("`make bench-walk` installs the sites")
	}
	startNginx(b, *siteDir)
	origin, data := "http://"+nginxAddress, audited{b.TempDir()}
	w := walkFolder(*siteDir, origin)
	data.audit(b, origin, "--max-pages", "0")
	first := data.linkBytes(b)
	links := w.compareLinks(b, data, origin)
	worst := w.compareRanks(b, data)
	data.audit(b, origin, "--max-pages", "0")
	rows, _ := data.query(b, "SELECT count() FROM link_rows")
	newTable(b, "Pages|Links as written|Rows of site_links|Worst PageRank error|Bytes|A link|A row|After a second night|"+
		"Its link rows").row("%d|%d|%d|%.1e|%d|%.1f|%.1f|%d|%s", len(w.targets), w.written, links, worst, first,
		float64(first)/float64(w.written), float64(first)/float64(links), data.linkBytes(b), rows[0])
}

// compareLinks returns the number of rows. Two ways to spell another site's URL may both be right, so it compares
// those only by their hosts.
func (w walk) compareLinks(b *testing.B, data audited, origin string) (rows int) {
	key := func(source, target string) string {
		if !strings.HasPrefix(target, origin+"/") {
			target = strings.ToLower(must(url.Parse(target)).Hostname())
		}
		return source + " to " + target
	}
	got, want := map[string]bool{}, map[string]bool{}
	lines, _ := data.query(b, "SELECT source, target FROM site_links WHERE kind = 'anchor'")
	for _, line := range lines {
		source, target, _ := strings.Cut(line, "\t")
		got[key(source, target)] = true
	}
	for source, targets := range w.targets {
		for target := range targets {
			want[key(source, target)] = true
		}
	}
	reportMissing := func(what string, all, others map[string]bool) {
		missing := slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(link string) bool { return others[link] })
		if len(missing) > 0 {
			b.Errorf("%s %d links, such as %q", what, len(missing), missing[:min(5, len(missing))])
		}
	}
	reportMissing("site_links lacks", want, got)
	reportMissing("the walk lacks", got, want)
	return len(lines)
}

// compareRanks returns the largest relative error of a PageRank.
func (w walk) compareRanks(b *testing.B, data audited) (worst float64) {
	inlinks, ranks := w.ranks()
	lines, _ := data.query(b, "SELECT url, inlinks, depth, pagerank FROM site_urls")
	if len(lines) != len(w.depths) {
		b.Errorf("site_urls has %d URLs, and the walk %d", len(lines), len(w.depths))
	}
	for _, line := range lines {
		row := strings.Split(line, "\t")
		if row[1] != strconv.Itoa(inlinks[row[0]]) || row[2] != strconv.Itoa(w.depths[row[0]]) {
			b.Fatalf("got %q, want %d inlinks at depth %d", row, inlinks[row[0]], w.depths[row[0]])
		}
		worst = max(worst, math.Abs(must(strconv.ParseFloat(row[3], 64))/ranks[row[0]]-1))
	}
	if worst > 1e-4 {
		b.Errorf("a PageRank is off by %.1e of itself", worst)
	}
	return worst
}
