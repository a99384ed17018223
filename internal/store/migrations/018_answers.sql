-- Each engine's answer for each known URL, accepted issues, and rechecks.

-- +goose NO TRANSACTION
-- +goose Up

-- The answers that some URLs share. There is an entry for each engine and each state of the logs.
CREATE TABLE IF NOT EXISTS answer_sets (
    site     LowCardinality(String),
    id       UInt64,
    wanted   Bool,
    document String COMMENT 'A visibility.Page as JSON' CODEC(ZSTD(3)),
    `answers.engine`   Array(LowCardinality(String)),
    `answers.crawler`  Array(LowCardinality(String)),
    `answers.visit`    Array(LowCardinality(String)) COMMENT 'A visibility.Visit',
    `answers.answer`   Array(LowCardinality(String)),
    `answers.step`     Array(LowCardinality(String)),
    `answers.basis`    Array(LowCardinality(String)),
    `answers.reason`   Array(LowCardinality(String)),
    `answers.rule`     Array(LowCardinality(String)),
    `answers.cause`    Array(LowCardinality(String)),
    `answers.intended` Array(LowCardinality(String)),
    `answers.results`  Array(Array(LowCardinality(String))) COMMENT 'The result of each step'
)
ENGINE = ReplacingMergeTree
ORDER BY (site, id)
SETTINGS index_granularity = 256, fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;

-- What is inferred for a URL also depends on its template and section.
ALTER TABLE cell_rows
    ADD COLUMN IF NOT EXISTS `places.template`     Array(LowCardinality(String)),
    ADD COLUMN IF NOT EXISTS `places.url_section`  Array(LowCardinality(String)),
    ADD COLUMN IF NOT EXISTS `places.page_section` Array(LowCardinality(String)),
    ADD COLUMN IF NOT EXISTS `places.answers`      Array(UInt64) COMMENT 'The id in answer_sets';

ALTER TABLE status_rows
    ADD COLUMN IF NOT EXISTS details String COMMENT 'An aggregate.StatusDetails as JSON' CODEC(ZSTD(3));

CREATE TABLE IF NOT EXISTS acceptance_rows (
    site         LowCardinality(String),
    id           String,
    document     String COMMENT 'A report.Acceptance as JSON',
    withdrawn_at Int64 COMMENT 'Unix milliseconds; 0 if it has not been',
    withdrawn_by String
)
ENGINE = ReplacingMergeTree(withdrawn_at)
ORDER BY (site, id)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;

ALTER TABLE run_log
    ADD COLUMN IF NOT EXISTS recheck String COMMENT 'A report.Recheck as JSON; empty for any other run';
