package pagerules

import (
	"net/http"
	"regexp"
	"strings"

	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/score"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/model/crawlresult"
	"github.com/crawlsight/crawlsight/internal/model/httpstatus"
	"github.com/crawlsight/crawlsight/internal/model/urlscope"
	"github.com/crawlsight/crawlsight/pkg/finding"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// CanonicalRules check a canonical link that does not point to its own page.
var CanonicalRules = []*rules.Rule{
	CanonicalElsewhere, CanonicalRedirects, CanonicalBroken, CanonicalOnTestHost, canonicalOffSite, canonicalInvalid,
}

// OnCanonical wraps a check so that it applies only to a page whose canonical link points to another URL.
func OnCanonical(
	check func(page *rules.CrawledPage, target weburl.URL) *pb.Candidate,
) func(*rules.CrawledPage) *pb.Candidate {
	return func(page *rules.CrawledPage) *pb.Candidate {
		if !page.Read || page.Canonical.URL == "" {
			return nil
		}
		target, err := weburl.Parse(page.Canonical.URL)
		if err != nil || IsStagingCopyOf(page, target) {
			return nil
		}
		c := check(page, target)
		if c != nil {
			c.Snippet = page.Canonical.URL
			c.Basis = pb.Basis_BASIS_CONTENT
		}
		return c
	}
}

// IsStagingCopyOf reports whether the page is a test site's copy of the target. Such a canonical link is correct.
func IsStagingCopyOf(page *rules.CrawledPage, target weburl.URL) bool {
	return page.Settings.Environment != score.Production && target.Host != page.URL.Host && target.Path == page.URL.Path
}

// CanonicalElsewhere catches a template that writes the wrong canonical URL.
var CanonicalElsewhere = &rules.Rule{
	ID:           "M2.canonical.other_template",
	Title:        "The canonical link points to a different kind of page",
	Grade:        rules.Fail(4),
	Confidence:   finding.Directional,
	Fixable:      finding.Advisory,
	Method:       rules.ByLinks,
	Needs:        rules.CanonicalTarget,
	Disqualifies: true,

	Explanation: "A canonical link asks search engines to index another URL instead of this one. " +
		"This is reported when that URL has a different path pattern, title, H1 and text, or when an article points to the " +
		"home page. A print view, or a later page of a paginated list or article, does not count.",
	Expected: "An article's canonical link is its own URL, or another URL of the same article.",
	Fix:      "Make the template write the page's own URL.",
	Source:   rules.DocCanonical,

	AfterCrawl: OnCanonical(func(page *rules.CrawledPage, target weburl.URL) *pb.Candidate {
		if target.Host != page.URL.Host || pathPattern(target) == pathPattern(page.URL) {
			return nil
		}
		if isLaterPageOf(page.URL, target) || !isUnrelated(page, target) {
			return nil
		}
		template := strings.TrimPrefix(target.Template(), target.Host)
		c := rules.Observed("The canonical link points to a page of the template %s.", template)
		c.Fingerprint = "canonical " + template
		return c
	}),
}

// pathPattern returns a URL's template, ignoring its query and any trailing slash.
func pathPattern(u weburl.URL) string { return strings.TrimSuffix(u.WithPath(u.Path).Template(), "/") }

// isUnrelated reports whether the canonical target has different content, or is the home page for an article.
func isUnrelated(page *rules.CrawledPage, target weburl.URL) bool {
	isListing := page.URL.LooksLikeListing()
	hasOtherContent := page.Canonical.Status/100 == 2 && !page.Canonical.Alike
	if hasOtherContent && (page.IsArticle() || !isListing) {
		return true
	}
	isIndexFile := strings.HasPrefix(page.URL.Path, "/index.")
	return page.IsArticle() && target.IsHome() && !isListing && !isIndexFile
}

var pageNumber = regexp.MustCompile(`^(?:/|/page/|/page-?|-page-?)\d{1,2}/?$`)

// isLaterPageOf reports whether u is a numbered page of first.
// /news/12 is not: under a top-level section, a number is more likely to be an article's id.
func isLaterPageOf(u, first weburl.URL) bool {
	rest, isUnder := strings.CutPrefix(u.Path, strings.TrimSuffix(first.Path, "/"))
	isNested := strings.Contains(strings.Trim(first.Path, "/"), "/")
	isSlug := strings.Contains(first.Path, "-")
	return isUnder && pageNumber.MatchString(rest) && (isNested || isSlug)
}

// CanonicalRedirects needs the response for the canonical URL.
var CanonicalRedirects = &rules.Rule{
	ID:         "M2.canonical.redirects",
	Title:      "The canonical link points to a redirect",
	Grade:      rules.Warn(3),
	Confidence: finding.Directional,
	Fixable:    finding.Advisory,
	Method:     rules.ByLinks,
	Needs:      rules.CanonicalTarget,

	Explanation: "The canonical link and the redirect name different URLs to index, so a search engine " +
		"makes its own choice.",
	Expected: "The canonical URL returns 200.",
	Fix:      "Use the redirect's final URL in the canonical link.",
	Source:   rules.DocCanonical,

	AfterCrawl: OnCanonical(func(s *rules.CrawledPage, _ weburl.URL) *pb.Candidate {
		switch s.Canonical.RedirectTo {
		case "":
			return nil
		case s.URL.String():
			return rules.Observed("The canonical URL redirects back to this page.")
		}
		return rules.Observed("The canonical URL redirects to %s", s.Canonical.RedirectTo)
	}),
}

// CanonicalBroken ignores statuses such as 403, which may affect only Crawlsight.
var CanonicalBroken = &rules.Rule{
	ID:         "M2.canonical.broken",
	Title:      "The canonical link points to a URL that returns an error",
	Grade:      rules.Fail(4),
	Confidence: finding.Directional,
	Fixable:    finding.Advisory,
	Method:     rules.ByLinks,
	Needs:      rules.CanonicalTarget,

	Explanation: "The page asks to be indexed under a URL that does not work. A search engine either ignores the " +
		"canonical link or drops both URLs.",
	Expected: "The canonical URL returns 200.",
	Fix:      "Make the template write the page's own URL, or restore the canonical page.",
	Source:   rules.DocCanonical,

	AfterCrawl: OnCanonical(func(s *rules.CrawledPage, _ weburl.URL) *pb.Candidate {
		if status := int(s.Canonical.Status); status >= http.StatusBadRequest && !httpstatus.IsDenial(status) {
			return rules.Observed("The canonical URL returned %s.", httpstatus.Line(status))
		}
		return nil
	}),
}

func isTestHost(u weburl.URL) bool { return u.LooksLikeStaging() || u.IsLocal() }

// leavesSite reports whether a target's host is outside the audit and, if so, whether it looks like a test site.
// A link from one test site to another of the same kind does not count as a link to a test site.
func leavesSite(page *rules.CrawledPage, target weburl.URL) (leaves, toTestSite bool) {
	leaves = !urlscope.New(page.Settings).HasHost(target)
	bothStaging := target.LooksLikeStaging() && page.URL.LooksLikeStaging()
	bothLocal := target.IsLocal() && page.URL.IsLocal()
	return leaves, leaves && isTestHost(target) && !bothStaging && !bothLocal
}

func canonicalToHost(target weburl.URL) *pb.Candidate {
	return &pb.Candidate{
		Observed:    "The canonical link points to " + target.Host + ".",
		Fingerprint: "canonical " + target.Host,
	}
}

// CanonicalOnTestHost catches a release that was built with the wrong base URL.
var CanonicalOnTestHost = &rules.Rule{
	ID:           "M2.canonical.test_host",
	Title:        "The canonical link points to a test site",
	Grade:        rules.Fail(4),
	Confidence:   finding.Directional,
	Fixable:      finding.Advisory,
	Method:       rules.ByDOM,
	Disqualifies: true,

	Explanation: "The link points to localhost, a private IP address, or a subdomain such as staging or dev " +
		"(Crawlsight's own list). A release with the wrong base URL does this to every page.",
	Expected: "The canonical link points to the public site.",
	Fix:      "Set the base URL for production, and rebuild the site.",
	Source:   rules.DocCanonical,

	AfterCrawl: OnCanonical(func(page *rules.CrawledPage, target weburl.URL) *pb.Candidate {
		if _, toTestSite := leavesSite(page, target); !toTestSite {
			return nil
		}
		return canonicalToHost(target)
	}),
}

var canonicalOffSite = &rules.Rule{
	ID:         "M2.canonical.other_host",
	Title:      "The canonical link points to another site",
	Grade:      rules.ForReview,
	Confidence: finding.Established,
	Fixable:    finding.Advisory,
	Method:     rules.ByDOM,

	Explanation: "The page asks search engines to index another host's URL instead. " +
		"That is right for a syndicated article, but otherwise it gives the page's ranking to the other site. " +
		"Outside production, the same path on another host does not count.",
	Expected: "Only a copy of another site's page points to that site.",
	Fix:      "If the page is your own, make the template write its own URL.",
	Source:   rules.DocCanonical,

	AfterCrawl: OnCanonical(func(page *rules.CrawledPage, target weburl.URL) *pb.Candidate {
		if leaves, toTestSite := leavesSite(page, target); !leaves || toTestSite {
			return nil
		}
		return canonicalToHost(target)
	}),
}

var canonicalInvalid = &rules.Rule{
	ID:         "M2.canonical.invalid",
	Title:      "The canonical link is not a web address",
	Grade:      rules.Warn(3),
	Confidence: finding.Established,
	Fixable:    finding.Advisory,
	Method:     rules.ByDOM,

	Explanation: "The link is not an http or https URL, as when a build has written a file's path or left out the " +
		"host. A search engine cannot follow it, so the page is judged as if it had none.",
	Expected: "The canonical link is an absolute http or https URL.",
	Fix:      "Set the site's base URL, and rebuild the site.",
	Source:   rules.DocCanonical,

	OnContent: func(c *rules.Content) *pb.Candidate {
		if !crawlresult.HasInvalidCanonical(c.PageFetched) {
			return nil
		}
		return &pb.Candidate{
			Observed: "It is not an http or https URL.", Snippet: c.Facts.Canonical, Fingerprint: "invalid canonical",
		}
	},
}
