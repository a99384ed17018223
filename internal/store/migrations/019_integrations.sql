-- The log files that sweeps have loaded, Google's verdicts on URLs, and the check that a server reads its own writes.

-- +goose NO TRANSACTION
-- +goose Up

-- A file is looked at for a month after its last change, so its row can go after two.
CREATE TABLE IF NOT EXISTS log_files (
    name      LowCardinality(String) COMMENT 'The name of the site in the sites file',
    source    UInt64 COMMENT 'A hash of the folder or bucket, and of how its files are read',
    version   UInt64 COMMENT 'A hash of the identity, size and time of the file',
    usable    Bool,
    loaded_on Date DEFAULT today()
)
ENGINE = ReplacingMergeTree
ORDER BY (name, source, version)
TTL loaded_on + INTERVAL 2 MONTH
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;

ALTER TABLE load_rows
    ADD COLUMN IF NOT EXISTS sources Array(String) COMMENT 'The folder and the path of the file, without dates';

ALTER TABLE impression_rows
    ADD COLUMN IF NOT EXISTS truncated Bool COMMENT 'The export stops at a row limit';

CREATE TABLE IF NOT EXISTS inspection_rows (
    url          String CODEC(ZSTD(3)),
    inspected_at DateTime64(3, 'UTC'),
    property     LowCardinality(String),
    verdict      LowCardinality(String),
    coverage     LowCardinality(String),
    robots_txt   LowCardinality(String),
    page_fetch   LowCardinality(String),
    indexing     LowCardinality(String),
    canonical    String CODEC(ZSTD(3)),
    crawled_at   Nullable(DateTime('UTC'))
)
ENGINE = ReplacingMergeTree
ORDER BY (url, inspected_at)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;

CREATE TABLE IF NOT EXISTS write_checks (
    token      String,
    written_on Date DEFAULT today()
)
ENGINE = MergeTree
ORDER BY token
TTL written_on + INTERVAL 2 DAY
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;
