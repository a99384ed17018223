package alert

import (
	"slices"

	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/builtin"
	"github.com/crawlsight/crawlsight/internal/analysis/score"
	"github.com/crawlsight/crawlsight/internal/app/diff"
	"github.com/crawlsight/crawlsight/pkg/finding"
)

// affectsScore reports whether the finding of a change counts against a score.
func affectsScore(c diff.Change) bool {
	if c.Finding.Intended || !c.Finding.Status.IsProblem() || !score.Counts(c.ID) {
		return false
	}
	rule := builtin.Rules().Lookup(c.ID)
	return rule == nil || c.Finding.Grade != rule.LinkedOnly
}

// wasEstimated reports whether a regression is only the rotation reaching more pages of an issue,
// which the previous run had already estimated for the whole site.
func (rc runContext) wasEstimated(c diff.Change) bool {
	if rc.previous == nil {
		return false
	}
	was, is := rc.previous.Status.EstimateOf(c.ID, c.Finding.Cause), rc.Status.EstimateOf(c.ID, c.Finding.Cause)
	return !was.IsExact() && is.Low <= was.High
}

// isWarningOfOtherScore leaves out failures, because a page that serves nothing loses both scores.
func isWarningOfOtherScore(c diff.Change, axis finding.Axis) bool {
	rule := builtin.Rules().Lookup(c.ID)
	return c.Finding.Status == finding.Warn && rule != nil && rule.Axis() != axis && rule.Axis() != finding.Both
}

// maxPointsLost is an upper bound on what some regressions have cost a score.
func (rc runContext) maxPointsLost(axis finding.Axis, regressions []diff.Change) (points float64) {
	const maxPageWeight = 3
	for _, c := range regressions {
		if isWarningOfOtherScore(c, axis) {
			continue
		}
		if f := c.Finding; f.Subject != rules.PageSubject || f.Sampled {
			return 100 // the finding counts against other pages too
		}
		points += 100 * maxPageWeight * float64(c.Pages) / float64(max(1, rc.Scores.Search.Pages))
	}
	return points
}

// addScoreDrop adds a fall of at least minDrop points to the alert that explains it, or else to a new alert.
func (b *builder) addScoreDrop(minDrop float64) {
	const rounding = 0.01
	var drops, regressions []diff.Change
	for _, c := range b.changes {
		if c.Score != nil && -c.Score.Delta() >= minDrop-rounding {
			drops = append(drops, c)
		} else if c.Kind.IsRegression() && affectsScore(c) && !b.wasEstimated(c) {
			regressions = append(regressions, c)
		}
	}
	// A score also falls when bad pages that could not be read are read again, which is no regression.
	drops = slices.DeleteFunc(drops, func(drop diff.Change) bool {
		return b.maxPointsLost(finding.Axis(drop.ID), regressions) < minDrop
	})
	if len(drops) == 0 {
		return
	}

	// An edit of robots.txt explains the drop only if it has caused every regression.
	explaining := slices.IndexFunc(b.alerts, func(a *Alert) bool { return !slices.Equal(a.Kinds, []Kind{RobotsChanged}) })
	allByRobots := !slices.ContainsFunc(regressions, func(c diff.Change) bool { return !c.Finding.ByRobots })
	switch {
	case explaining >= 0:
		b.alerts[explaining].Kinds = append(b.alerts[explaining].Kinds, ScoreDrop)
	case len(b.alerts) > 0 && allByRobots:
		b.add(topicRobotsEdit, ScoreDrop, drops...)
	default:
		b.add(topicScores, ScoreDrop, append(drops, regressions[:min(len(regressions), maxRows)]...)...)
	}
}
