package cigate_test

import (
	"slices"
	"testing"

	"github.com/crawlsight/crawlsight/cmd/crawlsight/internal/cigate"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/builtin"
	"github.com/crawlsight/crawlsight/internal/testenv"
	"github.com/crawlsight/crawlsight/internal/testenv/memaudit"
	"github.com/crawlsight/crawlsight/internal/testenv/testsite"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

const listedStories = "-- /robots.txt\nSitemap: ~/s.txt\n-- /s.txt\n~/news/{1..40}\n"

func audit(t *testing.T, site string, expect []*pb.Expectation) memaudit.Result {
	settings := testenv.Settings(testsite.New(t, "127.0.0.1", site).URL + "/")
	settings.Limits.Pages = 100
	settings.Expect = expect
	return memaudit.Run(t, memaudit.Options{Rules: builtin.Rules(), Settings: settings})
}

func TestWhatCountsAsUnread(t *testing.T) {
	const blockedPages = "-- /robots.txt\nUser-agent: PerplexityBot\nDisallow: /\n-- /a/{1..5} 403"
	for name, tt := range map[string]struct {
		site   string
		expect []*pb.Expectation
		fails  bool
	}{
		"linked pages that return 502": {
			site:  "-- /a/{1..5} 502",
			fails: true,
		},
		"blocked pages beside a known fault": {
			site:  blockedPages,
			fails: true,
		},
		"blocked pages beside an expectation": {
			site:   blockedPages,
			expect: []*pb.Expectation{{Rule: "M14.*", Reason: "Policy"}},
			fails:  true,
		},
		"redirects to a subscription page": {
			site:  listedStories + "-- /news/{1..40} 302 | Location: /subscribe?article={1..40}\n-- /",
			fails: true,
		},
		"redirects to another site": {
			site:  listedStories + "-- /news/{1..40} 302 | Location: https://other.example/{1..40}\n-- /",
			fails: true,
		},
		"refreshes to a consent page": {
			site:  listedStories + "-- /news/{1..40} | Refresh: 0;url=/consent?article={1..40}\n-- /",
			fails: true,
		},
		"one page in ten": {
			site: "-- /a/{1..8}\n-- /b 403",
		},
		"expected blocks": {
			site:   "-- /members/{1..5} 403",
			expect: []*pb.Expectation{{Rule: "M1.fetch.refused", Url: "/members/", Reason: "Paid"}},
		},
		"broken links and disallowed carts": {
			site: `-- /robots.txt
User-agent: *
Disallow: /cart/
-- /cart/{1..5}
-- /gone/{1..5} 404`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := audit(t, tt.site, tt.expect).Report
			var limit cigate.MaxUnread
			if reasons := limit.Scores(r.Scores); (len(reasons) > 0) != tt.fails {
				t.Errorf("%g%% went unread, and the reasons are %q", r.Scores.Unread(), reasons)
			}
			if !tt.fails {
				minScore := set(t, &cigate.MinScore{}, "search=80")
				checkReason(t, slices.Concat(limit.Sitemaps(r), minScore.Scores(r.Scores)), "")
			}
		})
	}
}

func TestConsentPagesAreNotCountedAsPagesThatWereRead(t *testing.T) {
	const redirects = "-- /news/{1..40} 302 | Location: /privacy-gate/{1..40}\n-- /privacy-gate/*\n-- /"
	result := audit(t, listedStories+redirects, nil)
	urls := 0
	for _, stageResult := range result.Emitted.Results {
		if stageResult.Stage == pb.Stage_STAGE_ELIGIBILITY {
			urls++
		}
	}
	if unread := result.Report.Scores.Unread(); unread != 97.6 || urls != 41 {
		t.Errorf("%g%% of %d URLs went unread", unread, urls)
	}
}
