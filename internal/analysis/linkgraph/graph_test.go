package linkgraph_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/crawlsight/crawlsight/internal/analysis/inventory"
	"github.com/crawlsight/crawlsight/internal/analysis/linkgraph"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/model/linkblock"
	"github.com/crawlsight/crawlsight/internal/testenv"
	"github.com/crawlsight/crawlsight/internal/testenv/memlinks"
	_ "github.com/crawlsight/crawlsight/internal/testenv/seeded"
	"github.com/crawlsight/crawlsight/pkg/pagefacts"
)

// A page links to others by their numbers. Page 0 is the home page.
type page struct {
	menu, content, nofollow []int
	// redirect is the number of the target, or 0 for a page.
	redirect int
	// byScript is nil unless the page was rendered.
	byScript                     []int
	hasNoScripts                 bool
	isUnread, isArticle          bool
	seenAt, firstSeen, changedAt int64
}

func urlOf(n int) string {
	if n == 0 {
		return "https://example.com/"
	}
	return fmt.Sprint("https://example.com/", n)
}

func (p page) addTo(source *memlinks.Source, n int) {
	var blocks linkblock.Builder
	link := func(target int, rel string) linkblock.Link {
		u, _ := weburl.Parse(urlOf(target))
		return linkblock.Link{Target: u, Rel: rel}
	}
	add := func(zone pagefacts.Zone, rel string, targets []int) {
		for _, target := range targets {
			blocks.AddAnchor(zone, link(target, rel))
		}
	}
	response := linkgraph.Response{Status: 200, Flags: linkgraph.IsHTML}
	if p.isArticle {
		response.Flags |= linkgraph.IsArticle
	}
	if p.hasNoScripts {
		response.Flags |= linkgraph.HasNoScripts
	}
	if p.redirect > 0 {
		response = linkgraph.Response{Status: 301}
		blocks.Add(linkblock.Redirect, link(p.redirect, ""))
	}
	add(pagefacts.Menu, "", p.menu)
	add(pagefacts.Main, "", p.content)
	add(pagefacts.Main, "nofollow", p.nofollow)
	source.Blocks = append(source.Blocks, blocks.Blocks()...)
	source.All = append(source.All, linkgraph.Reading{
		URL: urlOf(n), Blocks: linkblock.IDs(blocks.Blocks()), SeenAt: p.seenAt, ChangedAt: p.changedAt, Response: response,
	})
	if p.byScript != nil {
		blocks = linkblock.Builder{}
		add(pagefacts.Main, "", p.byScript)
		source.Blocks = append(source.Blocks, blocks.Blocks()...)
		rendered := linkgraph.Reading{URL: urlOf(n), FoundIn: linkgraph.InScript, Blocks: linkblock.IDs(blocks.Blocks())}
		source.All = append(source.All, rendered)
	}
}

func load(t rapid.TB, pages []page) (*linkgraph.Graph, map[uint64]linkgraph.Rank) {
	source := &memlinks.Source{IsOnSite: func(weburl.URL) bool { return true }}
	for n, p := range pages {
		if !p.isUnread {
			p.addTo(source, n)
		}
	}
	graph, err := linkgraph.Load(source, linkgraph.Options{Settings: testenv.Settings(urlOf(0))})
	if err != nil {
		t.Fatal(err)
	}
	for n, p := range pages {
		graph.AddKnown(&inventory.Entry{URL: urlOf(n), Listed: true, Source: inventory.Source{FirstSeen: p.firstSeen}})
	}
	if err := graph.Finish(); err != nil {
		t.Fatal(err)
	}
	ranks := map[uint64]linkgraph.Rank{}
	for r := range graph.Ranks {
		ranks[r.Hash] = r
	}
	return graph, ranks
}

// drawSite gives many pages one menu, which then also links to those pages themselves. Its redirects do not loop.
func drawSite(t *rapid.T) []page {
	pages := make([]page, rapid.IntRange(1, 9).Draw(t, "pages"))
	targets := rapid.SliceOfN(rapid.IntRange(0, len(pages)-1), 0, 3)
	menu := targets.Draw(t, "menu")
	for n := range pages {
		if n > 0 && n < len(pages)-1 && n%2 == 1 && rapid.Bool().Draw(t, "redirects") {
			pages[n].redirect = rapid.IntRange(n+1, len(pages)-1).Draw(t, "to")
			continue
		}
		pages[n] = page{content: targets.Draw(t, "content"), nofollow: targets.Draw(t, "nofollow")}
		if rapid.Bool().Draw(t, "has the menu") {
			pages[n].menu = menu
		}
	}
	return pages
}

// reference works out the figures one link at a time.
func reference(pages []page) (inlinks, depths []int, rank []float64) {
	inlinks, depths = make([]int, len(pages)), slices.Repeat([]int{math.MaxInt32}, len(pages))
	depths[0] = 0
	passesTo := make([][]int, len(pages))
	for n, p := range pages {
		linked := map[int]bool{}
		for _, target := range slices.Concat(p.menu, p.content, p.nofollow) {
			for linked[target] = true; pages[target].redirect > 0; {
				target = pages[target].redirect
			}
			linked[target] = true
		}
		for target := range pages {
			if target != n && linked[target] {
				inlinks[target]++
			}
			if target != n && (slices.Contains(slices.Concat(p.menu, p.content), target) || p.redirect == target && target > 0) {
				passesTo[n] = append(passesTo[n], target)
			}
		}
	}
	total := float64(len(pages))
	rank = slices.Repeat([]float64{1 / total}, len(pages))
	for range 200 {
		next := slices.Repeat([]float64{0.15 / total}, len(pages))
		for n, p := range pages {
			for _, target := range slices.Concat(p.menu, p.content, p.nofollow) {
				depths[target] = min(depths[target], depths[n]+1)
			}
			if p.redirect > 0 {
				depths[p.redirect] = min(depths[p.redirect], depths[n])
			}
			for target := range pages {
				if passesTo[n] == nil {
					next[target] += 0.85 * rank[n] / total
				} else if slices.Contains(passesTo[n], target) {
					next[target] += 0.85 * rank[n] / float64(len(passesTo[n]))
				}
			}
		}
		rank = next
	}
	return inlinks, depths, rank
}

func TestTheFiguresEqualAPlainReference(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pages := drawSite(t)
		_, ranks := load(t, pages)
		inlinks, depths, rank := reference(pages)
		for n := range pages {
			got := ranks[weburl.Hash(urlOf(n))]
			if depths[n] == math.MaxInt32 {
				depths[n] = -1
			}
			isOrphan := n > 0 && inlinks[n] == 0 && pages[n].redirect == 0
			if int(got.Inlinks) != inlinks[n] || int(got.Depth) != depths[n] || got.IsOrphan != isOrphan ||
				math.Abs(float64(got.PageRank)-rank[n]) > 1e-5 {
				t.Fatalf("page %d is %+v, want %d inlinks, depth %d and rank %g", n, got, inlinks[n], depths[n], rank[n])
			}
		}
	})
}

func TestAPartialGraphGivesBoundsAndNoOrphans(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pages := drawSite(t)
		_, whole := load(t, pages)
		pages[rapid.IntRange(0, len(pages)-1).Draw(t, "unread")].isUnread = true
		graph, partial := load(t, pages)
		for hash, got := range partial {
			want := whole[hash]
			isDepthTooLow := got.Depth >= 0 && (want.Depth < 0 || got.Depth < want.Depth)
			if graph.IsComplete() || got.IsOrphan || got.Inlinks > want.Inlinks || isDepthTooLow {
				t.Fatalf("got %+v, and in the whole graph %+v", got, want)
			}
		}
	})
}

func TestWhenAPageWithoutInlinksIsAnOrphan(t *testing.T) {
	home, story := page{content: []int{1, 2}, seenAt: 2}, page{isArticle: true, seenAt: 2}
	for name, c := range map[string]struct {
		pages    []page
		gap      linkgraph.Gap
		isOrphan bool
	}{
		"lists that were read on two nights stay as they are": {
			pages: []page{home, {seenAt: 1}, {seenAt: 2}, story}, isOrphan: true,
		},
		"a link may have moved from one list to another": {
			pages: []page{home, {seenAt: 1}, {seenAt: 2, changedAt: 2}, story}, gap: linkgraph.Moving,
		},
		"or from the home page, on an earlier night": {
			pages: []page{{content: []int{1, 2}, seenAt: 3, changedAt: 2}, {seenAt: 1}, {seenAt: 3}, story},
			gap:   linkgraph.Moving,
		},
		"a list that changes was read with the others": {
			pages: []page{home, {seenAt: 2}, {seenAt: 2, changedAt: 2}, story}, isOrphan: true,
		},
		"the scripts of the rendered pages write no links": {
			pages: []page{home, {seenAt: 2, byScript: []int{}}, {seenAt: 2}, story}, isOrphan: true,
		},
		"or the same menu": {
			pages: []page{home, {seenAt: 2, byScript: []int{0}}, {seenAt: 2, byScript: []int{0}}, story}, isOrphan: true,
		},
		"they write related stories, as those of the other pages may": {
			pages: []page{home, {seenAt: 2, byScript: []int{2}}, {seenAt: 2, byScript: []int{1}}, story},
			gap:   linkgraph.Unrendered,
		},
		"unless the other pages have no scripts": {
			pages: []page{
				{content: []int{1, 2}, hasNoScripts: true}, {byScript: []int{2}}, {byScript: []int{1}}, {hasNoScripts: true},
			},
			isOrphan: true,
		},
		"a list was read before the story appeared": {
			pages: []page{home, {seenAt: 1}, {seenAt: 2}, {isArticle: true, seenAt: 2, firstSeen: 2}},
		},
	} {
		graph, ranks := load(t, c.pages)
		if gap, got := graph.Summary().Gap, ranks[weburl.Hash(urlOf(3))]; gap != c.gap || got.IsOrphan != c.isOrphan {
			t.Errorf("%s: the gap is %q, and the story %+v", name, gap, got)
		}
	}
}

func TestARedirectLoopEnds(t *testing.T) {
	graph, _ := load(t, []page{{content: []int{1}}, {redirect: 2}, {redirect: 1}})
	if home := graph.Page(urlOf(0)); home.Broken != nil || home.Redirected != nil || graph.Page(urlOf(2)).Depth != 1 {
		t.Errorf("got %+v", home)
	}
}
