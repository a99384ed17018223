package aggregate

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/sitemaprules"
	"github.com/crawlsight/crawlsight/internal/analysis/templates"
	"github.com/crawlsight/crawlsight/internal/base/sorted"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/model/crawlresult"
	"github.com/crawlsight/crawlsight/internal/model/intent"
	"github.com/crawlsight/crawlsight/internal/model/robotspolicy"
	"github.com/crawlsight/crawlsight/internal/model/urlscope"
	"github.com/crawlsight/crawlsight/internal/model/usagepolicy"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// A siteContext holds the site-wide facts that pages and files are checked against after the crawl.
// Counting the pages completes it.
type siteContext struct {
	registry *rules.Registry
	evidence Evidence
	facts    rules.Site
	previews *rules.Previews
	// missingPages, robots and usage are by origin.
	missingPages map[string]*pb.SiteFile
	robots       map[string]*robotspolicy.Policy
	usage        map[string]*usagepolicy.Site
	usageTally   usagepolicy.Tally
	// sawHome means that the home page or the start URL was read, and so checked for platforms.
	sawHome bool

	// readSitemaps and readLLMS mean that no such file, which might list a private URL, went unread.
	readSitemaps, readLLMS bool
	// inLLMS maps each private URL that an llms.txt links to, to that llms.txt.
	inLLMS map[string]string
	// admittedFromLLMS holds the keys of inLLMS that the run admitted.
	admittedFromLLMS map[string]bool
	// unadmittedPrivate holds, for each file, the private URLs that it lists and the run did not admit.
	unadmittedPrivate map[string]*rules.URLSample
	// privateOverBudget holds the private URLs that pages link to and the page budget left out.
	privateOverBudget rules.URLSample

	// matched holds the policy's declarations that cover a URL of the run. finishCounting puts the rest in unmatched.
	matched   map[*pb.Declaration]bool
	unmatched []*pb.Declaration
	dated     datedArticles
}

func newSiteContext(registry *rules.Registry, evidence Evidence, start weburl.URL) (*siteContext, error) {
	s := &siteContext{
		registry:          registry,
		evidence:          evidence,
		previews:          registry.NewPreviews(),
		missingPages:      map[string]*pb.SiteFile{},
		robots:            map[string]*robotspolicy.Policy{},
		usage:             map[string]*usagepolicy.Site{},
		readSitemaps:      readAllSitemaps(evidence),
		readLLMS:          true,
		inLLMS:            map[string]string{},
		admittedFromLLMS:  map[string]bool{},
		unadmittedPrivate: map[string]*rules.URLSample{},
		matched:           map[*pb.Declaration]bool{},
	}
	var siteFiles []*pb.SiteFile
	for _, file := range evidence.Files {
		u, err := validateSubject(registry, file.Url, file.Candidates)
		if err != nil {
			return nil, err
		}
		if file.File.GetFacts() != nil {
			s.missingPages[u.Origin()] = file.File
		}
		if file.File != nil {
			siteFiles = append(siteFiles, file.File)
		}
		if file.File.GetCheck() == pb.Check_CHECK_LLMS {
			s.readLLMS = s.readLLMS && file.File.State != pb.FileState_FILE_STATE_UNKNOWN
			for link := range strings.FieldsSeq(string(file.File.Body)) {
				s.inLLMS[link] = file.Url
			}
		}
	}
	for _, file := range evidence.Files {
		if file.Robots != nil {
			policy := robotspolicy.NewPolicy(file.Robots, robotspolicy.Crawlers(evidence.Settings))
			s.robots[file.Robots.Origin] = policy
			s.usage[file.Robots.Origin] = usagepolicy.NewSite(policy, siteFiles, evidence.day())
		}
	}
	s.facts = rules.Site{
		Run: &rules.Run{
			Settings:        evidence.Settings,
			Start:           start,
			StartedAt:       evidence.StartedAt,
			AllSitemapsRead: evidence.SitemapURLs > 0 && s.readSitemaps,
		},
		Policy:  s.robots[start.Origin()],
		Sitemap: UsualSitemap(evidence.Files, start),
		Listing: newListing(evidence),
	}
	return s, nil
}

func readAllSitemaps(evidence Evidence) bool {
	if evidence.Settings.ListOnly || evidence.SitemapsSkipped {
		return false
	}
	return !slices.ContainsFunc(evidence.Files, func(file *pb.StageResult) bool {
		return has(file.Candidates, sitemaprules.HidingEntries...)
	})
}

// UsualSitemap returns the URL of the sitemap that was read at one of the usual paths, or "".
func UsualSitemap(files []*pb.StageResult, site weburl.URL) string {
	for _, path := range crawlresult.UsualSitemapPaths {
		url := site.WithPath(path).String()
		if slices.ContainsFunc(files, func(f *pb.StageResult) bool { return f.Url == url && isReadSitemap(f) }) {
			return url
		}
	}
	return ""
}

func isReadSitemap(file *pb.StageResult) bool {
	// A usual path without a sitemap has no candidates.
	exists := file.Stage == pb.Stage_STAGE_SITEMAP_FILE && len(file.Candidates) > 0
	return exists && !has(file.Candidates, sitemaprules.SitemapUnreachable)
}

// applyAfterCrawlRules adds to a page the candidates of the rules that need the whole run.
func (s *siteContext) applyAfterCrawlRules(page *classifiedPage, chain []string, peers *peerCounts) {
	page.crawled = &rules.CrawledPage{
		StoredPage: &page.StoredPage,
		Run:        s.facts.Run,
		URL:        page.url,
		Kind:       page.Kind,
		Excluded:   page.excluded,
		Wanted:     page.wanted,
		Chain:      chain,
		Links:      page.links,
		Segments:   page.segments,
		Declared:   page.declared,
		InLLMS:     s.inLLMS[page.URL],
	}
	if export := s.evidence.Impressions; export != nil {
		page.crawled.Impressions = export.Pages[page.URL]
	}
	if page.IsHTML() {
		page.crawled.Peers = peers.of(page.Page, page.url, s.missingPages[page.url.Origin()])
	}
	// A login or a search page that nothing lists may well be empty, or the same under many URLs.
	if page.kind == htmlPage && !page.excluded && (page.wanted || page.Kind != templates.Utility) {
		if placeholder := s.registry.Placeholder(page.crawled); placeholder != nil {
			page.replaceWith(s.registry, placeholder)
		}
	}

	counted := page.judgedOn(pb.Basis_BASIS_URL)
	needsUsage := (counted || page.declared != nil) && !page.isPrivate()
	if usage := s.usage[page.url.Origin()]; usage != nil && needsUsage {
		page.usage = usage.Read(usagepolicy.Page{
			URL:     page.url,
			Access:  page.Access,
			Signals: page.Signals(),
			Served:  rules.Served(page.Outcome, page.Status),
		})
	}
	page.crawled.Counted = counted
	page.crawled.Read = page.judgedOn(pb.Basis_BASIS_CONTENT)
	page.crawled.Usage = page.usage
	if page.url == s.facts.Start {
		page.crawled.Unmatched = s.unmatched
		page.crawled.Untried = s.privateOverBudget
	}
	page.applicable = append(page.applicable, s.registry.AfterCrawl(page.crawled)...)
}

func (s *siteContext) isStart(page *classifiedPage) bool {
	return page.isHome || page.url == s.facts.Start
}

// count is called for each page, before any is graded.
func (s *siteContext) count(page *classifiedPage) {
	if page.usage != nil && page.judgedOn(pb.Basis_BASIS_URL) {
		s.usageTally.Add(page.usage)
	}
	if s.isStart(page) && page.IsHTML() {
		s.sawHome = true
		s.facts.Platforms = sorted.Distinct(slices.Concat(s.facts.Platforms, page.Platforms))
	}
	if page.url.Origin() == s.facts.Start.Origin() {
		s.facts.ReplyLink = cmp.Or(s.facts.ReplyLink, page.ReplyLink)
	}
	s.addToListing(page)
	s.matched[page.declared] = true
	if s.inLLMS[page.URL] != "" {
		s.admittedFromLLMS[page.URL] = true
	}
}

// finishCounting is called once every page has been counted.
func (s *siteContext) finishCounting() error {
	for _, article := range s.evidence.EarlierArticles {
		s.addDated(article.DatedURL, article.IsListed)
	}
	var unread []string
	for _, file := range s.evidence.Files {
		check := file.File.GetCheck()
		isPolicy := check == pb.Check_CHECK_TDMREP || check == pb.Check_CHECK_LICENSE
		if isPolicy && file.File.State == pb.FileState_FILE_STATE_UNKNOWN {
			unread = append(unread, file.Url)
		}
	}
	s.facts.Usage = s.usageTally.Table(s.evidence.day(), unread)
	if !s.evidence.coversSite() {
		return nil
	}
	settings := s.evidence.Settings
	for _, cell := range s.evidence.Unfetched {
		s.matched[intent.Policy(settings.Policy).Of(weburl.FromString(cell.URLs[0]))] = true
	}
	for _, d := range settings.Policy {
		if !s.matched[d] {
			s.unmatched = append(s.unmatched, d)
		}
	}
	for _, link := range slices.Sorted(maps.Keys(s.inLLMS)) {
		if !s.admittedFromLLMS[link] {
			s.addUnadmittedPrivate(s.inLLMS[link], link)
		}
	}
	if !intent.Policy(settings.Policy).HasPrivate() {
		return nil
	}
	scope := urlscope.New(settings)
	return s.evidence.Unadmitted(func(sitemap, url string) {
		switch u, err := weburl.Parse(url); {
		case err != nil || !scope.IsPrivate(u):
		case sitemap == "":
			s.privateOverBudget.Add(url)
		default:
			s.addUnadmittedPrivate(sitemap, url)
		}
	})
}

func (s *siteContext) addUnadmittedPrivate(file, url string) {
	if s.unadmittedPrivate[file] == nil {
		s.unadmittedPrivate[file] = &rules.URLSample{}
	}
	s.unadmittedPrivate[file].Add(url)
}

func (s *siteContext) addPreviews(results []rules.Result, input rules.FixInput) {
	input.Site = &s.facts
	input.Policy = s.robots[input.URL.Origin()]
	s.previews.AddTo(results, input)
}
