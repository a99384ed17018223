package alert

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/trafficrules"
	"github.com/crawlsight/crawlsight/internal/app/diff"
	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/model/traffic"
	"github.com/crawlsight/crawlsight/internal/store"
	"github.com/crawlsight/crawlsight/pkg/bots"
)

// This file raises the alerts that come from a site's access logs.

// A LogChange says which crawlers the logs show to be refused, or to have stopped coming.
type LogChange struct {
	Crawlers []string `json:"crawlers"`
	// Rule reports the refusals. It is empty for crawlers that have stopped coming.
	Rule string `json:"rule,omitempty"`
	// Until is where the logs ended.
	Until time.Time `json:"until"`
}

// A crawlerChange is what has happened to one crawler.
type crawlerChange struct {
	token, details string
	since          time.Time
}

// A logCheck looks for changes in the logs that a report has.
type logCheck struct {
	Outbox
	report  *report.Report
	earlier []store.Alert
	now     time.Time
	alerts  []*Alert
}

// CheckLogs raises alerts from the logs, as they were last compared with the site's latest scored sweep.
// Only one process may call it for a site at a time.
func (o Outbox) CheckLogs(ctx context.Context) error {
	id, err := o.Store.LatestSweepWithLogs(ctx, o.Site)
	if id == "" {
		return err
	}
	r, err := o.Store.Report(ctx, id)
	// Old logs say nothing of what is happening now.
	if err != nil || r.Traffic == nil || time.Since(r.Traffic.Until) > retryPeriod {
		return err
	}
	c := logCheck{Outbox: o, report: r, now: time.Now().UTC().Truncate(time.Millisecond)}
	c.earlier, err = o.Store.Alerts(ctx, store.AlertFilter{Name: o.Site, Since: r.Traffic.From}, 0, maxPending)
	if err != nil {
		return err
	}
	site := weburl.FromString(r.Run.Site)
	var hours map[string][]traffic.Hour
	for _, refusal := range trafficrules.Refusals {
		causes := causesOf(r, refusal)
		if len(causes) == 0 && hours != nil {
			continue
		}
		if hours, err = o.Store.CrawlerHours(ctx, site, r.Traffic.Period, id, refusal.Class, causes); err != nil {
			return err
		}
		c.addRefused(refusal, hours)
	}
	sourceEnds, err := o.Store.SourceEnds(ctx, site)
	if err != nil {
		return err
	}
	c.addStopped(hours, sourceEnds)
	rows, err := o.rowsOf(o.wanted(c.alerts))
	if err != nil {
		return err
	}
	return o.Store.Run(id, r.Run.StartedAt).AddAlerts(ctx, rows)
}

// openIssue returns nil unless a crawler has a problem. Its rule leaves out the URLs that are refused on purpose.
func openIssue(r *report.Report, refusal trafficrules.Refusal, token string) *report.Group {
	for i, g := range r.Groups {
		if g.Status.IsProblem() && g.Example.Intended == "" && g.Example.Cause == refusal.CauseFor(token) {
			return &r.Groups[i]
		}
	}
	return nil
}

// causesOf maps the cause of each open issue of a kind to its crawler.
func causesOf(r *report.Report, refusal trafficrules.Refusal) map[string]string {
	causes := map[string]string{}
	for _, v := range r.Traffic.Visitors {
		if openIssue(r, refusal, v.Bot) != nil {
			causes[refusal.CauseFor(v.Bot)] = v.Bot
		}
	}
	return causes
}

var refusalTitles = map[traffic.StatusClass]string{
	traffic.Blocked:   "The logs show that the site has started to refuse ",
	traffic.Failed:    "The logs show that the site has started to send server errors to ",
	traffic.Throttled: "The logs show that the site has started to rate-limit ",
}

func (c *logCheck) addRefused(refusal trafficrules.Refusal, hours map[string][]traffic.Hour) {
	var changes []crawlerChange
	for _, v := range c.report.Traffic.Visitors {
		r := traffic.FindRefusal(hours[v.Bot])
		// More logs can move a refusal's start by some hours.
		if r == nil || c.wasTold(refusal.Rule.ID, v.Bot, r.Since.Add(-traffic.Day)) {
			continue
		}
		issue := openIssue(c.report, refusal, v.Bot)
		const format = "Since the hour of %s, %s of %s's %s have failed (%s), against %s before.\n%s\nFix: %s"
		details := fmt.Sprintf(format, traffic.FormatTime(r.Since),
			text.Number(r.After.Refused), v.Bot, text.Count(r.After.Requests, "verified request"),
			text.Percent(r.After.Refused, r.After.Requests), text.Percent(r.Before.Refused, r.Before.Requests),
			issue.URLs[0], issue.Example.Recommendation)
		changes = append(changes, crawlerChange{v.Bot, details, r.Since})
	}
	c.add(CrawlerRefused, refusal.Rule.ID, refusalTitles[refusal.Class], changes)
}

func (c *logCheck) addStopped(hours map[string][]traffic.Hour, sourceEnds []time.Time) {
	var changes []crawlerChange
	for _, v := range c.report.Traffic.Visitors {
		// Other crawlers come in bursts, or only when a user asks.
		isSteady := v.Class == bots.Search || v.Class == bots.Retrieval
		isDisallowed := slices.ContainsFunc(c.report.Access, func(a report.Access) bool {
			return a.Bot == v.Bot && a.Blocked > 0 && a.Allowed+a.Uncertain == 0
		})
		s := traffic.FindSilence(hours[v.Bot], c.report.Traffic.Period, sourceEnds, c.now)
		if s != nil && isSteady && !isDisallowed && !c.wasTold("", v.Bot, s.LastSeen.Add(time.Hour)) {
			changes = append(changes, crawlerChange{v.Bot, silenceDetails(v.Bot, s), s.LastSeen})
		}
	}
	c.add(CrawlerStopped, "", "The logs show no more requests from ", changes)
}

func silenceDetails(token string, s *traffic.Silence) string {
	details := fmt.Sprintf("%s last came in the hour of %s, and is in none of the %s of logs since. "+
		"Before, it made %s, and its longest pause was about %s.",
		token, traffic.FormatTime(s.LastSeen), text.Span(s.Length),
		text.Count(s.Requests, "verified request"), text.Span(s.LongestPause))
	if s.Spoofed > 0 {
		return details + "\nSince then its name was on " + text.Count(s.Spoofed, "request") +
			" from other addresses. If the site has a new proxy, add that to trusted_proxy."
	}
	return details + "\nFix: First check that no server's or region's logs are missing or late. " +
		"Then check DNS, and any firewall in front of the servers that write them."
}

// wasTold reports whether an earlier alert has named a crawler, from logs that went on past a time.
func (c *logCheck) wasTold(rule, token string, since time.Time) bool {
	return slices.ContainsFunc(c.earlier, func(row store.Alert) bool {
		if row.Kind != string(CrawlerRefused) && row.Kind != string(CrawlerStopped) {
			return false
		}
		a, err := Read(row)
		return err == nil && a.Logs.Rule == rule && slices.Contains(a.Logs.Crawlers, token) && a.Logs.Until.After(since)
	})
}

// add makes one alert of some changes, if there are any.
func (c *logCheck) add(kind Kind, rule, title string, changes []crawlerChange) {
	const named = 3
	if len(changes) == 0 {
		return
	}
	logs := &LogChange{Rule: rule, Until: c.report.Traffic.Until}
	if logs.Until.After(c.now) {
		logs.Until = c.now
	}
	a := &Alert{
		Kind: kind, Kinds: []Kind{kind}, Site: c.Site, Run: c.report.Run, Logs: logs,
		Changes: []diff.Change{}, RaisedAt: c.now,
	}
	var names []string
	for _, change := range changes {
		logs.Crawlers = append(logs.Crawlers, change.token)
		a.Details = append(a.Details, change.details)
		// A signer that is not in the crawler table is named by text from the logs.
		names = append(names, change.token)
		if visitorOf(c.report, change.token).Class == "" {
			names[len(names)-1] = "a signed agent"
		}
	}
	a.ID = idOf(fmt.Sprintln(c.Site, rule, logs.Crawlers, changes[0].since.Unix()))
	a.Title = title + text.ListUpTo(slices.Compact(names), named)
	c.alerts = append(c.alerts, a)
}

// visitorOf returns a visitor without requests if a report's logs lack the crawler.
func visitorOf(r *report.Report, token string) *traffic.Visitor {
	for _, v := range r.Traffic.Visitors {
		if v.Bot == token {
			return v
		}
	}
	return &traffic.Visitor{Bot: token}
}

// IsStillIn reports whether a report's logs do not show the end of the change.
func (l *LogChange) IsStillIn(r *report.Report) bool {
	return r.Traffic != nil && slices.ContainsFunc(l.Crawlers, func(token string) bool {
		for _, refusal := range trafficrules.Refusals {
			if refusal.Rule.ID == l.Rule {
				return openIssue(r, refusal, token) != nil
			}
		}
		return l.Until.Sub(visitorOf(r, token).Last) >= traffic.Day
	})
}
