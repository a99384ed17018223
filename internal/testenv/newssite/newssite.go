// Package newssite generates a small newspaper's site as it is on any night, for tests of what changes between runs.
// Each night brings new articles, edits, another home page and a deleted story.
package newssite

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/crawlsight/crawlsight/internal/testenv/testsite"
)

// Sections are the site's sections. The navigation links to their fronts, and no sitemap lists those.
var Sections = []string{"politics", "uk-news", "world", "sport", "business", "culture", "science", "travel"}

const (
	firstStories    = 160
	storiesPerNight = 8
)

// A Site is the site on one night.
type Site struct {
	Night int
	// Pages is by path.
	Pages map[string]*Page
	// Stories holds the articles, live blogs, videos and galleries, oldest first.
	Stories []*Page
	// Listed reports whether the sitemap lists a story, and InNews whether the news sitemap does.
	Listed, InNews func(*Page) bool
	// OnlyNewsSitemap leaves the other sitemap out of robots.txt.
	OnlyNewsSitemap bool
	// Lastmod, if set, gives each story's date in the sitemap.
	Lastmod func(*Page) time.Time
	// Everywhere, if set, is served with status 200 for every URL.
	Everywhere string
}

// A Page is made of parts, so that a test can break one.
type Page struct {
	Path, Section string
	// Kind is article, live, video, gallery, front, tag, author, utility or home.
	Kind      string
	Published time.Time

	Title, Canonical, JSONLD, Meta, Main string
	// Body, if set, is served in place of the parts.
	Body *string
}

// NotFound is the main content of the site's 404 page.
const NotFound = "<h1>Page not found</h1><p>The page may have moved. Try the search, or go to the home page.</p>"

var vocabulary = strings.Fields(`council ferry harbour budget minister storm island school court market river bridge
	farmers museum league election hospital railway festival coast wages housing doctors village quarry lighthouse
	plans delays opens closes rises falls wins loses warns backs rejects returns after before despite without`)

// words returns the same words for the same seed.
func words(seed, n int) string {
	random := rand.New(rand.NewPCG(uint64(seed), 1)) //nolint:gosec // it is meant to repeat
	chosen := make([]string, n)
	for i := range chosen {
		chosen[i] = vocabulary[random.IntN(len(vocabulary))]
	}
	return strings.Join(chosen, " ")
}

func paragraphs(seed, totalWords int) (html string) {
	for i := 0; i < totalWords; i += 25 {
		html += "<p>The " + words(1000*seed+i, min(25, totalWords-i)-1) + ".</p>"
	}
	return html
}

// On returns the site on a night, counted from 0. That night is now, so earlier stories have earlier dates.
func On(night int) *Site {
	s := &Site{Night: night, Pages: map[string]*Page{}, Listed: func(*Page) bool { return true }}
	s.InNews = func(p *Page) bool { return time.Since(p.Published) < 47*time.Hour }
	total := firstStories + night*storiesPerNight
	for n := range total {
		story := s.newStory(n, time.Now().Add(-time.Duration(total-n)*24*time.Hour/storiesPerNight))
		if isDeleted := n%5 == 3 && n/5 < night; !isDeleted {
			s.Stories = append(s.Stories, story)
			s.Pages[story.Path] = story
		}
	}
	newest := slices.Clone(s.Stories)
	slices.Reverse(newest)
	// The lists lag behind, and still link to the story that was deleted last.
	if night > 0 {
		newest = slices.Insert(newest, 1, s.newStory(5*(night-1)+3, time.Time{}))
	}
	s.addList("/", "home", "Harbour Press", newest[:12+night%9])
	for i, section := range Sections {
		s.addList("/"+section, "front", section, slices.DeleteFunc(slices.Clone(newest), func(p *Page) bool {
			return p.Section != section
		}))
		s.addList("/tag/"+vocabulary[i], "tag", vocabulary[i], newest[i:i+1+(i+night)%4])
		s.Pages["/tag/"+vocabulary[i]].Meta = `<meta name="robots" content="noindex">`
		s.addList("/profile/ann-"+vocabulary[i], "author", "Ann "+vocabulary[i], newest[2*i:2*i+3])
	}
	s.Pages["/login"] = &Page{
		Path: "/login", Kind: "utility", Title: "Sign in", Meta: `<meta name="robots" content="noindex">`,
		Main: `<h1>Sign in</h1><form><input name="user"><button>Go</button></form>`,
	}
	return s
}

func (s *Site) newStory(n int, published time.Time) *Page {
	headline := words(n, 6)
	date := time.Date(2026, 1, 1+2*n, 0, 0, 0, 0, time.UTC).Format("2006/Jan/02")
	p := &Page{Section: Sections[n%len(Sections)], Kind: "article", Published: published}
	p.Title = headline + " | Harbour Press"
	// An edit rewrites a story, and changes its length by up to a third.
	edits := (s.Night + n) / 10
	schema, access, text := "NewsArticle", "", paragraphs(n+1000*edits, 514-edits%3*80)
	switch n % 21 {
	case 4:
		p.Kind, schema = "live", "LiveBlogPosting"
	case 9:
		p.Kind, schema, text = "video", "VideoObject", `<video src="/clip.mp4"></video><p>Watch the report.</p>`
	case 14:
		p.Kind, text = "gallery", strings.Repeat(`<img src="/photo.jpg" alt="" width="600" height="400">`, 8)
	case 19:
		text = paragraphs(n, 24) // a brief
	case 1, 6, 11, 16:
		access = `,"isAccessibleForFree":false`
		text = paragraphs(n, 30) + "<p>Subscribe to read on.</p><button>Subscribe</button>"
	}
	folder := "/" + p.Section + "/"
	if p.Kind != "article" {
		folder += p.Kind + "/"
	}
	p.Path = folder + strings.ToLower(date) + "/" + strings.ReplaceAll(headline, " ", "-")
	p.Canonical = p.Path
	p.Meta = `<meta name="robots" content="max-image-preview:large">`
	p.JSONLD = fmt.Sprintf(`{"@type":%q,"headline":%q,"datePublished":%q%s}`,
		schema, headline, published.Format(time.RFC3339), access)
	p.Main = "<article><h1>" + headline + "</h1>" + text + "</article>"
	return p
}

func (s *Site) addList(path, kind, name string, stories []*Page) {
	main := "<h1>" + name + "</h1><ul>"
	for _, story := range stories[:min(len(stories), 25)] {
		main += fmt.Sprintf("<li><a href=%q>%s</a></li>", story.Path, strings.TrimSuffix(story.Title, " | Harbour Press"))
	}
	s.Pages[path] = &Page{Path: path, Kind: kind, Title: name + " | Harbour Press", Canonical: path, Main: main + "</ul>"}
}

// Each edits the pages of a kind. If section is not empty, it edits only those in it.
func (s *Site) Each(kind, section string, edit func(*Page)) {
	for _, p := range s.Pages {
		if (p.Kind == kind || kind == "story" && !p.Published.IsZero()) && cmp.Or(section, p.Section) == p.Section {
			edit(p)
		}
	}
}

// Age moves the dates of all stories back, as if nothing had been published for that long.
func (s *Site) Age(by time.Duration) {
	for _, p := range s.Stories {
		was := p.Published.Format(time.RFC3339)
		p.Published = p.Published.Add(-by)
		p.JSONLD = strings.Replace(p.JSONLD, was, p.Published.Format(time.RFC3339), 1)
	}
}

// ServeOn makes a test site serve this one.
func (s *Site) ServeOn(site *testsite.Site) {
	site.Handle("/", s.ServeHTTP)
	site.Handle("/*", s.ServeHTTP)
}

func (s *Site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	origin := "http://" + r.Host
	switch p := s.Pages[r.URL.Path]; {
	case s.Everywhere != "":
		testsite.WriteHTML(w, s.Everywhere)
	case r.URL.Path == "/robots.txt":
		_, _ = fmt.Fprintf(w, "User-agent: *\nAllow: /\nSitemap: %s/news.xml\n", origin)
		if !s.OnlyNewsSitemap {
			_, _ = fmt.Fprintf(w, "Sitemap: %s/all.xml\n", origin)
		}
	case r.URL.Path == "/all.xml", r.URL.Path == "/news.xml":
		s.writeSitemap(w, origin, r.URL.Path == "/news.xml")
	case p == nil:
		w.Header().Set("Content-Type", "text/html")
		w.WriteHeader(http.StatusNotFound)
		testsite.WriteHTML(w, (&Page{Title: "Not found", Main: NotFound}).html(origin))
	default:
		testsite.WriteHTML(w, p.html(origin))
	}
}

func (p *Page) html(origin string) string {
	if p.Body != nil {
		return *p.Body
	}
	head := "<title>" + p.Title + "</title>" + p.Meta
	if p.Canonical != "" {
		head += `<link rel="canonical" href="` + origin + p.Canonical + `">`
	}
	if p.JSONLD != "" {
		head += `<script type="application/ld+json">` + p.JSONLD + "</script>"
	}
	menu, footer := `<a href="/login">Sign in</a>`, ""
	for i, section := range Sections {
		menu += fmt.Sprintf(`<a href="/%s">%[1]s</a>`, section)
		footer += fmt.Sprintf(`<a href="/tag/%s">%[1]s</a><a href="/profile/ann-%[1]s">Ann</a>`, vocabulary[i])
	}
	return `<!doctype html><html lang="en"><head>` + head + "</head><body><nav>" + menu + "</nav><main>" + p.Main +
		"</main><footer>" + footer + "</footer></body></html>"
}

func (s *Site) writeSitemap(w http.ResponseWriter, origin string, isNews bool) {
	var entries strings.Builder
	for _, p := range s.Stories {
		switch {
		case isNews && s.InNews(p):
			fmt.Fprintf(&entries, "<url><loc>%s</loc><n:news><n:publication><n:name>Harbour Press</n:name>"+
				"<n:language>en</n:language></n:publication><n:publication_date>%s</n:publication_date>"+
				"<n:title>News</n:title></n:news></url>", origin+p.Path, p.Published.Format(time.RFC3339))
		case !isNews && s.Listed(p) && s.Lastmod != nil:
			lastmod := s.Lastmod(p).Format(time.DateOnly)
			fmt.Fprintf(&entries, "<url><loc>%s</loc><lastmod>%s</lastmod></url>", origin+p.Path, lastmod)
		case !isNews && s.Listed(p):
			fmt.Fprintf(&entries, "<url><loc>%s</loc></url>", origin+p.Path)
		}
	}
	w.Header().Set("Content-Type", "application/xml")
	_, _ = fmt.Fprintf(w, `<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9" `+
		`xmlns:n="http://www.google.com/schemas/sitemap-news/0.9">%s</urlset>`, entries.String())
}
