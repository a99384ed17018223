package test

import (
	"archive/zip"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/gsc"
	"github.com/crawlsight/crawlsight/internal/testenv/testgsc"
)

func TestGooglesVerdictStandsBesideOursWithinTheQuota(t *testing.T) {
	u := newOperator(t)
	s := newSite(t, newsroom+"-- /news/{1..5}\n-- /news/6"+noindex)
	u.audit(s.URL)
	google := testgsc.New(t, s.URL+"/")
	google.Pages = map[string][]string{"web": {s.URL + "/news/1", s.URL + "/news/6"}}
	google.Statuses = map[string]string{
		s.URL + "/news/2": `{"verdict": "FAIL", "pageFetchState": "ACCESS_FORBIDDEN", "coverageState": "Blocked <b>"}`,
		s.URL + "/news/3": `{"verdict": "NEUTRAL", "coverageState": "URL is unknown to Google"}`,
	}
	command := []string{
		"gsc", "--property", s.URL, "--service-account", u.write("key.json", google.Key), "--gsc-endpoint", google.URL,
	}
	inspected := func() []string {
		return slices.DeleteFunc(google.TakeRequests(), func(r string) bool { return !strings.HasPrefix(r, s.URL) })
	}
	contains(t, u.run(append(command, "--inspect", "2")...), "now blocked: 1 page",
		s.URL+"/news/6 Our answer is no. ", "Google has indexed it. Its last crawl was on 2026-12-01.")
	first := inspected()
	u.run(append(command, "--inspect", "5")...)
	if all := slices.Concat(first, inspected()); len(slices.Compact(slices.Sorted(slices.Values(all)))) != 7 {
		t.Errorf("two samples did not cover the site: %q", all)
	}
	contains(t, u.run(command...), "It agrees on 4 and disagrees on 2. It has not indexed 1",
		s.URL+"/news/2 Our answer is yes. Google got 403.")
	equal(t, "the view", u.sql("SELECT verdict, count() FROM url_inspections GROUP BY ALL ORDER BY ALL"),
		"FAIL 1", "NEUTRAL 1", "PASS 5")
	d := u.serve("--no-workers")
	contains(t, d.call(call{path: "/api/v1/url?url=" + s.URL + "/news/2"}), `"agreement":"disagrees"`)
	contains(t, d.call(call{path: "/runs/" + u.sql("SELECT run_id FROM runs")[0] + "/url?url=/news/2"}),
		"Google disagrees", "Google got 403.", "Blocked &lt;b&gt;")

	earlier := make([]gsc.Inspection, 2000-14-1)
	for i := range earlier {
		earlier[i] = gsc.Inspection{URL: fmt.Sprint(s.URL, "/", i), Property: s.URL + "/", InspectedAt: time.Now()}
	}
	if err := u.store().AddInspections(t.Context(), earlier); err != nil {
		t.Fatal(err)
	}
	inspected()
	contains(t, u.run(command...), "The daily quota leaves 1 inspection.")
	if urls := inspected(); len(urls) != 1 {
		t.Errorf("Google was asked about %q", urls)
	}
}

func TestADownloadThatStopsAtItsRowLimitSaysSoInEveryLaterReport(t *testing.T) {
	u := newOperator(t)
	s := newSite(t, newsroom+articles)
	var download strings.Builder
	archive := zip.NewWriter(&download)
	fmt.Fprint(must(archive.Create("ページ.csv")), "上位のページ,表示回数\n", strings.Repeat(s.URL+"/news/1,2\n", 1000))
	_ = archive.Close()
	file := u.write("download.zip", download.String())
	contains(t, u.run("gsc", file), "Imported 1 page", "A download stops at 1,000 rows")
	u.run("audit", "--urls", u.write("Seiten.csv", "Seite;Impressionen\n"+s.URL+"/news/1;2\nGesamt;2\n"))
	r := u.audit(s.URL, "--urls", file)
	if i := r.Readiness.Impressions; r.Run.Pages != 1 || i.Total != 2000 || !i.Truncated {
		t.Errorf("a run of %d pages has %+v", r.Run.Pages, i)
	}
}
