package test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/app/query"
)

const (
	definitions = `
keep_header: [X-Cache]
segments:
  sport: /sport/
  paid: tier=premium
extract:
  tier: meta[name=tier]
  byline: {selector: .byline, required: paid}
`
	paidStory = `<html lang="de-AT"><meta name="tier" content="Premium"><meta name="author" content="Ann Lee">` +
		`<meta name="description" content="Boats"><meta property="article:section" content="Harbour">{{article}}`
	segmentedSite = withSitemap + "~/sport/{1..6}\n~/news/{1..6}\n-- /sport/{1..6}\n" +
		"-- /news/{1..6} | X-Cache: HIT\n" + paidStory + "<p class=byline>By Ann</p>\n"
)

func TestAPagesOwnColumns(t *testing.T) {
	u, s := newOperator(t), newSite(t, segmentedSite)
	u.audit(s.URL, "--config", u.write("c.yaml", definitions))
	equal(t, "the page", u.sql(`
		SELECT author, lang, description, article_section, headers['x-cache'], extracted['byline'], segments[1]
		FROM pages WHERE url LIKE '%/news/1'`), "Ann Lee de-at Boats Harbour HIT By Ann paid")
	equal(t, "the site", u.sql("SELECT toString(segments) AS s, count() FROM site_urls GROUP BY s ORDER BY s"),
		"['paid'] 6", "['sport'] 6", "[] 1")
	u.fails(2, "bad.yaml: line 2", "audit", s.URL, "--config", u.write("bad.yaml", "extract:\n  a: 'p['"))
}

func TestASegmentFiltersReportsGatesAndTheDashboard(t *testing.T) {
	u, s := newOperator(t), newSite(t, segmentedSite)
	file := u.write("c.yaml", definitions)
	u.audit(s.URL, "--config", file)
	// A page that is broken shows no fields, and must not leave its segment.
	s.Become(segmentedSite + "-- /news/1 500\n-- /sport/{1..2}" + noindex)
	run := u.audit(s.URL, "--config", file).Run.ID
	for segment, want := range map[string]string{"sport": "M2.index.noindex 2", "paid": "M1.fetch.server_error 1"} {
		r := decode[report.Report](t, u.run("report", "--segment", segment, "--format", "json"))
		worst := r.Sections().Problems[0]
		equal(t, segment, []string{fmt.Sprint(worst.ID, " ", worst.Pages), fmt.Sprint(r.Coverage.Found)}, want, "6")
		equal(t, "its diff", summarizeChanges(u.diff("--segment", segment).Changes), "new "+want)
		for _, format := range []string{"text", "markdown", "html", "csv", "jsonl", "sarif"} {
			output := u.run("report", "--segment", segment, "--format", format)
			hasSport, hasNews := strings.Contains(output, "/sport/1"), strings.Contains(output, "/news/1")
			if hasSport != (segment == "sport") || hasNews != (segment == "paid") {
				t.Errorf("the %s report of %s has other pages", format, segment)
			}
		}
	}
	contains(t, u.gate("report", "--fail-on", "4", "--segment", "sport"), "1 ", "M2.index.noindex")
	contains(t, u.gate("report", "--fail-on", "4", "--segment", "paid"), "1 ", "M1.fetch.server_error")
	u.fails(2, "it has sport and paid", "report", "--segment", "spot")
	u.fails(2, `no segment "spot"`, "audit", s.URL, "--config", file, "--segment", "spot")

	d := u.serve("--no-workers")
	for _, page := range strings.Split(" /changes /crawlers /pages /robots /structure /traffic /readiness", " ") {
		d.call(call{path: "/runs/" + run + page + "?segment=paid"})
	}
	contains(t, d.call(call{path: "/runs/" + run}), "/runs/"+run+"?segment=sport")
	pages := decode[query.Pages](t, d.call(call{path: "/api/v1/runs/" + run + "/pages?segment=paid"}))
	if pages.Total != 6 {
		t.Errorf("the segment has %d pages", pages.Total)
	}
	d.call(call{path: "/api/v1/runs/" + run + "?segment=spot", want: 422})
}

func TestAlertsAndExpectGoByASegment(t *testing.T) {
	u, s := newOperator(t), newSite(t, segmentedSite)
	sites := definitions + "sites: [{url: '" + s.URL + "', alert_segment: paid}]\n"
	file := u.write("sites.yaml", sites)
	u.night(file)
	s.Become(segmentedSite + "-- /sport/{1..6}" + noindex)
	equal(t, "alerts about another segment", u.night(file))
	s.Become(segmentedSite + "-- /sport/{1..6}" + noindex + "-- /news/{1..6}" + noindex) // without their tier
	contains(t, strings.Join(u.night(file), ";"), "6 pages lost eligibility")

	u.night(u.write("sites.yaml", sites+"expect: [{rule: M2.index.noindex, segment: paid, reason: for subscribers}]"))
	equal(t, "what is intended", u.sql(`
		SELECT url LIKE '%/news/%' AS is_paid, intended, count() FROM findings
		WHERE id = 'M2.index.noindex' AND run_id = (SELECT argMax(run_id, started_at) FROM runs)
		GROUP BY ALL ORDER BY is_paid`), "0  6", "1 for subscribers 6")
}
