package aggregate

import (
	"github.com/crawlsight/crawlsight/internal/analysis/rules/contentrules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/pagerules"
	"github.com/crawlsight/crawlsight/internal/analysis/templates"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
)

const (
	// overviewSample is how many pages show which sections have articles, and whether those have noindex.
	overviewSample = 300
	// A site that hides wire copy may have noindex on most of its articles, but not on this share.
	allArticlesPercent = 90
)

// An overview is what must be known of all the pages before any one of them can be classified.
type overview struct {
	model *templates.Model
	// navigation holds the URLs that the home page's menus link to, and their redirects' targets.
	navigation map[string]bool
	// allArticlesHidden means that nearly all articles have noindex, which no publisher intends.
	// The sitemap is then no guide, since many generators leave out what has noindex.
	allArticlesHidden bool
	// hasStories holds the larger sections that have articles.
	hasStories map[string]bool
	peers      *peerCounts
}

// readOverview is the first pass over the pages.
func (c *pageClassifier) readOverview() error {
	learner := templates.NewLearner(c.start.Host)
	o := &overview{navigation: map[string]bool{}, hasStories: map[string]bool{}, peers: newPeerCounts(c.evidence)}
	var sample bottomK[*Page]
	read := c.evidence.Responses
	if read == nil {
		read = c.evidence.Pages
	}
	err := read(func(p *Page) error {
		u, err := parseURL(p.URL)
		if err != nil {
			return err
		}
		p.Canonical = c.evidence.Links.canonicalOf(p)
		p.Usual = usualFor(p, u, c.evidence.History)
		learner.AddMany(u, hintsOf(p), p.weight())
		o.peers.add(p, u)
		sample.offer(rankedPage(u, p), overviewSample)
		for _, link := range p.Navigation {
			o.navigation[link] = true
		}
		return nil
	})
	if err == nil && len(o.navigation) > 0 {
		err = c.followNavigation(o.navigation)
	}
	o.model = learner.Model()
	o.peers.finish()
	o.readSample(sample)
	c.overview = o
	return err
}

// followNavigation adds the targets of the menus' links that redirect.
func (c *pageClassifier) followNavigation(navigation map[string]bool) error {
	return c.evidence.eachRedirect(func(p *Page) error {
		if navigation[p.URL] {
			chain, _ := c.chainOf(p)
			for _, hop := range chain {
				navigation[hop] = true
			}
		}
		return nil
	})
}

func (o *overview) readSample(sample bottomK[*Page]) {
	var pages, articles, hidden int
	for _, entry := range sample {
		place := o.model.Place(weburl.FromString(entry.url), hintsOf(entry.page))
		if place.Kind.IsStory() && place.Section != "/" {
			o.hasStories[place.Section] = true
		}
		if !entry.page.IsHTML() {
			continue
		}
		pages += entry.page.weight()
		if place.Kind == templates.Article {
			articles += entry.page.weight()
			if has(entry.page.Candidates, pagerules.Noindex) {
				hidden += entry.page.weight()
			}
		}
	}
	// On a shop, a few hidden pages may only look like articles.
	isPublisher := articles >= TemplateMinPages && 3*articles >= pages
	o.allArticlesHidden = isPublisher && 100*hidden >= allArticlesPercent*articles
}

// isSectionFront asks for more than a short URL, which an e-paper or a subscription offer has too.
func (o *overview) isSectionFront(page *classifiedPage) bool {
	listsStories := page.Facts.GetBody().GetTeasers() >= contentrules.MinTeasers ||
		hintsOf(page.Page).Kind == templates.List
	return page.Kind == templates.Front && (listsStories || o.hasStories[page.Section])
}

// place sets what a page takes from the overview.
func (o *overview) place(page *classifiedPage) {
	page.Place = o.model.Place(page.url, hintsOf(page.Page))
	// A broken home page has no menus.
	isInMenu := o.navigation[page.URL] || len(o.navigation) == 0 && page.History.GetInNavigation()
	page.inNavigation = isInMenu && page.Kind != templates.Utility
	isFront := page.inNavigation && o.isSectionFront(page)
	isHiddenArticle := o.allArticlesHidden && page.Kind.IsStory() && has(page.Candidates, pagerules.Noindex)
	page.wanted = page.wanted || isFront || isHiddenArticle && page.Canonical.URL == ""
}
