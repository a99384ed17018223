package query_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/app/query"
	"github.com/crawlsight/crawlsight/internal/testenv"
	"github.com/crawlsight/crawlsight/internal/testenv/storedrun"
	"github.com/crawlsight/crawlsight/internal/testenv/testdb"
	"github.com/crawlsight/crawlsight/internal/testenv/testsite"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

func TestMain(m *testing.M) { testdb.Main(m) }

// description has 121 pages: the home page, 6 articles, 110 archive pages, a 404, a 403 and 2 excluded tag pages.
var description = storedrun.Newsroom + "~/archive/{100..209}\n-- /archive/{100..209}\n" + storedrun.Articles +
	"-- /news/1" + storedrun.Nosnippet +
	"-- /news/2\n<title>The second</title>{{article}}\n" +
	"-- /tag/{1..2}" + storedrun.Noindex +
	"-- /gone 404\n-- /account 403\n" +
	"-- /\n{{article}}" + testsite.Links("/tag/1", "/tag/2", "/gone", "/account") +
	testsite.Links(testsite.Expand("/archive/{100..209}\n/news/{1..6}")...) +
	"-- / 403 | Cf-Mitigated: challenge | X-For: OAI-SearchBot\n" +
	storedrun.RobotsTxt("User-agent: PerplexityBot", "Disallow: /news/5", "Disallow: /news/6")

// A fixture is one stored run of the description, and a failed run of another site.
type fixture struct {
	query.Reader
	run, failed query.OfRun
	origin      string
}

func newFixture(t *testing.T) fixture {
	db := testdb.Store(t, testdb.EmptyDatabase(t))
	site := testsite.New(t, "127.0.0.1", description)
	settings := testenv.Settings(site.URL + "/")
	settings.SiteName = "courier"
	settings.UaDiff = pb.Sampling_SAMPLING_SAMPLE
	settings.ProbeAgents = []string{"OAI-SearchBot"}
	run := storedrun.AuditWithPages(t, db, settings).Run

	other := testenv.Settings("https://example.com/")
	failed := report.NewRun("failed", time.Now(), other, report.Failed)
	if err := db.SaveRun(t.Context(), &report.Report{Run: failed}, other); err != nil {
		t.Fatal(err)
	}
	return fixture{query.Reader{Store: db}, query.OfRun{Run: run.ID}, query.OfRun{Run: failed.ID}, site.URL}
}

func TestReader(t *testing.T) {
	f := newFixture(t)
	t.Run("page filters", f.testPageFilters)
	t.Run("paging", f.testPaging)
	t.Run("heat map", f.testHeatMap)
	t.Run("issues", f.testIssues)
	t.Run("URL", f.testURL)
	t.Run("robots.txt", f.testRobots)
	t.Run("sites", f.testSites)
	t.Run("errors", f.testErrors)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

// paths joins the paths of some pages with spaces.
func (f fixture) paths(pages []query.Page) string {
	var paths []string
	for _, page := range pages {
		paths = append(paths, strings.TrimPrefix(page.URL, f.origin))
	}
	return strings.Join(paths, " ")
}

func (f fixture) testPageFilters(t *testing.T) {
	inNews := query.Narrowing{Section: "/news/"}
	for name, c := range map[string]struct {
		query query.PagesQuery
		want  string
	}{
		"failures":       {query.PagesQuery{Show: "fail", Narrowing: inNews}, "/news/1 /news/5 /news/6"},
		"warnings":       {query.PagesQuery{Show: "warn"}, "/ /gone"},
		"clean":          {query.PagesQuery{Show: "clean", Narrowing: inNews}, "/news/2 /news/3 /news/4"},
		"excluded":       {query.PagesQuery{Show: "excluded"}, "/tag/1 /tag/2"},
		"unread":         {query.PagesQuery{Show: "unread"}, "/account"},
		"search":         {query.PagesQuery{Narrowing: query.Narrowing{Search: "TAG/2"}}, "/tag/2"},
		"one crawler":    {query.PagesQuery{Crawler: "perplexitybot", Access: "blocked"}, "/news/5 /news/6"},
		"any crawler":    {query.PagesQuery{Access: "blocked"}, "/news/5 /news/6"},
		"never blocked":  {query.PagesQuery{Crawler: "Googlebot", Access: "blocked"}, ""},
		"challenged":     {query.PagesQuery{Access: "walled"}, "/"},
		"deciding line":  {query.PagesQuery{Line: 3}, "/news/6"},
		"another origin": {query.PagesQuery{Origin: "https://example.org"}, ""},
	} {
		c.query.OfRun = f.run
		got := must(f.Pages(t.Context(), c.query))
		equal(t, name, f.paths(got.Pages), c.want)
		equal(t, name+": total", got.Total, len(strings.Fields(c.want)))
	}
}

func (f fixture) testPaging(t *testing.T) {
	list := func(narrowing query.Narrowing) *query.Pages {
		return must(f.Pages(t.Context(), query.PagesQuery{OfRun: f.run, Narrowing: narrowing}))
	}
	first := list(query.Narrowing{})
	second := list(query.Narrowing{After: first.Next})
	last := list(query.Narrowing{After: second.Next})
	equal(t, "lengths", [3]int{len(first.Pages), len(second.Pages), len(last.Pages)}, [3]int{50, 50, 21})
	equal(t, "the total on the last page", last.Total, 121)
	equal(t, "links past the ends", first.Previous+last.Next, "")

	all := strings.Fields(f.paths(slices.Concat(first.Pages, second.Pages, last.Pages)))
	equal(t, "sorted", slices.IsSorted(all), true)
	equal(t, "distinct URLs", len(slices.Compact(all)), 121)

	back := list(query.Narrowing{Before: last.Previous})
	equal(t, "one page back", f.paths(back.Pages), f.paths(second.Pages))
	back = list(query.Narrowing{Before: back.Previous})
	equal(t, "two pages back", f.paths(back.Pages), f.paths(first.Pages))
	equal(t, "its links", [2]string{back.Previous, back.Next}, [2]string{"", first.Next})
}

func (f fixture) testHeatMap(t *testing.T) {
	heatMap := func(q query.HeatMapQuery) (*query.HeatMap, map[string]query.Crawler) {
		q.OfRun = f.run
		got, rows := must(f.HeatMap(t.Context(), q)), map[string]query.Crawler{}
		for _, row := range got.Crawlers {
			rows[row.Token] = row
		}
		return got, rows
	}
	got, rows := heatMap(query.HeatMapQuery{})
	equal(t, "pages, without the 404 and the excluded", got.Pages, 118)
	equal(t, "sections", fmt.Sprint(got.Sections), "[{/archive/ 110} {/news/ 6} {/ 2}]")
	equal(t, "PerplexityBot", rows["PerplexityBot"].Site, query.Cell{Allowed: 116, Blocked: 2})
	equal(t, "PerplexityBot in /news/", rows["PerplexityBot"].Cells[1], query.Cell{Allowed: 4, Blocked: 2})
	equal(t, "OAI-SearchBot in /", rows["OAI-SearchBot"].Cells[2], query.Cell{Allowed: 2, Probed: 1, Walled: 1})

	got, _ = heatMap(query.HeatMapQuery{Sort: "blocked"})
	equal(t, "the most blocked first", fmt.Sprint(got.Sections), "[{/news/ 6} {/ 2} {/archive/ 110}]")

	got, rows = heatMap(query.HeatMapQuery{Search: "NEWS", Class: "training"})
	equal(t, "matching sections", fmt.Sprint(got.Total, got.Sections), "1 [{/news/ 6}]")
	equal(t, "training crawlers", rows["GPTBot"].Token+rows["Googlebot"].Token, "GPTBot")

	got, _ = heatMap(query.HeatMapQuery{Paged: query.Paged{Page: 2}})
	equal(t, "sections past the end", len(got.Sections), 0)
}

func (f fixture) testIssues(t *testing.T) {
	overview := must(f.Overview(t.Context(), query.OverviewQuery{OfRun: f.run, Show: "fail", Search: "NOSNIPPET"}))
	if len(overview.Causes) != 1 {
		t.Fatalf("got %+v", overview.Causes)
	}
	equal(t, "warnings are counted despite the filter", overview.Counts["warn"] > 0, true)
	issue := overview.Causes[0]
	equal(t, "first seen", issue.FirstSeen, overview.Run.StartedAt)

	got := must(f.Cause(t.Context(), query.CauseQuery{OfRun: f.run, Rule: issue.ID, Cause: issue.Example.Cause}))
	equal(t, "its pages", f.paths(got.Pages.Pages), "/news/1")
}

func (f fixture) testURL(t *testing.T) {
	rights := func(path, crawler string) query.Rights {
		crawlers := must(f.URL(t.Context(), query.URLQuery{OfRun: f.run, URL: path})).Crawlers
		return crawlers[slices.IndexFunc(crawlers, func(r query.Rights) bool { return r.Token == crawler })]
	}
	google := rights("/news/1", "Googlebot")
	equal(t, "may index and may quote", [2]bool{*google.MayIndex, *google.MayQuote}, [2]bool{true, false})
	perplexity := rights(f.origin+"/news/5", "PerplexityBot")
	equal(t, "the verdict", fmt.Sprint(perplexity.Access, " by line ", perplexity.Line), "blocked by line 2")

	list := must(f.Pages(t.Context(), query.PagesQuery{OfRun: f.run, Narrowing: query.Narrowing{Search: "/news/2"}}))
	equal(t, "the title", list.Pages[0].Title, "The second")
}

func (f fixture) testRobots(t *testing.T) {
	lines := must(f.Robots(t.Context(), query.RobotsQuery{OfRun: f.run})).Lines
	equal(t, "the crawler on line 1", lines[0].Crawler, "PerplexityBot")
	equal(t, "line 2", fmt.Sprint(lines[1].Pages, lines[1].Crawlers, lines[1].Harmful), "1 [PerplexityBot] true")
}

func TestARobotsLineThatBlocksOnlyAssetsIsHarmful(t *testing.T) {
	db := testdb.Store(t, testdb.EmptyDatabase(t))
	site := testsite.New(t, "127.0.0.1", `
-- /robots.txt
User-agent: *
Disallow: /assets/
-- /
{{article}}<script src="/assets/app.js"></script>`)
	run := storedrun.AuditWithPages(t, db, testenv.Settings(site.URL+"/")).Run
	line := must(query.Reader{Store: db}.Robots(t.Context(), query.RobotsQuery{OfRun: query.OfRun{Run: run.ID}})).Lines[1]
	equal(t, "line 2", fmt.Sprint(line.Pages, line.AssetsOf, line.Harmful), "0 1 true")
}

func (f fixture) testSites(t *testing.T) {
	names := func(q query.SitesQuery) string {
		var names []string
		for _, site := range must(f.Sites(t.Context(), q, []query.Site{{Name: "almanac", Configured: true}})).Sites {
			names = append(names, site.Name)
		}
		return strings.Join(names, " ")
	}
	equal(t, "by name", names(query.SitesQuery{}), "almanac courier example.com")
	equal(t, "unscored sites last", names(query.SitesQuery{Sort: "ai"}), "courier almanac example.com")
	equal(t, "search", names(query.SitesQuery{Search: "Cour"}), "courier")
}

func errorOf[T any](_ T, err error) error { return err }

func requireError[E error](t *testing.T, what string, err error) {
	t.Helper()
	if want, matches := errors.AsType[E](err); !matches {
		t.Errorf("%s: got %v, want a %T", what, err, want)
	}
}

func (f fixture) testErrors(t *testing.T) {
	ctx := t.Context()
	for what, err := range map[string]error{
		"run":        errorOf(f.Overview(ctx, query.OverviewQuery{OfRun: query.OfRun{Run: "nope"}})),
		"issue":      errorOf(f.Cause(ctx, query.CauseQuery{OfRun: f.run, Rule: "M2.index.noindex", Cause: "nope"})),
		"robots.txt": errorOf(f.Robots(ctx, query.RobotsQuery{OfRun: f.run, Origin: "https://example.org"})),
		"site":       errorOf(f.History(ctx, query.HistoryQuery{Name: "nope"}, nil)),
		"change": errorOf(f.Change(ctx, query.ChangeQuery{
			ChangesQuery: query.ChangesQuery{OfRun: f.run, From: f.run.Run},
			Key:          "nope",
		})),
	} {
		requireError[query.NotFound](t, "an unknown "+what, err)
	}
	requireError[query.NotInRun](t, "an unknown URL", errorOf(f.URL(ctx, query.URLQuery{OfRun: f.run, URL: "/nope"})))

	_, err := f.Pages(ctx, query.PagesQuery{OfRun: f.run, Crawler: "NoBot"})
	requireError[query.BadQuery](t, "an unknown crawler", err)
	_, err = f.HeatMap(ctx, query.HeatMapQuery{OfRun: f.failed})
	requireError[query.Unscored](t, "a failed run", err)
	_, err = f.Compare(ctx, query.ChangesQuery{OfRun: f.run})
	requireError[query.NothingEarlier](t, "a first run", err)
}
