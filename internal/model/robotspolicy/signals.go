package robotspolicy

import (
	"slices"

	"github.com/crawlsight/crawlsight/pkg/contentsignal"
	"github.com/crawlsight/crawlsight/pkg/robotstxt"
)

// The fields of robots.txt that state how content may be used.
const (
	SignalField  = "content-signal"
	UsageField   = "content-usage"
	LicenseField = "license"
)

// TrainingToken is a user-agent token that names no crawler. Its group says which URLs may be used
// to train models. It never falls back to "*".
const TrainingToken = "__usage_ai-training"

// signalLines holds Content-Signal lines, and each line's parsed value.
type signalLines struct {
	lines   []robotstxt.Directive
	signals []contentsignal.Signal
}

func parseSignals(lines []robotstxt.Directive) signalLines {
	parsed := signalLines{lines: lines}
	for _, line := range lines {
		parsed.signals = append(parsed.signals, contentsignal.Parse(line.Value))
	}
	return parsed
}

// A Refusal is a Content-Signal line that says no.
type Refusal struct {
	robotstxt.Directive
	// EveryPath means that the line has no path of its own.
	EveryPath bool
}

// SignalRefusal returns the line that tells a crawler key=no for a path. Lines in the
// crawler's own group replace the file-wide lines, if any of them covers the path.
func (p *Policy) SignalRefusal(token, key, path string) (Refusal, bool) {
	applicable := p.signals[p.groups[token]]
	if !slices.ContainsFunc(applicable.signals, func(s contentsignal.Signal) bool { return s.Covers(path) }) {
		applicable = p.signals[nil]
	}
	i := contentsignal.Refusal(applicable.signals, key, path)
	if i < 0 {
		return Refusal{}, false
	}
	return Refusal{Directive: applicable.lines[i], EveryPath: len(applicable.signals[i].Path) <= len("/")}, true
}

// Patterns returns every pattern by which the file tells one path from another.
func (p *Policy) Patterns() []string {
	patterns := p.File.Patterns()
	for _, lines := range p.signals {
		for _, signal := range lines.signals {
			patterns = append(patterns, signal.Path)
		}
	}
	return patterns
}
