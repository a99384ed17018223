package alert

import (
	"fmt"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/crawlsight/crawlsight/internal/diff"
	"github.com/crawlsight/crawlsight/internal/report"
	"github.com/crawlsight/crawlsight/internal/rules"
	"github.com/crawlsight/crawlsight/pkg/bots"
	"github.com/crawlsight/crawlsight/pkg/finding"
)

var kindOfRule = func() map[string]Kind {
	kinds := map[string]Kind{
		rules.CitationBlocked.ID: CitationBotBlocked, rules.AIBotChallenged.ID: CitationBotWalled,
		rules.SitemapEmpty.ID: SitemapEmptied, rules.SitemapUnreachable.ID: SitemapEmptied,
	}
	for _, rule := range rules.Disqualifying {
		kinds[rule.ID] = EligibilityLost
	}
	return kinds
}()

// kindOf says what a change amounts to, or returns "". One that only adds pages to
// what is known to be broken amounts to nothing, so that no alert comes twice.
func (n night) kindOf(c diff.Change) Kind {
	if c.Kind == diff.Emptied {
		return SitemapEmptied
	}
	f, kind := c.Finding, kindOfRule[c.ID]
	if kind == "" || f == nil || f.Intended || !c.Kind.IsRegression() && c.Kind != diff.Excluded {
		return ""
	}
	var holds bool
	switch kind {
	case EligibilityLost:
		// A warning here is a broken link, and no page of the site's.
		holds = f.Status != finding.Warn && (f.Widened || f.OnStartPage)
	case CitationBotBlocked:
		holds = c.Pages > f.NewURLs || f.PagesBefore == 0
	case CitationBotWalled:
		holds = (f.PagesBefore == 0 || f.Widened) && slices.ContainsFunc(n.Access, func(a report.Access) bool { return a.Bot == f.Agent && a.Class == bots.Retrieval })
	default:
		holds = c.Pages > f.NewURLs
	}
	if holds {
		return kind
	}
	return ""
}

// drafts holds a night's alerts while changes are added to them.
type drafts struct {
	night
	alerts []*Alert
}

// add puts changes into the alert about a subject, which it makes if there is none.
func (d *drafts) add(subject string, kind Kind, changes ...diff.Change) {
	id := fmt.Sprintf("alert_%016x", xxh3.HashString(d.Run.ID+" "+subject))
	at := slices.IndexFunc(d.alerts, func(a *Alert) bool { return a.ID == id })
	if at < 0 {
		at, d.alerts = len(d.alerts), append(d.alerts, &Alert{ID: id, Site: d.Run.Name, Run: d.Run, EarlierRun: d.against, Scores: d.scores, Changes: []diff.Change{}})
	}
	a := d.alerts[at]
	if a.Changes = append(a.Changes, changes...); kind != "" && !slices.Contains(a.Kinds, kind) {
		a.Kinds = append(a.Kinds, kind)
	}
}

// regressions makes one alert of each thing that went wrong. An edit of robots.txt is one
// thing, whatever it blocks, and a fall of the scores is one only if nothing else explains it.
func (n night) regressions(scoreDrop float64) []*Alert {
	d := &drafts{night: n}
	if n.Run.State == report.Failed {
		if !n.failedBefore {
			d.add("run", RunFailed)
		}
		return d.finish()
	}
	if n.moved {
		d.add("run", RunFailed)
		return d.finish()
	}
	edited, blindness := false, "run"
	for _, c := range n.robots {
		if !c.Robots.Down {
			if d.add("edit", RobotsChanged, c); isBlind(n.Report) && !isRefused(n.Report) {
				blindness = "edit"
			}
			edited = true
		} else if n.isDown(c) {
			d.add("down", RobotsDown, c)
			blindness = "down"
		}
	}
	if n.hasGoneBlind() {
		d.add(blindness, RunFailed)
	}
	for _, c := range n.changes {
		switch kind := n.kindOf(c); {
		case edited && c.Finding != nil && c.Finding.ByRobots && (kind != "" || c.Kind.IsRegression() && !c.Finding.Intended):
			d.add("edit", kind, c)
		case c.Kind == diff.Unread:
			d.add(blindness, RunFailed, c)
		case kind == "":
		case kind == EligibilityLost || c.Finding != nil && c.Finding.ByRobots:
			d.add(c.Finding.Cause, kind, c)
		default:
			d.add(string(kind), kind, c)
		}
	}
	d.addScoreDrop(scoreDrop)
	return d.finish()
}

// isDown passes over a file that bears on no page, and one whose absence the owner expects.
func (n night) isDown(c diff.Change) bool {
	return slices.ContainsFunc(n.Groups, func(g report.Group) bool {
		return g.ID == rules.RobotsUnreachable.ID && g.Example.Intended == "" && (g.Pages > len(g.URLs) || slices.ContainsFunc(g.URLs, func(url string) bool { return slices.Contains(c.URLs, url) }))
	})
}

// hasGoneBlind reports whether the run is blind, and for a reason that the one before did not show.
func (n night) hasGoneBlind() bool {
	switch {
	case n.previous == nil:
		return isBlind(n.Report)
	case isRefused(n.Report):
		return !isRefused(n.previous)
	}
	wasDown := slices.ContainsFunc(n.previous.Groups, func(g report.Group) bool { return g.ID == rules.RobotsUnreachable.ID })
	return isBlind(n.Report) && !isBlind(n.previous) && !wasDown
}

// isRefused reports whether most pages were refused to us or gave no answer, and not by the owner's intent.
func isRefused(r *report.Report) bool {
	var pages uint64
	for _, g := range r.Groups {
		if (g.ID == rules.Refused.ID || g.ID == rules.NoResponse.ID) && g.Example.Intended == "" {
			pages += uint64(g.Pages)
		}
	}
	return 2*pages > r.Run.Pages
}

// isBlind reports whether a run measured so little that a quiet night would mean nothing.
func isBlind(r *report.Report) bool {
	return isRefused(r) || r.Scores.Search.Value == nil && r.Scores.AI.Value == nil
}

func isScored(c diff.Change) bool {
	rule := rules.Lookup(c.ID)
	return !c.Finding.Intended && c.Finding.Status.IsProblem() && (rule == nil || c.Finding.Grade != rule.MerelyLinked)
}

// mostPoints is the most that some causes can have cost. A score also falls when bad pages that could not be read come back into it.
func (n night) mostPoints(causes []diff.Change) (points float64) {
	const heaviestPage = 3
	for _, c := range causes {
		if f := c.Finding; f.Subject != rules.PageSubject || f.Sampled {
			return 100 // it counts toward other pages too
		}
		points += 100 * heaviestPage * float64(c.Pages) / float64(max(1, n.Scores.Search.Pages))
	}
	return points
}

func (d *drafts) addScoreDrop(least float64) {
	const rounding = 0.01
	var drops, causes []diff.Change
	for _, c := range d.changes {
		if c.Score != nil && -c.Score.Delta() >= least-rounding {
			drops = append(drops, c)
		} else if c.Kind.IsRegression() && isScored(c) {
			causes = append(causes, c)
		}
	}
	if drops == nil || d.mostPoints(causes) < least {
		return
	}
	// An edit of robots.txt that blocks nothing explains nothing.
	if at := slices.IndexFunc(d.alerts, func(a *Alert) bool { return !slices.Equal(a.Kinds, []Kind{RobotsChanged}) }); at >= 0 {
		d.alerts[at].Kinds = append(d.alerts[at].Kinds, ScoreDrop)
	} else if len(d.alerts) > 0 && !slices.ContainsFunc(causes, func(c diff.Change) bool { return !c.Finding.ByRobots }) {
		d.add("edit", ScoreDrop, drops...)
	} else {
		d.add("scores", ScoreDrop, append(drops, causes[:min(len(causes), mostRows)]...)...)
	}
}

func (d *drafts) finish() []*Alert {
	for _, a := range d.alerts {
		slices.SortFunc(a.Kinds, func(a, b Kind) int { return slices.Index(Kinds, a) - slices.Index(Kinds, b) })
		if a.Kind = a.Kinds[0]; a.Kind != RobotsDown && (slices.Contains(a.Kinds, CitationBotBlocked) || slices.Contains(a.Kinds, RobotsChanged)) {
			a.Changes = append(a.Changes, d.lostByRobots(a)...)
		}
		a.Title, a.Details = d.titleOf(a), d.detailsOf(a)
	}
	return d.alerts
}

// lostByRobots returns the crawlers that an edit has shut out or, without an edit, that the alert's lines have.
func (n night) lostByRobots(a *Alert) (lost []diff.Change) {
	for _, c := range n.changes {
		quotes := func(o diff.Change) bool {
			return o.Robots != nil || o.Finding != nil && o.Finding.Example != nil && strings.Contains(o.Finding.Example.Evidence.Snippet, c.Access.Rule)
		}
		if c.Kind == diff.Lost && c.Access.By == diff.ByRobots && slices.ContainsFunc(a.Changes, quotes) {
			lost = append(lost, c)
		}
	}
	return lost
}
