package test

import (
	"context"
	"fmt"
	"testing"

	"github.com/crawlsight/crawlsight/internal/analysis/rules/builtin"
	"github.com/crawlsight/crawlsight/internal/app/runclient"
	"github.com/crawlsight/crawlsight/internal/testenv"
	"github.com/crawlsight/crawlsight/internal/testenv/testbus"
	"github.com/crawlsight/crawlsight/internal/testenv/testdb"
	"github.com/crawlsight/crawlsight/services/discovery"
	"github.com/crawlsight/crawlsight/services/eligibility"
	"github.com/crawlsight/crawlsight/services/fetcher"
	"github.com/crawlsight/crawlsight/services/robots"
	"github.com/crawlsight/crawlsight/services/scorer"
)

// For each run, one more replica of every service joins on its own connection and works on any run that appears.
func TestReplicasShareARunAndItsBudget(t *testing.T) {
	t.Parallel()
	broker := testbus.Broker(t)
	db := testdb.Store(t, testdb.EmptyDatabase(t))
	replica := func() {
		b := testbus.Connect(t, broker)
		testenv.Background(t, func(ctx context.Context) error {
			return fetcher.Run(ctx, fetcher.Deps{Bus: b, Limiter: b.Limiter()})
		})
		testenv.Background(t, func(ctx context.Context) error {
			return robots.Run(ctx, robots.Deps{Bus: b, Rules: builtin.Rules(), Limiter: b.Limiter()})
		})
		testenv.Background(t, func(ctx context.Context) error {
			return eligibility.Run(ctx, eligibility.Deps{Bus: b, Rules: builtin.Rules()})
		})
		testenv.Background(t, func(ctx context.Context) error {
			return discovery.Run(ctx, discovery.Deps{Bus: b, Rules: builtin.Rules(), Limiter: b.Limiter()})
		})
		testenv.Background(t, func(ctx context.Context) error {
			return scorer.Run(ctx, scorer.Deps{Bus: b, Rules: builtin.Rules(), Store: db})
		})
	}
	client := runclient.Client{Bus: testbus.Connect(t, broker), Store: db}
	for range 3 {
		s := newSite(t, `-- /
-- /robots.txt
Sitemap: ~/s.txt
-- /s.txt | X-Wait: 300ms
~/old/{1..99}
-- /old/{1..99} 301 | Location: /new/{1..99}
-- /new/*`)
		settings := testenv.Settings(s.URL + "/")
		settings.Limits.Pages = 20
		run, err := client.Submit(t.Context(), runclient.Request{Settings: settings})
		if err != nil {
			t.Fatal(err)
		}
		replica()
		if err := runclient.Follow(t.Context(), run, func(runclient.Progress) error { return nil }); err != nil {
			t.Fatal(err)
		}
		r, err := db.Report(t.Context(), run.ID)
		if err != nil {
			t.Fatal(err)
		}
		// The home page, 17 entries, and their 17 targets, of which two fit in the budget.
		requests := len(s.Requests("/old/")) + len(s.Requests("/new/"))
		summary := fmt.Sprintf("%s %d %d", r.Run.State, r.Run.Pages, requests)
		equal(t, "the run and its requests", []string{summary}, "done 35 34")
	}
}
