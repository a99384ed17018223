// Package fetchrules checks the HTTP response of each URL: its status, redirects, speed and size.
package fetchrules

import (
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/internal/model/httpstatus"
	"github.com/crawlsight/crawlsight/pkg/finding"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// Rules lists the family's rules.
var Rules = []*rules.Rule{
	NotFound, NoContent, ClientError, ServerError, WrongContentType,
	RedirectLoop, BrokenRedirect, RedirectsToOnePage, Interstitial, LeavesSite,
	SlowResponse, needsCookie, CrawlTrap, trackedLinks, truncated,
	Blocked, NoResponse, NotAudited,
}

const maxTimeToFirstByte = 3 * time.Second

// SlowResponse is based on a single timing, so it can come and go on a site that has not changed.
var SlowResponse = &rules.Rule{
	ID:         "M1.fetch.slow",
	Title:      "The server is slow to respond",
	Grade:      rules.Warn(2),
	Confidence: finding.Directional,
	Fixable:    finding.Advisory,
	Method:     rules.ByHeader,

	Explanation: "The first byte took more than 3 seconds (Crawlsight's own threshold), measured once from where " +
		"Crawlsight runs. Search engines crawl a slow host less, and an AI assistant that fetches a page for a waiting " +
		"user may give up.",
	Expected: "The first byte arrives within 3 seconds.",
	Fix:      "Cache the page, or find out what the server is waiting for.",
	Source:   rules.DocHTTPErrors,

	OnRequest: func(page *pb.PageFetched) *pb.Candidate {
		wait := page.FirstByte.AsDuration()
		if wait <= maxTimeToFirstByte || page.Outcome == pb.Outcome_OUTCOME_WALLED {
			return nil
		}
		return rules.Observed("The first byte took %.1f s.", wait.Seconds())
	},
}

var truncated = &rules.Rule{
	ID:         "M1.fetch.truncated",
	Title:      "The page is too large to read in full",
	Grade:      rules.ForReview,
	Confidence: finding.Directional,
	Fixable:    finding.Advisory,
	Method:     rules.ByHeader,

	Explanation: "The page exceeds Crawlsight's limit on size (15 MiB) or on links (100,000). " +
		"Only the part that was read was checked.",
	Expected: "The page fits within the limits.",
	Fix:      "Split the page, or raise --max-page-bytes or --max-page-links.",
	Source:   rules.DocGoogleBots,

	OnRequest: func(page *pb.PageFetched) *pb.Candidate {
		switch {
		case page.Truncated:
			return rules.Observed("Only the first %s bytes were read.", text.Number(page.BodyBytes))
		case page.Facts.GetLinksTruncated():
			return rules.Observed("Only the first %s links were read.", text.Number(page.Facts.Links))
		}
		return nil
	},
}

// Blocked covers bot challenges, WAF blocks, and statuses such as 403.
var Blocked = &rules.Rule{
	ID:         "M1.fetch.refused",
	Title:      "The site blocked Crawlsight",
	Grade:      rules.Unmeasured,
	Confidence: finding.Directional,
	Fixable:    finding.Advisory,
	Method:     rules.ByHeader,

	Explanation: "The response denied access (401, 402, 403, 406 or 451), came from a bot defence (a challenge, 418 " +
		"or 999), or was still 429 after Crawlsight slowed down. That shows how the site treats Crawlsight, not how it " +
		"treats search engines, so the page is not audited.",
	Expected: "Crawlsight is served the page.",
	Fix: "Unless the page is private, let Crawlsight through the firewall, pass credentials with " +
		"--header, or lower --rate.",
	Source: rules.DocHTTPErrors,

	OnRequest: func(page *pb.PageFetched) *pb.Candidate {
		if page.Outcome != pb.Outcome_OUTCOME_WALLED {
			return onStatus(httpstatus.IsDenial)(page)
		}
		return &pb.Candidate{Observed: "Not audited: " + page.Reason + ".", Fingerprint: page.Reason}
	},
}

// NoResponse is a network error or a timeout.
var NoResponse = &rules.Rule{
	ID:         "M1.fetch.no_response",
	Title:      "The URL gave no complete response",
	Grade:      rules.Unmeasured,
	Confidence: finding.Directional,
	Fixable:    finding.Advisory,
	Method:     rules.ByHeader,

	Explanation: "The request timed out or was cut off on every attempt. The fault may be in the network between " +
		"Crawlsight and the site, so the page is not audited and not scored.",
	Expected: "The URL responds within the time limit.",
	Fix: "Try the URL again, and raise --timeout if it is only slow. If it fails for everyone, " +
		"crawlers will drop it.",
	Source: rules.DocHTTPErrors,

	OnRequest: func(page *pb.PageFetched) *pb.Candidate {
		if page.Outcome != pb.Outcome_OUTCOME_FAILED {
			return nil
		}
		return rules.Observed("Not audited: %s.%s", page.Reason, foundWhere(page))
	},
}

// NotAudited covers the URLs that Crawlsight itself skipped or gave up on.
var NotAudited = &rules.Rule{
	ID:         "M1.fetch.not_audited",
	Title:      "Crawlsight did not fetch the page",
	Grade:      rules.Unmeasured,
	Confidence: finding.Established,
	Fixable:    finding.Advisory,
	Method:     rules.ByHeader,

	Explanation: "Crawlsight obeys robots.txt under its own name. A URL that is disallowed for Crawlsight still gets a " +
		"robots.txt verdict for every crawler, but its directives and links are unknown. " +
		"This rule also covers a URL that the run did not reach before its deadline, that Crawlsight repeatedly failed to " +
		"process, or whose host kept asking it to retry much later.",
	Expected: "Crawlsight may fetch the page.",
	Fix: "If the site is yours, pass --ignore-robots, or add a \"User-agent: Crawlsight\" group to robots.txt. " +
		"If the URL was not reached, audit again with more time.",
	Source: rules.DocRFC9309,

	OnRequest: func(page *pb.PageFetched) *pb.Candidate {
		if page.Outcome != pb.Outcome_OUTCOME_DISALLOWED && page.Outcome != pb.Outcome_OUTCOME_NOT_REACHED {
			return nil
		}
		return &pb.Candidate{Observed: "Not audited: " + page.Reason, Fingerprint: page.Outcome.String()}
	},
}
