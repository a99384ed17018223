package pagefacts

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html/atom"

	"github.com/crawlsight/crawlsight/internal/base/text"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// metadata collects what a page says to machines: title, directives, canonical, links and assets.
type metadata struct {
	facts *pb.PageFacts
	links links
	feeds []string

	hasTitle, hasBase, hasCanonical bool
	paywall                         paywallMarkup
	articleURL, refreshTo           string
	hasTeasers                      bool

	graph     graph
	sections  sections
	authors   authors
	redirects redirects
	cart      cart
}

func (m *metadata) element(t *tag, r *region, inBody bool) {
	switch t.atom {
	case atom.A, atom.Area:
		if !m.links.enterAnchor(t.Value(attrHref), t, r) {
			m.cart.address(t.Value(attrHref))
		}
	case atom.Img:
		m.links.addLabel(t.Value(attrAlt))
	case atom.Form:
		m.cart.address(t.Value(attrAction))
		m.cart.name(t.Value(attrName))
		m.facts.HasWebMcp = m.facts.HasWebMcp || t.hasValue(attrToolName)
	case atom.Button, atom.Input:
		m.cart.name(t.Value(attrName))
	case atom.Frame:
		m.links.enterAnchor(t.Value(attrSrc), t, r)
	case atom.Base:
		if t.Value(attrHref) != nil && !m.hasBase {
			m.graph.baseHref = string(trimURL(t.Value(attrHref)))
			m.hasBase = true
		}
	case atom.Meta:
		m.meta(t)
	case atom.Link:
		m.linkElement(t, inBody)
	case atom.Script:
		if isScript(t.Value(attrType)) {
			m.facts.Scripts++
			m.asset(t.Value(attrSrc))
		} else if isJSONLD(t.Value(attrType)) {
			m.facts.JsonLd.Blank++
		}
	}
}

// root reads an html tag. As in browsers, a later html tag supplies the attributes that the first lacks.
func (m *metadata) root(t *tag, xml bool) {
	lang := keyword(t.Value(attrLang))
	if xml {
		lang = cmp.Or(keyword(t.Value(attrXMLLang)), lang)
	}
	m.facts.Lang = cmp.Or(m.facts.Lang, text.Clip(lang, maxKeywordBytes))
}

// claimTitle reports true once: only the first title element is the page's.
func (m *metadata) claimTitle() bool {
	first := !m.hasTitle
	m.hasTitle = true
	return first
}

func (m *metadata) title(text []byte) {
	m.facts.Title = quote(bytes.Join(bytes.Fields(text), []byte(" ")))
}

// refreshTarget matches the URL in "5; url=/next".
var refreshTarget = regexp.MustCompile(`(?i)^\s*([\d.]*)\s*[;,]\s*(?:url\s*=\s*)?["']?([^"']+)`)

// refresh reads the value of a meta refresh or a Refresh header. Source is the whole tag or header.
func (m *metadata) refresh(source, value []byte) {
	match := refreshTarget.FindSubmatch(value)
	if match == nil {
		return
	}
	delay, target := match[1], match[2]
	m.links.add(target)
	m.redirects.refresh(source, delay, target)
	hasDelay := len(bytes.Trim(delay, "0.")) > 0
	if !m.facts.Forwards && !hasDelay && !bytes.HasPrefix(target, []byte("#")) {
		m.facts.Forwards = true
		m.refreshTo = string(trimURL(target))
	}
}

func (m *metadata) meta(t *tag) {
	if strings.EqualFold(string(t.Value(attrHTTPEquiv)), "refresh") {
		m.refresh(t.raw, t.Value(attrContent))
	}
	name := keyword(t.Value(attrName))
	if name == "tdm-reservation" && m.facts.TdmReservation == nil {
		m.facts.TdmReservation = &pb.MetaTag{Name: name, Content: quote(t.Value(attrContent)), Source: quote(t.raw)}
	}
	property := cmp.Or(keyword(t.Value(attrProperty)), name)
	m.dateTag(property, t.Value(attrContent))
	m.summaryTag(property, t.Value(attrContent))
	// Every crawler that documents a meta name has "bot" in it, as does "robots".
	if !strings.Contains(name, "bot") || len(name) > 64 || len(m.facts.RobotsMeta) == maxListed {
		return
	}
	meta := &pb.MetaTag{Name: name, Content: quote(t.Value(attrContent)), Source: quote(t.raw)}
	isRepeat := func(other *pb.MetaTag) bool { return other.Name == name && other.Content == meta.Content }
	if !slices.ContainsFunc(m.facts.RobotsMeta, isRepeat) {
		m.facts.RobotsMeta = append(m.facts.RobotsMeta, meta)
	}
}

// summaryTag reads the description, the author, and the Open Graph tags.
func (m *metadata) summaryTag(property string, content []byte) {
	switch property {
	case "description":
		m.facts.Description = cmp.Or(quote(bytes.TrimSpace(content)), m.facts.Description)
	case "og:description":
		m.facts.Description = cmp.Or(m.facts.Description, quote(bytes.TrimSpace(content)))
	case "author":
		m.authors.ofMetaTag = cmp.Or(m.authors.ofMetaTag, quote(bytes.TrimSpace(content)))
	case "article:section":
		m.sections.ofMetaTag = cmp.Or(m.sections.ofMetaTag, quote(bytes.TrimSpace(content)))
	case "og:type":
		m.facts.OgType = cmp.Or(m.facts.OgType, text.Clip(keyword(content), maxKeywordBytes))
	case "og:image", "og:image:url", "og:image:secure_url":
		m.facts.HasOgImage = m.facts.HasOgImage || !isBlank(content)
	}
}

func (m *metadata) canonical(href []byte, inBody bool) {
	written := text.Clip(string(trimURL(href)), maxURLBytes)
	if href != nil && !m.hasCanonical {
		m.facts.Canonical, m.facts.CanonicalOutsideHead, m.hasCanonical = written, inBody, true
	} else if !inBody && m.facts.OtherCanonical == "" && written != m.facts.Canonical {
		m.facts.OtherCanonical = written
	}
}

func (m *metadata) linkElement(t *tag, inBody bool) {
	rels := keyword(t.Value(attrRel))
	m.pointers(rels, t)
	has := func(wanted ...string) bool {
		for rel := range strings.FieldsSeq(rels) {
			if slices.Contains(wanted, rel) {
				return true
			}
		}
		return false
	}
	if has("canonical") {
		m.canonical(t.Value(attrHref), inBody)
	}
	if has("license") && isRSL(t.Value(attrType)) && len(t.Value(attrHref)) > 0 && len(m.facts.Licenses) < maxLicenses {
		m.facts.Licenses = append(m.facts.Licenses, text.Clip(string(trimURL(t.Value(attrHref))), maxURLBytes))
	}
	if has("canonical", "next", "prev") {
		m.links.add(t.Value(attrHref))
	}
	if !inBody && has("amphtml") {
		m.links.addAlternate(t.Value(attrHref), "")
	} else if !inBody && t.hasValue(attrHreflang) && has("alternate") && MayBeHTML(string(t.Value(attrType))) {
		m.links.addAlternate(t.Value(attrHref), string(bytes.TrimSpace(t.Value(attrHreflang))))
	}
	as := keyword(t.Value(attrAs))
	preloadsAsset := has("preload") && (as == "script" || as == "style" || as == "font")
	if preloadsAsset || has("stylesheet", "modulepreload") {
		m.asset(t.Value(attrHref))
	}
}

// RSL is the media type of a licence in Really Simple Licensing.
const RSL = "application/rsl+xml"

func isRSL(typ []byte) bool { return strings.HasPrefix(keyword(typ), RSL) }

func (m *metadata) inlineLicense(document []byte) {
	if m.facts.InlineLicense == "" {
		m.facts.InlineLicense = text.Clip(string(bytes.TrimSpace(document)), maxLicenseBytes)
	}
}

func (m *metadata) asset(src []byte) {
	src = trimURL(src)
	if len(src) == 0 || len(src) > maxURLBytes || bytes.HasPrefix(src, []byte("data:")) {
		return
	}
	if len(m.facts.Assets) < maxListed && !slices.Contains(m.facts.Assets, string(src)) {
		m.facts.Assets = append(m.facts.Assets, string(src))
	}
}

// isScript reports whether a browser would load a script element of this type. Consent
// managers disable scripts by giving them another type.
func isScript(typ []byte) bool {
	t := keyword(typ)
	return t == "" || t == "module" || strings.HasSuffix(t, "javascript") || strings.HasSuffix(t, "ecmascript")
}

func keyword(value []byte) string { return strings.ToLower(string(bytes.TrimSpace(value))) }

func isBlank(value []byte) bool { return len(bytes.TrimSpace(value)) == 0 }

func trimURL(url []byte) []byte {
	for len(url) > 0 && url[0] <= ' ' {
		url = url[1:]
	}
	for len(url) > 0 && url[len(url)-1] <= ' ' {
		url = url[:len(url)-1]
	}
	return url
}
