// Package alert reports regressions. It sends one message for each, once, to a signed webhook, to Slack
// or by e-mail.
package alert

import (
	"encoding/json"
	"fmt"
	"net/url"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/crawlsight/crawlsight/internal/store"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/watch"
	"github.com/crawlsight/crawlsight/internal/app/diff"
)

// A Kind is what went wrong.
type Kind string

// The kinds of alert.
const (
	RunFailed             Kind = "run_failed"
	RobotsDown            Kind = "robots_down"
	PrivateExposed        Kind = "private_exposed"
	EligibilityLost       Kind = "eligibility_lost"
	CitationBotBlocked    Kind = "citation_bot_blocked"
	CitationBotChallenged Kind = "citation_bot_walled"
	CrawlerRefused        Kind = "crawler_refused"
	CrawlerStopped        Kind = "crawler_stopped"
	SitemapEmptied        Kind = "sitemap_emptied"
	SitemapShrunk         Kind = "sitemap_shrunk"
	SitemapStale          Kind = "sitemap_stale"
	ContentChanged        Kind = "content_changed"
	RobotsChanged         Kind = "robots_changed"
	ScoreDrop             Kind = "score_drop"
	// Summary is no alert, but is delivered like one.
	Summary Kind = "summary"
)

// Kinds lists every kind, the most severe first.
var Kinds = []Kind{
	RobotsDown,
	RunFailed,
	PrivateExposed,
	EligibilityLost,
	CrawlerRefused,
	CrawlerStopped,
	CitationBotBlocked,
	CitationBotChallenged,
	SitemapEmptied,
	SitemapShrunk,
	SitemapStale,
	ContentChanged,
	RobotsChanged,
	ScoreDrop,
}

// An Alert is one regression, with its consequences. It is the body of a webhook.
type Alert struct {
	// ID is the same on every attempt to deliver it, and for every receiver.
	ID string `json:"id"`
	// Kind is the most severe of Kinds.
	Kind  Kind   `json:"kind"`
	Kinds []Kind `json:"kinds"`
	// Site is the name from the sites file.
	Site string `json:"site"`
	// Title never contains text from the site. Details may.
	Title   string   `json:"title"`
	Details []string `json:"details"`
	// An alert has a Run or, if it is from the site's watcher, an Incident. A summary has neither.
	Run      report.Run    `json:"run,omitzero"`
	Incident *watch.Notice `json:"incident,omitempty"`
	// Logs is set if the alert is from the access logs. Run is then the run that they were compared with.
	Logs *LogChange `json:"logs,omitempty"`
	// EarlierRun is the id of the run that Run was compared with. Scores holds both runs' scores.
	EarlierRun string        `json:"earlier_run,omitempty"`
	Scores     diff.Scores   `json:"scores,omitzero"`
	Changes    []diff.Change `json:"changes"`
	// Link leads to the dashboard, if its address is known.
	Link     string    `json:"link,omitempty"`
	RaisedAt time.Time `json:"raised_at"`
}

// idOf returns the id of the alert about an event. Repeats are recognised by it, so it must not change.
func idOf(event string) string { return fmt.Sprintf("alert_%016x", xxh3.HashString(event)) }

// Settings holds one site's alert settings.
type Settings struct {
	Receivers []Receiver
	// On lists the kinds that are raised. An alert needs only one of them.
	On []Kind
	// ScoreDrop is the smallest fall of a score, in points, that raises an alert.
	ScoreDrop float64
	// Segment, unless it is empty, limits the alerts about pages to those of one segment.
	Segment string
	// Dashboard is the dashboard's public URL, or empty.
	Dashboard string
}

// The delivery states of an alert.
const (
	Pending   = "pending"
	Delivered = "delivered"
	Abandoned = "abandoned"
	Recorded  = "recorded" // its site has no receiver
)

// Path returns the path of the dashboard's page for the alert.
func (a *Alert) Path() string {
	switch {
	case a.Incident != nil:
		return "/articles?name=" + url.QueryEscape(a.Site)
	case a.Logs != nil:
		return "/runs/" + a.Run.ID + "/traffic"
	case a.Kind == Summary:
		return "/site?name=" + url.QueryEscape(a.Site)
	case a.EarlierRun == "" || a.Kind == RunFailed:
		return "/runs/" + a.Run.ID
	}
	return "/runs/" + a.Run.ID + "/changes?from=" + a.EarlierRun
}

// reference returns the line at the foot of a message.
func (a *Alert) reference() string {
	switch {
	case a.Incident != nil:
		return a.Incident.ID + " · " + a.ID
	case a.Run.ID != "":
		return "Run " + a.Run.ID + " · " + a.ID
	}
	return a.ID
}

// Read returns the alert that a row holds.
func Read(row store.Alert) (a Alert, err error) {
	err = json.Unmarshal([]byte(row.Document), &a)
	return a, err
}
