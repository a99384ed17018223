-- Usage policy, canonicals, dates, the site's other files, and fixes.

-- +goose NO TRANSACTION
-- +goose Up

ALTER TABLE stage_results
    ADD COLUMN IF NOT EXISTS canonical_to String CODEC(ZSTD(3)),
    ADD COLUMN IF NOT EXISTS is_article   Bool,
    ADD COLUMN IF NOT EXISTS forwards     Bool,
    ADD COLUMN IF NOT EXISTS paywalled    Bool,
    ADD COLUMN IF NOT EXISTS published    Nullable(DateTime('UTC')) CODEC(ZSTD(1)),
    ADD COLUMN IF NOT EXISTS modified     Nullable(DateTime('UTC')) CODEC(ZSTD(1)),
    ADD COLUMN IF NOT EXISTS platforms    Array(LowCardinality(String)),
    ADD COLUMN IF NOT EXISTS reply_link   String CODEC(ZSTD(3)),
    ADD COLUMN IF NOT EXISTS `signals.name`  Array(LowCardinality(String)),
    ADD COLUMN IF NOT EXISTS `signals.value` Array(String) CODEC(ZSTD(3)),
    ADD COLUMN IF NOT EXISTS `signals.quote` Array(String) CODEC(ZSTD(3));

ALTER TABLE verdicts
    ADD COLUMN IF NOT EXISTS `findings.fix_preview` Array(String) CODEC(ZSTD(3));

ALTER TABLE run_log
    ADD COLUMN IF NOT EXISTS `usage.operator` Array(LowCardinality(String)),
    ADD COLUMN IF NOT EXISTS `usage.purpose`  Array(LowCardinality(String)),
    ADD COLUMN IF NOT EXISTS `usage.stance`   Array(LowCardinality(String)),
    ADD COLUMN IF NOT EXISTS `usage.pages`    Array(Array(UInt64)) COMMENT 'By stance: yes, unknown, asked_not, limited, no',
    ADD COLUMN IF NOT EXISTS `usage.because`  Array(Array(String));

CREATE TABLE IF NOT EXISTS file_log (
    run_id   String CODEC(ZSTD(1)),
    run_date Date,
    url      String,
    kind     LowCardinality(String),
    state    LowCardinality(String),
    reason   String,
    body     String CODEC(ZSTD(3))
)
ENGINE = ReplacingMergeTree
PARTITION BY toYYYYMM(run_date)
ORDER BY (run_id, url)
SETTINGS index_granularity = 16;

CREATE OR REPLACE VIEW pages (
    run_id          String COMMENT 'The run',
    url             String COMMENT 'One row for each admitted URL, redirects included',
    status          UInt16 COMMENT 'The HTTP status; 0 without a response',
    outcome         String COMMENT 'fetched, redirected, disallowed, walled, failed or not_reached',
    reason          String COMMENT 'Why it was not fetched',
    template        String COMMENT 'The host and the shape of the path',
    source          String COMMENT 'How it was first found: start, list, sitemap, link, redirect, policy for a private URL that is declared, or script for a link that only rendering shows',
    referrer        String COMMENT 'The page or sitemap in which it was first found',
    wanted          Bool COMMENT 'It is the start URL, the home page or listed, or one of those redirects to it. False until the run is scored',
    excluded        Bool COMMENT 'It is merely linked and kept out of search on purpose, or declared private',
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
    section         String COMMENT 'The first folder of the path, as the heat map has it. Empty until the run is scored',
    canonical_to    String COMMENT 'The other URL that its head or a Link header names as canonical; empty if it is its own',
    paywalled       Bool COMMENT 'Its JSON-LD marks it as not free',
    published       Nullable(DateTime('UTC')) COMMENT 'As its markup states',
    modified        Nullable(DateTime('UTC')) COMMENT 'As its markup states, or else when it was published, or else a Last-Modified that is not the clock'
) AS
SELECT
    run_id, url, status, outcome, reason, template, source, referrer, wanted, excluded, search_score, ai_score, fetched_at, content_type, redirect_to,
    first_byte_ms, body_bytes, truncated, title, h1, lead, canonical, words, text_hash, json_ld_types, directives, noindex_for, nosnippet_for, nosnippet_share, section,
    canonical_to, paywalled, published, modified
FROM (SELECT * FROM stage_results FINAL WHERE stage = 'eligibility') AS p
LEFT JOIN (SELECT run_id, url, wanted, excluded, search_score, ai_score, section FROM verdicts FINAL WHERE subject = 'page') AS v USING (run_id, url);

CREATE OR REPLACE VIEW findings (
    run_id     String COMMENT 'The run. It has findings once it is scored',
    url        String COMMENT 'The page or the file',
    id         String COMMENT 'The rule; see crawlsight explain',
    status     String COMMENT 'pass, warn, fail, not_applicable, needs_api (not measured) or manual_review',
    severity   UInt8 COMMENT '0 to 5',
    scope      String COMMENT 'page, template or site',
    subject    String COMMENT 'What url is: page, robots.txt, sitemap or other',
    confidence String COMMENT 'established, directional or speculative',
    cause      String COMMENT 'Equal for findings that one change would fix, across pages, rules and runs',
    observed   String COMMENT 'What was seen',
    snippet    String COMMENT 'The line, header or element, verbatim',
    line       UInt32 COMMENT 'The line of robots.txt or of the sitemap; 0 if there is none',
    intended   String COMMENT 'The reason from an expect entry or the policy, if one covers the finding',
    fix_preview String COMMENT 'The fix as a diff, if it is mechanical'
) AS
SELECT run_id, url, id, status, severity, scope, subject, confidence, cause, observed, snippet, line, intended, fix_preview
FROM verdicts FINAL
ARRAY JOIN
    `findings.id` AS id, `findings.status` AS status, `findings.severity` AS severity, `findings.scope` AS scope, `findings.confidence` AS confidence,
    `findings.cause` AS cause, `findings.observed` AS observed, `findings.snippet` AS snippet, `findings.line` AS line, `findings.intended` AS intended,
    `findings.fix_preview` AS fix_preview;

CREATE VIEW IF NOT EXISTS usage_policy (
    run_id    String COMMENT 'The run',
    name      String COMMENT 'The name of its site',
    operator  String COMMENT 'One row for each operator and each purpose that it is known to have',
    purpose   String COMMENT 'search, answers, training or user_fetch',
    stance    String COMMENT 'That of most pages: yes, unknown, asked_not, limited or no',
    yes       UInt64 COMMENT 'Pages that nothing keeps from it',
    unknown   UInt64 COMMENT 'Pages whose response or robots.txt was not read',
    asked_not UInt64 COMMENT 'Pages with a no that the operator does not say it heeds',
    limited   UInt64 COMMENT 'Pages that it may use in part, or on terms',
    no        UInt64 COMMENT 'Pages with a no that it says it heeds',
    because   Array(String) COMMENT 'The statements that most pages have, each with its carrier'
) AS
SELECT
    run_id, name, `usage.operator` AS operator, `usage.purpose` AS purpose, `usage.stance` AS stance,
    counts[1] AS yes, counts[2] AS unknown, counts[3] AS asked_not, counts[4] AS limited, counts[5] AS no, `usage.because` AS because
FROM run_log FINAL
ARRAY JOIN `usage.operator`, `usage.purpose`, `usage.stance`, `usage.pages` AS counts, `usage.because`;

CREATE OR REPLACE VIEW alerts (
    run_id    String COMMENT 'The run that showed the regression',
    name      String COMMENT 'The name of its site',
    id        String COMMENT 'One row for each alert. Receivers get the same id',
    kind      String COMMENT 'run_failed, robots_down, private_exposed, eligibility_lost, citation_bot_blocked, citation_bot_walled, sitemap_emptied, robots_changed or score_drop',
    title     String COMMENT 'What happened, in a line',
    raised_at DateTime64(3, 'UTC') COMMENT 'When it was raised',
    state     String COMMENT 'pending, delivered, abandoned, or recorded if the site has no receiver',
    error     String COMMENT 'Why the last attempt to deliver it failed'
) AS
SELECT run_id, name, id, kind, title, raised_at, state, error FROM alert_log FINAL;

ALTER TABLE renders COMMENT COLUMN assets 'The scripts, styles and fonts that it asked its own origin for, and any data that it needs and robots.txt closes';
