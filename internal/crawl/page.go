package crawl

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/crawlsight/crawlsight/internal/fetch"
	"github.com/crawlsight/crawlsight/internal/text"
	"github.com/crawlsight/crawlsight/internal/weburl"
	"github.com/crawlsight/crawlsight/pkg/pagefacts"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

const (
	maxHeaderLines = 50
	maxAssetBytes  = 2048
	// maxLinkBytes bounds a page's links once resolved: a long base is repeated in each.
	maxLinkBytes = 16 << 20
)

// A Visit is what came of one admitted URL.
type Visit struct {
	Page *pb.PageFetched
	// Links holds the page's links to the site, or the target of its redirect.
	Links []weburl.URL
}

// Unvisited returns the result for a URL that gave no response.
func Unvisited(found *pb.UrlDiscovered, outcome pb.Outcome, reason string) *pb.PageFetched {
	return &pb.PageFetched{Discovered: found, Outcome: outcome, Reason: text.Clip(reason, maxQuoteBytes), FetchedAt: timestamppb.Now()}
}

// Visit fetches one URL, if robots.txt lets us, and reads it into facts. It does not follow redirects.
func (c *Crawler) Visit(ctx context.Context, found *pb.UrlDiscovered, policies Policies) (Visit, error) {
	u, err := weburl.Parse(found.Url)
	if err != nil {
		return Visit{}, err
	}
	policy, err := policies(ctx, u)
	if err != nil {
		return Visit{}, err
	}
	if refusal := c.refusal(u, policy); refusal != "" {
		return Visit{Page: Unvisited(found, pb.Outcome_OUTCOME_DISALLOWED, refusal)}, nil
	}
	resp, err := c.getPage(ctx, c.request(u, policy), true)
	if closed, ok := errors.AsType[*fetch.ClosedError](err); ok {
		return Visit{Page: Unvisited(found, pb.Outcome_OUTCOME_NOT_REACHED, closed.Error())}, nil
	} else if failure := siteFailure(err); failure != nil {
		return Visit{Page: Unvisited(found, pb.Outcome_OUTCOME_FAILED, failure.Error())}, nil
	} else if err != nil {
		return Visit{}, err
	}
	withCookies, err := c.returnWithCookies(ctx, u, resp, policy)
	if err != nil {
		return Visit{}, err
	}
	if withCookies != nil {
		resp = withCookies
	}
	visit := c.read(found, u, resp)
	visit.Page.NeedsCookie = withCookies != nil
	return visit, nil
}

func (c *Crawler) getPage(ctx context.Context, req fetch.Request, withBody bool) (*fetch.Response, error) {
	// Anything but HTML is dropped after its headers: it may be a film, or a stream without end.
	req.WantBody = func(resp *fetch.Response) bool {
		return withBody && (resp.MediaType() == "" || isHTML(resp.MediaType()))
	}
	return c.client.Get(ctx, req, int(c.settings.Limits.PageBytes))
}

func isHTML(mediaType string) bool {
	return mediaType == "text/html" || mediaType == "application/xhtml+xml"
}

func (c *Crawler) read(found *pb.UrlDiscovered, u weburl.URL, resp *fetch.Response) Visit {
	page := &pb.PageFetched{
		Discovered:  found,
		Outcome:     pb.Outcome_OUTCOME_FETCHED,
		FetchedAt:   timestamppb.New(resp.At),
		Status:      uint32(resp.Status),
		ContentType: text.Clip(resp.MediaType(), 100),
		FirstByte:   durationpb.New(resp.FirstByte),
	}
	if wall := resp.Wall(); wall != "" {
		page.Outcome, page.Reason = pb.Outcome_OUTCOME_WALLED, text.Clip(wall, maxQuoteBytes)
		return Visit{Page: page}
	}
	if target, ok := redirectTarget(u, resp); ok {
		page.Outcome, page.RedirectTo = pb.Outcome_OUTCOME_REDIRECTED, text.Clip(target.String(), weburl.MaxBytes)
		return Visit{Page: page, Links: []weburl.URL{target}}
	}
	if resp.Status/100 == 3 {
		page.Reason = fmt.Sprintf("with no web address in its Location header (%q)", text.Clip(resp.Header.Get("Location"), 100))
	}
	if !resp.OK() {
		return Visit{Page: page}
	}
	page.BodyBytes, page.Truncated = uint64(len(resp.Body)), resp.Truncated
	page.XRobotsTag, page.ContentSignal = headerLines(resp.Header, "X-Robots-Tag"), headerLines(resp.Header, "Content-Signal")
	if page.ContentType == "" {
		page.ContentType, _, _ = strings.Cut(http.DetectContentType(resp.Body), ";")
	}
	if !isHTML(page.ContentType) {
		return Visit{Page: page}
	}

	extracted := pagefacts.Extract(resp.Body, pagefacts.Options{
		ContentType: resp.Header.Get("Content-Type"),
		MaxDepth:    int(c.settings.Limits.HtmlDepth),
		MaxLinks:    int(c.settings.Limits.PageLinks),
	})
	base := u.Base(extracted.Base)
	page.Facts = extracted.Facts
	page.Facts.Assets = ownAssets(u, base, page.Facts.Assets)
	if canonical, ok := base.Resolve(page.Facts.Canonical); ok && page.Facts.Canonical != "" {
		page.Facts.Canonical = text.Clip(canonical.String(), weburl.MaxBytes)
	}
	visit, linkBytes := Visit{Page: page}, 0
	for i, href := range extracted.Links {
		link, ok := base.Resolve(href)
		if linkBytes += link.Len(); linkBytes > maxLinkBytes {
			page.Facts.Links, page.Facts.LinksTruncated = uint32(i), true
			break
		}
		if ok && c.HasHost(link) {
			visit.Links = append(visit.Links, link)
		}
	}
	return visit
}

// ownAssets resolves the assets that the page's own robots.txt governs.
func ownAssets(page weburl.URL, base weburl.Base, references []string) []string {
	var assets []string
	for _, reference := range references {
		if asset, ok := base.Resolve(reference); ok && asset.Origin() == page.Origin() && !isInjected(asset) && asset.Len() <= maxAssetBytes {
			assets = append(assets, asset.String())
		}
	}
	return assets
}

func headerLines(header http.Header, name string) []string {
	values := header.Values(name)
	lines := make([]string, min(len(values), maxHeaderLines))
	for i := range lines {
		lines[i] = text.Clip(values[i], 2*maxQuoteBytes)
	}
	return lines
}
