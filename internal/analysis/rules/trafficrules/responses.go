package trafficrules

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/internal/model/traffic"
	"github.com/crawlsight/crawlsight/pkg/bots"
	"github.com/crawlsight/crawlsight/pkg/finding"
)

var responseRules = []*Rule{crawlerBlocked, crawlerThrottled, crawlerTimedOut, crawlerGotErrors}

// A Refusal is one way in which a site turns a crawler away, with the rule that reports it.
type Refusal struct {
	Class traffic.StatusClass
	Rule  *Rule
}

// Refusals has the worst first.
var Refusals = []Refusal{
	{traffic.Blocked, crawlerBlocked}, {traffic.Failed, crawlerGotErrors}, {traffic.Throttled, crawlerThrottled},
}

// CauseFor returns the cause of the rule's findings for a crawler.
func (r Refusal) CauseFor(token string) string {
	return (&Incident{Rule: r.Rule, Bot: bots.Bot{Token: token}}).Cause()
}

const (
	// failureShare is the share of a crawler's requests from which an incident is a failure.
	failureShare = 0.05
	// noiseShare is the share below which an incident is only a note.
	noiseShare = 0.005
	// minRequests is the fewest requests for which a share is meaningful.
	minRequests = 3

	aboutGrades = " For a search, AI search or user-fetch crawler, this fails if it affects at least three requests " +
		"and 5% of them, over the whole period or on its last day. Otherwise it is a warning. " +
		"It is only a note below 0.5%, unless robots.txt is one of the URLs. It is also only a note once the crawler has " +
		"been served for a day since, and has fetched half of the URLs. The thresholds are Crawlsight's own."
	aboutRecovery = " A week of successful requests also makes it a note."
)

var crawlerBlocked = &Rule{
	Rule: rules.Rule{
		ID:         "M14.logs.refused",
		Title:      "A real crawler is blocked",
		Grade:      rules.Fail(4),
		Confidence: finding.Established,

		Explanation: "The crawler's verified requests got 401 or 403, or nginx dropped them (444). " +
			"A URL does not count if robots.txt disallows it for the crawler, if it is private or kept out of search, or if " +
			"it is a dot file. Nor does it count if it is not intended for indexing and blocks Crawlsight too. " +
			"A single page that is intended for indexing makes this at least a warning. " +
			"If an audit of the whole site found none of the URLs, and most requests are served, it is flagged for review." +
			aboutGrades,
		Expected: "A crawler that robots.txt allows is served.",
		Fix: "Find the rule in the firewall or the CDN, and exempt the crawler's IP addresses, which `crawlsight " +
			"allowlist` prints. If the block is intended, disallow the crawler in robots.txt.",
		Source: rules.DocHTTPErrors,
	},
	onHits: func(r *traffic.Requested, h *traffic.Hits) bool {
		deniesEveryone := !r.Wanted && (r.Status == http.StatusUnauthorized || r.Status == http.StatusForbidden)
		isDotFile := strings.Contains(r.URL.Path, "/.") && !strings.HasPrefix(r.URL.Path, "/.well-known/")
		isIntended := r.Excluded || r.Private || deniesEveryone || isDotFile
		return !isIntended && onResponse(traffic.Blocked)(r, h)
	},
	onIncident: func(i *Incident, v *traffic.Visitor, _ *traffic.Summary) (rules.Grade, string) {
		grade, observed := i.gradeFailures(v, false)
		if grade.Status.IsProblem() && i.Foreign == i.URLs && 2*i.Requests < v.Verified {
			return rules.ForReview, observed + " The run found no link to these URLs."
		}
		return grade, observed
	},
}

var crawlerThrottled = &Rule{
	Rule: rules.Rule{
		ID:         "M14.logs.throttled",
		Title:      "A real crawler is rate-limited",
		Grade:      rules.Fail(4),
		Confidence: finding.Established,

		Explanation: "The crawler's verified requests got 429. That slows crawlers down, and Google drops URLs that keep " +
			"returning it." + aboutGrades + aboutRecovery,
		Expected: "A crawler's requests are within the site's rate limit.",
		Fix:      "Raise the limit for the crawler's IP addresses, which `crawlsight allowlist` prints.",
		Source:   rules.DocHTTPErrors,
	},
	onHits:     onResponse(traffic.Throttled),
	onIncident: gradeTransient,
}

var crawlerTimedOut = &Rule{
	Rule: rules.Rule{
		ID:         "M14.logs.abandoned",
		Title:      "A real crawler gives up waiting",
		Grade:      rules.Fail(4),
		Confidence: finding.Directional,

		Explanation: "The crawler's verified requests ended in 499, or in CloudFront's 000: " +
			"it disconnected before the response came. An AI assistant that fetches for a user waits only a few seconds." +
			aboutGrades + aboutRecovery,
		Expected: "The site responds before a crawler disconnects.",
		Fix:      "Cache these pages, or find out what slows them down. Check that no firewall delays crawlers' requests.",
		Source:   rules.DocHTTPErrors,
	},
	onHits:     onResponse(traffic.Abandoned),
	onIncident: gradeTransient,
}

var crawlerGotErrors = &Rule{
	Rule: rules.Rule{
		ID:         "M14.logs.server_error",
		Title:      "A real crawler gets server errors",
		Grade:      rules.Fail(4),
		Confidence: finding.Established,

		Explanation: "The crawler's verified requests got 5xx. That slows crawlers down, and Google drops URLs that keep " +
			"returning it." + aboutGrades + aboutRecovery,
		Expected: "A crawler's requests succeed.",
		Fix:      "Look in the server's error log at these times. By default, nginx's rate limit also returns 503.",
		Source:   rules.DocHTTPErrors,
	},
	onHits:     onResponse(traffic.Failed),
	onIncident: gradeTransient,
}

// onResponse selects a verified crawler's requests that got a kind of response, for URLs that robots.txt allows.
func onResponse(kind traffic.StatusClass) func(*traffic.Requested, *traffic.Hits) bool {
	return func(_ *traffic.Requested, h *traffic.Hits) bool {
		return isVerified(h) && traffic.ClassOf(h.Status) == kind && h.Disallowed.Rule == ""
	}
}

func gradeTransient(i *Incident, v *traffic.Visitor, _ *traffic.Summary) (rules.Grade, string) {
	return i.gradeFailures(v, true)
}

// gradeFailures grades an incident of failed requests. A transient failure, such as a rate limit,
// does not depend on the URL. It can therefore end even if the crawler never requests those URLs again.
func (i *Incident) gradeFailures(v *traffic.Visitor, isTransient bool) (rules.Grade, string) {
	observed := fmt.Sprintf("%s got %s for %s. The last was on %s.",
		i.Bot.Token, i.statusList(), i.shareOfRequests(v), traffic.FormatTime(i.Last))
	reaches := func(share float64, minOverall uint64) bool {
		overall := i.Requests >= minOverall && float64(i.Requests) >= share*float64(v.Verified)
		onLastDay := i.LastDayRequests >= minRequests && float64(i.LastDayRequests) >= share*float64(v.Lately)
		return overall || onLastDay
	}
	switch servedFor := v.LastServed.Sub(i.Last); {
	case servedFor > traffic.Day && 2*i.Recovered >= i.URLs, servedFor > quietPeriod && isTransient:
		return rules.Pass(1), observed + " It has not happened since."
	case !reaches(noiseShare, 1) && !i.alwaysMatters:
		return rules.Pass(1), observed
	case servedFor > traffic.Day && i.Recovered > 0:
		recovered, all := text.Number(i.Recovered), text.Count(i.URLs, "URL")
		return rules.Warn(2), fmt.Sprintf("%s It has since fetched %s of the %s.", observed, recovered, all)
	case reaches(failureShare, minRequests) && i.Bot.Is(bots.Search, bots.Retrieval, bots.User):
		return i.Rule.Grade, observed
	}
	return rules.Warn(2), observed
}
