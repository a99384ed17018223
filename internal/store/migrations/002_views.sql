-- The analysts' views. Their names and columns are a promise: add, never change.

-- +goose NO TRANSACTION
-- +goose Up

CREATE VIEW IF NOT EXISTS runs (
    run_id        String COMMENT 'Joins every other view. Later runs sort later',
    site          String COMMENT 'The origin of start_url',
    start_url     String COMMENT 'Where the URL that was given leads',
    state         String COMMENT 'crawling, interrupted, cancelled, failed or done',
    error         String COMMENT 'Why the run failed',
    started_at    DateTime64(3, 'UTC') COMMENT 'When the run was submitted',
    finished_at   Nullable(DateTime64(3, 'UTC')) COMMENT 'When it was scored',
    pages         UInt64 COMMENT 'URLs admitted',
    truncated     Bool COMMENT 'A budget left URLs or sitemaps out',
    environment   String COMMENT 'production, staging, preview or local',
    version       String COMMENT 'The version of Crawlsight',
    crawler_table String COMMENT 'The version of the crawler table'
) AS
SELECT run_id, site, start_url, state, error, started_at, finished_at, pages, truncated, environment, version, crawler_table
FROM run_log FINAL;

CREATE VIEW IF NOT EXISTS scores (
    run_id     String COMMENT 'The run',
    site       String COMMENT 'The origin that was audited',
    started_at DateTime64(3, 'UTC') COMMENT 'When the run was submitted',
    axis       String COMMENT 'search or ai',
    value      Nullable(Float64) COMMENT '0 to 100; NULL if nothing was measured',
    band       String COMMENT 'A, B, C, D, F or unscored',
    state      String COMMENT 'scored, partial, capped or unscored',
    coverage   Float64 COMMENT 'The measured share of the category weights, in percent'
) AS
SELECT run_id, site, started_at, axis, value, band, score_state AS state, coverage
FROM run_log FINAL
ARRAY JOIN `scores.axis` AS axis, `scores.value` AS value, `scores.band` AS band, `scores.state` AS score_state, `scores.coverage` AS coverage;

CREATE VIEW IF NOT EXISTS pages (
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
    nosnippet_share Float32 COMMENT 'The share of main text under data-nosnippet, as Google reads it'
) AS
SELECT
    run_id, url, status, outcome, reason, template, source, referrer, wanted, excluded, search_score, ai_score, fetched_at, content_type, redirect_to,
    first_byte_ms, body_bytes, truncated, title, h1, lead, canonical, words, text_hash, json_ld_types, directives, noindex_for, nosnippet_for, nosnippet_share
FROM (SELECT * FROM stage_results FINAL WHERE stage = 'eligibility') AS p
LEFT JOIN (SELECT run_id, url, wanted, excluded, search_score, ai_score FROM verdicts FINAL WHERE subject = 'page') AS v USING (run_id, url);

CREATE VIEW IF NOT EXISTS findings (
    run_id     String COMMENT 'The run. It has findings once it is scored',
    url        String COMMENT 'The page, robots.txt or sitemap',
    id         String COMMENT 'The rule; see crawlsight explain',
    status     String COMMENT 'pass, warn, fail, not_applicable, needs_api (not measured) or manual_review',
    severity   UInt8 COMMENT '0 to 5',
    scope      String COMMENT 'page, template or site',
    subject    String COMMENT 'What url is: page, robots.txt or sitemap',
    confidence String COMMENT 'established, directional or speculative',
    cause      String COMMENT 'Equal for findings that one change would fix, across pages, rules and runs',
    observed   String COMMENT 'What was seen',
    snippet    String COMMENT 'The line, header or element, verbatim',
    line       UInt32 COMMENT 'The line of robots.txt or of the sitemap; 0 if there is none',
    intended   String COMMENT 'The reason from an expect entry, if one covers the finding'
) AS
SELECT run_id, url, id, status, severity, scope, subject, confidence, cause, observed, snippet, line, intended
FROM verdicts FINAL
ARRAY JOIN
    `findings.id` AS id, `findings.status` AS status, `findings.severity` AS severity, `findings.scope` AS scope, `findings.confidence` AS confidence,
    `findings.cause` AS cause, `findings.observed` AS observed, `findings.snippet` AS snippet, `findings.line` AS line, `findings.intended` AS intended;

CREATE VIEW IF NOT EXISTS bot_access (
    run_id   String COMMENT 'The run',
    url      String COMMENT 'One row for each admitted URL and crawler',
    bot      String COMMENT 'The robots.txt token',
    class    String COMMENT 'search, retrieval, user, training or other',
    allowed  Bool COMMENT 'robots.txt lets it fetch the URL',
    certain  Bool COMMENT 'False if robots.txt could not be read, or the rule of the vendor is unclear',
    via      String COMMENT 'The group that it obeys: own, fallback, * or none',
    line     UInt32 COMMENT 'The deciding line; 0 if no rule matches',
    rule     String COMMENT 'That line, verbatim',
    operator String COMMENT 'Who runs the crawler',
    legacy   Bool COMMENT 'Its operator no longer lists the token'
) AS
SELECT run_id, url, bot, class, allowed, certain, via, line, rule, operator, legacy
FROM (
    SELECT run_id, url, arrayJoin(crawlers) AS bot, allowed, certain, via, line, rule
    FROM stage_results FINAL
    ARRAY JOIN `access.crawlers` AS crawlers, `access.allowed` AS allowed, `access.certain` AS certain, `access.via` AS via, `access.line` AS line, `access.rule` AS rule
) AS a
LEFT JOIN (
    SELECT run_id, bot, class, operator, legacy
    FROM run_log FINAL
    ARRAY JOIN `crawlers.token` AS bot, `crawlers.class` AS class, `crawlers.operator` AS operator, `crawlers.legacy` AS legacy
) AS c USING (run_id, bot);

CREATE VIEW IF NOT EXISTS sitemap_entries (
    run_id  String COMMENT 'The run',
    sitemap String COMMENT 'The file',
    url     String COMMENT 'One row for each file that lists the URL',
    lastmod Nullable(DateTime('UTC')) COMMENT 'NULL if absent or unreadable',
    on_site Bool COMMENT 'The URL is on the audited site'
) AS
SELECT run_id, sitemap, url, modified AS lastmod, toBool(skip != 'other_host') AS on_site
FROM sitemap_rows FINAL;

CREATE VIEW IF NOT EXISTS skipped (
    run_id   String COMMENT 'The run',
    url      String COMMENT 'One row for each URL that was found and not fetched. Links to other sites are not recorded',
    reason   String COMMENT 'over_budget, filtered, not_a_page, other_host, too_many_hosts, too_many_redirects, sitemap_budget, or the traps too_long, repeats and query_variants',
    referrer String COMMENT 'A page or sitemap in which it was found'
) AS
SELECT run_id, url, argMin(why, (why = 'over_budget', why)) AS reason, argMin(found_in, (why = 'over_budget', why)) AS referrer
FROM (
    SELECT run_id, url, toString(reason) AS why, referrer AS found_in FROM skip_log
    UNION ALL
    SELECT run_id, url, if(skip = '', 'over_budget', toString(skip)) AS why, toString(sitemap) AS found_in FROM sitemap_rows
) AS s
LEFT ANTI JOIN (SELECT run_id, url FROM stage_results WHERE stage IN ('eligibility', 'sitemap_file')) AS p USING (run_id, url)
GROUP BY run_id, url;
