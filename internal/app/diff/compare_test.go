package diff_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/app/diff"
	"github.com/crawlsight/crawlsight/internal/model/robotspolicy"
	"github.com/crawlsight/crawlsight/internal/testenv"
	"github.com/crawlsight/crawlsight/internal/testenv/storedrun"
	"github.com/crawlsight/crawlsight/internal/testenv/testdb"
	"github.com/crawlsight/crawlsight/internal/testenv/testsite"
	"github.com/crawlsight/crawlsight/pkg/bots"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

func TestMain(m *testing.M) { testdb.Main(m) }

const (
	newsroom  = storedrun.Newsroom
	articles  = storedrun.Articles
	noindex   = storedrun.Noindex
	nosnippet = storedrun.Nosnippet

	healthy    = newsroom + articles
	faulty     = healthy + "-- /news/1" + nosnippet + "-- /news/2" + noindex + "-- /gone 404\n-- /tag/{1..5}" + noindex
	challenged = healthy + "-- /news/{1..6} 403 | Cf-Mitigated: challenge | X-For: OAI-SearchBot\n"
)

// disallowing describes a healthy site whose robots.txt disallows a path for some crawlers.
func disallowing(path string, crawlers ...string) string {
	var lines []string
	for _, crawler := range crawlers {
		lines = append(lines, "User-agent: "+crawler)
	}
	return healthy + storedrun.RobotsTxt(append(lines, "Disallow: "+path)...)
}

// An option changes a run's settings.
type option func(*testing.T, *pb.Settings)

func onePage(_ *testing.T, settings *pb.Settings) { settings.Limits.Pages = 1 }

func withProbes(_ *testing.T, settings *pb.Settings) { settings.UaDiff = pb.Sampling_SAMPLING_SAMPLE }

func withOurBot(t *testing.T, settings *pb.Settings) {
	const ours = "version: ours\ncrawlers: [{token: OurBot, operator: Us, class: retrieval, obeys: always}]"
	table, err := bots.Builtin().Extend([]byte(ours))
	if err != nil {
		t.Fatal(err)
	}
	robotspolicy.SetTable(settings, table)
}

var compareCases = map[string]struct {
	before, after             string
	optionBefore, optionAfter option
	// These hold each row of the diff as "kind id pages".
	changes, uncompared []string
}{
	"an unchanged site": {before: faulty, after: faulty},
	"a smaller budget fixes nothing": {
		before:      faulty,
		after:       faulty,
		optionAfter: onePage,
		uncompared: []string{
			"only_before M2.index.noindex 1",
			"only_before M14.ai_eligibility.nosnippet 1",
			"only_before M1.fetch.not_found 1",
			"only_before M10.links.broken 1",
		},
	},
	"a larger budget breaks nothing": {
		before:       faulty,
		after:        faulty,
		optionBefore: onePage,
		uncompared: []string{
			"only_after M2.index.noindex 1",
			"only_after M14.ai_eligibility.nosnippet 1",
			"only_after M1.fetch.not_found 1",
			"only_after M10.links.broken 1",
		},
	},
	"comments and spacing in robots.txt": {
		before: healthy + storedrun.RobotsTxt("# built on Monday", "User-agent: *", "Disallow: /cart"),
		after:  healthy + storedrun.RobotsTxt("# built on Tuesday\r", "", "user-agent:*  # all", "Disallow:   /cart"),
	},
	"one fault for another": {
		before:  healthy + "-- /news/{1..3}" + nosnippet,
		after:   healthy + "-- /news/3" + nosnippet + "-- /news/4" + noindex,
		changes: []string{"new M2.index.noindex 1", "fixed M14.ai_eligibility.nosnippet 2"},
	},
	"a page that is blocked or returns an error is not fixed": {
		before: healthy + "-- /news/{1..3}" + nosnippet + "-- /news/4 404\n",
		after:  healthy + "-- /news/1 403\n-- /news/2 200 | Cf-Mitigated: challenge\n-- /news/3 410\n-- /news/4 500\n",
		changes: []string{
			"new M1.fetch.not_found 1",
			"new M1.fetch.server_error 1",
			"changed M17.sitemap.listed_broken 1",
		},
		uncompared: []string{"only_before M14.ai_eligibility.nosnippet 3", "only_before M1.fetch.not_found 1"},
	},
	"a new article's fault is new only if its template was healthy": {
		before: newsroom + "~/opinion/{1..5}\n" + articles + "-- /opinion/{1..5}" + nosnippet,
		after: newsroom + "~/opinion/{1..6}\n~/news/7\n" + articles +
			"-- /opinion/{1..6}" + nosnippet + "-- /news/7" + nosnippet + "-- /typo 404",
		changes: []string{"new M14.ai_eligibility.nosnippet 1", "new M1.fetch.not_found 1", "new M10.links.broken 1"},
	},
	"linked pages that become excluded, and the reverse": {
		before:     newsroom + "-- /tag/{1..5}\n-- /cart" + noindex + articles,
		after:      newsroom + "-- /tag/{1..5}" + noindex + "-- /cart\n" + articles,
		changes:    []string{"excluded M2.index.excluded 5", "included M2.index.excluded 1"},
		uncompared: []string{"only_after M17.sitemap.unlisted 1"},
	},
	"blocking a page that no sitemap lists does not fix that": {
		before:     healthy + "-- /\n<nav><a href=/news/>News</a></nav>{{article}}\n-- /news/\n",
		after:      disallowing("/news/$", "Googlebot") + "-- /\n<nav><a href=/news/>News</a></nav>{{article}}\n-- /news/\n",
		changes:    []string{"new M1.robots.blocks_googlebot 1", "lost Googlebot 1", "robots robots.txt 0"},
		uncompared: []string{"only_before M17.sitemap.unlisted 1"},
	},
	"a sitemap that is down excludes nothing and fixes nothing": {
		before:     faulty,
		after:      faulty + "-- /s.txt 500\n",
		changes:    []string{"new M17.sitemap.unreachable 1", "emptied sitemaps 7"},
		uncompared: []string{"only_before M2.index.noindex 1"},
	},
	"one crawler is allowed and another disallowed": {
		before: disallowing("/news/", "GPTBot", "PerplexityBot"),
		after:  disallowing("/news/", "OAI-SearchBot", "PerplexityBot"),
		changes: []string{
			"new M14.citation_bots.blocked 6",
			"lost OAI-SearchBot 6",
			"robots robots.txt 0",
			"gained GPTBot 6",
		},
	},
	"allowing one of two crawlers is neither new nor fixed": {
		before:  disallowing("/news/", "OAI-SearchBot", "PerplexityBot"),
		after:   disallowing("/news/", "PerplexityBot"),
		changes: []string{"robots robots.txt 0", "changed M14.citation_bots.blocked 6", "gained OAI-SearchBot 6"},
	},
	"a hidden robots.txt gives no crawler access": {
		before:     disallowing("/", "PerplexityBot"),
		after:      healthy + "-- /robots.txt 403\n",
		changes:    []string{"robots robots.txt 0"},
		uncompared: []string{"only_before M14.citation_bots.blocked 7"},
	},
	"a redirect loop whose next hop is blocked": {
		before:     healthy + "-- /a 302 | Location: /b\n-- /b 302 | Location: /a\n-- /c 302 | Location: /c\n",
		after:      healthy + "-- /a 302 | Location: /b\n-- /b 403\n-- /c 302 | Location: /news/1\n",
		changes:    []string{"fixed M1.fetch.redirect_loop 1"},
		uncompared: []string{"only_before M1.fetch.redirect_loop 2"},
	},
	"a crawler that is new to the table": {
		before:      disallowing("/", "OurBot"),
		after:       disallowing("/", "OurBot"),
		optionAfter: withOurBot,
		uncompared:  []string{"only_after M14.citation_bots.blocked 7"},
	},
	"a stray 403 beside a template that is always blocked": {
		before: healthy + "-- /account/{1..5} 403\n",
		after:  healthy + "-- /account/{1..5} 403\n-- /news/1 403\n",
	},
	"a bot challenge": {
		before:       healthy,
		after:        challenged,
		optionBefore: withProbes,
		optionAfter:  withProbes,
		changes:      []string{"new M14.access.ai_bot_challenged 5", "lost OAI-SearchBot 5"},
	},
	"a bot challenge that the later run did not probe for": {
		before:       challenged,
		after:        challenged,
		optionBefore: withProbes,
		uncompared:   []string{"only_before M14.access.ai_bot_challenged 5"},
	},
}

func TestCompare(t *testing.T) {
	// The cases share a database. Their sites all stay up to the end, so no two of them have the same address.
	db := testdb.Store(t, testdb.EmptyDatabase(t))
	for name, c := range compareCases {
		site := testsite.New(t, "127.0.0.1", c.before)
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			settingsWith := func(change option) *pb.Settings {
				settings := testenv.Settings(site.URL + "/")
				if change != nil {
					change(t, settings)
				}
				return settings
			}
			before := storedrun.Audit(t, db, settingsWith(c.optionBefore))
			site.Become(c.after)
			after := storedrun.Audit(t, db, settingsWith(c.optionAfter))

			got, err := diff.Compare(t.Context(), db, before, after)
			if err != nil {
				t.Fatal(err)
			}
			if rows := rowsOf(got.Changes); !slices.Equal(rows, c.changes) {
				t.Errorf("changes: got %q, want %q", rows, c.changes)
			}
			if rows := rowsOf(got.Uncompared); !slices.Equal(rows, c.uncompared) {
				t.Errorf("uncompared: got %q, want %q", rows, c.uncompared)
			}
			if c.changes == nil && len(got.Changes) > 0 {
				t.Errorf("the scores are listed as changed: %+v", got.Changes)
			}
		})
	}
}

// The first run could not read the sitemap, so it lacks the rule about a listed page.
func TestTheRulesOfOneCauseReturnTogether(t *testing.T) {
	db := testdb.Store(t, testdb.EmptyDatabase(t))
	hiddenHome := healthy + "-- /" + noindex
	site := testsite.New(t, "127.0.0.1", healthy)
	var runs []*report.Report
	for _, state := range []string{hiddenHome + "-- /s.txt 500\n", healthy, hiddenHome} {
		site.Become(state)
		runs = append(runs, storedrun.Audit(t, db, testenv.Settings(site.URL+"/")))
	}
	got, err := diff.Compare(t.Context(), db, runs[1], runs[2])
	if err != nil {
		t.Fatal(err)
	}
	kinds := map[string]diff.Kind{}
	for _, change := range got.Changes {
		kinds[change.ID] = change.Kind
	}
	if kinds["M2.index.noindex"] != diff.Returned || kinds["M17.sitemap.listed_noindex"] != diff.Returned {
		t.Errorf("got %v", kinds)
	}
}

func rowsOf(changes []diff.Change) (rows []string) {
	for _, chapter := range diff.Chapters(changes) {
		for _, row := range chapter.Rows {
			rows = append(rows, fmt.Sprint(row.Kind, " ", row.ID, " ", row.Pages))
		}
	}
	return rows
}
