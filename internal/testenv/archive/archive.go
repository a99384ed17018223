// Package archive serves a newspaper with any number of articles over ten years, for tests of nights that take turns.
// Nothing is stored: an article is made from its number, and so is its sitemap entry.
package archive

import (
	"bufio"
	"compress/gzip"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Sections are the site's sections. The navigation links to their fronts.
var Sections = []string{"politics", "world", "sport", "business", "culture", "science", "travel", "opinion"}

// The articles are spread evenly over these years.
const (
	FirstYear = 2016
	years     = 10
)

// A Site is the newspaper. Change it only through Edit while it is served.
type Site struct {
	// Articles is how many there were at first, and Added how many have been published since.
	Articles, Added int
	// PerSitemap is the number of entries in a file.
	PerSitemap int
	// Robots holds the rules of robots.txt.
	Robots string
	// Noindex, Unlisted and Status may be nil. Status returns 0 for an article that is served.
	Noindex, Unlisted func(Article) bool
	Status            func(Article) int
	// Versions holds how often each sitemap has changed, by its number. A change gives its entries a later lastmod.
	Versions map[int]int
	// NoValidators leaves out the sitemaps' ETags.
	NoValidators bool

	mu sync.RWMutex
	// requests counts the pages' requests by path, and the sitemaps' by path and status.
	requests sync.Map
}

// An Article is one story.
type Article struct {
	Number    int
	Section   string
	Published time.Time
	Headline  string
}

// Path returns a path such as /world/2019/05/04/ferry-sinks-in-storm-1234.
func (a Article) Path() string {
	slug := strings.ReplaceAll(a.Headline, " ", "-")
	return "/" + a.Section + a.Published.Format("/2006/01/02/") + slug + "-" + strconv.Itoa(a.Number)
}

// vocabulary has 4,096 made-up words, so that URLs compress about as well as real ones.
var vocabulary = func() (words []string) {
	random := rand.New(rand.NewPCG(1, 1)) //nolint:gosec // it is meant to repeat
	for range 4096 {
		var word []byte
		for range 2 + random.IntN(2) {
			word = append(word, "bcdfghlmnprstvw"[random.IntN(15)], "aeiou"[random.IntN(5)])
		}
		words = append(words, string(word))
	}
	return words
}()

func words(seed, n int) string {
	random := rand.NewPCG(uint64(seed), 2)
	chosen := make([]string, n)
	for i := range chosen {
		chosen[i] = vocabulary[random.Uint64()%uint64(len(vocabulary))]
	}
	return strings.Join(chosen, " ")
}

// Article returns the article with a number.
func (s *Site) Article(n int) Article {
	first := time.Date(FirstYear, 1, 1, 0, 0, 0, 0, time.UTC)
	step := first.AddDate(years, 0, 0).Sub(first) / time.Duration(s.Articles)
	published := first.Add(time.Duration(n) * step).Truncate(time.Second)
	return Article{n, Sections[n%len(Sections)], published, words(n, 6)}
}

// Count returns how many articles meet a condition.
func (s *Site) Count(condition func(Article) bool) (count int) {
	for n := range s.Articles + s.Added {
		if condition(s.Article(n)) {
			count++
		}
	}
	return count
}

// Edit changes the site between requests.
func (s *Site) Edit(edit func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	edit()
}

// Requests returns how often a page was requested. For a sitemap, the path is followed by a space and the status.
func (s *Site) Requests(path string) int {
	count, _ := s.requests.Load(path)
	n, _ := count.(int)
	return n
}

func (s *Site) count(key string) { s.requests.Store(key, s.Requests(key)+1) }

func (s *Site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	origin, path := "http://"+r.Host, r.URL.Path
	total := s.Articles + s.Added
	var file int
	switch _, err := fmt.Sscanf(path, "/sitemap-%d.xml.gz", &file); {
	case path == "/robots.txt":
		_, _ = fmt.Fprintf(w, "User-agent: *\nDisallow: /cart/\n%s\nSitemap: %s/index.xml\n", s.Robots, origin)
	case path == "/index.xml":
		s.writeIndex(w, origin)
	case err == nil && file*s.PerSitemap < total:
		s.serveSitemap(w, r, origin, file)
	default:
		s.count(path)
		s.servePage(w, origin, path)
	}
}

func (s *Site) writeIndex(w io.Writer, origin string) {
	_, _ = io.WriteString(w, `<sitemapindex xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">`)
	for file := 0; file*s.PerSitemap < s.Articles+s.Added; file++ {
		_, _ = fmt.Fprintf(w, "<sitemap><loc>%s/sitemap-%d.xml.gz</loc></sitemap>", origin, file)
	}
	_, _ = io.WriteString(w, "</sitemapindex>")
}

func (s *Site) serveSitemap(w http.ResponseWriter, r *http.Request, origin string, file int) {
	from, to := file*s.PerSitemap, min((file+1)*s.PerSitemap, s.Articles+s.Added)
	if etag := fmt.Sprintf(`"%d-%d"`, to, s.Versions[file]); !s.NoValidators {
		w.Header().Set("ETag", etag)
		if r.Header.Get("If-None-Match") == etag {
			s.count(r.URL.Path + " 304")
			w.WriteHeader(http.StatusNotModified)
			return
		}
	}
	s.count(r.URL.Path + " 200")
	w.Header().Set("Content-Type", "application/gzip")
	packed, _ := gzip.NewWriterLevel(w, gzip.BestSpeed) // the level is valid
	out := bufio.NewWriter(packed)
	_, _ = out.WriteString(`<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">`)
	for n := from; n < to; n++ {
		if a := s.Article(n); s.Unlisted == nil || !s.Unlisted(a) {
			modified := a.Published.Add(time.Duration(s.Versions[file]) * time.Hour).Format(time.RFC3339)
			_, _ = out.WriteString("<url><loc>" + origin + a.Path() + "</loc><lastmod>" + modified + "</lastmod></url>\n")
		}
	}
	_, _ = out.WriteString("</urlset>")
	_ = out.Flush() // fails only if the client has gone
	_ = packed.Close()
}

func (s *Site) servePage(w http.ResponseWriter, origin, path string) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	total := s.Articles + s.Added
	number, err := strconv.Atoi(path[strings.LastIndexByte(path, '-')+1:])
	if err == nil && number < total && s.Article(number).Path() == path {
		s.writeArticle(w, origin, s.Article(number))
		return
	}
	name := strings.Trim(path, "/")
	var teasers string
	for n, listed := total-1, 0; n >= max(0, total-200) && listed < 12; n-- {
		if a := s.Article(n); name == "" || name == a.Section {
			teasers += fmt.Sprintf("<li><a href=%q>%s</a></li>", a.Path(), a.Headline)
			listed++
		}
	}
	if teasers == "" {
		w.WriteHeader(http.StatusNotFound)
		writePage(w, "Not found", "", "<h1>Page not found</h1>")
		return
	}
	title := "Latest " + name + " news"
	writePage(w, title, canonical(origin+path), "<h1>"+title+"</h1><ul>"+teasers+"</ul>")
}

func canonical(url string) string { return `<link rel="canonical" href="` + url + `">` }

func (s *Site) writeArticle(w http.ResponseWriter, origin string, a Article) {
	if s.Status != nil && s.Status(a) != 0 {
		w.WriteHeader(s.Status(a))
		writePage(w, "Error", "", "<h1>Error</h1>")
		return
	}
	head := canonical(origin+a.Path()) + `<meta name="robots" content="max-image-preview:large">` + fmt.Sprintf(
		`<script type="application/ld+json">{"@type":"NewsArticle","headline":%q,"datePublished":%q}</script>`,
		a.Headline, a.Published.Format(time.RFC3339))
	if s.Noindex != nil && s.Noindex(a) {
		head += `<meta name="robots" content="noindex">`
	}
	body := "<article><h1>" + a.Headline + "</h1>"
	for i := range 8 {
		body += "<p>The " + words(1<<40+8*a.Number+i, 30) + ".</p>"
	}
	earlier := s.Article(max(0, a.Number-len(Sections)))
	body += fmt.Sprintf("</article><aside><a href=%q>%s</a></aside>", earlier.Path(), earlier.Headline)
	writePage(w, a.Headline, head, body)
}

func writePage(w io.Writer, title, head, main string) {
	var menu string
	for _, section := range Sections {
		menu += fmt.Sprintf(`<a href="/%s/">%[1]s</a>`, section)
	}
	_, _ = fmt.Fprintf(w, `<!doctype html><html lang="en"><head><title>%s | The Archive</title>%s</head>`+
		`<body><nav>%s</nav><main>%s</main></body></html>`, title, head, menu, main)
}
