package linkgraph

import (
	"cmp"

	"github.com/crawlsight/crawlsight/internal/analysis/gsc"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
)

// This file works out a URL's importance: its share of the site by links, by impressions and by real crawlers' visits,
// added up. A site has only the first, until Search Console data or logs are loaded.

// A signal has the share of each URL, by its Hash.
type signal map[uint64]float32

// AddSignal takes how often each URL, by its Hash, was shown or visited. It must be called before AddKnown.
func (g *Graph) AddSignal(counts map[uint64]uint64) {
	var total float64
	for _, count := range counts {
		total += float64(count)
	}
	if total == 0 {
		return
	}
	shares := make(signal, len(counts))
	for hash, count := range counts {
		shares[hash] = float32(float64(count) / total)
	}
	g.signals = append(g.signals, shares)
}

// AddImpressions is AddSignal for a Search Console export, which may be nil.
func (g *Graph) AddImpressions(export *gsc.Export) {
	counts := map[uint64]uint64{}
	for url, impressions := range cmp.Or(export, &gsc.Export{}).Pages {
		counts[weburl.Hash(url)] = impressions
	}
	g.AddSignal(counts)
}

func (g *Graph) importanceOf(hash uint64, n node) (sum float64) {
	if n != none {
		sum = float64(g.pageRank[n])
	}
	for _, s := range g.signals {
		sum += float64(s[hash])
	}
	return sum
}

// ShareOf returns the share of the site that some URLs are, from the sum of their importance.
// Their number counts as much as each signal, because little is known of most URLs of a large site.
func (g *Graph) ShareOf(urls int, importance float64) float64 {
	return (float64(urls)/float64(max(1, g.coverage.known)) + importance) / float64(2+len(g.signals))
}
