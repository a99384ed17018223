package store_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/aggregate"
	"github.com/crawlsight/crawlsight/internal/analysis/logjoin"
	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/model/traffic"
	"github.com/crawlsight/crawlsight/internal/store"
	"github.com/crawlsight/crawlsight/internal/testenv/testdb"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

func day(n int) time.Time { return started.AddDate(0, 0, n) }

// fillEveryTable stores a run with at least one row in each table.
func fillEveryTable(t *testing.T, db *store.Store, run report.Run) {
	ctx := t.Context()
	messages := fetch("title", 0)
	article := messages[0].Results[0].Page
	article.IsStory, article.HasLinkBlocks, article.Outcome = true, true, pb.Outcome_OUTCOME_FETCHED
	article.Passages = []*pb.Passage{{Words: 60}}
	messages = append(messages, &pb.FindingsEmitted{
		Skipped: []*pb.SkippedUrl{{}},
		Results: []*pb.StageResult{{Robots: &pb.RobotsSnapshot{}, File: &pb.SiteFile{}}},
	})
	rows := db.Run(run.ID, run.StartedAt)
	verdicts := rows.Verdicts()
	joined := db.TrafficWriter(run)
	mustSucceed(t,
		db.SaveRun(ctx, &report.Report{Run: run}, nil),
		rows.Insert(ctx, messages),
		rows.InsertLinks(ctx, []*pb.LinksFound{{Blocks: []*pb.LinkBlock{{}}}}),
		verdicts.Add(ctx, aggregate.PageResult{Subject: rules.Subject{Kind: rules.PageSubject, Address: pageURL}}),
		verdicts.Finish(ctx),
		rows.SaveArticles(ctx, []report.Article{{URL: pageURL}}),
		rows.SaveAlerts(ctx, []store.Alert{{}}),
		joined.Add(ctx, logjoin.Row{URL: pageURL}),
		joined.Finish(ctx, &report.Traffic{}),
	)
}

func TestExpiryLeavesNothingOfARunInAnyTable(t *testing.T) {
	db := emptyStore(t, "clickhouse")
	mustSucceed(t,
		db.AddHits(t.Context(), site, []traffic.Hit{{Time: day(3), Target: "/old"}, {Time: day(5), Target: "/new"}}),
		db.AddLoads(t.Context(), site, []traffic.Load{
			{Logged: []traffic.Span{{From: day(0), Until: day(1)}}},
			{Logged: []traffic.Span{{From: day(2), Until: day(6)}}},
		}),
	)
	for _, run := range []report.Run{
		{ID: "old", StartedAt: day(0), State: report.Done},
		{ID: "spared", StartedAt: day(1), State: report.Done},
		{ID: "latest", StartedAt: day(2), State: report.Done},
		{ID: "failed", StartedAt: day(3), State: report.Failed},
		{ID: "new", StartedAt: day(4), State: report.Failed},
	} {
		run.Site = site.Origin()
		fillEveryTable(t, db, run)
	}

	if ids, err := db.Expire(t.Context(), day(4), []string{"spared"}); err != nil || fmt.Sprint(ids) != "[failed old]" {
		t.Errorf("deleted %v: %v", ids, err)
	}

	// Only older versions wrote to file_log. An end-to-end test covers the tables that need an inventory.
	tables := testdb.SQL(t, db, `
		SELECT table
		FROM system.columns
		WHERE database = currentDatabase() AND name = 'run_id' AND NOT (`+inViews+`)
			AND table NOT IN ('file_log', 'check_rows', 'last_checks', 'status_rows', 'unchanged_sitemaps', 'unfetched_rows')`)
	for table := range strings.FieldsSeq(tables) {
		runs := strings.Fields(testdb.SQL(t, db, "SELECT DISTINCT run_id FROM "+table+" ORDER BY run_id"))
		if fmt.Sprint(runs) != "[latest new spared]" {
			t.Errorf("%s has %v", table, runs)
		}
	}
	if got := testdb.SQL(t, db, "SELECT url FROM bot_hits"); got != "https://example.com/new" {
		t.Errorf("the hits that are left: %s", got)
	}
	if got := testdb.SQL(t, db, "SELECT dateDiff('day', first, last) FROM log_loads"); got != "2" {
		t.Errorf("the days of logs that are left: %s", got)
	}
}
