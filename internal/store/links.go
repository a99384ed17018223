package store

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/crawlsight/crawlsight/internal/analysis/inventory"
	"github.com/crawlsight/crawlsight/internal/analysis/linkgraph"
	"github.com/crawlsight/crawlsight/internal/model/linkblock"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// This file stores a run's links, and then makes them its site's.

type blockRow struct {
	RunID    string `ch:"run_id"`
	ID       uint64 `ch:"id"`
	Kind     string `ch:"kind"`
	Position string `ch:"position"`
	Targets  string `ch:"targets"`
	Anchors  string `ch:"anchors"`
	Rels     string `ch:"rels"`
}

// InsertLinks stores messages from links.found. Storing a message again changes nothing.
func (r RunRows) InsertLinks(ctx context.Context, messages []*pb.LinksFound) error {
	var rows []blockRow
	for _, m := range messages {
		for _, b := range m.Blocks {
			rows = append(rows, blockRow{r.key.RunID, b.Id, b.Kind, b.Position, b.Targets, b.Anchors, b.Rels})
		}
	}
	return insert(ctx, r.conn, "run_blocks", rows)
}

// readingColumns holds what run_readings and reading_rows have in common.
type readingColumns struct {
	URL     string   `ch:"url"`
	FoundIn string   `ch:"found_in"`
	Status  uint16   `ch:"status"`
	Flags   uint8    `ch:"flags"`
	Title   uint64   `ch:"title"`
	Text    uint64   `ch:"text"`
	Blocks  []uint64 `ch:"blocks"`
}

type runReadingRow struct {
	RunID      string `ch:"run_id"`
	Precedence uint64 `ch:"precedence"`
	readingColumns
}

func (r RunRows) readingRow(reading linkgraph.Reading, precedence uint64) runReadingRow {
	return runReadingRow{r.key.RunID, precedence, readingColumns{
		reading.URL, reading.FoundIn, reading.Status, uint8(reading.Flags), reading.Title, reading.Text, reading.Blocks,
	}}
}

// commitLinks adds a run's links to its site's. It is idempotent.
// The blocks go first, so a block that any reading has is stored whole.
func (r RunRows) commitLinks(ctx context.Context, site string, sitemaps inventory.Sitemaps) error {
	args := []any{r.key.RunID, site, r.key.RunDate.UnixMilli()}
	// A row of run_blocks may hold a thousand links. Large parts save merging them again.
	inLargeParts := withSettings(ctx, clickhouse.Settings{
		"max_block_size": 256, "min_insert_block_size_bytes": 16 << 20, "optimize_on_insert": 0,
	})
	err := exec(inLargeParts, r.conn, `
		INSERT INTO link_rows (site, target, block, anchor, kind, position, rel, stored_at)
		SELECT $2, target, id, anchor, kind, position, rel, $3
		FROM (
			SELECT * FROM run_blocks
			WHERE run_id = $1 AND id NOT IN (
				SELECT block FROM reading_rows FINAL ARRAY JOIN blocks AS block
				WHERE site = $2 AND block IN (SELECT id FROM run_blocks WHERE run_id = $1)
			)
			LIMIT 1 BY id
		)
		ARRAY JOIN splitByChar('\n', targets) AS target, splitByChar('\n', anchors) AS anchor,
			splitByChar('\n', rels) AS rel`, args...)
	if err != nil {
		return err
	}
	if err := exec(ctx, r.conn, commitReadings, args...); err != nil {
		return err
	}
	return r.dropUnlistedAlternates(ctx, site, sitemaps)
}

// commitReadings compares each reading with the one that it replaces. A URL that is no page any more also loses the
// links of its scripts.
var commitReadings = func() string {
	hashOf := func(kinds ...linkblock.Kind) string {
		return fmt.Sprintf("cityHash64(arraySort(arrayFilter(b -> bitAnd(b, %d) IN (%d, %d), blocks)))",
			linkblock.KindBits, kinds[0], kinds[len(kinds)-1])
	}
	// The release that lets a page back into the index has most likely changed its editions too.
	hashes := fmt.Sprintf("cityHash64(url, found_in) AS key, %s AS content, (%s, bitAnd(flags, %d)) AS alternates",
		hashOf(linkblock.InContent), hashOf(linkblock.Hreflang, linkblock.AMP), linkgraph.Noindex|linkgraph.OtherCanonical)
	return fmt.Sprintf(`
		INSERT INTO reading_rows (site, url, found_in, seen_at, alternates_since, changed_at, status, flags, title, text,
			blocks)
		SELECT $2, url, found_in, $3,
			if(was.seen_at != 0 AND was.alternates = now.alternates, was.alternates_since, $3),
			if(was.seen_at != 0 AND was.content != now.content, $3, was.changed_at),
			status, flags, title, text, blocks
		FROM (SELECT *, %[1]s FROM run_readings FINAL WHERE run_id = $1) AS now
		LEFT ANY JOIN (
			SELECT seen_at, alternates_since, changed_at, %[1]s
			FROM reading_rows FINAL
			WHERE site = $2 AND cityHash64(url) IN (SELECT cityHash64(url) FROM run_readings WHERE run_id = $1)
		) AS was USING key
		UNION ALL
		SELECT $2, url, '%[2]s', $3, $3, 0, 0, 0, 0, 0, []
		FROM run_readings FINAL
		WHERE run_id = $1 AND status >= 300`, hashes, linkgraph.InScript)
}()

// dropUnlistedAlternates deletes the hreflang links that their sitemaps no longer have.
func (r RunRows) dropUnlistedAlternates(ctx context.Context, site string, sitemaps inventory.Sitemaps) error {
	files, err := collect[sourceRow](ctx, r.conn, `
		SELECT found_in AS sitemap, min(seen_at) AS seen_at
		FROM reading_rows
		WHERE site = $1 AND found_in NOT IN ($2, $3)
		GROUP BY found_in`, site, linkgraph.InResponse, linkgraph.InScript)
	var outdated []string
	var since []int64
	for _, file := range files {
		if sitemaps.Lists(file.source()) {
			continue
		}
		storedAt := cmp.Or(sitemaps[file.Sitemap].GetStoredAt(), timestamppb.New(r.key.RunDate))
		outdated = append(outdated, file.Sitemap)
		since = append(since, storedAt.AsTime().UnixMilli())
	}
	if err != nil || outdated == nil {
		return err
	}
	return exec(ctx, r.conn, `
		DELETE FROM reading_rows WHERE site = $1 AND seen_at < transform(toString(found_in), $2, $3, toInt64(0))`,
		site, outdated, since)
}

// dropUnusedBlocks deletes the links of the blocks that no page has any more.
//
// Another run of the site may have found a block stored, and be about to store a reading that has it. So nothing is
// deleted while there is such a run. A run that starts later stores the block again, and its rows are spared.
func (r RunRows) dropUnusedBlocks(ctx context.Context, site string) error {
	const maxRunTime = 7 * 24 * time.Hour
	others, err := scalar[uint64](ctx, r.conn, `
		SELECT count()
		FROM run_log FINAL
		WHERE inventory = $1 AND run_id != $2 AND state = 'crawling' AND toUnixTimestamp64Milli(started_at) > $3`,
		site, r.key.RunID, time.Now().Add(-maxRunTime).UnixMilli())
	if err != nil || others > 0 {
		return err
	}
	ctx = withSettings(ctx, clickhouse.Settings{"mutations_sync": 1, "allow_nondeterministic_mutations": 1})
	return exec(ctx, r.conn, `
		ALTER TABLE link_rows DELETE
		WHERE site = $1 AND stored_at < $2
			AND block NOT IN (SELECT arrayJoin(blocks) FROM reading_rows FINAL WHERE site = $1)`,
		site, r.key.RunDate.UnixMilli())
}
