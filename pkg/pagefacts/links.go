package pagefacts

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/crawlsight/crawlsight/internal/base/text"
)

const (
	maxAnchorBytes = 200
	maxAlternates  = 300
)

// A Zone is a part of a page that many pages may have in common.
type Zone uint8

// The zones.
const (
	// Main is inside a main or an article element. Unmarked is outside those and all the other zones.
	Main Zone = iota
	Unmarked
	Menu
	Breadcrumbs
	Sidebar
	Footer
	Zones
)

// An Anchor is a link that a reader can follow. Of a zone's links to one target, it has the first text.
type Anchor struct {
	// Link is an index into Page.Links.
	Link int
	Zone Zone
	// Text is the link's text or, if it has none, its label or the alternative text of its image.
	Text string
	// Rel is in lower case. It is empty if any of the links has no rel, and nofollow only if all are.
	Rel string
}

// An Alternate is another version of the page, as a link element in the head names it.
type Alternate struct {
	// Hreflang is empty for the AMP version.
	Href, Hreflang string
}

// MayBeHTML reports whether the type of a link, which may be empty, is that of a page. A feed may have a hreflang too.
func MayBeHTML(mediaType string) bool {
	return strings.TrimSpace(mediaType) == "" || strings.Contains(strings.ToLower(mediaType), "html")
}

// links collects a page's link targets and their anchors.
type links struct {
	max       int
	truncated bool
	targets   []string
	inMenus   []string
	indexOf   map[string]int32
	// seen has an entry for each target.
	seen       []seenTarget
	anchors    []anchorSpan
	alternates []Alternate

	// texts holds the texts of all anchors. open is the number of the anchor whose text is being read, or 0.
	texts      []byte
	open       int
	label      []byte
	needsSpace bool
}

type seenTarget struct {
	inMenus bool
	// anchors holds the number of each zone's anchor, or 0.
	anchors [Zones]int32
}

// An anchorSpan is an Anchor whose text is a part of links.texts.
type anchorSpan struct {
	link, start, end int32
	zone             Zone
	rel              string
}

// emptied returns a collector for another page, with the same buffers.
func (l *links) emptied() links {
	clear(l.targets)
	clear(l.inMenus)
	clear(l.indexOf)
	return links{
		targets: l.targets[:0], inMenus: l.inMenus[:0], indexOf: l.indexOf,
		seen: l.seen[:0], anchors: l.anchors[:0], texts: l.texts[:0],
	}
}

// add returns the index of a target, or -1 if it is empty or past the limit.
func (l *links) add(href []byte) (index int32, isRepeat bool) {
	href, _, _ = bytes.Cut(trimURL(href), []byte("#"))
	if index, isRepeat = l.indexOf[string(href)]; isRepeat {
		return index, true
	}
	if len(href) == 0 || len(l.targets) == l.max {
		l.truncated = l.truncated || len(href) > 0
		return -1, false
	}
	index = int32(len(l.targets))
	l.targets, l.seen = append(l.targets, string(href)), append(l.seen, seenTarget{})
	l.indexOf[l.targets[index]] = index
	return index, false
}

// enterAnchor handles an a, an area or a frame element. It reports whether the page has had its target before.
func (l *links) enterAnchor(href []byte, t *tag, r *region) (isRepeat bool) {
	isRepeat = l.openAnchor(href, relOf(t), r)
	l.addLabel(t.Value(attrAriaLabel))
	l.addLabel(t.Value(attrAlt))
	return isRepeat
}

func (l *links) openAnchor(href []byte, rel string, r *region) (isRepeat bool) {
	l.leaveAnchor()
	index, isRepeat := l.add(href)
	if index < 0 {
		return false
	}
	seen, zone := &l.seen[index], r.zone()
	if r.isSiteNavigation() && !seen.inMenus && len(l.inMenus) < maxNavLinks {
		seen.inMenus, l.inMenus = true, append(l.inMenus, l.targets[index])
	}
	if seen.anchors[zone] == 0 {
		l.anchors = append(l.anchors, anchorSpan{link: index, zone: zone, rel: rel})
		seen.anchors[zone] = int32(len(l.anchors))
	}
	anchor := &l.anchors[seen.anchors[zone]-1]
	if rel == "" || IsNofollow(anchor.rel) && !IsNofollow(rel) {
		anchor.rel = rel
	}
	if anchor.start == anchor.end {
		anchor.start, anchor.end = int32(len(l.texts)), int32(len(l.texts))
		l.open, l.label, l.needsSpace = int(seen.anchors[zone]), nil, false
	}
	return isRepeat
}

var anchorTag = regexp.MustCompile(`(?i)<a\s`)

// addFallback takes the anchors in a noscript element, such as the next page of an endless list.
func (l *links) addFallback(source []byte, r *region) {
	if !anchorTag.Match(source) {
		return
	}
	inner, _ := extract(source, Options{Rendered: true}, missed{}) // so it goes no deeper
	for _, a := range inner.Anchors {
		l.openAnchor([]byte(inner.Links[a.Link]), a.Rel, r)
		l.addLabel([]byte(a.Text))
	}
	l.leaveAnchor()
}

// IsNofollow reports whether an Anchor's Rel asks crawlers not to follow it.
func IsNofollow(rel string) bool {
	for word := range strings.FieldsSeq(rel) {
		if word == "nofollow" || word == "sponsored" || word == "ugc" {
			return true
		}
	}
	return false
}

func relOf(t *tag) string {
	if !t.Has(attrRel) {
		return ""
	}
	return text.Clip(strings.Join(strings.Fields(keyword(t.Value(attrRel))), " "), maxKeywordBytes)
}

func (l *links) addLabel(label []byte) {
	if l.open > 0 && l.label == nil && !isBlank(label) {
		l.label = bytes.Join(bytes.Fields(label[:min(len(label), 2*maxAnchorBytes)]), []byte(" "))
	}
}

// text handles the text of the open anchor.
func (l *links) text(run *textRun) {
	length := len(l.texts) - int(l.anchors[l.open-1].start)
	if len(run.text) > 0 && length <= maxAnchorBytes {
		if length > 0 && (l.needsSpace || run.spaceBefore) {
			l.texts = append(l.texts, ' ')
		}
		l.texts = append(l.texts, run.text[:min(len(run.text), maxAnchorBytes+1)]...)
	}
	l.needsSpace = run.spaceAfter
}

func (l *links) leaveAnchor() {
	if l.open == 0 {
		return
	}
	anchor := &l.anchors[l.open-1]
	if len(l.texts) == int(anchor.start) {
		l.texts = append(l.texts, l.label...)
	}
	anchor.end, l.open = int32(len(l.texts)), 0
}

func (l *links) addAlternate(href []byte, hreflang string) {
	alternate := Alternate{text.Clip(string(trimURL(href)), maxURLBytes), text.Clip(hreflang, maxKeywordBytes)}
	if alternate.Href != "" && len(l.alternates) < maxAlternates && !slices.Contains(l.alternates, alternate) {
		l.alternates = append(l.alternates, alternate)
	}
}

func (l *links) report(page *Page) {
	l.leaveAnchor()
	page.Links, page.NavLinks, page.Alternates = detach(l.targets), detach(l.inMenus), l.alternates
	page.Facts.Links, page.Facts.LinksTruncated = uint32(len(l.targets)), l.truncated
	texts := string(l.texts)
	page.Anchors = slices.Grow(page.Anchors, len(l.anchors))
	for _, a := range l.anchors {
		clipped := text.Clip(texts[a.start:a.end], maxAnchorBytes)
		page.Anchors = append(page.Anchors, Anchor{int(a.link), a.zone, clipped, a.rel})
	}
}

func (r *region) zone() Zone {
	switch {
	case r.breadcrumb:
		return Breadcrumbs
	case r.footer:
		return Footer
	case r.menu || r.banner:
		return Menu
	case r.boilerplate:
		return Sidebar
	case r.main || r.article:
		return Main
	}
	return Unmarked
}
