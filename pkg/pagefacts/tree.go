package pagefacts

import (
	"bytes"
	"slices"

	"golang.org/x/net/html/atom"
)

// element is an open element.
type element struct {
	name
	region
	ancestors     ancestors
	traits        trait // none for a foreign element
	foreign       bool  // in svg or math
	inParagraph   bool  // a block that starts here ends a p
	jsonLD        bool
	json          bool
	license       bool
	runs          bool // an inline script
	firstTitle    bool
	opensBanner   bool
	named         clutter // what its own class or id says
	articleBody   bool    // by its itemprop
	namedAsBody   bool    // by its class or id
	holdsProperty bool    // the microdata value in progress is this element's text
	awaitsEndTag  bool    // it is boilerplate around an H1
	firstBlock    int32   // the index of the first block that starts inside it
	h1            bool    // the heading in progress is this element's
	outlined      bool    // the outline's heading in progress is this element's
	watch         uint32  // the watch's number, if the element is a control that is checked at its end tag
}

// hostsHTML reports whether tags inside the element are HTML.
func (el *element) hostsHTML() bool {
	if !el.foreign {
		return true
	}
	switch el.atom {
	case atom.Foreignobject, atom.Desc, atom.Title, atom.Mi, atom.Mo, atom.Mn, atom.Ms, atom.Mtext:
		return true
	default:
		return false
	}
}

// tree keeps the stack of open elements by the HTML standard's rules for implied and
// stray tags. It never rearranges earlier content. Unlike a browser, it leaves stray text inside
// a table, and does not reopen a <b> that a block has closed.
type tree struct {
	stack
	maxDepth  int
	flattened int // elements closed early for depth, whose end tags are still to come
	inBody    bool
	closed    func(*element)
	removed   func(*element) // called for an element that ends while its children stay open
	awaited   int            // the elements for which awaitsEndTag was set, and whose own end tag has not come
}

// The names that the standard's rules search for.
var (
	nameButton   = nameOf([]byte("button"))
	nameForm     = nameOf([]byte("form"))
	nameP        = nameOf([]byte("p"))
	nameTbody    = nameOf([]byte("tbody"))
	nameTemplate = nameOf([]byte("template"))
	nameTr       = nameOf([]byte("tr"))

	headings      = namesOf("h1", "h2", "h3", "h4", "h5", "h6")
	lists         = namesOf("ul", "ol")
	tableEdges    = namesOf("table", "template")
	tableOrCell   = namesOf("table", "td", "th", "caption")
	parentsOfCell = namesOf("table", "tbody", "thead", "tfoot", "tr")
	parentsOfRow  = parentsOfCell[:4]
	parentsOfRest = parentsOfCell[:1]
)

// push opens an element in its parent's region.
func (t *tree) push(n name, foreign bool) *element {
	t.open = append(t.open, element{})
	el, parent := t.current(), t.parent()
	el.name = n
	el.region = parent.region
	el.foreign = foreign
	if foreign {
		el.inParagraph = parent.inParagraph && !el.hostsHTML()
	} else {
		el.traits = n.inHTML
		boundsParagraph := el.traits&scopeEdge != 0 || n.atom == atom.Button
		el.inParagraph = n.atom == atom.P || parent.inParagraph && !boundsParagraph
	}
	t.link(t.depth())
	return el
}

// closeFrom closes an element and all inside it. A depth of 0 closes nothing.
func (t *tree) closeFrom(d depth) {
	for d > 0 && t.depth() >= d {
		t.closeCurrent()
	}
}

func (t *tree) closeCurrent() {
	t.closed(t.current())
	t.pop()
}

func (t *tree) remove(d depth) {
	t.removed(t.at(d))
	t.delete(d)
}

func (t *tree) findInTable(names ...name) depth { return t.find(t.innermostOf(tableEdges), names...) }

func (t *tree) sawText(text []byte) {
	t.inBody = t.inBody || len(bytes.Trim(text, " \t\n\f\r")) > 0
}

// start closes the elements that a start tag implicitly ends, and opens the tag's element.
// It returns nil for a tag that browsers ignore here.
func (t *tree) start(n name) *element {
	if n.inHTML&leavesSVG != 0 {
		t.leaveForeign()
	}
	inForeign := !t.current().hostsHTML()
	if !inForeign && !t.closeImplied(n) {
		return nil
	}
	if len(t.open) >= t.maxDepth {
		t.flattened += len(t.open) - t.maxDepth + 1
		t.closeFrom(depth(t.maxDepth))
	}
	return t.push(n, inForeign || n.atom == atom.Svg || n.atom == atom.Math)
}

func (t *tree) leaveForeign() {
	for !t.current().hostsHTML() {
		t.closeCurrent()
	}
}

func (t *tree) closeImplied(n name) bool {
	if n.atom == atom.Html || n.atom == atom.Head {
		return false
	}
	if n.inHTML&headOnly == 0 && !t.current().inert {
		t.inBody = true
	}
	switch n.atom {
	case atom.Body:
		return false
	case atom.Form:
		if t.find(t.innermost(nameTemplate, false), n) > 0 {
			return false
		}
	case atom.Li:
		t.closeListItem(atom.Li)
	case atom.Dd, atom.Dt:
		t.closeListItem(atom.Dd, atom.Dt)
	case atom.Button, atom.Select:
		t.closeFrom(t.find(t.scope(), n))
	case atom.A:
		t.endFormatting(n)
	case atom.Table:
		if d := t.findInTable(tableOrCell...); t.at(d).atom == atom.Table {
			t.closeFrom(d)
		}
	}
	if n.inHTML&tablePart != 0 {
		return t.enterTablePart(n.atom)
	}
	if n.inHTML&closesP != 0 && t.current().inParagraph {
		t.closeFrom(t.find(t.scope(nameButton), nameP))
	}
	if n.inHTML&t.current().traits&heading != 0 {
		t.closeCurrent()
	}
	return true
}

func (t *tree) closeListItem(items ...atom.Atom) {
	if edge := t.current().ancestors.listItemEdge; slices.Contains(items, t.at(edge).atom) {
		t.closeFrom(edge)
	}
}

// enterTablePart closes everything inside the part's parent, and opens the parents that were left out.
func (t *tree) enterTablePart(part atom.Atom) bool {
	isCell := part == atom.Td || part == atom.Th
	parents := parentsOfRest
	if isCell {
		parents = parentsOfCell
	} else if part == atom.Tr {
		parents = parentsOfRow
	}
	parent := t.findInTable(parents...)
	if parent == 0 {
		return false
	}
	t.closeFrom(parent + 1)
	if len(parents) > 1 && t.current().atom == atom.Table {
		t.push(nameTbody, false)
	}
	if isCell && t.current().atom != atom.Tr {
		t.push(nameTr, false)
	}
	return true
}

// end handles an end tag.
func (t *tree) end(n name) {
	if t.flattened > 0 && (len(t.open) < t.maxDepth || t.current().name != n) {
		t.flattened--
		return
	}
	if t.awaited > 0 {
		t.noteEndTag(n)
	}
	if t.current().name == n {
		t.closeCurrent()
		return
	}
	if t.current().foreign {
		if d := t.innermost(n, true); d > t.current().ancestors.html {
			t.closeFrom(d)
			return
		}
	}
	switch of := n.inHTML; {
	case n.atom == atom.P || n.atom == atom.Br:
		t.endParagraph(n)
	case n.atom == atom.Li:
		t.closeFrom(t.find(t.scope(lists...), n))
	case n.atom == atom.Template:
		t.closeFrom(t.innermost(n, false))
	case n.atom == atom.Table || of&tablePart != 0:
		t.closeFrom(t.findInTable(n))
	case n.atom == atom.Form:
		t.endForm()
	case of&heading != 0:
		t.closeFrom(t.find(t.scope(), headings...))
	case of&formatting != 0:
		t.endFormatting(n)
	case of&(special|block) != 0:
		t.closeFrom(t.find(t.scope(), n))
	default:
		t.closeFrom(t.find(t.current().ancestors.special, n))
	}
}

// endParagraph handles </p> and </br>, which make an empty element when there is none to close.
func (t *tree) endParagraph(n name) {
	t.leaveForeign()
	d := t.find(t.scope(nameButton), n)
	if d == 0 && t.inBody {
		t.push(n, false)
		d = t.depth()
	}
	t.closeFrom(d)
}

// endForm removes the form alone: elements that it left open stay open.
func (t *tree) endForm() {
	d := t.find(t.scope(), nameForm)
	if d == 0 {
		return
	}
	for slices.Contains([]atom.Atom{atom.P, atom.Li, atom.Dd, atom.Dt}, t.current().atom) {
		t.closeCurrent()
	}
	if d == t.depth() {
		t.closeCurrent()
	} else {
		t.remove(d)
	}
}

// endFormatting closes an element such as b or a. Blocks opened inside it stay open.
func (t *tree) endFormatting(n name) {
	d := t.find(t.scope(), n)
	if d == 0 {
		return
	}
	innermostBlock := t.current().ancestors.special
	if innermostBlock < d {
		t.closeFrom(d)
		return
	}
	t.closeFrom(innermostBlock + 1)
	t.remove(d)
}
