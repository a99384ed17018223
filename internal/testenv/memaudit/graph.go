package memaudit

import (
	"maps"
	"slices"

	"github.com/crawlsight/crawlsight/internal/analysis/aggregate"
	"github.com/crawlsight/crawlsight/internal/analysis/inventory"
	"github.com/crawlsight/crawlsight/internal/analysis/linkgraph"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/model/urlscope"
	"github.com/crawlsight/crawlsight/internal/testenv/memlinks"
)

// graph returns the graph of this run's links alone.
func (q *queue) graph(evidence aggregate.Evidence) (*linkgraph.Graph, error) {
	source := &memlinks.Source{Blocks: q.blocks, IsOnSite: urlscope.New(evidence.Settings).HasHost}
	listed := map[string]bool{}
	for _, result := range q.results {
		if reading, isMeasured := linkgraph.ReadingOf(result); isMeasured {
			source.All = append(source.All, reading)
		}
	}
	for _, found := range q.urls {
		listed[found.Url] = false
	}
	for _, entry := range q.entries {
		if u := weburl.FromString(entry.Url); source.IsOnSite(u) {
			listed[entry.Url] = true
		}
		if entry.LinkBlocks != nil {
			source.All = append(source.All, linkgraph.Reading{URL: entry.Url, FoundIn: entry.Sitemap, Blocks: entry.LinkBlocks})
		}
	}
	graph, err := linkgraph.Load(source, linkgraph.Options{Settings: evidence.Settings, Robots: evidence.Robots()})
	if err != nil {
		return nil, err
	}
	graph.AddImpressions(evidence.Impressions)
	for _, url := range slices.Sorted(maps.Keys(listed)) {
		graph.AddKnown(&inventory.Entry{URL: url, Listed: listed[url], Source: inventory.Source{Key: weburl.Hash(url)}})
	}
	return graph, graph.Finish()
}
