package fetchrules

import (
	"fmt"
	"strings"

	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/internal/model/crawlresult"
	"github.com/crawlsight/crawlsight/internal/model/httpstatus"
	"github.com/crawlsight/crawlsight/internal/model/urlscope"
	"github.com/crawlsight/crawlsight/pkg/finding"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// NotFound sets both scores to 0 for a URL that is intended for indexing.
var NotFound = &rules.Rule{
	ID:           "M1.fetch.not_found",
	Title:        "The URL returns 404 or 410",
	Grade:        rules.Fail(4),
	LinkedOnly:   rules.Warn(2),
	Confidence:   finding.Established,
	Fixable:      finding.Advisory,
	Method:       rules.ByHeader,
	HiddenBy:     []*rules.Rule{ServerError},
	Disqualifies: true,

	Explanation: "Search engines drop a URL that no longer exists. " + scoresZero +
		" A URL found only through links counts as a broken link, and is not scored.",
	Expected: expectedToLoad,
	Fix:      "Restore or redirect the page, or correct the link or sitemap entry that points to it.",
	Source:   rules.DocHTTPErrors,

	OnRequest: onStatus(rules.IsGone),
}

// NoContent sets both scores to 0 for a URL that is intended for indexing.
var NoContent = &rules.Rule{
	ID:           "M1.fetch.no_content",
	Title:        "The URL returns 204, with no content",
	Grade:        rules.Fail(4),
	LinkedOnly:   rules.Warn(1),
	Confidence:   finding.Established,
	Fixable:      finding.Advisory,
	Method:       rules.ByHeader,
	HiddenBy:     []*rules.Rule{ServerError},
	Disqualifies: true,

	Explanation: "A 204 or 205 response has no page in it, so search engines have nothing to index. " + scoresZero,
	Expected:    expectedToLoad,
	Fix:         "Serve the page with status 200, or remove it from links and sitemaps.",
	Source:      rules.DocHTTPErrors,

	OnRequest: onStatus(httpstatus.HasNoContent),
}

// WrongContentType is about a response that Crawlsight does not read as a page.
var WrongContentType = &rules.Rule{
	ID:           "M1.fetch.wrong_content_type",
	Title:        "A page's body does not match its Content-Type",
	Grade:        rules.Fail(4),
	LinkedOnly:   rules.Warn(2),
	Confidence:   finding.Directional,
	Fixable:      finding.Advisory,
	Method:       rules.ByHeader,
	HiddenBy:     []*rules.Rule{ServerError},
	Disqualifies: true,

	Explanation: "The body is an HTML document, but its Content-Type is text/plain or an octet-stream. " +
		"Browsers show its source or download it. A crawler that trusts the header does not read its title, links or " +
		"directives. Or the Content-Type is HTML, but the body is binary, as when a page is compressed twice or " +
		"without a Content-Encoding. Browsers then show garbage. " + scoresZero,
	Expected: "HTML is served as text/html, and a body that is served as text/html is text once it is decoded.",
	Fix: "Send Content-Type: text/html for HTML, and for nothing else. Compress a page once, and name the " +
		"compression in Content-Encoding. On object storage, set both headers when you upload the file.",
	Source: rules.DocHTTPErrors,

	OnRequest: func(page *pb.PageFetched) *pb.Candidate {
		body := crawlresult.Binary(page)
		if page.MislabelledHtml {
			body = "HTML"
		}
		if body == "" {
			return nil
		}
		header := "Content-Type: " + page.ContentType
		return &pb.Candidate{
			Observed:    fmt.Sprintf("The body is %s, but is served as %s.", body, page.ContentType),
			Snippet:     header,
			Fingerprint: header,
		}
	},
}

// ClientError covers the 3xx and 4xx statuses that no other rule does.
var ClientError = &rules.Rule{
	ID:           "M1.fetch.client_error",
	Title:        "The URL returns a client error, or a redirect without a usable target",
	Grade:        rules.Fail(4),
	LinkedOnly:   rules.Warn(2),
	Confidence:   finding.Established,
	Fixable:      finding.Advisory,
	Method:       rules.ByHeader,
	HiddenBy:     []*rules.Rule{ServerError},
	Disqualifies: true,

	Explanation: "Search engines treat any 4xx status except 429 as a page that does not exist. " +
		"This rule covers the 4xx statuses other than 404, 410, a denial of access and 418, which bot defences send. " +
		"It also covers redirects that lead nowhere.",
	Expected: expectedToLoad,
	Fix:      "Make the URL respond to a plain GET request, or remove it from links and sitemaps.",
	Source:   rules.DocHTTPErrors,

	OnRequest: onStatus(func(status int) bool {
		return status >= 300 && status < 500 && !rules.IsGone(status) && !httpstatus.IsDenial(status)
	}),
}

// ServerError sets both scores to 0 for a URL that is intended for indexing.
var ServerError = &rules.Rule{
	ID:           "M1.fetch.server_error",
	Title:        "The URL returns a server error",
	Grade:        rules.Fail(4),
	LinkedOnly:   rules.Fail(3),
	Confidence:   finding.Established,
	Fixable:      finding.Advisory,
	Method:       rules.ByHeader,
	Disqualifies: true,

	Explanation: "The URL returned 5xx, and did so again on retry. Server errors make Google crawl the whole site more " +
		"slowly, and Google drops a URL that keeps returning them. " + scoresZero,
	Expected: expectedToLoad,
	Fix:      "Find the request in the server's error log.",
	Source:   rules.DocHTTPErrors,

	OnRequest: onStatus(func(status int) bool { return status >= 500 && !httpstatus.IsBotDefence(status) }),
}

// onStatus returns a hook that reports the matching statuses. Each status is its own issue.
func onStatus(matches func(status int) bool) func(*pb.PageFetched) *pb.Candidate {
	return func(page *pb.PageFetched) *pb.Candidate {
		if page.Outcome != pb.Outcome_OUTCOME_FETCHED || !matches(int(page.Status)) {
			return nil
		}
		status := httpstatus.Line(int(page.Status))
		response := strings.TrimSpace(status + " " + page.Reason)
		return &pb.Candidate{Observed: "It returned " + response + "." + foundWhere(page), Fingerprint: status}
	}
}

// WithInlinks returns a finding of a broken URL with all its links counted, in place of the one that the crawl
// happened to follow.
func WithInlinks(observed string, page *pb.PageFetched, links *rules.Links) string {
	if links == nil || links.FirstSource == "" {
		return observed
	}
	if urlscope.IsLink(page.Discovered.GetSource()) {
		observed = strings.TrimSuffix(observed, foundWhere(page))
	}
	if links.Inlinks == 1 {
		return observed + " Linked from " + links.FirstSource
	}
	return fmt.Sprintf("%s Linked from %s, such as %s", observed, text.Count(links.Inlinks, "page"), links.FirstSource)
}

// foundWhere says where the crawl found a URL, so that the reader can fix the reference to it.
func foundWhere(page *pb.PageFetched) string {
	switch referrer := page.Discovered.Referrer; page.Discovered.Source {
	case pb.Source_SOURCE_SITEMAP:
		return " Listed in " + referrer
	case pb.Source_SOURCE_LINK:
		return " Linked from " + referrer
	case pb.Source_SOURCE_SCRIPT:
		return " Linked by a script on " + referrer
	case pb.Source_SOURCE_ALTERNATE:
		return " Named as an alternate by " + referrer
	case pb.Source_SOURCE_REDIRECT:
		return " Redirected from " + referrer
	default:
		return ""
	}
}

const (
	scoresZero     = "A URL that is intended for indexing gets 0 on both scores."
	expectedToLoad = "Every listed or linked URL returns 200, or redirects to a URL that does."
)
