// Package crawlresult builds and reads the results of fetches, renders and probes. It makes no requests.
package crawlresult

import (
	"cmp"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/model/httpstatus"
	"github.com/crawlsight/crawlsight/pkg/directive"
	"github.com/crawlsight/crawlsight/pkg/robotstxt"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// RedirectTarget returns where a page redirects to, by its status or by a refresh without a delay, or "".
// Search engines follow both alike.
func RedirectTarget(page *pb.PageFetched) string {
	return cmp.Or(page.GetRedirectTo(), page.GetRefreshTo())
}

// Interstitial returns the consent or login page that a page redirects to, by its status or by a refresh.
func Interstitial(page *pb.PageFetched) (target weburl.URL, found bool) {
	location := RedirectTarget(page)
	if location == "" {
		return target, false
	}
	from, fromErr := weburl.Parse(page.Discovered.GetUrl())
	target, err := weburl.Parse(location)
	if fromErr != nil || err != nil {
		return target, false
	}
	return target, from.RedirectsToInterstitial(target, httpstatus.IsPermanentRedirect(int(page.Status)))
}

// MaxQuoteBytes caps how much of a header or an error is quoted in a result.
const MaxQuoteBytes = 500

// Canonical returns the canonical URL from a page's head, or else from its Link header.
// It returns "" if the page has no canonical that is a URL, or names itself.
func Canonical(page *pb.PageFetched) string {
	named := page.CanonicalHeader
	if facts := page.Facts; facts.GetCanonical() != "" && !facts.CanonicalOutsideHead && !HasInvalidCanonical(page) {
		named = facts.Canonical
	}
	self := page.Discovered.GetUrl()
	if named == "" || named == self || robotstxt.Escape(named) == robotstxt.Escape(self) {
		return ""
	}
	return named
}

// HasInvalidCanonical reports whether a page has a canonical link that is not an http or https URL.
func HasInvalidCanonical(page *pb.PageFetched) bool {
	named := page.Facts.GetCanonical()
	if named == "" || named == page.Discovered.GetUrl() {
		return false
	}
	_, err := weburl.Parse(named)
	return err != nil
}

// Directives returns a page's X-Robots-Tag lines and robots meta tags.
func Directives(page *pb.PageFetched) []directive.Source {
	var sources []directive.Source
	for _, line := range page.XRobotsTag {
		sources = append(sources, directive.Header(line))
	}
	for _, meta := range page.Facts.GetRobotsMeta() {
		sources = append(sources, directive.Source{MetaName: meta.Name, Value: meta.Content, Verbatim: meta.Source})
	}
	return sources
}

// Unvisited returns the result for a URL that was not requested, or gave no response.
func Unvisited(found *pb.UrlDiscovered, outcome pb.Outcome, reason string) *pb.PageFetched {
	return &pb.PageFetched{
		Discovered: found,
		Outcome:    outcome,
		Reason:     text.Clip(reason, MaxQuoteBytes),
		FetchedAt:  timestamppb.Now(),
	}
}

// Binary says what a body that is served as HTML is instead, as in "gzip data". It returns "" for any other response.
func Binary(page *pb.PageFetched) string {
	if page.Outcome != pb.Outcome_OUTCOME_FETCHED || page.Status/100 != 2 {
		return ""
	}
	return page.Reason
}

// DescribeResponse says in a few words what was returned instead of a page.
func DescribeResponse(page *pb.PageFetched) string {
	switch {
	case page.Outcome == pb.Outcome_OUTCOME_REDIRECTED:
		return "it redirected to " + page.RedirectTo
	case page.Outcome != pb.Outcome_OUTCOME_FETCHED:
		return page.Reason
	case Binary(page) != "":
		return "it returned " + Binary(page) + " as " + page.ContentType
	case page.Status/100 == 2:
		return "it returned " + page.ContentType
	}
	return "it returned " + httpstatus.Line(int(page.Status))
}
