-- Generated from the migrations, which have more comments. DO NOT EDIT.

CREATE TABLE acceptance_rows
(
    `site` LowCardinality(String),
    `id` String,
    `document` String COMMENT 'A report.Acceptance as JSON',
    `withdrawn_at` Int64 COMMENT 'Unix milliseconds; 0 if it has not been',
    `withdrawn_by` String
)
ENGINE = ReplacingMergeTree(withdrawn_at)
ORDER BY (site, id)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, index_granularity = 8192;

CREATE TABLE alert_log
(
    `run_id` String,
    `run_date` Date,
    `id` String,
    `revision` UInt64 COMMENT '0 when it is raised, so raising it again undoes no delivery',
    `name` String,
    `kind` LowCardinality(String),
    `title` String,
    `raised_at` DateTime64(3, 'UTC'),
    `delivered_to` Array(String) COMMENT 'Hashes of the receivers that have it',
    `state` LowCardinality(String),
    `error` String,
    `document` String CODEC(ZSTD(3))
)
ENGINE = ReplacingMergeTree(revision)
PARTITION BY toYYYYMM(run_date)
ORDER BY (run_id, id)
SETTINGS index_granularity = 8192, fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;

CREATE TABLE answer_sets
(
    `site` LowCardinality(String),
    `id` UInt64,
    `wanted` Bool,
    `document` String COMMENT 'A visibility.Page as JSON' CODEC(ZSTD(3)),
    `answers.engine` Array(LowCardinality(String)),
    `answers.crawler` Array(LowCardinality(String)),
    `answers.visit` Array(LowCardinality(String)) COMMENT 'A visibility.Visit',
    `answers.answer` Array(LowCardinality(String)),
    `answers.step` Array(LowCardinality(String)),
    `answers.basis` Array(LowCardinality(String)),
    `answers.reason` Array(LowCardinality(String)),
    `answers.rule` Array(LowCardinality(String)),
    `answers.cause` Array(LowCardinality(String)),
    `answers.intended` Array(LowCardinality(String)),
    `answers.results` Array(Array(LowCardinality(String))) COMMENT 'The result of each step'
)
ENGINE = ReplacingMergeTree
ORDER BY (site, id)
SETTINGS index_granularity = 256, fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;

CREATE TABLE article_rows
(
    `run_id` String CODEC(ZSTD(1)),
    `run_date` Date,
    `url` String CODEC(ZSTD(3)),
    `score` Float64 CODEC(ZSTD(1)),
    `direct_answer` Float64 CODEC(ZSTD(1)),
    `stands_alone` Float64 CODEC(ZSTD(1)),
    `structure` Float64 CODEC(ZSTD(1)),
    `figures` Float64 CODEC(ZSTD(1)),
    `originality` Nullable(Float64) CODEC(ZSTD(1)),
    `passages` UInt16,
    `excerpts.opening` Array(String) COMMENT 'The best, and then the weakest' CODEC(ZSTD(3)),
    `excerpts.words` Array(UInt32) CODEC(T64, ZSTD(1)),
    `excerpts.score` Array(Float64) CODEC(ZSTD(1)),
    `advice` Array(String) CODEC(ZSTD(3))
)
ENGINE = ReplacingMergeTree
PARTITION BY toYYYYMM(run_date)
ORDER BY (run_id, url)
SETTINGS index_granularity = 8192, fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;

CREATE TABLE assessed_runs
(
    `run_id` String,
    `run_date` Date
)
ENGINE = ReplacingMergeTree
PARTITION BY toYYYYMM(run_date)
ORDER BY run_id
SETTINGS index_granularity = 8192, fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;

CREATE TABLE cell_rows
(
    `site` LowCardinality(String),
    `name` LowCardinality(String),
    `pattern_key` UInt64,
    `listed` Bool,
    `fetch_result` UInt64,
    `render_result` UInt64,
    `probe_result` UInt64,
    `as_of` Int64,
    `findings.id` Array(LowCardinality(String)),
    `findings.status` Array(LowCardinality(String)),
    `findings.severity` Array(UInt8),
    `findings.cause` Array(LowCardinality(String)),
    `findings.intended` Array(LowCardinality(String)),
    `findings.part` Array(UInt8),
    `access.crawlers` Array(Array(String)) CODEC(ZSTD(3)),
    `access.allowed` Array(Bool),
    `access.certain` Array(Bool),
    `access.via` Array(LowCardinality(String)),
    `access.line` Array(UInt32),
    `access.rule` Array(LowCardinality(String)),
    `segments` Array(LowCardinality(String)),
    `places.template` Array(LowCardinality(String)),
    `places.url_section` Array(LowCardinality(String)),
    `places.page_section` Array(LowCardinality(String)),
    `places.answers` Array(UInt64) COMMENT 'The id in answer_sets',
    `places.outdated_answers` Array(Map(UInt16, UInt64)) COMMENT 'By year, the id in answer_sets for the URLs that were last fetched before rotated_at',
    `rotated_at` Int64
)
ENGINE = ReplacingMergeTree(as_of)
ORDER BY (site, name, pattern_key, listed, fetch_result, render_result, probe_result)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, index_granularity = 8192;

CREATE TABLE check_results
(
    `site` LowCardinality(String),
    `id` UInt64,
    `document` String COMMENT 'An inventory.Result as JSON' CODEC(ZSTD(3))
)
ENGINE = ReplacingMergeTree
ORDER BY (site, id)
SETTINGS index_granularity = 256, fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;

CREATE TABLE check_rows
(
    `site` LowCardinality(String),
    `url` String CODEC(ZSTD(1)),
    `sweep` LowCardinality(String),
    `parts` UInt8 COMMENT 'An inventory.Parts: 1 fetch, 2 render, 4 probe',
    `marks` UInt8 COMMENT 'An inventory.Marks',
    `checked_at` Int64 CODEC(Delta(8), ZSTD(1)),
    `run_id` LowCardinality(String),
    `result` UInt64 COMMENT 'The id in check_results' CODEC(ZSTD(1)),
    `previous` UInt64 COMMENT 'The result of the last check before that read the page' CODEC(ZSTD(1)),
    `lasting` Bool,
    `failing` Bool,
    `status` UInt16 CODEC(ZSTD(1)),
    `template` LowCardinality(String),
    `section` LowCardinality(String),
    `page_type` LowCardinality(String),
    `prose_words` UInt32 CODEC(T64, ZSTD(1)),
    `left_out` LowCardinality(String) COMMENT 'Why the page does not belong in a sitemap',
    `headings` UInt64 COMMENT 'A hash of the title and the H1',
    `modified` Nullable(DateTime('UTC')) CODEC(ZSTD(1)),
    `history` String COMMENT 'A StageResult with a PageHistory, as protobuf' CODEC(ZSTD(3)),
    `response` String COMMENT 'The PageFetched with all its facts, as protobuf' CODEC(ZSTD(3)),
    `leads_to` UInt64 COMMENT 'The xxh3 of the URL at which its redirects end' CODEC(ZSTD(1))
)
ENGINE = ReplacingMergeTree(checked_at)
ORDER BY (site, url, sweep, parts)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, index_granularity = 8192;

CREATE TABLE file_log
(
    `run_id` String CODEC(ZSTD(1)),
    `run_date` Date,
    `url` String,
    `kind` LowCardinality(String),
    `state` LowCardinality(String),
    `reason` String,
    `body` String CODEC(ZSTD(3))
)
ENGINE = ReplacingMergeTree
PARTITION BY toYYYYMM(run_date)
ORDER BY (run_id, url)
SETTINGS index_granularity = 16, fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;

CREATE TABLE hit_rows
(
    `realm` LowCardinality(String) COMMENT 'The host of the site, without www',
    `time` DateTime('UTC') CODEC(Delta(4), ZSTD(1)),
    `id` UInt64 CODEC(NONE),
    `precedence` UInt64 COMMENT 'Higher for a firm verdict, and then for a later load' CODEC(ZSTD(1)),
    `site` LowCardinality(String),
    `host` LowCardinality(String) COMMENT 'Empty unless the line has one',
    `target` String CODEC(ZSTD(1)),
    `method` LowCardinality(String),
    `status` UInt16 CODEC(ZSTD(1)),
    `bytes` UInt64 CODEC(T64, ZSTD(1)),
    `bot` LowCardinality(String),
    `class` LowCardinality(String),
    `product` LowCardinality(String),
    `user_agent` LowCardinality(String),
    `address` String CODEC(ZSTD(1)),
    `verification` LowCardinality(String),
    `basis` LowCardinality(String),
    `signature` LowCardinality(String)
)
ENGINE = ReplacingMergeTree(precedence)
PARTITION BY toYYYYMM(time)
ORDER BY (realm, time, id)
SETTINGS index_granularity = 8192, fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;

CREATE TABLE impression_rows
(
    `host` LowCardinality(String),
    `imported_at` DateTime64(3, 'UTC'),
    `url` String CODEC(ZSTD(3)),
    `impressions` UInt64,
    `truncated` Bool COMMENT 'The export stops at a row limit'
)
ENGINE = ReplacingMergeTree
ORDER BY (host, imported_at, url)
SETTINGS index_granularity = 8192, fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;

CREATE TABLE inspection_rows
(
    `url` String CODEC(ZSTD(3)),
    `inspected_at` DateTime64(3, 'UTC'),
    `property` LowCardinality(String),
    `verdict` LowCardinality(String),
    `coverage` LowCardinality(String),
    `robots_txt` LowCardinality(String),
    `page_fetch` LowCardinality(String),
    `indexing` LowCardinality(String),
    `canonical` String CODEC(ZSTD(3)),
    `crawled_at` Nullable(DateTime('UTC'))
)
ENGINE = ReplacingMergeTree
ORDER BY (url, inspected_at)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, index_granularity = 8192;

CREATE TABLE last_checks
(
    `run_id` String CODEC(ZSTD(1)),
    `run_date` Date,
    `url` String CODEC(ZSTD(3)),
    `pattern_key` UInt64 CODEC(ZSTD(1)),
    `first_seen` Int64 CODEC(ZSTD(1)),
    `checked_at` Int64 CODEC(Delta(8), ZSTD(1)),
    `result` UInt64 CODEC(ZSTD(1)),
    `year` UInt16
)
ENGINE = ReplacingMergeTree
PARTITION BY toYYYYMM(run_date)
ORDER BY (run_id, url)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, index_granularity = 8192;

CREATE TABLE link_rows
(
    `site` LowCardinality(String),
    `target` String CODEC(ZSTD(1)),
    `block` UInt64 CODEC(ZSTD(1)),
    `anchor` String CODEC(ZSTD(1)),
    `kind` LowCardinality(String) CODEC(ZSTD(1)),
    `position` LowCardinality(String) CODEC(ZSTD(1)),
    `rel` LowCardinality(String) CODEC(ZSTD(1)),
    `stored_at` Int64 CODEC(ZSTD(1))
)
ENGINE = ReplacingMergeTree(stored_at)
ORDER BY (site, target, block, anchor)
SETTINGS min_compress_block_size = 1048576, merge_selector_base = 20, fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, index_granularity = 8192;

CREATE TABLE load_rows
(
    `realm` LowCardinality(String),
    `site` LowCardinality(String),
    `file` String,
    `format` LowCardinality(String),
    `first` DateTime('UTC') COMMENT 'What is logged before it has expired',
    `last` DateTime('UTC'),
    `logged.from` Array(DateTime('UTC')),
    `logged.until` Array(DateTime('UTC')),
    `lines` UInt64,
    `bad` UInt64,
    `hits` UInt64,
    `loaded_at` DateTime64(3, 'UTC'),
    `sources` Array(String) COMMENT 'The folder and the path of the file, without dates'
)
ENGINE = ReplacingMergeTree(loaded_at)
ORDER BY (realm, first, last, file)
SETTINGS index_granularity = 8192, fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;

CREATE TABLE log_files
(
    `name` LowCardinality(String) COMMENT 'The name of the site in the sites file',
    `source` UInt64 COMMENT 'A hash of the folder or bucket, and of how its files are read',
    `version` UInt64 COMMENT 'A hash of the identity, size and time of the file',
    `usable` Bool,
    `loaded_on` Date DEFAULT today()
)
ENGINE = ReplacingMergeTree
ORDER BY (name, source, version)
TTL loaded_on + toIntervalMonth(2)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, index_granularity = 8192;

CREATE TABLE passage_rows
(
    `run_id` LowCardinality(String),
    `url` String,
    `precedence` UInt64,
    `passages.opening` Array(String),
    `passages.words` Array(UInt32),
    `passages.lacks` Array(UInt32),
    `passages.sentences` Array(Array(UInt64)) CODEC(NONE)
)
ENGINE = ReplacingMergeTree(precedence)
PARTITION BY run_id
ORDER BY (run_id, url)
SETTINGS index_granularity = 8192, fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;

CREATE TABLE profiles
(
    `run_id` String CODEC(ZSTD(1)),
    `run_date` Date,
    `profile` UInt32,
    `pages` UInt64,
    `document` String COMMENT 'A profile.Profile as JSON' CODEC(ZSTD(3))
)
ENGINE = ReplacingMergeTree
PARTITION BY toYYYYMM(run_date)
ORDER BY (run_id, profile)
SETTINGS index_granularity = 256, fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;

CREATE TABLE rank_rows
(
    `site` LowCardinality(String),
    `as_of` Int64 CODEC(ZSTD(1)),
    `id` UInt64 COMMENT 'The xxh3 of the URL' CODEC(Delta(8), ZSTD(1)),
    `inlinks` UInt32 CODEC(T64, ZSTD(1)),
    `depth` Int32 COMMENT '-1 if it is not known' CODEC(T64, ZSTD(1)),
    `pagerank` Float32 CODEC(ZSTD(1)),
    `is_orphan` Bool CODEC(ZSTD(1)),
    `section` LowCardinality(String) CODEC(ZSTD(1)),
    `is_complete` Bool CODEC(ZSTD(1))
)
ENGINE = MergeTree
PARTITION BY (site, as_of)
ORDER BY id
SETTINGS merge_selector_base = 20, fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, index_granularity = 8192;

CREATE TABLE reading_rows
(
    `site` LowCardinality(String),
    `url` String CODEC(ZSTD(1)),
    `found_in` LowCardinality(String),
    `seen_at` Int64 CODEC(ZSTD(1)),
    `alternates_since` Int64 CODEC(ZSTD(1)),
    `changed_at` Int64 CODEC(ZSTD(1)),
    `status` UInt16 CODEC(ZSTD(1)),
    `flags` UInt8 CODEC(ZSTD(1)),
    `title` UInt64 CODEC(ZSTD(1)),
    `text` UInt64 CODEC(ZSTD(1)),
    `blocks` Array(UInt64) CODEC(ZSTD(1))
)
ENGINE = ReplacingMergeTree(seen_at)
ORDER BY (site, url, found_in)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, index_granularity = 8192;

CREATE TABLE result_rows
(
    `run_id` LowCardinality(String),
    `url` String,
    `stage` LowCardinality(String),
    `precedence` UInt64 COMMENT 'Higher for an earlier fetch, which therefore wins',
    `is_redirect` Bool,
    `points_to` String COMMENT 'The target of its redirect or of its canonical link',
    `licenses` Array(String),
    `result` String COMMENT 'A StageResult, as protobuf',
    `sample_cell` UInt64 COMMENT 'Equal for pages that are alike when samples are picked',
    `sample_rank` UInt64
)
ENGINE = ReplacingMergeTree(precedence)
PARTITION BY run_id
ORDER BY (run_id, url, stage)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, index_granularity = 8192;

CREATE TABLE robots_log
(
    `run_id` String CODEC(ZSTD(1)),
    `run_date` Date,
    `url` String,
    `state` LowCardinality(String),
    `reason` String,
    `body` String CODEC(ZSTD(3))
)
ENGINE = ReplacingMergeTree
PARTITION BY toYYYYMM(run_date)
ORDER BY (run_id, url)
SETTINGS index_granularity = 16, fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;

CREATE TABLE run_blocks
(
    `run_id` LowCardinality(String),
    `id` UInt64,
    `kind` LowCardinality(String),
    `position` LowCardinality(String),
    `targets` String,
    `anchors` String,
    `rels` String
)
ENGINE = MergeTree
PARTITION BY run_id
ORDER BY tuple()
SETTINGS merge_selector_base = 20, fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, index_granularity = 8192;

CREATE TABLE run_log
(
    `run_id` String,
    `revision` UInt64 COMMENT 'The highest wins, and a finished run outranks every unfinished one',
    `site` String,
    `start_url` String,
    `state` LowCardinality(String),
    `error` String,
    `started_at` DateTime64(3, 'UTC'),
    `finished_at` Nullable(DateTime64(3, 'UTC')),
    `pages` UInt64,
    `truncated` Bool,
    `environment` LowCardinality(String),
    `version` LowCardinality(String),
    `crawler_table` LowCardinality(String),
    `crawlers.token` Array(String),
    `crawlers.operator` Array(String),
    `crawlers.class` Array(String),
    `crawlers.legacy` Array(Bool),
    `scores.axis` Array(String),
    `scores.value` Array(Nullable(Float64)),
    `scores.band` Array(String),
    `scores.state` Array(String),
    `scores.coverage` Array(Float64),
    `report` String COMMENT 'As audit --format json prints it' CODEC(ZSTD(3)),
    `past_deadline` Bool,
    `name` String DEFAULT replaceRegexpAll(start_url, '^https?://|/$', ''),
    `swept` Bool,
    `selection` String,
    `causes.id` Array(LowCardinality(String)),
    `causes.cause` Array(String),
    `causes.title` Array(LowCardinality(String)),
    `causes.status` Array(LowCardinality(String)),
    `causes.severity` Array(UInt8),
    `causes.scope` Array(LowCardinality(String)),
    `causes.pages` Array(UInt64),
    `causes.intended` Array(String),
    `usage.operator` Array(LowCardinality(String)),
    `usage.purpose` Array(LowCardinality(String)),
    `usage.stance` Array(LowCardinality(String)),
    `usage.pages` Array(Array(UInt64)) COMMENT 'By stance: yes, unknown, asked_not, limited, no',
    `usage.because` Array(Array(String)),
    `terms` String COMMENT 'The settings that logs are judged by, as a protobuf message' CODEC(ZSTD(3)),
    `not_reached` UInt64 DEFAULT JSONExtractUInt(report, 'coverage', 'outcomes', 'not_reached'),
    `unread_shares` Array(Float64) DEFAULT arrayMap(scored -> ceil((100 * JSONExtractUInt(report, 'coverage', 'unread')) / greatest(1, JSONExtractUInt(report, 'coverage', 'unread') + scored), 1), if(report = '', [], [JSONExtractUInt(report, 'scores', 'search', 'pages'), JSONExtractUInt(report, 'scores', 'ai', 'pages')])),
    `named_url` String DEFAULT if(swept, start_url, concat(protocol(start_url), '://', name)),
    `max_pages` UInt64 DEFAULT 1000,
    `requester` String COMMENT 'Equal for runs that the site cannot tell apart by their requests',
    `history` String COMMENT 'A StageResult with a SiteHistory, as protobuf',
    `inventory` String COMMENT 'The site whose inventory the run belongs to',
    `site_scores.value` Array(Nullable(Float64)),
    `site_scores.unread` Array(Float64),
    `recheck` String COMMENT 'A report.Recheck as JSON; empty for any other run'
)
ENGINE = ReplacingMergeTree(revision)
PARTITION BY toYYYYMM(started_at)
ORDER BY run_id
SETTINGS index_granularity = 8192, fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;

CREATE TABLE run_readings
(
    `run_id` LowCardinality(String),
    `url` String,
    `found_in` LowCardinality(String),
    `precedence` UInt64 COMMENT 'As in result_rows',
    `status` UInt16,
    `flags` UInt8,
    `title` UInt64,
    `text` UInt64,
    `blocks` Array(UInt64)
)
ENGINE = ReplacingMergeTree(precedence)
PARTITION BY run_id
ORDER BY (run_id, url, found_in)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, index_granularity = 8192;

CREATE TABLE sitemap_files
(
    `site` LowCardinality(String),
    `sitemap` String,
    `read_at` Int64,
    `is_gone` Bool,
    `stored_by` String COMMENT 'The run whose sitemap_rows hold the entries',
    `stored_at` Int64,
    `copy` String COMMENT 'A SitemapCopy, as protobuf' CODEC(ZSTD(3))
)
ENGINE = ReplacingMergeTree(read_at)
ORDER BY (site, sitemap)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, index_granularity = 8192;

CREATE TABLE sitemap_rows
(
    `run_id` String CODEC(ZSTD(1)),
    `run_date` Date,
    `url` String CODEC(LZ4),
    `sitemap` LowCardinality(String),
    `modified` Nullable(DateTime('UTC')) CODEC(ZSTD(1)),
    `skip` LowCardinality(String)
)
ENGINE = ReplacingMergeTree
PARTITION BY toYYYYMM(run_date)
ORDER BY (run_id, url, sitemap)
SETTINGS index_granularity = 8192, fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, merge_selector_base = 20;

CREATE TABLE skip_log
(
    `run_id` String CODEC(ZSTD(1)),
    `run_date` Date,
    `url` String CODEC(ZSTD(3)),
    `reason` LowCardinality(String),
    `source` LowCardinality(String),
    `referrer` String CODEC(ZSTD(3)),
    `hops` UInt32
)
ENGINE = ReplacingMergeTree
PARTITION BY toYYYYMM(run_date)
ORDER BY (run_id, url, reason, source)
SETTINGS index_granularity = 8192, fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;

CREATE TABLE stage_results
(
    `run_id` String CODEC(ZSTD(1)),
    `run_date` Date,
    `url` String CODEC(ZSTD(3)),
    `stage` LowCardinality(String),
    `precedence` UInt64 COMMENT 'Higher for an earlier fetch, which therefore wins' CODEC(Delta(8), ZSTD(1)),
    `template` String CODEC(ZSTD(3)),
    `source` LowCardinality(String),
    `referrer` String CODEC(ZSTD(3)),
    `outcome` LowCardinality(String),
    `reason` String CODEC(ZSTD(3)),
    `fetched_at` DateTime64(3, 'UTC') CODEC(Delta(8), ZSTD(1)),
    `status` UInt16,
    `content_type` LowCardinality(String),
    `redirect_to` String CODEC(ZSTD(3)),
    `first_byte_ms` UInt32 CODEC(T64, ZSTD(1)),
    `body_bytes` UInt64 CODEC(T64, ZSTD(1)),
    `truncated` Bool,
    `is_html` Bool,
    `title` String CODEC(ZSTD(3)),
    `h1` String CODEC(ZSTD(3)),
    `lead` String CODEC(ZSTD(3)),
    `canonical` String CODEC(ZSTD(3)),
    `words` UInt32 CODEC(T64, ZSTD(1)),
    `text_hash` UInt64,
    `json_ld_types` Array(String) CODEC(ZSTD(3)),
    `directives` Array(String) CODEC(ZSTD(3)),
    `noindex_for` Array(LowCardinality(String)),
    `nosnippet_for` Array(LowCardinality(String)),
    `nosnippet_share` Float32,
    `content_signal` Array(String) CODEC(ZSTD(3)),
    `candidates.rule` Array(LowCardinality(String)),
    `candidates.unmeasured` Array(Bool),
    `candidates.undocumented` Array(Bool),
    `candidates.fingerprint` Array(LowCardinality(String)),
    `candidates.basis` Array(LowCardinality(String)),
    `candidates.site_wide` Array(Bool),
    `candidates.observed` Array(String) CODEC(ZSTD(3)),
    `candidates.snippet` Array(String) CODEC(ZSTD(3)),
    `candidates.line` Array(UInt32),
    `access.crawlers` Array(Array(String)) CODEC(ZSTD(3)),
    `access.allowed` Array(Bool),
    `access.certain` Array(Bool),
    `access.via` Array(LowCardinality(String)),
    `access.line` Array(UInt32),
    `access.rule` Array(LowCardinality(String)),
    `may_need_scripts` Bool,
    `raw_h1` String CODEC(ZSTD(3)),
    `raw_words` UInt32 CODEC(T64, ZSTD(1)),
    `raw_canonical` String CODEC(ZSTD(3)),
    `raw_json_ld_types` Array(String) CODEC(ZSTD(3)),
    `raw_directives` Array(String) CODEC(ZSTD(3)),
    `new_words` UInt32 CODEC(T64, ZSTD(1)),
    `new_links` UInt32 CODEC(T64, ZSTD(1)),
    `assets` Array(String) CODEC(ZSTD(3)),
    `missing` String CODEC(ZSTD(3)),
    `requests` UInt32 CODEC(T64, ZSTD(1)),
    `took_ms` UInt32 CODEC(T64, ZSTD(1)),
    `candidates.agent` Array(LowCardinality(String)),
    `probes.agent` Array(LowCardinality(String)),
    `probes.outcome` Array(LowCardinality(String)),
    `probes.reason` Array(String) CODEC(ZSTD(3)),
    `probes.status` Array(UInt16),
    `probes.redirect_to` Array(String) CODEC(ZSTD(3)),
    `probes.wall` Array(LowCardinality(String)),
    `probes.vendor` Array(LowCardinality(String)),
    `probes.evidence` Array(String) CODEC(ZSTD(3)),
    `probes.title` Array(String) CODEC(ZSTD(3)),
    `probes.h1` Array(String) CODEC(ZSTD(3)),
    `probes.words` Array(UInt32),
    `probes.canonical` Array(String) CODEC(ZSTD(3)),
    `probes.directives` Array(Array(String)) CODEC(ZSTD(3)),
    `probes.json_ld_types` Array(Array(String)) CODEC(ZSTD(3)),
    `probes.differs_in` Array(Array(String)) CODEC(ZSTD(3)),
    `backoffs.cause` Array(LowCardinality(String)),
    `backoffs.pause_ms` Array(UInt64),
    `canonical_to` String CODEC(ZSTD(3)),
    `is_article` Bool,
    `forwards` Bool,
    `paywalled` Bool,
    `published` Nullable(DateTime('UTC')) CODEC(ZSTD(1)),
    `modified` Nullable(DateTime('UTC')) CODEC(ZSTD(1)),
    `platforms` Array(LowCardinality(String)),
    `reply_link` String CODEC(ZSTD(3)),
    `signals.name` Array(LowCardinality(String)),
    `signals.value` Array(String) CODEC(ZSTD(3)),
    `signals.quote` Array(String) CODEC(ZSTD(3)),
    `candidates.credit` Array(Float32) CODEC(ZSTD(1)),
    `features` UInt16 CODEC(ZSTD(1)),
    `has_result_row` Bool,
    `author` String CODEC(ZSTD(3)),
    `lang` LowCardinality(String),
    `description` String CODEC(ZSTD(3)),
    `article_section` String CODEC(ZSTD(3)),
    `extracted` Map(String, String) CODEC(ZSTD(3)),
    `headers` Map(String, String) CODEC(ZSTD(3))
)
ENGINE = ReplacingMergeTree(precedence)
PARTITION BY toYYYYMM(run_date)
ORDER BY (run_id, url, stage)
SETTINGS index_granularity = 8192, fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;

CREATE TABLE status_rows
(
    `site` LowCardinality(String),
    `name` String,
    `run_id` String,
    `as_of` Int64,
    `variant` String COMMENT 'Empty for the site that a name stands for first',
    `document` String COMMENT 'A report.Status as JSON' CODEC(ZSTD(3)),
    `details` String COMMENT 'An aggregate.StatusDetails as JSON' CODEC(ZSTD(3))
)
ENGINE = ReplacingMergeTree(as_of)
ORDER BY (site, name, run_id)
SETTINGS index_granularity = 16, fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;

CREATE TABLE traffic_log
(
    `run_id` String,
    `run_date` Date,
    `joined_at` DateTime64(3, 'UTC'),
    `document` String COMMENT 'A report.Traffic as JSON' CODEC(ZSTD(3))
)
ENGINE = ReplacingMergeTree
PARTITION BY toYYYYMM(run_date)
ORDER BY (run_id, joined_at)
SETTINGS index_granularity = 16, fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;

CREATE TABLE traffic_rows
(
    `run_id` String CODEC(ZSTD(1)),
    `run_date` Date,
    `joined_at` DateTime64(3, 'UTC') CODEC(ZSTD(1)),
    `cause` LowCardinality(String),
    `url` String CODEC(ZSTD(3)),
    `intended` LowCardinality(String),
    `observed` String CODEC(ZSTD(3)),
    `snippet` String CODEC(ZSTD(3)),
    `requests` UInt64 CODEC(T64, ZSTD(1)),
    `audited` Bool
)
ENGINE = ReplacingMergeTree(joined_at)
PARTITION BY toYYYYMM(run_date)
ORDER BY (run_id, cause, url)
SETTINGS index_granularity = 8192, fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;

CREATE TABLE unchanged_sitemaps
(
    `run_id` String,
    `run_date` Date,
    `sitemap` String,
    `stored_by` String
)
ENGINE = ReplacingMergeTree
PARTITION BY toYYYYMM(run_date)
ORDER BY (run_id, sitemap)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, index_granularity = 8192;

CREATE TABLE unfetched_rows
(
    `run_id` String CODEC(ZSTD(1)),
    `run_date` Date,
    `profile` UInt32,
    `pattern_key` UInt64,
    `template` LowCardinality(String),
    `section` LowCardinality(String),
    `listed` Bool,
    `is_new` Bool,
    `pages` UInt64,
    `urls` Array(String) CODEC(ZSTD(3))
)
ENGINE = ReplacingMergeTree
PARTITION BY toYYYYMM(run_date)
ORDER BY (run_id, profile, pattern_key, template, section, listed, is_new)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, index_granularity = 8192;

CREATE TABLE url_rows
(
    `site` LowCardinality(String),
    `url` String CODEC(ZSTD(1)),
    `sitemap` LowCardinality(String) CODEC(ZSTD(1)),
    `found_by` String CODEC(ZSTD(1)),
    `referrer` String CODEC(ZSTD(1)),
    `seen_at` Int64 COMMENT 'The sitemap lists the URL if this is at least its stored_at' CODEC(ZSTD(1)),
    `first_seen` Int64 CODEC(ZSTD(1)),
    `modified` Int64 CODEC(GCD, Delta(8), ZSTD(1)),
    `pattern_key` UInt64 COMMENT 'Equal for URLs that robots.txt and the filters cannot tell apart' CODEC(ZSTD(1)),
    `year` UInt16 CODEC(ZSTD(1)),
    `place` LowCardinality(String) COMMENT 'The next three, with spaces between. One column is faster to write and to read',
    `kind` String ALIAS splitByChar(' ', toString(place))[1],
    `template` String ALIAS splitByChar(' ', toString(place))[2],
    `section` String ALIAS substring(toString(place), (length(kind) + length(template)) + 3)
)
ENGINE = ReplacingMergeTree(seen_at)
ORDER BY (site, url, sitemap)
SETTINGS merge_selector_base = 20, fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, index_granularity = 8192;

CREATE TABLE verdicts
(
    `run_id` String CODEC(ZSTD(1)),
    `run_date` Date,
    `url` String CODEC(ZSTD(3)),
    `subject` LowCardinality(String),
    `wanted` Bool,
    `excluded` Bool,
    `search_score` Nullable(Float64),
    `ai_score` Nullable(Float64),
    `findings.id` Array(LowCardinality(String)),
    `findings.status` Array(LowCardinality(String)),
    `findings.severity` Array(UInt8),
    `findings.scope` Array(LowCardinality(String)),
    `findings.confidence` Array(LowCardinality(String)),
    `findings.cause` Array(LowCardinality(String)),
    `findings.observed` Array(String) CODEC(ZSTD(3)),
    `findings.snippet` Array(String) CODEC(ZSTD(3)),
    `findings.line` Array(UInt32),
    `findings.intended` Array(LowCardinality(String)),
    `profile` UInt32 CODEC(ZSTD(1)),
    `section` LowCardinality(String),
    `template` LowCardinality(String),
    `answer` UInt16 COMMENT 'The HTTP status' CODEC(ZSTD(1)),
    `findings.fix_preview` Array(String) CODEC(ZSTD(3)),
    `page_type` LowCardinality(String),
    `prose_words` UInt32 CODEC(T64, ZSTD(1)),
    `history` String COMMENT 'A StageResult with a PageHistory, as protobuf' CODEC(ZSTD(3)),
    `segments` Array(LowCardinality(String))
)
ENGINE = ReplacingMergeTree
PARTITION BY toYYYYMM(run_date)
ORDER BY (run_id, url, subject)
SETTINGS index_granularity = 8192, fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;

CREATE TABLE watch_rows
(
    `name` LowCardinality(String),
    `role` LowCardinality(String),
    `url` String CODEC(ZSTD(1)),
    `revision` UInt64 CODEC(T64, ZSTD(1)),
    `status` LowCardinality(String),
    `seen_at` Int64 COMMENT 'The same in every revision' CODEC(ZSTD(1)),
    `checked_at` Int64 CODEC(ZSTD(1)),
    `next_at` Int64 CODEC(ZSTD(1)),
    `problems` Array(String) COMMENT 'The keys of the confirmed problems',
    `failed_keys` Array(String) COMMENT 'The keys of every problem so far',
    `failed_at` Array(Int64),
    `document` String COMMENT 'A watch.Page as JSON' CODEC(ZSTD(1)),
    `memory` String COMMENT 'A watch.Memory as JSON' CODEC(ZSTD(1))
)
ENGINE = ReplacingMergeTree(revision)
ORDER BY (name, role, url)
SETTINGS index_granularity = 1024, fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;

CREATE TABLE watch_states
(
    `name` String,
    `revision` UInt64,
    `document` String COMMENT 'A watch.State as JSON' CODEC(ZSTD(1))
)
ENGINE = ReplacingMergeTree(revision)
ORDER BY name
SETTINGS index_granularity = 16, fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;

CREATE TABLE write_checks
(
    `token` String,
    `written_on` Date DEFAULT today()
)
ENGINE = MergeTree
ORDER BY token
TTL written_on + toIntervalDay(2)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, index_granularity = 8192;

CREATE TABLE schema_versions
(
    `version_id` Int64,
    `is_applied` UInt8,
    `date` Date DEFAULT now(),
    `tstamp` DateTime DEFAULT now()
)
ENGINE = MergeTree
ORDER BY date
SETTINGS index_granularity = 8192;
