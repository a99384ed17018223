package wellknown

import (
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/crawlsight/crawlsight/internal/base/sorted"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/gather/crawl"
	"github.com/crawlsight/crawlsight/internal/model/agentfile"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

const (
	markdownType = "text/markdown"
	// An area is a top-level folder that the home page links to at least areaLinks times, or once if it is in usualAreas.
	// The maxAreas areas with the most links are tried.
	areaLinks = 3
	maxAreas  = 5
	// fullBytes is enough of llms-full.txt to see what it is.
	fullBytes = 256 << 10
)

// noArea matches the root, a language, a year and WordPress's own folders.
var noArea = regexp.MustCompile(`(?i)^/(?:(?:[a-z]{2}(?:[-_][a-z]{2,4})?|\d+|wp-\w+)/)?$`)

var usualAreas = []string{"/docs/", "/api/", "/developers/", "/guides/", "/reference/"}

func isMarkdown(resp crawl.Response) bool {
	return slices.Contains([]string{markdownType, "text/x-markdown", "text/plain"}, resp.MediaType()) && !resp.IsPage()
}

func (s *scanner) readLLMS() {
	isLLMS := func(u weburl.URL) bool {
		return u.Host == s.root.Host && path.Base(u.Path) == "llms.txt" && u.Path != "/llms.txt"
	}
	root := s.file(pb.Role_ROLE_LLMS, "/llms.txt", agentfile.LLMS)
	linked := slices.Concat(s.home.pointersTo("describedby"), root.linksOfKind(agentfile.Plain))
	named := slices.DeleteFunc(linked, func(u weburl.URL) bool { return !isLLMS(u) })
	areas := s.areas()
	tried := slices.Concat(distinct(named, maxAreas), areas)
	for _, folder := range s.home.folders {
		tried = append(tried, folder.WithPath(folder.Path+"llms.txt"))
	}
	if root.isRead() {
		for _, folder := range usualAreas {
			tried = append(tried, s.root.WithPath(folder+"llms.txt"))
		}
	}
	for _, u := range distinct(tried, len(tried)) {
		// A missing file is recorded only where the site is known to have the area.
		if f := s.fileReader(pb.Role_ROLE_LLMS_AREA, agentfile.LLMS)(u); f.isRead() || slices.Contains(areas, u) {
			s.record(f)
		}
	}

	full := s.root.WithPath("/llms-full.txt")
	resp := s.send(crawl.Request{URL: full, Limit: fullBytes})
	if resp.Response != nil {
		resp.Truncated = false
	}
	s.record(s.readFile(pb.Role_ROLE_LLMS_FULL, full, resp, agentfile.Markdown))
}

// areas returns the URL that each area's llms.txt would have.
func (s *scanner) areas() (files []weburl.URL) {
	links := map[string]int{}
	for _, u := range s.home.links() {
		switch folder := u.Section(u.Host); {
		case u.Host != s.root.Host:
		case slices.Contains(usualAreas, strings.TrimSuffix(u.Path, "/")+"/"):
			links[strings.TrimSuffix(u.Path, "/")+"/"] += areaLinks
		case slices.Contains(usualAreas, folder):
			links[folder] += areaLinks
		case !noArea.MatchString(folder) && !u.LooksLikeArchive():
			links[folder]++
		}
	}
	folders := sorted.LargestFirst(links)
	for _, folder := range folders {
		if links[folder] >= areaLinks && len(files) < maxAreas {
			files = append(files, s.root.WithPath(folder+"llms.txt"))
		}
	}
	return files
}

func (s *scanner) readMarkdown() {
	s.firstRead(s.fileReader(pb.Role_ROLE_AGENTS_MD, agentfile.Markdown), s.paths("/agents.md", "/AGENTS.md")...)
	s.file(pb.Role_ROLE_PRICING_MD, "/pricing.md", agentfile.Markdown)
	s.file(pb.Role_ROLE_AUTH_MD, "/auth.md", agentfile.Markdown)
	s.negotiate()
	if alternates := s.home.pointersTo("alternate"); alternates != nil {
		s.firstRead(s.fileReader(pb.Role_ROLE_MARKDOWN_ALTERNATE, agentfile.Markdown), alternates...)
	}
	if !s.file(pb.Role_ROLE_MARKDOWN_INDEX, "/index.md", agentfile.Markdown).isRead() {
		return
	}
	isPage := func(u weburl.URL) bool {
		extension := path.Ext(u.Path)
		return u.Host == s.root.Host && u.Query == "" && !u.IsHome() && (extension == "" || extension == ".html")
	}
	links := s.home.links()
	if at := slices.IndexFunc(links, isPage); at >= 0 {
		page := strings.TrimSuffix(links[at].Path, "/")
		twins := s.paths(page+".md", strings.TrimSuffix(page, ".html")+".md", page+"/index.md")
		s.firstRead(s.fileReader(pb.Role_ROLE_MARKDOWN_TWIN, agentfile.Markdown), twins...)
	}
}

func (s *scanner) negotiate() {
	u := weburl.FromString(s.home.Url)
	resp := s.get(u, http.Header{"Accept": {markdownType}})
	f := s.record(describe(pb.Role_ROLE_MARKDOWN_NEGOTIATED, u, resp))
	switch {
	case f.Status == http.StatusNotAcceptable && s.home.isRead():
		f.State = absent
	case !f.isRead():
	case resp.MediaType() != markdownType:
		f.State, f.Reason = absent, servedAs(resp)
	case resp.IsPage() || len(resp.Body) == 0:
		f.State, f.Reason = absent, "it is served as Markdown, but is HTML or empty"
	default:
		f.addReading(agentfile.Markdown(resp.Body))
		varies := hasToken(resp.Header, "Vary", "Accept") || hasToken(resp.Header, "Vary", "*")
		f.add(pb.Trait_TRAIT_VARIES_BY_ACCEPT, varies)
	}
}
