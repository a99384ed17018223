package aggregate_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/crawlsight/crawlsight/internal/analysis/aggregate"
	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/builtin"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/model/runconfig"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// A section is the pages of one folder. The first few are affected by a noindex.
type section struct {
	name            string
	pages, affected int
	unlisted        bool
}

func listed(name string, pages, affected int) section   { return section{name, pages, affected, false} }
func unlisted(name string, pages, affected int) section { return section{name, pages, affected, true} }

func urlOf(path string) weburl.URL {
	return weburl.URL{Scheme: "https", Host: "example.com", Path: path}
}

func served(facts *pb.PageFacts) *pb.PageFetched {
	return &pb.PageFetched{
		Discovered: &pb.UrlDiscovered{},
		Outcome:    pb.Outcome_OUTCOME_FETCHED,
		Status:     200,
		BodyBytes:  1000,
		Facts:      facts,
	}
}

func evaluate(t *testing.T, expect []*pb.Expectation, sections ...section) *report.Report {
	settings := runconfig.Defaults()
	settings.StartUrl = "https://example.com/"
	settings.Expect = expect
	pages := func(visit func(*aggregate.Page) error) error {
		for _, s := range sections {
			for i := range s.pages {
				fetched := served(&pb.PageFacts{Words: 400})
				if i < s.affected {
					fetched.XRobotsTag = []string{"noindex"}
				}
				u := urlOf(fmt.Sprintf("/%s/the-ferry-is-late-again-%d", s.name, 100000+i))
				if s.name == "docs" {
					u = urlOf(fmt.Sprintf("/docs/setup/step%d", i))
				}
				results := []*pb.StageResult{builtin.Rules().Eligibility(u, fetched)}
				if err := visit(aggregate.NewPage(results, rules.SitemapMatch{InSitemap: !s.unlisted})); err != nil {
					return err
				}
			}
		}
		return nil
	}
	evidence := aggregate.Evidence{Settings: settings, HasSitemapURLs: true, SitemapURLs: 1, Pages: pages}
	r, err := aggregate.Site(t.Context(), builtin.Rules(), evidence, func(aggregate.PageResult) error { return nil })
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// groups describes the groups whose ids have a prefix, by status, severity, scope and number of pages.
func groups(r *report.Report, prefix string) string {
	var described []string
	for _, g := range r.Groups {
		if strings.HasPrefix(g.ID, prefix) {
			described = append(described, fmt.Sprintf("%s %d %s %d", g.Status, g.Severity, g.Scope, g.Pages))
			if g.Sections != nil {
				described[len(described)-1] += fmt.Sprint(" ", g.Sections)
			}
		}
	}
	return strings.Join(described, ", ")
}

func TestScope(t *testing.T) {
	check := func(name, want string, sections ...section) {
		t.Helper()
		if got := groups(evaluate(t, nil, sections...), "M2."); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
	healthy := listed("docs", 5, 0)
	check("90% over two templates", "fail 5 site 9", listed("news", 9, 8), listed("docs", 1, 1))
	check("just under 90%", "fail 5 template 7, fail 4 page 1", listed("news", 8, 7), listed("docs", 1, 1))
	check("every page, but only one template", "fail 5 template 20", listed("news", 20, 20))
	check("80% of a template", "fail 5 template 8", listed("news", 10, 8), healthy)
	check("just under 80%", "fail 4 page 7", listed("news", 9, 7), healthy)
	check("all of a template of four", "fail 4 page 4", listed("news", 4, 4), healthy)
	check("a group for each template", "fail 5 template 6, fail 5 template 5",
		listed("news", 6, 6), listed("product", 5, 5), healthy)
	check("live blogs go with the articles", "fail 5 template 8", listed("news", 6, 6), listed("live", 2, 2), healthy)
	check("a section", "fail 5 template 6 [/sport/]", listed("sport", 6, 6), listed("politics", 60, 0))
	check("two sections", "fail 5 template 12 [/arts/ /sport/]",
		listed("sport", 6, 6), listed("arts", 6, 6), listed("politics", 60, 0))
	check("a section that holds most articles", "fail 5 template 60 [/politics/]",
		listed("sport", 6, 0), listed("politics", 60, 60))
	check("small sections, and a folder that is none", "fail 5 template 9 [/arts/ /sport/ /world/]",
		listed("sport", 3, 3), listed("arts", 3, 3), listed("world", 3, 3), listed("elections", 6, 0))
	check("a folder with pages of several templates", "fail 5 template 6 [/sport/]",
		listed("sport", 3, 3), listed("sport/tag", 3, 3), listed("politics", 60, 0))
	check("all sections", "fail 5 template 65", listed("sport", 6, 5), listed("politics", 60, 60))
	check("nearly all articles have left the sitemap with it", "fail 5 template 20", unlisted("news", 20, 20), healthy)
	check("wire copy", "manual_review 0 template 20 [/wire/]", unlisted("wire", 20, 20), listed("politics", 10, 0))
	check("excluded pages are not in the share", "fail 4 page 1, manual_review 0 template 90, not_applicable 0 page 4",
		listed("news", 1, 1), listed("docs", 3, 0), unlisted("tag", 90, 90), unlisted("cart", 4, 4))
}

func TestAnExpectedNoindexIsMarkedAndLeftOutOfBothScores(t *testing.T) {
	sections := []section{listed("opinion", 5, 5), listed("news", 15, 0)}
	if got := evaluate(t, nil, sections...); *got.Scores.AI.Value >= 90 {
		t.Errorf("without the expect entry, the score is %v", *got.Scores.AI.Value)
	}

	got := evaluate(t, []*pb.Expectation{{Rule: "M2.index.noindex", Url: "/opinion/", Reason: "paywall"}}, sections...)
	if *got.Scores.AI.Value != 100 || len(got.Scores.Search.Caps) > 0 {
		t.Errorf("the score is %v, with the caps %v", *got.Scores.AI.Value, got.Scores.Search.Caps)
	}
	var marked []string
	for _, g := range got.Groups {
		if g.Example.Intended == "paywall" {
			marked = append(marked, g.ID)
		}
	}
	slices.Sort(marked)
	want := []string{"M14.ai_eligibility.not_indexable", "M17.sitemap.listed_noindex", "M2.index.noindex"}
	if !slices.Equal(marked, want) {
		t.Errorf("marked %q, want %q", marked, want)
	}
}
