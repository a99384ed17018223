package pagefacts

import (
	"bytes"

	"golang.org/x/net/html/atom"
)

const (
	// A page with fewer than sparseWords of body text is read again if its text may have been missed.
	sparseWords = 150
	// minFallbackBytes is more than a noscript element needs for a tracking pixel or a one-line notice.
	minFallbackBytes = 250
	// Instructions for enabling JavaScript mention it, or the browser, at least once in wordsPerMention.
	wordsPerMention = 40
)

// missed says where a first pass may have missed the page's text. A second pass reads the text there.
type missed struct {
	// noscript means that a noscript element is large enough to hold the content, as forums do.
	noscript bool
	// unclosed means that a nav, an aside or a footer without an end tag has swallowed the H1.
	unclosed bool
}

// leaveBoilerplate closes, at an H1, the boilerplate that is still open around it.
func (t *tree) leaveBoilerplate() {
	for i := range t.open {
		el := &t.open[i]
		el.boilerplate, el.menu, el.footer = el.dialog, false, false
	}
}

// noteBoilerplateH1 marks the outermost boilerplate around an H1, until its own end tag comes.
func (t *tree) noteBoilerplateH1() {
	for i := range t.open {
		if el := &t.open[i]; el.boilerplate {
			if !el.awaitsEndTag {
				el.awaitsEndTag = true
				t.awaited++
			}
			return
		}
	}
}

func (t *tree) noteEndTag(n name) {
	if el := t.at(t.find(t.scope(), n)); el.awaitsEndTag {
		el.awaitsEndTag = false
		t.awaited--
	}
}

// escapeBoilerplate handles a main element or an H1 in the boilerplate, which may only lack its end tag.
func (e *extractor) escapeBoilerplate(el *element, t *tag) {
	isFirstMain := (t.atom == atom.Main || t.role == "main") && !e.outline.hasMain
	switch {
	case el.dialog, el.invisible:
	case isFirstMain:
		el.boilerplate = false
	case t.atom != atom.H1:
	case e.reads.unclosed:
		e.tree.leaveBoilerplate()
	default:
		e.tree.noteBoilerplateH1()
	}
}

// hasMoreContent reports whether a second pass found the page's content, and not a request to enable JavaScript.
func hasMoreContent(first, second Page) bool {
	before, after := BodyWords(first.Facts), BodyWords(second.Facts)
	gained := after - min(before, after)
	mentions := mentionsOfScripts(second.BodyText) - mentionsOfScripts(first.BodyText)
	gainsLandmark := second.Facts.Outline.HasMain && !first.Facts.Outline.HasMain || second.Articles > first.Articles
	switch {
	case gained < max(fewWords, before):
		return false
	case gained < sparseWords:
		return mentions <= 0 && (gained >= someWords || gainsLandmark)
	}
	return gainsLandmark || mentions*wordsPerMention < int(gained)
}

func mentionsOfScripts(text []byte) int {
	lower := appendLower(nil, text)
	return bytes.Count(lower, []byte("javascript")) + bytes.Count(lower, []byte("browser"))
}
