-- Each site's links, as they were last seen. A block is a linkblock.ID, and times are Unix milliseconds.
-- +goose NO TRANSACTION
-- +goose Up

-- A block's links are stored once, however many pages have the block. The order finds the links to a URL,
-- and leaves its text next to nothing. Large compressed blocks let the ids of neighbours compress too.
CREATE TABLE IF NOT EXISTS link_rows (
    site      LowCardinality(String),
    target    String CODEC(ZSTD(1)),
    block     UInt64 CODEC(ZSTD(1)),
    anchor    String CODEC(ZSTD(1)),
    kind      LowCardinality(String) CODEC(ZSTD(1)),
    position  LowCardinality(String) CODEC(ZSTD(1)),
    rel       LowCardinality(String) CODEC(ZSTD(1)),
    stored_at Int64 CODEC(ZSTD(1))
)
ENGINE = ReplacingMergeTree(stored_at)
ORDER BY (site, target, block, anchor)
SETTINGS min_compress_block_size = 1048576, merge_selector_base = 20,
    fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;

-- A linkgraph.Reading: which blocks a URL has.
CREATE TABLE IF NOT EXISTS reading_rows (
    site             LowCardinality(String),
    url              String CODEC(ZSTD(1)),
    found_in         LowCardinality(String),
    seen_at          Int64 CODEC(ZSTD(1)),
    alternates_since Int64 CODEC(ZSTD(1)),
    changed_at       Int64 CODEC(ZSTD(1)),
    status           UInt16 CODEC(ZSTD(1)),
    flags            UInt8 CODEC(ZSTD(1)),
    title            UInt64 CODEC(ZSTD(1)),
    text             UInt64 CODEC(ZSTD(1)),
    blocks           Array(UInt64) CODEC(ZSTD(1))
)
ENGINE = ReplacingMergeTree(seen_at)
ORDER BY (site, url, found_in)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;

-- Every run ranks the whole site again, and then drops the site's earlier partition.
-- The row with id 0 is stored last, and says that the partition is whole.
CREATE TABLE IF NOT EXISTS rank_rows (
    site        LowCardinality(String),
    as_of       Int64 CODEC(ZSTD(1)),
    id          UInt64 COMMENT 'The xxh3 of the URL' CODEC(Delta, ZSTD(1)),
    inlinks     UInt32 CODEC(T64, ZSTD(1)),
    depth       Int32 COMMENT '-1 if it is not known' CODEC(T64, ZSTD(1)),
    pagerank    Float32 CODEC(ZSTD(1)),
    is_orphan   Bool CODEC(ZSTD(1)),
    section     LowCardinality(String) CODEC(ZSTD(1)),
    is_complete Bool CODEC(ZSTD(1))
)
ENGINE = MergeTree
PARTITION BY (site, as_of)
ORDER BY id
SETTINGS merge_selector_base = 20, fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;

-- These two hold a run's links until it is scored, so that a cancelled run changes nothing.
CREATE TABLE IF NOT EXISTS run_blocks (
    run_id   LowCardinality(String),
    id       UInt64,
    kind     LowCardinality(String),
    position LowCardinality(String),
    targets  String,
    anchors  String,
    rels     String
)
ENGINE = MergeTree
PARTITION BY run_id
ORDER BY tuple()
SETTINGS merge_selector_base = 20, fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;

CREATE TABLE IF NOT EXISTS run_readings (
    run_id     LowCardinality(String),
    url        String,
    found_in   LowCardinality(String),
    precedence UInt64 COMMENT 'As in result_rows',
    status     UInt16,
    flags      UInt8,
    title      UInt64,
    text       UInt64,
    blocks     Array(UInt64)
)
ENGINE = ReplacingMergeTree(precedence)
PARTITION BY run_id
ORDER BY (run_id, url, found_in)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;

ALTER TABLE stage_results
    ADD COLUMN IF NOT EXISTS author          String CODEC(ZSTD(3)),
    ADD COLUMN IF NOT EXISTS lang            LowCardinality(String),
    ADD COLUMN IF NOT EXISTS description     String CODEC(ZSTD(3)),
    ADD COLUMN IF NOT EXISTS article_section String CODEC(ZSTD(3)),
    ADD COLUMN IF NOT EXISTS extracted       Map(String, String) CODEC(ZSTD(3)),
    ADD COLUMN IF NOT EXISTS headers         Map(String, String) CODEC(ZSTD(3));

ALTER TABLE verdicts ADD COLUMN IF NOT EXISTS segments Array(LowCardinality(String));

ALTER TABLE cell_rows ADD COLUMN IF NOT EXISTS segments Array(LowCardinality(String));
