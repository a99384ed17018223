package score_test

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/crawlsight/crawlsight/internal/analysis/score"
	"github.com/crawlsight/crawlsight/pkg/finding"
)

type sitePage struct {
	role       score.Role
	page, last score.Page
}

func pageWith(findings ...score.Finding) score.Page {
	return score.AI.Page(append(findings, allowed, eligible), score.Production)
}

// anySite draws a home page and up to 400 others, most of them healthy.
func anySite(t *rapid.T) []sitePage {
	healthy := pageWith()
	faulty := rapid.SampledFrom([]score.Page{
		pageWith(newFinding("M14.a", finding.Warn, 3)), pageWith(newFinding("M14.a", finding.Fail, 4)),
		pageWith(nosnippet), pageWith(nosnippet, noindex), score.Dead("M1.a", false),
	})
	pages := []sitePage{{role: score.Role{Weight: 3, IsHome: true}, page: healthy}}
	for _, isArticle := range []bool{true, false} {
		role := score.Role{Weight: 1, IsArticle: isArticle}
		pages = append(pages, slices.Repeat([]sitePage{{role: role, page: healthy}}, rapid.IntRange(1, 200).Draw(t, "n"))...)
	}
	for range rapid.IntRange(0, 5).Draw(t, "faults") {
		pages[rapid.IntRange(0, len(pages)-1).Draw(t, "at")].page = faulty.Draw(t, "fault")
	}
	return pages
}

func scoreOf(pages []sitePage) score.Score {
	site := score.AI.Site()
	for _, p := range pages {
		site.Add(p.role, p.page, p.last, score.One)
	}
	return site.Score()
}

func TestASiteWhoseHomePageFailsHasNoA(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pages := anySite(t)
		pages[0].page = pageWith(newFinding("M14.a", finding.Fail, 4))
		if got := scoreOf(pages); got.Band == "A" {
			t.Fatalf("the score is %+v", got)
		}
	})
}

func TestASiteWithAFatalFailureHasNoA(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pages := anySite(t)
		pages[rapid.IntRange(0, len(pages)-1).Draw(t, "fatal")].page = pageWith(nosnippet)
		if got := scoreOf(pages); got.Band == "A" {
			t.Fatalf("got %s", describe(got))
		}
	})
}

func TestAFatalFailureOnTheHomePageOrHalfOfTheArticlesCapsTheSite(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pages := anySite(t)
		fatal := rapid.SampledFrom([]score.Page{pageWith(nosnippet), score.Dead("M1.a", true)}).Draw(t, "fatal")
		reached := pages[:1]
		if rapid.Bool().Draw(t, "on articles") {
			articles := slices.IndexFunc(pages[1:], func(p sitePage) bool { return !p.role.IsArticle })
			reached = pages[1 : 1+(articles+1)/2]
		}
		for i := range reached {
			reached[i].page = fatal
		}
		if got := scoreOf(pages); *got.Value > score.Cap {
			t.Fatalf("got %s", describe(got))
		}
	})
}

func TestAFewDeletedPagesDoNotCapASite(t *testing.T) {
	pages := slices.Repeat([]sitePage{{role: score.Role{Weight: 1, IsArticle: true}, page: pageWith()}}, 100)
	pages[0].page = score.Dead("M1.a", false)
	if got := scoreOf(pages); *got.Value != 99 || got.Limit != nil {
		t.Errorf("got %s, limited by %+v", describe(got), got.Limit)
	}
}

func TestBreakingOrHidingPagesNeverRaisesTheSitesScore(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pages := anySite(t)
		before := scoreOf(pages)
		worse := rapid.SampledFrom([]score.Page{{}, pageWith(noindex), score.Dead("M1.a", true)})
		for i := range pages {
			p := &pages[i]
			p.last = p.page
			// The pages that score worst are those whose loss would raise a mean.
			if p.page.Value > 0 && (p.page.Value < 100 || i%50 == 7) && rapid.Bool().Draw(t, "is hit") {
				p.page = worse.Draw(t, "becomes")
			}
		}
		if after := scoreOf(pages); after.Value != nil && *after.Value > *before.Value {
			t.Fatalf("from %s to %s", describe(before), describe(after))
		}
	})
}

func TestASiteWithAFailureOnATenthOfItsArticlesHasNoA(t *testing.T) {
	article := score.Role{Weight: 1, IsArticle: true}
	for failing, want := range map[int]string{9: "A", 10: "B"} {
		pages := slices.Repeat([]sitePage{{role: article, page: pageWith()}}, 100)
		for i := range failing {
			pages[i].page = pageWith(newFinding("M14.a", finding.Fail, 4))
		}
		if got := scoreOf(pages); got.Band != want {
			t.Errorf("with %d failing articles: %s", failing, describe(got))
		}
	}
}
