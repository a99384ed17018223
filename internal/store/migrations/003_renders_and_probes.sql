-- Two more stages. A render's row holds the facts of the DOM in the columns that a page's row has for its HTML.

-- +goose NO TRANSACTION
-- +goose Up

ALTER TABLE stage_results
    ADD COLUMN IF NOT EXISTS may_need_scripts  Bool,
    ADD COLUMN IF NOT EXISTS raw_h1            String CODEC(ZSTD(3)),
    ADD COLUMN IF NOT EXISTS raw_words         UInt32 CODEC(T64, ZSTD(1)),
    ADD COLUMN IF NOT EXISTS raw_canonical     String CODEC(ZSTD(3)),
    ADD COLUMN IF NOT EXISTS raw_json_ld_types Array(String) CODEC(ZSTD(3)),
    ADD COLUMN IF NOT EXISTS raw_directives    Array(String) CODEC(ZSTD(3)),
    ADD COLUMN IF NOT EXISTS new_words         UInt32 CODEC(T64, ZSTD(1)),
    ADD COLUMN IF NOT EXISTS new_links         UInt32 CODEC(T64, ZSTD(1)),
    ADD COLUMN IF NOT EXISTS assets            Array(String) CODEC(ZSTD(3)),
    ADD COLUMN IF NOT EXISTS missing           String CODEC(ZSTD(3)),
    ADD COLUMN IF NOT EXISTS requests          UInt32 CODEC(T64, ZSTD(1)),
    ADD COLUMN IF NOT EXISTS took_ms           UInt32 CODEC(T64, ZSTD(1)),
    ADD COLUMN IF NOT EXISTS `candidates.agent`     Array(LowCardinality(String)),
    ADD COLUMN IF NOT EXISTS `probes.agent`         Array(LowCardinality(String)),
    ADD COLUMN IF NOT EXISTS `probes.outcome`       Array(LowCardinality(String)),
    ADD COLUMN IF NOT EXISTS `probes.reason`        Array(String) CODEC(ZSTD(3)),
    ADD COLUMN IF NOT EXISTS `probes.status`        Array(UInt16),
    ADD COLUMN IF NOT EXISTS `probes.redirect_to`   Array(String) CODEC(ZSTD(3)),
    ADD COLUMN IF NOT EXISTS `probes.wall`          Array(LowCardinality(String)),
    ADD COLUMN IF NOT EXISTS `probes.vendor`        Array(LowCardinality(String)),
    ADD COLUMN IF NOT EXISTS `probes.evidence`      Array(String) CODEC(ZSTD(3)),
    ADD COLUMN IF NOT EXISTS `probes.title`         Array(String) CODEC(ZSTD(3)),
    ADD COLUMN IF NOT EXISTS `probes.h1`            Array(String) CODEC(ZSTD(3)),
    ADD COLUMN IF NOT EXISTS `probes.words`         Array(UInt32),
    ADD COLUMN IF NOT EXISTS `probes.canonical`     Array(String) CODEC(ZSTD(3)),
    ADD COLUMN IF NOT EXISTS `probes.directives`    Array(Array(String)) CODEC(ZSTD(3)),
    ADD COLUMN IF NOT EXISTS `probes.json_ld_types` Array(Array(String)) CODEC(ZSTD(3)),
    ADD COLUMN IF NOT EXISTS `probes.differs_in`    Array(Array(String)) CODEC(ZSTD(3));

CREATE VIEW IF NOT EXISTS renders (
    run_id            String COMMENT 'The run',
    url               String COMMENT 'One row for each page that was picked for the browser',
    template          String COMMENT 'The host and the shape of the path',
    outcome           String COMMENT 'settled, unsettled (captured at the deadline), moved, failed or no_browser',
    reason            String COMMENT 'Why it is not settled',
    rendered_at       DateTime64(3, 'UTC') COMMENT 'When its HTML was fetched',
    took_ms           UInt32 COMMENT 'The time from then to the capture',
    requests          UInt32 COMMENT 'Requests for scripts, styles and data',
    missing           String COMMENT 'A request that failed, and that it may have needed',
    navigates_to      String COMMENT 'Where a script or a refresh tried to take the browser',
    raw_words         UInt32 COMMENT 'Words of main text in the HTML that the browser was given',
    words             UInt32 COMMENT 'The same after rendering',
    new_words         UInt32 COMMENT 'An estimate of the words that the HTML lacks, without notices, widgets and other text beside the content',
    new_links         UInt32 COMMENT 'Links to the site that the HTML lacks',
    title             String COMMENT 'The title after rendering',
    raw_h1            String COMMENT 'The H1 in the HTML',
    h1                String COMMENT 'The same after rendering',
    raw_canonical     String COMMENT 'The canonical link in the HTML',
    canonical         String COMMENT 'The same after rendering',
    raw_json_ld_types Array(String) COMMENT 'The top-level JSON-LD types in the HTML',
    json_ld_types     Array(String) COMMENT 'The same after rendering',
    raw_directives    Array(String) COMMENT 'X-Robots-Tag headers and the robots meta tags in the HTML',
    directives        Array(String) COMMENT 'The same after rendering',
    assets            Array(String) COMMENT 'The scripts, styles and fonts that it asked its own origin for'
) AS
SELECT
    run_id, url, template, outcome, reason, fetched_at AS rendered_at, took_ms, requests, missing, redirect_to AS navigates_to, raw_words, words, new_words, new_links,
    title, raw_h1, h1, raw_canonical, canonical, raw_json_ld_types, json_ld_types, raw_directives, directives, assets
FROM stage_results FINAL WHERE stage = 'render';

CREATE VIEW IF NOT EXISTS probes (
    run_id        String COMMENT 'The run',
    url           String COMMENT 'One row for each probed page and agent',
    agent         String COMMENT 'The crawler, or Crawlsight for the baseline',
    imitated      Bool COMMENT 'Crawlsight borrowed the user agent. The real crawler comes from other addresses, and may fare otherwise',
    outcome       String COMMENT 'baseline, same, different, prerendered, refused, inconclusive, or not asked for: disallowed or stopped',
    reason        String COMMENT 'Why there is no verdict, or what could not be compared',
    status        UInt16 COMMENT 'The HTTP status; 0 without a response',
    redirect_to   String COMMENT 'The target of a redirect',
    wall          String COMMENT 'challenge, block, rate_limit, payment or empty; blank if there was none',
    vendor        String COMMENT 'Whose wall it is, if the answer tells',
    evidence      String COMMENT 'What gave the wall away',
    differs_in    Array(String) COMMENT 'Of status, redirect, title, h1, words, canonical, directives and json_ld, those that held up as unlike the baseline',
    title         String COMMENT 'The title element',
    h1            String COMMENT 'The first H1 with text',
    words         UInt32 COMMENT 'Words of main text',
    canonical     String COMMENT 'The first rel=canonical link',
    directives    Array(String) COMMENT 'The restrictions that bind this agent: noindex, nofollow, nosnippet and max-snippet',
    json_ld_types Array(String) COMMENT 'The top-level JSON-LD types',
    template      String COMMENT 'The host and the shape of the path',
    probed_at     DateTime64(3, 'UTC') COMMENT 'When the last answer for the page came'
) AS
SELECT
    run_id, url, `probes.agent` AS agent, toBool(`probes.outcome` != 'baseline') AS imitated, `probes.outcome` AS outcome, `probes.reason` AS reason,
    `probes.status` AS status, `probes.redirect_to` AS redirect_to, `probes.wall` AS wall, `probes.vendor` AS vendor, `probes.evidence` AS evidence,
    `probes.differs_in` AS differs_in, `probes.title` AS title, `probes.h1` AS h1, `probes.words` AS words, `probes.canonical` AS canonical,
    `probes.directives` AS directives, `probes.json_ld_types` AS json_ld_types, template, fetched_at AS probed_at
FROM stage_results FINAL
ARRAY JOIN
    `probes.agent`, `probes.outcome`, `probes.reason`, `probes.status`, `probes.redirect_to`, `probes.wall`, `probes.vendor`, `probes.evidence`,
    `probes.differs_in`, `probes.title`, `probes.h1`, `probes.words`, `probes.canonical`, `probes.directives`, `probes.json_ld_types`
WHERE stage = 'probe';
