package aggregate_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/crawlsight/crawlsight/internal/analysis/aggregate"
	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/builtin"
	"github.com/crawlsight/crawlsight/internal/model/robotspolicy"
	"github.com/crawlsight/crawlsight/internal/model/runconfig"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// A sampledSite stands in for the services: it renders the pages that Pick returns.
type sampledSite struct {
	t        *testing.T
	settings *pb.Settings
	paths    []string
	// facts gives a page's facts before and after rendering.
	facts      func(path string) (raw, dom *pb.PageFacts)
	rendered   map[string]bool
	revealedBy map[string]string
}

var (
	fullPage = &pb.PageFacts{H1: "Ferries", Words: 400, Scripts: 1}
	shell    = &pb.PageFacts{Scripts: 1}
)

func newSampledSite(t *testing.T, templates map[string]int, isShell func(path string) bool) *sampledSite {
	s := &sampledSite{t: t, settings: runconfig.Defaults(), paths: []string{"/"}, rendered: map[string]bool{}}
	s.settings.StartUrl = "https://example.com/"
	for _, name := range slices.Sorted(maps.Keys(templates)) {
		for i := range templates[name] {
			s.paths = append(s.paths, fmt.Sprintf("/%s/%d", name, 100000+i))
		}
	}
	s.facts = func(path string) (raw, dom *pb.PageFacts) {
		if isShell(path) {
			return shell, fullPage
		}
		return fullPage, fullPage
	}
	return s
}

func under(prefix string) func(string) bool {
	return func(path string) bool { return strings.HasPrefix(path, prefix) }
}

func (s *sampledSite) evidence() aggregate.Evidence {
	policy := robotspolicy.NewPolicy(&pb.RobotsSnapshot{State: pb.RobotsState_ROBOTS_STATE_MISSING}, nil)
	pages := func(visit func(*aggregate.Page) error) error {
		for _, path := range s.paths {
			u := urlOf(path)
			raw, dom := s.facts(path)
			fetched := served(raw)
			if finder := s.revealedBy[path]; finder != "" {
				fetched.Discovered = &pb.UrlDiscovered{Source: pb.Source_SOURCE_SCRIPT, Referrer: finder}
			}
			results := []*pb.StageResult{builtin.Rules().Eligibility(u, fetched)}
			if s.rendered[u.String()] {
				render := &pb.PageRendered{
					Outcome:      pb.RenderOutcome_RENDER_OUTCOME_SETTLED,
					Raw:          fetched,
					Rendered:     dom,
					NewWords:     dom.Words - raw.Words,
					ContentWords: dom.Words,
					ContentH1:    dom.H1,
				}
				results = append(results, builtin.Rules().Render(u, render, policy))
			}
			page := aggregate.NewPage(results, rules.SitemapMatch{InSitemap: !strings.HasPrefix(path, "/tag/")})
			if err := visit(page); err != nil {
				return err
			}
		}
		return nil
	}
	return aggregate.Evidence{Settings: s.settings, HasSitemapURLs: true, SitemapURLs: 1, Pages: pages}
}

func (s *sampledSite) pick(purpose aggregate.Purpose) (urls []string) {
	if err := aggregate.Pick(builtin.Rules(), s.evidence(), purpose, func(url string) error {
		urls = append(urls, url)
		return nil
	}); err != nil {
		s.t.Fatal(err)
	}
	return urls
}

// audit renders until nothing is picked, and returns the report and each page's search score.
func (s *sampledSite) audit() (*report.Report, map[string]float64) {
	for picked := s.pick(aggregate.ForRendering); len(picked) > 0; picked = s.pick(aggregate.ForRendering) {
		for _, url := range picked {
			s.rendered[url] = true
		}
	}
	scores := map[string]float64{}
	result, err := aggregate.Site(s.t.Context(), builtin.Rules(), s.evidence(), func(v aggregate.PageResult) error {
		if v.Search != nil {
			scores[v.Address] = *v.Search
		}
		return nil
	})
	if err != nil {
		s.t.Fatal(err)
	}
	return result, scores
}

func TestTenThousandPagesInFiveTemplatesNeedUnder100Renders(t *testing.T) {
	t.Parallel()
	size := 2000
	if testing.Short() {
		size = 60
	}
	templates := map[string]int{"news": size, "live": size, "video": size, "guide": size, "author": size - 1}
	for prefix, want := range map[string]int{"nothing": 26, "/live/": 71, "/": 51} {
		s := newSampledSite(t, templates, under(prefix))
		r, _ := s.audit()
		if len(s.rendered) != want || r.Rendering.Sample != (report.Sample{Checked: want, Of: 5 * size}) {
			t.Errorf("with app shells under %s: %d renders, reported as %+v, want %d",
				prefix, len(s.rendered), r.Rendering, want)
		}
	}
}

func TestTheSampleIgnoresTheOrderOfPagesAndTakesTemplatesInTurn(t *testing.T) {
	t.Parallel()
	s := newSampledSite(t, map[string]int{"news": 300, "live": 200, "video": 100}, under("nothing"))
	picked := s.pick(aggregate.ForProbing)
	slices.Reverse(s.paths)
	var folders []string
	for _, url := range picked {
		folders = append(folders, strings.Split(url, "/")[3])
	}
	want := append([]string{""}, slices.Repeat([]string{"news", "live", "video"}, 5)...)
	if !slices.Equal(folders, want) || !slices.Equal(picked, s.pick(aggregate.ForProbing)) {
		t.Errorf("picked %q, and in reverse %q", picked, s.pick(aggregate.ForProbing))
	}
}

func TestASmallBudgetCoversEveryPageTypeAndFindsTheSectionAtFault(t *testing.T) {
	t.Parallel()
	folders := map[string]int{"live": 6, "video": 6, "tag": 30, "author": 20}
	for i, name := range strings.Fields("politics sport world business culture science travel health food money") {
		folders[name] = 100 - 5*i
	}
	s := newSampledSite(t, folders, nil)
	s.settings.Limits.RenderSample = 30
	s.facts = func(path string) (raw, dom *pb.PageFacts) {
		if strings.HasPrefix(path, "/money/") { // not an app shell, which would be picked for being one
			return &pb.PageFacts{H1: "Ferries", Words: 60, Scripts: 1}, fullPage
		}
		return fullPage, fullPage
	}
	r, _ := s.audit()
	for url := range s.rendered {
		delete(folders, strings.Split(url, "/")[3])
	}
	if len(folders) > 0 || len(s.rendered) != 30 {
		t.Errorf("%d renders missed %v", len(s.rendered), folders)
	}
	if got, want := groups(r, "M4.render.csr"), "fail 5 template 5 [/money/]"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestScopeOfASampledFinding(t *testing.T) {
	t.Parallel()
	type sizes = map[string]int
	check := func(name, want string, templates sizes, isShell func(string) bool) {
		t.Helper()
		r, _ := newSampledSite(t, templates, isShell).audit()
		if got := groups(r, "M4.render.csr"); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
	check("one template", "fail 5 template 50", sizes{"news": 100, "live": 100}, under("/live/"))
	check("a template of four", "fail 5 page 4", sizes{"news": 100, "live": 4}, under("/live/"))
	check("templates that hold 90% of the pages", "fail 5 site 50",
		sizes{"tag": 60, "team": 30, "news": 9}, under("/t"))
	check("most samples, but not most pages", "fail 5 template 6, fail 5 template 5 [/lists/]",
		sizes{"live": 6, "lists": 5, "news": 100}, under("/li"))
	check("scattered app shells count only for themselves", "fail 5 page 10",
		sizes{"news": 1000}, func(path string) bool { return strings.HasSuffix(path, "77") })
}

func TestAnUnrenderedPageTakesOnlyWhatItsSampleAgreesOn(t *testing.T) {
	t.Parallel()
	s := newSampledSite(t, map[string]int{"live": 100, "mixed": 100, "news": 100}, under("/live/"))
	picked := s.pick(aggregate.ForProbing) // probing ranks pages as rendering does
	odd := picked[slices.IndexFunc(picked, func(url string) bool { return strings.Contains(url, "/mixed/") })]
	plain := s.facts
	s.facts = func(path string) (raw, dom *pb.PageFacts) {
		if "https://example.com"+path == odd {
			return fullPage, &pb.PageFacts{H1: "Ferries", Words: 600}
		}
		return plain(path)
	}
	_, scores := s.audit()
	got := map[string][]float64{}
	for url, value := range scores {
		if section := strings.Split(url, "/")[3]; !s.rendered[url] && !slices.Contains(got[section], value) {
			got[section] = append(got[section], value)
		}
	}
	// Nothing else is measured here, so a page that inherits nothing has no score.
	if want := map[string][]float64{"live": {0}, "news": {100}}; !maps.EqualFunc(got, want, slices.Equal) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestPagesThatRenderingExcludesDrawNoMoreIntoTheSample(t *testing.T) {
	t.Parallel()
	s := newSampledSite(t, map[string]int{"tag": 200}, nil)
	s.facts = func(string) (raw, dom *pb.PageFacts) {
		noindex := []*pb.MetaTag{{Name: "robots", Content: "noindex"}}
		return fullPage, &pb.PageFacts{H1: "Ferries", Words: 400, RobotsMeta: noindex}
	}
	if r, _ := s.audit(); len(s.rendered) != 6 || r.Coverage.Excluded != 5 {
		t.Errorf("%d renders, and %d pages excluded", len(s.rendered), r.Coverage.Excluded)
	}
}

func TestOnlyAPageThatNoSitemapListsEarnsMoreRenders(t *testing.T) {
	t.Parallel()
	for section, want := range map[string]int{"news": 51, "tag": 51 + 2*3} {
		s := newSampledSite(t, map[string]int{"live": 100, section: 5}, under("/live/"))
		s.revealedBy = map[string]string{
			"/" + section + "/100001": "https://example.com/live/100001",
			"/" + section + "/100002": "https://example.com/live/100002",
		}
		if s.audit(); len(s.rendered) != want+5 {
			t.Errorf("with new pages under /%s: %d renders, want %d", section, len(s.rendered), want+5)
		}
	}
}

func TestMakingASampledPageWorseRaisesNoScore(t *testing.T) {
	t.Parallel()
	teaser := &pb.PageFacts{H1: "Ferries", Words: 60}
	half := &pb.PageFacts{H1: "Ferries", Words: 200}
	worsening := []*pb.PageFacts{fullPage, half, teaser}
	for _, others := range worsening {
		before := 100.0
		for _, changed := range worsening {
			s := newSampledSite(t, map[string]int{"news": 20}, under("nothing"))
			odd := strings.TrimPrefix(s.pick(aggregate.ForProbing)[1], "https://example.com")
			s.facts = func(path string) (raw, dom *pb.PageFacts) {
				if path == odd {
					return changed, fullPage
				}
				return others, fullPage
			}
			r, _ := s.audit()
			if after := *r.Scores.AI.Value; after > before {
				t.Errorf("among pages of %d words, a page of %d raises the score from %v to %v",
					others.Words, changed.Words, before, after)
			}
			before = *r.Scores.AI.Value
		}
	}
}
