package crawl

import (
	"slices"

	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/model/crawlresult"
	"github.com/crawlsight/crawlsight/internal/model/hreflang"
	"github.com/crawlsight/crawlsight/internal/model/linkblock"
	"github.com/crawlsight/crawlsight/pkg/pagefacts"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// RedirectTarget is like crawlresult.RedirectTarget, but does not cut a long URL short.
func (v Visit) RedirectTarget() (target weburl.URL, found bool) {
	switch {
	case v.Page.RedirectTo != "":
		return v.Links[0], true
	case v.Page.RefreshTo != "":
		return v.document.RefreshTo, true
	}
	return target, false
}

// LinkBlocks returns all the links of a visited page, to any site, or its redirect.
func (v Visit) LinkBlocks() []*pb.LinkBlock {
	var blocks linkblock.Builder
	add := func(kind linkblock.Kind, url, rel string) {
		if target, err := weburl.Parse(url); url != "" && err == nil {
			blocks.Add(kind, linkblock.Link{Target: target, Rel: rel})
		}
	}
	if v.document == nil {
		add(linkblock.Redirect, v.Page.RedirectTo, "")
		return blocks.Blocks()
	}
	// Nobody stays on a page that refreshes to another, so its other links count no more than those of a 301.
	if target := crawlresult.RedirectTarget(v.Page); target != "" {
		add(linkblock.Redirect, target, "refresh")
		return blocks.Blocks()
	}
	v.document.addAnchors(&blocks, func(weburl.URL) bool { return true })
	for _, canonical := range slices.Compact([]string{v.Page.Facts.Canonical, v.Page.CanonicalHeader}) {
		if canonical != "" {
			add(linkblock.Canonical, canonical, "canonical")
		}
	}
	for _, link := range v.Alternates {
		if link.Anchor == "" {
			blocks.Add(linkblock.AMP, link)
		} else {
			blocks.Add(linkblock.Hreflang, link)
		}
	}
	return blocks.Blocks()
}

// LinkBlocksBeyond returns the anchors of a rendered page whose targets the page that was served has no anchor for.
func (d *Document) LinkBlocksBeyond(served Visit) []*pb.LinkBlock {
	inHTML := map[weburl.URL]bool{}
	if raw := served.document; raw != nil {
		for _, anchor := range raw.extracted.Anchors {
			inHTML[raw.targets[anchor.Link]] = true
		}
	}
	var blocks linkblock.Builder
	d.addAnchors(&blocks, func(target weburl.URL) bool { return !inHTML[target] })
	return blocks.Blocks()
}

func (d *Document) addAnchors(blocks *linkblock.Builder, isWanted func(weburl.URL) bool) {
	for _, anchor := range d.extracted.Anchors {
		if target := d.targets[anchor.Link]; target.Host != "" && isWanted(target) {
			blocks.AddAnchor(anchor.Zone, linkblock.Link{Target: target, Anchor: anchor.Text, Rel: anchor.Rel})
		}
	}
}

// resolveAlternates returns the distinct versions that a page names, and adds to the page what the rules check of them.
func resolveAlternates(page *pb.PageFetched, base weburl.Base, written []pagefacts.Alternate) (links []linkblock.Link) {
	for _, alternate := range written {
		target, ok := base.Resolve(alternate.Href)
		link := linkblock.Link{Target: target, Anchor: alternate.Hreflang, Rel: "alternate"}
		if alternate.Hreflang == "" {
			link.Rel = "amphtml"
		}
		if !ok || slices.Contains(links, link) {
			continue
		}
		links = append(links, link)
		if alternate.Hreflang == "" {
			continue
		}
		page.Hreflangs = append(page.Hreflangs, alternate.Hreflang)
		if page.RelativeHreflang == "" && !hreflang.IsAbsolute(alternate.Href) {
			page.RelativeHreflang = text.Clip(alternate.Href, maxAssetBytes)
		}
	}
	return links
}
