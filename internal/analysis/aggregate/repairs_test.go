package aggregate_test

import (
	"slices"
	"testing"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/inventory"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/proberules"
	"github.com/crawlsight/crawlsight/pkg/finding"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

func (s *rotatingSite) inSection(section string) (pages []int) {
	for n, e := range s.entries {
		if e.Section == section {
			pages = append(pages, n)
		}
	}
	return pages
}

// checkOutOfTurn fetches some pages an hour after the last night.
func (s *rotatingSite) checkOutOfTurn(pages []int, marks inventory.Marks) {
	for _, n := range pages {
		s.check(n, pb.PlanReason_PLAN_REASON_UNSPECIFIED, s.lastRun.Add(time.Hour))
		s.entries[n].Fetch.Marks |= marks
	}
}

func TestTheRepairOfASectionLeavesTheFailuresOfAnotherStanding(t *testing.T) {
	t.Parallel()
	s := newRotatingSite(0)
	own := s.inSection("/s0/")[:3]
	s.setNoindex(func(n int) bool { return s.entries[n].Section == "/s1/" || slices.Contains(own, n) })
	s.night()
	s.checkOutOfTurn(slices.Concat(s.inSection("/s1/"), own), inventory.Unplanned)
	s.setNoindex(func(n int) bool { return slices.Contains(own, n) })
	estimate, status := s.night()
	if s.entries[own[0]].Fetch.At == s.lastRun.UnixMilli() {
		t.Fatal("the night has fetched the pages, so their old checks are not tested")
	}
	if estimate.Low != len(own) || status.Visibility.Lost != len(own) || status.Scores.Search.Band == "A" {
		t.Errorf("got %+v, %d kept out, and the band %s", estimate, status.Visibility.Lost, status.Scores.Search.Band)
	}
}

// The section has no earlier rotation to compare with, and no page that lost its redirect did so in its turn.
func TestAFaultThatReplacesASectionsRedirectsIsEstimatedFromTheLastRotation(t *testing.T) {
	t.Parallel()
	s := newRotatingSite(0)
	section := s.inSection("/s11/")
	for _, n := range section {
		s.entries[n].Year = 2016
	}
	for range 4 {
		s.night()
	}
	redirected := slices.DeleteFunc(slices.Clone(section), func(n int) bool { return !s.entries[n].IsChecked() })
	for _, n := range redirected {
		s.entries[n].Fetch.Result = redirectResult
		s.entries[n].Fetch.Marks &^= inventory.FirstInTurn
	}
	truth := s.setNoindex(func(n int) bool { return s.entries[n].Section == "/s11/" })
	s.night()
	s.checkOutOfTurn(slices.DeleteFunc(redirected, func(n int) bool { return s.entries[n].Fetch.Failing })[:3], 0)
	if estimate, _ := s.status(); 10*estimate.Value < 9*truth {
		t.Errorf("%d pages have it, and the estimate is %+v", truth, estimate)
	}
}

func TestARecheckStandsForThePagesThatItDidNotFetch(t *testing.T) {
	t.Parallel()
	const recheck = inventory.Unplanned | inventory.Rechecked
	for name, c := range map[string]struct {
		marks       inventory.Marks
		brokenAgain bool
		isRepaired  bool
	}{
		"a recheck":                         {marks: recheck, isRepaired: true},
		"a list, which is no random sample": {marks: inventory.Unplanned},
		"a recheck, and then a failure":     {marks: recheck, brokenAgain: true},
	} {
		s := newRotatingSite(0)
		s.setNoindex(func(n int) bool { return s.entries[n].Section == "/s1/" })
		s.night()
		failing := slices.DeleteFunc(s.inSection("/s1/"), func(n int) bool { return !s.entries[n].IsChecked() })
		if c.brokenAgain {
			s.checkOutOfTurn(failing[:1], inventory.Unplanned)
		}
		s.setNoindex(func(int) bool { return false })
		var sample []int
		for i := 1; i < len(failing); i += 2 {
			sample = append(sample, failing[i])
		}
		s.checkOutOfTurn(sample, c.marks)
		estimate, status := s.status()
		isRepaired := estimate.Value == 0 && status.Visibility.Lost == 0 && status.Scores.Search.Band == "A"
		if isRepaired != c.isRepaired || !isRepaired && estimate.Low < len(failing) {
			t.Errorf("%s: got %+v, %d pages kept out, and the band %s",
				name, estimate, status.Visibility.Lost, status.Scores.Search.Band)
		}
	}
}

// ownBlock is the result of a probe of the page itself.
func ownBlock() *inventory.Result {
	result := resultWith(proberules.AIBotChallenged.ID, inventory.Probe, finding.Fail, 5)
	result.Measured = inventory.Probe
	block := &result.IfListed.Findings[0]
	block.Agent, block.Inferred = "OAI-SearchBot", false
	return result
}

func TestALiftedBlockIsInDoubtUnlessItWasAPagesOwn(t *testing.T) {
	t.Parallel()
	for blocked, want := range map[int]int{1: 1, 12: 0} {
		s := newRotatingSite(0)
		s.night()
		pages := slices.DeleteFunc(s.inSection("/s1/"), func(n int) bool { return !s.entries[n].IsChecked() })
		for _, n := range pages[:blocked] {
			s.entries[n].Probe = inventory.Check{Parts: inventory.Probe, At: 1, Result: blockedResult}
		}
		for _, n := range pages[blocked : blocked+5] {
			s.entries[n].Probe = inventory.Check{Parts: inventory.Probe, At: s.lastRun.UnixMilli(), Result: probedResult}
		}
		if _, status := s.status(); status.Visibility.Lost != want {
			t.Errorf("of %d pages that were blocked, %d are kept out", blocked, status.Visibility.Lost)
		}
	}
}
