package terminal

import (
	"cmp"
	"strings"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/watch"
	"github.com/crawlsight/crawlsight/internal/app/alert"
	"github.com/crawlsight/crawlsight/internal/output/wording"
)

const statusWidth = 9

func clock(t time.Time) span { return span{dim, t.Local().Format(time.TimeOnly) + "  "} }

// WatchedPage prints a line with the result of a page's check.
func (s *Screen) WatchedPage(p *watch.Page) {
	styles := map[watch.Status]style{watch.OK: green, watch.Failing: red}
	label := span{cmp.Or(styles[p.Status], yellow), wording.WatchStatus(p.Status)}
	var notes []string
	for _, problem := range p.Problems {
		notes = append(notes, problem.Title)
	}
	if p.Note != "" {
		notes = append(notes, p.Note)
	}
	line := []span{clock(p.CheckedAt), label.padded(statusWidth), plain("%s", p.URL)}
	if len(notes) > 0 {
		line = append(line, plain("  %s", strings.Join(notes, "; ")))
	}
	s.line(line...)
}

// Alert prints an alert of a site's watcher.
func (s *Screen) Alert(a *alert.Alert) {
	label := span{red, "ALERT"}
	if a.Incident.Stage == watch.Closed {
		label = span{green, "CLOSED"}
	}
	s.line(clock(a.RaisedAt), label.padded(statusWidth), span{bold, a.Title})
	for line := range strings.Lines(strings.Join(a.Details, "\n")) {
		s.line(plain("%*s", len(time.TimeOnly)+2+statusWidth, ""), span{dim, strings.TrimSuffix(line, "\n")})
	}
}
