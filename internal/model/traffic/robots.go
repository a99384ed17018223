package traffic

import (
	"slices"
	"time"

	"github.com/crawlsight/crawlsight/pkg/robotstxt"
)

// A version is one robots.txt. Its Span covers the consecutive runs that saw it.
type version struct {
	Span
	file *robotstxt.File
}

// History is what runs have seen of an origin's robots.txt. What the file said between runs is unknown.
type History struct {
	versions []*version
	lastBody string
}

// Add records the robots.txt that a run saw. Runs must be added in order.
func (h *History) Add(seen time.Time, body string) {
	if len(h.versions) == 0 || body != h.lastBody {
		h.lastBody = body
		h.versions = append(h.versions, &version{file: robotstxt.Parse([]byte(body))})
	}
	h.versions[len(h.versions)-1].Extend(seen.Truncate(time.Second))
}

// ChangeTimes returns the times at which the result of VerdictAt may change, in order.
func (h *History) ChangeTimes() (times []time.Time) {
	for _, v := range h.versions {
		times = append(times, v.From, v.From.Add(Day), v.Until, v.Until.Add(Day))
	}
	slices.SortFunc(times, time.Time.Compare)
	return slices.Compact(times)
}

// A RobotsVerdict is robots.txt's verdict at the time of a request. The zero value means no known Disallow.
type RobotsVerdict struct {
	// Rule is the line that disallows the URL.
	Rule string
	// Doubt says why the crawler may not have seen the line. It is empty if the crawler must have.
	Doubt string
	// Misspelt means that only Google is known to read the line.
	Misspelt bool
}

// VerdictAt judges a request that a crawler made at a time. tokens lists the crawler's tokens, its own first.
func (h *History) VerdictAt(tokens []string, path string, at time.Time) RobotsVerdict {
	if len(h.versions) == 0 || path == "/robots.txt" {
		return RobotsVerdict{}
	}
	next := slices.IndexFunc(h.versions, func(v *version) bool { return v.From.After(at) })
	if next == 0 {
		return h.versions[0].verdict(tokens, path, "no run shows what robots.txt said then")
	} else if next < 0 {
		next = len(h.versions)
	}
	current := h.versions[next-1]
	switch {
	case next < len(h.versions) && !at.Before(current.Until) && h.versions[next].allows(tokens, path):
		return RobotsVerdict{}
	case next == len(h.versions) && !at.Before(current.Until.Add(Day)):
		return current.verdict(tokens, path, "no run has seen robots.txt since")
	}
	for i := next - 1; i > 0 && at.Before(h.versions[i].From.Add(Day)); i-- {
		if h.versions[i-1].allows(tokens, path) {
			const doubt = "the line was under a day old, and a crawler may keep robots.txt for that long"
			return current.verdict(tokens, path, doubt)
		}
	}
	return current.verdict(tokens, path, "")
}

// Allows reports whether the latest version, if there is one, lets a crawler fetch a path.
func (h *History) Allows(tokens []string, path string) bool {
	return len(h.versions) == 0 || h.versions[len(h.versions)-1].allows(tokens, path)
}

func (v *version) check(tokens []string, path string) robotstxt.Verdict {
	return v.file.Group(tokens...).Check(path)
}

func (v *version) allows(tokens []string, path string) bool { return v.check(tokens, path).Allowed }

func (v *version) verdict(tokens []string, path, doubt string) RobotsVerdict {
	if verdict := v.check(tokens, path); !verdict.Allowed {
		misspelt := v.file.Strict().Group(tokens...).Check(path).Allowed
		return RobotsVerdict{Rule: verdict.Rule, Doubt: doubt, Misspelt: misspelt}
	}
	return RobotsVerdict{}
}
