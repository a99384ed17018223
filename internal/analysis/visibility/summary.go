package visibility

import (
	"cmp"
	"slices"

	"github.com/crawlsight/crawlsight/pkg/bots"
)

// A summary keeps this many drops for each step of an engine, and this many losses.
const (
	maxDrops  = 10
	maxLosses = 20
)

// A Summary is the answers of a whole site.
type Summary struct {
	// Pages counts the URLs that are intended for indexing.
	Pages int `json:"pages"`
	// Lost counts those that some engine cannot use, for a cause that is not intended. Accepted counts the others that
	// some engine cannot use, and Open those that every engine can. Of the rest, some answer is unknown.
	Lost     int `json:"lost"`
	Accepted int `json:"accepted"`
	Open     int `json:"open"`
	// Unchecked counts the URLs that Crawlsight has never requested, whatever robots.txt says of them.
	Unchecked int      `json:"unchecked"`
	Engines   []Funnel `json:"engines"`
	// Losses lists the causes that are not intended. The one that costs the engines most pages comes first.
	Losses []Loss `json:"losses"`
}

// A Funnel shows where one engine loses the site's pages.
type Funnel struct {
	Engine string `json:"engine"`
	Name   string `json:"name"`
	Tally
	Stages []Stage `json:"steps"`
	// Fetched counts the pages that pass every step, and that the real crawler has lately been served.
	// It is nil without recent logs.
	Fetched *int `json:"fetched"`
}

// A Stage is one step of a funnel.
type Stage struct {
	Step Step `json:"step"`
	// Pages counts the pages that pass this step and those before it.
	Pages int `json:"pages"`
	// Lost and Unknown count the pages whose answer this step makes no and unknown.
	Lost    int `json:"lost"`
	Unknown int `json:"unknown"`
	// Drops lists why this step decides pages' answers: first no, then unknown, then limited.
	Drops []Drop `json:"drops,omitempty"`
}

// A Drop is the pages that have one answer for one reason.
type Drop struct {
	Result Result `json:"result"`
	Reason string `json:"reason"`
	Cause
	Snippet string `json:"snippet,omitempty"`
	Pages   int    `json:"pages"`
}

// A Loss is one cause that is the first to keep pages from some engines.
type Loss struct {
	Step Step `json:"step"`
	// Reason is that of the first of the engines.
	Reason string `json:"reason"`
	Cause
	Snippet string   `json:"snippet,omitempty"`
	Engines []string `json:"engines"`
	// Pages counts the pages that any of the engines loses, and Answers adds up those that each of them does.
	Pages   int `json:"pages"`
	Answers int `json:"answers"`
	// Inferred means that some of the pages are only like pages that were measured.
	Inferred bool `json:"inferred,omitempty"`

	groups map[int]bool
}

// Summary sums the site up.
func (s *Site) Summary() *Summary {
	summary := &Summary{Losses: []Loss{}}
	worst := make([]groupState, len(s.Groups))
	for _, engine := range bots.Engines() {
		answers := s.Answers(engine)
		summary.Engines = append(summary.Engines, newFunnel(engine, answers, s.HasLogs))
		for _, a := range answers {
			worst[a.Group] = max(worst[a.Group], stateOf(a.Answer))
			if stateOf(a.Answer) == lost {
				summary.addLoss(a, s.Groups[a.Group].URLs)
			}
		}
	}
	for i, g := range s.Groups {
		summary.addGroup(g, worst[i], s.Pages[g.Page])
	}
	slices.SortStableFunc(summary.Losses, func(a, b Loss) int {
		return cmp.Or(b.Answers-a.Answers, cmp.Compare(a.ID, b.ID))
	})
	summary.Losses = summary.Losses[:min(len(summary.Losses), maxLosses)]
	return summary
}

// A groupState is the worst of a group's answers.
type groupState int

const (
	open groupState = iota
	undecided
	accepted
	lost
)

func stateOf(a *Answer) groupState {
	switch {
	case a.Result.Passes():
		return open
	case a.Result == Unknown:
		return undecided
	case a.Deciding().Intended != "":
		return accepted
	}
	return lost
}

func (s *Summary) addGroup(g Group, state groupState, page *Page) {
	s.Pages += g.URLs
	if page.Response == "" {
		s.Unchecked += g.URLs
	}
	switch state {
	case lost:
		s.Lost += g.URLs
	case accepted:
		s.Accepted += g.URLs
	case open:
		s.Open += g.URLs
	case undecided:
	}
}

// addLoss takes rules that share a cause for one, since one change fixes them all.
func (s *Summary) addLoss(a AnswerCount, urlsInGroup int) {
	check := a.Deciding()
	at := slices.IndexFunc(s.Losses, func(l Loss) bool {
		if check.ID == "" {
			return l.ID == "" && l.Reason == check.Reason && l.Snippet == check.Snippet
		}
		return l.ID == check.ID && l.Step == check.Step
	})
	if at < 0 {
		loss := Loss{Step: check.Step, Reason: check.Reason, Cause: check.Cause, Snippet: check.Snippet}
		loss.groups = map[int]bool{}
		at = len(s.Losses)
		s.Losses = append(s.Losses, loss)
	}
	loss := &s.Losses[at]
	loss.Answers += a.URLs
	loss.Inferred = loss.Inferred || check.Basis == Inferred
	if !loss.groups[a.Group] {
		loss.groups[a.Group] = true
		loss.Pages += urlsInGroup
	}
	if !slices.Contains(loss.Engines, a.Engine) {
		loss.Engines = append(loss.Engines, a.Engine)
	}
}

func newFunnel(engine bots.Engine, answers []AnswerCount, hasLogs bool) Funnel {
	f := Funnel{Engine: engine.ID, Name: engine.Name}
	for _, step := range Steps {
		f.Stages = append(f.Stages, Stage{Step: step})
	}
	var fetched int
	for _, a := range answers {
		f.Add(a, "")
		for i := 0; i < len(Steps) && a.Steps[i].Result.Passes(); i++ {
			f.Stages[i].Pages += a.URLs
		}
		if a.Result.Passes() && a.Visit == ServedVisit {
			fetched += a.URLs
		}
		if check := a.Deciding(); a.Result != Yes {
			f.Stages[slices.Index(Steps, check.Step)].addDrop(check, a.URLs)
		}
	}
	for i, stage := range f.Stages {
		slices.SortStableFunc(stage.Drops, func(a, b Drop) int {
			return cmp.Or(slices.Index(bestFirst, b.Result)-slices.Index(bestFirst, a.Result), b.Pages-a.Pages)
		})
		f.Stages[i].Drops = stage.Drops[:min(len(stage.Drops), maxDrops)]
	}
	if hasLogs {
		f.Fetched = &fetched
	}
	return f
}

func (s *Stage) addDrop(check Check, pages int) {
	switch check.Result {
	case No:
		s.Lost += pages
	case Unknown:
		s.Unknown += pages
	case Yes, Limited:
	}
	drop := Drop{Result: check.Result, Reason: check.Reason, Cause: check.Cause, Snippet: check.Snippet}
	at := slices.IndexFunc(s.Drops, func(d Drop) bool {
		d.Pages = 0
		return d == drop
	})
	if at < 0 {
		at = len(s.Drops)
		s.Drops = append(s.Drops, drop)
	}
	s.Drops[at].Pages += pages
}
