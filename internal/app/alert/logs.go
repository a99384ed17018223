package alert

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/zeebo/xxh3"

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
	// Until is where the logs ended.
	Until time.Time `json:"until"`
}

// A crawlerChange is what has happened to one crawler.
type crawlerChange struct {
	token, details string
	since          time.Time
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
	site, _ := weburl.Parse(r.Run.Site) // it was written from a weburl.URL
	hours, err := o.Store.CrawlerHours(ctx, site, r.Traffic.Period, id, refusalCauses(r))
	if err != nil {
		return err
	}
	earlier, err := o.Store.Alerts(ctx, store.AlertFilter{Name: o.Site, Since: r.Traffic.From}, 0, maxPending)
	if err != nil {
		return err
	}
	changes := changesIn(r, hours)
	var alerts []*Alert
	for _, kind := range []Kind{CrawlerRefused, CrawlerStopped} {
		untold := slices.DeleteFunc(changes[kind], func(c crawlerChange) bool { return wasTold(earlier, kind, c) })
		if len(untold) > 0 {
			alerts = append(alerts, o.logAlert(r, kind, untold))
		}
	}
	rows, err := o.rowsOf(o.wanted(alerts))
	if err != nil {
		return err
	}
	return o.Store.Run(id, r.Run.StartedAt).AddAlerts(ctx, rows)
}

// refusalsOf returns a crawler's open issues. Their rules leave out the URLs that are refused on purpose.
func refusalsOf(r *report.Report, token string) (groups []report.Group) {
	for _, g := range r.Groups {
		if g.Status.IsProblem() && g.Example.Intended == "" && trafficrules.IsRefusalOf(token, g.Example.Cause) {
			groups = append(groups, g)
		}
	}
	return groups
}

func refusalCauses(r *report.Report) map[string]string {
	causes := map[string]string{}
	for _, v := range r.Traffic.Visitors {
		for _, g := range refusalsOf(r, v.Bot) {
			causes[g.Example.Cause] = v.Bot
		}
	}
	return causes
}

// changesIn lists the busiest crawler first.
func changesIn(r *report.Report, hours map[string][]traffic.Hour) map[Kind][]crawlerChange {
	changes := map[Kind][]crawlerChange{}
	for _, v := range r.Traffic.Visitors {
		if refusal := traffic.FindRefusal(hours[v.Bot]); refusal != nil {
			details := refusalDetails(v.Bot, refusal, refusalsOf(r, v.Bot))
			changes[CrawlerRefused] = append(changes[CrawlerRefused], crawlerChange{v.Bot, details, refusal.Since})
		}
		// Other crawlers come in bursts, or only when a user asks.
		isSteady := v.Class == bots.Search || v.Class == bots.Retrieval
		if silence := traffic.FindSilence(hours[v.Bot], r.Traffic.Period); silence != nil && isSteady {
			details := silenceDetails(v.Bot, silence)
			changes[CrawlerStopped] = append(changes[CrawlerStopped], crawlerChange{v.Bot, details, silence.LastSeen})
		}
	}
	return changes
}

func refusalDetails(token string, r *traffic.Refusal, issues []report.Group) string {
	details := fmt.Sprintf("Since the hour of %s, %s of %s's %s were refused (%s). Just before, %s were.",
		traffic.FormatTime(r.Since), text.Number(r.After.Refused), token, text.Count(r.After.Requests, "verified request"),
		text.Percent(r.After.Refused, r.After.Requests), text.Percent(r.Before.Refused, r.Before.Requests))
	for _, g := range issues {
		details += "\n" + g.Example.Title + ", as on " + g.URLs[0] + "\nFix: " + g.Example.Recommendation
	}
	return details
}

func silenceDetails(token string, s *traffic.Silence) string {
	details := fmt.Sprintf("%s last came in the hour of %s, and is in none of the %s of logs since. "+
		"Before, it made %s and never paused for more than %s.",
		token, traffic.FormatTime(s.LastSeen), text.Span(s.Length),
		text.Count(s.Requests, "verified request"), text.Span(s.LongestPause))
	if s.Spoofed > 0 {
		return details + "\nSince then its name was on " + text.Count(s.Spoofed, "request") +
			" from other addresses. If the site has a new proxy, add that to trusted_proxy."
	}
	return details + "\nFix: Check robots.txt, DNS, and any firewall in front of the server that writes these logs."
}

// wasTold reports whether an earlier alert has covered a change. More logs can move a refusal's start by some hours.
func wasTold(earlier []store.Alert, kind Kind, c crawlerChange) bool {
	return slices.ContainsFunc(earlier, func(row store.Alert) bool {
		if row.Kind != string(kind) {
			return false
		}
		since := c.since
		if kind == CrawlerRefused {
			since = since.Add(-traffic.Day)
		}
		a, err := Read(row)
		return err == nil && slices.Contains(a.Logs.Crawlers, c.token) && a.Logs.Until.After(since.Add(time.Hour))
	})
}

func (o Outbox) logAlert(r *report.Report, kind Kind, changes []crawlerChange) *Alert {
	const named = 3
	a := &Alert{
		Kind: kind, Kinds: []Kind{kind}, Site: o.Site, Run: r.Run, Logs: &LogChange{Until: r.Traffic.Until},
		Changes: []diff.Change{}, RaisedAt: time.Now().UTC().Truncate(time.Millisecond),
	}
	for _, c := range changes {
		a.Logs.Crawlers, a.Details = append(a.Logs.Crawlers, c.token), append(a.Details, c.details)
	}
	a.ID = fmt.Sprintf("alert_%016x", xxh3.HashString(fmt.Sprint(o.Site, kind, a.Logs.Crawlers, changes[0].since.Unix())))
	// A signer that is not in the crawler table is named by text from the logs.
	names := slices.Clone(a.Logs.Crawlers)
	for i, token := range names {
		if visitorOf(r, token).Class == "" {
			names[i] = "a signed agent"
		}
	}
	a.Title = "The logs show that the site has started to refuse " + text.ListUpTo(slices.Compact(names), named)
	if kind == CrawlerStopped {
		a.Title = "The logs show no more requests from " + text.ListUpTo(names, named)
	}
	return a
}

// visitorOf returns a visitor without requests if a report's logs lack the crawler.
func visitorOf(r *report.Report, token string) *traffic.Visitor {
	if r.Traffic != nil {
		for _, v := range r.Traffic.Visitors {
			if v.Bot == token {
				return v
			}
		}
	}
	return &traffic.Visitor{Bot: token}
}

// IsStillIn reports whether a report's logs do not show the end of what an alert from the logs is about.
func (a *Alert) IsStillIn(r *report.Report) bool {
	return r.Traffic != nil && slices.ContainsFunc(a.Logs.Crawlers, func(token string) bool {
		if a.Kind == CrawlerRefused {
			return len(refusalsOf(r, token)) > 0
		}
		return !visitorOf(r, token).Last.After(a.Logs.Until)
	})
}
