package logjoin

import (
	"fmt"
	"slices"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/proberules"
	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/internal/model/traffic"
)

// How long before a run a request still counts as evidence.
// Logs tend to arrive a day late, and a blocked crawler visits less often.
const (
	maxServedAge  = 2 * traffic.Day
	maxBlockedAge = 7 * traffic.Day
)

// A refusalCheck tests whether the real crawler also meets a block that its simulated user agent met.
type refusalCheck struct {
	traffic.ProbeIssue
	rule string
	// groups holds the report's groups of the issue, the widest first.
	groups []report.Group
	// These split the pages that the block covers by what the real crawler last got.
	served, blocked, other requestTimes
	// These do the same for the other pages that Crawlsight was served.
	servedElsewhere, blockedElsewhere requestTimes
}

// requestTimes holds, for each of some pages, when the crawler last requested it.
type requestTimes []time.Time

func (c *requestTimes) add(at time.Time) { *c = append(*c, at) }

func (c requestTimes) last() (last time.Time) {
	for _, at := range c {
		last = traffic.Later(last, at)
	}
	return last
}

// after returns the pages that were requested after a time.
func (c requestTimes) after(since time.Time) requestTimes {
	return slices.DeleteFunc(slices.Clone(c), func(at time.Time) bool { return !at.After(since) })
}

func newRefusalChecks(blocks []traffic.ProbeIssue, groups []report.Group) (checks []*refusalCheck) {
	for _, probed := range blocks {
		ofIssue := slices.DeleteFunc(slices.Clone(groups), func(g report.Group) bool {
			return g.Example.Cause != probed.Cause || !slices.Contains(proberules.BlockRuleIDs(), g.ID)
		})
		if len(ofIssue) > 0 {
			checks = append(checks, &refusalCheck{ProbeIssue: probed, rule: ofIssue[0].ID, groups: ofIssue})
		}
	}
	return checks
}

// covers reports whether a probe found the block on the page, or the block's scope includes the page.
func (c *refusalCheck) covers(r *traffic.Requested) bool {
	if slices.Contains(r.Causes, c.Cause) {
		return true
	}
	inScope := slices.ContainsFunc(c.groups, func(g report.Group) bool { return g.Reaches(r.Template, r.Section) })
	return inScope && r.Status/100 == 2 && !r.Excluded
}

func (c *refusalCheck) isBlock(status int) bool {
	switch traffic.ClassOf(status) {
	case traffic.Blocked, traffic.Throttled:
		return true
	case traffic.Served:
		return false
	default:
		return slices.Contains(c.Statuses, uint16(status))
	}
}

func (c *refusalCheck) add(r *traffic.Requested) {
	var latest traffic.Hits
	var requests, blocked uint64
	var lastBlocked time.Time
	for _, h := range r.Hits {
		if h.Bot.Token != c.Bot || h.Verification != traffic.Verified || h.Disallowed.Rule != "" {
			continue
		}
		requests += h.Count
		if h.Until.After(latest.Until) {
			latest = h
		}
		if c.isBlock(h.Status) {
			blocked += h.Count
			lastBlocked = traffic.Later(lastBlocked, h.Until)
		}
	}
	if requests == 0 {
		return
	}
	served, refused, other := &c.served, &c.blocked, &c.other
	if !c.covers(r) {
		if r.Status/100 != 2 {
			return
		}
		served = &c.servedElsewhere
		refused = &c.blockedElsewhere
		other = &requestTimes{}
	}
	// A firewall that stops only some of the requests still blocks the crawler.
	oftenBlocked := 10*blocked >= requests && latest.Until.Sub(lastBlocked) <= traffic.Day
	switch {
	case c.isBlock(latest.Status) || oftenBlocked:
		refused.add(lastBlocked)
	case traffic.ClassOf(latest.Status) == traffic.Served:
		served.add(latest.Until)
	default:
		other.add(latest.Until)
	}
}

func (c *refusalCheck) evidence(probedAt time.Time) traffic.RefusalEvidence {
	verdict, reason := c.verdict(probedAt)
	opening := map[string]string{
		traffic.Confirmed: "The logs confirm it: ",
		traffic.Refuted:   "The logs refute it: ",
		traffic.Open:      "The logs cannot tell: ",
	}[verdict]
	says := opening + reason + "."
	return traffic.RefusalEvidence{Rule: c.rule, Cause: c.Cause, Bot: c.Bot, Verdict: verdict, Says: says}
}

// minRefusalsInARow is how many pages must have been refused since the last was served, to show a new block.
const minRefusalsInARow = 3

func (c *refusalCheck) verdict(probedAt time.Time) (verdict, reason string) {
	total := len(c.served) + len(c.blocked) + len(c.other)
	requested := text.Count(total, "such page")
	describe := func(outcome string, times requestTimes) string {
		return fmt.Sprintf("the real %s was %s on %s of the %s that it requested, last on %s",
			c.Bot, outcome, text.Number(len(times)), requested, traffic.FormatTime(times.last()))
	}
	mostlyBlocked := 2*len(c.blocked) >= total
	mostlyServed := 10*len(c.served) > 9*total
	lastServed := c.served.last()
	// A crawler takes days to come back to most pages, so a new block shows only in its latest requests.
	blockedSince := c.blocked.after(lastServed)
	lastServedAnywhere := traffic.Later(lastServed, c.servedElsewhere.last())
	refusedSince := slices.Concat(blockedSince, c.blockedElsewhere.after(lastServedAnywhere))
	isRecent := probedAt.Sub(c.blocked.last()) <= maxBlockedAge
	switch {
	case total == 0:
		return traffic.Open, "they have no verified request by " + c.Bot + " for such pages. " +
			"An origin server's log lacks the requests that a CDN blocked"
	case mostlyBlocked && isRecent:
		return traffic.Confirmed, describe("blocked", c.blocked)
	case mostlyBlocked:
		return traffic.Open, describe("blocked", c.blocked) + ", which is too long ago"
	case len(blockedSince) >= minRefusalsInARow && isRecent:
		return traffic.Confirmed, fmt.Sprintf(
			"the real %s was last served such a page on %s, and has been blocked on %s since",
			c.Bot, traffic.FormatTime(lastServed), text.Number(len(blockedSince)))
	case !mostlyServed:
		return traffic.Open, fmt.Sprintf("of the %s that the real %s requested, it was served %s and blocked on %s",
			requested, c.Bot, text.Number(len(c.served)), text.Number(len(c.blocked)))
	case slices.ContainsFunc(c.Statuses, func(status uint16) bool { return status/100 == 2 }):
		return traffic.Open, "the bot challenge returns 200, just as the page does"
	case probedAt.Sub(lastServed) > maxServedAge:
		return traffic.Open, describe("served", c.served) + ", which is too long ago"
	case lastServed.Before(c.Since):
		return traffic.Open, describe("served", c.served) + ", which is before the block was first seen"
	case len(refusedSince) > 0:
		return traffic.Open, describe("served", c.served) + ", and has been blocked on " +
			text.Count(len(refusedSince), "page") + " since"
	}
	return traffic.Refuted, describe("served", c.served)
}
