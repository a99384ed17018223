package watch

import (
	"slices"

	"github.com/crawlsight/crawlsight/internal/analysis/inventory"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/model/robotspolicy"
	"github.com/crawlsight/crawlsight/pkg/bots"
)

// An Effect is what a change of robots.txt does to a site's known URLs.
type Effect struct {
	// Known counts the URLs. Affected counts those on which any crawler's access has changed.
	Known    int `json:"known"`
	Affected int `json:"affected"`
	// Crawlers holds those whose access has changed, in the order of the crawler table.
	Crawlers []*CrawlerEffect `json:"crawlers"`
}

// A CrawlerEffect counts the URLs that one crawler has lost and gained.
type CrawlerEffect struct {
	Token  string     `json:"token"`
	Class  bots.Class `json:"class"`
	Lost   int        `json:"lost"`
	Gained int        `json:"gained"`
	// Examples holds a lost URL for each line that blocks one.
	Examples []string `json:"examples,omitempty"`
}

// Losses returns the search engines and the AI search crawlers that have lost URLs.
func (e *Effect) Losses() []*CrawlerEffect {
	return slices.DeleteFunc(slices.Clone(e.Crawlers), func(c *CrawlerEffect) bool {
		return c.Lost == 0 || c.Class != bots.Search && c.Class != bots.Retrieval
	})
}

// IsUndoneBy reports whether a later robots.txt allows the Losses again.
func (e *Effect) IsUndoneBy(policy *robotspolicy.Policy) bool {
	return !slices.ContainsFunc(e.Losses(), func(c *CrawlerEffect) bool {
		return slices.ContainsFunc(c.Examples, func(url string) bool {
			return policy.Verdicts(weburl.FromString(url)).Of(c.Token).Blocked()
		})
	})
}

// An EffectCounter works out an Effect from any number of URLs.
type EffectCounter struct {
	before, after *robotspolicy.Policy
	keys          *inventory.Patterns
	// groups holds the URLs that the two files cannot tell apart, in the order of their first.
	groups []*urlGroup
	byKey  map[uint64]*urlGroup
}

type urlGroup struct {
	first weburl.URL
	urls  int
}

// NewEffectCounter takes two policies for the same crawlers.
func NewEffectCounter(before, after *robotspolicy.Policy) *EffectCounter {
	keys := inventory.NewPatterns(slices.Concat(before.Patterns(), after.Patterns()))
	return &EffectCounter{before: before, after: after, keys: keys, byKey: map[uint64]*urlGroup{}}
}

// Add counts a URL.
func (c *EffectCounter) Add(u weburl.URL) {
	key := c.keys.Key(u)
	if c.byKey[key] == nil {
		c.byKey[key] = &urlGroup{first: u}
		c.groups = append(c.groups, c.byKey[key])
	}
	c.byKey[key].urls++
}

// Effect returns the effect on the URLs so far.
func (c *EffectCounter) Effect() *Effect {
	const maxExamples = 10
	type line struct{ crawler, number int }
	e, lines := &Effect{}, map[line]bool{}
	for _, bot := range c.after.Bots {
		e.Crawlers = append(e.Crawlers, &CrawlerEffect{Token: bot.Token, Class: bot.Class})
	}
	for _, g := range c.groups {
		isAffected := false
		before := c.before.Verdicts(g.first)
		for i, is := range c.after.Verdicts(g.first) {
			crawler, blocking := e.Crawlers[i], line{i, is.Line}
			switch {
			case is.Bot.Legacy || is.Blocked() == before[i].Blocked():
				continue
			case !is.Blocked():
				crawler.Gained += g.urls
			case !lines[blocking] && len(crawler.Examples) < maxExamples:
				lines[blocking] = true
				crawler.Examples = append(crawler.Examples, g.first.String())
				fallthrough
			default:
				crawler.Lost += g.urls
			}
			isAffected = true
		}
		e.Known += g.urls
		if isAffected {
			e.Affected += g.urls
		}
	}
	e.Crawlers = slices.DeleteFunc(e.Crawlers, func(c *CrawlerEffect) bool { return c.Lost+c.Gained == 0 })
	return e
}
