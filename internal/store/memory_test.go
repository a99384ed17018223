package store_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/crawlsight/crawlsight/internal/analysis/aggregate"
	"github.com/crawlsight/crawlsight/internal/store"
	"github.com/crawlsight/crawlsight/internal/testenv"
	"github.com/crawlsight/crawlsight/internal/testenv/testdb"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// Every page is in the sitemap and names the next as its canonical, so each set in these queries holds them all.
func TestALargeRunIsReadInLittleMemory(t *testing.T) {
	const pages, pagesPerInsert = 100_000, 20_000
	const bytesPerPage = 1000
	t.Parallel()
	dsn := testdb.EmptyDatabase(t)
	rows := testdb.Store(t, dsn).Run("run", started)
	url := func(i int) string {
		return fmt.Sprint("https://example.com/", strings.Repeat("a-long-headline-", 5), i)
	}
	for from := 0; from < pages; from += pagesPerInsert {
		message := &pb.FindingsEmitted{}
		for i := from; i < from+pagesPerInsert; i++ {
			page := &pb.PageFetched{Outcome: pb.Outcome_OUTCOME_FETCHED, Status: 200, CanonicalHeader: url(i + 1)}
			message.SitemapEntries = append(message.SitemapEntries, &pb.SitemapEntry{Url: url(i)})
			result := &pb.StageResult{Url: url(i), Stage: pb.Stage_STAGE_ELIGIBILITY, Page: page}
			message.Results = append(message.Results, result)
		}
		if err := rows.Insert(t.Context(), []*pb.FindingsEmitted{message}); err != nil {
			t.Fatal(err)
		}
	}
	options, _ := store.ParseDSN(dsn)
	options.Settings = clickhouse.Settings{"max_memory_usage": pages * bytesPerPage}
	db, err := store.Open(t.Context(), *options, testdb.Guards)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()

	ctx := store.Streaming(t.Context())
	rows = db.Run("run", started)
	evidence, err := rows.Evidence(ctx, testenv.Settings("https://example.com/"))
	if err != nil {
		t.Fatal(err)
	}
	if _, err := rows.UpdateInventory(ctx, &evidence, store.Past{}); err != nil || len(evidence.Unfetched) > 0 {
		t.Fatalf("%d groups of URLs were not fetched, %v", len(evidence.Unfetched), err)
	}
	listed := 0
	if err := evidence.Pages(func(page *aggregate.Page) error {
		if page.Listed {
			listed++
		}
		return nil
	}); err != nil || listed != pages {
		t.Errorf("%d pages are listed, %v", listed, err)
	}
}
