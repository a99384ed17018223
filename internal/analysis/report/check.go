package report

import (
	"github.com/crawlsight/crawlsight/internal/analysis/visibility"
	"github.com/crawlsight/crawlsight/internal/model/citability"
	"github.com/crawlsight/crawlsight/internal/model/usagepolicy"
	"github.com/crawlsight/crawlsight/pkg/bots"
	"github.com/crawlsight/crawlsight/pkg/finding"
)

// A PageRender is the outcome of rendering the page.
type PageRender struct {
	// Outcome is settled, unsettled, moved, failed or no_browser.
	Outcome string `json:"outcome"`
	Reason  string `json:"reason,omitempty"`
	// Facts is nil if nothing was captured.
	Facts    *PageFacts `json:"facts"`
	NewWords uint32     `json:"new_words"`
	NewLinks uint32     `json:"new_links"`
}

// A PageProbe is what one user agent was served. Its fields match the columns of the probes view.
type PageProbe struct {
	Agent       string   `json:"agent"`
	Imitated    bool     `json:"imitated"`
	Outcome     string   `json:"outcome"`
	Reason      string   `json:"reason,omitempty"`
	Status      uint32   `json:"status"`
	RedirectTo  string   `json:"redirect_to,omitempty"`
	Wall        string   `json:"wall,omitempty"`
	Vendor      string   `json:"vendor,omitempty"`
	Evidence    string   `json:"evidence,omitempty"`
	DiffersIn   []string `json:"differs_in"`
	Title       string   `json:"title"`
	H1          string   `json:"h1"`
	Words       uint32   `json:"words"`
	Canonical   string   `json:"canonical"`
	Directives  []string `json:"directives"`
	JSONLDTypes []string `json:"json_ld_types"`
	// WallName is Wall and Vendor in words.
	WallName string `json:"-"`
}

// A PageCheck is the result for one page.
type PageCheck struct {
	// URL is where the redirects ended; Redirects lists the URLs before it.
	URL       string   `json:"url"`
	Redirects []string `json:"redirects"`
	// Status is 0 when there was no response, and Outcome then says why.
	Status  uint32    `json:"status"`
	Outcome string    `json:"outcome"`
	Facts   PageFacts `json:"facts"`
	// Answers says whether each engine can use the page.
	Answers []visibility.Answer `json:"answers"`
	// Render is nil, and Probes empty, if that check is off or the page was not served.
	Render    *PageRender       `json:"render"`
	Probes    []PageProbe       `json:"probes"`
	Usage     usagepolicy.Table `json:"usage_policy"`
	Platforms []string          `json:"platforms"`
	// Citability is nil unless the page is an article in a supported language.
	// It lacks originality, which needs the whole site.
	Citability *citability.Article `json:"citability"`
	// Readiness is nil unless the discovery checks ran. Its codes about pages are based on this page alone.
	Readiness *Readiness `json:"readiness,omitempty"`
	RobotsCheck
}

// PageFacts is what the page says about itself.
type PageFacts struct {
	ContentType          string   `json:"content_type"`
	Title                string   `json:"title"`
	H1                   string   `json:"h1"`
	Words                uint32   `json:"words"`
	Lead                 string   `json:"lead"`
	Canonical            string   `json:"canonical"`
	CanonicalOutsideHead bool     `json:"canonical_outside_head"`
	Directives           []string `json:"directives"`
	NoindexFor           []string `json:"noindex_for"`
	NosnippetFor         []string `json:"nosnippet_for"`
	NosnippetShare       float64  `json:"data_nosnippet_share"`
	JSONLD               JSONLD   `json:"json_ld"`
	Links                uint32   `json:"links"`
	Charset              string   `json:"charset"`
	Truncated            bool     `json:"truncated"`
}

// JSONLD sums up the page's structured data blocks.
type JSONLD struct {
	Types   []string `json:"types"`
	Valid   uint32   `json:"valid"`
	Blank   uint32   `json:"blank"`
	Invalid uint32   `json:"invalid"`
}

// RobotsCheck is the result for one robots.txt.
type RobotsCheck struct {
	CrawlerTable string            `json:"crawler_table"`
	Verdicts     []CrawlerVerdict  `json:"verdicts"`
	Findings     []finding.Finding `json:"findings"`
}

// A CrawlerVerdict is one crawler's access to one URL.
type CrawlerVerdict struct {
	URL     string     `json:"url"`
	Agent   string     `json:"agent"`
	Class   bots.Class `json:"class,omitempty"`
	Legacy  bool       `json:"legacy,omitempty"`
	Allowed bool       `json:"allowed"`
	Certain bool       `json:"certain"`
	Via     string     `json:"via"`
	// Line and Rule are 0 and empty when no rule matches.
	Line int    `json:"line"`
	Rule string `json:"rule"`
}
