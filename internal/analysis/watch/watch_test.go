package watch_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/pageclass"
	"github.com/crawlsight/crawlsight/internal/analysis/watch"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
)

var (
	noon = time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)

	noindex    = watch.Problem{Key: "noindex", Check: pageclass.Content}
	notFound   = watch.Problem{Key: "404", Check: pageclass.Request}
	challenged = watch.Problem{Key: "challenge", Check: pageclass.As("OAI-SearchBot")}
)

func fetched(problems ...watch.Problem) watch.Observation {
	return watch.Observation{Problems: problems, Seen: []pageclass.CheckKind{pageclass.Request, pageclass.Content}}
}

func TestAChangeIsConfirmedBeforeItCounts(t *testing.T) {
	good, gone := fetched(), watch.Observation{Problems: []watch.Problem{notFound}, IsRemoved: true}
	unread := watch.Observation{Unmeasured: "It timed out on our side"}
	for want, checks := range map[string][]watch.Observation{
		"[confirming confirming ok]":              {fetched(notFound), fetched(notFound), good},
		"[confirming confirming failing]":         {fetched(notFound), fetched(notFound), fetched(notFound)},
		"[ok confirming ok confirming]":           {good, fetched(noindex), good, fetched(noindex)},
		"[confirming failing confirming ok]":      {fetched(noindex), fetched(noindex), good, good},
		"[confirming failing failing failing]":    {fetched(noindex), fetched(noindex), unread, unread},
		"[ok confirming failing failing]":         {good, fetched(challenged), fetched(challenged), good},
		"[ok removed]":                            {good, gone},
		"[unknown ok]":                            {unread, good},
		"[confirming failing confirming failing]": {fetched(noindex), fetched(noindex), good, fetched(noindex)},
	} {
		p := &watch.Page{Role: watch.Article, Status: watch.Waiting, SeenAt: noon}
		var got []watch.Status
		for _, o := range checks {
			o.At = noon
			p.Record(o, watch.Interval(time.Minute))
			got = append(got, p.Status)
		}
		if fmt.Sprint(got) != want {
			t.Errorf("got %v, want %s", got, want)
		}
	}
}

func TestAnArticleIsCheckedAFewTimesOverTwoDays(t *testing.T) {
	p := &watch.Page{Role: watch.Article, Status: watch.Waiting, SeenAt: noon, NextAt: noon}
	var ages []time.Duration
	for !p.NextAt.IsZero() {
		o := fetched()
		o.At, ages = p.NextAt, append(ages, p.NextAt.Sub(noon))
		p.Record(o, watch.Interval(time.Minute))
	}
	if got := fmt.Sprint(ages); got != "[0s 15m0s 1h0m0s 6h0m0s 24h0m0s 48h0m0s]" {
		t.Errorf("it was checked after %s", got)
	}
}

func TestAnIncidentIsToldAgainOnlyOnceItHasDoubled(t *testing.T) {
	var state watch.State
	var got []string
	for _, step := range []struct{ minute, articles int }{{0, 2}, {1, 50}, {20, 50}, {40, 60}, {41, 0}, {42, 0}, {43, 1}} {
		fault := watch.Fault{Subject: watch.Pages, Problem: noindex, Articles: step.articles}
		for _, n := range state.ReportPages([]watch.Fault{fault}, true, noon.Add(time.Duration(step.minute)*time.Minute)) {
			got = append(got, fmt.Sprint(step.minute, " ", n.Stage, " ", n.Messages))
		}
	}
	if fmt.Sprint(got) != "[0 opened 1 20 grown 2 41 closed 3 43 opened 1]" {
		t.Errorf("got %v", got)
	}
}

func TestAFeedIsStaleByItsOwnPace(t *testing.T) {
	for name, c := range map[string]struct {
		days           int
		publishes      func(time.Time) bool
		usual, tooLong time.Duration
	}{
		"round the clock": {2, func(time.Time) bool { return true }, 2 * time.Hour, 4 * time.Hour},
		"a new watch of office hours": {
			2, func(t time.Time) bool { return t.Hour() >= 9 && t.Hour() < 18 }, 66 * time.Hour, 5 * 24 * time.Hour,
		},
		"weekly": {
			28, func(t time.Time) bool { return t.Hour() == 9 && t.Weekday() == 1 }, 14 * 24 * time.Hour, 22 * 24 * time.Hour,
		},
	} {
		var times []time.Time
		for hour := range 24 * c.days {
			if at := noon.Add(-time.Duration(hour) * time.Hour); c.publishes(at) {
				times = append(times, at)
			}
		}
		var pace watch.Pace
		if pace.Add(times); pace.IsStale(pace.Latest.Add(c.usual)) || !pace.IsStale(pace.Latest.Add(c.tooLong)) {
			t.Errorf("%s: the limit is %s", name, pace.Limit())
		}
	}
}

func TestWhatAURLSaysOfAnArticle(t *testing.T) {
	for path, want := range map[string]string{
		"/2026/03/01/ferry-sinks":            "",
		"/2026/02/28/ferry-sinks":            "old",
		"/news/2026-02-27-ferry-sinks":       "old",
		"/2026/03/ferry-sinks":               "",
		"/2018/05/ferry-sinks":               "old",
		"/sport/world-cup-2018-05-final":     "",
		"/tag/ferries/":                      "index",
		"/sponsored/a-better-mattress":       "paid",
		"/business/sponsors-leave-the-club/": "",
	} {
		u, _ := weburl.Parse("https://example.com" + path)
		var got string
		for name, holds := range map[string]bool{
			"old": watch.IsDatedBefore(u, noon), "index": watch.IsIndexPage(u), "paid": watch.IsPaid(u),
		} {
			if holds {
				got += name
			}
		}
		if got != want {
			t.Errorf("%s is %q", path, got)
		}
	}
	if got := watch.OtherSpellings("https://example.com/A%d0%bf"); fmt.Sprint(got) != "[https://example.com/A%D0%BF]" {
		t.Errorf("got %v", got)
	}
}
