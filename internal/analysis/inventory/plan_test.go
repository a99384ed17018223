package inventory_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/inventory"
	"github.com/crawlsight/crawlsight/internal/analysis/templates"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

var firstNight = time.Date(2026, 1, 1, 2, 0, 0, 0, time.UTC)

// An archive is a site's inventory, in which every planned URL is fetched.
type archive struct {
	entries []*inventory.Entry
	byURL   map[string]*inventory.Entry
	options inventory.PlanOptions
}

func newArchive(budget int) *archive {
	return &archive{byURL: map[string]*inventory.Entry{}, options: inventory.PlanOptions{Size: budget, Now: firstNight}}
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
	urls := a.plan().URLs
	for _, planned := range urls {
		e := a.byURL[planned.Url]
		e.Fetch.At, e.IsNew = a.options.Now.UnixMilli(), false
		e.Attempt = e.Fetch
	}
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
			if turns := count(urls, isInTurn); night > 40 || len(urls) != 899 || turns < 500 {
				t.Fatalf("%s: night %d has %d URLs, %d of them in their turn", name, night, len(urls), turns)
			}
		}
	}
}

func TestTheLongestUncheckedURLsComeNext(t *testing.T) {
	a := newArchive(100)
	for n, e := range a.add("example.com", 1000) {
		e.Attempt.At = firstNight.AddDate(0, 0, -1).UnixMilli() - int64(n)
		e.Fetch = e.Attempt
	}
	for _, u := range a.night() {
		if at := slices.Index(a.entries, a.byURL[u.Url]); isInTurn(u) && at < 900 {
			t.Errorf("%s came before %d URLs that have waited longer", u.Url, 999-at)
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
	if turns := count(a.plan().URLs, isInTurn); turns < 100 {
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
