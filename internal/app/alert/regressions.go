package alert

import (
	"slices"
	"strings"

	"github.com/crawlsight/crawlsight/internal/analysis/aggregate"
	"github.com/crawlsight/crawlsight/internal/analysis/inventory"
	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/boundaryrules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/builtin"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/contentrules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/customrules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/pagerules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/proberules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/robotsrules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/sitemaprules"
	"github.com/crawlsight/crawlsight/internal/analysis/score"
	"github.com/crawlsight/crawlsight/internal/app/diff"
	"github.com/crawlsight/crawlsight/pkg/bots"
	"github.com/crawlsight/crawlsight/pkg/finding"
)

// kindOfRule holds the rules that can raise an alert.
var kindOfRule = func() map[string]Kind {
	kinds := map[string]Kind{
		robotsrules.CitationBlocked.ID:        CitationBotBlocked,
		proberules.AIBotChallenged.ID:         CitationBotChallenged,
		sitemaprules.SitemapEmpty.ID:          SitemapEmptied,
		sitemaprules.SitemapUnreachable.ID:    SitemapEmptied,
		sitemaprules.SitemapMalformed.ID:      SitemapEmptied,
		sitemaprules.Shrunk.ID:                SitemapShrunk,
		sitemaprules.Stale.ID:                 SitemapStale,
		sitemaprules.NewsStale.ID:             SitemapStale,
		customrules.Missing.ID:                ContentChanged,
		pagerules.Nofollow.ID:                 ContentChanged,
		boundaryrules.PrivateServed.ID:        PrivateExposed,
		boundaryrules.PrivateServedToAgent.ID: PrivateExposed,
		boundaryrules.PrivateListed.ID:        PrivateExposed,
		boundaryrules.PrivateBadSignature.ID:  PrivateExposed,
	}
	for _, rule := range contentrules.MarkupRules {
		kinds[rule.ID] = ContentChanged
	}
	for _, rule := range builtin.Rules().All() {
		if rule.Disqualifies {
			kinds[rule.ID] = EligibilityLost
		}
	}
	return kinds
}()

// kindOf returns the kind of alert that a change raises, or "".
func (rc runContext) kindOf(c diff.Change) Kind {
	if c.Kind == diff.Emptied {
		return SitemapEmptied
	}
	if c.Content != nil && c.Content.MayHarm() {
		return ContentChanged
	}
	kind := kindOfRule[c.ID]
	if kind == "" || c.Finding == nil || c.Finding.Intended {
		return ""
	}
	isWorse := c.Kind.IsRegression() || c.Kind == diff.Excluded
	if !isWorse || !rc.meetsThreshold(c, kind) {
		return ""
	}
	return kind
}

// meetsThreshold reports whether a regression is worth an alert of its kind.
// Most changes that only add new pages to a known issue are not, so that no alert comes twice.
func (rc runContext) meetsThreshold(c diff.Change, kind Kind) bool {
	f := c.Finding
	isNewIssue := f.PagesBefore == 0
	affectsOldPages := c.Pages > f.NewURLs
	switch kind {
	case EligibilityLost:
		// These rules only warn about a broken link, whose target is not one of the site's pages.
		emptiesMany := c.ID == contentrules.TextLost.ID && isNewIssue && c.Pages >= aggregate.TemplateMinPages
		blocksMany := f.ByRobots && f.Status == finding.Fail && c.Pages-f.NewURLs >= aggregate.TemplateMinPages
		isWide := f.Widened || emptiesMany || blocksMany || rc.hitsHalfOfArticles(c) || rc.hasSpread(c) ||
			rc.hitsNewPages(c)
		return f.Status != finding.Warn && (isWide || f.OnStartPage || f.InNavigation)
	case ContentChanged:
		return f.Widened
	case CitationBotBlocked:
		return isNewIssue || affectsOldPages
	case PrivateExposed:
		// Each private URL that is served is a leak of its own.
		isServed := c.ID != boundaryrules.PrivateListed.ID
		return isServed || isNewIssue || affectsOldPages
	case CitationBotChallenged:
		return (isNewIssue || f.Widened) && rc.isRetrievalCrawler(f.Agent)
	default:
		return affectsOldPages
	}
}

// hitsHalfOfArticles reports whether a change has capped a score, although it may fill no section.
func (rc runContext) hitsHalfOfArticles(c diff.Change) bool {
	isCause := func(limit *score.Limit) bool {
		return limit != nil && limit.Reason == score.HalfOfArticles && limit.ID == c.ID
	}
	return c.Pages > c.Finding.PagesBefore && (isCause(rc.Scores.Search.Limit) || isCause(rc.Scores.AI.Limit))
}

// hitsNewPages reports whether most of what the site has just published fails, and that was not so the night before.
func (rc runContext) hitsNewPages(c diff.Change) bool {
	return c.Finding.NewURLs >= aggregate.TemplateMinPages && rc.previous != nil &&
		rc.Status.FailsOnNewPages(c.ID) && !rc.previous.Status.FailsOnNewPages(c.ID)
}

// hasSpread reports whether a regression has reached a large part of the site, such as one year of its archive.
func (rc runContext) hasSpread(c diff.Change) bool {
	return rc.previous != nil && rc.previous.Status != nil && rc.hasSpreadFrom(rc.previous.Status.Failures(c.ID), c)
}

// hasSpreadFrom takes how many pages of the site had the issue before. Both ends of the estimates count against it,
// so that the rotation's chance raises no alert, unless the pages' own last checks rule out chance.
func (rc runContext) hasSpreadFrom(was report.Estimate, c diff.Change) bool {
	const minPages, minPercent = 20, 1
	if rc.Status == nil || c.Pages-c.Finding.NewURLs < inventory.MinChanged {
		return false
	}
	is := rc.Status.Failures(c.ID)
	rise := is.Low - was.High
	if c.Finding.SpreadInYear {
		rise = is.Value - was.Value
	}
	return rise >= minPages && 100*rise >= minPercent*rc.Status.Known
}

func (rc runContext) isRetrievalCrawler(token string) bool {
	return slices.ContainsFunc(rc.Access, func(a report.Access) bool {
		return a.Bot == token && a.Class == bots.Retrieval
	})
}

// A run has one alert for each topic. Besides these, a cause or a Kind can be a topic.
// Topics are hashed into the alerts' ids, by which repeats are recognised, so they must not change.
const (
	topicRun          = "run"
	topicRobotsEdit   = "edit"
	topicRobotsDown   = "down"
	topicScores       = "scores"
	topicPlaceholders = "placeholders"
)

// A builder collects one run's alerts.
type builder struct {
	runContext
	alerts []*Alert
	// topics holds the topic of each alert.
	topics []string
}

// regressions returns one alert for each thing that went wrong.
// An edit of robots.txt is one alert, whatever it blocks. A score drop is its own alert only if no other explains it.
func (rc runContext) regressions(minScoreDrop float64) []*Alert {
	b := &builder{runContext: rc}
	failed := rc.Run.State == report.Failed
	if failed && rc.failedBefore {
		return nil
	}
	if failed || rc.moved {
		b.add(topicRun, RunFailed)
		return b.finish()
	}

	if isReplaced(rc.Report) {
		b.addReplacedSite(minScoreDrop)
		return b.finish()
	}

	edited, unreadTopic := b.addRobotsChanges()
	if rc.isNewlyUnmeasured() {
		b.add(unreadTopic, RunFailed)
	}
	for _, c := range rc.causesFirst() {
		kind := rc.kindOf(c)
		byRobots := c.Finding != nil && c.Finding.ByRobots
		isUnintendedRegression := byRobots && c.Kind.IsRegression() && !c.Finding.Intended
		switch {
		case edited && byRobots && (kind != "" || isUnintendedRegression):
			b.add(topicRobotsEdit, kind, c)
		case c.Kind == diff.Unread:
			b.add(unreadTopic, RunFailed, c)
		case kind == "":
		default:
			b.add(b.topicOf(c, kind), kind, c)
		}
	}
	b.addScoreDrop(minScoreDrop)
	return b.finish()
}

// addRobotsChanges reports whether a robots.txt was edited, and returns the topic that explains any unread pages.
func (b *builder) addRobotsChanges() (edited bool, unreadTopic string) {
	unreadTopic = topicRun
	for _, c := range b.robots {
		if !c.Robots.Down {
			b.add(topicRobotsEdit, RobotsChanged, c)
			edited = true
			if isUnmeasured(b.Report) && !isMostlyBlocked(b.Report) {
				unreadTopic = topicRobotsEdit
			}
		} else if b.isRobotsOutage(c) {
			b.add(topicRobotsDown, RobotsDown, c)
			unreadTopic = topicRobotsDown
		}
	}
	return edited, unreadTopic
}

// add adds a kind, unless it is "", and some changes to the alert about a topic.
func (b *builder) add(topic string, kind Kind, changes ...diff.Change) {
	a := b.alertAbout(topic)
	a.Changes = append(a.Changes, changes...)
	if kind != "" && !slices.Contains(a.Kinds, kind) {
		a.Kinds = append(a.Kinds, kind)
	}
}

// alertAbout creates the alert if there is none yet.
func (b *builder) alertAbout(topic string) *Alert {
	id := idOf(b.Run.ID + " " + topic)
	if at := slices.IndexFunc(b.alerts, func(a *Alert) bool { return a.ID == id }); at >= 0 {
		return b.alerts[at]
	}
	a := &Alert{
		ID:         id,
		Site:       b.Run.Name,
		Run:        b.Run,
		EarlierRun: b.baselineID,
		Scores:     b.scores,
		Changes:    []diff.Change{},
	}
	b.alerts = append(b.alerts, a)
	b.topics = append(b.topics, topic)
	return a
}

func (b *builder) finish() []*Alert {
	for _, a := range b.alerts {
		slices.SortFunc(a.Kinds, func(x, y Kind) int { return slices.Index(Kinds, x) - slices.Index(Kinds, y) })
		a.Kind = a.Kinds[0]
		isAboutRobotsRules := slices.Contains(a.Kinds, CitationBotBlocked) || slices.Contains(a.Kinds, RobotsChanged)
		if isAboutRobotsRules && a.Kind != RobotsDown {
			a.Changes = append(a.Changes, b.disallowedCrawlers(a)...)
		}
		a.Title = b.titleOf(a)
		a.Details = b.detailsOf(a)
	}
	return b.alerts
}

// disallowedCrawlers returns the crawlers that lost access through robots.txt.
// For an alert without an edit, it returns only the crawlers whose blocking line the alert quotes.
func (rc runContext) disallowedCrawlers(a *Alert) (lost []diff.Change) {
	for _, c := range rc.changes {
		if c.Kind != diff.Lost || c.Access.By != diff.ByRobots {
			continue
		}
		explainsLoss := func(other diff.Change) bool {
			if f := other.Finding; f != nil && f.Example != nil {
				return strings.Contains(f.Example.Evidence.Snippet, c.Access.Rule)
			}
			return other.Robots != nil
		}
		if slices.ContainsFunc(a.Changes, explainsLoss) {
			lost = append(lost, c)
		}
	}
	return lost
}
