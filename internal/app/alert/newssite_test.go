package alert_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/zap"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/builtin"
	"github.com/crawlsight/crawlsight/internal/app/alert"
	"github.com/crawlsight/crawlsight/internal/app/diff"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/store"
	"github.com/crawlsight/crawlsight/internal/testenv"
	"github.com/crawlsight/crawlsight/internal/testenv/newssite"
	"github.com/crawlsight/crawlsight/internal/testenv/storedrun"
	"github.com/crawlsight/crawlsight/internal/testenv/testdb"
	"github.com/crawlsight/crawlsight/internal/testenv/testsite"
)

type (
	paper = newssite.Site
	page  = newssite.Page
)

func each(kind, section string, edit func(*page)) func(*paper) {
	return func(s *paper) { s.Each(kind, section, edit) }
}

func body(html string) func(*page) { return func(p *page) { p.Body = &html } }

func withNoindex(p *page) { p.Meta = `<meta name="robots" content="noindex">` }

const consentScreen = `<title>Your privacy</title><main><h1>Before you continue</h1>
<p>We and our partners store cookies on your device, to measure our audience and to show you advertising.</p>
<form><button>Accept</button></form></main>`

// faults are what a release can do to a publisher's pages while they all still return 200.
var faults = map[string]struct {
	apply func(*paper)
	// rule is found, and is a change with this reach. The run raises one alert, whose first kind is kind.
	rule, reach string
	kind        alert.Kind
	// maxScore is the most that the lower of the two scores may be.
	maxScore float64
}{
	"every URL serves a maintenance page": {
		func(s *paper) { s.Everywhere = "<h1>Back soon</h1><p>We are making the site better.</p>" },
		"M1.content.same_text", "1 page", alert.EligibilityLost, 0,
	},
	"every page serves a maintenance page": {
		func(s *paper) {
			for _, p := range s.Pages {
				body("<meta name=robots content=noindex><h1>Back soon</h1><p>We are making the site better.</p>")(p)
			}
		},
		"M1.content.same_text", "pages", alert.EligibilityLost, 0,
	},
	"a section serves the 404 page": {
		each("story", "sport", func(p *page) { *p = page{Path: p.Path, Title: "Not found", Main: newssite.NotFound} }),
		"M1.content.soft_404", "(articles in /sport/)", alert.EligibilityLost, 89.9,
	},
	"articles serve a consent screen": {
		each("article", "", body(consentScreen)), "M1.content.same_text", "(articles)", alert.EligibilityLost, 40,
	},
	"articles are empty": {
		each("article", "", body("")), "M1.content.no_text", "(articles)", alert.EligibilityLost, 40,
	},
	"articles are down to ten words": {
		each("article", "", func(p *page) {
			headline, _, _ := strings.Cut(p.Main, "<p>")
			p.Main = headline + "<p>Share this story now.</p>"
		}),
		"M1.content.no_text", "(articles)", alert.EligibilityLost, 40,
	},
	"a section's JSON-LD stops parsing": {
		each("story", "world", func(p *page) { p.JSONLD += "," }),
		"M2.markup.json_ld_invalid", "(articles in /world/)", alert.ContentChanged, 99.9,
	},
	"JSON-LD disappears": {
		each("story", "", func(p *page) { p.JSONLD = "" }), "M2.markup.json_ld_lost", "(articles)", alert.ContentChanged, 95,
	},
	"paywall markup disappears": {
		each("story", "", func(p *page) { p.JSONLD = strings.Replace(p.JSONLD, `,"isAccessibleForFree":false`, "", 1) }),
		"M2.markup.paywall_lost", "(articles)", alert.ContentChanged, 99,
	},
	"canonicals disappear": {
		each("story", "", func(p *page) { p.Canonical = "" }),
		"M2.markup.canonical_lost", "(articles)", alert.ContentChanged, 95,
	},
	"titles become one": {
		each("story", "", func(p *page) { p.Title = "Harbour Press" }),
		"M2.markup.shared_title", "(articles)", alert.ContentChanged, 95,
	},
	"nofollow appears": {
		each("story", "", func(p *page) { p.Meta += `<meta name="robots" content="nofollow">` }),
		"M2.index.nofollow", "(articles)", alert.ContentChanged, 95,
	},
	"the section fronts get noindex": {
		each("front", "", withNoindex), "M2.index.noindex", "8 pages (section fronts)", alert.EligibilityLost, 89.9,
	},
	"one section front gets noindex": {
		func(s *paper) { withNoindex(s.Pages["/sport"]) }, "M2.index.noindex", "1 page", alert.EligibilityLost, 99.7,
	},
	"most articles leave the sitemaps": {
		func(s *paper) { s.Listed = s.InNews }, "M17.sitemap.shrunk", "1 file", alert.SitemapShrunk, 95,
	},
	"the news sitemap stops": {
		func(s *paper) {
			s.InNews = func(p *page) bool { return time.Since(p.Published).Round(48*time.Hour) == 96*time.Hour }
		},
		"M17.sitemap.news_stale", "1 file", alert.SitemapStale, 97,
	},
	"a section gets noindex": {
		each("story", "politics", withNoindex), "M2.index.noindex", "(articles in /politics/)", alert.EligibilityLost, 89.9,
	},
	"articles are only in a JSON script": {
		each("article", "", func(p *page) {
			text := strings.Repeat("The boat left the quay late and met rough water. ", 20)
			p.Main = `<div id="app"></div><script type="application/json">{"text":"` + text + `"}</script>`
			p.Main += `<script src="/app.js"></script>`
		}),
		"M4.render.text_only_in_data", "(articles)", alert.EligibilityLost, 80,
	},
}

// A nightly audits one site, night after night.
type nightly struct {
	t      *testing.T
	db     *store.Store
	site   *testsite.Site
	outbox alert.Outbox
	hook   *webhook
	last   *report.Report
}

func newNightly(t *testing.T, db *store.Store, site *testsite.Site) *nightly {
	n := &nightly{t: t, db: db, site: site, hook: newWebhook(t)}
	n.outbox = alert.Outbox{Store: db, Site: t.Name(), Log: zap.NewNop()}
	n.outbox.Home, _ = weburl.Parse(site.URL) // a test server's URL is valid
	n.outbox.Settings = alert.Settings{Receivers: []alert.Receiver{n.hook.receiver}, On: alert.Kinds, ScoreDrop: 5}
	return n
}

// audit returns the alerts that a night raises.
func (n *nightly) audit(s *paper) []alert.Alert {
	s.ServeOn(n.site)
	settings := testenv.Settings(n.site.URL + "/")
	settings.SiteName = n.t.Name()
	n.last = storedrun.Audit(n.t, n.db, settings)
	if err := n.outbox.Process(n.t.Context(), n.last.Run.ID); err != nil {
		n.t.Fatal(err)
	}
	return n.hook.take()
}

func (n *nightly) changesSince(before *report.Report) []diff.Change {
	c, err := diff.Compare(n.t.Context(), n.db, before, n.last)
	if err != nil {
		n.t.Fatal(err)
	}
	return c.Changes
}

func titles(alerts []alert.Alert) (all []string) {
	for _, a := range alerts {
		all = append(all, fmt.Sprint(a.Kinds, " ", a.Title))
	}
	return all
}

func lowerScore(r *report.Report) float64 { return min(*r.Scores.Search.Value, *r.Scores.AI.Value) }

func TestAFaultBehindStatus200IsAFindingAChangeAndOneAlert(t *testing.T) {
	t.Parallel()
	db := testdb.Store(t, testdb.EmptyDatabase(t))
	for name, fault := range faults {
		site := testsite.New(t, "127.0.0.1", "") // it stays up, so that no other case gets its address
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			n := newNightly(t, db, site)
			n.audit(newssite.On(0))
			healthy := n.last
			broken := newssite.On(1)
			fault.apply(broken)
			alerts := n.audit(broken)

			changes := n.changesSince(healthy)
			at := slices.IndexFunc(changes, func(c diff.Change) bool { return c.ID == fault.rule && c.Kind == diff.New })
			if at < 0 || !strings.Contains(changes[at].Reach(), fault.reach) {
				t.Errorf("want %s on %s among the changes", fault.rule, fault.reach)
				for _, c := range changes {
					t.Log(c.Kind, c.ID, c.Reach())
				}
			}
			if len(alerts) != 1 || alerts[0].Kind != fault.kind {
				t.Errorf("got %q, want one alert of the kind %s", titles(alerts), fault.kind)
			}
			if was, is := lowerScore(healthy), lowerScore(n.last); is > fault.maxScore || is >= was {
				t.Errorf("the lower score went from %v to %v", was, is)
			}

			// The other rules do not depend on earlier runs, and each run takes a second.
			if rule := builtin.Rules().Lookup(fault.rule); !rule.NeedsFullAudit {
				return
			}
			broken = newssite.On(2)
			fault.apply(broken)
			if again := n.audit(broken); len(again) > 0 || lowerScore(n.last) > fault.maxScore {
				t.Errorf("the next night scores %v, and raises %q", lowerScore(n.last), titles(again))
			}
			if mended := n.audit(newssite.On(3)); len(mended) > 0 || lowerScore(n.last) < 99 {
				t.Errorf("the mended site scores %v, and raises %q", lowerScore(n.last), titles(mended))
			}
		})
	}
}

func TestWhatNoFindingReportsIsStillAChange(t *testing.T) {
	t.Parallel()
	n := newNightly(t, testdb.Store(t, testdb.EmptyDatabase(t)), testsite.New(t, "127.0.0.1", ""))
	n.audit(newssite.On(0))
	before, s := n.last, newssite.On(0)
	s.Each("story", "sport", func(p *page) { p.Meta = "" })
	s.Each("front", "", func(p *page) { p.JSONLD = `{"@type":"CollectionPage"}` })
	s.Each("story", "world", func(p *page) { p.Meta += `<meta name="bingbot" content="noarchive">` })
	alerts := n.audit(s)

	var got []string
	for _, c := range n.changesSince(before) {
		if c.Kind == diff.Content {
			got = append(got, c.Title+": "+c.Reach())
		}
	}
	slices.Sort(got)
	want := []string{
		"The pages have lost the directive max-image-preview:large: 20 pages (articles in /sport/)",
		"The pages now have JSON-LD: 8 pages (section fronts)",
		"The pages now have the directive noarchive: 20 pages (articles in /world/)",
	}
	if !slices.Equal(got, want) || len(alerts) != 1 || alerts[0].Kind != alert.ContentChanged {
		t.Errorf("got %q, and the alerts %q", got, titles(alerts))
	}
}

func TestAnEmptyNewsSitemapRaisesAnAlertOnlyIfThereIsNews(t *testing.T) {
	t.Parallel()
	db := testdb.Store(t, testdb.EmptyDatabase(t))
	for name, isAlone := range map[string]bool{"beside another sitemap": false, "alone": true} {
		site := testsite.New(t, "127.0.0.1", "")
		t.Run(name, func(t *testing.T) {
			n := newNightly(t, db, site)
			night := func(day int, change func(*paper)) []string {
				s := newssite.On(day)
				s.OnlyNewsSitemap = isAlone
				change(s)
				return titles(n.audit(s))
			}
			night(0, func(*paper) {})
			holiday := func(s *paper) { s.Age(72 * time.Hour) }
			if alerts := slices.Concat(night(0, holiday), night(0, holiday)); len(alerts) > 0 {
				t.Errorf("three days without an article raise %q", alerts)
			}
			alerts := night(1, func(s *paper) { s.InNews = func(*page) bool { return false } })
			if len(alerts) != 1 || !strings.Contains(alerts[0], string(alert.SitemapEmptied)) {
				t.Errorf("new articles that are not listed raise %q", alerts)
			}
		})
	}
}

func TestASitemapForTheCurrentMonthRaisesNoAlertWhenTheNextBegins(t *testing.T) {
	t.Parallel()
	n := newNightly(t, testdb.Store(t, testdb.EmptyDatabase(t)), testsite.New(t, "127.0.0.1", ""))
	year, month, _ := time.Now().Add(14 * time.Hour).UTC().Date() // where the month begins first
	lastMonth, thisMonth := newssite.On(0), newssite.On(1)
	lastMonth.Lastmod = func(*page) time.Time { return time.Date(year, month-1, 2, 0, 0, 0, 0, time.UTC) }
	thisMonth.Lastmod = func(*page) time.Time { return time.Date(year, month, 1, 0, 0, 0, 0, time.UTC) }
	thisMonth.Listed = thisMonth.InNews
	n.audit(lastMonth)
	if alerts := n.audit(thisMonth); len(alerts) > 0 {
		t.Errorf("got %q", titles(alerts))
	}
}

func TestThirtyOrdinaryNightsRaiseNothing(t *testing.T) {
	t.Parallel()
	n := newNightly(t, testdb.Store(t, testdb.EmptyDatabase(t)), testsite.New(t, "127.0.0.1", ""))
	for night := range 31 {
		before := n.last
		if alerts := n.audit(newssite.On(night)); len(alerts) > 0 {
			t.Errorf("night %d raises %q", night, titles(alerts))
		}
		// The site links to the story that was deleted last, and no list has its oldest stories.
		nightly := []string{"M1.fetch.not_found", "M10.links.broken", "M10.links.orphan"}
		// No sitemap lists the authors' pages.
		isExpected := func(id string) bool { return slices.Contains(nightly, id) || id == "M17.sitemap.unlisted" }
		for _, problem := range n.last.Sections().Problems {
			if !isExpected(problem.ID) || problem.Status != "warn" {
				t.Errorf("night %d has %s on %q", night, problem.ID, problem.URLs)
			}
		}
		if night%10 != 1 {
			continue
		}
		for _, c := range n.changesSince(before) {
			if !slices.Contains(nightly, c.ID) && c.Kind != diff.Score {
				t.Errorf("night %d has the change %s %s", night, c.Kind, c.ID)
			}
		}
	}
}
