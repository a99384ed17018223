// Package visibility answers, for one URL and one engine, whether the engine can use the page.
// Every output gets its answers from Page.Answer, so that they cannot disagree. docs/engines.md gives the rules.
package visibility

import (
	"slices"

	"github.com/crawlsight/crawlsight/internal/analysis/inventory"
	"github.com/crawlsight/crawlsight/internal/analysis/pageclass"
	"github.com/crawlsight/crawlsight/pkg/bots"
)

// A Step is one of the questions that a URL must pass.
type Step string

// The steps.
const (
	Allowed  Step = "allowed"
	Served   Step = "served"
	Readable Step = "readable"
	Index    Step = "index"
	Quote    Step = "quote"
)

// Steps lists the steps in order.
var Steps = []Step{Allowed, Served, Readable, Index, Quote}

// A Result is the answer to one step, or to all of them.
type Result string

// The results.
const (
	Yes     Result = "yes"
	Limited Result = "limited"
	Unknown Result = "unknown"
	No      Result = "no"
)

var bestFirst = []Result{Yes, Limited, Unknown, No}

func (r Result) isWorseThan(other Result) bool {
	return slices.Index(bestFirst, r) > slices.Index(bestFirst, other)
}

// Passes reports whether the engine can use the page, if only in part.
func (r Result) Passes() bool { return r == Yes || r == Limited }

// A Basis is how a result is known.
type Basis string

// The bases.
const (
	Measured Basis = "measured"
	// Inferred means from similar pages, or from what Crawlsight's own request got.
	Inferred  Basis = "inferred"
	Unchecked Basis = "unchecked"
)

// A Visit is what the access logs show of a crawler's recent requests for a URL.
type Visit string

// The visits. SQL has their values too.
const (
	NoVisit      Visit = ""
	ServedVisit  Visit = "served"
	RefusedVisit Visit = "refused"
)

// Visits lists every Visit.
var Visits = []Visit{NoVisit, ServedVisit, RefusedVisit}

// A Page is all that is known of a URL, apart from its visits. Many URLs share one. It is stored as JSON.
type Page struct {
	// Wanted means that the URL is intended for indexing, and so counts in the site's figures.
	Wanted bool                `json:"wanted,omitempty"`
	Access []pageclass.Verdict `json:"access"`
	// Response is empty if the URL has never been requested.
	Response inventory.Response `json:"response,omitempty"`
	// Excluded means that the page is kept out of search on purpose, and so has had few of its checks.
	Excluded bool             `json:"excluded,omitempty"`
	Facts    []inventory.Fact `json:"facts,omitempty"`
	Findings []Finding        `json:"findings,omitempty"`
	// Doubts holds the issues in which the pages like it contradict what is stored for this one.
	Doubts []Doubt `json:"doubts,omitempty"`
}

// A Doubt is an issue that a page may have gained or lost since its check, or that it was never checked for.
type Doubt struct {
	Cause
	// Example is a similar page that has the issue. It is nil if similar pages have lost it.
	Example *Page `json:"example,omitempty"`
}

// A Finding is one of a page's findings that bears on a step.
type Finding struct {
	Cause
	Agent string `json:"agent,omitempty"`
	// Line is the line of robots.txt that the finding is about.
	Line     uint32          `json:"line,omitempty"`
	Part     inventory.Parts `json:"part,omitempty"`
	Inferred bool            `json:"inferred,omitempty"`
	// Logs is what the access logs say of a blocked user agent: traffic.Confirmed or traffic.Refuted.
	Logs string `json:"logs,omitempty"`
}

// A Cause identifies an issue. It is the zero value if no rule reports one.
type Cause struct {
	Rule string `json:"rule,omitempty"`
	ID   string `json:"cause,omitempty"`
	// Intended is the owner's reason for accepting it.
	Intended string `json:"intended,omitempty"`
}

// A Check is the result of one step.
type Check struct {
	Step   Step   `json:"step"   enum:"allowed,served,readable,index,quote"`
	Result Result `json:"result" enum:"yes,limited,no,unknown"`
	Basis  Basis  `json:"basis"  enum:"measured,inferred,unchecked"`
	// Reason is a sentence. It never holds a site's text.
	Reason string `json:"reason"`
	Cause
	// Line and Snippet are the deciding line of robots.txt.
	Line    uint32 `json:"line,omitempty"`
	Snippet string `json:"snippet,omitempty"`
}

// An Answer says whether an engine can use a page.
type Answer struct {
	Engine string `json:"engine"`
	Result Result `json:"answer" enum:"yes,limited,no,unknown"`
	// FailedStep is set only if the answer is no.
	FailedStep Step `json:"failed_step,omitempty"`
	// Basis is that of the deciding step. A yes is measured only if every step is.
	Basis Basis   `json:"basis" enum:"measured,inferred,unchecked"`
	Steps []Check `json:"steps"`
}

// Deciding returns the first step that has the answer's result. It is the zero value if the answer is yes.
func (a Answer) Deciding() Check {
	if a.Result == Yes {
		return Check{}
	}
	return a.Steps[slices.IndexFunc(a.Steps, func(c Check) bool { return c.Result == a.Result })]
}

// Answer takes the worst result of the steps.
func (p *Page) Answer(engine bots.Engine, visit Visit) Answer {
	q := question{p, engine, visit}
	a := Answer{Engine: engine.ID, Result: Yes, Basis: Measured}
	for _, step := range Steps {
		check := q.check(step)
		a.Steps = append(a.Steps, check)
		switch {
		case check.Result.isWorseThan(a.Result):
			a.Result, a.Basis = check.Result, check.Basis
		case a.Result == Yes && check.Basis == Inferred:
			a.Basis = Inferred
		}
	}
	if a.Result == No {
		a.FailedStep = a.Deciding().Step
	}
	return a
}

// Answers returns the answer for every engine. Visits is by crawler, and may be nil.
func (p *Page) Answers(visits map[string]Visit) (answers []Answer) {
	for _, engine := range bots.Engines() {
		answers = append(answers, p.Answer(engine, visits[engine.Crawler]))
	}
	return answers
}
