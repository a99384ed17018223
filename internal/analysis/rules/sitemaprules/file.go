// Package sitemaprules checks sitemap files and their entries, and compares the entries with the crawl.
package sitemaprules

import (
	"fmt"

	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/robotsrules"
	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/internal/model/crawlresult"
	"github.com/crawlsight/crawlsight/internal/model/httpstatus"
	"github.com/crawlsight/crawlsight/pkg/finding"
	"github.com/crawlsight/crawlsight/pkg/sitemap"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// FileRules check that a sitemap can be fetched and parsed.
var FileRules = []*rules.Rule{
	sitemapOK, SitemapUnreachable, SitemapMalformed, sitemapOverLimit, SitemapEmpty, SitemapWrongHost, nestedIndex,
}

// sitemapOK means that every entry of the file is known.
var sitemapOK = &rules.Rule{
	ID:         "M17.sitemap.ok",
	Title:      "The sitemap is served and well-formed",
	Grade:      rules.Pass(3),
	Confidence: finding.Established,
	Fixable:    finding.Advisory,
	Method:     rules.ByXML,

	Explanation: "The whole file was read without errors, and is within the protocol's limits. " +
		"This says nothing about the pages that it lists.",
	Expected: "The sitemap is served and well-formed.",
	Fix:      rules.NothingToDo,
	Source:   rules.DocSitemaps,

	OnSitemap: func(v *crawlresult.SitemapVisit) *pb.Candidate {
		if !v.Served() || blockedForGoogle(v) || v.Problems > 0 || overLimit(v) != nil {
			return nil
		}
		onlyOtherHosts := v.OnSite == 0 && v.OffSite.Count > 0
		if v.Entries == 0 || onlyOtherHosts {
			return nil
		}
		return rules.Observed("Read %s (%s).", text.Count(v.Entries, "URL"), v.Format)
	},
}

// SitemapUnreachable means that the site has a sitemap, although its entries may be unknown.
var SitemapUnreachable = &rules.Rule{
	ID:         "M17.sitemap.unreachable",
	Title:      "A sitemap could not be fetched",
	Grade:      rules.Fail(3),
	Confidence: finding.Established,
	Fixable:    finding.Advisory,
	Method:     rules.ByXML,

	Explanation: "robots.txt or a sitemap index lists a sitemap that returns an error or is disallowed for Googlebot, " +
		"so crawlers do not learn about its pages. A network error, a status such as 403, a firewall block or a Disallow " +
		"for Crawlsight may affect only Crawlsight. In those cases this rule is not measured.",
	Expected: "Every sitemap that robots.txt or an index lists returns 200.",
	Fix:      "Serve the file, or correct the Sitemap line or index entry that lists it.",
	Source:   rules.DocSitemaps,

	OnSitemap: func(v *crawlresult.SitemapVisit) *pb.Candidate {
		switch {
		case blockedForGoogle(v):
			return &pb.Candidate{
				Observed:    fmt.Sprintf("robots.txt line %d disallows it for Googlebot.", v.Googlebot.Line),
				Snippet:     v.Googlebot.Rule,
				Fingerprint: "sitemap " + v.Googlebot.Pattern,
			}
		case v.Served():
			return nil
		case v.UnreadReason != "":
			return rules.NotMeasured("The sitemap was not read: %s", v.UnreadReason)
		}
		status := httpstatus.Line(v.Status)
		return &pb.Candidate{
			Observed:    fmt.Sprintf("It returned %s. Named by %s", status, v.Found.NamedBy),
			Fingerprint: "sitemap " + status,
		}
	},
}

// blockedForGoogle ignores a robots.txt rule that disallows the whole site, which has its own finding.
func blockedForGoogle(v *crawlresult.SitemapVisit) bool {
	return !v.Googlebot.Allowed && v.Googlebot.Line > 0 && !v.Googlebot.ClosesSite()
}

// SitemapMalformed is a sitemap that can be read only in part.
var SitemapMalformed = &rules.Rule{
	ID:         "M17.sitemap.malformed",
	Title:      "A sitemap is malformed",
	Grade:      rules.Fail(3),
	Confidence: finding.Established,
	Fixable:    finding.Advisory,
	Method:     rules.ByXML,

	Explanation: "The file is not well-formed XML, is truncated, lists something that is not an absolute URL, or is not " +
		"a sitemap at all. Crawlsight reads what it can, but a search engine may stop at the error or reject the file. " +
		"A wrong namespace does not count.",
	Expected: "A well-formed XML sitemap, RSS or Atom feed, or text file of absolute URLs.",
	Fix: "Fix the generator: escape & as &amp;, write absolute URLs, and replace the file only " +
		"once it is complete.",
	Source: rules.DocSitemaps,

	OnSitemap: func(v *crawlresult.SitemapVisit) *pb.Candidate {
		if !v.Served() || v.Problems == 0 {
			return nil
		}
		c := rules.Observed("Read only in part (%s): %s.", text.Count(v.Entries, "URL"), v.First.Message)
		if v.Format == sitemap.Unknown {
			c = rules.Observed("Nothing could be read: %s.", v.First.Message)
		}
		c.Snippet = v.First.Text
		c.Line = uint32(v.First.Line)
		return c
	},
}

var sitemapOverLimit = &rules.Rule{
	ID:         "M17.sitemap.over_limit",
	Title:      "A sitemap exceeds a limit",
	Grade:      rules.Warn(3),
	Confidence: finding.Established,
	Fixable:    finding.Advisory,
	Method:     rules.ByXML,

	Explanation: "The protocol allows 50,000 entries and 50 MiB uncompressed in one file. " +
		"Crawlsight reads up to 200 MiB, and follows indexes 5 files deep. Exceeding these limits of its own " +
		"is reported here too.",
	Expected: "At most 50,000 entries and 50 MiB in a file, under one index.",
	Fix:      "Split the file, and list the parts in a single index.",
	Source:   rules.DocSitemaps,

	OnSitemap: overLimit,
}

func overLimit(v *crawlresult.SitemapVisit) *pb.Candidate {
	switch {
	case !v.Served():
		return nil
	case v.Stopped:
		return rules.Observed("Reading stopped after %s bytes and %s; --max-sitemap-bytes raises that limit.",
			text.Number(v.Bytes), text.Count(v.Entries, "URL"))
	case v.Bytes > sitemap.MaxBytes:
		return rules.Observed("It is %s bytes uncompressed; the limit is 50 MiB.", text.Number(v.Bytes))
	case v.Entries > sitemap.MaxEntries:
		return rules.Observed("It has %s entries; the limit is 50,000.", text.Number(v.Entries))
	case v.ManyImages.Count > 0:
		return withExample(v.ManyImages, "An entry has over 1,000 images, which is Google's limit.")
	case v.TooDeep:
		return rules.Observed("This index is %d files deep, so the sitemaps that it lists were not read.", v.Found.Depth)
	}
	return nil
}

// SitemapEmpty is not a fault in itself. It is a regression if the file had entries in the previous run.
var SitemapEmpty = &rules.Rule{
	ID:         "M17.sitemap.empty",
	Title:      "A sitemap is empty",
	Grade:      rules.ForReview,
	Confidence: finding.Established,
	Fixable:    finding.Advisory,
	Method:     rules.ByXML,

	Explanation: "The file is well-formed and has no entries, which suggests that the generator failed. " +
		"It is normal for a news sitemap on a quiet day. So a file in which an earlier run saw only news is not " +
		"reported while the site's newest article is over a day old. Nor is a sitemap for the current month or " +
		"year, until that has its first article.",
	Expected: "A sitemap lists the pages that should be found.",
	Fix:      "Check the generator, unless the file is expected to be empty at times.",
	Source:   rules.DocSitemaps,

	OnSitemap: func(v *crawlresult.SitemapVisit) *pb.Candidate {
		if !v.Served() || v.Entries > 0 || v.Problems > 0 || v.Stopped {
			return nil
		}
		return rules.Observed("The %s has no entries.", v.Format)
	},
}

// ExcuseEmpty turns the finding that a sitemap is empty into a pass, for a site that has nothing to list in it.
func ExcuseEmpty(candidates []*pb.Candidate) {
	for i, c := range candidates {
		if c.Rule == SitemapEmpty.ID {
			pass := rules.Observed("The sitemap has no entries, and the site has no article that is recent enough for it.")
			candidates[i] = sitemapOK.Stamp(pass, pb.Basis_BASIS_UNSPECIFIED)
		}
	}
}

// SitemapWrongHost may mean that the site's own pages are missing from the file.
var SitemapWrongHost = &rules.Rule{
	ID:         "M17.sitemap.wrong_host",
	Title:      "A sitemap lists pages on other hosts",
	Grade:      rules.Warn(3),
	Confidence: finding.Directional,
	Fixable:    finding.Advisory,
	Method:     rules.ByXML,

	Explanation: "Search engines accept entries for another host only if that host's robots.txt lists the sitemap, or " +
		"both hosts are verified in the same webmaster account. More often, the generator has the wrong base URL. " +
		"These entries are not audited.",
	Expected: "A sitemap lists pages of the host that serves it.",
	Fix:      "Set the generator's base URL to this host. If the entries are on subdomains, pass --include-subdomains.",
	Source:   rules.DocSitemaps,

	OnSitemap: func(v *crawlresult.SitemapVisit) *pb.Candidate {
		switch {
		case !v.Served() || !v.Hosted || v.OffSite.Count == 0:
			return nil
		case v.OnSite == 0:
			return withExample(v.OffSite, "Of its %s, none is on the audited site.", text.Count(v.Entries, "URL"))
		}
		return withExample(v.OffSite, "Not on the audited site: %s.", shareOfEntries(v.OffSite, v))
	},
}

var nestedIndex = &rules.Rule{
	ID:         "M17.sitemap.nested_index",
	Title:      "A sitemap index is listed in another index",
	Grade:      rules.Warn(2),
	Confidence: finding.Directional,
	Fixable:    finding.Advisory,
	Method:     rules.ByXML,

	Explanation: "An index may list only sitemaps. Search Console reportedly treats a nested index as an error, so its " +
		"sitemaps may never be read. Crawlsight does follow it.",
	Expected: "An index lists no other index.",
	Fix:      "List its sitemaps in the parent index, or list both indexes in robots.txt.",
	Source:   rules.DocSitemaps,

	OnSitemap: func(v *crawlresult.SitemapVisit) *pb.Candidate {
		if !v.Served() || v.Format != sitemap.Index || v.Found.Depth == 1 {
			return nil
		}
		return rules.Observed("This index is listed in %s", v.Found.NamedBy)
	},
}

// HidingEntries lists the rules whose finding means that some of the site's sitemap entries may be unknown.
var HidingEntries = []*rules.Rule{
	robotsrules.RobotsUnreachable, SitemapUnreachable, SitemapMalformed, sitemapOverLimit,
}
