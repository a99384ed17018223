package crawl

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/gather/httpclient"
	"github.com/crawlsight/crawlsight/internal/model/crawlresult"
	"github.com/crawlsight/crawlsight/internal/model/httpstatus"
	"github.com/crawlsight/crawlsight/internal/model/linkblock"
	"github.com/crawlsight/crawlsight/internal/model/robotspolicy"
	"github.com/crawlsight/crawlsight/pkg/pagefacts"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// A Visit is the result of fetching one admitted URL.
type Visit struct {
	Page *pb.PageFetched
	// Links holds the page's links to the site, or the target of its redirect.
	Links []weburl.URL
	// Alternates holds the other versions that the page names, on any site.
	Alternates []linkblock.Link
	// Text is the page's main text.
	Text []byte
	// Extracted is nil unless the page is HTML and is not private.
	Extracted *pagefacts.Page
	// Response is nil if there was none.
	Response *httpclient.Response
	// Transient means that the fetch failed, but a later attempt may succeed.
	Transient bool
	// TimedOut means that the failure took the whole timeout.
	TimedOut bool

	// document is nil if Extracted is.
	document *Document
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
	if c.IsPrivate(u) {
		anonymous := *c
		anonymous.anonymous = true
		c = &anonymous
	}
	if reason := c.disallowReason(u, policy); reason != "" {
		return Visit{Page: crawlresult.Unvisited(found, pb.Outcome_OUTCOME_DISALLOWED, reason)}, nil
	}
	req := c.request(u, policy)
	var backoffs []*pb.Backoff
	if found.Source != pb.Source_SOURCE_UNSPECIFIED { // the crawl's own request, and not a render's or a probe's
		req.OnBackoff = func(b *pb.Backoff) { backoffs = append(backoffs, b) }
	}
	visit, err := c.visit(ctx, found, u, req, policy)
	if err == nil {
		visit.Page.Backoffs = backoffs
	}
	return visit, err
}

func (c *Crawler) visit(
	ctx context.Context,
	found *pb.UrlDiscovered,
	u weburl.URL,
	req httpclient.Request,
	policy *robotspolicy.Policy,
) (Visit, error) {
	resp, err := c.getPage(ctx, req, true)
	if throttled, ok := errors.AsType[*httpclient.ThrottledError](err); ok {
		return Visit{Page: crawlresult.Unvisited(found, pb.Outcome_OUTCOME_NOT_REACHED, throttled.Error())}, nil
	} else if failure := siteFailure(err); failure != nil {
		page := crawlresult.Unvisited(found, pb.Outcome_OUTCOME_FAILED, failure.Error())
		return Visit{Page: page, Transient: failure.Transient(), TimedOut: failure.TimedOut()}, nil
	} else if err != nil {
		return Visit{}, err
	}
	withCookies, err := c.followCookieRedirect(ctx, u, resp, policy)
	if err != nil {
		return Visit{}, err
	}
	if withCookies != nil {
		resp = withCookies
	}
	visit := c.read(found, u, resp)
	visit.Response = resp
	visit.Transient = resp.Transient
	visit.Page.NeedsCookie = withCookies != nil
	return visit, nil
}

func (c *Crawler) getPage(ctx context.Context, req httpclient.Request, withBody bool) (*httpclient.Response, error) {
	// Anything but HTML is dropped after its headers: it may be a video, or an endless stream.
	req.WantBody = func(resp *httpclient.Response) bool {
		return withBody && (resp.MediaType() == "" || isHTML(resp.MediaType()))
	}
	// A server that does not know a file's type sends one of these.
	req.WantPrefix = func(resp *httpclient.Response) bool {
		return withBody && (resp.MediaType() == "text/plain" || strings.HasSuffix(resp.MediaType(), "/octet-stream"))
	}
	return c.client.Get(ctx, req, int(c.settings.Limits.PageBytes))
}

func isHTML(mediaType string) bool {
	return mediaType == "text/html" || mediaType == "application/xhtml+xml"
}

func (c *Crawler) read(found *pb.UrlDiscovered, u weburl.URL, resp *httpclient.Response) Visit {
	page := &pb.PageFetched{
		Discovered:  found,
		Outcome:     pb.Outcome_OUTCOME_FETCHED,
		FetchedAt:   timestamppb.New(resp.At),
		Status:      uint32(resp.Status),
		ContentType: text.Clip(resp.MediaType(), 100),
		FirstByte:   durationpb.New(resp.FirstByte),
	}
	if c.anonymous && httpstatus.RequiresAuth(resp.Status) {
		page.XRobotsTag = headerLines(resp.Header, "X-Robots-Tag")
		return Visit{Page: page}
	}
	if resp.Challenge != nil {
		page.Outcome = pb.Outcome_OUTCOME_WALLED
		page.Wall = resp.Challenge
		page.Reason = walledPageReason(resp.Challenge)
		return Visit{Page: page}
	}
	if target, ok := redirectTarget(u, resp); ok {
		page.Outcome = pb.Outcome_OUTCOME_REDIRECTED
		page.RedirectTo = text.Clip(target.String(), weburl.MaxBytes)
		return Visit{Page: page, Links: []weburl.URL{target}}
	}
	if resp.Status/100 == 3 {
		location := text.Clip(resp.Header.Get("Location"), 100)
		page.Reason = fmt.Sprintf("with no web address in its Location header (%q)", location)
	}
	if !resp.OK() || httpstatus.HasNoContent(resp.Status) {
		return Visit{Page: page}
	}
	page.BodyBytes = uint64(len(resp.Body))
	page.Truncated = resp.Truncated
	readHeaders(page, u, resp)
	if page.ContentType == "" && len(resp.Body) == 0 {
		page.ContentType = "text/html" // a page that failed to render, since a file would have a type
	} else if page.ContentType == "" {
		page.ContentType, _, _ = strings.Cut(http.DetectContentType(resp.Body), ";")
	}
	if !isHTML(page.ContentType) {
		tag := firstTag.FindSubmatch(resp.BodyPrefix)
		page.MislabelledHtml = tag != nil && tag[1] != nil
		return Visit{Page: page}
	}
	contentType := resp.Header.Get("Content-Type")
	if page.Reason = describeBinary(resp.Body, contentType); page.Reason != "" {
		return Visit{Page: page}
	}

	document := c.readHTML(u, resp.Body, contentType, resp.Header.Get("Refresh"))
	page.Facts = document.Facts
	page.PastLimit = c.pastLimit(u, resp, document.Facts)
	page.Licenses = append(page.Licenses, document.Facts.Licenses...)
	if c.anonymous {
		return Visit{Page: page} // following the links of an exposed admin page could change the site
	}
	if page.CanonicalHeader != "" {
		if canonical, err := weburl.Parse(page.CanonicalHeader); err == nil {
			canonical, _ = canonical.WithoutTracking()
			document.Links = append(document.Links, canonical)
		}
	}
	page.TrackedLink = document.Tracked
	if document.RefreshTo != (weburl.URL{}) {
		page.RefreshTo = text.Clip(document.RefreshTo.String(), weburl.MaxBytes)
	}
	alternates := slices.Concat(document.extracted.Alternates, hreflangHeaders(resp.Header))
	return Visit{
		Page:       page,
		Links:      document.Links,
		Alternates: resolveAlternates(page, u.Base(document.extracted.Base), alternates),
		Text:       document.Text,
		Extracted:  &document.extracted,
		document:   &document,
	}
}
