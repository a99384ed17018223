package aggregate

import (
	"github.com/crawlsight/crawlsight/internal/analysis/inventory"
	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/fetchrules"
	"github.com/crawlsight/crawlsight/internal/analysis/score"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// scores works out the site's scores by the formula of a run's. Unchecked URLs take the results of their sample.
func (s *knownSite) scores() report.Scores {
	scores := newScoring(s.registry, s.Settings, s.start)
	s.addFileFindings(scores)
	// Most pages that are slow on one night are not on the next.
	affectsScores := func(i siteIssue) bool {
		return i.status.IsProblem() && score.Counts(i.rule) && i.rule != fetchrules.SlowResponse.ID
	}
	useOf := s.useOf(inventory.Fetch, s.staleFor(affectsScores))
	extrapolation := inventory.Extrapolate(s.cells, inventory.Fetch, useOf)
	weights := extrapolation.Weights(s.isScored)
	for _, g := range s.groups {
		count := score.Count{Pages: g.Count, Share: float64(g.Count)}
		if g.Source != nil { // the moved pages that it stands for have no cells
			count.Share += weights[g.Cell]
		}
		page := scoredPage{classifiedPage: g.page, verdict: g.verdict}
		if result := s.Results[g.Fetch]; result != nil && !g.isAccepted {
			page.lastSearch, page.lastAI = pageScoreOf(result.HeldSearch), pageScoreOf(result.HeldAI)
		}
		if useOf(g.Cell) == inventory.Unchecked {
			// Its sample has its share. A failure still limits the score, if it needs no request or still stands.
			page, count.Share = scoredPage{classifiedPage: g.page, verdict: g.unread}, 0
			if s.failuresStand(g.Cell) {
				page.verdict = g.verdict
			} else if g.Source != nil {
				continue // its redirect may be gone, and it would then be excluded on purpose
			}
		}
		scores.add(page, count)
	}
	for _, group := range extrapolation.Groups {
		s.addEstimate(scores, group)
	}
	return scores.scores()
}

func (s *knownSite) isScored(c *inventory.Cell) bool { return hasScore(s.byCell[c].verdict) }

func pageScoreOf(held *inventory.HeldScore) *pb.PageScore {
	if held == nil {
		return nil
	}
	return &pb.PageScore{Value: held.Value, Caps: held.Caps}
}

// addEstimate scores unchecked URLs with each result of their sample, in that result's share.
func (s *knownSite) addEstimate(scores *scoring, group *inventory.SampleGroup) {
	byKey := func(c *inventory.Cell) inventory.CellKey { return inventory.CellKey{Key: c.Key, Stratum: c.Stratum} }
	byResult := func(c *inventory.Cell) inventory.CellKey {
		key := inventory.CellKey{Fetch: c.Fetch, Render: c.Render, Probe: c.Probe, Recent: c.Recent}
		key.Place = c.Place // inferFromRecent goes by these too
		return key
	}
	sample := s.merged(group.Sample, byResult)
	for _, unchecked := range s.merged(group.Unchecked, byKey) {
		for _, like := range sample {
			share := float64(unchecked.urls) * float64(like.urls) / float64(group.SampleSize)
			page := scoredPage{classifiedPage: unchecked.page, verdict: s.combine(like.stored, unchecked.knownGroup)}
			page.standIn = like.page
			scores.add(page, score.Count{Share: share})
		}
	}
}

// A mergedGroup is the first of some groups, with the number of URLs in them all.
type mergedGroup struct {
	*knownGroup
	urls int
}

func (s *knownSite) merged(cells []*inventory.Cell, keyOf func(*inventory.Cell) inventory.CellKey) (all []mergedGroup) {
	index := map[inventory.CellKey]int{}
	for _, c := range cells {
		at, isKnown := index[keyOf(c)]
		if !isKnown {
			at, index[keyOf(c)] = len(all), len(all)
			all = append(all, mergedGroup{knownGroup: s.byCell[c]})
		}
		all[at].urls += c.Count
	}
	return all
}

// fileGroups returns the issues of robots.txt and the sitemaps.
func (s *knownSite) fileGroups() (groups []report.Group) {
	for _, g := range s.Report.Groups {
		rule := s.registry.Lookup(g.ID)
		if g.Subject != rules.PageSubject && rule != nil && !rule.Readiness && !rule.Traffic {
			groups = append(groups, s.acceptOnFiles(g))
		}
	}
	return groups
}

func (s *knownSite) addFileFindings(scores *scoring) {
	for _, g := range s.fileGroups() {
		results := []rules.Result{{
			Rule:       g.ID,
			Grade:      rules.Grade{Status: g.Status, Severity: g.Severity},
			Confidence: g.Example.Impact.Confidence,
			Intended:   g.Example.Intended,
		}}
		if g.Subject != rules.RobotsSubject {
			scores.addFile("", results)
			continue
		}
		for _, url := range g.URLs {
			scores.addFile(weburl.FromString(url).Origin(), results)
		}
	}
}
