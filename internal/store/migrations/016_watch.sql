-- The watch of new articles and key pages. A site is its name, as in alert_log.
-- Times are Unix milliseconds, and 0 if there is none.

-- +goose NO TRANSACTION
-- +goose Up

-- Every URL that a feed or the home page has shown, so that none is taken for new twice.
CREATE TABLE IF NOT EXISTS watch_rows (
    name        LowCardinality(String),
    role        LowCardinality(String),
    url         String CODEC(ZSTD(1)),
    revision    UInt64 CODEC(T64, ZSTD(1)),
    status      LowCardinality(String),
    seen_at     Int64 COMMENT 'The same in every revision' CODEC(ZSTD(1)),
    checked_at  Int64 CODEC(ZSTD(1)),
    next_at     Int64 CODEC(ZSTD(1)),
    problems    Array(String) COMMENT 'The keys of the confirmed problems',
    failed_keys Array(String) COMMENT 'The keys of every problem so far',
    failed_at   Array(Int64),
    document    String COMMENT 'A watch.Page as JSON' CODEC(ZSTD(1)),
    memory      String COMMENT 'A watch.Memory as JSON' CODEC(ZSTD(1))
)
ENGINE = ReplacingMergeTree(revision)
ORDER BY (name, role, url)
SETTINGS index_granularity = 1024, fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;

CREATE TABLE IF NOT EXISTS watch_states (
    name     String,
    revision UInt64,
    document String COMMENT 'A watch.State as JSON' CODEC(ZSTD(1))
)
ENGINE = ReplacingMergeTree(revision)
ORDER BY name
SETTINGS index_granularity = 16, fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;
