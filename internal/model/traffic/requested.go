package traffic

import (
	"time"

	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/pkg/bots"
)

// Requested is one URL that is in the logs, in the run, or in both.
type Requested struct {
	URL weburl.URL
	// Page is the zero value unless the run admitted the URL.
	Page
	Private, Trap bool
	// NotCrawled means that a crawl of the whole site did not find the URL.
	NotCrawled bool
	// Hits leaves out spoofed requests, except those with a bad signature.
	Hits []Hits
}

// A Page is what a run found at a URL.
type Page struct {
	Audited, Wanted, Excluded bool
	// IsNew means that it may have appeared in the last days of the logs, or after them.
	IsNew bool
	// Status is the status that Crawlsight got.
	Status    int
	Template  string
	Section   string
	Published time.Time
	// Causes identifies the issues that the page has findings for.
	Causes []string
}

// IsLive reports whether the page is one that the site wants crawlers to have.
func (r *Requested) IsLive() bool { return r.Wanted && !r.Excluded && !r.Private && r.Status/100 == 2 }

// Hits groups one crawler's requests for a URL that have the same outcome under the same robots.txt.
type Hits struct {
	Bot          bots.Bot
	Product      string
	Verification Verification
	BadSignature bool
	Status       int
	// IsHead marks HEAD requests.
	IsHead bool
	// Lately counts the requests in the period's last 24 hours.
	Count, Lately uint64
	Span
	// Disallowed is the robots.txt rule that disallowed the requests. It is set only for verified requests.
	Disallowed RobotsVerdict
}

// Fetched reports whether the requests got the page, and may have been the crawler's own.
func (h *Hits) Fetched() bool {
	return ClassOf(h.Status) == Served && !h.IsHead && h.Verification != Spoofed
}

// A ProbeIssue is an issue that was found with a simulated user agent.
type ProbeIssue struct {
	Cause string `ch:"cause"`
	Bot   string `ch:"bot"`
	// Statuses holds the statuses that the simulated user agent got.
	Statuses []uint16 `ch:"statuses"`
	// Since is the start of the first run that met the block. It is zero unless a recent run before that was served.
	Since time.Time
}
