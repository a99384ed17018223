package store

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/crawlsight/crawlsight/internal/analysis/aggregate"
	"github.com/crawlsight/crawlsight/internal/analysis/linkgraph"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/georules"
	"github.com/crawlsight/crawlsight/internal/base/enum"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// RunRows reads and writes the rows of one run.
type RunRows struct {
	conn driver.Conn
	key  runKey
}

// runKey holds the first two columns of most tables. RunDate is when the run started, and is stored as a date.
type runKey struct {
	RunID   string    `ch:"run_id"`
	RunDate time.Time `ch:"run_date"`
}

// Run returns the rows of a run. The run's start date decides their partition.
func (s *Store) Run(id string, startedAt time.Time) RunRows {
	return RunRows{conn: s.conn, key: runKey{RunID: id, RunDate: startedAt.UTC()}}
}

// Insert stores messages from findings.emitted. Storing a message again changes nothing.
func (r RunRows) Insert(ctx context.Context, messages []*pb.FindingsEmitted) error {
	results, entries := 0, 0
	for _, m := range messages {
		results += len(m.Results)
		entries += len(m.SitemapEntries)
	}
	b := batch{
		stages:  make([]stageRow, 0, results),
		results: make([]resultRow, 0, results),
		entries: make([]sitemapRow, 0, entries),
	}
	for _, m := range messages {
		for _, result := range m.Results {
			if err := r.add(&b, result); err != nil {
				return err
			}
		}
		for _, e := range m.SitemapEntries {
			b.entries = append(b.entries, sitemapRow{
				runKey:   r.key,
				URL:      e.Url,
				Sitemap:  e.Sitemap,
				Modified: storableTime(e.Modified),
				Skip:     enum.SkipReasons.Name(e.Skip),
			})
			if e.LinkBlocks != nil {
				reading := linkgraph.Reading{URL: e.Url, FoundIn: e.Sitemap, Blocks: e.LinkBlocks}
				b.readings = append(b.readings, r.readingRow(reading, 0))
			}
		}
		for _, s := range m.Skipped {
			b.skips = append(b.skips, skipRow{
				runKey:   r.key,
				URL:      s.Discovered.GetUrl(),
				Reason:   enum.SkipReasons.Name(s.Reason),
				Source:   enum.Sources.Name(s.Discovered.GetSource()),
				Referrer: s.Discovered.GetReferrer(),
				Hops:     s.Discovered.GetHops(),
			})
		}
	}
	if err := insert(ctx, r.conn, "stage_results", b.stages); err != nil {
		return err
	}
	if err := insert(ctx, r.conn, "passage_rows", b.passages); err != nil {
		return err
	}
	if err := insert(ctx, r.conn, "run_readings", b.readings); err != nil {
		return err
	}
	if err := insert(ctx, r.conn, "sitemap_rows", b.entries); err != nil {
		return err
	}
	if err := insert(ctx, r.conn, "unchanged_sitemaps", b.unchanged); err != nil {
		return err
	}
	if err := insert(ctx, r.conn, "robots_log", b.robots); err != nil {
		return err
	}
	if err := insert(ctx, r.conn, "result_rows", b.results); err != nil {
		return err
	}
	return insert(ctx, r.conn, "skip_log", b.skips)
}

// A batch is the rows of one Insert, by table.
type batch struct {
	stages    []stageRow
	entries   []sitemapRow
	unchanged []unchangedRow
	skips     []skipRow
	robots    []robotsRow
	results   []resultRow
	passages  []passageRow
	readings  []runReadingRow
}

func (r RunRows) add(b *batch, result *pb.StageResult) error {
	// No view shows the other stages' results.
	if result.Stage == pb.Stage_STAGE_SITEMAP_FILE || slices.Contains(aggregate.PageStages, result.Stage) {
		b.stages = append(b.stages, r.stageRow(result))
	}
	if georules.IsStory(result.Page) {
		passages := columnsOfPassages(result.Page.Passages)
		b.passages = append(b.passages, passageRow{r.key.RunID, result.Url, precedenceOf(result), passages})
	}
	if reading, isMeasured := linkgraph.ReadingOf(result); isMeasured {
		b.readings = append(b.readings, r.readingRow(reading, precedenceOf(result)))
	}
	if robots := result.Robots; robots != nil {
		b.robots = append(b.robots, robotsRow{r.key, RobotsFileOf(robots)})
	}
	if storedBy := result.SitemapCopy.GetStoredBy(); storedBy != "" {
		b.unchanged = append(b.unchanged, unchangedRow{r.key, result.Url, storedBy})
	}
	whole, err := newResultRow(r.key.RunID, result)
	b.results = append(b.results, whole)
	return err
}

type sitemapRow struct {
	runKey
	URL      string     `ch:"url"`
	Sitemap  string     `ch:"sitemap"`
	Modified *time.Time `ch:"modified"`
	Skip     string     `ch:"skip"`
}

type unchangedRow struct {
	runKey
	Sitemap  string `ch:"sitemap"`
	StoredBy string `ch:"stored_by"`
}

// entriesOf returns a condition on sitemap_rows that selects a run's entries, whichever run stored them.
func entriesOf(runID string) string {
	unchanged := " FROM unchanged_sitemaps WHERE run_id = " + runID + ")"
	return `run_id IN (SELECT ` + runID + ` UNION ALL SELECT stored_by` + unchanged + `
		AND (run_id = ` + runID + ` OR (run_id, sitemap) IN (SELECT stored_by, sitemap` + unchanged + `)`
}

// storableTime returns nil for a date outside DateTime's range, 1970 to 2106.
func storableTime(t *timestamppb.Timestamp) *time.Time {
	if seconds := t.GetSeconds(); seconds <= 0 || seconds > math.MaxUint32 {
		return nil
	}
	return new(t.AsTime())
}

type skipRow struct {
	runKey
	URL      string `ch:"url"`
	Reason   string `ch:"reason"`
	Source   string `ch:"source"`
	Referrer string `ch:"referrer"`
	Hops     uint32 `ch:"hops"`
}
