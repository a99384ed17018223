package inventory_test

import (
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
	"weak"

	"github.com/crawlsight/crawlsight/internal/analysis/inventory"
	"github.com/crawlsight/crawlsight/internal/analysis/templates"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

var firstNight = time.Date(2026, 1, 1, 2, 0, 0, 0, time.UTC)

// An archive is a site's inventory, in which every planned URL is fetched.
type archive struct {
	entries   []*inventory.Entry
	byURL     map[string]*inventory.Entry
	histories map[*inventory.Entry]*pb.PageHistory
	options   inventory.PlanOptions
}

func newArchive(budget int) *archive {
	return &archive{
		byURL:     map[string]*inventory.Entry{},
		histories: map[*inventory.Entry]*pb.PageHistory{},
		options:   inventory.PlanOptions{Size: budget, Now: firstNight},
	}
}

// add lists articles of eight sections and ten years.
func (a *archive) add(host string, articles int) []*inventory.Entry {
	from := len(a.entries)
	for n := range articles {
		section, year := fmt.Sprintf("/s%d/", n%8), 2016+10*n/articles
		e := &inventory.Entry{URL: fmt.Sprint("https://", host, section, year, "/story-", from+n)}
		e.Known, e.InScope, e.Listed = true, true, true
		e.Place = templates.Place{Kind: templates.Article, Template: "article", Section: section}
		e.Year, e.Modified = uint16(year), time.Date(year, 1, 1, 0, n, 0, 0, time.UTC).UnixMilli()
		a.entries, a.byURL[e.URL] = append(a.entries, e), e
	}
	return a.entries[from:]
}

func (a *archive) plan() inventory.Plan {
	planner := inventory.NewPlanner(a.options)
	for _, e := range a.entries {
		planner.Add(e)
	}
	return planner.Plan()
}

// night fetches the first plan alone, as if links took all the room that it leaves them.
func (a *archive) night() []*pb.UrlDiscovered {
	urls, turns := a.plan().URLs, inventory.NewTurns(a.options.Cursors)
	for _, planned := range urls {
		e := a.byURL[planned.Url]
		e.Fetch.At, e.IsNew = a.options.Now.UnixMilli(), false
		e.Fetch.Marks = inventory.NextMarks(a.histories[e], planned.PlannedFor, e.Listed)
		e.RunAt = e.Fetch.At
		e.Attempt, a.histories[e] = e.Fetch, &pb.PageHistory{Marks: uint32(e.Fetch.Marks)}
		if isInTurn(planned) {
			turns.Add(e.URL, true)
		}
	}
	a.options.Cursors = turns.Cursors()
	a.options.LastRun, a.options.Now = a.options.Now, a.options.Now.AddDate(0, 0, 1)
	return urls
}

func count(urls []*pb.UrlDiscovered, condition func(*pb.UrlDiscovered) bool) (n int) {
	for _, u := range urls {
		if condition(u) {
			n++
		}
	}
	return n
}

func isInTurn(u *pb.UrlDiscovered) bool { return u.PlannedFor == pb.PlanReason_PLAN_REASON_ROTATION }

func isAtRandom(u *pb.UrlDiscovered) bool {
	return isInTurn(u) || u.PlannedFor == pb.PlanReason_PLAN_REASON_SAMPLE
}

func TestEveryURLHasItsTurnWithinFortyNights(t *testing.T) {
	for name, everyNight := range map[string]func(*archive){
		"a quiet site": func(*archive) {},
		"every lastmod is the clock, and every page fails": func(a *archive) {
			for _, e := range a.entries {
				e.Modified, e.Fetch.Failing = a.options.Now.UnixMilli(), e.IsChecked()
			}
		},
	} {
		a := newArchive(1000)
		a.add("example.com", 20_000)
		for night := 1; slices.ContainsFunc(a.entries, func(e *inventory.Entry) bool { return !e.IsChecked() }); night++ {
			everyNight(a)
			urls := a.night()
			if turns := count(urls, isAtRandom); night > 40 || len(urls) != 899 || turns < 500 {
				t.Fatalf("%s: night %d has %d URLs, %d of them in their turn", name, night, len(urls), turns)
			}
		}
	}
}

func TestNoURLHasASecondTurnBeforeAllHaveHadOne(t *testing.T) {
	a := newArchive(200)
	a.add("example.com", 2000)
	turns := map[string]int{}
	for range 30 {
		for _, u := range a.night() {
			turns[u.Url]++
		}
	}
	// The control sample is fetched every night.
	counts := slices.DeleteFunc(slices.Collect(maps.Values(turns)), func(n int) bool { return n == 30 })
	if len(turns) != 2000 || slices.Min(counts) < 2 || slices.Max(counts) > 4 {
		t.Errorf("%d URLs were fetched, from %d to %d times", len(turns), slices.Min(counts), slices.Max(counts))
	}
}

func TestTheURLsThatComeNextDoNotKeepTheFirstInMemory(t *testing.T) {
	a := newArchive(200)
	a.add("example.com", 2000)
	plan := a.plan()
	first, next := weak.Make(plan.URLs[0]), plan.Next
	runtime.GC()
	if first.Value() != nil || len(next) == 0 {
		t.Errorf("%v is still in memory beside the next %d URLs", first.Value(), len(next))
	}
	runtime.KeepAlive(next)
}

func TestURLsThatADeadlineHasCutOffComeNext(t *testing.T) {
	a := newArchive(200)
	a.add("example.com", 2000)
	a.add("slow.example.com", 2000)
	turns := inventory.NewTurns(nil)
	var cutOff []string
	for n, u := range slices.DeleteFunc(a.plan().URLs, func(u *pb.UrlDiscovered) bool { return !isInTurn(u) }) {
		isCutOff := n > 10 && strings.Contains(u.Url, "slow")
		if turns.Add(u.Url, !isCutOff); isCutOff {
			cutOff = append(cutOff, u.Url)
		}
	}
	a.options.Cursors = turns.Cursors()
	isFirstCutOff := func(u *pb.UrlDiscovered) bool { return slices.Contains(cutOff[:10], u.Url) }
	if n := count(a.plan().URLs, isFirstCutOff); n != 10 {
		t.Errorf("the next plan has %d of the first ten", n)
	}
}

func TestASiteWithoutSitemapsLeavesMostOfTheBudgetToLinks(t *testing.T) {
	a := newArchive(200)
	for _, e := range a.add("example.com", 2000) {
		e.Listed, e.Fetch.At, e.RunAt = false, 1, 1
	}
	if plan := a.plan(); len(plan.URLs) != 70 || len(plan.URLs)+len(plan.Next) < 200 {
		t.Errorf("%d URLs come before the links, and %d after", len(plan.URLs), len(plan.Next))
	}
}

func TestAURLThatHasLeftTheSitemapsIsCheckedOnce(t *testing.T) {
	a := newArchive(200)
	a.add("example.com", 10_000)
	urls := a.night()
	left := a.byURL[urls[len(urls)-1].Url]
	left.Listed = false
	for _, want := range []int{1, 0} {
		if n := count(a.night(), func(u *pb.UrlDiscovered) bool { return u.Url == left.URL }); n != want {
			t.Errorf("it was fetched %d times, and should have been %d times", n, want)
		}
	}
}

func TestTheFirstNightCoversEveryHostSectionAndYear(t *testing.T) {
	a := newArchive(1000)
	a.add("example.com", 50_000)
	a.add("fr.example.com", 5000)
	a.add("tiny.example.com", 3)
	strata, byHost := map[inventory.Stratum]bool{}, map[string]int{}
	for _, u := range a.night() {
		strata[a.byURL[u.Url].Stratum] = true
		byHost[strings.Split(u.Url, "/")[2]]++
	}
	if len(strata) != 80 || byHost["fr.example.com"] < 40 || byHost["tiny.example.com"] == 0 {
		t.Errorf("%d strata, and by host %v", len(strata), byHost)
	}
}

func TestThePlanStartsWithTheSamePagesEveryNightAndThenTheNewOnes(t *testing.T) {
	a := newArchive(1000)
	a.options.Navigation = []string{a.add("example.com", 20_000)[77].URL}
	first := a.night()
	added := a.add("example.com", 30)
	for _, e := range added {
		e.IsNew = true
	}
	failing := a.byURL[first[len(first)-1].Url]
	failing.Fetch.Failing = true
	second := a.night()
	position := func(plan []*pb.UrlDiscovered, url string) int {
		return slices.IndexFunc(plan, func(u *pb.UrlDiscovered) bool { return u.Url == url })
	}
	for _, u := range first[:40] {
		if at := position(second, u.Url); at < 0 || at > 50 {
			t.Errorf("the control page %s is at %d", u.Url, at)
		}
	}
	firstTurn := slices.IndexFunc(second, isInTurn)
	for _, url := range []string{a.options.Navigation[0], added[0].URL, added[29].URL, failing.URL} {
		if at := position(second, url); at < 0 || at > firstTurn {
			t.Errorf("%s is at %d, and the rotation starts at %d", url, at, firstTurn)
		}
	}
}

func TestDisallowedURLsDoNotUseUpTheBudget(t *testing.T) {
	a := newArchive(200)
	for n, e := range a.add("example.com", 10_000) {
		e.Disallowed = n%10 != 0
	}
	if n := count(a.night(), func(u *pb.UrlDiscovered) bool { return a.byURL[u.Url].Disallowed }); n != 1 {
		t.Errorf("the plan has %d disallowed URLs, and needs one as an example", n)
	}
}

func TestOnlyANamedBaselineMayTakeTheWholePlan(t *testing.T) {
	a := newArchive(200)
	for _, e := range a.add("example.com", 10_000)[:200] {
		a.options.Baseline = append(a.options.Baseline, e.URL)
	}
	if turns := count(a.plan().URLs, isAtRandom); turns < 100 {
		t.Errorf("after the previous run's pages, %d URLs have their turn", turns)
	}
	a.options.BaselineIsNamed = true
	inBaseline := func(u *pb.UrlDiscovered) bool { return slices.Contains(a.options.Baseline, u.Url) }
	if pages := count(a.plan().URLs, inBaseline); pages != 200 {
		t.Errorf("the plan has %d pages of the named run", pages)
	}
}

func TestThePlanDoesNotDependOnTheOrderOfTheURLs(t *testing.T) {
	a := newArchive(300)
	a.add("example.com", 5000)
	want := fmt.Sprint(a.plan().URLs)
	slices.Reverse(a.entries)
	if fmt.Sprint(a.plan().URLs) != want {
		t.Error("the plans differ")
	}
}
