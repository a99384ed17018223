package crawlresult

import (
	"time"

	"github.com/crawlsight/crawlsight/pkg/robotstxt"
	"github.com/crawlsight/crawlsight/pkg/sitemap"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// UsualSitemapPaths are tried when robots.txt leads to no sitemap.
var UsualSitemapPaths = []string{
	"/sitemap.xml", "/sitemap_index.xml", "/sitemap-index.xml", "/wp-sitemap.xml", "/sitemap.xml.gz", "/sitemap.txt",
}

// A SitemapVisit is the result of fetching one sitemap file.
type SitemapVisit struct {
	Found *pb.SitemapDiscovered
	// UnreadReason says why Crawlsight could not read the file, although a search engine might.
	UnreadReason string
	// Disallowed means that the reason is robots.txt.
	Disallowed bool
	// FinalURL is where any redirects have led.
	FinalURL string
	// Googlebot is robots.txt's verdict on the file. Google does not read a disallowed sitemap.
	Googlebot robotstxt.Verdict
	// Status is the final response's status, after redirects.
	Status int
	sitemap.Summary
	SitemapStats
	// Generated is the file's Last-Modified, if it has one.
	Generated time.Time
	// ETag and LastModified are those headers, for a later conditional request.
	ETag, LastModified string
	// Unchanged means that a conditional request was answered with 304, so nothing else is known.
	Unchanged bool
	// Hosted means that the file itself is on the audited site.
	Hosted bool
	// TooDeep marks an index whose children lie past the limit on depth.
	TooDeep bool
}

// Served reports whether the file's body was read.
func (v *SitemapVisit) Served() bool { return v.UnreadReason == "" && v.Status/100 == 2 }
