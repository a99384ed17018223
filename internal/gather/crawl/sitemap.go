package crawl

import (
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/gather/httpclient"
	"github.com/crawlsight/crawlsight/internal/model/crawlresult"
	"github.com/crawlsight/crawlsight/internal/model/httpstatus"
	"github.com/crawlsight/crawlsight/internal/model/robotspolicy"
	"github.com/crawlsight/crawlsight/pkg/sitemap"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

var errDisallowed = errors.New("the request is not allowed")

// Sitemap streams a sitemap file, calling each for every entry that is a valid URL. If the
// transfer is retried, each sees the first entries twice. If earlier is not nil, the request is conditional.
func (c *Crawler) Sitemap(
	ctx context.Context,
	found *pb.SitemapDiscovered,
	earlier *pb.SitemapCopy,
	policies Policies,
	each func(weburl.URL, sitemap.Entry) error,
) (*crawlresult.SitemapVisit, error) {
	file, err := weburl.Parse(found.Url)
	if err != nil {
		return nil, err
	}
	visit := &crawlresult.SitemapVisit{Found: found, Hosted: c.HasHost(file)}
	var eachErr error
	read := func(body io.Reader) (err error) {
		visit.SitemapStats = crawlresult.SitemapStats{At: time.Now()}
		visit.Summary, err = sitemap.Read(body, int64(c.settings.Limits.SitemapBytes), func(entry sitemap.Entry) error {
			if u, ok := c.noteEntry(visit, entry); ok {
				eachErr = each(u, entry)
			}
			return eachErr
		})
		if eachErr != nil {
			return nil // our own failure, so the request is not retried
		}
		return err
	}

	isConditional := false
	resp, err := follow(file, int(c.settings.Limits.Redirects), func(hop weburl.URL) (*httpclient.Response, error) {
		policy, err := policies(ctx, hop)
		if err != nil {
			return nil, err
		}
		visit.FinalURL = hop.String()
		visit.Googlebot = policy.Verdict(robotspolicy.Googlebot, hop)
		visit.UnreadReason = c.disallowReason(hop, policy)
		if visit.UnreadReason != "" {
			return nil, errDisallowed
		}
		req := c.request(hop, policy)
		req.RetryFor = c.settings.RetryFor.AsDuration()
		req.Header.Set("Accept", "application/xml,text/xml,*/*;q=0.8")
		// What robots.txt says of the file is part of its result, and may have changed.
		validators := Validators{earlier.GetEtag(), earlier.GetLastModified()}
		isConditional = visit.Googlebot.Allowed && validators.addTo(req.Header)
		return c.client.Stream(ctx, req, read)
	})
	switch {
	case errors.Is(err, errDisallowed):
		visit.Disallowed = true
	case siteFailure(err) != nil:
		visit.UnreadReason = err.Error()
	case err != nil:
		return nil, err
	case resp.Challenge != nil:
		visit.Status = resp.Status
		visit.UnreadReason = challengeReason(resp.Challenge)
	case httpstatus.IsDenial(resp.Status):
		visit.Status = resp.Status
		visit.UnreadReason = "it returned " + httpstatus.Line(resp.Status) + " to Crawlsight"
	default:
		visit.Status = resp.Status
		visit.Unchanged = isConditional && resp.Status == http.StatusNotModified
		visit.ETag, visit.LastModified = resp.Header.Get("ETag"), resp.Header.Get("Last-Modified")
		visit.Generated, _ = http.ParseTime(resp.Header.Get("Last-Modified")) // zero if it has none
	}
	return visit, eachErr
}

func (c *Crawler) noteEntry(visit *crawlresult.SitemapVisit, entry sitemap.Entry) (weburl.URL, bool) {
	u, err := weburl.Parse(entry.Loc)
	if err != nil || u.TooLong() {
		return u, false
	}
	visit.Add(u, entry, c.HasHost(u))
	if entry.IsSitemap {
		visit.TooDeep = visit.Found.Depth >= c.settings.Limits.SitemapDepth
	}
	return u, !visit.TooDeep
}
