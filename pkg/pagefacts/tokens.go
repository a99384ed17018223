package pagefacts

import (
	"golang.org/x/net/html/atom"

	"github.com/crawlsight/crawlsight/pkg/pagefacts/internal/markup"
)

// run hands each token to the collectors.
func (e *extractor) run() {
	for {
		switch e.tokens.Next(e.tree.current().foreign) {
		case markup.StartTag:
			e.startTag()
		case markup.EndTag:
			e.tree.end(e.names.get(e.tokens.Name()))
		case markup.Text:
			if raw := e.tokens.Raw(); !e.isIndentation(raw) {
				e.text(raw)
			}
		case markup.End:
			e.tree.closeFrom(1)
			return
		}
	}
}

func (e *extractor) startTag() {
	var t tag // a composite literal would be built and then copied, which is measurably slower
	t.name = e.names.get(e.tokens.Name())
	t.Attributes = &e.tokens.Attributes
	t.raw = e.tokens.Raw()
	if t.Has(attrRole) {
		t.role = e.roles.get(t.Value(attrRole), firstRole)
	}
	if t.Has(attrClass) && t.inHTML&void == 0 && t.atom != atom.Svg { // hints are about text
		t.class = e.classes.get(t.Value(attrClass), hintsOf)
	}
	if t.Has(attrID) && t.isWrapper() {
		t.class |= hintsOf(t.Value(attrID)) &^ hintScreenReaders
	}
	if t.atom == atom.Html && !e.tree.current().inert && !e.tree.current().foreign {
		e.metadata.root(&t, e.xml)
	}
	el := e.tree.start(t.name)
	if el == nil {
		e.ignoredTag(&t)
		return
	}
	parent := &e.tree.parent().region
	if t.atom == atom.Noscript && e.reads.noscript && e.tree.inBody {
		t.inHTML &^= invisible
		el.fallback = true
		e.tokens.NextIsMarkup()
	}
	el.descend(&t)
	if el.boilerplate {
		e.escapeBoilerplate(el, &t)
	}
	el.opensBanner = el.banner && !parent.banner
	if t.atom == atom.Script {
		el.readScriptType(&t)
	}
	if !el.inert {
		e.enter(el, &t, parent)
	}

	selfClosing := e.tokens.SelfClosing()
	if el.foreign || e.xml && selfClosing {
		e.tokens.NextIsMarkup()
	}
	if el.traits&void != 0 || selfClosing && (el.foreign || e.xml) {
		e.tree.closeCurrent()
	}
}

// ignoredTag handles a tag that opens no element. An item on html or body is around the whole page.
func (e *extractor) ignoredTag(t *tag) {
	if t.Has(attrItemScope) && (t.atom == atom.Html || t.atom == atom.Body) && len(e.tree.open) == 0 {
		e.microdata.enter(&e.tree.root, t)
	}
}

func (el *element) readScriptType(t *tag) {
	typ := t.Value(attrType)
	el.jsonLD = isJSONLD(typ)
	el.json = keyword(typ) == "application/json"
	el.license = isRSL(typ)
	el.runs = t.Value(attrSrc) == nil && isScript(typ)
}

func (e *extractor) enter(el *element, t *tag, parent *region) {
	// A refresh or a directive in a noscript element is not meant for search engines, which run scripts.
	if !el.foreign && (!el.fallback || t.inHTML&headOnly == 0) {
		e.metadata.element(t, &el.region, e.tree.inBody)
		el.firstTitle = t.atom == atom.Title && e.metadata.claimTitle()
	}
	if t.atom == atom.Article && !el.boilerplate {
		e.articles++
		el.articleNumber = e.articles
	}
	if t.class != 0 || t.atom == atom.Form {
		el.named, el.namedAsBody = t.clutter(), t.class&hintBody != 0
	}
	if t.HasAny(microdataAttributes) {
		e.microdata.enter(el, t)
	}
	if el.breadcrumb {
		e.metadata.sections.enter(t)
	}
	if el.traits&block != 0 && !el.invisible {
		e.afterBoundary, e.metadata.links.needsSpace = true, true
	}
	e.prose.enter(el)
	if mayBeEmbed(t) {
		e.embeds.enter(el, e.tree.parent(), t)
	}
	e.volume.boundary(el)
	e.outline.enter(el)
	e.controls.enter(el, t, parent)
	e.instructions.enter(el, t, &e.labels)
}

// remove is the part of leave that also applies to an element that ends while its children stay open.
func (e *extractor) remove(el *element) {
	e.controls.leave(el)
	if el.atom == atom.A || el.atom == atom.Area || el.atom == atom.Frame {
		e.metadata.links.leaveAnchor()
	}
	if el.holdsProperty {
		e.microdata.leave()
	}
}

func (e *extractor) leave(el *element) {
	e.remove(el)
	if (el.named != noClutter || el.articleBody) && el.traits&block == 0 {
		e.prose.closeGroup(el)
	}
	if el.traits&block == 0 && el.atom != atom.Br && !el.opensBanner {
		return // an inline element does not interrupt the text
	}
	if el.traits&block != 0 && !el.invisible {
		e.afterBoundary = true
	}
	e.metadata.links.needsSpace = true
	e.prose.leave(el, e.metadata.facts.Title)
	e.volume.boundary(el)
	e.outline.leave(el)
	e.instructions.boundary(el)
}

// isIndentation reports whether a text is white space after a block's tag. Much of a page is, and it changes nothing.
func (e *extractor) isIndentation(raw []byte) bool {
	if !e.afterBoundary || indentOf(raw) < len(raw) {
		return false
	}
	el := e.tree.current()
	return !el.invisible && !el.breadcrumb && e.microdata.open == ""
}

func (e *extractor) text(raw []byte) {
	el := e.tree.current()
	if !el.invisible {
		e.visibleText(el)
		return
	}
	if el.atom == atom.Script || el.atom == atom.Style {
		e.volume.code += len(raw)
	}
	switch {
	case el.inert:
	case el.firstTitle:
		e.metadata.title(e.tokens.Text())
	case el.jsonLD && !el.foreign:
		e.metadata.jsonLD(e.tokens.Text())
	case el.license && !el.foreign:
		e.metadata.inlineLicense(e.tokens.Text())
	case el.atom == atom.Script && (el.json || isFlightData(raw)):
		e.data = append(e.data, raw)
	case el.runs:
		e.metadata.inlineScript(raw)
	case el.foreign:
		e.controls.svgText(raw, el)
	case el.atom == atom.Style:
		e.metadata.stylesheet(e.tokens.Text())
	case el.atom == atom.Noscript && e.tree.inBody && !e.isRendered:
		e.hasFallback = e.hasFallback || len(raw) >= minFallbackBytes
		e.metadata.links.addFallback(raw, &el.region)
	}
}

func (e *extractor) visibleText(el *element) {
	e.afterBoundary = false
	text := e.tokens.Text()
	e.tree.sawText(text)
	e.textRun.read(text)
	e.prose.text(&e.textRun, el)
	if e.microdata.open != "" {
		e.microdata.text(&e.textRun)
	}
	if el.breadcrumb && el.link {
		e.metadata.sections.text(&e.textRun)
	}
	if e.metadata.links.open > 0 {
		e.metadata.links.text(&e.textRun)
	}
	e.instructions.text(text, &el.region)
	e.outline.text(&e.textRun)
	e.volume.text(&e.textRun)
	if len(e.textRun.text) > 0 {
		e.controls.text(&el.region)
	}
}
