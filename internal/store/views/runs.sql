CREATE OR REPLACE VIEW runs (
    run_id        String COMMENT 'The key that joins the other views. Later runs sort later',
    site          String COMMENT 'The origin of start_url',
    start_url     String COMMENT 'The URL that was given, after redirects',
    state         String COMMENT 'crawling, interrupted, cancelled, failed or done',
    error         String COMMENT 'Why the run failed',
    started_at    DateTime64(3, 'UTC') COMMENT 'When the run was submitted',
    finished_at   Nullable(DateTime64(3, 'UTC')) COMMENT 'When the run ended',
    pages         UInt64 COMMENT 'URLs admitted to the crawl',
    truncated     Bool COMMENT 'A page budget or the deadline left out some URLs or sitemaps',
    environment   String COMMENT 'production, staging, preview or local',
    version       String COMMENT 'The version of Crawlsight',
    crawler_table String COMMENT 'The version of the crawler table',
    past_deadline Bool COMMENT 'The run was stopped at its deadline, and scored on the pages fetched by then',
    name          String COMMENT 'The name of the site in a sites file, or else the host and path that were given',
    swept         Bool COMMENT 'The run came from a sites file',
    not_reached   UInt64 COMMENT 'Admitted URLs that were never requested, for example after a deadline or a cancellation'
) AS
SELECT
    run_id, site, start_url, state, error, started_at, finished_at, pages, truncated, environment, version,
    crawler_table, past_deadline, name, swept, not_reached
FROM run_log FINAL
WHERE recheck = ''
