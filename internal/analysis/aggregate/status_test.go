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
	"github.com/crawlsight/crawlsight/internal/analysis/rules/proberules"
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
	servedResult
	challengedResult
	probedResult
	blockedResult
	redirectResult
)

var results = inventory.Results{
	healthyResult:    resultWith("M17.sitemap.ok", inventory.Fetch, finding.Pass, 0),
	noindexResult:    resultWith(noindexID, inventory.Fetch, finding.Fail, 5),
	servedResult:     {},
	challengedResult: resultWith(proberules.AIBotChallenged.ID, inventory.Probe, finding.Fail, 5),
	probedResult:     {Measured: inventory.Probe},
	blockedResult:    ownBlock(),
	redirectResult:   resultWith("M17.sitemap.listed_redirect", inventory.Fetch, finding.Warn, 2),
}

// A rotatingSite has 20,000 articles, of which the real planner picks 1,000 a night.
type rotatingSite struct {
	entries []inventory.Entry
	noindex []bool
	// probe is the result that every fetched page gets from the probes, if there are any.
	probe   inventory.ResultID
	lastRun time.Time
	cursors inventory.Cursors
	last    *report.Status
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
	planner := inventory.NewPlanner(inventory.PlanOptions{Size: 1000, Now: now, LastRun: s.lastRun, Cursors: s.cursors})
	for n := range s.entries {
		planner.Add(&s.entries[n])
	}
	planned, turns := map[string]*pb.UrlDiscovered{}, inventory.NewTurns(s.cursors)
	for _, u := range planner.Plan().URLs {
		if planned[u.Url] = u; u.PlannedFor == pb.PlanReason_PLAN_REASON_ROTATION {
			turns.Add(u.Url, true)
		}
	}
	for n, e := range s.entries {
		if u := planned[e.URL]; u != nil {
			s.check(n, u.PlannedFor, now)
		}
	}
	s.lastRun, s.cursors = now, turns.Cursors()
	return s.status()
}

func (s *rotatingSite) status() (report.Estimate, *report.Status) {
	census := inventory.NewCensus("", s.lastRun, s.lastRun)
	for n := range s.entries {
		census.Add(&s.entries[n])
	}
	status := aggregate.Status(builtin.Rules(), aggregate.StatusInput{
		Settings: testenv.Settings("https://example.com/"),
		Report:   &report.Report{},
		Robots:   []*pb.RobotsSnapshot{{Origin: "https://example.com", State: pb.RobotsState_ROBOTS_STATE_MISSING}},
		Census:   census,
		Last:     s.last,
		Results:  results,
	}).Status
	s.last = status
	if at := slices.IndexFunc(status.Groups, func(g report.SiteGroup) bool { return g.ID == noindexID }); at >= 0 {
		return status.Groups[at].Estimate, status
	}
	return report.Estimate{}, status
}

func (s *rotatingSite) check(n int, reason pb.PlanReason, now time.Time) {
	e := &s.entries[n]
	var last *pb.PageHistory
	if e.IsChecked() {
		last = &pb.PageHistory{Marks: uint32(e.Fetch.Marks)}
	}
	e.Fetch = inventory.Check{
		Parts: inventory.Fetch, Marks: inventory.NextMarks(last, reason, true), At: now.UnixMilli(),
		Result: healthyResult, Previous: e.Fetch.Result, Failing: s.noindex[n],
	}
	if s.noindex[n] {
		e.Fetch.Result = noindexResult
	}
	if e.Attempt, e.RunAt = e.Fetch, e.Fetch.At; s.probe != 0 {
		e.Probe = inventory.Check{Parts: inventory.Probe, At: e.Fetch.At, Result: s.probe}
	}
}

func resultWith(id string, part inventory.Parts, status finding.Status, severity int) *inventory.Result {
	rule := builtin.Rules().Lookup(id)
	verdict := inventory.Verdict{Response: inventory.HTMLPage, Wanted: true, Findings: []inventory.Finding{{
		Rule: id, Grade: rules.Grade{Status: status, Severity: severity}, Axis: rule.Axis(),
		Confidence: rule.Confidence, Part: part, Inferred: part == inventory.Probe,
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

func TestTheEstimateIsNotBelowThePagesThatStillFail(t *testing.T) {
	t.Parallel()
	s := newRotatingSite(4)
	for range 26 {
		s.night()
	}
	s.setNoindex(func(n int) bool { return n%10 < 3 })
	for night := range 30 {
		estimate, status := s.night()
		at := slices.IndexFunc(status.Groups, func(g report.SiteGroup) bool { return g.ID == noindexID })
		if pages := status.Groups[at].Pages; estimate.Value < pages {
			t.Fatalf("night %d has measured %d pages, and estimates %+v", night, pages, estimate)
		}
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

// The newest pages are fetched together, and so are the failing ones. Neither may look like a release later on.
func TestASiteThatDoesNotChangeIsNeverTakenToHaveChanged(t *testing.T) {
	t.Parallel()
	for name, has := range map[string]func(int) bool{
		"the newest pages": func(n int) bool { return n >= 19_750 },
		"one year":         func(n int) bool { return n/2000 == 4 },
		"here and there":   func(n int) bool { return n%23 == 0 },
	} {
		s := newRotatingSite(1)
		truth := s.setNoindex(has)
		for night := 1; night <= 60; night++ {
			e, status := s.night()
			// One interval in twenty misses the truth, but not by much.
			twiceAsWide := report.Estimate{Low: 2*e.Low - e.Value, High: 2*e.High - e.Value}
			if status.HasRisen(noindexID, "") || status.Waiting == 0 && !e.IsExact() || !holds(twiceAsWide, truth) {
				t.Fatalf("%s: %d pages have it, and night %d has %+v", name, truth, night, status.Groups)
			}
		}
	}
}

func TestAReleaseShowsAmongPagesThatWereNeverChecked(t *testing.T) {
	t.Parallel()
	s := newRotatingSite(2)
	s.night()
	truth := s.setNoindex(func(n int) bool { return n/2000 == 4 })
	if estimate, status := s.night(); !status.HasRisen(noindexID, "") || !holds(estimate, truth) {
		t.Errorf("%d pages have it, and the status has %+v", truth, status.Groups)
	}
	// The first night's checks stay out of date until they have been repeated.
	for night := 3; night <= 60; night++ {
		if estimate, _ := s.night(); !holds(estimate, truth) || night == 60 && !estimate.IsExact() {
			t.Fatalf("%d pages have it, and night %d has %+v", truth, night, estimate)
		}
	}
}

func TestTheEstimateHoldsOnEveryNightAfterAReleaseOnACoveredSite(t *testing.T) {
	t.Parallel()
	s := newRotatingSite(3)
	for range 30 {
		s.night()
	}
	truth, misses := s.setNoindex(func(n int) bool { return n/2000 == 4 && n%2 == 0 }), 0
	for range 20 {
		if estimate, _ := s.night(); !holds(estimate, truth) {
			misses++
		}
	}
	s.setNoindex(func(int) bool { return false })
	if estimate, _ := s.night(); misses > 2 || estimate.Value != 0 {
		t.Errorf("the interval missed on %d nights of 20, and after the fix it is %+v", misses, estimate)
	}
}

func TestAFirewallChangesTheSitesScoreOnTheSameNight(t *testing.T) {
	t.Parallel()
	s := newRotatingSite(0)
	s.probe = servedResult
	for range 5 {
		s.night()
	}
	s.probe = challengedResult
	var scores []float64
	for range 3 {
		_, status := s.night()
		scores = append(scores, *status.Scores.AI.Value)
	}
	s.probe = servedResult
	if _, status := s.night(); scores[0] > 70 || scores[0] != scores[2] || *status.Scores.AI.Value < 90 {
		t.Errorf("the scores are %v behind the firewall, and %v after it", scores, *status.Scores.AI.Value)
	}
}

func TestAnOldRenderDoesNotCapASiteWhoseShellsAreWholeAgain(t *testing.T) {
	const shell, whole inventory.ResultID = 1, 2
	stored := inventory.Results{
		shell: resultWith("M4.render.csr_only_primary_content", inventory.Render, finding.Fail, 5),
		whole: results[healthyResult],
	}
	stored[shell].Facts = []inventory.Fact{{Kind: inventory.LooksLikeShell, Part: inventory.Fetch}}
	now := time.Date(2026, 1, 2, 0, 0, 0, 0, time.UTC)
	isReported := func(tonight ...inventory.ResultID) bool {
		census := inventory.NewCensus("", now, now)
		for n, e := range newRotatingSite(0).entries[:20] {
			check := inventory.Check{Parts: inventory.Fetch | inventory.Render, At: 1, Result: shell}
			if n < len(tonight) {
				check.At, check.Result, check.Previous = now.UnixMilli(), tonight[n], shell
			}
			e.Section, e.Fetch, e.Attempt, e.Render = "/culture/", check, check, check
			census.Add(&e)
		}
		status := aggregate.Status(builtin.Rules(), aggregate.StatusInput{
			Settings: testenv.Settings("https://example.com/"), Report: &report.Report{}, Census: census, Results: stored,
		})
		return slices.ContainsFunc(status.Groups, func(g report.SiteGroup) bool { return g.Severity == 5 })
	}
	five := slices.Repeat([]inventory.ResultID{whole}, 5)
	if isReported(five...) || !isReported(five[:4]...) || !isReported(append(five, shell)...) {
		t.Error("it takes five repaired pages, and no shell among those that were fetched with them")
	}
}
