package aggregate

import (
	"cmp"
	"maps"
	"slices"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/crawlsight/crawlsight/internal/analysis/inventory"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/contentrules"
	"github.com/crawlsight/crawlsight/internal/analysis/templates"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

const (
	// usualPercent is the share of a section's articles that makes something usual there.
	usualPercent = 90
	// maxUsualSections bounds what a run passes on.
	maxUsualSections = 500
)

// sectionsOf returns the names under which a page's section is known before the templates are learned:
// the one that the page gives, if any, and its first folder.
func sectionsOf(p *Page, u weburl.URL) []string {
	if declared := hintsOf(p).Section; declared != "" {
		return []string{u.Host + " " + declared, u.Section("")}
	}
	return []string{u.Section("")}
}

// usualFor returns what earlier runs found usual in a page's section, unless one of them read the page itself.
// Under a page budget, each night may read other articles than the last.
func usualFor(p *Page, u weburl.URL, history *pb.SiteHistory) *pb.PageHistory {
	if p.History.GetWords() > 0 || len(history.GetUsualArticles()) == 0 {
		return nil
	}
	return history.UsualArticles[sectionsOf(p, u)[0]]
}

// articleCounts counts what the articles of one section are expected to have in the next run.
type articleCounts struct {
	articles, long, placeholders int
	traits                       map[string]int
}

// usualArticles counts articles by the names from sectionsOf.
type usualArticles map[string]*articleCounts

func (ua usualArticles) add(page *classifiedPage, next *pb.PageHistory) {
	if page.Kind != templates.Article || !page.IsHTML() || page.excluded {
		return
	}
	for _, name := range sectionsOf(page.Page, page.url) {
		if ua[name] == nil {
			ua[name] = &articleCounts{traits: map[string]int{}}
		}
		counts := ua[name]
		if page.placeholder != nil {
			counts.placeholders++
			continue
		}
		counts.articles++
		if next.ProseWords >= contentrules.MinWordsBefore || page.Facts.Paywall.GetClosed() {
			counts.long++
		}
		for _, trait := range next.Traits {
			counts.traits[trait]++
		}
	}
}

func (c *articleCounts) usual() *pb.PageHistory {
	isUsual := func(articles int) bool { return 100*articles >= usualPercent*c.articles }
	usual := &pb.PageHistory{}
	if isUsual(c.long) {
		usual.ProseWords = contentrules.MinWordsBefore
	}
	for _, trait := range slices.Sorted(maps.Keys(c.traits)) {
		if isUsual(c.traits[trait]) {
			usual.Traits = append(usual.Traits, trait)
		}
	}
	return usual
}

// rotationProgress is what a run has done to cover its site.
type rotationProgress struct {
	turns       *inventory.Turns
	hasSample   bool
	firstChecks uint64
	// navigation holds the links in the home page's menus.
	navigation []string
}

func (r *rotationProgress) add(page *classifiedPage, check *PageCheck) {
	if page.isHome && page.kind == htmlPage || len(r.navigation) == 0 {
		r.navigation = page.Navigation
	}
	if page.Discovered.GetPlannedFor() == pb.PlanReason_PLAN_REASON_ROTATION {
		r.turns.Add(page.URL, page.wasReached())
	}
	if check == nil || check.Parts == 0 {
		return
	}
	r.hasSample = r.hasSample || check.Marks.Has(inventory.InTurn)
	if page.History == nil {
		r.hasSample = r.hasSample || check.Marks.Has(inventory.FirstAtRandom)
		r.firstChecks++
	}
}

// nextHistory returns what the site's next run is to know about it.
// What this run could not judge, or found broken, stays as it was.
func (s *siteContext) nextHistory(articles usualArticles, progress rotationProgress) *pb.SiteHistory {
	next := cmp.Or(proto.CloneOf(s.evidence.History), &pb.SiteHistory{})
	next.UsualArticles = map[string]*pb.PageHistory{}
	if len(progress.navigation) > 0 && !s.evidence.Settings.ListOnly {
		next.Navigation = progress.navigation
	}
	next.Rotation = cmp.Or(next.Rotation, &pb.Rotation{})
	next.Rotation.Cursors = progress.turns.Cursors()
	if progress.hasSample {
		next.Rotation.SampledAt, next.Rotation.FirstChecks = timestamppb.New(s.evidence.StartedAt), progress.firstChecks
	}
	if s.facts.AllSitemapsRead && !s.facts.Listing.HasShrunk() {
		next.SitemapPages = s.facts.Listing.Pages
		if earliest := s.facts.Listing.Earliest; !earliest.IsZero() {
			next.SitemapEarliest = timestamppb.New(earliest)
		}
	}
	if !s.evidence.Settings.ListOnly {
		next.NewsSitemaps, next.NewestArticles = s.newsSitemaps(), s.newestArticles()
	}
	largestFirst := func(a, b string) int { return cmp.Or(articles[b].articles-articles[a].articles, cmp.Compare(a, b)) }
	for _, name := range slices.SortedFunc(maps.Keys(articles), largestFirst) {
		counts := articles[name]
		isJudged := counts.articles >= TemplateMinPages && counts.placeholders < TemplateMinPages
		if isJudged && len(next.UsualArticles) < maxUsualSections {
			next.UsualArticles[name] = counts.usual()
		}
	}
	earlier := s.evidence.History.GetUsualArticles()
	for _, name := range slices.Sorted(maps.Keys(earlier)) {
		if next.UsualArticles[name] == nil && len(next.UsualArticles) < maxUsualSections {
			next.UsualArticles[name] = earlier[name]
		}
	}
	return next
}
