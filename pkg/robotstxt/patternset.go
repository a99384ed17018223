package robotstxt

import (
	"maps"
	"slices"
)

// Patterns returns the distinct patterns of all the file's Allow and Disallow lines, escaped and sorted.
// Two paths that match the same ones have the same verdict for every crawler.
func (f *File) Patterns() []string {
	patterns := map[string]bool{}
	seen := map[*group]bool{}
	for _, groups := range f.byToken {
		for _, g := range groups {
			if seen[g] {
				continue
			}
			seen[g] = true
			for _, r := range g.rules {
				patterns[r.Pattern] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(patterns))
}

// A PatternSet finds all the patterns that match a path. It is safe for concurrent use.
type PatternSet struct{ group Group }

// NewPatternSet takes patterns that are already escaped.
func NewPatternSet(patterns []string) *PatternSet {
	s := &PatternSet{}
	for i, pattern := range patterns {
		s.group.rules = append(s.group.rules, rule{Pattern: pattern, Line: i})
	}
	return s
}

// AppendMatches appends the position of each pattern that matches an escaped path, in order.
func (s *PatternSet) AppendMatches(positions []int, path string) []int {
	start := len(positions)
	s.group.first(path, func(r rule) bool {
		if Match(r.Pattern, path) {
			positions = append(positions, r.Line)
		}
		return false
	})
	// The index offers a rule once for each time that the path has its trigram.
	slices.Sort(positions[start:])
	return positions[:start+len(slices.Compact(positions[start:]))]
}
