package pagefacts_test

import (
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"
)

// This file is the part of the DOM reference that derives metadata and controls.

func ownText(n *html.Node) string {
	if n.FirstChild == nil {
		return ""
	}
	return n.FirstChild.Data
}

func appendNew(list []string, limit int, item string) []string {
	if item == "" || len(list) == limit || slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

func referenceMetadata(o *observed, elements []*html.Node) {
	url := func(n *html.Node, key string) string {
		value, _ := attr(n, key)
		return strings.Trim(value, " \t\r\n\f")
	}
	link := func(href string) {
		href, _, _ = strings.Cut(href, "#")
		o.Links = appendNew(o.Links, -1, href)
	}
	asset := func(src string) {
		if !strings.HasPrefix(src, "data:") && len(src) <= 4096 {
			o.Assets = appendNew(o.Assets, 100, src)
		}
	}
	seen := map[string]bool{}
	first := func(what string) bool {
		defer func() { seen[what] = true }()
		return !seen[what]
	}
	for _, n := range elements {
		_, hasHref := attr(n, "href")
		rel := strings.Fields(lowerAttr(n, "rel"))
		typ := lowerAttr(n, "type")
		hasRel := func(names ...string) bool {
			return n.Data == "link" && slices.ContainsFunc(names, func(name string) bool { return slices.Contains(rel, name) })
		}
		if hasRel("canonical") && hasHref && first("canonical") {
			o.Canonical, o.CanonicalOutsideHead = url(n, "href"), !within(n, "head")
		}
		switch {
		case n.Data == "title" && first("title"):
			o.Title = clip(strings.Join(strings.Fields(ownText(n)), " "))
		case n.Data == "base" && hasHref && first("base"):
			o.Base = url(n, "href")
		case isTag(n, "a", "area"), hasRel("canonical", "next", "prev"):
			link(url(n, "href"))
		case isTag(n, "noscript"):
			eachFallbackAnchor(n, func(a *html.Node) { link(url(a, "href")) })
		case hasRel("stylesheet", "modulepreload"),
			hasRel("preload") && slices.Contains([]string{"script", "style", "font"}, lowerAttr(n, "as")):
			asset(url(n, "href"))
		case n.Data == "meta":
			referenceMeta(o, n, link)
		case n.Data == "style":
			eachFont(ownText(n), asset)
		case n.Data == "script" && typ == "application/ld+json":
			referenceJSONLD(o, ownText(n))
		case n.Data == "script" && scriptType.MatchString(typ):
			o.Scripts++
			asset(url(n, "src"))
		}
	}
}

func referenceMeta(o *observed, n *html.Node, link func(string)) {
	content, _ := attr(n, "content")
	if strings.Contains(lowerAttr(n, "name"), "bot") {
		o.Meta = appendNew(o.Meta, 100, lowerAttr(n, "name")+"="+content)
	} else if lowerAttr(n, "http-equiv") == "refresh" {
		link(beforeTarget.ReplaceAllString(strings.Trim(content, " \t\r\n\f"), ""))
	}
}

func eachFallbackAnchor(noscript *html.Node, each func(*html.Node)) {
	inner, _ := html.Parse(strings.NewReader(ownText(noscript))) // reading a string cannot fail
	for n := range inner.Descendants() {
		if isTag(n, "a", "area") && within(noscript, "body") {
			each(n)
		}
	}
}

var hidingStyle = regexp.MustCompile(`(^|;)\s*(display\s*:\s*none|visibility\s*:\s*hidden)`)

func has(n *html.Node, key string) bool {
	_, ok := attr(n, key)
	return ok
}

func hides(n *html.Node) bool {
	if isTag(n, "html", "body") {
		return false
	}
	hidden := has(n, "hidden") && !strings.HasPrefix(lowerAttr(n, "id"), "s:")
	return hidden || has(n, "inert") || hidingStyle.MatchString(lowerAttr(n, "style"))
}

func ariaHides(n *html.Node) bool { return lowerAttr(n, "aria-hidden") == "true" }

func referenceControls(o *observed, elements []*html.Node) {
	for _, n := range elements {
		if closest(n, hides) != nil {
			continue
		}
		index, err := strconv.Atoi(lowerAttr(n, "tabindex"))
		isFormControl := isTag(n, "button", "input", "select", "textarea", "summary") && lowerAttr(n, "type") != "hidden"
		native := isTag(n, "a") && has(n, "href") || isFormControl
		focusable := (native || err == nil) && index == 0 && !has(n, "disabled")
		if index > 0 || focusable && ariaHides(n) && closest(n.Parent, ariaHides) == nil {
			o.Misfocused++
		}
		if isField(n) && index >= 0 && closest(n, ariaHides) == nil {
			o.Fields++
			if !isLabelled(n, elements) {
				o.Unlabelled++
			}
		}
	}
}

func isField(n *html.Node) bool {
	return isTag(n, "input", "select", "textarea") &&
		!slices.Contains([]string{"hidden", "d-none"}, lowerAttr(n, "class")) &&
		!slices.Contains([]string{"hidden", "submit", "button", "image", "reset"}, lowerAttr(n, "type"))
}

func isLabelled(field *html.Node, elements []*html.Node) bool {
	id, _ := attr(field, "id")
	ownName := lowerAttr(field, "aria-label") + lowerAttr(field, "aria-labelledby") + lowerAttr(field, "title")
	return within(field, "label") || ownName != "" ||
		slices.ContainsFunc(elements, func(n *html.Node) bool {
			target, _ := attr(n, "for")
			return isTag(n, "label") && id != "" && target == id
		})
}

var (
	scriptType   = regexp.MustCompile(`^$|^module$|javascript$`)
	beforeTarget = regexp.MustCompile(`(?i)^\d+(;\s*url=)?`)
)

func eachFont(css string, each func(string)) {
	for _, face := range regexp.MustCompile(`@font-face\s*\{[^}]*`).FindAllString(css, 100) {
		for _, rest := range strings.Split(face, "url(")[1:] {
			inner, _, _ := strings.Cut(rest, ")")
			each(strings.Trim(inner, ` "'`))
		}
	}
}

func referenceJSONLD(o *observed, block string) {
	if inner, found := strings.CutPrefix(strings.TrimSpace(block), "//<![CDATA["); found {
		block = strings.TrimSuffix(inner, "//]]>")
	}
	var document any
	switch {
	case strings.TrimSpace(block) == "":
		o.Blocks[1]++
	case json.Unmarshal([]byte(block), &document) != nil:
		o.Blocks[2]++
	default:
		o.Blocks[0]++
	}
	var walk func(value any, isType bool)
	walk = func(value any, isType bool) {
		switch v := value.(type) {
		case string:
			if isType {
				o.Types = appendNew(o.Types, 100, v)
			}
		case []any:
			for _, item := range v {
				walk(item, isType)
			}
		case map[string]any:
			walk(v["@type"], true)
			walk(v["@graph"], false)
		}
	}
	walk(document, false)
}
