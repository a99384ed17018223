package gsc

import (
	"time"

	"github.com/crawlsight/crawlsight/internal/base/weburl"
)

// An Inspection is what Google's URL Inspection says of a URL, as of its last crawl. The states have Google's names.
type Inspection struct {
	URL         string    `json:"url"          ch:"url"`
	InspectedAt time.Time `json:"inspected_at" ch:"inspected_at"`
	Property    string    `json:"property"     ch:"property"`
	Verdict     string    `json:"verdict"      ch:"verdict" doc:"PASS if the URL is in the index"`
	Coverage    string    `json:"coverage"     ch:"coverage"`
	RobotsTxt   string    `json:"robots_txt"   ch:"robots_txt"`
	PageFetch   string    `json:"page_fetch"   ch:"page_fetch"`
	Indexing    string    `json:"indexing"     ch:"indexing"`
	// Canonical is the URL that Google has chosen.
	Canonical string     `json:"canonical"  ch:"canonical"`
	CrawledAt *time.Time `json:"crawled_at" ch:"crawled_at"`
}

var fetchFailures = map[string]string{
	"SOFT_404":         "takes it for a soft 404",
	"NOT_FOUND":        "got 404",
	"ACCESS_DENIED":    "got 401",
	"ACCESS_FORBIDDEN": "got 403",
	"BLOCKED_4XX":      "got a 4xx",
	"SERVER_ERROR":     "got a server error",
	"REDIRECT_ERROR":   "could not follow its redirects",
	"INVALID_URL":      "takes the URL to be invalid",
}

// obstacle says what kept Google from indexing the URL's content, or returns "". The words follow "Google".
func (i Inspection) obstacle() string {
	canonical, err := weburl.Parse(i.Canonical)
	switch {
	case i.RobotsTxt == "DISALLOWED" || i.PageFetch == "BLOCKED_ROBOTS_TXT":
		return "found it disallowed by robots.txt"
	case fetchFailures[i.PageFetch] != "":
		return fetchFailures[i.PageFetch]
	case i.Indexing == "BLOCKED_BY_META_TAG" || i.Indexing == "BLOCKED_BY_HTTP_HEADER":
		return "found a noindex"
	case i.Coverage == "Page with redirect": // the API speaks English unless it is asked not to
		return "was redirected"
	case err == nil && canonical.String() != i.URL && i.Verdict != "PASS":
		return "has chosen another URL as its canonical"
	}
	return ""
}

// An Agreement says how Google's verdict compares with ours.
type Agreement string

// The agreements.
const (
	Agrees    Agreement = "agrees"
	Disagrees Agreement = "disagrees"
	// NotIndexed means that neither side sees an obstacle, and Google has not indexed the URL all the same.
	NotIndexed Agreement = "not_indexed"
	// Uncompared means that one side has no verdict.
	Uncompared Agreement = "uncompared"
)

// A Comparison is an Inspection beside our own answer for Google Search.
type Comparison struct {
	Inspection
	Agreement Agreement `json:"agreement" enum:"agrees,disagrees,not_indexed,uncompared"`
	// Says is Google's side in a sentence. It never holds a site's text.
	Says string `json:"says"`
}

// A Sampled is a Comparison with our own side: the answer for Google Search, and the reason unless that is yes.
type Sampled struct {
	Comparison
	Answer string `json:"answer"`
	Reason string `json:"reason,omitempty"`
}

// Compare takes our answer for Google Search, and the step that fails if that is "no".
func Compare(i Inspection, answer, failedStep string) Comparison {
	c := Comparison{Inspection: i, Agreement: Agrees, Says: "Google has not indexed it."}
	obstacle := i.obstacle()
	isIndexed := i.Verdict == "PASS" && obstacle == ""
	hasVerdict := i.Verdict == "PASS" || i.Verdict == "NEUTRAL" || i.Verdict == "FAIL"
	switch {
	case obstacle != "":
		c.Says = "Google " + obstacle + "."
	case isIndexed:
		c.Says = "Google has indexed it."
	case !hasVerdict:
		c.Says = "Google gave no verdict."
	}
	// A page that may not be quoted is still indexed.
	isIndexable := answer != "no" || failedStep == "quote"
	switch {
	case answer == "unknown" || !hasVerdict && obstacle == "":
		c.Agreement = Uncompared
	case isIndexable && obstacle != "", !isIndexable && isIndexed:
		c.Agreement = Disagrees
	case isIndexable && !isIndexed:
		c.Agreement = NotIndexed
	}
	return c
}
