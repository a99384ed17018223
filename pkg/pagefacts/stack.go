package pagefacts

import (
	"slices"

	"golang.org/x/net/html/atom"
)

// A stack holds the open elements. Every search takes constant time, since a page can ask for one with each tag.
type stack struct {
	open []element
	root element // is around the first open element

	// byNumber and byName hold the depth of the innermost open element of each name.
	byNumber [maxNames]depth
	byName   map[qualifiedName]depth
}

// A depth is an index into stack.open, plus one. Zero means no element.
type depth int32

type qualifiedName struct {
	name
	foreign bool
}

// ancestors holds the innermost elements of some kinds, among an element and those around it.
type ancestors struct {
	html depth
	// A search ends at these. A foreign element that hosts HTML is all three.
	scopeEdge, special, listItemEdge depth
	// namesake is the next element of the same name, further out.
	namesake depth
}

func (s *stack) emptied() stack { return stack{open: s.open[:0], byName: s.byName} }

func (s *stack) at(d depth) *element {
	if d <= 0 {
		return &s.root
	}
	return &s.open[d-1]
}

func (s *stack) depth() depth { return depth(len(s.open)) }

func (s *stack) current() *element { return s.at(s.depth()) }

// parent returns the element around the current one.
func (s *stack) parent() *element { return s.at(s.depth() - 1) }

func (s *stack) innermost(n name, foreign bool) depth {
	if n.number != 0 && !foreign {
		return s.byNumber[n.number]
	}
	return s.byName[qualifiedName{n, foreign}]
}

func (s *stack) setInnermost(el *element, d depth) {
	switch key := (qualifiedName{el.name, el.foreign}); {
	case el.number != 0 && !el.foreign:
		s.byNumber[el.number] = d
	case d == 0:
		delete(s.byName, key)
	default:
		s.byName[key] = d
	}
}

// link makes an element known to searches. All those around it must be, and none inside it.
func (s *stack) link(d depth) {
	el := s.at(d)
	el.ancestors = s.at(d - 1).ancestors
	el.ancestors.namesake = s.innermost(el.name, el.foreign)
	s.setInnermost(el, d)
	if !el.foreign {
		el.ancestors.html = d
	}
	endsAllSearches := el.traits&scopeEdge != 0 || el.foreign && el.hostsHTML()
	if !endsAllSearches && el.traits&special == 0 {
		return
	}
	el.ancestors.special = d
	if endsAllSearches {
		el.ancestors.scopeEdge = d
	}
	if el.atom != atom.Address && el.atom != atom.Div && el.atom != atom.P {
		el.ancestors.listItemEdge = d
	}
}

func (s *stack) unlink(el *element) { s.setInnermost(el, el.ancestors.namesake) }

func (s *stack) pop() {
	s.unlink(s.current())
	s.open = s.open[:len(s.open)-1]
}

// delete takes an element out, and leaves those inside it open.
func (s *stack) delete(d depth) {
	for inner := s.depth(); inner >= d; inner-- {
		s.unlink(s.at(inner))
	}
	s.open = slices.Delete(s.open, int(d)-1, int(d))
	for inner := d; inner <= s.depth(); inner++ {
		s.link(inner)
	}
}

// innermostOf returns the innermost HTML element that has one of some names.
func (s *stack) innermostOf(names []name) (d depth) {
	for _, n := range names {
		d = max(d, s.innermost(n, false))
	}
	return d
}

// find returns the innermost HTML element that has one of some names, unless it is further out than edge.
func (s *stack) find(edge depth, names ...name) depth {
	if d := s.innermostOf(names); d >= edge {
		return d
	}
	return 0
}

// scope returns the edge of most searches: the innermost element that is a scopeEdge or has one of some names.
func (s *stack) scope(names ...name) depth {
	return max(s.current().ancestors.scopeEdge, s.innermostOf(names))
}
