// Package render fetches a page, has a browser render that very response, and compares the two.
package render

import (
	"context"
	"errors"
	"fmt"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/gather/crawl"
	"github.com/crawlsight/crawlsight/internal/model/crawlresult"
	"github.com/crawlsight/crawlsight/internal/model/linkblock"
	"github.com/crawlsight/crawlsight/pkg/pagefacts"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
	"github.com/crawlsight/crawlsight/services/renderer/internal/browser"
)

const asUTF8 = "text/html; charset=utf-8"

// A Renderer renders for one run. It is safe for concurrent use.
type Renderer struct {
	settings  *pb.Settings
	crawler   *crawl.Crawler
	browser   *browser.Browser
	policies  crawl.Policies
	resources *resources
}

// New returns a Renderer. The policies are asked about the site's own origins only.
func New(settings *pb.Settings, crawler *crawl.Crawler, policies crawl.Policies, b *browser.Browser) *Renderer {
	return &Renderer{
		settings:  settings,
		crawler:   crawler,
		browser:   b,
		policies:  policies,
		resources: newResources(crawler, policies),
	}
}

// A Result is a render, with the links to the site that appear only after rendering.
type Result struct {
	Page  *pb.PageRendered
	Links []weburl.URL
	// Blocks holds the anchors, to any site, that the raw HTML lacks.
	Blocks []*pb.LinkBlock
}

// Render returns an error only for our own failures. The site's and the browser's are outcomes.
func (r *Renderer) Render(ctx context.Context, u weburl.URL) (Result, error) {
	if err := r.browser.Start(ctx); err != nil {
		return failed(ctx, u, err)
	}
	started := time.Now()
	raw, err := r.crawler.Visit(ctx, &pb.UrlDiscovered{Url: u.String()}, r.policies)
	if err != nil {
		return Result{}, err
	}
	if raw.Page.Facts == nil {
		got := crawlresult.DescribeResponse(raw.Page)
		return failed(ctx, u, fmt.Errorf("the page was not served this time: %s", got))
	}

	// The browser is told the encoding, so that both read the same characters.
	document := &browser.Response{
		Status: raw.Response.Status,
		Header: raw.Response.Header.Clone(),
		Body:   raw.Response.Body,
	}
	document.Header.Set("Content-Type", raw.Page.ContentType+"; charset="+raw.Page.Facts.Charset)
	load := &load{resources: r.resources, page: u, limit: int(r.settings.Limits.RenderRequests)}
	capture, err := r.browser.Render(ctx, browser.Page{
		URL:       u.String(),
		Document:  document,
		Fetch:     load.fetch,
		UserAgent: r.settings.UserAgent,
		Time:      r.settings.Limits.RenderTime.AsDuration(),
		MaxChars:  int(r.settings.Limits.PageBytes),
		IsArticle: !pagefacts.MayNeedScripts(raw.Page.Facts),
	})
	if load.err != nil {
		return Result{}, load.err
	}
	if err != nil {
		return failed(ctx, u, err)
	}
	result := r.compare(u, raw, capture, load)
	result.Page.Raw = raw.Page
	result.Page.Requests = uint32(load.requests)
	result.Page.Took = durationpb.New(time.Since(started))
	return result, nil
}

func failed(ctx context.Context, u weburl.URL, err error) (Result, error) {
	outcome := pb.RenderOutcome_RENDER_OUTCOME_FAILED
	if _, none := errors.AsType[*browser.UnavailableError](err); none {
		outcome = pb.RenderOutcome_RENDER_OUTCOME_NO_BROWSER
	}
	return Result{Page: crawlresult.Unrendered(u.String(), outcome, err.Error())}, ctx.Err()
}

func (r *Renderer) compare(u weburl.URL, raw crawl.Visit, capture browser.Capture, load *load) Result {
	if capture.NavigatesTo != "" {
		return r.navigated(u, capture.NavigatesTo)
	}
	if !capture.Parsed {
		const reason = "a script blocked the browser before the end of the HTML"
		return Result{Page: crawlresult.Unrendered(u.String(), pb.RenderOutcome_RENDER_OUTCOME_FAILED, reason)}
	}
	location, err := weburl.Parse(capture.Location)
	if err != nil {
		location = u
	}
	dom := r.crawler.ReadDOM(location, []byte(capture.HTML), asUTF8)
	dom.Facts.Assets = load.assets
	options := pagefacts.Options{ContentType: asUTF8, MaxDepth: int(r.settings.Limits.HtmlDepth), Rendered: true}
	content := pagefacts.Extract([]byte(capture.Content), options)
	links := newLinks(raw.Links, dom.Links)
	page := &pb.PageRendered{
		Url:          u.String(),
		Outcome:      pb.RenderOutcome_RENDER_OUTCOME_SETTLED,
		Rendered:     dom.Facts,
		ContentWords: content.Facts.Words,
		ContentH1:    content.Facts.H1,
		NewLinks:     uint32(len(links)),
		DataRequests: load.data,
	}
	// Text is new only if it is nowhere in the raw body text, whichever part of that was taken for the article.
	page.NewWords, page.NewText = newText(raw.Text, content.Text, pagefacts.BodyWords(raw.Page.Facts), content.Facts.Words)
	page.Missing = load.missing(dom.Facts, page.NewWords)
	if !capture.Settled {
		page.Outcome = pb.RenderOutcome_RENDER_OUTCOME_UNSETTLED
		page.Reason = fmt.Sprintf("it was still busy after %s", r.settings.Limits.RenderTime.AsDuration())
	}
	blocks := dom.LinkBlocksBeyond(raw)
	page.LinkBlocks = linkblock.IDs(blocks)
	return Result{Page: page, Links: links, Blocks: blocks}
}

func (r *Renderer) navigated(u weburl.URL, address string) Result {
	reason := "the page sends the browser to " + address
	result := Result{Page: crawlresult.Unrendered(u.String(), pb.RenderOutcome_RENDER_OUTCOME_MOVED, reason)}
	result.Page.NavigatesTo = text.Clip(address, weburl.MaxBytes)
	if target, err := weburl.Parse(address); target == u {
		result.Page.Reason = "the page reloads itself"
	} else if err == nil && r.crawler.HasHost(target) {
		var blocks linkblock.Builder
		blocks.Add(linkblock.Redirect, linkblock.Link{Target: target})
		result.Links, result.Blocks = []weburl.URL{target}, blocks.Blocks()
		result.Page.LinkBlocks = linkblock.IDs(result.Blocks)
	}
	return result
}
