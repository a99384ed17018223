package visibility

import (
	"slices"

	"github.com/crawlsight/crawlsight/pkg/bots"
)

// A Site counts the URLs that are intended for indexing, by all that their answers depend on. It is stored as JSON.
type Site struct {
	Pages  []*Page `json:"pages"`
	Groups []Group `json:"groups"`
	// HasLogs means that the logs have a recent request by some engine's crawler.
	HasLogs bool `json:"has_logs,omitempty"`
}

// A Group is the URLs of one section that share a Page.
type Group struct {
	// Page is an index into the site's Pages.
	Page     int      `json:"page"`
	Section  string   `json:"section"`
	Segments []string `json:"segments,omitempty"`
	URLs     int      `json:"urls"`
	// Refused names the crawlers that have a RefusedVisit on each of the URLs.
	Refused []string `json:"refused,omitempty"`
	// Served counts the URLs on which each crawler has a ServedVisit.
	Served map[string]int `json:"served,omitempty"`
}

// Only returns the part of the site that is in a segment, or all of it if the name is empty.
func (s *Site) Only(segment string) *Site {
	only := *s
	only.Groups = slices.DeleteFunc(slices.Clone(s.Groups), func(g Group) bool {
		return segment != "" && !slices.Contains(g.Segments, segment)
	})
	return &only
}

// An AnswerCount is an answer that some URLs of one group have.
type AnswerCount struct {
	*Answer
	// Group is an index into the site's Groups.
	Group int
	Visit Visit
	URLs  int
}

// Answers returns an engine's answers for all the site's URLs.
func (s *Site) Answers(engine bots.Engine) (counts []AnswerCount) {
	type key struct {
		page  int
		visit Visit
	}
	known := map[key]*Answer{}
	add := func(group int, visit Visit, urls int) {
		if urls <= 0 {
			return
		}
		k := key{s.Groups[group].Page, visit}
		if known[k] == nil {
			known[k] = new(s.Pages[k.page].Answer(engine, visit))
		}
		counts = append(counts, AnswerCount{known[k], group, visit, urls})
	}
	for i, g := range s.Groups {
		if slices.Contains(g.Refused, engine.Crawler) {
			add(i, RefusedVisit, g.URLs)
			continue
		}
		add(i, ServedVisit, g.Served[engine.Crawler])
		add(i, NoVisit, g.URLs-g.Served[engine.Crawler])
	}
	return counts
}

// A Tally counts pages by their result, at one step or at all of them.
type Tally struct {
	Yes     int `json:"yes"`
	Limited int `json:"limited"`
	No      int `json:"no"`
	Unknown int `json:"unknown"`
	// Inferred counts those of Yes and Limited that were not measured on the page itself, and InferredNo those of No.
	Inferred   int `json:"inferred"`
	InferredNo int `json:"inferred_no"`
	// Intended counts those of No that the owner has accepted.
	Intended int `json:"intended"`
}

// Pages is the sum of the four results.
func (t Tally) Pages() int { return t.Yes + t.Limited + t.No + t.Unknown }

// Add counts the result of one step or, if step is empty, of the whole answer.
func (t *Tally) Add(c AnswerCount, step Step) {
	check := Check{Result: c.Result, Basis: c.Basis, Cause: c.Deciding().Cause}
	if step != "" {
		check = c.Steps[slices.Index(Steps, step)]
	}
	switch check.Result {
	case Yes:
		t.Yes += c.URLs
	case Limited:
		t.Limited += c.URLs
	case Unknown:
		t.Unknown += c.URLs
	case No:
		t.No += c.URLs
	}
	if check.Basis == Inferred && check.Result == No {
		t.InferredNo += c.URLs
	} else if check.Basis == Inferred {
		t.Inferred += c.URLs
	}
	if check.Result == No && check.Intended != "" {
		t.Intended += c.URLs
	}
}
