package alert

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/crawlsight/crawlsight/internal/analysis/rules/builtin"
	"github.com/crawlsight/crawlsight/internal/analysis/watch"
	"github.com/crawlsight/crawlsight/internal/app/diff"
	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/pkg/bots"
)

// This file words the alerts of a site's watcher.

// Tell stores an alert for each notice of a kind that the site is alerted on, and returns those alerts.
func (o Outbox) Tell(ctx context.Context, notices []watch.Notice) ([]*Alert, error) {
	var alerts []*Alert
	for _, n := range notices {
		a := &Alert{
			ID:       messageID(n.ID, n.Messages),
			Kinds:    kindsOf(n.Fault),
			Site:     o.Site,
			Title:    noticeTitle(n),
			Details:  noticeDetails(n),
			Incident: &n,
			Changes:  []diff.Change{},
			RaisedAt: n.ToldAt,
		}
		a.Kind = a.Kinds[0]
		alerts = append(alerts, a)
	}
	alerts = o.wanted(alerts)
	return alerts, o.save(ctx, alerts)
}

func messageID(incident string, number int) string {
	return idOf(fmt.Sprint(incident, " ", number))
}

func kindsOf(f watch.Fault) []Kind {
	switch f.Subject {
	case watch.RobotsDown:
		return []Kind{RobotsDown}
	case watch.FeedDown:
		return []Kind{SitemapEmptied}
	case watch.FeedStale:
		return []Kind{SitemapStale}
	case watch.RobotsEdit:
		var kinds []Kind
		if hasLost(f.Effect, bots.Search) {
			kinds = append(kinds, EligibilityLost)
		}
		if hasLost(f.Effect, bots.Retrieval) {
			kinds = append(kinds, CitationBotBlocked)
		}
		return append(kinds, RobotsChanged)
	case watch.Pages:
	}
	if kind := kindOfRule[f.Problem.Rule]; kind == CitationBotBlocked || kind == CitationBotChallenged {
		return []Kind{kind}
	}
	return []Kind{EligibilityLost}
}

func hasLost(effect *watch.Effect, class bots.Class) bool {
	return slices.ContainsFunc(effect.Losses(), func(c *watch.CrawlerEffect) bool { return c.Class == class })
}

// IncidentTitle says what an open incident is. It holds no text from the site.
func IncidentTitle(f watch.Fault) string {
	switch f.Subject {
	case watch.RobotsDown:
		if f.Effect.Known == 0 {
			return "robots.txt cannot be read, so crawlers may stay away from the whole site"
		}
		return "robots.txt cannot be read, which affects " + text.Count(f.Effect.Known, "known URL")
	case watch.FeedDown:
		return "A feed or a news sitemap cannot be read"
	case watch.FeedStale:
		return "A feed or a news sitemap has stopped getting new articles"
	case watch.RobotsEdit:
		return editTitle(f.Effect)
	case watch.Pages:
	}
	var pages []string
	if f.OnHome {
		pages = append(pages, "The home page")
	}
	if f.Fronts > 0 {
		pages = append(pages, text.Count(f.Fronts, "section front"))
	}
	if f.Articles > 0 {
		pages = append(pages, text.Count(f.Articles, "new article"))
	}
	if f.Problem.Agent != "" {
		return text.List(pages) + ": " + f.Problem.Title + " (" + f.Problem.Agent + ")"
	}
	return text.List(pages) + ": " + f.Problem.Title
}

func editTitle(effect *watch.Effect) string {
	const named = 3
	losses := effect.Losses()
	if len(losses) == 0 {
		return "robots.txt changed, which affects " + text.Count(effect.Affected, "known URL")
	}
	var tokens []string
	for _, c := range losses {
		if c.Lost == losses[0].Lost {
			tokens = append(tokens, c.Token)
		}
	}
	return "robots.txt now blocks " + text.ListUpTo(tokens, named) + " on " + text.Count(losses[0].Lost, "known URL")
}

func noticeTitle(n watch.Notice) string {
	switch {
	case n.Stage == watch.Opened:
		return IncidentTitle(n.Fault)
	case n.Stage == watch.Grown:
		return "Still open: " + IncidentTitle(n.Fault)
	case n.Subject == watch.Pages && n.Fixed > 0 && n.Unwatched == 0:
		return "Fixed on " + text.Count(n.Fixed, "page") + ": " + n.Problem.Title
	case n.Subject == watch.Pages:
		return "Closed: " + n.Problem.Title
	case n.Removed > 0:
		return "Closed: the site no longer names the feed"
	}
	return map[watch.Subject]string{
		watch.RobotsDown: "Fixed: robots.txt can be read again",
		watch.RobotsEdit: "Fixed: robots.txt allows the crawlers again",
		watch.FeedDown:   "Fixed: the feed can be read again",
		watch.FeedStale:  "Fixed: the feed has new articles again",
	}[n.Subject]
}

func noticeDetails(n watch.Notice) (details []string) {
	add := func(lines ...string) {
		lines = slices.DeleteFunc(lines, func(line string) bool { return line == "" })
		if len(lines) > 0 {
			details = append(details, strings.Join(lines, "\n"))
		}
	}
	urls := slices.Clone(n.URLs)
	if more := n.Failing() - len(urls); more > 0 {
		urls = append(urls, "and "+text.Number(more)+" more")
	}
	add(urls...)
	if n.Stage == watch.Closed {
		add("It lasted " + text.Span(n.ToldAt.Sub(n.OpenedAt)) + ".")
		if n.Subject == watch.Pages {
			add(countIfAny(n.Removed, "with it left the site."),
				countIfAny(n.Unwatched, "still had it when the watch of them ended."))
		}
		return details
	}
	add(n.Problem.Observed, n.Problem.Snippet)
	if n.Subject == watch.RobotsEdit {
		add(effectLines(n.Effect)...)
	}
	if rule := builtin.Rules().Lookup(n.Problem.Rule); rule != nil && rule.Fix != "" {
		add("Fix: " + rule.Fix)
	}
	return details
}

func countIfAny(pages int, rest string) string {
	if pages == 0 {
		return ""
	}
	return text.Count(pages, "page") + " " + rest
}

// effectLines has a line for the crawlers that have lost, or gained, the same number of URLs.
func effectLines(effect *watch.Effect) (lines []string) {
	const named = 5
	var outcomes []string
	tokens := map[string][]string{}
	add := func(token, verb string, urls int) {
		if urls == 0 {
			return
		}
		outcome := fmt.Sprintf("%s %s of %s", verb, text.Number(urls), text.Count(effect.Known, "known URL"))
		if tokens[outcome] == nil {
			outcomes = append(outcomes, outcome)
		}
		tokens[outcome] = append(tokens[outcome], token)
	}
	for _, c := range effect.Crawlers {
		add(c.Token, "lost", c.Lost)
		add(c.Token, "gained", c.Gained)
	}
	for _, outcome := range outcomes[:min(len(outcomes), maxRows)] {
		lines = append(lines, text.ListUpTo(tokens[outcome], named)+" "+outcome+".")
	}
	if len(lines) > 0 {
		lines = slices.Insert(lines, 0, "Crawlers of every class:")
	}
	return lines
}
