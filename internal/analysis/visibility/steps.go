package visibility

import (
	"cmp"
	"slices"
	"strings"

	"github.com/crawlsight/crawlsight/internal/analysis/inventory"
	"github.com/crawlsight/crawlsight/internal/analysis/pageclass"
	"github.com/crawlsight/crawlsight/internal/model/robotspolicy"
	"github.com/crawlsight/crawlsight/internal/model/traffic"
	"github.com/crawlsight/crawlsight/pkg/bots"
)

// A question is one engine's view of a page.
type question struct {
	*Page
	engine bots.Engine
	visit  Visit
}

// check returns the result of a step. It is unknown if it hangs on an issue that is in doubt.
func (q question) check(step Step) Check {
	own := q.checkAsStored(step)
	for _, doubt := range q.Doubts {
		unknown := Check{Step: step, Result: Unknown, Basis: Unchecked, Cause: doubt.Cause}
		if doubt.Example == nil {
			if own.Result != Yes && own.Cause == doubt.Cause {
				unknown.Reason = "It had this issue at its last check, and the pages like it no longer do."
				return unknown
			}
			continue
		}
		similar := question{doubt.Example, q.engine, q.visit}.checkAsStored(step)
		if own.Result.Passes() && similar.Result.isWorseThan(own.Result) && similar.Cause == doubt.Cause {
			unknown.Reason = "Most pages like it have an issue that its last check did not show."
			return unknown
		}
	}
	return own
}

// checkAsStored returns a step's worst obstacle or, without one, what the response alone shows.
// Of equal obstacles, one that is not intended comes first.
func (q question) checkAsStored(step Step) Check {
	worst := q.baseline(step)
	for _, o := range obstacles {
		if o.step != step {
			continue
		}
		check, applies := o.checkFor(q)
		isLessIntended := check.Result == worst.Result && worst.Intended != "" && check.Intended == ""
		switch {
		case !applies:
		case check.Result.isWorseThan(worst.Result) || isLessIntended:
			worst = check
		case step == Served && check.Result == No && worst.Rule == "": // it explains what the logs show
			worst.Cause = check.Cause
		}
	}
	worst.Step = step
	if strings.Contains(worst.Reason, "{") {
		// A strings.Replacer takes longer to build than the rest of the check.
		worst.Reason = strings.ReplaceAll(worst.Reason, "{engine}", q.engine.Name)
		worst.Reason = strings.ReplaceAll(worst.Reason, "{crawler}", q.engine.Crawler)
		worst.Reason = strings.ReplaceAll(worst.Reason, "{token}", q.engine.Token)
		worst.Reason = strings.ReplaceAll(worst.Reason, "{fetcher}", q.engine.UserFetcher)
	}
	return worst
}

func outcome(result Result, basis Basis, reason string) Check {
	return Check{Result: result, Basis: basis, Reason: reason}
}

func (q question) baseline(step Step) Check {
	isServed := q.Response == inventory.HTMLPage || q.Response == inventory.OtherFile
	switch {
	case step == Allowed:
		return q.allowed()
	case step == Served:
		return q.served()
	case !isServed:
		return outcome(Unknown, Unchecked, "Crawlsight has not read the page.")
	case q.fact(inventory.Recorded) == nil:
		return outcome(Unknown, Unchecked, "An earlier version of Crawlsight checked the page, and did not record this.")
	case step == Readable:
		return q.readable()
	case step == Index:
		return outcome(Yes, Measured, "No directive or canonical link keeps it out of the index.")
	case q.Excluded:
		return outcome(Unknown, Unchecked, "The page is excluded from search, so this was not checked.")
	}
	return outcome(Yes, Measured, "Nothing on the page restricts quoting.")
}

func (q question) allowed() Check {
	v := q.verdict(q.engine.Token)
	switch {
	case !v.Certain:
		return outcome(Unknown, Unchecked, "robots.txt was not read, or it is not known how {token} reads it.")
	case !v.Allowed:
		rule := cmp.Or(blockRules[q.engine.Token], blocksCitationBots)
		return q.disallowed(v, rule, outcome(No, Measured, "robots.txt disallows it for {token}."))
	}
	if user := q.verdict(q.engine.UserFetcher); user.Certain && !user.Allowed {
		const reason = "robots.txt disallows it for {fetcher}, which opens a page when a user asks about it."
		return q.disallowed(user, blocksUserFetch, outcome(Limited, Measured, reason))
	}
	check := outcome(Yes, Measured, "robots.txt allows it for {token}.")
	check.Line, check.Snippet = v.Line, v.Rule
	return check
}

const (
	blocksCitationBots = "M14.citation_bots.blocked"
	blocksUserFetch    = "M14.user_fetch.blocked"
)

// blockRules holds the rule that reports a block of each search crawler.
var blockRules = map[string]string{
	robotspolicy.Googlebot:     "M1.robots.blocks_googlebot",
	robotspolicy.GooglebotNews: "M1.robots.blocks_googlebot_news",
	robotspolicy.Bingbot:       "M1.robots.blocks_bingbot",
}

// disallowed adds the deciding line to a check, and the issue that reports that line, by the given rule if possible.
func (q question) disallowed(v pageclass.Verdict, rule string, check Check) Check {
	check.Line, check.Snippet = v.Line, v.Rule
	for _, f := range q.Findings {
		if f.Line == v.Line && ReportsBlock(f.Rule) && (check.Rule == "" || f.Rule == rule && check.Rule != rule) {
			check.Cause = f.Cause
		}
	}
	return check
}

// ReportsBlock reports whether a rule's finding is about a line of robots.txt that disallows the page for an engine.
func ReportsBlock(rule string) bool {
	for _, own := range blockRules {
		if rule == own {
			return true
		}
	}
	return rule == blocksCitationBots || rule == blocksUserFetch || rule == "M1.robots.excluded"
}

func (q question) served() Check {
	isProbed := q.fact(inventory.Probed) != nil
	switch {
	case q.visit == RefusedVisit && q.Response != inventory.NoPage:
		return outcome(No, Measured, "The logs show that the last request by the real {crawler} was refused or failed.")
	case q.Response != inventory.UnreadPage && q.fact(inventory.Redirects) != nil:
		return q.causedBy(noPageRules, outcome(No, Measured, "The URL redirects."))
	case q.Response == inventory.NoPage:
		return q.causedBy(noPageRules, outcome(No, Measured, "The URL returns an error, or something other than its page."))
	case q.visit == ServedVisit:
		return outcome(Yes, Measured, "The logs show that the real {crawler} was served it.")
	case q.Response == "":
		return outcome(Unknown, Unchecked, "Crawlsight has not requested the URL.")
	case q.Response == inventory.UnreadPage:
		return q.causedBy(unreadRules, outcome(Unknown, Unchecked, "Crawlsight itself was not served the page."))
	case q.hasRefutedBlock():
		return outcome(Yes, Inferred, "The site blocks a simulated {crawler}, and the logs show that it serves the real one.")
	case isProbed:
		return outcome(Yes, Measured, "A request with the user agent of {crawler} got the page.")
	case q.fact(inventory.ProbedAlike) != nil:
		return outcome(Yes, Inferred, "Requests with the user agent of {crawler} got similar pages.")
	}
	return outcome(Yes, Inferred, "Crawlsight got the page. It was not requested with the user agent of {crawler}.")
}

func (q question) hasRefutedBlock() bool {
	return slices.ContainsFunc(q.Findings, func(f Finding) bool {
		return f.Logs == traffic.Refuted && f.Agent == q.engine.Crawler
	})
}

func (q question) readable() Check {
	switch {
	case q.Response == inventory.OtherFile:
		return outcome(Unknown, Unchecked, "It is not HTML, and Crawlsight reads no other files.")
	case q.fact(inventory.Prerendered) != nil:
		return outcome(Yes, Measured, "The user agent of {crawler} gets a prerendered page.")
	case q.Excluded:
		return outcome(Unknown, Unchecked, "The page is excluded from search, so this was not checked.")
	case q.fact(inventory.Rendered) != nil:
		return outcome(Yes, Measured, "The text is in the HTML, and stays when scripts run.")
	case q.fact(inventory.LooksLikeShell) != nil && q.finding(appShell, textInData, prerendered) == nil:
		const reason = "The HTML has almost no text, and the page has not been fully rendered."
		return q.causedBy(unrenderedRules, outcome(Unknown, Unchecked, reason))
	}
	return outcome(Yes, Inferred, "The HTML has its text. This page was not rendered.")
}

func (q question) verdict(token string) pageclass.Verdict {
	return (&pageclass.Class{Access: q.Access}).Verdict(token)
}

// fact returns the first fact of a kind that applies to the engine, or nil.
func (q question) fact(kind inventory.FactKind) *inventory.Fact {
	for i, f := range q.Facts {
		if f.Kind == kind && f.AppliesTo(q.engine.Token, q.engine.Crawler) {
			return &q.Facts[i]
		}
	}
	return nil
}

// finding returns a finding of the first of some rules that has one, unless it is about another crawler.
func (q question) finding(rules ...string) *Finding {
	return q.findingWhere(rules, func(f Finding) bool { return f.Agent == "" || f.Agent == q.engine.Crawler })
}

func (q question) findingWhere(rules []string, matches func(Finding) bool) *Finding {
	for _, rule := range rules {
		if at := slices.IndexFunc(q.Findings, func(f Finding) bool { return f.Rule == rule && matches(f) }); at >= 0 {
			return &q.Findings[at]
		}
	}
	return nil
}

func (q question) causedBy(rules []string, check Check) Check {
	if f := q.finding(rules...); f != nil {
		check.Cause = f.Cause
	}
	return check
}
