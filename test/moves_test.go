package test

import (
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/crawlsight/crawlsight/internal/app/diff"
	"github.com/crawlsight/crawlsight/internal/testenv/archive"
)

// A move answers a request in the site's place, or returns false.
type move func(site http.Handler, w http.ResponseWriter, r *http.Request) bool

// nightsAfterMove checks all of a site, and then a part of it. It then makes a move, and returns the sites file.
func nightsAfterMove(t *testing.T, s *archive.Site, m move) (u *user, file string) {
	var hasMoved atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !hasMoved.Load() || !m(s, w, r) {
			s.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	u = newOperator(t)
	u.night(u.write("sites.yaml", "max_pages: 0\nsites: ["+server.URL+"]"))
	file = u.write("sites.yaml", "max_pages: 200\nsites: ["+server.URL+"]")
	u.night(file)
	hasMoved.Store(true)
	return u, file
}

func isSportArticle(r *http.Request) bool {
	return strings.HasPrefix(r.URL.Path, "/sport/2") && !strings.HasSuffix(r.URL.Path, "/")
}

func isEveryHundredth(a archive.Article) bool { return a.Number%100 == 0 && a.Section != "sport" }

func TestASectionThatRefreshesToErrorsAlertsOnce(t *testing.T) {
	s := &archive.Site{Articles: 1200, PerSitemap: 1200, Status: func(a archive.Article) int {
		if isEveryHundredth(a) {
			return http.StatusNotFound
		}
		return 0
	}}
	u, file := nightsAfterMove(t, s, func(_ http.Handler, w http.ResponseWriter, r *http.Request) bool {
		if isSportArticle(r) {
			w.Header().Set("Refresh", "0; url="+r.URL.Path+"/")
		}
		return false
	})
	contains(t, strings.Join(u.night(file), "\n"), "lost eligibility: A listed URL redirects to an error")
	status := u.status()
	if e := siteGroup(status, "M1.fetch.broken_redirect").Estimate; e.Value < 130 || e.Value > 170 {
		t.Errorf("150 articles lead to a 404, and the estimate is %+v", e)
	}
	if pages := siteGroup(status, "M1.fetch.not_found").Pages; pages != s.Count(isEveryHundredth) {
		t.Errorf("the site has %d listed 404s, and the status has %d", s.Count(isEveryHundredth), pages)
	}
	equal(t, "the next night's alerts", u.night(file))
	if changes := strings.Join(summarizeChanges(u.diff().Changes), "\n"); strings.Contains(changes, "redirect") {
		t.Errorf("the next night lists the release again:\n%s", changes)
	}
}

// A rename moves the sport articles to /games/, where they have a noindex.
type rename struct{ isUndone, isIndexable atomic.Bool }

func (m *rename) serve(site http.Handler, w http.ResponseWriter, r *http.Request) bool {
	if isSportArticle(r) && !m.isUndone.Load() {
		http.Redirect(w, r, "/games"+strings.TrimPrefix(r.URL.Path, "/sport"), http.StatusMovedPermanently)
		return true
	}
	rest, isNew := strings.CutPrefix(r.URL.Path, "/games/")
	if isNew {
		if !m.isIndexable.Load() {
			w.Header().Set("X-Robots-Tag", "noindex")
		}
		r.URL.Path = "/sport/" + rest
		page := httptest.NewRecorder()
		site.ServeHTTP(page, r)
		_, _ = w.Write([]byte(strings.Replace(page.Body.String(), r.URL.Path, "/games/"+rest, 1)))
	}
	return isNew
}

// nightsAfterRename is nightsAfterMove for a site of 1,200 articles, 150 of them about sport.
func nightsAfterRename(t *testing.T, m move) (u *user, file string) {
	return nightsAfterMove(t, &archive.Site{Articles: 1200, PerSitemap: 1200}, m)
}

func TestASectionThatTakesItsOldFaultToNewURLsRaisesNoAlert(t *testing.T) {
	const site = withSitemap + "~/old/{1..8}\n-- /\n"
	u, s := newOperator(t), newSite(t, site+"-- /old/{1..8} | X-Robots-Tag: nosnippet")
	file := u.write("sites.yaml", "sites: ["+s.URL+"]")
	u.night(file)
	moved := site + "-- /new/{1..8} | X-Robots-Tag: nosnippet\n"
	for n := range 8 {
		moved += fmt.Sprintf("-- /old/%d 301 | Location: /new/%[1]d\n", n+1)
	}
	s.Become(moved)
	equal(t, "the alerts", u.night(file))
	equal(t, "the pages with the fault", u.sql(`SELECT count() FROM site_findings
		WHERE id = 'M14.ai_eligibility.nosnippet' AND url LIKE '%/new/%'`), "8")
}

func TestASectionThatMovesToPagesWithNoindexAlertsOnce(t *testing.T) {
	s := &archive.Site{Articles: 1200, PerSitemap: 1200, Noindex: isEveryHundredth}
	u, file := nightsAfterMove(t, s, new(rename).serve)
	contains(t, strings.Join(u.night(file), "\n"), "lost eligibility: The page tells Google not to index it")
	equal(t, "the next night's alerts", u.night(file))
	if changes := strings.Join(summarizeChanges(u.diff().Changes), "\n"); strings.Contains(changes, "excluded") {
		t.Errorf("the new URLs pass for excluded on purpose:\n%s", changes)
	}
}

// expectEstimate allows for the sample's error.
func (u *user) expectEstimate(when, id string, truth int) {
	u.t.Helper()
	if e := siteGroup(u.status(), id).Estimate; 10*e.Value < 8*truth || 10*e.Value > 12*truth {
		u.t.Errorf("%s, %d pages have %s, and the estimate is %+v", when, truth, id, e)
	}
}

func TestTheStatusFollowsMovedPagesThatNoSitemapLists(t *testing.T) {
	const noindex = "M2.index.noindex"
	m := &rename{}
	u, file := nightsAfterRename(t, m.serve)
	u.night(file)
	u.expectEstimate("after the move", noindex, 150)
	if value := *u.status().Scores.Search.Value; value > 89.9 {
		t.Errorf("an eighth of the articles have a noindex, and the score is %v", value)
	}

	// Without the URL that redirects to it, the page would pass for excluded on purpose.
	before := siteGroup(u.status(), noindex)
	u.run("recheck", noindex)
	if after := siteGroup(u.status(), noindex); after.Pages != before.Pages {
		t.Errorf("a recheck has changed %d failing pages to %d", before.Pages, after.Pages)
	}

	m.isIndexable.Store(true)
	equal(t, "the alerts after the repair", u.night(file))
	u.expectEstimate("after the repair", noindex, 0)
}

func TestAMoveThatIsUndoneLeavesNoFailure(t *testing.T) {
	m := &rename{}
	u, file := nightsAfterRename(t, m.serve)
	u.night(file)
	m.isUndone.Store(true)
	u.night(file)
	u.expectEstimate("a night later", "M2.index.noindex", 0)
	u.night(file)
	equal(t, "the failing pages", u.sql(`SELECT count() FROM site_findings WHERE id = 'M2.index.noindex'`), "0")
}

func TestARecheckOfPagesWhoseMoveIsUndoneIsNoOutage(t *testing.T) {
	m := &rename{}
	u, file := nightsAfterRename(t,
		func(site http.Handler, w http.ResponseWriter, r *http.Request) bool {
			return !m.isUndone.Load() && m.serve(site, w, r)
		})
	u.night(file)
	m.isUndone.Store(true)
	u.run("recheck", "M2.index.noindex")
	u.expectEstimate("after the recheck", "M1.fetch.not_found", 0)
}

func TestASweepOfOneSectionFollowsItsPagesWhenTheyMoveOutOfIt(t *testing.T) {
	u, file := nightsAfterRename(t, new(rename).serve)
	url := u.status().URL
	u.night(file)
	u.run("audit", url, "--include", "/sport/", "--max-pages", "60")
	u.expectEstimate("after an audit of the section", "M2.index.noindex", 150)

	u.night(u.write("sport.yaml", "sites: [{name: sport, include: [/sport/], url: "+url+"}]"))
	if status := u.status("sport"); siteGroup(status, "M2.index.noindex").Pages != 150 {
		t.Errorf("all 150 articles lead to a noindex, and the section's status has %+v", status.Groups)
	}
}

func TestASectionThatRefreshesToGoodPagesHasLostNoMarkup(t *testing.T) {
	m := &rename{}
	m.isIndexable.Store(true)
	u, file := nightsAfterRename(t,
		func(site http.Handler, w http.ResponseWriter, r *http.Request) bool {
			if !isSportArticle(r) {
				return m.serve(site, w, r)
			}
			_, _ = fmt.Fprintf(w, `<html><title>Moved</title><meta http-equiv="refresh" content="0; url=/games%s">Moved`,
				strings.TrimPrefix(r.URL.Path, "/sport"))
			return true
		})
	equal(t, "the alerts", u.night(file))
}

func TestAMovedPageGetsATurnOfItsOwnOnceNothingRedirectsToIt(t *testing.T) {
	const site = withSitemap + "~/old\n~/a/{1..20}\n-- /\n<a href=/old>Old</a> {{article}}\n-- /a/{1..20}\n-- /new\n"
	u, s := newOperator(t), newSite(t, site+"-- /old 301 | Location: /new")
	file := u.write("sites.yaml", "sites: ["+s.URL+"]")
	u.night(file)
	s.Become(site + "-- /old")
	partial := u.write("partial.yaml", "max_pages: 20\nsites: ["+s.URL+"]")
	const lastRun = `SELECT run_id FROM site_urls WHERE url LIKE '%/new'`
	first := u.sql(lastRun)
	for range 5 {
		u.night(partial)
	}
	if last := u.sql(lastRun); len(last) != 1 || slices.Equal(last, first) {
		t.Errorf("the page was checked in %v, and then in %v", first, last)
	}
}

func TestASectionThatMovesBehindRobotsTxtIsNotTakenForExcluded(t *testing.T) {
	s, m := &archive.Site{Articles: 1200, PerSitemap: 1200, Robots: "Disallow: /games/"}, &rename{}
	u, file := nightsAfterMove(t, s, m.serve)
	u.night(file)
	u.expectEstimate("after the move", "M1.robots.blocks_googlebot", 150)

	expectRepaired := func(how string) {
		u.night(file)
		if status := u.status(); status.Scores.Unread() > 0 || *status.Scores.Search.Value < 90 {
			t.Errorf("%s, and the scores are %+v", how, status.Scores)
		}
	}
	u.night(file)
	m.isUndone.Store(true)
	expectRepaired("the move is undone")

	m.isUndone.Store(false)
	u.night(file)
	m.isIndexable.Store(true)
	s.Edit(func() { s.Robots = "" })
	expectRepaired("the new URLs are allowed")
}

func TestAPageThatMovesCountsOnceInTheScore(t *testing.T) {
	const site = withSitemap + "~/old/{1..8}\n~/fine/{1..8}\n-- /\n-- /fine/{1..8}\n"
	pages := func(folder, rest string) (text string) {
		for n := range 8 {
			text += fmt.Sprintf("-- /%s/%d%s\n", folder, n+1, strings.ReplaceAll(rest, "N", fmt.Sprint(n+1)))
		}
		return text
	}
	const unquotable = " | X-Robots-Tag: nosnippet\n<h1>Story N</h1>"
	u, s := newOperator(t), newSite(t, site+pages("old", unquotable))
	file := u.write("sites.yaml", "sites: ["+s.URL+"]")
	u.night(file)
	before := *u.status().Scores.AI.Value
	s.Become(site + pages("new", unquotable) + pages("old", " 301 | Location: /new/N"))
	u.night(file)
	// The same pages have the fault, though another may now be the first of its template and weigh more.
	if after := *u.status().Scores.AI.Value; before > 80 || math.Abs(after-before) > 3 {
		t.Errorf("the score has gone from %v to %v", before, after)
	}
}

func TestASectionThatMovesToAnotherSiteAlertsOnce(t *testing.T) {
	u, file := nightsAfterRename(t, func(_ http.Handler, w http.ResponseWriter, r *http.Request) bool {
		if isSportArticle(r) {
			http.Redirect(w, r, "https://other.example"+r.URL.Path, http.StatusMovedPermanently)
		}
		return isSportArticle(r)
	})
	contains(t, strings.Join(u.night(file), "\n"), "can no longer be read")
	if unread := u.status().Scores.Unread(); unread < 10 {
		t.Errorf("an eighth of the articles have left the site, and %v%% are unread", unread)
	}
	equal(t, "the next night's alerts", u.night(file))
}

func TestAWholeRunKeepsAMovedPageThatNothingLeadsToAnyMore(t *testing.T) {
	const pages = "-- /\n{{article}}\n-- /new\n-- /old 301 | Location: /new"
	u, s := newOperator(t), newSite(t, withSitemap+"~/old\n"+pages)
	file := u.write("sites.yaml", "sites: ["+s.URL+"]")
	u.night(file)
	s.Become(withSitemap + pages)
	u.night(file)
	equal(t, "its rows from the last run",
		u.sql(`SELECT count() FROM site_urls WHERE url LIKE '%/new' AND run_id = '`+u.status().Run+`'`), "1")
}

func TestTheTargetOfARedirectInAListGetsATurnOfItsOwn(t *testing.T) {
	const site = withSitemap + "~/a/{1..20}\n-- /\n{{article}}\n-- /a/{1..20}\n-- /tax 301 | Location: /guide\n"
	u, s := newOperator(t), newSite(t, site+"-- /guide")
	file := u.write("sites.yaml", "max_pages: 20\nsites: ["+s.URL+"]")
	u.run("audit", s.URL, "--urls", u.write("urls.txt", s.URL+"/tax"))
	s.Become(site + "-- /guide 500")
	for range 4 {
		u.night(file)
	}
	equal(t, "its status", u.sql(`SELECT status FROM site_urls WHERE url LIKE '%/guide'`), "500")
}

func TestARedirectToTheNewestArticleDoesNotHideStaleSitemaps(t *testing.T) {
	s := &archive.Site{Articles: 400, PerSitemap: 400, Unlisted: func(a archive.Article) bool { return a.Number > 380 }}
	u, file := nightsAfterMove(t, s, func(_ http.Handler, w http.ResponseWriter, r *http.Request) bool {
		isOld := r.URL.Path == s.Article(1).Path()
		if isOld {
			http.Redirect(w, r, s.Article(399).Path(), http.StatusFound)
		}
		return isOld
	})
	for range 3 {
		u.night(file)
		u.expectEstimate("with the newest articles unlisted", "M17.sitemap.stale", 1)
	}
}

// sweepBeforeAndAfter sweeps all of a site on two nights, between which some of its pages change.
func sweepBeforeAndAfter(t *testing.T, site, before, after string) (u *user, url string) {
	u, s := newOperator(t), newSite(t, site+before)
	file := u.write("sites.yaml", "sites: ["+s.URL+"]")
	u.night(file)
	s.Become(site + after)
	u.night(file)
	return u, s.URL
}

func TestAListedPageThatGoesBehindALoginLosesItsPass(t *testing.T) {
	const site = withSitemap + "~/a/{1..20}\n~/members\n-- /\n-- /a/{1..20}\n"
	u, _ := sweepBeforeAndAfter(t, site, "-- /members", "-- /members 302 | Location: /login\n-- /login")
	u.expectEstimate("with a redirect to a login", "M17.sitemap.listed_behind_login", 1)
}

// The queue holds more URLs than the run has time for, and then the budget has no room for the targets either.
func TestARunThatMeetsItsDeadlineFetchesThePagesThatItsURLsRedirectTo(t *testing.T) {
	const site = withSitemap + "~/old/{1..300}\n-- /\n-- /new/{1..300} | X-Robots-Tag: noindex\n"
	moved := site
	for n := range 300 {
		moved += fmt.Sprintf("-- /old/%d 301 | Location: /hop/%[1]d\n-- /hop/%[1]d 301 | Location: /new/%[1]d\n", n+1)
	}
	for _, budget := range []string{"0", "200"} {
		t.Run("budget "+budget, func(t *testing.T) {
			u, s := newOperator(t), newSite(t, moved)
			r := u.audit(s.URL, "--deadline", "15s", "--rate", "12", "--concurrency", "1", "--max-pages", budget)
			const inFlight = 3
			old, targets := s.Requests("/old/"), s.Requests("/new/")
			if !r.Run.PastDeadline || len(targets) < max(1, len(old)-inFlight) || len(targets) > len(old) {
				t.Errorf("the old URLs had %d requests and the new ones %d, in %+v", len(old), len(targets), r.Run)
			}
			// An old URL whose target was cut off must not count as one that leads to a good page.
			u.expectEstimate("with every page moved", "M2.index.noindex", 300)
			status := u.status()
			if siteGroup(status, "M17.sitemap.listed_redirect").Pages != siteGroup(status, "M2.index.noindex").Pages {
				t.Errorf("the status has %+v", status.Groups)
			}
		})
	}
}

func TestADeadlineDoesNotLiftThePageBudget(t *testing.T) {
	u, s := newOperator(t), newArchive(t, 400)
	if r := u.audit(s.URL, "--deadline", "1h", "--max-pages", "50"); r.Run.Pages != 50 {
		t.Errorf("the run has %d pages", r.Run.Pages)
	}
}

func TestAnOutageOfAnOldURLDoesNotExcuseThePageThatItLedTo(t *testing.T) {
	const site = withSitemap + "~/old\n-- /\n<a href=/new>New</a> {{article}}\n-- /new | X-Robots-Tag: noindex\n"
	const redirect = "301 | Location: /new"
	u, s := newOperator(t), newSite(t, site+"-- /old "+redirect)
	file := u.write("sites.yaml", "retry_for: 0s\nsites: ["+s.URL+"]")
	u.night(file)
	for _, response := range []string{"500", "500", "403", redirect} {
		s.Become(site + "-- /old " + response)
		u.night(file)
		u.expectEstimate("after a "+response, "M2.index.noindex", 1)
		if changes := strings.Join(summarizeChanges(u.diff().Changes), "\n"); strings.Contains(changes, "M2.index") {
			t.Errorf("after a %s, the changes are:\n%s", response, changes)
		}
	}
	s.Become(site + "-- /old 410")
	u.night(file)
	u.expectEstimate("once the redirect is gone", "M2.index.noindex", 0)
}

func TestAMovedPageThatIsASoft404IsCheckedAgainAheadOfItsTurn(t *testing.T) {
	const site = withSitemap + "~/a/{1..401}\n-- /\n-- /a/{1..400}\n-- /a/401 301 | Location: /new\n"
	u, s := newOperator(t), newSite(t, site+"-- /*\n<h1>Page not found</h1><p>Sorry, we could not find that page.</p>")
	u.night(u.write("sites.yaml", "sites: ["+s.URL+"]"))
	u.expectEstimate("at first", "M1.content.soft_404", 1)
	file := u.write("sites.yaml", "max_pages: 60\nsites: ["+s.URL+"]")
	for night := range 3 {
		u.night(file)
		if requests := len(s.Requests("/new")); requests != night+2 {
			t.Fatalf("after %d nights with a budget, the page has had %d requests", night+1, requests)
		}
	}
}

func TestTheGateFailsOnceForAMoveToPagesThatLinksLeadTo(t *testing.T) {
	m := &rename{}
	u, file := nightsAfterRename(t, func(site http.Handler, w http.ResponseWriter, r *http.Request) bool {
		if r.URL.Path != "/" {
			return m.serve(site, w, r)
		}
		site.ServeHTTP(w, r)
		for n := range 1200 {
			if rest, isSport := strings.CutPrefix(site.(*archive.Site).Article(n+1).Path(), "/sport/"); isSport {
				_, _ = fmt.Fprintf(w, `<a href="/games/%s">Sport</a>`, rest)
			}
		}
		return true
	})
	u.night(file)
	for range 3 {
		u.night(file)
		for _, c := range u.diff().Changes {
			if c.ID == "M2.index.noindex" && c.Kind == diff.New {
				t.Errorf("the noindex is new again on %d pages", c.Pages)
			}
		}
	}
}

func TestRecheckedMovedPagesDoNotWeighOnARunsScore(t *testing.T) {
	const moved = 60
	site := withSitemap + fmt.Sprintf("~/a/{1..1500}\n-- /\n-- /a/{5001..%d} | X-Robots-Tag: nosnippet\n", 5000+moved)
	site += fmt.Sprintf("-- /a/{%d..1500}\n", moved+1)
	for n := range moved {
		site += fmt.Sprintf("-- /a/%d 301 | Location: /a/%d\n", n+1, n+5001)
	}
	u, s := newOperator(t), newSite(t, site)
	whole := *u.audit(s.URL, "--max-pages", "0").Scores.AI.Value
	// A tenth of the budget goes to the failures, which are a twenty-fifth of the site.
	if part := *u.audit(s.URL, "--max-pages", "400").Scores.AI.Value; math.Abs(part-whole) > 3 {
		t.Errorf("the whole site scores %v, and a part of it %v", whole, part)
	}
}

func TestALoopCountsAsOneLostPage(t *testing.T) {
	const site = withSitemap + "~/a\n-- /\n"
	u, url := sweepBeforeAndAfter(t, site, "-- /a", "-- /a 302 | Location: /b\n-- /b 302 | Location: /a")
	equal(t, "the failing URLs", u.sql(`SELECT url FROM site_findings WHERE status = 'fail'`), url+"/a")
}
