package test

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/crawlsight/crawlsight/internal/testenv"
	"github.com/crawlsight/crawlsight/internal/testenv/testbrowser"
)

// A visitor uses the dashboard in a real browser.
type visitor struct {
	t   *testing.T
	ctx context.Context
	// seen holds the pages visited so far.
	seen []string
}

func newVisitor(u *user) *visitor {
	options := append(slices.Clone(chromedp.DefaultExecAllocatorOptions[:]),
		chromedp.ExecPath(testbrowser.Path(u.t)),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("disable-component-update", true),
	)
	limited, stop := context.WithTimeout(context.Background(), u.limit)
	allocator, endAllocator := chromedp.NewExecAllocator(limited, options...)
	ctx, endBrowser := chromedp.NewContext(allocator)
	u.t.Cleanup(func() {
		endBrowser()
		endAllocator()
		stop()
	})
	v := &visitor{t: u.t, ctx: ctx}
	v.do(chromedp.EmulateViewport(1280, 800))
	return v
}

func (v *visitor) do(steps ...chromedp.Action[chromedp.Void]) {
	v.t.Helper()
	if err := chromedp.Do(v.ctx, steps...); err != nil {
		v.t.Fatal(err)
	}
}

func evaluate[T any](v *visitor, expression string) T {
	v.t.Helper()
	value, err := chromedp.Run(v.ctx, chromedp.Evaluate[T](expression))
	if err != nil {
		v.t.Fatal(err)
	}
	return value
}

// navigate performs a step that loads another page, and checks the text of that page.
func (v *visitor) navigate(step chromedp.Action[chromedp.Void], says ...string) {
	v.t.Helper()
	if _, err := chromedp.RunResponse(v.ctx, step); err != nil {
		v.t.Fatalf("on the way to %q: %v", says, err)
	}
	v.seen = append(v.seen, evaluate[string](v, "location.href"))
	contains(v.t, evaluate[string](v, "document.body.innerText"), says...)
}

// click follows the first link or button whose text or label contains the words.
func (v *visitor) click(words string, says ...string) {
	v.t.Helper()
	xpath := fmt.Sprintf(`(//*[self::a or self::button][contains(., %q) or contains(@aria-label, %[1]q)])[1]`, words)
	v.navigate(chromedp.Click(chromedp.Search(xpath)), says...)
}

// tabTo presses Tab until the focused element contains the words, and checks that the focus is visible.
func (v *visitor) tabTo(words string) {
	v.t.Helper()
	for range 100 {
		v.do(chromedp.KeyEvent(kb.Tab))
		const focusedText = `(document.activeElement.labels?.[0] ?? document.activeElement).innerText.slice(0, 60)`
		if strings.Contains(evaluate[string](v, focusedText), words) {
			if evaluate[string](v, "getComputedStyle(document.activeElement).outlineStyle") == "none" {
				v.t.Errorf("the focus on %q does not show", words)
			}
			return
		}
	}
	v.t.Fatalf("Tab does not reach %q", words)
}

func TestClickingFromTheSitesDownToOneURLsEvidence(t *testing.T) {
	u := newUser(t).withBrowser().withProbes().withDiscovery()
	d := u.daemon("demo", "--serve", "--max-render-sample", "12")
	v := newVisitor(u)
	testenv.Await(t, "the second audit", func() bool { return strings.Contains(d.log(), "after its bad release") })
	d.await("/static/style.css", http.StatusOK)

	v.navigate(chromedp.Navigate("http://"+d.address), "The Harbour Courier", "down")
	v.click("The Harbour Courier", "Search access", "Can each engine", "nosnippet forbids quoting the page First seen")
	v.click("Engines", "Where each engine loses pages", "Fetched")
	v.click("Quotable", "Answers by section")
	v.click("Google AI in /opinion/", "Can Google AI use these pages?", "forbids Googlebot to show its text")
	v.click("/opinion/keep-the-late-ferry", "Googlebot last came", "History")
	v.click("Crawlers")
	v.click("Googlebot in /special-reports/: blocked on 2 of 2 pages",
		"Deciding rules for Googlebot in /special-reports/",
		"Disallow: /special line 4",
		"2 pages",
	)
	v.click("line 4", "Disallow: /special New Fail 2 URLs, for Googlebot", "The correct spelling is")
	v.click("Crawlers", "GPTBot Blocked", "Responses to simulated user agents")
	v.click("OAI-SearchBot in /news/", "the site blocked its user agent")
	v.click("/news/", "Challenge by Cloudflare", "403 Forbidden")
	v.click("Changes",
		"New problems",
		"PerplexityBot 34 pages",
		"+ User-agent: PerplexityBot",
		"Fixed max-snippet leaves too little",
	)
	v.click("nosnippet forbids quoting the page", "X-Robots-Tag: nosnippet", "/opinion/keep-the-late-ferry")
	v.click("Overview")
	v.click("The page is an empty app shell", "Render the page on the server", "crawlsight check", "2 pages")
	v.click("/live/tides-today",
		`Scripts add the H1 "Tides today"`,
		"H1 (differs) None Tides today",
		"robots.txt disallows it for PerplexityBot. Disallow: /",
		"The text needs JavaScript, which OAI-SearchBot is not known to run",
	)
	v.click("Agents", "Crawlsight's estimate", "The links in llms.txt GEO-A15", "The least citable articles")
	v.click("/guides/five-cliff-walks", "Citability", "Weakest passage", "Page metadata")
	v.click("Page metadata", "no og:image", "34 pages")
	v.click("Structure", "Internal links", "Links between sections", "Clicks from the home page")
	v.click("Alerts", "PerplexityBot on 34 pages")
	v.click("Sites")
	v.click("The history of", "Latest alerts", "Audit now")

	// By keyboard alone, a search ends up in the URL.
	v.navigate(chromedp.Navigate(v.seen[1]))
	v.tabTo("Pages")
	v.navigate(chromedp.KeyEvent(kb.Enter), "42 pages")
	v.tabTo("URL")
	v.navigate(chromedp.KeyEvent("MOOR"+kb.Enter), "1 page", "Where to moor")
	contains(t, v.seen[len(v.seen)-1], "/pages?q=MOOR")
	v.tabTo("/guides/where-to-moor")
	v.navigate(chromedp.KeyEvent(kb.Enter), `<div class="paywall" data-nosnippet>`)

	// On a phone in dark mode, no page is wider than the screen or loads anything but its style.
	v.do(chromedp.EmulateViewport(360, 740))
	darkMode := emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: "dark"}},
	}
	must(chromedp.Call(v.ctx, emulation.SetEmulatedMedia, darkMode))
	for _, page := range slices.Compact(slices.Sorted(slices.Values(v.seen))) {
		v.navigate(chromedp.Navigate(page))
		const inspect = `[String(document.documentElement.scrollWidth), getComputedStyle(document.body).backgroundColor,
			...performance.getEntriesByType("resource").map(r => r.name)` +
			`.filter(name => !name.startsWith(location.origin + "/static/"))]`
		equal(t, page, evaluate[[]string](v, inspect), "360", "rgb(15, 18, 24)")
	}
	if status := d.signal(syscall.SIGINT); status != 0 {
		t.Errorf("it exited with %d", status)
	}
}

func TestSigningInAndStartingWatchingAndCancellingARun(t *testing.T) {
	u := newOperator(t)
	owner := rand.Text()
	reader := rand.Text()
	s, release := newStalledSite(t)
	file := u.write("sites.yaml", "timeout: 10m\nsites: [{url: '"+s.URL+"', name: held}]")
	d := u.serve(file, "--token", owner, "--read-token", reader)
	v := newVisitor(u)
	signIn := func(token string, says ...string) {
		v.t.Helper()
		v.do(chromedp.Focus(chromedp.CSS("[name=token]")))
		v.navigate(chromedp.KeyEvent(token+kb.Enter), says...)
	}
	auditNow := func() {
		v.t.Helper()
		v.do(chromedp.Click(chromedp.Search(`//button[. = "Audit now"]`)))
	}
	page := "http://" + d.address + "/site?name=held"

	v.navigate(chromedp.Navigate(page), "Sign in")
	signIn("wrong", "no read permission")
	signIn(reader, "held", "There are no runs")
	if evaluate[bool](v, `document.body.innerText.includes("Audit now") || document.cookie != ""`) {
		t.Error("a reader is offered to start a run, or a script could read the token")
	}
	v.click("Sign out", "Sign in")
	v.navigate(chromedp.Navigate("http://" + d.address + "/sign-in?then=//example.org/"))
	signIn(owner, "Audit a site")

	v.navigate(chromedp.Navigate(page))
	auditNow()
	v.awaitText("10 pages crawled")
	v.await("Cancel to be pressed", `frames[0].document.querySelector("button.danger").click() ?? true`)
	v.awaitText("This run was cancelled")
	u.awaitSQL("SELECT state FROM runs", "cancelled")
	testenv.Await(t, "the run to leave the broker", func() bool {
		return strings.Contains(d.call(call{path: "/queues", token: owner}), `"scorer":0`)
	})

	v.navigate(chromedp.Navigate(page), "Cancelled")
	auditNow()
	v.awaitText("1 queued")
	release()
	v.awaitText("Search access")
	v.navigate(chromedp.Navigate(page), "Search access", "Cancelled")
}
