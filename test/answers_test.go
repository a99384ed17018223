package test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/visibility"
	"github.com/crawlsight/crawlsight/internal/app/query"
	"github.com/crawlsight/crawlsight/internal/testenv/testlog"
	"github.com/crawlsight/crawlsight/pkg/bots"
	"github.com/crawlsight/crawlsight/pkg/finding"
)

// The faults that a random page may have. PATH stands for its path.
var (
	randomResponses = []string{
		"", "", "", "", " 404", " 500", " | X-Robots-Tag: noindex", " | X-Robots-Tag: nosnippet",
		" | X-Robots-Tag: bingbot: noindex", " | X-Robots-Tag: max-snippet:20", " | X-Robots-Tag: bingbot: noarchive",
	}
	randomBodies = []string{
		"{{article}}", "{{article}}", "{{article}}",
		"<meta name=googlebot-news content=noindex>{{article}}",
		"<meta name=robots content=max-snippet:0>{{article}}",
		"<meta name=applebot content=nosnippet>{{article}}",
		"<link rel=canonical href=/>{{article}}",
		`<div id=a></div><script>a.innerHTML = "<main>{{story}}</main>"</script>`,
		`{{article}}<script>document.head.insertAdjacentHTML("beforeend", "<meta name=robots content=noindex>")</script>`,
	}
	randomRefusals = []string{
		"", "", "", "-- PATH 403 | X-For: OAI-SearchBot\nNo\n", "-- PATH 402 | X-For: PerplexityBot\nPay\n",
	}
	randomBlocks = []string{"", "", "", "Googlebot", "Googlebot-News", "Bingbot", "Claude-SearchBot", "ChatGPT-User"}
)

func randomSite(seed uint64, pages int) (description string, hasScript map[string]bool) {
	hasScript = map[string]bool{}
	random := rand.New(rand.NewPCG(seed, 0))
	pick := func(from []string) string { return from[random.IntN(len(from))] }
	robots, sitemap := "-- /robots.txt\nSitemap: ~/s.txt\n", "-- /s.txt\n~/\n"
	for n := range pages {
		path := fmt.Sprintf("/section%d/page-%02d", n%4, n)
		sitemap += "~" + path + "\n"
		page := "-- PATH" + pick(randomResponses) + "\n<title>PATH</title>" + pick(randomBodies) + "\n" + pick(randomRefusals)
		hasScript[path] = strings.Contains(page, "<script>")
		description += strings.ReplaceAll(page, "PATH", path)
		if token := pick(randomBlocks); token != "" {
			robots += "User-agent: " + token + "\nDisallow: " + path + "\n"
		}
	}
	return robots + sitemap + description, hasScript
}

// saysNo lists the engines that each rule's own text says cannot use a page. An empty list stands for all.
var saysNo = map[string][]string{
	"M1.robots.blocks_googlebot":          {"google-search", "google-ai"},
	"M1.robots.blocks_googlebot_news":     {"google-news"},
	"M1.robots.blocks_bingbot":            {"bing", "copilot"},
	"M14.citation_bots.blocked":           {"claude"},
	"M1.fetch.not_found":                  {},
	"M1.fetch.server_error":               {},
	"M2.index.noindex":                    {"google-search", "google-news", "google-ai"},
	"M2.index.news_noindex":               {"google-news"},
	"M17.sitemap.listed_non_canonical":    {},
	"M14.ai_eligibility.not_indexable":    {"google-ai"},
	"M14.ai_eligibility.nosnippet":        {"google-ai"},
	"M14.ai_eligibility.max_snippet_zero": {"google-ai"},
	"M14.vendor.bing_noarchive":           {"copilot"},
	"M14.access.ai_bot_challenged":        {"chatgpt"},
	"M14.access.payment_required":         {"perplexity"},
	"M4.render.csr_only_primary_content":  {"chatgpt", "claude", "perplexity"},
}

var (
	answerOnPage     = regexp.MustCompile(`(?s)<tr data-engine="([\w-]+)">.*?<td class="answer"><span [^>]*>(\w+)`)
	answerInTerminal = regexp.MustCompile(`(?m)^  (\w+(?: \w+)?) +(yes|limited|no|unknown)\b`)
)

func answersOf(answers []visibility.Answer) (lines []string) {
	for _, a := range answers {
		lines = append(lines, a.Engine+" "+string(a.Result))
	}
	return lines
}

func (d *daemon) inspect(address string) query.Inspection {
	d.t.Helper()
	return decode[query.Inspection](d.t, d.call(call{path: "/api/v1/url?url=" + url.QueryEscape(address)}))
}

func TestEveryOutputGivesTheSameAnswerForEveryURLAndEngine(t *testing.T) {
	u := newOperator(t).withBrowser()
	u.env = append(u.env, "CRAWLSIGHT_RENDER=all", "CRAWLSIGHT_UA_DIFF=all")
	description, hasScript := randomSite(1, 16)
	s := newSite(t, description)
	u.audit(s.URL)
	d := u.serve("--no-workers")

	results, rules := map[string]bool{}, map[string]bool{}
	for _, path := range slices.Sorted(maps.Keys(hasScript)) {
		address := s.URL + path
		found := d.inspect(address)
		want := answersOf(found.Answers)

		var onPage, inTerminal []string
		for _, row := range answerOnPage.FindAllStringSubmatch(d.call(call{path: "/url?url=" + address}), -1) {
			onPage = append(onPage, row[1]+" "+strings.ToLower(row[2]))
		}
		check := []string{"check", address}
		if !hasScript[path] { // starting a browser takes most of the time
			check = append(check, "--render", "off")
		}
		_, table, _ := strings.Cut(u.run(check...), "\nEngines")
		for i, row := range answerInTerminal.FindAllStringSubmatch(table, len(bots.Engines())) {
			inTerminal = append(inTerminal, bots.Engines()[i].ID+" "+row[2])
		}
		inSQL := u.sql("SELECT engine, answer FROM site_visibility WHERE url = '" + address + "' ORDER BY engine")
		equal(t, path+" on the page", onPage, want...)
		equal(t, path+" in the terminal", inTerminal, want...)
		equal(t, path+" in SQL", inSQL, slices.Sorted(slices.Values(want))...)

		for _, a := range found.Answers {
			results[string(a.Result)] = true
			for _, f := range found.Findings {
				engines, says := saysNo[f.ID]
				if !says || f.Status == finding.Pass || len(engines) > 0 && !slices.Contains(engines, a.Engine) {
					continue
				}
				if rules[f.ID] = true; a.Result != visibility.No {
					t.Errorf("%s: %s is %s beside %s", path, a.Engine, a.Result, f.ID)
				}
			}
		}
	}
	if len(results) < 3 || len(rules) < 8 {
		t.Errorf("the site has only the results %v and the findings %v", results, rules)
	}

	// The funnels count the same answers.
	run := decode[query.Sites](t, d.call(call{path: "/api/v1/sites"})).Sites[0].Scored.ID
	var funnels []string
	for _, f := range decode[query.Engines](t, d.call(call{path: "/api/v1/runs/" + run + "/engines"})).Engines {
		funnels = append(funnels, fmt.Sprint(f.Engine, " ", f.Yes, f.Limited, f.No, f.Unknown))
	}
	equal(t, "the funnels", slices.Sorted(slices.Values(funnels)), u.sql(`
		SELECT engine, countIf(answer = 'yes'), countIf(answer = 'limited'), countIf(answer = 'no'),
			countIf(answer = 'unknown')
		FROM site_visibility WHERE wanted GROUP BY engine ORDER BY engine`)...)
}

func TestLogsDecideWhetherTheRealCrawlerIsServed(t *testing.T) {
	u := newOperator(t).withRanges()
	s := newSite(t, newsroom+articles)
	run := u.audit(s.URL).Run.ID
	u.loadLog(s.URL, testlog.Lines(
		"-3h 1 Googlebot /news/1 200", "-1h 1 Googlebot /news/1 403",
		"-3h 1 Googlebot /news/2 503", "-1h 1 Googlebot /news/2 200",
		"-1h 1 Googlebot /news/3 403 from 198.51.100.1",
	))
	equal(t, "Google Search", u.sql(`
		SELECT path(url), answer, failed_step, last_status FROM site_visibility
		WHERE engine = 'google-search' AND path(url) IN ('/news/1', '/news/2', '/news/3') ORDER BY url`),
		"/news/1 no served 403", "/news/2 yes  200", "/news/3 yes  0")

	d := u.serve("--no-workers")
	found := d.inspect(s.URL + "/news/1")
	equal(t, "the API", answersOf(found.Answers)[:4], "google-search no", "google-news no", "google-ai no", "bing yes")
	contains(t, d.call(call{path: "/url?url=" + s.URL + "/news/1"}), "Googlebot last came", "and got 403")
	google := decode[query.Engines](t, d.call(call{path: "/api/v1/runs/" + run + "/engines"})).Engines[0]
	if google.No != 1 || google.Fetched == nil || *google.Fetched != 1 {
		t.Errorf("the funnel is %+v", google)
	}
}

func TestAURLIsFoundAsPeoplePasteIt(t *testing.T) {
	u := newOperator(t)
	s := newSite(t, "-- /%E6%94%BF/a_(b)\n-- /section/\n-- /new.md | Content-Type: text/html\n{{article}}")
	u.audit(s.URL)
	d := u.serve(u.write("sites.yaml", "allow_private: [127.0.0.1]"))
	host := strings.TrimPrefix(s.URL, "http://")
	for pasted, want := range map[string]string{
		s.URL + "/section":                     "/section/",
		" https://" + host + "/section/#top\n": "/section/",
		host + "/section?utm_source=x&gclid=1": "/section/",
		s.URL + "/政/a_(b)/":                    "/%E6%94%BF/a_(b)",
		s.URL + "/%e6%94%bf/a_%28b%29":         "/%E6%94%BF/a_(b)",
	} {
		equal(t, pasted, []string{d.inspect(pasted).URL}, s.URL+want)
	}

	unknown := "/url?url=" + s.URL + "/new.md"
	d.call(call{path: "/api/v1" + unknown, want: 404})
	v := newVisitor(u)
	v.navigate(chromedp.Navigate("http://"+d.address+unknown), "Check it now")
	v.click("Check it now")
	v.awaitText("Google Search")
	equal(t, "after the check", answersOf(d.inspect(s.URL + "/new.md").Answers)[:1], "google-search yes")
}

func TestOnlyThePageItselfEndsItsOwnProblem(t *testing.T) {
	u := newOperator(t).withBrowser()
	const site = "-- /robots.txt\nSitemap: ~/s.txt\n-- /s.txt\n~/\n~/news/{1..12}\n-- /news/{1..12}\n"
	const shell = "\n<div id=a></div><script>a.innerHTML = '<main>{{story}}</main>'</script>\n"
	const cloaked = " | X-For: Googlebot | X-Robots-Tag: noindex\n"
	s := newSite(t, site)
	audit := func(render, probes string) {
		u.audit(s.URL, "--render", render, "--ua-diff", probes, "--ua", "Googlebot")
	}
	audit("off", "sample")
	others := u.sql("SELECT path(url) FROM pages WHERE url NOT IN (SELECT url FROM probes) ORDER BY url")
	answer := func(path, engine string) []string {
		return u.sql("SELECT answer FROM site_visibility WHERE path(url) = '" + path + "' AND engine = '" + engine + "'")
	}

	s.Become(site + "-- " + others[0] + cloaked + "-- " + others[1] + shell)
	audit("all", "all")
	s.Become(site + "-- " + others[0] + cloaked + "-- " + others[2] + shell)
	audit("off", "sample")
	equal(t, "a page that the sample leaves out", answer(others[0], "google-search"), "no")
	equal(t, "a page that was a shell", answer(others[1], "chatgpt"), "yes")
	equal(t, "a page that has become one", answer(others[2], "chatgpt"), "unknown")

	s.Become(site + "-- " + others[0] + " 403 | X-For: Googlebot\nNo\n")
	if r := decode[query.Recheck](t, u.run("recheck", "M2.index.noindex", "--format", "json")); r.Unknown != 1 {
		t.Errorf("with the probe refused, the recheck gives %+v", r.Pages)
	}
}

func TestARefreshGetsTheAnswersOfARedirect(t *testing.T) {
	u, s := newOperator(t), newSite(t, withSitemap+`~/moved
~/news/{1..5}
-- /
<a href=/old>Older stories</a>
-- /new
-- /old | Refresh: 0; url=/new
-- /moved | Refresh: 0; url=/new
-- /news/{1..5}
<meta http-equiv=refresh content="0; url=/">`)
	u.audit(s.URL)
	equal(t, "the answers", u.rowsOf(s, `
		SELECT url, toString(wanted), answer FROM site_visibility
		WHERE engine = 'google-search' AND NOT match(url, '/news/[2-5]') ORDER BY url`),
		"/ true yes", "/moved false no", "/new true yes", "/news/1 true no", "/old false no")
	check := u.run("check", s.URL+"/old", "--render", "off", "--ua-diff", "off", "--format", "json")
	equal(t, "the redirects of a check", decode[report.PageCheck](t, check).Redirects, s.URL+"/old")
}

func TestARefreshHidesNeitherItsCanonicalNorItsTarget(t *testing.T) {
	u, s := newOperator(t), newSite(t, withSitemap+`~/old
-- /
-- /old | Refresh: 0; url=/new
<link rel=canonical href=/gone>
-- /new | X-Robots-Tag: noindex`)
	u.audit(s.URL)
	equal(t, "the pages with a broken canonical", u.rowsOf(s, `
		SELECT url FROM findings WHERE id = 'M2.canonical.broken'`), "/old")
	contains(t, u.run("gsc", u.write("Pages.csv", "Top pages,Impressions\n"+s.URL+"/old,30\n")), "/new")
}

func TestABinaryBodyLowersBothScores(t *testing.T) {
	u, s := newOperator(t), newSite(t, newsroom+articles+"-- /news/1 | Content-Type: text/html\n%PDF-1.7")
	if scores := u.audit(s.URL).Scores; *scores.Search.Value >= 95 || *scores.AI.Value >= 95 {
		t.Errorf("the scores are %v and %v", *scores.Search.Value, *scores.AI.Value)
	}
}
