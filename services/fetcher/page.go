package fetcher

import (
	"context"
	"slices"
	"strings"

	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/bus/frontier"
	"github.com/crawlsight/crawlsight/internal/gather/crawl"
	"github.com/crawlsight/crawlsight/internal/model/citability"
	"github.com/crawlsight/crawlsight/internal/model/cms"
	"github.com/crawlsight/crawlsight/internal/model/crawlresult"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// FetchOne fetches a single URL, without the broker, and does not follow redirects.
// It adds the facts that renders and probes do not need, such as the article's passages and the CMS.
func FetchOne(
	ctx context.Context, crawler *crawl.Crawler, policies crawl.Policies, found *pb.UrlDiscovered,
) (crawl.Visit, error) {
	visit, err := crawler.Visit(ctx, found, policies)
	if visit.Response != nil {
		visit.Page.KeptHeaders = crawler.KeptHeaders(visit.Response.Header)
	}
	if err != nil || visit.Extracted == nil {
		return visit, err
	}
	u, err := weburl.Parse(found.Url)
	if err != nil {
		return visit, err
	}
	page := visit.Page
	if !u.IsHome() {
		page.IsStory, page.Passages = citability.Read(*visit.Extracted)
	}
	if u.IsHome() || u == crawler.Start() {
		page.Platforms = cms.Detect(visit.Response.Header, visit.Response.Body)
		page.Navigation = crawler.Navigation(u, visit.Extracted)
	}
	page.Extracted = crawler.Extractor.Apply(visit.Response.Body, page.Facts.Charset)
	page.ReplyLink = firstReplyLink(visit.Links)
	return visit, nil
}

// firstReplyLink returns the first of WordPress's links for replying to a comment, or "".
func firstReplyLink(links []weburl.URL) string {
	for _, link := range links {
		if strings.Contains(link.Query, "replytocom=") {
			return text.Clip(link.String(), weburl.MaxBytes)
		}
	}
	return ""
}

// LinksToFollow returns the URLs that a visit adds to the crawl: the target of its redirect, and the page's links.
func LinksToFollow(settings *pb.Settings, visit crawl.Visit) []frontier.Link {
	from := visit.Page.Discovered
	// A consent or login page would be counted and scored in place of the page that it hides.
	if _, found := crawlresult.Interstitial(visit.Page); found {
		return nil
	}
	var links []frontier.Link
	target, redirects := visit.RedirectTarget()
	if redirects {
		links = append(links, frontier.Link{
			URL:        target,
			Source:     pb.Source_SOURCE_REDIRECT,
			Referrer:   from.Url,
			Hops:       from.Hops + 1,
			PastBudget: from.PastBudget,
		})
	}
	if visit.Page.Outcome == pb.Outcome_OUTCOME_REDIRECTED || from.PastBudget || settings.ListOnly {
		return links
	}
	links = append(links, frontier.LinksFrom(from.Url, pb.Source_SOURCE_LINK, visit.Links)...)
	for _, alternate := range visit.Alternates {
		links = append(links, frontier.Link{URL: alternate.Target, Source: pb.Source_SOURCE_ALTERNATE, Referrer: from.Url})
	}
	if !redirects {
		return links
	}
	// As a link, the target would start a new count of hops, and an endless chain would never end.
	untracked, _ := target.WithoutTracking()
	return slices.DeleteFunc(links, func(l frontier.Link) bool {
		return l.Source != pb.Source_SOURCE_REDIRECT && (l.URL == target || l.URL == untracked)
	})
}
