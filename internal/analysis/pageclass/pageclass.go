// Package pageclass describes the outcome of auditing a page, without anything that is specific to that page.
// A million pages fall into a few hundred classes. So diffs, filters and the heat map work on classes,
// and count pages in SQL.
package pageclass

import (
	"slices"
	"strconv"
	"strings"

	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/score"
	"github.com/crawlsight/crawlsight/pkg/finding"
)

// An ID identifies a class within a run. IDs start at 1.
type ID uint32

// A Class is what a set of pages or files have in common. It is stored as JSON, so fields may only be added.
type Class struct {
	Subject rules.SubjectKind `json:"subject"`
	Origin  string            `json:"origin,omitempty"`
	// Outcome has the same values as in the pages view.
	Outcome string `json:"outcome,omitempty"`
	// Refreshes means that the page redirects by a meta refresh or a Refresh header.
	Refreshes bool `json:"refreshes,omitempty"`
	// MovedFrom is the inventory.ResultID of the last check of a listed URL that redirects to this unlisted one.
	MovedFrom uint64 `json:"moved_from,omitempty"`
	// Unindexable means that the page is HTML, and has a noindex, another canonical, a refresh or the like.
	Unindexable bool `json:"unindexable,omitempty"`
	// Unfetched means that the run knew the URLs and did not admit them. They have no outcome, and no verdict rows.
	Unfetched bool `json:"unfetched,omitempty"`
	// Listed means that the page is the start URL, or is in the operator's list or a sitemap.
	Listed bool `json:"listed,omitempty"`
	// Start means that the page is the start URL or the home page.
	Start    bool `json:"start,omitempty"`
	Wanted   bool `json:"wanted,omitempty"`
	Excluded bool `json:"excluded,omitempty"`
	// Navigation means that the home page's menus link to the page, and it is not a login or the like.
	Navigation bool `json:"navigation,omitempty"`
	// Counted means that the page is included in the counts of crawler access.
	Counted bool `json:"counted,omitempty"`
	// Seen lists the checks that gave a result. For any other check, the lack of a finding means nothing.
	Seen []CheckKind `json:"seen,omitempty"`
	// Traits is empty unless the page is real HTML, and was scored by a version that recorded them.
	Traits []rules.Trait `json:"traits,omitempty"`
	// Findings holds the findings, except scored passes and findings about agent readiness.
	Findings []FindingRef `json:"marks,omitempty"`
	Access   []Verdict    `json:"access,omitempty"`
	// Readiness holds the findings about agent readiness, which diffs and the counts of problems ignore.
	Readiness []FindingRef `json:"readiness,omitempty"`
	Segments  []string     `json:"segments,omitempty"`
	// Refused names the simulated user agents that met a bot challenge or WAF block.
	Refused []string `json:"refused,omitempty"`
	// Scored holds what the page's scores are worked out from: also passes, and findings of files and similar pages.
	Scored []score.Finding `json:"scored,omitempty"`
}

// A CheckKind is a way of checking a page or a file.
type CheckKind string

// The basic checks. As returns one more for each simulated user agent.
const (
	Robots  CheckKind = "robots"
	Request CheckKind = "request"
	// Chain follows a URL's redirects to their end.
	Chain   CheckKind = "chain"
	Content CheckKind = "content"
	Render  CheckKind = "render"
	Probe   CheckKind = "probe"
	File    CheckKind = "file"
)

// As returns the check that probes a page with a simulated user agent.
func As(agent string) CheckKind { return CheckKind("as " + agent) }

// IsSampled reports whether only the pages in a sample get this check.
func (k CheckKind) IsSampled() bool {
	return k == Render || k == Probe || strings.HasPrefix(string(k), string(As("")))
}

// A FindingRef is a finding without its evidence.
type FindingRef struct {
	Rule  string `json:"rule"`
	Cause string `json:"cause"`
	rules.Grade
	Scope    finding.Scope `json:"scope"`
	Intended bool          `json:"intended,omitempty"`
	// Check is the check that gave the finding. Agent is the simulated user agent, if the finding is about one.
	Check CheckKind `json:"lens"`
	Agent string    `json:"agent,omitempty"`
	// AlsoNeeds is a second check that the finding's rule needs, if any.
	AlsoNeeds CheckKind `json:"also,omitempty"`
	// ByRobots means that a line of robots.txt is the cause.
	ByRobots bool `json:"by_robots,omitempty"`
}

// A Verdict is what robots.txt says to some crawlers.
type Verdict struct {
	Crawlers []string `json:"crawlers"`
	Allowed  bool     `json:"allowed,omitempty"`
	Certain  bool     `json:"certain,omitempty"`
	Via      string   `json:"via,omitempty"`
	Line     uint32   `json:"line,omitempty"`
	Rule     string   `json:"rule,omitempty"`
}

// Saw reports whether a check gave a result.
func (c *Class) Saw(check CheckKind) bool { return slices.Contains(c.Seen, check) }

// IsIn reports whether the pages are in a segment. Every page is in the empty one, and every file in all.
func (c *Class) IsIn(segment string) bool {
	return segment == "" || c.Subject != rules.PageSubject || slices.Contains(c.Segments, segment)
}

// Has reports whether the pages have a trait.
func (c *Class) Has(trait rules.Trait) bool { return slices.Contains(c.Traits, trait) }

// Verdict returns the verdict for a crawler. It is uncertain if the run did not know the crawler.
func (c *Class) Verdict(crawler string) Verdict {
	for _, v := range c.Access {
		if slices.Contains(v.Crawlers, crawler) {
			return v
		}
	}
	return Verdict{}
}

// FindFinding returns the first of Marks that matches, or nil.
func (c *Class) FindFinding(matches func(*FindingRef) bool) *FindingRef {
	for i := range c.Findings {
		if matches(&c.Findings[i]) {
			return &c.Findings[i]
		}
	}
	return nil
}

// AppendKey appends bytes that are equal for equal classes. It runs for every page, and JSON would be too slow.
func (c *Class) AppendKey(key []byte) []byte {
	add := func(fields ...string) {
		for _, field := range fields {
			key = append(append(key, field...), 0)
		}
	}
	flag := strconv.FormatBool
	add(string(c.Subject), c.Origin, c.Outcome, flag(c.Refreshes), flag(c.Unindexable), flag(c.Unfetched))
	add(flag(c.Listed), flag(c.Start), flag(c.Wanted), flag(c.Excluded), flag(c.Counted), flag(c.Navigation))
	key = strconv.AppendUint(key, c.MovedFrom, 16)
	for _, trait := range c.Traits {
		add(string(trait))
	}
	add("\n")
	for _, check := range c.Seen {
		add(string(check))
	}
	for _, m := range c.Findings {
		add("\n", m.Rule, m.Cause, string(m.Status), strconv.Itoa(m.Severity), string(m.Scope), flag(m.Intended))
		add(string(m.Check), string(m.AlsoNeeds), m.Agent, flag(m.ByRobots))
	}
	for _, m := range c.Readiness {
		add("\n", m.Rule, m.Cause, string(m.Status), string(m.Scope), flag(m.Intended))
	}
	for _, v := range c.Access {
		add("\n", flag(v.Allowed), flag(v.Certain), v.Via, strconv.Itoa(int(v.Line)), v.Rule)
		add(v.Crawlers...)
	}
	add("\n")
	add(c.Refused...)
	for _, f := range c.Scored {
		key = append(append(key, f.Rule...), byte(f.Severity))
		add(string(f.Status), string(f.Axis), string(f.Confidence))
	}
	if c.Segments != nil {
		add("\n")
		add(c.Segments...)
	}
	return key
}

// A ClassCount is a class with its number of pages or files.
type ClassCount struct {
	Class
	Pages int
}

// A Set holds the classes of one run.
type Set map[ID]*ClassCount

// Where returns the sorted ids of the classes that match.
func (s Set) Where(matches func(*Class) bool) []ID {
	ids := []ID{}
	for id, count := range s {
		if matches(&count.Class) {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids
}
