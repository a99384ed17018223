package store_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/zeebo/xxh3"

	"github.com/crawlsight/crawlsight/internal/analysis/aggregate"
	"github.com/crawlsight/crawlsight/internal/analysis/gsc"
	"github.com/crawlsight/crawlsight/internal/analysis/logjoin"
	"github.com/crawlsight/crawlsight/internal/analysis/pageclass"
	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/builtin"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/model/robotspolicy"
	"github.com/crawlsight/crawlsight/internal/model/traffic"
	"github.com/crawlsight/crawlsight/internal/store"
	"github.com/crawlsight/crawlsight/internal/testenv"
	"github.com/crawlsight/crawlsight/pkg/bots"
	"github.com/crawlsight/crawlsight/pkg/finding"
	"github.com/crawlsight/crawlsight/pkg/pagefacts"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

const origin = "https://example.com"

// response returns a response without HTML, for a URL from the operator's list.
func response(path string, status uint32) *pb.PageFetched {
	return &pb.PageFetched{
		Discovered: &pb.UrlDiscovered{Url: origin + path, Source: pb.Source_SOURCE_LIST},
		Outcome:    pb.Outcome_OUTCOME_FETCHED,
		Status:     status,
		FetchedAt:  timestamppb.New(started),
	}
}

func htmlPage(path, title, head string, robotsHeaders ...string) *pb.PageFetched {
	page := response(path, 200)
	page.XRobotsTag = robotsHeaders
	page.Facts = pagefacts.Extract([]byte("<title>"+title+"</title>"+head+"<p>Text</p>"), pagefacts.Options{}).Facts
	page.Facts.Lead = "The lead."
	page.Facts.TextHash, page.Facts.Body = xxh3.HashString(path), nil
	return page
}

func redirect(path, to string) *pb.PageFetched {
	page := response(path, 301)
	page.Outcome = pb.Outcome_OUTCOME_REDIRECTED
	page.RedirectTo = origin + to
	return page
}

// scoreRun stores and scores a run of some pages, as the scorer does. Its robots.txt disallows /closed.
func scoreRun(t *testing.T, db *store.Store, id string, at time.Time, pages ...*pb.PageFetched) *report.Report {
	t.Helper()
	ctx := t.Context()
	registry := builtin.Rules()
	settings := testenv.Settings(origin + "/")
	policy := robotspolicy.NewPolicy(&pb.RobotsSnapshot{
		Origin: origin,
		State:  pb.RobotsState_ROBOTS_STATE_READ,
		Body:   []byte("User-agent: *\nDisallow: /closed\n"),
	}, bots.Builtin().Bots)
	results := []*pb.StageResult{registry.RobotsFile(policy)}
	for _, page := range pages {
		u, err := weburl.Parse(page.Discovered.Url)
		mustSucceed(t, err)
		results = append(results, registry.Eligibility(u, page), registry.Access(u, page, policy))
	}
	rows := db.Run(id, at)
	mustSucceed(t, rows.Insert(ctx, []*pb.FindingsEmitted{{Results: results}}))

	evidence, err := rows.Evidence(ctx, settings)
	mustSucceed(t, err)
	verdicts := rows.Verdicts()
	r, err := aggregate.Site(ctx, registry, evidence, func(v aggregate.PageResult) error { return verdicts.Add(ctx, v) })
	mustSucceed(t, err, verdicts.Finish(ctx))
	r.Readiness.Citability, err = aggregate.AssessArticles(ctx, rows)
	r.Run = report.NewRun(id, at, settings, report.Done)
	r.Run.FinishedAt = at.Add(time.Minute)
	mustSucceed(t, err, db.SaveRun(ctx, r, settings), db.DropScoringInput(ctx, id))
	return r
}

// expect returns a check of a call's two results, which compares the first as fmt prints it.
func expect(t *testing.T, what, want string) func(got any, err error) {
	return func(got any, err error) {
		t.Helper()
		if err != nil || fmt.Sprint(got) != want {
			t.Errorf("%s: got %v (%v), want %s", what, got, err, want)
		}
	}
}

func TestLogsAreJoinedWithAStoredRun(t *testing.T) {
	db := emptyStore(t, "http")
	ctx := t.Context()
	r := scoreRun(t, db, "run", started, htmlPage("/", "Home", ""), htmlPage("/a%20b", "A", ""))
	hit := func(id uint64, target string, status int) traffic.Hit {
		return traffic.Hit{
			ID: id, Time: started.Add(time.Hour), Target: target, Status: status,
			Bot: "GPTBot", Class: bots.Training, Basis: traffic.InRange,
		}
	}
	mustSucceed(t,
		db.AddHits(ctx, site, []traffic.Hit{hit(1, "/%61%20b", 403), hit(2, "/%61%20b", 403), hit(3, "/closed", 200)}),
		db.AddLoads(ctx, site, []traffic.Load{{Logged: []traffic.Span{{From: started, Until: day(1)}}}}),
	)
	settings, err := db.RunSettings(ctx, "run")
	mustSucceed(t, err)
	joined, err := logjoin.Join(ctx, builtin.Rules(), db, r, settings)
	mustSucceed(t, err)

	var found []string
	var refused finding.Finding
	err = db.Findings(ctx, r.Run, func(f finding.Finding) error {
		if builtin.Rules().IsTraffic(f.ID) && f.Status.IsProblem() {
			found = append(found, f.ID+" "+f.Location.URL)
		}
		if f.ID == "M14.logs.refused" {
			refused = f
		}
		return nil
	})
	want := "[M14.logs.refused " + origin + "/a%20b M14.logs.disallowed_fetched " + origin + "/closed]"
	expect(t, "the findings", want)(found, err)
	if list, err := db.RequestedURLsOf(ctx, "run", refused, "a b", 0, 9); len(list) != 1 || list[0].Requests != 2 {
		t.Errorf("the URLs of the issue: got %v, %v", list, err)
	}
	if visits, err := db.Visits(ctx, site, site.WithPath("/closed"), joined.Period); len(visits) != 1 {
		t.Errorf("the visits: got %v, %v", visits, err)
	}
	if stored, err := db.Report(ctx, "run"); err != nil || stored.Traffic.Visitor("GPTBot").Verified != 3 {
		t.Errorf("the report: got %+v, %v", stored, err)
	}
}

func TestAnExportIsJoinedWithAStoredRun(t *testing.T) {
	db := emptyStore(t, "http")
	scoreRun(t, db, "run", started,
		htmlPage("/", "Home", ""), redirect("/old", "/new"), htmlPage("/new", "New", "", "noindex"))
	pages := map[string]uint64{origin + "/": 1, origin + "/old": 20, origin + "/closed": 300, origin + "/unseen": 4000}
	export := gsc.Export{ImportedAt: day(1), Pages: pages}
	expect(t, "the hosts", "[example.com]")(db.ImportImpressions(t.Context(), export))

	expect(t, "before the import", "<nil>")(gsc.JoinRun(t.Context(), db, "run", started))
	got, err := gsc.JoinRun(t.Context(), db, "run", day(1))
	if err != nil || got.Total != 4321 || got.BlockedImpressions != 320 || got.Unseen != 1 {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestOnlySentencesOfOtherArticlesCountAsRepeated(t *testing.T) {
	db := emptyStore(t, "http")
	article := func(path, head string, sentence uint64) *pb.PageFetched {
		page := htmlPage(path, path, head)
		page.IsStory = true
		page.Passages = []*pb.Passage{{Opening: path, Words: 60, Sentences: []uint64{sentence}}}
		return page
	}
	r := scoreRun(t, db, "run", started,
		article("/own", "", 1), article("/own?print", `<link rel=canonical href="`+origin+`/own">`, 1),
		article("/wire-1", "", 2), article("/wire-2", "", 2))
	if got := r.Readiness.Citability.Articles; got != 3 {
		t.Errorf("%d articles are scored", got)
	}
	for path, want := range map[string]float64{"/own": 100, "/wire-1": 0} {
		if got, err := db.Article(t.Context(), "run", origin+path); err != nil || *got.Originality != want {
			t.Errorf("%s: got %+v, %v", path, got, err)
		}
	}
}

func TestTwoRunsOfASite(t *testing.T) {
	db := emptyStore(t, "http")
	ctx := t.Context()
	before := scoreRun(t, db, "before", day(0), htmlPage("/", "Home", ""), htmlPage("/a", "A", ""))
	after := scoreRun(t, db, "after", day(1), htmlPage("/", "Home", ""), htmlPage("/a", "A", "", "noindex"))
	expect(t, "the previous run", "before")(db.Previous(ctx, after.Run))
	expect(t, "the latest run", "after")(db.Latest(ctx, "", "example.com"))
	if runs, err := db.RecentRuns(ctx, 9); len(runs) != 2 || runs[0].Failures != runs[1].Failures+1 {
		t.Fatalf("got %+v, %v", runs, err)
	}

	const noindex = "M2.index.noindex"
	problems, err := db.Problems(ctx, []string{"after"})
	at := slices.IndexFunc(problems["after"], func(k store.CauseKey) bool { return k.Rule == noindex })
	if at < 0 {
		t.Fatalf("got %v, %v", problems, err)
	}
	histories, err := db.CauseHistories(ctx, after.Run, after.Run.StartedAt)
	expect(t, "first seen", day(1).String())(histories[problems["after"][at]].FirstSeen, err)

	page, err := db.Page(ctx, "after", origin+"/a")
	if err != nil || page.Raw.Title != "A" || len(page.NoindexFor) == 0 {
		t.Fatalf("got %+v, %v", page, err)
	}
	filter := store.Filter{RunID: "after", Classes: []pageclass.ID{page.Class}, Search: "/A"}
	if lines, err := db.ListPages(ctx, filter, "", "", 9); len(lines) != 1 || lines[0].URL != page.URL {
		t.Errorf("the list: got %+v, %v", lines, err)
	}
	if counts, err := db.ClassCounts(ctx, filter); len(counts) != 1 || counts[0].Pages != 1 {
		t.Errorf("the counts: got %+v, %v", counts, err)
	}
	if found, err := db.FindingsAt(ctx, after.Run, page.URL); len(found) != 1 || len(found[page.URL]) == 0 {
		t.Errorf("the findings: got %v, %v", found, err)
	}

	var changed [][2]pageclass.ID
	runs := store.RunPair{Before: before.Run, After: after.Run}
	pairs, err := db.Pairs(ctx, runs)
	mustSucceed(t, err)
	for _, p := range pairs {
		if p.After == page.Class && p.Before != 0 {
			changed = append(changed, [2]pageclass.ID{p.Before, p.After})
		}
	}
	var urls []string
	err = db.PairedPages(ctx, runs, changed, store.URLRange{}, func(p store.Pair) error {
		urls = append(urls, p.URLs...)
		return nil
	})
	expect(t, "the changed pages", "["+page.URL+"]")(urls, err)
}
