-- The inventory: what is known of each site's URLs, across runs. A site is an inventory.SiteID.
--
-- Every row is replaced only by a later one with the same key, so runs can be applied twice or in any order.
-- Times are Unix milliseconds, and 0 if there is none.

-- +goose NO TRANSACTION
-- +goose Up

-- A URL has a row for each sitemap that has listed it, and at most one with an empty sitemap.
CREATE TABLE IF NOT EXISTS url_rows (
    site        LowCardinality(String),
    url         String CODEC(ZSTD(1)),
    sitemap     LowCardinality(String) CODEC(ZSTD(1)),
    found_by    String CODEC(ZSTD(1)),
    referrer    String CODEC(ZSTD(1)),
    seen_at     Int64 COMMENT 'The sitemap lists the URL if this is at least its stored_at' CODEC(ZSTD(1)),
    first_seen  Int64 CODEC(ZSTD(1)),
    modified    Int64 CODEC(GCD, Delta, ZSTD(1)),
    pattern_key UInt64 COMMENT 'Equal for URLs that robots.txt and the filters cannot tell apart' CODEC(ZSTD(1)),
    year        UInt16 CODEC(ZSTD(1)),
    place       LowCardinality(String) COMMENT 'The next three, with spaces between. One column is faster to write and to read',
    kind        String ALIAS splitByChar(' ', toString(place))[1],
    template    String ALIAS splitByChar(' ', toString(place))[2],
    section     String ALIAS substring(toString(place), length(kind) + length(template) + 3)
)
ENGINE = ReplacingMergeTree(seen_at)
ORDER BY (site, url, sitemap)
SETTINGS merge_selector_base = 20, fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;

-- The parts are in the key, so a check replaces nothing that it did not measure.
CREATE TABLE IF NOT EXISTS check_rows (
    site        LowCardinality(String),
    url         String CODEC(ZSTD(1)),
    sweep       LowCardinality(String),
    parts       UInt8 COMMENT 'An inventory.Parts: 1 fetch, 2 render, 4 probe',
    marks       UInt8 COMMENT 'An inventory.Marks: 1 in turn, 2 first at random, 4 first in turn, 8 was listed',
    checked_at  Int64 CODEC(Delta, ZSTD(1)),
    run_id      LowCardinality(String),
    result      UInt64 COMMENT 'The id in check_results' CODEC(ZSTD(1)),
    previous    UInt64 COMMENT 'The result of the last check before that read the page' CODEC(ZSTD(1)),
    lasting     Bool,
    failing     Bool,
    status      UInt16 CODEC(ZSTD(1)),
    template    LowCardinality(String),
    section     LowCardinality(String),
    page_type   LowCardinality(String),
    prose_words UInt32 CODEC(T64, ZSTD(1)),
    left_out    LowCardinality(String) COMMENT 'Why the page does not belong in a sitemap',
    headings    UInt64 COMMENT 'A hash of the title and the H1',
    modified    Nullable(DateTime('UTC')) CODEC(ZSTD(1)),
    history     String COMMENT 'A StageResult with a PageHistory, as protobuf' CODEC(ZSTD(3)),
    response    String COMMENT 'The PageFetched with all its facts, as protobuf' CODEC(ZSTD(3))
)
ENGINE = ReplacingMergeTree(checked_at)
ORDER BY (site, url, sweep, parts)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;

CREATE TABLE IF NOT EXISTS check_results (
    site     LowCardinality(String),
    id       UInt64,
    document String COMMENT 'An inventory.Result as JSON' CODEC(ZSTD(3))
)
ENGINE = ReplacingMergeTree
ORDER BY (site, id)
SETTINGS index_granularity = 256, fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;

CREATE TABLE IF NOT EXISTS sitemap_files (
    site      LowCardinality(String),
    sitemap   String,
    read_at   Int64,
    is_gone   Bool,
    stored_by String COMMENT 'The run whose sitemap_rows hold the entries',
    stored_at Int64,
    copy      String COMMENT 'A SitemapCopy, as protobuf' CODEC(ZSTD(3))
)
ENGINE = ReplacingMergeTree(read_at)
ORDER BY (site, sitemap)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;

-- A site has a status for each of its names after each run. Those with its latest as_of are current.
CREATE TABLE IF NOT EXISTS status_rows (
    site     LowCardinality(String),
    name     String,
    run_id   String,
    as_of    Int64,
    variant  String COMMENT 'Empty for the site that a name stands for first',
    document String COMMENT 'A report.Status as JSON' CODEC(ZSTD(3))
)
ENGINE = ReplacingMergeTree(as_of)
ORDER BY (site, name, run_id)
SETTINGS index_granularity = 16, fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;

-- What the latest status says of the URLs that have one pattern key, one state in the sitemaps and the same results.
CREATE TABLE IF NOT EXISTS cell_rows (
    site          LowCardinality(String),
    name          LowCardinality(String),
    pattern_key   UInt64,
    listed        Bool,
    fetch_result  UInt64,
    render_result UInt64,
    probe_result  UInt64,
    as_of         Int64,
    `findings.id`       Array(LowCardinality(String)),
    `findings.status`   Array(LowCardinality(String)),
    `findings.severity` Array(UInt8),
    `findings.cause`    Array(LowCardinality(String)),
    `findings.intended` Array(LowCardinality(String)),
    `findings.part`     Array(UInt8),
    `access.crawlers` Array(Array(String)) CODEC(ZSTD(3)),
    `access.allowed`  Array(Bool),
    `access.certain`  Array(Bool),
    `access.via`      Array(LowCardinality(String)),
    `access.line`     Array(UInt32),
    `access.rule`     Array(LowCardinality(String))
)
ENGINE = ReplacingMergeTree(as_of)
ORDER BY (site, name, pattern_key, listed, fetch_result, render_result, probe_result)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;

-- The rest belongs to runs, and expires with them.

-- The sitemaps that a run found unchanged. Their entries are the sitemap_rows of another run.
CREATE TABLE IF NOT EXISTS unchanged_sitemaps (
    run_id    String,
    run_date  Date,
    sitemap   String,
    stored_by String
)
ENGINE = ReplacingMergeTree
PARTITION BY toYYYYMM(run_date)
ORDER BY (run_id, sitemap)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;

-- What the inventory had on each of a run's pages before the run.
CREATE TABLE IF NOT EXISTS last_checks (
    run_id      String CODEC(ZSTD(1)),
    run_date    Date,
    url         String CODEC(ZSTD(3)),
    pattern_key UInt64 CODEC(ZSTD(1)),
    first_seen  Int64 CODEC(ZSTD(1)),
    checked_at  Int64 CODEC(Delta, ZSTD(1)),
    result      UInt64 CODEC(ZSTD(1))
)
ENGINE = ReplacingMergeTree
PARTITION BY toYYYYMM(run_date)
ORDER BY (run_id, url)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;

-- The known URLs that a run did not admit, counted in groups.
CREATE TABLE IF NOT EXISTS unfetched_rows (
    run_id      String CODEC(ZSTD(1)),
    run_date    Date,
    profile     UInt32,
    pattern_key UInt64,
    template    LowCardinality(String),
    section     LowCardinality(String),
    listed      Bool,
    is_new      Bool,
    pages       UInt64,
    urls        Array(String) CODEC(ZSTD(3))
)
ENGINE = ReplacingMergeTree
PARTITION BY toYYYYMM(run_date)
ORDER BY (run_id, profile, pattern_key, template, section, listed, is_new)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;

ALTER TABLE run_log
    ADD COLUMN IF NOT EXISTS inventory String COMMENT 'The site whose inventory the run belongs to',
    ADD COLUMN IF NOT EXISTS `site_scores.value`  Array(Nullable(Float64)),
    ADD COLUMN IF NOT EXISTS `site_scores.unread` Array(Float64);

-- Ten million entries are compressed again at each merge, so this has a faster codec and fewer merges.
ALTER TABLE sitemap_rows MODIFY COLUMN url CODEC(LZ4), MODIFY COLUMN modified CODEC(ZSTD(1));
ALTER TABLE sitemap_rows MODIFY SETTING merge_selector_base = 20;

ALTER TABLE result_rows
    ADD COLUMN IF NOT EXISTS sample_cell UInt64 COMMENT 'Equal for pages that are alike when samples are picked',
    ADD COLUMN IF NOT EXISTS sample_rank UInt64;
