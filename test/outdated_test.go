package test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/crawlsight/crawlsight/internal/analysis/visibility"
	"github.com/crawlsight/crawlsight/internal/testenv/testlog"
)

// These tests are about what is stored for a URL, once other evidence goes against it.

// googleAnswers counts the answers for some URLs, after checking that the status and the view agree on all.
func (u *user) googleAnswers(condition string) []string {
	u.t.Helper()
	const from = " FROM site_visibility WHERE engine = 'google-search' AND wanted"
	engines := u.status().Visibility.Engines
	google := engines[slices.IndexFunc(engines, func(f visibility.Funnel) bool { return f.Engine == "google-search" })]
	equal(u.t, "the view", u.sql("SELECT countIf(answer = 'no'), countIf(answer = 'unknown')"+from),
		fmt.Sprint(google.No, " ", google.Unknown))
	return u.sql("SELECT DISTINCT answer" + from + " AND " + condition + " ORDER BY answer")
}

func TestAnAnswerIsUnknownOnceThePagesLikeItHaveChanged(t *testing.T) {
	u, s := newOperator(t).withRanges(), newArchive(t, 2000)
	u.audit(s.URL, "--max-pages", "0")
	u.loadLog(s.URL, testlog.Lines("-1h 1 Googlebot "+s.Article(700).Path()+" 403"))
	s.Edit(func() { s.Noindex = inYear(2019) })
	u.audit(s.URL, "--max-pages", "400")
	equal(t, "that year", u.googleAnswers("url LIKE '%/2019/%'"), "no", "unknown")
	equal(t, "another year", u.googleAnswers("url LIKE '%/2022/%'"), "yes")

	u.audit(s.URL, "--max-pages", "0")
	s.Edit(func() { s.Noindex = inYear(0) })
	u.audit(s.URL, "--max-pages", "400")
	equal(t, "after the fix", u.googleAnswers("url LIKE '%/2019/%' AND last_status = 0"), "unknown", "yes")
}

func TestABlockOnEveryProbedPageLeavesNoYes(t *testing.T) {
	u := newOperator(t).withProbes()
	s := newSite(t, newsroom+"-- /news/{1..20}\n-- /news/{1..20} 403 | X-For: PerplexityBot")
	u.audit(s.URL, "--max-probe-sample", "4", "--ua", "PerplexityBot")
	equal(t, "the answers", u.sql(`
		SELECT DISTINCT answer FROM site_visibility WHERE engine = 'perplexity' AND url LIKE '%/news/%' ORDER BY answer`),
		"no", "unknown")
}

func TestLogsFromBeforeANewBlockDoNotRefuteIt(t *testing.T) {
	u := newOperator(t).withProbes().withRanges()
	s := newSite(t, newsroom+articles)
	u.audit(s.URL, "--ua", "OAI-SearchBot")
	u.loadLog(s.URL, testlog.Lines("-1h 1 OAI-SearchBot /news/1 200"))
	s.Become(newsroom + articles + "-- /news/{1..6} 403 | X-For: OAI-SearchBot")
	evidence := u.audit(s.URL, "--ua", "OAI-SearchBot").Traffic.RefusalEvidence
	contains(t, fmt.Sprint(evidence), "before the block was first seen")
	equal(t, "the answers", u.sql(`
		SELECT DISTINCT answer FROM site_visibility WHERE engine = 'chatgpt' AND url LIKE '%/news/%'`), "no")
}

func TestAnArticleThatPassedForAFrontCountsAsAnArticleOnceItIsFetched(t *testing.T) {
	u := newOperator(t)
	s := newSite(t, `-- /
-- /robots.txt
Sitemap: ~/s.txt
-- /s.txt
~/news/{ferry,bridge,harbour}
~/sport/2026/03/04/the-club-wins-the-final-{1..5}
~/opinion/2026/03/04/a-harbour-needs-its-boats-{1..5}
-- /news/{ferry,bridge,harbour}
<script type="application/ld+json">{"@type": "NewsArticle", "datePublished": "2026-03-04"}</script>{{article}}
-- /opinion/2026/03/04/a-harbour-needs-its-boats-{1..5}
-- /sport/2026/03/04/the-club-wins-the-final-{1..5}`+noindex)
	u.audit(s.URL, "--max-pages", "1")
	whole := u.audit(s.URL).Scores.Search
	u.run("recheck", "M2.index.noindex")
	if now := u.status().Scores.Search; *now.Value != *whole.Value {
		t.Errorf("the run has %v, and the unchanged site %v after a recheck", *whole.Value, *now.Value)
	}
	for _, view := range []string{"site_urls", "site_visibility"} {
		equal(t, view, u.sql("SELECT DISTINCT section FROM "+view+" WHERE url LIKE '%/news/%'"), "/news/")
	}
}
