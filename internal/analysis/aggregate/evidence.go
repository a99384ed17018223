package aggregate

import (
	"errors"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/gsc"
	"github.com/crawlsight/crawlsight/internal/analysis/inventory"
	"github.com/crawlsight/crawlsight/internal/analysis/linkgraph"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// ErrEvidence marks evidence that cannot be evaluated. Reading it again does not help.
var ErrEvidence = errors.New("the results are incomplete or damaged")

// Evidence is everything that the stages found in one run. An audit reads it from the store,
// and `check` from a Collector.
type Evidence struct {
	Settings  *pb.Settings
	StartedAt time.Time
	// Pages calls visit for each admitted URL, in the same order every time.
	Pages func(visit func(*Page) error) error
	// Responses is like Pages without robots.txt's verdicts, which are slow to read. If it is nil, Pages is used.
	Responses func(visit func(*Page) error) error
	// Redirects is like Pages, for only the URLs that redirect, sorted. It may be nil if none does.
	Redirects func(visit func(*Page) error) error
	// Files holds the results for robots.txt, sitemaps and other files.
	Files []*pb.StageResult
	Links Links
	// HasSitemapURLs means that the run's sitemaps list a page of the site.
	HasSitemapURLs bool
	// SitemapURLs counts the distinct pages of the site that its sitemaps list.
	SitemapURLs uint64
	// SitemapsDated counts the listed pages that have a lastmod.
	SitemapsDated uint64
	NewestLastmod time.Time
	// SitemapsSkipped means that the budget left some sitemaps unread.
	SitemapsSkipped bool
	// Licenses holds the URLs of the licences that pages link to. Only Checks needs it.
	Licenses []string
	// History is nil unless an earlier run of the site passed one on.
	History *pb.SiteHistory
	// Survey holds the discovery checks. It is nil if they were not requested.
	Survey *pb.Survey
	// Impressions is nil if no Search Console export has been imported for the site.
	Impressions *gsc.Export
	// Unadmitted calls visit for each sitemap entry that the run did not admit. It also calls visit, with an empty
	// sitemap, for each link that the page budget left out. It is nil unless the evidence covers a whole run.
	Unadmitted func(visit func(sitemap, url string)) error

	// Unfetched counts the known URLs in the run's scope that it did not admit. LastResults has their results.
	Unfetched   []*inventory.Cell
	LastResults inventory.Results
	// EarlierRedirects maps the weburl.Hash of a page to a listed URL that has not answered in this run,
	// and whose redirects ended there when it last did.
	EarlierRedirects map[uint64]string
	EarlierArticles  []EarlierArticle
	// Graph is nil unless the evidence covers a whole run.
	Graph *linkgraph.Graph
	// SiteHasSitemap means that the inventory has listed URLs, whatever this run has read.
	SiteHasSitemap bool
}

// AddFile adds a result that is not about a page.
func (e *Evidence) AddFile(result *pb.StageResult) {
	switch result.Stage {
	case pb.Stage_STAGE_SURVEY:
		e.Survey = result.Survey
	case pb.Stage_STAGE_SITE_HISTORY:
		e.History = result.SiteHistory
	default:
		e.Files = append(e.Files, result)
	}
}

func (e Evidence) eachRedirect(visit func(*Page) error) error {
	if e.Redirects == nil {
		return nil
	}
	return e.Redirects(visit)
}

// Robots returns the run's robots.txt files.
func (e Evidence) Robots() []*pb.RobotsSnapshot { return inventory.RobotsAmong(e.Files) }

// coversSite reports whether the evidence is from a crawl of the site, and not from a list of URLs or one page.
func (e Evidence) coversSite() bool { return e.Unadmitted != nil && !e.Settings.ListOnly }

// day returns the date as of which rules that change over time are applied.
func (e Evidence) day() time.Time {
	if e.Settings.AsOf != nil {
		return e.Settings.AsOf.AsTime()
	}
	return e.StartedAt.UTC()
}
