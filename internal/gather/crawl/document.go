package crawl

import (
	"slices"

	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/gather/httpclient"
	"github.com/crawlsight/crawlsight/internal/model/urlscope"
	"github.com/crawlsight/crawlsight/pkg/pagefacts"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// googlebotBytes is how much of a response, headers included, Googlebot reads.
const googlebotBytes = 2_000_000

const (
	maxAssetBytes = 2048
	// maxLinkBytes bounds a page's links once resolved: a long base is repeated in each.
	maxLinkBytes = 16 << 20
)

// A Document is a page's parsed HTML, with its references resolved.
type Document struct {
	Facts *pb.PageFacts
	// Links holds the links to the site, without their tracking and session parameters.
	Links []weburl.URL
	// Tracked is the first link that had such parameters, or nil.
	Tracked *pb.TrackedLink
	// Text is the body text.
	Text []byte
	// RefreshTo is the target of a Refresh header or meta refresh without a delay.
	RefreshTo weburl.URL

	extracted pagefacts.Page
	// targets has an entry for each of extracted.Links, which is the zero URL if that is no web address.
	targets []weburl.URL
}

// Extract parses the HTML of the page at u, within the run's limits.
func (c *Crawler) Extract(u weburl.URL, html []byte, contentType string) pagefacts.Page {
	return pagefacts.Extract(html, c.extractOptions(u, contentType))
}

func (c *Crawler) extractOptions(u weburl.URL, contentType string) pagefacts.Options {
	return pagefacts.Options{
		URL:         u.String(),
		ContentType: contentType,
		MaxDepth:    int(c.settings.Limits.HtmlDepth),
		MaxLinks:    int(c.settings.Limits.PageLinks),
	}
}

// readHTML is Extract with the response's Refresh header, and with the page's references resolved.
func (c *Crawler) readHTML(u weburl.URL, html []byte, contentType, refresh string) Document {
	options := c.extractOptions(u, contentType)
	options.Refresh = refresh
	return c.resolve(u, pagefacts.Extract(html, options))
}

// ReadDOM parses a page that a browser has rendered, and resolves its references.
func (c *Crawler) ReadDOM(u weburl.URL, html []byte, contentType string) Document {
	options := c.extractOptions(u, contentType)
	options.Rendered = true
	return c.resolve(u, pagefacts.Extract(html, options))
}

func (c *Crawler) resolve(u weburl.URL, extracted pagefacts.Page) Document {
	base := u.Base(extracted.Base)
	facts := extracted.Facts
	facts.Assets = ownAssets(u, base, facts.Assets)
	if other, ok := base.Resolve(facts.OtherCanonical); ok && facts.OtherCanonical != "" {
		facts.OtherCanonical = text.Clip(other.String(), weburl.MaxBytes)
	}
	if facts.Canonical != "" {
		if canonical, ok := base.Resolve(facts.Canonical); ok {
			facts.Canonical = text.Clip(canonical.String(), weburl.MaxBytes)
		}
	}
	facts.Licenses = resolveAll(base, facts.Licenses)
	document := Document{Facts: facts, Text: extracted.BodyText, extracted: extracted}
	if target, ok := base.Resolve(extracted.RefreshTo); ok && extracted.RefreshTo != "" {
		if facts.Forwards = target != u; facts.Forwards { // a page that refreshes to itself only reloads
			document.RefreshTo = target
		}
	}
	c.resolveLinks(u, base, &document)
	return document
}

func (c *Crawler) resolveLinks(u weburl.URL, base weburl.Base, d *Document) {
	hrefs := d.extracted.Links
	d.Links, d.targets = make([]weburl.URL, 0, len(hrefs)), make([]weburl.URL, len(hrefs))
	linkBytes := 0
	for i, href := range hrefs {
		link, ok := base.Resolve(href)
		if linkBytes += link.Len(); linkBytes > maxLinkBytes {
			d.Facts.Links, d.Facts.LinksTruncated = uint32(i), true
			break
		}
		if ok {
			d.targets[i] = link
		}
		if ok && c.HasHost(link) {
			d.Links = append(d.Links, link)
		}
	}
	first := weburl.RemoveTracking(u, d.Links)
	if first == nil {
		return
	}
	d.Tracked = &pb.TrackedLink{Url: text.Clip(first.URL.String(), maxAssetBytes), Parameters: first.Parameters}
	clean := d.Links
	for i, target := range d.targets {
		if target.Host != "" && c.HasHost(target) {
			d.targets[i], clean = clean[0], clean[1:]
		}
	}
}

// Navigation returns the site's URLs that a page's menus link to, without their tracking parameters.
func (c *Crawler) Navigation(u weburl.URL, page *pagefacts.Page) (urls []string) {
	base := u.Base(page.Base)
	for _, href := range page.NavLinks {
		if link, ok := base.Resolve(href); ok && c.HasHost(link) && link.Len() <= maxAssetBytes {
			link, _ = link.WithoutTracking()
			urls = append(urls, link.String())
		}
	}
	return urls
}

// Feeds returns the feeds that a page names.
func Feeds(u weburl.URL, page *pagefacts.Page) []string {
	return resolveAll(u.Base(page.Base), page.Feeds)
}

func resolveAll(base weburl.Base, references []string) (urls []string) {
	for _, reference := range references {
		if u, ok := base.Resolve(reference); ok && u.Len() <= maxAssetBytes {
			urls = append(urls, u.String())
		}
	}
	return urls
}

func ownAssets(page weburl.URL, base weburl.Base, references []string) []string {
	var assets []string
	for _, reference := range references {
		if asset, ok := base.Resolve(reference); ok && IsOwnAsset(page, asset) {
			assets = append(assets, asset.String())
		}
	}
	return assets
}

// IsOwnAsset reports whether the page's own robots.txt governs an asset, and its owner chose to load it.
func IsOwnAsset(page, asset weburl.URL) bool {
	return asset.Origin() == page.Origin() && !urlscope.IsInjected(asset) && asset.Len() <= maxAssetBytes
}

// pastLimit parses a long page again up to Googlebot's size limit, and returns what Googlebot misses, or nil.
func (c *Crawler) pastLimit(u weburl.URL, resp *httpclient.Response, whole *pb.PageFacts) *pb.PastLimit {
	bodyLimit := googlebotBytes
	for name, values := range resp.Header {
		for _, value := range values {
			bodyLimit -= len(name) + len(": \r\n") + len(value)
		}
	}
	if len(resp.Body) <= bodyLimit {
		return nil
	}
	contentType := resp.MediaType() + "; charset=" + whole.Charset
	head := c.readHTML(u, resp.Body[:max(0, bodyLimit)], contentType, resp.Header.Get("Refresh")).Facts
	past := &pb.PastLimit{
		Words: whole.Words - min(head.Words, whole.Words),
		Links: whole.Links - min(head.Links, whole.Links),
	}
	for part, lost := range map[string]bool{
		"title":      head.Title != whole.Title,
		"h1":         head.H1 != whole.H1,
		"canonical":  head.Canonical != whole.Canonical,
		"directives": len(head.RobotsMeta) < len(whole.RobotsMeta),
		"json_ld":    head.JsonLd.Valid < whole.JsonLd.Valid,
	} {
		if lost {
			past.Parts = append(past.Parts, part)
		}
	}
	slices.Sort(past.Parts)
	if past.Words == 0 && past.Links == 0 && len(past.Parts) == 0 {
		return nil
	}
	return past
}
