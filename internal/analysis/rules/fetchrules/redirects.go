package fetchrules

import (
	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/model/crawlresult"
	"github.com/crawlsight/crawlsight/internal/model/httpstatus"
	"github.com/crawlsight/crawlsight/pkg/finding"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// RedirectLoop has no hook, because it needs the whole chain. See EndlessRedirect.
var RedirectLoop = &rules.Rule{
	ID:           "M1.fetch.redirect_loop",
	Title:        "The URL redirects in a loop, or too many times",
	Grade:        rules.Fail(4),
	LinkedOnly:   rules.Warn(2),
	Confidence:   finding.Established,
	Fixable:      finding.Advisory,
	Method:       rules.ByHeader,
	HiddenBy:     []*rules.Rule{ServerError},
	Disqualifies: true,

	Explanation: "The redirects come back to an earlier URL, or exceed the 10 hops that Googlebot follows. " + scoresZero,
	Expected:    "A redirect reaches a page in a few hops.",
	Fix: "Redirect straight to the final URL. Look for two redirect rules that undo each other, such as adding and " +
		"removing a trailing slash.",
	Source: rules.DocHTTPErrors,
}

// EndlessRedirect returns the RedirectLoop candidate for the first URL of a chain that loops or is too long.
func EndlessRedirect(chain []string, loops bool) *pb.Candidate {
	c := rules.Observed("It redirects more than %s.", text.Count(len(chain)-2, "time"))
	if loops {
		c = rules.Observed("Its redirects come back to %s.", chain[len(chain)-1])
		c.Fingerprint = "redirect loop"
	}
	if len(chain) > 4 {
		chain = append(chain[:4:4], "…")
	}
	c.Snippet = rules.QuoteChain(chain)
	return RedirectLoop.Stamp(c, pb.Basis_BASIS_REQUEST)
}

// BrokenRedirect has no hook, because it needs the whole chain. See RedirectToError.
var BrokenRedirect = &rules.Rule{
	ID:           "M1.fetch.broken_redirect",
	Title:        "A listed URL redirects to an error",
	Grade:        rules.Fail(4),
	Confidence:   finding.Established,
	Fixable:      finding.Advisory,
	Method:       rules.ByHeader,
	HiddenBy:     []*rules.Rule{ServerError},
	Disqualifies: true,

	Explanation: "The redirects of a URL from a sitemap or your URL list end at a 404, a 5xx or another error, so " +
		"crawlers get no page for it. It gets 0 on both scores. An audit reports the URL that returns the error " +
		"only if that is listed too.",
	Expected: expectedToLoad,
	Fix:      "Correct the redirect, or restore its target. If the page is gone, remove it from the sitemap.",
	Source:   rules.DocHTTPErrors,
}

// RedirectToError returns the BrokenRedirect candidate for a listed URL. It has the same cause as the error itself.
func RedirectToError(chain []string, endStatus int) *pb.Candidate {
	status := httpstatus.Line(endStatus)
	c := rules.Observed("Its redirects end at a URL that returned %s.", status)
	c.Snippet, c.Fingerprint = rules.QuoteChain(chain), status
	return BrokenRedirect.Stamp(c, pb.Basis_BASIS_REQUEST)
}

// MinRedirectsToOnePage is how many listed URLs must end at the same page for RedirectsToOnePage.
const MinRedirectsToOnePage = 5

// RedirectsToOnePage has no hook, because it needs every page's chain. See RedirectToOnePage.
var RedirectsToOnePage = &rules.Rule{
	ID:             "M1.fetch.funnelled",
	Title:          "Many listed URLs redirect to one page",
	Grade:          rules.Fail(4),
	Confidence:     finding.Directional,
	Fixable:        finding.Advisory,
	Method:         rules.ByHeader,
	HiddenBy:       []*rules.Rule{ServerError, BrokenRedirect},
	Unless:         []*rules.Rule{BrokenRedirect},
	NeedsFullAudit: true,
	Disqualifies:   true,

	Explanation: "Instead of each of these pages, crawlers get a login, a consent page or the home page. " +
		"Google may treat such a redirect as a 404. This is reported when 5 or more paths from a sitemap or your URL list " +
		"end at the same page (Crawlsight's own threshold). The target's query string is ignored if the target is a login, " +
		"if the query holds the return URL, or if it does not change the page's text. " +
		"Each of these URLs gets 0 on both scores.",
	Expected: "A listed URL is served, or redirects to a page of its own.",
	Fix:      "Serve the pages to visitors without cookies. If they are gone or merged, remove them from the sitemap.",
	Source:   rules.DocSiteMoves,
}

// RedirectToOnePage returns the RedirectsToOnePage candidate for a listed URL.
// pages is the number of listed URLs whose redirects have the same end.
func RedirectToOnePage(chain []string, end weburl.URL, pages int) *pb.Candidate {
	c := rules.Observed("It is one of %s that redirect to %s", text.Count(pages, "listed page"), end)
	c.Snippet = rules.QuoteChain(chain)
	c.Fingerprint = rules.RedirectCause(end)
	return RedirectsToOnePage.Stamp(c, pb.Basis_BASIS_REQUEST)
}

// Interstitial is reported only for URLs intended for indexing. A link to an account page should lead to a login.
var Interstitial = &rules.Rule{
	ID:         "M1.fetch.interstitial",
	Title:      "The URL redirects to a consent, login or subscription page",
	Grade:      rules.Unmeasured,
	Confidence: finding.Directional,
	Fixable:    finding.Advisory,
	Method:     rules.ByHeader,
	Unless:     []*rules.Rule{RedirectsToOnePage},

	Explanation: "Crawlsight was redirected to a page that visitors must get past first, so it could not read this " +
		"page. It recognises such a page by its name, or by a parameter that holds the return URL. " +
		"Crawlers keep no cookies, so they never reach the page either, unless the site exempts them.",
	Expected: "The page is served to a first request without cookies.",
	Fix: "Show the notice as an overlay on the page, without a redirect. " +
		"To audit the pages behind it, pass the cookie with --header.",
	Source: rules.DocSiteMoves,

	OnRequest: func(page *pb.PageFetched) *pb.Candidate {
		target, found := crawlresult.Interstitial(page)
		if !found {
			return nil
		}
		status := httpstatus.Line(int(page.Status))
		c := rules.Observed("Not audited: it returned %s, and redirects to %s", status, target.WithPath(target.Path))
		c.Fingerprint = "interstitial " + target.Host
		c.Snippet = "Location: " + text.Clip(page.RedirectTo, 300)
		if page.RefreshTo != "" {
			c.Snippet = page.Facts.GetClientRedirect()
		}
		return c
	},
}

// LeavesSite has no hook, because it needs the whole chain. See RedirectOffSite.
var LeavesSite = &rules.Rule{
	ID:             "M1.fetch.leaves_site",
	Title:          "A listed URL redirects to another site",
	Grade:          rules.Unmeasured,
	Confidence:     finding.Established,
	Fixable:        finding.Advisory,
	Method:         rules.ByHeader,
	Unless:         []*rules.Rule{RedirectsToOnePage, Interstitial},
	NeedsFullAudit: true,

	Explanation: "A URL from a sitemap or your URL list redirects to a host outside the audit, so Crawlsight does not " +
		"know what crawlers get there. The page counts as unread.",
	Expected: "A listed URL is served by the site itself.",
	Fix: "If the page has moved, remove it from the sitemap and audit the new site. " +
		"For a subdomain, pass --include-subdomains.",
	Source: rules.DocSiteMoves,
}

// RedirectOffSite returns the LeavesSite candidate for a listed URL whose redirects end outside the audit.
func RedirectOffSite(end weburl.URL) *pb.Candidate {
	c := rules.Observed("Not audited: it redirects to %s", end)
	c.Fingerprint = "leaves for " + end.Host
	return LeavesSite.Stamp(c, pb.Basis_BASIS_REQUEST)
}

var needsCookie = &rules.Rule{
	ID:         "M1.fetch.cookie_required",
	Title:      "The page redirects in a loop unless a cookie is sent",
	Grade:      rules.Warn(3),
	Confidence: finding.Directional,
	Fixable:    finding.Advisory,
	Method:     rules.ByHeader,

	Explanation: "The URL redirects a new visitor to set a cookie, and then back again. " +
		"Crawlsight sent the cookie and audited the page, but a crawler that keeps no cookies never reaches it.",
	Expected: "The page is served to a first request without cookies.",
	Fix:      "Set the cookie on the page's own response, without a redirect.",
	Source:   rules.DocHTTPErrors,

	OnRequest: func(page *pb.PageFetched) *pb.Candidate {
		if !page.NeedsCookie {
			return nil
		}
		return rules.Observed("The page was served only with the cookie that its redirect sets; " +
			"a crawler without cookies loops.")
	},
}
