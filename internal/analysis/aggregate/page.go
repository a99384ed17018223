package aggregate

import (
	"slices"

	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/pkg/pagefacts"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// PageStages lists the stages that give a result for a page, in the order in which their candidates are combined.
// When two stages give a candidate of the same rule, the earlier one is reported.
var PageStages = []pb.Stage{
	pb.Stage_STAGE_ELIGIBILITY,
	pb.Stage_STAGE_GUARD,
	pb.Stage_STAGE_PROBE,
	pb.Stage_STAGE_RENDER,
	pb.Stage_STAGE_ROBOTS,
}

// A Page is one admitted URL with the results of every page stage.
type Page struct {
	URL string
	// Pattern is the shape of the URL.
	Pattern string
	rules.StoredPage
	// Listed means that the page is the start URL, or is in the operator's list or a sitemap.
	Listed bool
	// Assets holds the page's assets that robots.txt may block.
	Assets []string
	// Render, Rendered and Probes are unset unless the page was sampled.
	Render   pb.RenderOutcome
	Rendered *pb.PageFacts
	Probes   []*pb.Probe
	// StandsFor counts the similar pages that are left out. It is 0 unless only candidates for the samples are read.
	StandsFor int

	// links is set by the first classification that has a graph.
	links *rules.Links
	// newWords counts the words of content that only rendering shows.
	newWords uint32
	// rendersEmpty means that a render loaded all that the page asked for, and found no text.
	rendersEmpty bool

	// mayNeedScripts means that the HTML has scripts and almost no text.
	mayNeedScripts bool
}

// NewPage combines the results for one URL, at most one for each stage, in any order.
// It returns nil if the eligibility result, which holds the response, is not among them.
func NewPage(results []*pb.StageResult, match rules.SitemapMatch) *Page {
	var page *Page
	for _, stage := range PageStages {
		i := slices.IndexFunc(results, func(r *pb.StageResult) bool { return r.Stage == stage })
		switch {
		case i < 0:
		case stage == pb.Stage_STAGE_ELIGIBILITY:
			page = fetchedPage(results[i], match)
		case page != nil:
			page.add(results[i])
		}
	}
	isHistory := func(r *pb.StageResult) bool { return r.Stage == pb.Stage_STAGE_HISTORY }
	if i := slices.IndexFunc(results, isHistory); i >= 0 && page != nil {
		page.History = results[i].History
	}
	return page
}

func fetchedPage(eligibility *pb.StageResult, match rules.SitemapMatch) *Page {
	fetched := eligibility.Page
	page := &Page{
		URL:            eligibility.Url,
		Pattern:        eligibility.Template,
		mayNeedScripts: fetched.Facts != nil && pagefacts.MayNeedScripts(fetched.Facts),
		StoredPage: rules.StoredPage{
			PageFetched:  fetched,
			Candidates:   slices.Clip(eligibility.Candidates),
			NoindexFor:   eligibility.NoindexFor,
			NosnippetFor: eligibility.NosnippetFor,
			SitemapMatch: match,
		},
	}
	// The plan takes a URL from its sitemap's last good copy, if the file cannot be read now.
	page.Listed = match.InSitemap || page.isNamedByOperator() || fetched.Discovered.GetSource() == pb.Source_SOURCE_SITEMAP
	return page
}

func (p *Page) isNamedByOperator() bool {
	source := p.Discovered.GetSource()
	return source == pb.Source_SOURCE_START || source == pb.Source_SOURCE_LIST
}

// weight is how many pages this one stands for.
func (p *Page) weight() int { return 1 + p.StandsFor }

func (p *Page) add(result *pb.StageResult) {
	p.Candidates = append(p.Candidates, result.Candidates...)
	p.Assets = append(p.Assets, AssetsOf(result)...)
	switch result.Stage {
	case pb.Stage_STAGE_GUARD:
		p.PrivateProbes = result.Probes
	case pb.Stage_STAGE_PROBE:
		p.Probes = result.Probes
	case pb.Stage_STAGE_RENDER:
		p.Render = result.Render.GetOutcome()
		p.Rendered = result.Render.GetRendered()
		isWhole := p.Render == pb.RenderOutcome_RENDER_OUTCOME_SETTLED && result.Render.GetMissing() == ""
		p.rendersEmpty = isWhole && p.Rendered.GetWords() == 0
		p.newWords = result.Render.GetNewWords()
	case pb.Stage_STAGE_ROBOTS:
		p.Access = result.Access
	default:
	}
}

// AssetsOf returns the assets that a render loaded, followed by any others that the result found to be blocked.
func AssetsOf(result *pb.StageResult) []string {
	assets := slices.Clip(result.Render.GetRendered().GetAssets())
	for _, asset := range result.BlockedAssets {
		if !slices.Contains(assets, asset) {
			assets = append(assets, asset)
		}
	}
	return assets
}

// revealedBy returns the rendered page on which the URL was first found, if only scripts link to it there.
func (p *Page) revealedBy() string {
	if p.Discovered.GetSource() != pb.Source_SOURCE_SCRIPT {
		return ""
	}
	return p.Discovered.Referrer
}
