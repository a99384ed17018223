-- What diffs, alerts and the dashboard read.

-- +goose NO TRANSACTION
-- +goose Up

ALTER TABLE run_log
    ADD COLUMN IF NOT EXISTS name      String DEFAULT replaceRegexpAll(start_url, '^https?://|/$', ''),
    ADD COLUMN IF NOT EXISTS swept     Bool,
    ADD COLUMN IF NOT EXISTS selection String,
    ADD COLUMN IF NOT EXISTS `causes.id`       Array(LowCardinality(String)),
    ADD COLUMN IF NOT EXISTS `causes.cause`    Array(String),
    ADD COLUMN IF NOT EXISTS `causes.title`    Array(LowCardinality(String)),
    ADD COLUMN IF NOT EXISTS `causes.status`   Array(LowCardinality(String)),
    ADD COLUMN IF NOT EXISTS `causes.severity` Array(UInt8),
    ADD COLUMN IF NOT EXISTS `causes.scope`    Array(LowCardinality(String)),
    ADD COLUMN IF NOT EXISTS `causes.pages`    Array(UInt64),
    ADD COLUMN IF NOT EXISTS `causes.intended` Array(String);

ALTER TABLE verdicts
    ADD COLUMN IF NOT EXISTS profile  UInt32 CODEC(ZSTD(1)),
    ADD COLUMN IF NOT EXISTS section  LowCardinality(String),
    ADD COLUMN IF NOT EXISTS template LowCardinality(String),
    ADD COLUMN IF NOT EXISTS answer   UInt16 COMMENT 'The HTTP status' CODEC(ZSTD(1));

CREATE TABLE IF NOT EXISTS profiles (
    run_id   String CODEC(ZSTD(1)),
    run_date Date,
    profile  UInt32,
    pages    UInt64,
    document String COMMENT 'A profile.Profile as JSON' CODEC(ZSTD(3))
)
ENGINE = ReplacingMergeTree
PARTITION BY toYYYYMM(run_date)
ORDER BY (run_id, profile)
SETTINGS index_granularity = 256;

CREATE TABLE IF NOT EXISTS robots_log (
    run_id   String CODEC(ZSTD(1)),
    run_date Date,
    url      String,
    state    LowCardinality(String),
    reason   String,
    body     String CODEC(ZSTD(3))
)
ENGINE = ReplacingMergeTree
PARTITION BY toYYYYMM(run_date)
ORDER BY (run_id, url)
SETTINGS index_granularity = 16;

-- An alert is stored before it is sent, and again after each delivery.
CREATE TABLE IF NOT EXISTS alert_log (
    run_id       String,
    run_date     Date,
    id           String,
    revision     UInt64 COMMENT '0 when it is raised, so raising it again undoes no delivery',
    name         String,
    kind         LowCardinality(String),
    title        String,
    raised_at    DateTime64(3, 'UTC'),
    delivered_to Array(String) COMMENT 'Hashes of the receivers that have it',
    state        LowCardinality(String),
    error        String,
    document     String CODEC(ZSTD(3))
)
ENGINE = ReplacingMergeTree(revision)
PARTITION BY toYYYYMM(run_date)
ORDER BY (run_id, id);

-- The runs whose alerts, if any, have all been stored.
CREATE TABLE IF NOT EXISTS assessed_runs (
    run_id   String,
    run_date Date
)
ENGINE = ReplacingMergeTree
PARTITION BY toYYYYMM(run_date)
ORDER BY run_id;

CREATE OR REPLACE VIEW runs (
    run_id        String COMMENT 'Joins every other view. Later runs sort later',
    site          String COMMENT 'The origin of start_url',
    start_url     String COMMENT 'Where the URL that was given leads',
    state         String COMMENT 'crawling, interrupted, cancelled, failed or done',
    error         String COMMENT 'Why the run failed',
    started_at    DateTime64(3, 'UTC') COMMENT 'When the run was submitted',
    finished_at   Nullable(DateTime64(3, 'UTC')) COMMENT 'When it ended',
    pages         UInt64 COMMENT 'URLs admitted',
    truncated     Bool COMMENT 'A budget or the deadline left URLs or sitemaps out',
    environment   String COMMENT 'production, staging, preview or local',
    version       String COMMENT 'The version of Crawlsight',
    crawler_table String COMMENT 'The version of the crawler table',
    past_deadline Bool COMMENT 'It was stopped at its deadline, and scored on what it had',
    name          String COMMENT 'The name of the site in a sites file, or else the host and path that were given',
    swept         Bool COMMENT 'It is a run of a site in a sites file'
) AS
SELECT run_id, site, start_url, state, error, started_at, finished_at, pages, truncated, environment, version, crawler_table, past_deadline, name, swept
FROM run_log FINAL;

CREATE OR REPLACE VIEW scores (
    run_id     String COMMENT 'The run',
    site       String COMMENT 'The origin that was audited',
    started_at DateTime64(3, 'UTC') COMMENT 'When the run was submitted',
    axis       String COMMENT 'search or ai',
    value      Nullable(Float64) COMMENT '0 to 100; NULL if nothing was measured',
    band       String COMMENT 'A, B, C, D, F or unscored',
    state      String COMMENT 'scored, partial, capped or unscored',
    coverage   Float64 COMMENT 'The measured share of the category weights, in percent',
    name       String COMMENT 'The name of the site'
) AS
SELECT run_id, site, started_at, axis, value, band, score_state AS state, coverage, name
FROM run_log FINAL
ARRAY JOIN `scores.axis` AS axis, `scores.value` AS value, `scores.band` AS band, `scores.state` AS score_state, `scores.coverage` AS coverage;

CREATE OR REPLACE VIEW pages (
    run_id          String COMMENT 'The run',
    url             String COMMENT 'One row for each admitted URL, redirects included',
    status          UInt16 COMMENT 'The HTTP status; 0 without a response',
    outcome         String COMMENT 'fetched, redirected, disallowed, walled, failed or not_reached',
    reason          String COMMENT 'Why it was not fetched',
    template        String COMMENT 'The host and the shape of the path',
    source          String COMMENT 'How it was first found: start, list, sitemap, link, redirect, or script for a link that only rendering shows',
    referrer        String COMMENT 'The page or sitemap in which it was first found',
    wanted          Bool COMMENT 'It is the start URL, the home page or listed, or one of those redirects to it. False until the run is scored',
    excluded        Bool COMMENT 'It is merely linked, and kept out of search on purpose',
    search_score    Nullable(Float64) COMMENT 'NULL if it is not scored',
    ai_score        Nullable(Float64) COMMENT 'NULL if it is not scored',
    fetched_at      DateTime64(3, 'UTC') COMMENT 'When it got its outcome',
    content_type    String COMMENT 'The media type',
    redirect_to     String COMMENT 'The target of a redirect',
    first_byte_ms   UInt32 COMMENT 'The time to the response headers',
    body_bytes      UInt64 COMMENT 'The HTML read, after decompression',
    truncated       Bool COMMENT 'The HTML went on past the limit',
    title           String COMMENT 'The title element',
    h1              String COMMENT 'The first H1 with text',
    lead            String COMMENT 'The passage that opens the main text',
    canonical       String COMMENT 'The first rel=canonical link',
    words           UInt32 COMMENT 'Words of main text',
    text_hash       UInt64 COMMENT 'Equal for equal main text',
    json_ld_types   Array(String) COMMENT 'The top-level JSON-LD types',
    directives      Array(String) COMMENT 'X-Robots-Tag headers and robots meta tags, verbatim',
    noindex_for     Array(String) COMMENT 'The search crawlers told not to index it',
    nosnippet_for   Array(String) COMMENT 'The search crawlers that may quote none of it',
    nosnippet_share Float32 COMMENT 'The share of main text under data-nosnippet, as Google reads it',
    section         String COMMENT 'The first folder of the path, as the heat map has it. Empty until the run is scored'
) AS
SELECT
    run_id, url, status, outcome, reason, template, source, referrer, wanted, excluded, search_score, ai_score, fetched_at, content_type, redirect_to,
    first_byte_ms, body_bytes, truncated, title, h1, lead, canonical, words, text_hash, json_ld_types, directives, noindex_for, nosnippet_for, nosnippet_share, section
FROM (SELECT * FROM stage_results FINAL WHERE stage = 'eligibility') AS p
LEFT JOIN (SELECT run_id, url, wanted, excluded, search_score, ai_score, section FROM verdicts FINAL WHERE subject = 'page') AS v USING (run_id, url);

CREATE VIEW IF NOT EXISTS causes (
    run_id     String COMMENT 'The run',
    name       String COMMENT 'The name of its site',
    started_at DateTime64(3, 'UTC') COMMENT 'When it was submitted',
    id         String COMMENT 'One row for each rule, cause and status of a scored run',
    cause      String COMMENT 'As in findings',
    title      String COMMENT 'The title of the rule',
    status     String COMMENT 'As in findings',
    severity   UInt8 COMMENT 'The highest of its findings',
    scope      String COMMENT 'The widest of its findings',
    pages      UInt64 COMMENT 'The pages or files that have it',
    intended   String COMMENT 'The reason from an expect entry; what one covers has a row of its own'
) AS
SELECT
    run_id, name, started_at, `causes.id` AS id, `causes.cause` AS cause, `causes.title` AS title, `causes.status` AS status,
    `causes.severity` AS severity, `causes.scope` AS scope, `causes.pages` AS pages, `causes.intended` AS intended
FROM run_log FINAL
ARRAY JOIN `causes.id`, `causes.cause`, `causes.title`, `causes.status`, `causes.severity`, `causes.scope`, `causes.pages`, `causes.intended`;

CREATE VIEW IF NOT EXISTS robots_files (
    run_id String COMMENT 'The run',
    url    String COMMENT 'One row for the robots.txt of each origin of the site',
    state  String COMMENT 'read, missing, hidden (401, 403, a wall or an HTML page), server_error or no_response',
    reason String COMMENT 'What happened, unless it was read',
    body   String COMMENT 'The file, up to the limit on its size'
) AS
SELECT run_id, url, state, reason, body FROM robots_log FINAL;

CREATE VIEW IF NOT EXISTS alerts (
    run_id    String COMMENT 'The run that showed the regression',
    name      String COMMENT 'The name of its site',
    id        String COMMENT 'One row for each alert. Receivers get the same id',
    kind      String COMMENT 'run_failed, robots_down, eligibility_lost, citation_bot_blocked, citation_bot_walled, sitemap_emptied, robots_changed or score_drop',
    title     String COMMENT 'What happened, in a line',
    raised_at DateTime64(3, 'UTC') COMMENT 'When it was raised',
    state     String COMMENT 'pending, delivered, abandoned, or recorded if the site has no receiver',
    error     String COMMENT 'Why the last attempt to deliver it failed'
) AS
SELECT run_id, name, id, kind, title, raised_at, state, error FROM alert_log FINAL;
