package logjoin

import (
	"cmp"
	"slices"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/aggregate"
	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/trafficrules"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/model/intent"
	"github.com/crawlsight/crawlsight/internal/model/robotspolicy"
	"github.com/crawlsight/crawlsight/internal/model/traffic"
	"github.com/crawlsight/crawlsight/internal/model/urlscope"
	"github.com/crawlsight/crawlsight/pkg/bots"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// An analyzer applies the log rules to one URL at a time, and keeps only totals.
type analyzer struct {
	*Logs
	registry *rules.Registry
	settings *pb.Settings
	site     weburl.URL
	// crawlers is the run's crawler table, by token.
	crawlers     map[string]bots.Bot
	citationBots []bots.Bot
	// knowsEveryPage means that the site neither links nor lists a URL that the run did not audit.
	knowsEveryPage bool
	queryTraps     map[string]bool
	keep           func(Row) error

	totals        map[totalKey]*incidentTotal
	firstFetches  []*firstFetchTimer
	refusalChecks []*refusalCheck
}

type totalKey struct{ cause, intended string }

// An incidentTotal is an incident over the whole site.
type incidentTotal struct {
	trafficrules.Incident
	// top holds the URLs with the most requests.
	top []Row
}

func newAnalyzer(
	registry *rules.Registry, site weburl.URL, logs *Logs, r *report.Report, settings *pb.Settings,
) *analyzer {
	a := &analyzer{
		Logs:          logs,
		registry:      registry,
		settings:      settings,
		site:          site,
		crawlers:      map[string]bots.Bot{},
		totals:        map[totalKey]*incidentTotal{},
		refusalChecks: newRefusalChecks(logs.Probed, r.Groups),
	}
	for _, bot := range robotspolicy.Crawlers(settings) {
		a.crawlers[bot.Token] = bot
		if bot.Is(bots.Retrieval) {
			a.citationBots = append(a.citationBots, bot)
		}
	}
	a.firstFetches = newFirstFetchTimers(logs.Summary, a.crawlers)
	return a
}

func (a *analyzer) add(r *traffic.Requested) error {
	a.classifyURL(r)
	for i := range r.Hits {
		a.addHits(r, &r.Hits[i])
	}
	incidents := trafficrules.Incidents(r)
	if r.URL.Origin() == a.site.Origin() && r.IsLive() {
		isAllowed := func(bot bots.Bot) bool { return a.Robots.Allows(bot.Tokens(), robotspolicy.Path(r.URL)) }
		unfetched := trafficrules.Unfetched(r, a.Summary.Period)
		if unfetched != nil && slices.ContainsFunc(a.citationBots, isAllowed) {
			incidents = append(incidents, unfetched)
		}
		for _, timer := range a.firstFetches {
			timer.add(r, isAllowed)
		}
	}
	for _, check := range a.refusalChecks {
		check.add(r)
	}
	for _, incident := range incidents {
		row := Row{URL: r.URL.String(), Cause: incident.Cause(), Requests: incident.Requests, Audited: r.Audited}
		row.Observed, row.Snippet = incident.Evidence()
		row.Intended = a.intended(rules.Result{Rule: incident.Rule.ID, Cause: row.Cause}, row.URL)
		a.addToTotal(incident, row)
		if err := a.keep(row); err != nil {
			return err
		}
	}
	return nil
}

// classifyURL fills in the fields that follow from the run's settings.
func (a *analyzer) classifyURL(r *traffic.Requested) {
	r.Private = intent.Policy(a.settings.Policy).IsPrivate(r.URL)
	r.NotCrawled = !r.Audited && a.knowsEveryPage
	r.Trap = !r.Wanted && a.isTrap(r.URL)
}

func (a *analyzer) isTrap(u weburl.URL) bool {
	if u.Query != "" && a.queryTraps[u.WithPath(u.Path).String()] {
		return true
	}
	_, tracking := u.WithoutTracking()
	return len(tracking) > 0 || u.SessionParameter() != "" || urlscope.LooksLikeTrap(u, a.settings.Limits)
}

// addHits fills in a group's crawler and robots.txt verdict, and adds the group to the crawler's totals.
func (a *analyzer) addHits(r *traffic.Requested, h *traffic.Hits) {
	if bot, known := a.crawlers[h.Bot.Token]; known && h.Bot.Class != "" {
		h.Bot = bot
	}
	if h.Verification != traffic.Verified {
		return
	}
	if r.URL.Origin() == a.site.Origin() {
		h.Disallowed = a.disallowedBy(h, robotspolicy.Path(r.URL))
	}
	if visitor := a.Summary.Visitor(h.Bot.Token); visitor != nil {
		visitor.Wasted.Add(trafficrules.WasteOf(r, h))
		if h.Fetched() && r.URL.Path != "/robots.txt" {
			visitor.LastServed = traffic.Later(visitor.LastServed, h.Until)
		}
	}
}

// disallowedBy returns the robots.txt rule that the requests broke, or the zero value if they may have been allowed.
func (a *analyzer) disallowedBy(h *traffic.Hits, path string) traffic.RobotsVerdict {
	allowedAs := func(tokens ...string) bool { return a.Robots.VerdictAt(tokens, path, h.From).Rule == "" }
	product := cmp.Or(h.Product, h.Bot.Token)
	verdict := a.Robots.VerdictAt(append([]string{product}, h.Bot.Tokens()...), path, h.From)
	if verdict.Rule == "" || verdict.Misspelt && !h.Bot.ReadsAsGoogle() {
		return traffic.RobotsVerdict{}
	}
	// Googlebot also fetches the pages that only Google News is allowed.
	if product == robotspolicy.Googlebot && allowedAs(robotspolicy.GooglebotNews, robotspolicy.Googlebot) {
		return traffic.RobotsVerdict{}
	}
	if h.Bot.FollowsSearch {
		// Unless robots.txt names this crawler, it may obey the group of either search engine.
		for _, engine := range []string{robotspolicy.Googlebot, robotspolicy.Bingbot} {
			if allowedAs(h.Bot.Token+" as "+engine, h.Bot.Token, engine) {
				return traffic.RobotsVerdict{}
			}
		}
	}
	return verdict
}

// intended returns the reason from the expect entry that covers a result, or "".
func (a *analyzer) intended(result rules.Result, url string) string {
	results := []rules.Result{result}
	aggregate.MarkIntended(a.registry, a.settings, url, results)
	return results[0].Intended
}

func (a *analyzer) addToTotal(incident *trafficrules.Incident, row Row) {
	key := totalKey{row.Cause, row.Intended}
	total := a.totals[key]
	if total == nil {
		total = &incidentTotal{Incident: trafficrules.Incident{Rule: incident.Rule, Bot: incident.Bot}}
		a.totals[key] = total
	}
	total.Merge(incident)
	total.top = append(total.top, row)
	slices.SortStableFunc(total.top, func(a, b Row) int { return cmp.Compare(b.Requests, a.Requests) })
	total.top = total.top[:min(len(total.top), aggregate.URLsPerGroup)]
}

func (a *analyzer) finish(probedAt time.Time) (*report.Traffic, error) {
	for _, timer := range a.firstFetches {
		timer.finish()
	}
	for _, check := range a.refusalChecks {
		a.Summary.RefusalEvidence = append(a.Summary.RefusalEvidence, check.evidence(probedAt))
	}
	groups, err := a.groups()
	if err != nil {
		return nil, err
	}
	slices.SortFunc(groups, func(a, b report.Group) int {
		return cmp.Or(
			aggregate.CompareGroups(a, b),
			cmp.Compare(a.Example.Evidence.Observed, b.Example.Evidence.Observed),
		)
	})
	return &report.Traffic{Summary: a.Summary, Groups: groups}, nil
}

func (a *analyzer) groups() ([]report.Group, error) {
	groups := []report.Group{}
	home := a.site.String()
	add := func(r rules.Result, kind rules.SubjectKind, count int, urls ...string) error {
		example, err := a.registry.Finding(r, rules.Subject{Kind: kind, Address: urls[0]}, home, "")
		groups = append(groups, report.Group{
			ID:       r.Rule,
			Status:   r.Status,
			Severity: r.Severity,
			Scope:    r.Scope,
			Pages:    count,
			Subject:  kind,
			URLs:     urls,
			Example:  example,
		})
		return err
	}
	for key, total := range a.totals {
		result, isFinding := total.Result(a.Summary)
		if !isFinding {
			continue
		}
		result.Intended = key.intended
		var urls []string
		for _, row := range total.top {
			urls = append(urls, row.URL)
		}
		if err := add(result, rules.PageSubject, total.URLs, urls...); err != nil {
			return nil, err
		}
	}
	for _, r := range trafficrules.SummaryResults(a.Summary) {
		r.Intended = a.intended(r, home)
		if err := add(r, rules.SiteSubject, 1, home); err != nil {
			return nil, err
		}
		row := Row{URL: home, Cause: r.Cause, Intended: r.Intended, Observed: r.Observed, Snippet: r.Snippet}
		if err := a.keep(row); err != nil {
			return nil, err
		}
	}
	return groups, nil
}
