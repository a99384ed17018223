package aggregate

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/base/sorted"
	"github.com/crawlsight/crawlsight/internal/model/crawlresult"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// A Collector holds the results of a few URLs in memory, in place of the store. The zero value is ready for use.
type Collector struct {
	// MatchSitemaps may be nil, if no sitemaps were read.
	MatchSitemaps func(url string) rules.SitemapMatch

	pages   map[string][]*pb.StageResult
	files   []*pb.StageResult
	targets []*pb.StageResult
}

// Add keeps results. As in the store, the first result for a URL and a stage wins.
func (c *Collector) Add(results ...*pb.StageResult) {
	if c.pages == nil {
		c.pages = map[string][]*pb.StageResult{}
	}
	for _, result := range results {
		if slices.Contains(PageStages, result.Stage) || result.Stage == pb.Stage_STAGE_HISTORY {
			c.pages[result.Url] = appendIfNew(c.pages[result.Url], result)
		} else {
			c.files = appendIfNew(c.files, result)
		}
	}
}

func appendIfNew(results []*pb.StageResult, result *pb.StageResult) []*pb.StageResult {
	if slices.ContainsFunc(results, func(r *pb.StageResult) bool { return compareResults(r, result) == 0 }) {
		return results
	}
	return append(results, result)
}

func compareResults(a, b *pb.StageResult) int {
	return cmp.Or(cmp.Compare(a.Url, b.Url), cmp.Compare(a.Stage, b.Stage))
}

// AddTarget keeps the eligibility result of a URL that a page points to, and that is not audited itself.
func (c *Collector) AddTarget(eligibility *pb.StageResult) {
	c.targets = append(c.targets, eligibility)
}

// Evidence returns what has been added so far.
func (c *Collector) Evidence(settings *pb.Settings, startedAt time.Time) Evidence {
	evidence := Evidence{Settings: settings, StartedAt: startedAt}
	for _, file := range slices.SortedFunc(slices.Values(c.files), compareResults) {
		evidence.AddFile(file)
	}
	for _, target := range c.targets {
		evidence.Links.Add(NewPage([]*pb.StageResult{target}, rules.SitemapMatch{}))
	}
	var pages []*Page
	for _, url := range slices.Sorted(maps.Keys(c.pages)) {
		var match rules.SitemapMatch
		if c.MatchSitemaps != nil {
			match = c.MatchSitemaps(url)
		}
		if page := NewPage(c.pages[url], match); page != nil {
			pages = append(pages, page)
			evidence.Links.Add(page)
			evidence.Licenses = append(evidence.Licenses, page.Licenses...)
		}
	}
	evidence.Licenses = sorted.Distinct(evidence.Licenses)
	evidence.Pages = streamOf(pages)
	isNoRedirect := func(p *Page) bool { return crawlresult.RedirectTarget(p.PageFetched) == "" }
	evidence.Redirects = streamOf(slices.DeleteFunc(slices.Clone(pages), isNoRedirect))
	return evidence
}

func streamOf(pages []*Page) func(visit func(*Page) error) error {
	return func(visit func(*Page) error) error {
		for _, page := range pages {
			if err := visit(page); err != nil {
				return err
			}
		}
		return nil
	}
}
