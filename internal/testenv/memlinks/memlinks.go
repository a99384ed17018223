// Package memlinks holds a site's links in memory, in place of the store, for tests.
package memlinks

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/crawlsight/crawlsight/internal/analysis/linkgraph"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// A Source is a linkgraph.Source. Its lists may be in any order, and Blocks may have repeats.
type Source struct {
	All      []linkgraph.Reading
	Blocks   []*pb.LinkBlock
	IsOnSite func(weburl.URL) bool
}

// Readings implements linkgraph.Source.
func (s *Source) Readings(visit func(*linkgraph.Reading)) error {
	slices.SortFunc(s.All, func(a, b linkgraph.Reading) int {
		return cmp.Or(cmp.Compare(a.URL, b.URL), cmp.Compare(a.FoundIn, b.FoundIn))
	})
	for i := range s.All {
		visit(&s.All[i])
	}
	return nil
}

// BlockSizes implements linkgraph.Source.
func (s *Source) BlockSizes(visit func(block uint64, links int)) error {
	for _, block := range s.Blocks {
		visit(block.Id, strings.Count(block.Targets, "\n")+1)
	}
	return nil
}

// Targets implements linkgraph.Source.
func (s *Source) Targets(visit func(url string, blocks []uint64)) error {
	byTarget := map[string][]uint64{}
	for _, block := range s.Blocks {
		for target := range strings.SplitSeq(block.Targets, "\n") {
			if u, err := weburl.Parse(target); err == nil && s.IsOnSite(u) {
				byTarget[target] = append(byTarget[target], block.Id)
			}
		}
	}
	for _, target := range slices.Sorted(maps.Keys(byTarget)) {
		visit(target, byTarget[target])
	}
	return nil
}
