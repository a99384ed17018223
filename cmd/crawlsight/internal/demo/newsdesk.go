package demo

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
)

const (
	latestFolder    = "/latest/"
	newsSitemapPath = latestFolder + "news-sitemap.xml"
	// An article's number is its time in these units, so that no demo repeats another's URLs.
	articleEvery = 5 * time.Second
	// Two articles in a row of every faultEvery are published with a noindex, which is removed after faultLasts.
	faultEvery = 60
	faultLasts = 45 * time.Second
)

var headlines = []string{
	"Fog delays the morning ferry", "Crane lifts the old buoy", "Seals return to the sandbank",
	"Spring tide floods the car park", "Trawler lands a record catch", "Quay reopens after repairs", "Gale warning lifted",
}

// A newsDesk publishes articles by the clock.
type newsDesk struct {
	// first is the number of the latest article when publishing began, or 0.
	first atomic.Int64
}

func latestNumber() int64 { return time.Now().UnixNano() / int64(articleEvery) }

func publishedAt(number int64) time.Time { return time.Unix(0, number*int64(articleEvery)).UTC() }

func (d *newsDesk) article(number int64) page {
	title := headlines[number%int64(len(headlines))]
	slug := strings.ReplaceAll(strings.ToLower(title), " ", "-")
	p := page{Path: fmt.Sprint(latestFolder, slug, "-", number), Title: title}
	place := (number - d.first.Load()) % faultEvery
	if (place == 2 || place == 3) && time.Since(publishedAt(number)) < faultLasts {
		p.Robots = "noindex"
	}
	return p
}

func (d *newsDesk) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	number, err := strconv.ParseInt(r.URL.Path[strings.LastIndexByte(r.URL.Path, '-')+1:], 10, 64)
	switch {
	case r.URL.Path == newsSitemapPath:
		d.serveSitemap(w, r)
	case err == nil && number <= latestNumber() && d.article(number).Path == r.URL.Path:
		d.article(number).ServeHTTP(w, r)
	default:
		http.NotFound(w, r)
	}
}

func (d *newsDesk) serveSitemap(w http.ResponseWriter, r *http.Request) {
	const listed = 20
	w.Header().Set("Content-Type", "application/xml")
	fmt.Fprintln(w, `<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">`)
	for number := max(d.first.Load(), latestNumber()-listed); number <= latestNumber(); number++ {
		fmt.Fprintf(w, "<url><loc>%s%s</loc><lastmod>%s</lastmod></url>\n",
			origin(r), d.article(number).Path, publishedAt(number).Format(time.RFC3339))
	}
	fmt.Fprintln(w, "</urlset>")
}
