package rules

import (
	"slices"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/templates"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/model/intent"
	"github.com/crawlsight/crawlsight/internal/model/robotspolicy"
	"github.com/crawlsight/crawlsight/internal/model/usagepolicy"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// A StoredPage is everything that the stages found for one admitted URL.
type StoredPage struct {
	// PageFetched is the response with all its facts, as the rules that run during the crawl saw it.
	*pb.PageFetched
	Candidates []*pb.Candidate
	Access     []*pb.Access
	// NoindexFor and NosnippetFor are for the response as it was served, before rendering.
	NoindexFor, NosnippetFor []string
	SitemapMatch
	Canonical Canonical
	// PrivateProbes holds what simulated user-fetch agents were served, for a private URL.
	PrivateProbes []*pb.Probe
	// History is nil unless an earlier run of the site had the page.
	History *pb.PageHistory
	// Usual is what the articles of its section had in earlier runs. It is nil if one of them read the page itself.
	Usual *pb.PageHistory
}

// A SitemapMatch says whether a sitemap lists a URL.
type SitemapMatch struct {
	InSitemap bool
	// ListedAlike means that a sitemap lists the same URL with percent-escapes, which may be written differently.
	ListedAlike bool
}

// IsHTML reports whether the page was served as HTML, and so has facts.
func (p *StoredPage) IsHTML() bool { return p.Facts != nil }

// IsArticle reports whether the page's structured data says that it is an article.
func (p *StoredPage) IsArticle() bool { return p.Facts.GetArticle() != nil }

// Signals returns the page's headers and tags that say how it may be used.
func (p *StoredPage) Signals() []usagepolicy.Signal { return usagepolicy.SignalsOf(p.PageFetched) }

// FoundInSitemap returns the sitemap in which the crawl first found the URL, or "" if it found the URL elsewhere.
func (p *StoredPage) FoundInSitemap() string {
	if p.Discovered.GetSource() != pb.Source_SOURCE_SITEMAP {
		return ""
	}
	return p.Discovered.Referrer
}

// A Canonical is the other URL that a page names as canonical, and the response for that URL.
type Canonical struct {
	URL string
	// Status is 0 if the response is not known.
	Status uint32
	// RedirectTo is set if the canonical URL redirects.
	RedirectTo string
	// Alike means that the canonical page has the same title, H1 or text as the page that names it.
	Alike bool
}

// A Run is what rules need to know about the audit as a whole.
type Run struct {
	Settings  *pb.Settings
	Start     weburl.URL
	StartedAt time.Time
	// AllSitemapsRead means that the site has sitemaps, and that all their entries are known.
	AllSitemapsRead bool
}

// A CrawledPage is a URL once the crawl is over.
type CrawledPage struct {
	*StoredPage
	*Run
	URL weburl.URL
	// Excluded means that the page is kept out of search on purpose. Counted and Read are then false.
	Excluded bool
	// Counted means that the URL counts toward scope and scores, whatever its response was.
	Counted bool
	// Read means that the page is counted and was served, so that rules about its content apply.
	Read bool
	// Wanted means that the URL is intended for indexing, as the start URL or one in a sitemap is.
	Wanted bool
	Kind   templates.Kind
	// Peers is what the site's other responses show about this one.
	Peers Peers
	// Links is nil if the site's link graph is not known, as for a single page.
	Links *Links
	// Impressions is from the latest Search Console export.
	Impressions uint64
	Segments    []string
	// Chain lists the URL and each redirect target after it. It is nil if there is no redirect, or no end.
	Chain []string
	Usage *usagepolicy.Reading
	// Declared is the policy's declaration that covers the URL, if any.
	Declared *pb.Declaration
	// InLLMS is the URL of the llms.txt that links to the page. It is set only for a private URL.
	InLLMS string
	// Unmatched lists the declarations that match no URL of the run. It is set only for the start URL.
	Unmatched []*pb.Declaration
	// Untried counts the private URLs that exceeded the page budget. It is set only for the start URL.
	Untried URLSample
}

// AfterCrawl applies the rules that need the whole run to one page.
func (reg *Registry) AfterCrawl(page *CrawledPage) []*pb.Candidate {
	isPrivate := page.Declared.GetIntent() == intent.Private
	var candidates []*pb.Candidate
	for _, r := range reg.all {
		if page.Excluded && !r.EvenIfExcluded || isPrivate && r.Needs != Declaration && !r.EvenIfPrivate {
			continue
		}
		if r.AfterCrawlEach != nil {
			for _, c := range r.AfterCrawlEach(page) {
				candidates = append(candidates, r.Stamp(c, pb.Basis_BASIS_REQUEST))
			}
		} else if r.AfterCrawl != nil {
			if c := r.AfterCrawl(page); c != nil {
				candidates = append(candidates, r.Stamp(c, pb.Basis_BASIS_REQUEST))
			}
		}
	}
	return candidates
}

// IsServed reports whether the response was the page itself.
func (p *CrawledPage) IsServed() bool { return Served(p.Outcome, p.Status) }

// Find returns the page's candidate for the first of the rules that has one, or nil.
func (p *CrawledPage) Find(rules ...*Rule) *pb.Candidate {
	for _, r := range rules {
		if at := slices.IndexFunc(p.Candidates, func(c *pb.Candidate) bool { return c.Rule == r.ID }); at >= 0 {
			return p.Candidates[at]
		}
	}
	return nil
}

// loginRedirect returns the first URL in the page's redirect chain that looks like a login.
func (p *CrawledPage) loginRedirect() (weburl.URL, bool) {
	for _, hop := range p.Chain[min(1, len(p.Chain)):] {
		if u, err := weburl.Parse(hop); err == nil && u.LooksLikeLogin() && !p.URL.LooksLikeLogin() {
			return u, true
		}
	}
	return weburl.URL{}, false
}

// A Site is the start URL's origin once the crawl is over. Its findings are listed with its robots.txt.
type Site struct {
	*Run
	Policy    *robotspolicy.Policy
	Platforms []string
	// ReplyLink is a link with replytocom, if any page has such a link.
	ReplyLink string
	// Sitemap is the URL of a sitemap that was read and that no index lists.
	Sitemap string
	Usage   usagepolicy.Table
	Listing Listing
}

// Site applies the rules about the site as a whole.
func (reg *Registry) Site(site *Site) []*pb.Candidate {
	return run(reg, site, pb.Basis_BASIS_UNSPECIFIED, func(r *Rule) hook[*Site] { return r.OnSite })
}

// URLSample counts URLs, and keeps the first few to quote.
type URLSample struct {
	Count int
	First []string
}

// Add counts a URL.
func (s *URLSample) Add(address string) {
	s.Count++
	if s.Count <= MaxQuoted {
		s.First = append(s.First, address)
	}
}
