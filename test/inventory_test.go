package test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/app/diff"
	"github.com/crawlsight/crawlsight/internal/app/sweep"
	"github.com/crawlsight/crawlsight/internal/testenv/archive"
	"github.com/crawlsight/crawlsight/internal/testenv/testlog"
)

// An archiveSite is a newspaper that is larger than its audits' budget.
type archiveSite struct {
	*archive.Site
	URL string
}

func newArchive(t *testing.T, articles int) archiveSite {
	s := &archive.Site{Articles: articles, PerSitemap: articles / 4, Versions: map[int]int{}}
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	return archiveSite{s, server.URL}
}

func inYear(year int) func(archive.Article) bool {
	return func(a archive.Article) bool { return a.Published.Year() == year }
}

func (u *user) status(args ...string) report.Status {
	u.t.Helper()
	return decode[report.Status](u.t, u.run(append([]string{"status", "--format", "json"}, args...)...))
}

func siteGroup(status report.Status, id string) report.SiteGroup {
	if at := slices.IndexFunc(status.Groups, func(g report.SiteGroup) bool { return g.ID == id }); at >= 0 {
		return status.Groups[at]
	}
	return report.SiteGroup{}
}

// night sweeps one site, and returns the kinds and titles of its alerts.
func (u *user) night(file string) (alerts []string) {
	u.t.Helper()
	for _, a := range decode[[]sweep.Result](u.t, u.run("sweep", file, "--format", "json"))[0].Alerts {
		alerts = append(alerts, fmt.Sprint(a.Kinds, " ", a.Title))
	}
	return alerts
}

// inventoryChecksums hashes everything about the inventories that does not depend on timing or order.
// It leaves out a watched site.
func (u *user) inventoryChecksums() (sums []string) {
	for _, view := range [][2]string{
		{"site_urls", "url, listed, checked_at IS NULL, status, template, page_type, section, lastmod"},
		{"site_urls", "url, inlinks, depth, round(pagerank, 6), orphan, links_complete"},
		{"site_links", "source, target, anchor, kind, rel, position, by_script"},
		{"site_findings", "url, id, status, severity, cause"},
		{"site_access", "url, bot, allowed, line, rule"},
		{"sites", "known, checked, search_score, ai_score"},
	} {
		const checksum = "SELECT '%[1]s', count(), sum(cityHash64(toString((%[2]s)))) FROM %[1]s WHERE name != 'wire'"
		sums = append(sums, u.sql(fmt.Sprintf(checksum, view[0], view[1]))...)
	}
	return sums
}

func TestNightsTakeTurnsAndSpeakForTheWholeSite(t *testing.T) {
	u, s := newOperator(t), newArchive(t, 20_000)
	s.Robots, s.Noindex = "Disallow: /*/2025/", inYear(2024)
	file := u.write("sites.yaml", "max_pages: 1000\nsites: [{name: paper, url: "+s.URL+"}]")
	u.night(file)
	status, blocked, hidden := u.status("paper"), s.Count(inYear(2025)), s.Count(inYear(2024))
	byRobots, noindex := siteGroup(status, "M1.robots.blocks_googlebot"), siteGroup(status, "M2.index.noindex")
	if byRobots.Pages != blocked || !byRobots.Estimate.IsExact() || status.Scores.Search.Band == "A" {
		t.Errorf("robots.txt blocks %d URLs, and the status has %+v and %+v", blocked, byRobots, status.Scores.Search)
	}
	if e := noindex.Estimate; e.Low > hidden || e.High < hidden || fmt.Sprint(noindex.Years) != "[2024]" {
		t.Errorf("%d URLs have a noindex, and the status has %+v", hidden, noindex)
	}
	equal(t, "the views", u.sql(`SELECT
			(SELECT countIf(listed) FROM site_urls WHERE name = 'paper'),
			(SELECT count() FROM site_urls WHERE checked_at IS NOT NULL),
			(SELECT countIf(NOT allowed) FROM site_access WHERE bot = 'Googlebot'),
			(SELECT count() FROM site_findings WHERE id = 'M1.robots.blocks_googlebot'),
			(SELECT count() FROM site_findings WHERE id = 'M2.index.noindex')`),
		fmt.Sprint(20_000, status.Checked, blocked, blocked, noindex.Pages))
	contains(t, u.run("report"), "Known 20,009", "1,998 pages, exactly", "Disallow: /*/2025/", "2024")

	equal(t, "the alerts of rotation alone", u.night(file))
	if second := u.status(); second.Checked < status.Checked+700 || s.Requests("/sitemap-0.xml.gz 200") != 1 {
		t.Errorf("%d URLs were checked after one night and %d after two", status.Checked, second.Checked)
	}
	equal(t, "the changes from rotation alone", summarizeChanges(u.diff().Changes))
	contains(t, u.run("diff"), "First seen", "The page tells Google not to index it")
	equal(t, "the second run's entries", u.sql("SELECT count() FROM sitemap_entries GROUP BY run_id"), "20000", "20000")

	s.Edit(func() { s.Robots += "\nDisallow: /sport/2017/" })
	more := s.Count(func(a archive.Article) bool { return a.Section == "sport" && inYear(2017)(a) })
	contains(t, strings.Join(u.night(file), "\n"), fmt.Sprint(more, " pages lost eligibility"))

	s.Edit(func() { s.Noindex = func(archive.Article) bool { return true } })
	contains(t, strings.Join(u.night(file), "\n"), "lost eligibility: The page tells Google not to index it")
	if e := siteGroup(u.status(), "M2.index.noindex").Estimate; e.Value < 17_000 {
		t.Errorf("after a release that hides every article, the estimate is %+v", e)
	}
}

// Each night's pages have no earlier check, so only the comparison of the nights' samples can show the release.
func TestAReleaseOnPagesThatWereNeverCheckedAlertsOnce(t *testing.T) {
	u, s := newOperator(t), newArchive(t, 4000)
	file := u.write("sites.yaml", "max_pages: 500\nsites: ["+s.URL+"]")
	u.night(file)
	s.Edit(func() { s.Noindex = inYear(2019) })
	contains(t, strings.Join(u.night(file), "\n"), "lost eligibility", "on the whole site")
	equal(t, "the next night's alerts", u.night(file))
}

func TestARepairIsInOneDiffThoughItsPagesAreFetchedOnLaterNights(t *testing.T) {
	u, s := newOperator(t), newArchive(t, 600)
	s.Noindex = inYear(2019)
	u.audit(s.URL, "--max-pages", "0")
	s.Edit(func() { s.Noindex = nil })
	u.audit(s.URL, "--max-pages", "200")
	contains(t, strings.Join(summarizeChanges(u.diff().Changes), "\n"), "fixed M2.index.noindex")
	u.audit(s.URL, "--max-pages", "200")
	equal(t, "the next night's changes", summarizeChanges(u.diff().Changes))
}

func TestAnIssueThatReturnsAfterARecheckAlertsAgain(t *testing.T) {
	for name, isBroken := range map[string]func(archive.Article) bool{
		"a section": func(a archive.Article) bool { return a.Section == "sport" },
		"a year":    inYear(2019),
	} {
		t.Run(name, func(t *testing.T) {
			u, s := newOperator(t), newArchive(t, 2000)
			s.Noindex = isBroken
			file := u.write("sites.yaml", "max_pages: 200\nsites: ["+s.URL+"]")
			u.night(file)
			s.Edit(func() { s.Noindex = nil })
			contains(t, u.run("recheck", "M2.index.noindex"), "Fixed on every page")
			s.Edit(func() { s.Noindex = isBroken })
			contains(t, strings.Join(u.night(file), "\n"), "lost eligibility")
			equal(t, "the next night's alerts", u.night(file))
		})
	}
}

func TestNewArticlesThatAreAllBrokenAlertOnce(t *testing.T) {
	u, s := newOperator(t), newArchive(t, 2000)
	s.Noindex = func(a archive.Article) bool { return a.Number%50 == 0 || a.Number >= 2000 }
	file := u.write("sites.yaml", "max_pages: 300\nsites: ["+s.URL+"]")
	u.night(file)
	s.Edit(func() { s.Added = 12 })
	contains(t, strings.Join(u.night(file), "\n"), "12 pages lost eligibility")
	s.Edit(func() { s.Added = 24 })
	equal(t, "the next night's alerts", u.night(file))
}

func TestOneBlockedNightLeavesNoMark(t *testing.T) {
	u, s := newOperator(t), newArchive(t, 2000)
	for _, status := range []int{0, http.StatusForbidden, 0} {
		s.Edit(func() { s.Status = func(archive.Article) int { return status } })
		u.audit(s.URL, "--max-pages", "400")
	}
	if status := u.status(); status.Unread > 0 || status.Scores.Search.Band != "A" {
		t.Errorf("%d URLs are unread, and the score is %+v", status.Unread, status.Scores.Search)
	}
}

func TestASitemapThatLeavesItsIndexListsNothing(t *testing.T) {
	u, s := newOperator(t), newArchive(t, 400)
	s.Added = 100
	u.audit(s.URL, "--max-pages", "50")
	s.Edit(func() { s.Added = 0 })
	u.audit(s.URL, "--max-pages", "50")
	equal(t, "the listed URLs", u.sql("SELECT countIf(listed) FROM site_urls"), "400")
}

func TestPagesThatAreTakenDownAndUnlistedAreNoOutage(t *testing.T) {
	u, s := newOperator(t), newArchive(t, 800)
	u.audit(s.URL)
	file := u.write("sites.yaml", "max_pages: 200\nsites: ["+s.URL+"]")
	u.night(file)
	s.Edit(func() {
		s.Unlisted = func(a archive.Article) bool { return a.Section == "travel" && a.Number < 600 }
		s.Status = func(a archive.Article) int { return map[bool]int{true: http.StatusGone}[s.Unlisted(a)] }
		s.Versions = map[int]int{0: 1, 1: 1, 2: 1}
	})
	equal(t, "the alerts", u.night(file))
	status, fronts := u.status(), len(archive.Sections)
	if status.Scores.Search.Band != "A" || siteGroup(status, "M17.sitemap.unlisted").Pages != fronts {
		t.Errorf("got %+v and %+v", status.Scores.Search, status.Groups)
	}
	contains(t, u.run("fix", "sitemap"), "removed from the sitemaps")
}

func TestTwoEntriesOnOneHostEachTakeTheirOwnTurns(t *testing.T) {
	u, s := newOperator(t), newArchive(t, 1200)
	file := u.write("sites.yaml", fmt.Sprintf(`max_pages: 100
sites: [{name: sport, url: %[1]s/sport/, include: [/sport/]}, {name: world, url: %[1]s/world/, include: [/world/]}]`,
		s.URL))
	for range 3 {
		u.run("sweep", file)
	}
	for _, name := range []string{"sport", "world"} {
		if status := u.status(name); status.Listed != 150 || status.Waiting > 0 || status.CheckedInRun < 90 {
			t.Errorf("%s has %d listed URLs, and %d are waiting", name, status.Listed, status.Waiting)
		}
	}
}

func TestOtherRunsEraseNothingThatTheyDidNotMeasure(t *testing.T) {
	u, s := newOperator(t), newArchive(t, 400)
	s.Noindex = inYear(2019)
	u.audit(s.URL)
	want := u.inventoryChecksums()
	for name, args := range map[string][]string{
		"a list":          {"--urls", u.write("one.txt", s.URL+s.Article(399).Path())},
		"a filter":        {"--include", "/sport/"},
		"a small budget":  {"--max-pages", "20"},
		"the same budget": nil,
	} {
		u.audit(s.URL, args...)
		equal(t, "after "+name, u.inventoryChecksums(), want...)
	}
	s.Edit(func() { s.Status = func(archive.Article) int { return http.StatusForbidden } })
	u.audit(s.URL, "--environment", "staging", "--max-pages", "30")
	u.audit(s.URL, "--header", "Cookie: member=1", "--max-pages", "30")
	host := strings.TrimPrefix(s.URL, "http://")
	if status := u.status(host); siteGroup(status, "M2.index.noindex").Pages != s.Count(inYear(2019)) {
		t.Errorf("after runs on staging and with a cookie: %+v", status.Groups)
	}
	equal(t, "sites", u.sql("SELECT count(), uniq(name) FROM sites"), "3 3")
}

func TestOverlappingRunsGiveTheSameInventoryAsOne(t *testing.T) {
	u, s := newOperator(t), newArchive(t, 600)
	s.Robots, s.Noindex = "Disallow: /*/2025/", inYear(2019)
	u.audit(s.URL)
	want := u.inventoryChecksums()

	u.useEmptyDatabase()
	first, second := u.start("audit", s.URL, "--rate", "200"), u.start("audit", s.URL+"/sport/", "--rate", "200")
	first.output(t)
	second.output(t)
	equal(t, "they overlapped", u.sql("SELECT max(started_at) < min(finished_at) FROM runs"), "1")
	equal(t, "the inventory", u.inventoryChecksums(), want...)
}

func TestLogsAndSearchConsoleAddURLsThatNothingLinksTo(t *testing.T) {
	u, s := newOperator(t).withRanges(), newArchive(t, 400)
	s.Unlisted = inYear(2016)
	u.audit(s.URL, "--max-pages", "20")
	logged, exported, forged := s.Article(1).Path(), s.Article(2).Path(), s.Article(3).Path()
	u.loadLog(s.URL, testlog.Lines(
		"-3h 1 Googlebot "+logged+" 200",
		"-3h 1 Googlebot "+logged+"?utm_source=feed 200",
		"-3h 1 Googlebot /wp-admin/x 404",
		"-2h 1 Googlebot "+forged+" 200 from 198.51.100.1",
	))
	u.run("gsc", u.write("Pages.csv", "Top pages,Impressions\n"+s.URL+exported+",30\n"))
	const added = `SELECT path(url), source, status
		FROM site_urls
		WHERE source IN ('log', 'search_console')
		ORDER BY source`
	equal(t, "the URLs", u.sql(added), logged+" log 0", exported+" search_console 0")
	u.audit(s.URL)
	equal(t, "after the next run", u.sql(added), logged+" log 200", exported+" search_console 200")
}

func TestKeepRemovesOldRunsAndLeavesTheInventoryWhole(t *testing.T) {
	u, s := newOperator(t), newArchive(t, 400)
	s.NoValidators = true
	file := u.write("sites.yaml", "max_pages: 60\nkeep: 1ms\nsites: ["+s.URL+"]")
	u.night(file)
	checked := u.status().Checked
	s.Edit(func() { s.Versions[1]++ })
	u.night(file)
	u.night(file)
	equal(t, "runs, their entries, the stored entries and the listed URLs", u.sql(`SELECT
		(SELECT count() FROM runs), (SELECT count() FROM sitemap_entries), (SELECT count() FROM sitemap_rows),
		(SELECT countIf(listed) FROM site_urls)`), "1 400 400 400")
	equal(t, "runs in the tables of the inventory", u.sql(`SELECT uniq(run_id)
		FROM (
			SELECT run_id FROM last_checks UNION ALL SELECT run_id FROM status_rows UNION ALL
			SELECT run_id FROM unchanged_sitemaps UNION ALL SELECT run_id FROM unfetched_rows
		)`), "1")
	if status := u.status(); status.Checked < checked+50 {
		t.Errorf("%d URLs were checked after one night and %d after three", checked, status.Checked)
	}
}

func TestAPageThatIsGoneAndUnlistedLeavesTheInventory(t *testing.T) {
	u, s := newOperator(t), newSite(t, newsroom+"~/old\n"+articles+"-- /old")
	u.audit(s.URL)
	s.Become(newsroom + articles)
	for _, want := range []string{"1 404", "0 0"} {
		u.audit(s.URL)
		equal(t, "the page", u.sql("SELECT count(), max(status) FROM site_urls WHERE path(url) = '/old'"), want)
	}
}

func TestARunThatMeetsItsDeadlineStillRendersAndProbes(t *testing.T) {
	u, s := newOperator(t).withBrowser().withProbes(), newArchive(t, 4000)
	const deadline = 100 * time.Second // a share of it must be enough to start a browser on a busy machine
	r := u.audit(s.URL, "--deadline", deadline.String(), "--rate", "8", "--max-render-sample", "2",
		"--max-probe-sample", "2", "--ua", "GPTBot")
	if !r.Run.PastDeadline || r.Rendering.Checked == 0 || r.Probing.Checked == 0 {
		t.Errorf("got %+v, with %d renders and %d probes", r.Run, r.Rendering.Checked, r.Probing.Checked)
	}
}

func TestABinaryBodyIsComparedWithThePagesLastCheck(t *testing.T) {
	const site = withSitemap + "~/a/{1..6}\n-- /\n-- /a/{1..6}"
	u, s := newOperator(t), newSite(t, site)
	u.audit(s.URL)
	u.audit(s.URL, "--max-pages", "1")
	s.Become(site + " | Content-Type: text/html\n%PDF-1.7")
	u.audit(s.URL)
	isNew := func(c diff.Change) bool {
		return c.ID == "M1.fetch.wrong_content_type" && c.Kind == diff.New && c.Pages == 6
	}
	if changes := u.diff().Changes; !slices.ContainsFunc(changes, isNew) {
		t.Errorf("the changes are %q", summarizeChanges(changes))
	}
}

func TestTheSitemapsAreStaleOrNotWhicheverArticlesANightReads(t *testing.T) {
	u, s := newOperator(t), newArchive(t, 1200)
	// Only the newest listed article is newer than these, and few nights come to it.
	s.Unlisted = func(a archive.Article) bool { return a.Number >= 900 && a.Number < 1199 }
	file := u.write("sites.yaml", "max_pages: 100\nsites: ["+s.URL+"]")
	for range 4 {
		u.night(file)
		if g := siteGroup(u.status(), "M17.sitemap.stale"); g.Pages > 0 {
			t.Fatalf("the newest article is listed, and the status has %+v", g)
		}
	}
	s.Edit(func() {
		s.Unlisted = func(a archive.Article) bool { return a.Number >= 900 }
		s.Versions[3]++
	})
	for range 3 {
		u.night(file)
		if siteGroup(u.status(), "M17.sitemap.stale").Pages == 0 {
			t.Fatal("the newest 300 articles are unlisted, and the sitemaps are not stale")
		}
	}
}
