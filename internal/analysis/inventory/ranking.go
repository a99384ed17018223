package inventory

import (
	"cmp"
	"container/heap"
	"slices"

	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// A rank orders candidates. The lower comes first.
type rank struct {
	tier int8
	time int64
	hash uint64
}

func (r rank) compare(other rank) int {
	if r.tier != other.tier {
		return int(r.tier - other.tier)
	}
	return cmp.Or(cmp.Compare(r.time, other.time), cmp.Compare(r.hash, other.hash))
}

// A candidate is a URL that a plan may take.
type candidate struct {
	rank
	url, referrer string
	source        pb.Source
	// isKnown is false for a URL that only a menu or a baseline names.
	isKnown      bool
	wasRequested bool
}

// A shortlist keeps the candidates with the lowest ranks. It is a heap with the highest rank on top.
type shortlist struct {
	size       int
	candidates []candidate
}

func (s *shortlist) offer(r rank, c candidate) {
	c.rank = r
	switch {
	case len(s.candidates) < s.size:
		heap.Push(s, c)
	case s.size > 0 && r.compare(s.candidates[0].rank) < 0:
		s.candidates[0] = c
		heap.Fix(s, 0)
	}
}

// sorted returns the candidates, the lowest rank first. The shortlist must not be offered more.
func (s *shortlist) sorted() []candidate {
	slices.SortFunc(s.candidates, func(a, b candidate) int { return cmp.Or(a.compare(b.rank), cmp.Compare(a.url, b.url)) })
	return s.candidates
}

func (s *shortlist) Len() int           { return len(s.candidates) }
func (s *shortlist) Less(i, j int) bool { return s.candidates[i].compare(s.candidates[j].rank) > 0 }
func (s *shortlist) Swap(i, j int) {
	s.candidates[i], s.candidates[j] = s.candidates[j], s.candidates[i]
}
func (s *shortlist) Push(c any) { s.candidates = append(s.candidates, c.(candidate)) }
func (s *shortlist) Pop() any   { panic("a shortlist replaces its top, and never pops it") }

// shortlists keeps a shortlist for each group, and counts the group's URLs.
type shortlists[K comparable] struct {
	size   int
	groups map[K]*group
	// Neighbours in the order of URLs are often in one group.
	lastKey K
	last    *group
}

type group struct {
	shortlist
	host string
	urls int
}

func newShortlists[K comparable](size int) *shortlists[K] {
	return &shortlists[K]{size: size, groups: map[K]*group{}}
}

func (s *shortlists[K]) offer(key K, host string, r rank, c candidate) {
	if s.last == nil || s.lastKey != key {
		s.lastKey, s.last = key, s.groups[key]
		if s.last == nil {
			s.last = &group{shortlist: shortlist{size: s.size}, host: host}
			s.groups[key] = s.last
		}
	}
	s.last.urls++
	s.last.offer(r, c)
}

// largestFirst returns each group's candidates. Hosts take turns, so that a small host is not left for last.
func (s *shortlists[K]) largestFirst() (lists [][]candidate) {
	var groups []*group
	for _, g := range s.groups {
		g.sorted()
		groups = append(groups, g)
	}
	slices.SortFunc(groups, func(a, b *group) int {
		return cmp.Or(b.urls-a.urls, cmp.Compare(a.candidates[0].url, b.candidates[0].url))
	})
	turn, turnsOfHost := map[*group]int{}, map[string]int{}
	for _, g := range groups {
		turn[g] = turnsOfHost[g.host]
		turnsOfHost[g.host]++
	}
	slices.SortStableFunc(groups, func(a, b *group) int { return turn[a] - turn[b] })
	for _, g := range groups {
		lists = append(lists, g.candidates)
	}
	return lists
}

// firstOfEach returns the first candidate of each list.
func firstOfEach(lists [][]candidate) (first []candidate) {
	for _, list := range lists {
		first = append(first, list[0])
	}
	return first
}
