package test

import (
	"crypto/rand"
	"encoding/csv"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/app/query"
	"github.com/crawlsight/crawlsight/internal/store"
)

const (
	noindexMeta = "\n<meta name=robots content=noindex>{{article}}\n"
	twoFaults   = newsroom + articles + "-- /news/{1..3}" + noindexMeta + "-- /news/{5..6}" + nosnippet
)

func TestFromTheSitesToAFixedCauseAndAnAcceptedOne(t *testing.T) {
	u := newOperator(t).withBrowser()
	s := newSite(t, twoFaults)
	file := u.write("sites.yaml", "sites: [{url: '"+s.URL+"', name: courier}]")
	u.run("sweep", file)
	equal(t, "some were rendered", u.sql("SELECT count() > 0 FROM renders WHERE match(url, '/news/[123]')"), "1")
	d := u.serve(file)
	v := newVisitor(u)

	v.navigate(chromedp.Navigate("http://" + d.address))
	v.click("courier", "cannot use 5 of 7 pages", "Keeps 3 pages from every engine")
	overview := v.seen[1]
	v.click("not to index it", "3 pages at the last check")
	v.click("Recheck now")
	v.awaitText("Not fixed on any page")

	s.Become(newsroom + articles + "-- /news/{5..6}" + nosnippet)
	v.click("Back to the issue")
	v.click("Recheck now")
	v.awaitText("Fixed on every page that was fetched again (3)")
	v.click("Back to the issue", "Gone")
	// The pages' renders are from before the fix.
	equal(t, "the answers", u.sql("SELECT DISTINCT answer FROM site_visibility WHERE match(url, '/news/[123]')"), "yes")
	v.navigate(chromedp.Navigate("http://"+d.address+"/url?url="+s.URL+"/news/1"), "History", "not to index it")

	listed := decode[query.Sites](t, d.call(call{path: "/api/v1/sites"})).Sites[0]
	if got, want := *listed.Scores.Search.After, *u.status().Scores.Search.Value; got != want || got < 90 {
		t.Errorf("the list of sites has %v, and the status %v", got, want)
	}
	if listed.Scored.Failures != 1 {
		t.Errorf("after one of two failures was fixed, the list of sites has %d", listed.Scored.Failures)
	}

	v.navigate(chromedp.Navigate(overview), "cannot use 2 of 7 pages")
	v.click("nosnippet forbids quoting the page")
	v.do(chromedp.Click(chromedp.CSS("#accept summary")), chromedp.Focus(chromedp.CSS("[name=reason]")))
	v.navigate(chromedp.KeyEvent("Only for <b>subscribers</b>"+kb.Enter), "Accepted", "Only for <b>subscribers</b>")
	v.navigate(chromedp.Navigate(overview), "is intended")
	if evaluate[bool](v, `document.querySelector(".fixes") != null`) {
		t.Error("there is still something to fix")
	}
	v.navigate(chromedp.Navigate("http://" + d.address + "/site?name=courier"))
	v.click("Withdraw")
	v.navigate(chromedp.Navigate(overview), "cannot use 2 of 7 pages")
}

func TestAnAcceptanceActsAsExpectUntilItsIssueSpreads(t *testing.T) {
	u := newOperator(t)
	const rule = "M14.ai_eligibility.nosnippet"
	s := newSite(t, newsroom+articles+"-- /news/{1..4}"+nosnippet)
	u.audit(s.URL)
	const open = "SELECT count() FROM site_findings WHERE id = '" + rule + "' AND intended = ''"
	until := time.Now().AddDate(0, 1, 0).Format(time.DateOnly)

	for args, says := range map[string]string{
		"--until 2020-01-01": "is in the past",
		"--until 1/2/2030":   "is not a date",
		"--url /sport/":      "no URL that has this issue",
		"--segment none":     "has no segment",
		"--out no/such/file": "no/such",
	} {
		p := u.start(append([]string{"accept", rule, "--reason", "r"}, strings.Fields(args)...)...)
		if p.exitStatus() == 0 {
			t.Errorf("%s was accepted", args)
		}
		contains(t, p.stderr.String(), says)
	}
	u.run("accept", rule, "--reason", "One story", "--url", "/news/1")
	equal(t, "after a part is accepted", u.sql(open), "3")
	ticket := u.run("ticket", rule)
	if contains(t, ticket, "Affects: 3 pages", "One story"); strings.Contains(ticket, "/news/1") {
		t.Errorf("the ticket has the accepted page:\n%s", ticket)
	}
	contains(t, u.run("recheck", rule), "Not fixed on any page that was fetched again (3)")
	contains(t, u.run("report"), "with the rechecks and acceptances since this run")
	equal(t, "checked in the run", []string{fmt.Sprint(u.status().CheckedInRun)}, "7")
	u.run("accept", rule, "--reason", "Paid", "--until", until, "--by", "Ana")
	equal(t, "after all is accepted", u.sql(open), "0")
	equal(t, "stored", u.sql("SELECT reason, accepted_by, accepted_at > now() - 600 FROM acceptances WHERE url = ''"),
		"Paid Ana 1")

	s.Become(newsroom + articles + "-- /news/{1..5}" + nosnippet)
	u.run("audit", s.URL, "--fail-on", "fail")
	s.Become(newsroom + articles + "-- /news/{1..6}" + nosnippet)
	if u.start("audit", s.URL, "--fail-on", "fail").exitStatus() != 1 {
		t.Error("the gate lets through an issue that has spread")
	}
	equal(t, "after it has spread", u.sql(open), "5")
	var states []string
	for _, a := range u.status().Acceptances {
		states = append(states, a.Reason+" "+string(a.State))
	}
	contains(t, strings.Join(states, ","), "One story active", "Paid spread")

	site := u.sql("SELECT any(site) FROM status_rows")[0]
	for _, a := range u.status().Acceptances {
		a.Until = "2020-01-01"
		if err := u.store().SaveAcceptance(t.Context(), site, a); err != nil {
			t.Fatal(err)
		}
	}
	u.audit(s.URL)
	equal(t, "after both have expired", u.sql(open), "6")
	contains(t, strings.Join(summarizeChanges(u.diff().Changes), "\n"), "returned "+rule+" 1")
}

func TestARecheckOfManyPagesTakesASample(t *testing.T) {
	u := newOperator(t)
	const sitemap = "-- /robots.txt\nSitemap: ~/s.txt\n-- /s.txt\n~/\n~/news/{1..130}\n"
	s := newSite(t, sitemap+"-- /news/{1..130}"+noindex)
	audit := u.audit(s.URL)
	s.Become(sitemap + "-- /news/{1..130}\n")
	contains(t, u.run("recheck", "M2.index.noindex"),
		"Fixed on every page that was fetched again (100)", "sample of about 130")
	equal(t, "still known to have it", u.sql("SELECT count() FROM site_findings WHERE id = 'M2.index.noindex'"), "30")
	site := must(u.store().Site(t.Context(), "", ""))
	var listed []string
	for filter := (store.AnswerFilter{Engine: "bing", Answer: "unknown"}); ; filter.After = listed[len(listed)-1] {
		lines := must(u.store().Answers(t.Context(), site, filter, 4))
		for _, line := range lines {
			listed = append(listed, line.URL)
		}
		if len(lines) < 4 {
			break
		}
	}
	equal(t, "the others, in parts", listed,
		u.sql("SELECT url FROM site_findings WHERE id = 'M2.index.noindex' ORDER BY url")...)
	last := decode[report.Report](t, u.run("report", "--format", "json"))
	equal(t, "the last audit", []string{last.Run.ID}, audit.Run.ID)
	const runs = "SELECT run_id FROM runs UNION DISTINCT SELECT run_id FROM scores " +
		"UNION DISTINCT SELECT run_id FROM causes"
	equal(t, "the runs in SQL", u.sql(runs), audit.Run.ID)

	// A page that is broken now is not fixed.
	s.Become(sitemap + "-- /news/{1..130} 404\n")
	result := decode[query.Recheck](t, u.run("recheck", "M2.index.noindex", "--format", "json"))
	if result.Fixed != 0 || len(result.Pages) != 30 {
		t.Errorf("%d of %d pages are fixed", result.Fixed, len(result.Pages))
	}
}

func TestAReaderMayDownloadListsButNotAcceptOrRecheck(t *testing.T) {
	u := newOperator(t)
	s := newSite(t, twoFaults)
	u.run("sweep", u.write("sites.yaml", "sites: [{url: '"+s.URL+"', name: courier}]"))
	r := decode[report.Report](t, u.run("report", "--format", "json"))
	owner, reader := rand.Text(), rand.Text()
	d := u.serve("--no-workers", "--token", owner, "--read-token", reader)
	const issue = `{"site": "courier", "cause": "M2.index.noindex"`
	for path, body := range map[string]string{
		"/acceptances": issue + `, "reason": "r"}`, "/rechecks": issue + "}", "/checks": `{"url": "` + s.URL + `"}`,
	} {
		for _, root := range []string{"/api/v1", ""} {
			d.call(call{method: "POST", path: root + path, body: body, token: reader, want: http.StatusForbidden})
		}
	}
	accept := call{method: "POST", path: "/api/v1/acceptances", body: issue + `, "reason": "r"}`, token: owner, want: 201}
	withdraw := "/api/v1/acceptances/" + decode[report.Acceptance](t, d.call(accept)).ID + "?name=courier"
	d.call(call{method: "DELETE", path: withdraw, token: reader, want: http.StatusForbidden})
	d.call(call{method: "DELETE", path: withdraw, token: owner, want: http.StatusNoContent})

	run, example := "/runs/"+r.Run.ID, r.Groups[0].Example
	cause := fmt.Sprintf("%s/causes/%s/%s", run, example.ID, example.Cause)
	for path, want := range map[string]int{
		"/sites":                1,
		run + "/pages":          7,
		run + "/pages?q=news/1": 1,
		cause:                   3,
		"/site/urls?name=courier&engine=google-ai&answer=no": 5,
		"/site/urls?name=courier&engine=bing&answer=no":      3,
	} {
		body := strings.TrimPrefix(d.call(call{path: "/api/v1/csv" + path, token: reader}), "\ufeff")
		if rows := must(csv.NewReader(strings.NewReader(body)).ReadAll()); len(rows)-1 != want {
			t.Errorf("%s has %d rows, want %d:\n%s", path, len(rows)-1, want, body)
		}
	}
	contains(t, d.call(call{path: run + "/pages?q=news/1", token: reader}), "/api/v1/csv"+run+"/pages?q=news%2F1")

	ticket := d.call(call{path: "/api/v1" + cause + "/ticket", token: reader})
	contains(t, ticket, "# "+example.Title, s.URL+"/news/3", "crawlsight recheck "+example.Cause[:8])
	equal(t, "the command's ticket", []string{u.run("ticket", example.Cause[:8])}, ticket)
	all, problems := u.run("report", "--format", "csv"), u.run("report", "--format", "csv", "--problems")
	if !strings.Contains(all, ",pass,") || strings.Contains(problems, ",pass,") || !strings.Contains(problems, ",fail,") {
		t.Errorf("the problems alone are\n%s", problems)
	}
}

func TestAnIssueRaisesItsAlertOnceItIsNoLongerAccepted(t *testing.T) {
	u := newOperator(t)
	s := newSite(t, newsroom+articles+"-- /news/1"+noindex)
	file := u.write("sites.yaml", "sites: ['"+s.URL+"']")
	u.run("sweep", file)
	accepted := u.run("accept", "M2.index.noindex", "--url", "/news/", "--reason", "r", "--format", "json")
	s.Become(newsroom + "-- /news/{1..6}" + noindex)
	u.run("sweep", file)
	equal(t, "while it is accepted", u.sql("SELECT count() FROM alerts"), "0")
	u.run("accept", "--withdraw", decode[[]report.Acceptance](t, accepted)[0].ID)
	u.run("sweep", file)
	u.run("sweep", file)
	equal(t, "after that", u.sql("SELECT kind FROM alerts"), "eligibility_lost")
}

func TestARecheckOfScatteredErrorsDoesNotMakeThemAnOutage(t *testing.T) {
	u, s := newOperator(t), newSite(t, withSitemap+"~/a/{1..99}\n-- /\n-- /a/{7..99}")
	u.audit(s.URL)
	before := u.status().Scores.Search
	u.gate("recheck", "M1.fetch.not_found")
	status := u.status()
	if after := status.Scores.Search; !status.Rechecked || *after.Value != *before.Value {
		t.Errorf("the score was %v, and is %v with the limit %+v", *before.Value, *after.Value, after.Limit)
	}
}
