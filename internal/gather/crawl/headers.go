package crawl

import (
	"iter"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/gather/httpclient"
	"github.com/crawlsight/crawlsight/internal/model/crawlresult"
	"github.com/crawlsight/crawlsight/pkg/pagefacts"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

const (
	maxHeaderLines = 50
	maxLinkHeaders = 5
)

// readHeaders records what a 2xx response's headers say about its content.
func readHeaders(page *pb.PageFetched, u weburl.URL, resp *httpclient.Response) {
	header := resp.Header
	page.XRobotsTag = headerLines(header, "X-Robots-Tag")
	page.ContentSignal = headerLines(header, "Content-Signal")
	page.ContentUsage = headerLines(header, "Content-Usage")
	page.TdmReservation = headerLines(header, "TDM-Reservation")
	if licenses := LinkTargets(header, "license", pagefacts.RSL); licenses != nil {
		page.Licenses = resolveAll(u.Base(""), licenses)
	}
	if canonicals := LinkTargets(header, "canonical", ""); canonicals != nil {
		distinct := append(slices.Compact(resolveAll(u.Base(""), canonicals)), "", "")
		page.CanonicalHeader = distinct[0]
		page.OtherCanonicalHeader = distinct[1]
	}
	page.LastModified = lastModified(resp)
}

func headerLines(header http.Header, name string) []string {
	values := header.Values(name)
	lines := make([]string, min(len(values), maxHeaderLines))
	for i := range lines {
		lines[i] = text.Clip(values[i], 2*crawlresult.MaxQuoteBytes)
	}
	return lines
}

var (
	linkValue     = regexp.MustCompile(`<([^>]*)>((?:[^<"]|"[^"]*")*)`)
	linkParameter = regexp.MustCompile(`(?i);\s*(rel|type|hreflang)\s*=\s*(?:"([^"]*)"|([^\s;,]*))`)
)

// LinkTargets returns the targets of the Link headers that have a relation. A media type, if given, must match too.
func LinkTargets(header http.Header, relation, mediaType string) (targets []string) {
	for target, parameters := range headerLinks(header, relation) {
		if strings.HasPrefix(strings.ToLower(parameters["type"]), mediaType) && len(targets) < maxLinkHeaders {
			targets = append(targets, target)
		}
	}
	return targets
}

func hreflangHeaders(header http.Header) (alternates []pagefacts.Alternate) {
	const maxAlternates, maxCodeBytes = 300, 64
	for target, parameters := range headerLinks(header, "alternate") {
		code := text.Clip(parameters["hreflang"], maxCodeBytes)
		if code != "" && pagefacts.MayBeHTML(parameters["type"]) && len(alternates) < maxAlternates {
			alternates = append(alternates, pagefacts.Alternate{Href: target, Hreflang: code})
		}
	}
	return alternates
}

// headerLinks yields the target and the parameters of each link in the Link headers that has a relation.
func headerLinks(header http.Header, relation string) iter.Seq2[string, map[string]string] {
	return func(yield func(string, map[string]string) bool) {
		for _, line := range header.Values("Link") {
			if !strings.Contains(strings.ToLower(line), relation) {
				continue
			}
			for _, link := range linkValue.FindAllStringSubmatch(line, -1) {
				parameters := map[string]string{}
				for _, p := range linkParameter.FindAllStringSubmatch(link[2], -1) {
					parameters[strings.ToLower(p[1])] = p[2] + p[3]
				}
				if slices.Contains(strings.Fields(strings.ToLower(parameters["rel"])), relation) && !yield(link[1], parameters) {
					return
				}
			}
		}
	}
}

// KeptHeaders returns those of a response's headers that the run stores.
func (c *Crawler) KeptHeaders(header http.Header) (kept map[string]string) {
	for _, name := range c.settings.KeepHeaders {
		if values := header.Values(name); values != nil {
			if kept == nil {
				kept = map[string]string{}
			}
			kept[strings.ToLower(name)] = text.Clip(strings.Join(values, ", "), 2*crawlresult.MaxQuoteBytes)
		}
	}
	return kept
}

// lastModified returns the Last-Modified time. It returns nil if that is just the time of the request.
func lastModified(resp *httpclient.Response) *timestamppb.Timestamp {
	modified, err := http.ParseTime(resp.Header.Get("Last-Modified"))
	now, noDate := http.ParseTime(resp.Header.Get("Date"))
	if noDate != nil {
		now = resp.At
	}
	if err != nil || now.Sub(modified) <= 2*time.Second {
		return nil
	}
	return timestamppb.New(modified)
}
