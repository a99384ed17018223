package document

import (
	"fmt"
	"strings"

	"github.com/crawlsight/crawlsight/internal/analysis/score"
	"github.com/crawlsight/crawlsight/pkg/finding"
)

// A Tone is the emphasis of a text. The terminal shows it as a colour.
type Tone int

// The tones.
const (
	Normal Tone = iota
	Strong
	Muted
	Good
	Warning
	Bad
	Notice
)

// Text is a phrase in one tone. It is not escaped.
type Text struct {
	Tone  Tone
	Spans []Span
}

// A Span is a part of a Text.
type Span struct {
	Text string
	// Quoted marks an identifier, or text from the audited site. A renderer must not let it act as markup.
	Quoted bool
	// Excerpt marks a quotation that a renderer may shorten.
	Excerpt bool
}

// Plain returns text that Crawlsight or its user wrote.
func Plain(s string) Text { return Text{Spans: []Span{{Text: s}}} }

func plainf(format string, args ...any) Text { return Plain(fmt.Sprintf(format, args...)) }

// Quote returns an identifier, or text that may come from the audited site.
func Quote(s string) Text { return Text{Spans: []Span{{Text: s, Quoted: true}}} }

func excerpt(s string) Text { return Text{Spans: []Span{{Text: s, Quoted: true, Excerpt: true}}} }

// In returns the text in another tone.
func (t Text) In(tone Tone) Text {
	t.Tone = tone
	return t
}

// IsEmpty reports whether the text is blank.
func (t Text) IsEmpty() bool { return strings.TrimSpace(t.String()) == "" }

func (t Text) String() string {
	var all strings.Builder
	for _, span := range t.Spans {
		all.WriteString(span.Text)
	}
	return all.String()
}

// join puts a separator between the texts that are not empty.
func join(separator string, texts ...Text) Text {
	var joined Text
	for _, t := range texts {
		if t.IsEmpty() {
			continue
		}
		if joined.Spans != nil {
			joined.Spans = append(joined.Spans, Span{Text: separator})
		}
		joined.Spans = append(joined.Spans, t.Spans...)
	}
	return joined
}

// words joins texts with spaces.
func words(texts ...Text) Text { return join(" ", texts...) }

var bandTones = map[string]Tone{"A": Good, "B": Good, "C": Warning, "D": Warning, "F": Bad}

// ScoreTone returns the tone of a score. A score is never Good if much of the site went unread.
func ScoreTone(s score.Score) Tone {
	if s.Unread > score.MaxUnread && bandTones[s.Band] == Good {
		return Warning
	}
	return bandTones[s.Band]
}

var statusTones = map[finding.Status]Tone{
	finding.Pass:          Good,
	finding.Warn:          Notice,
	finding.Fail:          Notice,
	finding.NeedsAPI:      Muted,
	finding.ManualReview:  Notice,
	finding.NotApplicable: Muted,
}

// StatusTone returns the tone of a GEO code's result, which is never as grave as a real failure.
func StatusTone(status finding.Status) Tone { return statusTones[status] }
