// Package livesite serves a news site that publishes articles while it is watched.
package livesite

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/zeebo/xxh3"
)

// Sections are in the site's menu.
var Sections = []string{"politics", "world", "sport", "business", "culture", "science"}

const (
	// listed is how many articles the news sitemap has, as Google allows.
	listed  = 1000
	teasers = 20
)

// An Article is one story. The zero value is a good one that is published now.
type Article struct {
	Published time.Time
	Noindex   bool
	// Status is 0 for 200. Failures is how many requests get it, or 0 for all.
	Status, Failures int
	// Challenged names a user agent that gets a bot challenge.
	Challenged string
	// RedirectTo and RefreshTo are paths.
	RedirectTo, RefreshTo string
	// Unlisted keeps it out of the feeds and off the home page.
	Unlisted bool

	requests int
}

// A Site has a news sitemap, which an index names, and an RSS feed. Change it only through Edit while it is served.
type Site struct {
	Articles []*Article
	// Robots holds more rules for every crawler.
	Robots string
	// Statuses holds the status of some paths. The empty path stands for all.
	Statuses map[string]int
	// RetryAfter goes with those statuses.
	RetryAfter string
	// NoFeeds leaves only the home page to show the articles.
	NoFeeds bool
	// Archive serves the paths that the site does not have, and ArchiveIndex is its sitemap. They may be unset.
	Archive      http.Handler
	ArchiveIndex string

	mu sync.Mutex
	// Requests counts all requests, and Unchanged those that got a 304.
	Requests, Unchanged atomic.Int64
}

// New returns a site with an article for each of the last hours.
func New(articles int) *Site {
	s := &Site{Statuses: map[string]int{}}
	for age := articles; age > 0; age-- {
		s.Publish(1, Article{Published: time.Now().Add(-time.Duration(age) * time.Hour)})
	}
	return s
}

// Edit changes the site between requests.
func (s *Site) Edit(edit func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	edit()
}

// Publish adds n copies of an article at once, and returns their paths.
func (s *Site) Publish(n int, a Article) (paths []string) {
	a.Published = cmp.Or(a.Published, time.Now())
	s.Edit(func() {
		for range n {
			paths, s.Articles = append(paths, Path(len(s.Articles))), append(s.Articles, new(a))
		}
	})
	return paths
}

// Repair makes every article a good one.
func (s *Site) Repair() {
	s.Edit(func() {
		for _, a := range s.Articles {
			*a = Article{Published: a.Published, Unlisted: a.Unlisted, requests: a.requests}
		}
	})
}

// RequestsFor returns how often an article has been requested.
func (s *Site) RequestsFor(number int) (requests int) {
	s.Edit(func() { requests = s.Articles[number].requests })
	return requests
}

// Path returns the path of the article with a number.
func Path(number int) string {
	return fmt.Sprintf("/%s/council-votes-on-the-harbour-plan-%d", Sections[number%len(Sections)], 100_000+number)
}

func (s *Site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.Requests.Add(1)
	var isServed bool
	s.Edit(func() { isServed = s.serve(w, r) })
	if !isServed {
		cmp.Or(s.Archive, http.NotFoundHandler()).ServeHTTP(w, r)
	}
}

func (s *Site) serve(w http.ResponseWriter, r *http.Request) bool {
	origin, path := "http://"+r.Host, r.URL.Path
	number, _ := strconv.Atoi(path[strings.LastIndexByte(path, '-')+1:])
	number -= 100_000
	switch status := cmp.Or(s.Statuses[path], s.Statuses[""]); {
	case status == http.StatusOK:
		w.Header().Set("Content-Type", "text/html")
		_, _ = io.WriteString(w, "<title>Maintenance</title><h1>We will be back soon</h1>")
	case status != 0:
		w.Header().Set("Retry-After", s.RetryAfter)
		http.Error(w, http.StatusText(status), status)
	case path == "/robots.txt":
		s.serveFile(w, r, s.robots(origin))
	case path == "/" || strings.Count(path, "/") == 2 && strings.HasSuffix(path, "/"):
		s.writeFront(w, path)
	case number >= 0 && number < len(s.Articles) && path == Path(number):
		s.Articles[number].serve(w, r, number)
	case s.NoFeeds:
		return false
	case path == "/sitemaps.xml":
		s.serveFile(w, r, `<sitemapindex xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"><sitemap><loc>`+
			origin+"/sitemaps/news.xml</loc></sitemap></sitemapindex>")
	case path == "/sitemaps/news.xml":
		s.serveFile(w, r, s.newsSitemap(origin))
	case path == "/latest.rss":
		s.serveFile(w, r, s.rss(origin))
	default:
		return false
	}
	return true
}

func (s *Site) serveFile(w http.ResponseWriter, r *http.Request, content string) {
	etag := fmt.Sprintf(`"%x"`, xxh3.HashString(content))
	if w.Header().Set("ETag", etag); r.Header.Get("If-None-Match") == etag {
		s.Unchanged.Add(1)
		w.WriteHeader(http.StatusNotModified)
		return
	}
	_, _ = io.WriteString(w, content)
}

func (s *Site) robots(origin string) string {
	file := "User-agent: *\nDisallow: /cart/\n" + s.Robots + "\n"
	if !s.NoFeeds {
		file += "Sitemap: " + origin + "/sitemaps.xml\n"
	}
	if s.ArchiveIndex != "" {
		file += "Sitemap: " + origin + s.ArchiveIndex + "\n"
	}
	return file
}

// latest writes up to n listed articles, the latest first.
func (s *Site) latest(n int, write func(path string, published time.Time) string) string {
	var all strings.Builder
	for number := len(s.Articles) - 1; number >= max(0, len(s.Articles)-n); number-- {
		if a := s.Articles[number]; !a.Unlisted {
			all.WriteString(write(Path(number), a.Published.UTC()))
		}
	}
	return all.String()
}

func (s *Site) newsSitemap(origin string) string {
	return `<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9" ` +
		`xmlns:news="http://www.google.com/schemas/sitemap-news/0.9">` +
		s.latest(listed, func(path string, published time.Time) string {
			return "<url><loc>" + origin + path + "</loc><news:news><news:publication><news:name>The Wire</news:name>" +
				"<news:language>en</news:language></news:publication><news:publication_date>" +
				published.Format(time.RFC3339) + "</news:publication_date><news:title>Council votes</news:title>" +
				"</news:news></url>\n"
		}) + "</urlset>"
}

func (s *Site) rss(origin string) string {
	return `<rss version="2.0"><channel><title>The Wire</title>` +
		s.latest(teasers, func(path string, published time.Time) string {
			return "<item><link>" + origin + path + "?utm_source=rss</link><pubDate>" +
				published.Format(time.RFC1123Z) + "</pubDate></item>\n"
		}) + "</channel></rss>"
}

func (s *Site) writeFront(w http.ResponseWriter, path string) {
	var head string
	if !s.NoFeeds {
		head = `<link rel="alternate" type="application/rss+xml" href="/latest.rss">`
	}
	title := "Latest " + strings.Trim(path, "/") + " news"
	writePage(w, path, title, head, "<h1>"+title+"</h1><ul>"+s.latest(teasers, func(path string, _ time.Time) string {
		return `<li><a href="` + path + `">The council votes on the harbour plan again</a></li>`
	})+"</ul>")
}

func (a *Article) serve(w http.ResponseWriter, r *http.Request, number int) {
	a.requests++
	switch {
	case a.RedirectTo != "":
		http.Redirect(w, r, a.RedirectTo, http.StatusFound)
		return
	case a.RefreshTo != "":
		w.Header().Set("Refresh", "0; url="+a.RefreshTo)
	case a.Status != 0 && (a.Failures == 0 || a.requests <= a.Failures):
		http.Error(w, http.StatusText(a.Status), a.Status)
		return
	case a.Challenged != "" && strings.Contains(r.UserAgent(), a.Challenged):
		w.Header().Set("Cf-Mitigated", "challenge")
		http.Error(w, "Just a moment...", http.StatusForbidden)
		return
	}
	title := fmt.Sprint("The council votes on harbour plan number ", number)
	head := fmt.Sprintf(`<script type="application/ld+json">{"@type":"NewsArticle","headline":%q,"datePublished":%q}`+
		`</script>`, title, a.Published.Format(time.RFC3339))
	if a.Noindex {
		head += `<meta name="robots" content="noindex">`
	}
	body := "<article><h1>" + title + "</h1>"
	for i := range 10 {
		body += fmt.Sprintf("<p>On day %d of the hearing on plan %d, the members heard that the old quay needs a new wall, "+
			"and that the ferry would have to use the north pier until the work is done.</p>", i+1, number)
	}
	writePage(w, Path(number), title, head, body+"</article>")
}

func writePage(w http.ResponseWriter, path, title, head, main string) {
	var menu string
	for _, section := range Sections {
		menu += fmt.Sprintf(`<a href="/%s/">%[1]s</a>`, section)
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_, _ = fmt.Fprintf(w, `<!doctype html><html lang="en"><head><title>%s | The Wire</title>`+
		`<link rel="canonical" href="%s">%s</head><body><nav>%s</nav><main>%s</main></body></html>`,
		title, path, head, menu, main)
}
