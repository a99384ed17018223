-- +goose NO TRANSACTION
-- +goose Up

ALTER TABLE run_log ADD COLUMN IF NOT EXISTS past_deadline Bool;

ALTER TABLE stage_results
    ADD COLUMN IF NOT EXISTS `backoffs.cause`    Array(LowCardinality(String)),
    ADD COLUMN IF NOT EXISTS `backoffs.pause_ms` Array(UInt64);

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
    past_deadline Bool COMMENT 'It was stopped at its deadline, and scored on what it had'
) AS
SELECT run_id, site, start_url, state, error, started_at, finished_at, pages, truncated, environment, version, crawler_table, past_deadline
FROM run_log FINAL;

CREATE VIEW IF NOT EXISTS backoffs (
    run_id   String COMMENT 'The run',
    host     String COMMENT 'One row for each time that the crawl eased its load on this host',
    url      String COMMENT 'The page whose answer led to it',
    at       DateTime64(3, 'UTC') COMMENT 'When that page got its outcome',
    cause    String COMMENT 'refusal (a 429 or 503), errors or latency',
    pause_ms UInt64 COMMENT 'How long the host was asked for nothing; 0 if it was only slowed'
) AS
SELECT run_id, extract(url, '//([^/]+)') AS host, url, fetched_at AS at, `backoffs.cause` AS cause, `backoffs.pause_ms` AS pause_ms
FROM stage_results FINAL
ARRAY JOIN `backoffs.cause`, `backoffs.pause_ms`
WHERE stage = 'eligibility';
