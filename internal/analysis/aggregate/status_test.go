package aggregate_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/aggregate"
	"github.com/crawlsight/crawlsight/internal/analysis/inventory"
	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/builtin"
	"github.com/crawlsight/crawlsight/internal/analysis/templates"
	"github.com/crawlsight/crawlsight/internal/testenv"
	"github.com/crawlsight/crawlsight/pkg/finding"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

const noindexID = "M2.index.noindex"

// The results that the pages of a rotatingSite have.
const (
	healthyResult inventory.ResultID = 1 + iota
	noindexResult
)

// A rotatingSite has 20,000 articles, of which the real planner picks 1,000 a night.
type rotatingSite struct {
	entries []inventory.Entry
	noindex []bool
	lastRun time.Time
}

func newRotatingSite(seed int) *rotatingSite {
	s := &rotatingSite{entries: make([]inventory.Entry, 20_000), noindex: make([]bool, 20_000)}
	random := rand.New(rand.NewPCG(uint64(seed), 0)) //nolint:gosec // it is meant to repeat
	for n := range s.entries {
		e, section := &s.entries[n], fmt.Sprintf("/s%d/", random.IntN(1+random.IntN(12)))
		e.URL, e.Known, e.InScope, e.Listed = fmt.Sprint("https://example.com", section, seed, "-", n), true, true, true
		e.Place = templates.Place{Kind: templates.Article, Template: "article", Section: section}
		e.Year, e.Modified = uint16(2016+n/2000), int64(1+n)
	}
	return s
}

func (s *rotatingSite) setNoindex(has func(n int) bool) (pages int) {
	for n := range s.noindex {
		if s.noindex[n] = has(n); s.noindex[n] {
			pages++
		}
	}
	return pages
}

// night returns the estimate for the noindex, and the site's status.
func (s *rotatingSite) night() (report.Estimate, *report.Status) {
	now := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	if !s.lastRun.IsZero() {
		now = s.lastRun.AddDate(0, 0, 1)
	}
	planner := inventory.NewPlanner(inventory.PlanOptions{Size: 1000, Now: now, LastRun: s.lastRun})
	for n := range s.entries {
		planner.Add(&s.entries[n])
	}
	planned := map[string]inventory.Parts{}
	for _, u := range planner.Plan().URLs {
		if planned[u.Url] = inventory.Fetch; u.PlannedFor == pb.PlanReason_PLAN_REASON_ROTATION {
			planned[u.Url] |= inventory.Sampled
		}
	}
	census := inventory.NewCensus("", now, now)
	for n := range s.entries {
		e := &s.entries[n]
		if parts := planned[e.URL]; parts != 0 {
			e.Fetch = inventory.Check{Parts: parts, At: now.UnixMilli(), Result: healthyResult, Failing: s.noindex[n]}
			if s.noindex[n] {
				e.Fetch.Result = noindexResult
			}
			e.Attempt, e.Sampled = e.Fetch, e.Sampled || parts&inventory.Sampled != 0
		}
		census.Add(e)
	}
	s.lastRun = now
	status, _ := aggregate.Status(builtin.Rules(), aggregate.StatusInput{
		Settings: testenv.Settings("https://example.com/"),
		Report:   &report.Report{},
		Robots:   []*pb.RobotsSnapshot{{Origin: "https://example.com", State: pb.RobotsState_ROBOTS_STATE_MISSING}},
		Census:   census,
		Results:  inventory.Results{healthyResult: resultWith(finding.Pass, 0), noindexResult: resultWith(finding.Fail, 5)},
	})
	if at := slices.IndexFunc(status.Groups, func(g report.SiteGroup) bool { return g.ID == noindexID }); at >= 0 {
		return status.Groups[at].Estimate, status
	}
	return report.Estimate{}, status
}

func resultWith(status finding.Status, severity int) *inventory.Result {
	rule := builtin.Rules().Lookup(noindexID)
	verdict := inventory.Verdict{Response: inventory.HTMLPage, Wanted: true, Findings: []inventory.Finding{{
		Rule: noindexID, Grade: rules.Grade{Status: status, Severity: severity}, Axis: rule.Axis(),
		Confidence: rule.Confidence, Part: inventory.Fetch,
	}}}
	return &inventory.Result{IfListed: verdict, IfUnlisted: verdict, Measured: inventory.Fetch}
}

func holds(e report.Estimate, truth int) bool { return e.Low <= truth && truth <= e.High }

// The newest pages and the failing ones are fetched out of turn, so they must not bias the estimate.
func TestTheIntervalHoldsTheTruthOnNineSitesInTen(t *testing.T) {
	t.Parallel()
	const sites = 100
	var hits, widths [2]int
	for seed := range sites {
		s := newRotatingSite(seed)
		random := rand.New(rand.NewPCG(uint64(seed), 1)) //nolint:gosec // it is meant to repeat
		share, from := 0.01+0.4*random.Float64()*random.Float64(), random.IntN(19_000)
		truth := s.setNoindex([]func(n int) bool{
			func(int) bool { return random.Float64() < share },
			func(n int) bool { return n >= from },
			func(n int) bool { return n >= from && n < from+1000 },
			func(n int) bool { return s.entries[n].Section == "/s1/" && random.Float64() < 2*share },
			func(n int) bool { return random.Float64() < share*float64(n)/20_000 },
		}[seed%5])
		for night := range hits {
			estimate, _ := s.night()
			if widths[night] += estimate.High - estimate.Low; holds(estimate, truth) {
				hits[night]++
			}
		}
	}
	t.Logf("on the first two nights, %v intervals held the truth; their mean widths were %d and %d",
		hits, widths[0]/sites, widths[1]/sites)
	if min(hits[0], hits[1]) < 90 || widths[0]/sites > 1500 || widths[1] >= widths[0] {
		t.Fail()
	}
}

func TestTheStatusFollowsAReleaseThatReachesOneYear(t *testing.T) {
	t.Parallel()
	s := newRotatingSite(0)
	s.setNoindex(func(n int) bool { return n%20 == 0 })
	for range 30 {
		s.night()
	}
	truth := s.setNoindex(func(n int) bool { return n%20 == 0 || n < 400 })
	if estimate, _ := s.night(); !holds(estimate, truth) {
		t.Errorf("%d pages have it, and the estimate is %+v", truth, estimate)
	}
}

func TestTheStatusFollowsAReleaseAndItsFixOnTheSameNight(t *testing.T) {
	t.Parallel()
	s := newRotatingSite(0)
	for range 12 {
		s.night()
	}
	truth := s.setNoindex(func(int) bool { return true })
	if estimate, status := s.night(); !holds(estimate, truth) || *status.Scores.Search.Value > 40 {
		t.Errorf("after the release: %+v, and a score of %v", estimate, *status.Scores.Search.Value)
	}
	s.setNoindex(func(int) bool { return false })
	if estimate, status := s.night(); estimate.Value != 0 || *status.Scores.Search.Value < 90 {
		t.Errorf("after the fix: %+v, and a score of %v", estimate, *status.Scores.Search.Value)
	}
}
