package test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/app/query"
	"github.com/crawlsight/crawlsight/internal/testenv"
	"github.com/crawlsight/crawlsight/internal/testenv/livesite"
	"github.com/crawlsight/crawlsight/internal/testenv/testlog"
)

const (
	earlierArticles = 30
	noindexTitle    = "The page tells Google not to index it"
)

// A watched site is named wire, is polled every second, and has its alerts sent by e-mail.
type watched struct {
	*user
	*livesite.Site
	URL, file string
	mail      *mailbox
}

func newWatched(u *user, settings string) *watched {
	w := &watched{user: u, Site: livesite.New(earlierArticles), mail: newMailbox(u.t)}
	server := httptest.NewServer(w.Site)
	u.t.Cleanup(server.Close)
	w.URL = server.URL
	w.file = u.write("sites.yaml", w.mail.settings()+settings+"\nsites: [{name: wire, watch: 1s, url: "+w.URL+"}]")
	return w
}

func (w *watched) awaitSQL(query string, want ...any) {
	w.t.Helper()
	wanted := strings.TrimSpace(fmt.Sprintln(want...))
	testenv.Await(w.t, query+" to give "+wanted, func() bool { return strings.Join(w.sql(query), " ") == wanted })
}

// awaitStart waits until the feeds have been read, and the section fronts checked.
func (w *watched) awaitStart() {
	w.t.Helper()
	w.awaitSQL("SELECT countIf(status = 'ok' AND role != 'article') FROM watched_pages", 1+len(livesite.Sections))
}

func (w *watched) awaitArticles(status string, n int) {
	w.t.Helper()
	w.awaitSQL("SELECT count() FROM watched_pages WHERE role = 'article' AND status = '"+status+"'", n)
}

// awaitDelivered lets a process be killed between two alerts. During a delivery, that may repeat the alert.
func (w *watched) awaitDelivered(alerts int) {
	w.t.Helper()
	w.awaitSQL("SELECT count(), countIf(state = 'delivered') FROM alerts", alerts, alerts)
}

func TestAWatchRaisesOneAlertForEachIncidentAndOneForItsRepair(t *testing.T) {
	token := strings.Repeat("t", 32)
	w := newWatched(newOperator(t).withRanges(), "public_url: https://crawlsight.example.com\ntoken: "+token)
	w.Edit(func() { w.Articles[3].Noindex = true })
	d := w.serve(w.file)
	w.awaitStart()

	good := w.Publish(1, livesite.Article{})[0]
	w.Publish(1, livesite.Article{Status: http.StatusNotFound, Failures: 1})
	w.Publish(1, livesite.Article{Status: http.StatusBadGateway, Failures: 2})
	w.awaitArticles("ok", 3)
	bad := w.Publish(1, livesite.Article{Noindex: true})[0]
	first := w.mail.await(1)[0]
	contains(t, first.body, w.URL+bad, "noindex", "Fix:", "https://crawlsight.example.com/articles?name=wire")
	w.Repair()
	if second := w.mail.await(2)[1]; second.Get("In-Reply-To") != first.Get("Message-ID") {
		t.Errorf("the closing message has %v, and the first %v", second.Header, first.Header)
	}

	w.Publish(50, livesite.Article{Noindex: true})
	w.awaitArticles("failing", 50)
	w.mail.await(3)
	w.loadLog(w.URL, testlog.Lines("1h 1 Googlebot "+good+" 200"))
	get := func(path string) string { return d.call(call{path: path, token: token}) }
	contains(t, get("/articles?name=wire"), "Open incidents", "50 new articles", "Failing")
	contains(t, get("/articles?name=wire&status=ok"), good, "Googlebot")
	contains(t, get("/"), "1 open alert", "New articles")
	if list := decode[query.Articles](t, get("/api/v1/articles?name=wire")); len(list.Feeds) != 2 || !list.More {
		t.Errorf("got %+v", list)
	}

	w.Repair()
	equal(t, "the e-mails", w.mail.subjects(4),
		"1 new article: "+noindexTitle, "Fixed on 1 page: "+noindexTitle,
		"50 new articles: "+noindexTitle, "Fixed on 50 pages: "+noindexTitle)
	w.awaitSQL("SELECT countIf(status = 200 AND url LIKE '%council%') FROM site_urls", 54)
	equal(t, "runs and incidents", w.sql("SELECT (SELECT count() FROM runs), uniq(incident) FROM alerts"), "0 2")
	contains(t, w.run("status", "wire"), "only what the watch has checked")
	if w.RequestsFor(3) > 0 || w.Unchanged.Load() == 0 || strings.Contains(d.log(), mailPassword) {
		t.Errorf("an earlier article had %d requests, and %d got a 304", w.RequestsFor(3), w.Unchanged.Load())
	}
}

func TestAWatchCatchesUpAfterAKillAndRepeatsNothing(t *testing.T) {
	w := newWatched(newOperator(t), "")
	d := w.serve(w.file)
	w.awaitStart()
	w.Publish(1, livesite.Article{Noindex: true})
	w.awaitDelivered(1)
	d.signal(syscall.SIGKILL)

	w.Publish(4, livesite.Article{Noindex: true})
	w.Publish(2, livesite.Article{Status: http.StatusNotFound})
	w.Publish(3, livesite.Article{})
	d.start()
	w.awaitSQL("SELECT countIf(status = 'confirming') > 0 FROM watched_pages", 1)
	d.signal(syscall.SIGKILL)
	d.start()
	w.awaitArticles("failing", 7)
	w.awaitDelivered(2)
	w.Repair()
	w.awaitArticles("ok", 10)
	w.awaitDelivered(4)
	equal(t, "the alerts", w.sql("SELECT stage, count(), uniq(incident) FROM alerts GROUP BY ALL ORDER BY ALL"),
		"closed 2 2", "opened 2 2")
	if subjects := w.mail.subjects(4); len(subjects) != 4 {
		t.Errorf("got %q", subjects)
	}
}

func TestTwoWatchersShareASiteAndOneTakesOver(t *testing.T) {
	w := newWatched(newOperator(t), "")
	command := []string{"service", "watcher", "--config", w.file}
	replicas := []*daemon{w.daemon(command...), w.daemon(command...)}
	w.awaitStart()
	w.Publish(1, livesite.Article{})
	w.Publish(50, livesite.Article{Noindex: true})
	w.awaitDelivered(1)

	active := 0
	for _, d := range replicas {
		if strings.Contains(d.log(), "watching a site") {
			active++
			d.signal(syscall.SIGKILL)
		}
	}
	if requests := w.RequestsFor(earlierArticles); active != 1 || requests != 1 {
		t.Fatalf("%d replicas have watched the site, and the good article had %d requests", active, requests)
	}
	w.Repair()
	equal(t, "the e-mails", w.mail.subjects(2), "50 new articles: "+noindexTitle, "Fixed on 50 pages: "+noindexTitle)
}

func TestASweepDoesNotRepeatWhatTheWatchHasSaid(t *testing.T) {
	w := newWatched(newOperator(t), "")
	w.night(w.file)
	w.serve(w.file)
	w.awaitStart()
	w.Publish(40, livesite.Article{Noindex: true})
	w.mail.await(1)
	w.Edit(func() { w.Robots = "Disallow: /sport/" })
	edit := w.mail.await(2)[1]
	// The section's front, five earlier articles and seven new ones.
	contains(t, edit.subject, "robots.txt now blocks Googlebot", "on 13 known URLs")
	contains(t, edit.body, "+ Disallow: /sport/")
	equal(t, "the sweep's alerts", w.night(w.file))
	contains(t, w.run("diff"), noindexTitle, "robots.txt changed")

	w.Edit(func() { w.Robots = "" })
	contains(t, w.mail.await(3)[2].subject, "robots.txt allows the crawlers again")
	equal(t, "the runs", w.sql("SELECT count() FROM runs"), "2")
}

func TestOneAlertDoesNotHideAnother(t *testing.T) {
	w := newWatched(newOperator(t), "")
	w.Edit(func() { w.Robots = "Disallow: " + livesite.Path(earlierArticles) })
	w.night(w.file)
	w.serve(w.file)
	w.awaitStart()
	w.Edit(func() { w.Robots += "\n\nUser-agent: PerplexityBot\nDisallow: /" })
	w.mail.await(1)
	w.Publish(1, livesite.Article{})
	w.Publish(1, livesite.Article{Noindex: true})
	w.Publish(1, livesite.Article{RedirectTo: "/"})
	w.Publish(1, livesite.Article{RedirectTo: livesite.Path(earlierArticles + 1)})
	contains(t, strings.Join(w.mail.subjects(4), "\n"), "now blocks PerplexityBot",
		"1 new article: robots.txt blocks Googlebot", "1 new article: "+noindexTitle, "redirect")

	w.Edit(func() {
		for _, a := range w.Articles[:earlierArticles] {
			a.Noindex = true
		}
	})
	contains(t, strings.Join(w.night(w.file), "\n"), "lost eligibility: "+noindexTitle)
}

func TestAWatchFollowsARefresh(t *testing.T) {
	w := newWatched(newOperator(t), "")
	w.serve(w.file)
	w.awaitStart()
	w.Publish(1, livesite.Article{RefreshTo: "/"})
	contains(t, w.mail.await(1)[0].subject, "1 new article", "redirect")
}

func TestAWatchReportsEachOutageOnce(t *testing.T) {
	for _, c := range []struct {
		path           string
		status         int
		retryAfter     string
		opened, closed string
	}{
		{"", 503, "", "The home page", "Fixed on"},
		{"", 503, "600", "The home page", "Fixed on"},
		{"", 200, "", "The home page", "Fixed on"},
		{"/robots.txt", 500, "", "robots.txt cannot be read, which affects 37 known URLs", "robots.txt can be read again"},
		{"/world/", 500, "", "1 section front", "Fixed on 1 page"},
		{"/sitemaps/news.xml", 500, "", "A feed or a news sitemap cannot be read", "the feed can be read again"},
	} {
		t.Run(fmt.Sprint(c.status, c.path, " ", c.retryAfter), func(t *testing.T) {
			w := newWatched(newOperator(t), "max_retry_after: 15s")
			w.serve(w.file)
			w.awaitStart()
			w.Edit(func() { w.Statuses[c.path], w.RetryAfter = c.status, c.retryAfter })
			w.mail.await(1)
			w.Edit(func() { clear(w.Statuses) })
			w.mail.await(2)
			w.Publish(1, livesite.Article{})
			w.awaitArticles("ok", 1)
			got := w.mail.subjects(2)
			if len(got) != 2 || !strings.Contains(got[0], c.opened) || !strings.Contains(got[1], c.closed) {
				t.Errorf("got %q", got)
			}
		})
	}
}

func TestAWatchSeesWhatAICrawlersAreServed(t *testing.T) {
	w := newWatched(newOperator(t).withProbes().withBrowser(), "")
	w.serve(w.file)
	w.awaitStart()
	w.Publish(9, livesite.Article{Challenged: "OAI-SearchBot"})
	contains(t, w.mail.await(1)[0].body, "OAI-SearchBot")
	w.Repair()
	contains(t, w.mail.await(2)[1].subject, "Fixed on")
	equal(t, "the alerts", w.sql("SELECT DISTINCT kind FROM alerts"), "citation_bot_walled")
}

func TestAFeedThatStopsRaisesAnAlert(t *testing.T) {
	w := newWatched(newOperator(t), "feed: /sitemaps/news.xml")
	w.Edit(func() {
		for _, a := range w.Articles {
			a.Published = a.Published.Add(-3 * time.Hour)
		}
	})
	w.serve(w.file)
	contains(t, w.mail.await(1)[0].subject, "has stopped getting new articles")
	w.Publish(1, livesite.Article{})
	contains(t, w.mail.await(2)[1].subject, "has new articles again")
}

func TestWatchPrintsALineForEachArticleOfTheHomePage(t *testing.T) {
	w := newWatched(newUser(t), "")
	w.Edit(func() { w.NoFeeds = true })
	p := w.start("watch", w.URL, "--every", "1s")
	testenv.Await(t, "the watch", func() bool { return strings.Contains(p.stderr.String(), "No news sitemap or feed") })
	good, bad := w.Publish(1, livesite.Article{})[0], w.Publish(1, livesite.Article{Noindex: true})[0]
	testenv.Await(t, "the alert", func() bool { return strings.Contains(p.stdout.String(), "Fix:") })
	_ = p.Process.Signal(syscall.SIGINT)
	output := p.output(t)
	contains(t, output, "OK "+w.URL+good, "Failing "+w.URL+bad+" "+noindexTitle, "ALERT 1 new article")
	if n := strings.Count(output, "council-votes"); n != 3 {
		t.Errorf("%d lines name an article:\n%s", n, output)
	}
}

func TestASummaryIsSentOnceByTwoReplicas(t *testing.T) {
	w := newWatched(newOperator(t), time.Now().UTC().Add(-time.Minute).Format(`summary: "15:04"`))
	w.Edit(func() { w.Articles[3].Noindex = true })
	w.night(w.file)
	w.serve(w.file)
	w.serve(w.file)
	w.awaitStart()
	summary := w.mail.await(1)
	contains(t, summary[0].subject+summary[0].body, "wire: Summary: search 97", "checked 37 URLs", noindexTitle+": 1 URL")
	if equal(t, "the alerts", w.sql("SELECT count() FROM alerts"), "0"); len(summary) != 1 {
		t.Errorf("there are %d summaries", len(summary))
	}
}

func TestAnAddressThatIsRefusedHoldsUpNoOther(t *testing.T) {
	w := newWatched(newOperator(t), "")
	w.night(w.file)
	w.Edit(func() { w.Robots = "Disallow: /sport/\x1b[31m\nDisallow: /world/" })
	p := w.start("sweep", w.file, "--email", "nobody@example.com, Ann <ann@example.com>")
	if status := p.exitStatus(); status != 3 {
		t.Errorf("the exit status is %d", status)
	}
	contains(t, p.stderr.String(), "nobody@example.com", "no such user")
	if l := w.mail.await(1)[0]; !strings.Contains(l.Get("To"), "ann@") || strings.Contains(l.body, "\x1b") {
		t.Errorf("got %+v", l)
	}
}

func TestAListMayBeASitemapOrAFeed(t *testing.T) {
	w := newWatched(newOperator(t), "")
	save := func(path string) string {
		response := httptest.NewRecorder()
		w.ServeHTTP(response, httptest.NewRequestWithContext(t.Context(), http.MethodGet, w.URL+path, nil))
		return w.write("saved"+path, response.Body.String())
	}
	for list, want := range map[string]uint64{
		w.URL + "/sitemaps.xml": earlierArticles, save("/sitemaps.xml"): earlierArticles,
		w.URL + "/latest.rss": 20, save("/latest.rss"): 20,
	} {
		if r := decode[report.Report](t, w.run("audit", "--urls", list, "--format", "json")); r.Run.Pages != want {
			t.Errorf("%s gave %d pages", list, r.Run.Pages)
		}
	}
	for list, want := range map[string]string{
		w.URL + "/gone.xml": "404", w.URL + "/": "not a list of URLs, a sitemap or a feed",
		w.write("cut.xml", "<urlset><url><loc>"+w.URL+"/</loc></url>"): "cut short",
	} {
		p := w.start("audit", "--urls", list)
		if status := p.exitStatus(); status != 2 || !strings.Contains(p.stderr.String(), want) {
			t.Errorf("%s gave %d and %s", list, status, &p.stderr)
		}
	}
}
