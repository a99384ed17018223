CREATE OR REPLACE VIEW pages (
    run_id          String COMMENT 'The run',
    url             String COMMENT 'One row for each URL admitted to the crawl, redirects included',
    status          UInt16 COMMENT 'The HTTP status; 0 without a response',
    outcome         String COMMENT 'fetched, redirected, disallowed, walled (a bot challenge or WAF block), failed or not_reached',
    reason          String COMMENT 'Why the URL was not fetched',
    template        String COMMENT 'The page template, such as example.com/{article}. Until the run is scored, the same as url_pattern',
    source          String COMMENT 'How the URL was first found: start, list, sitemap, link, redirect, alternate (hreflang or amphtml), policy (declared private), inventory (known from an earlier run) or script (a link that only rendering shows)',
    referrer        String COMMENT 'The page or sitemap in which the URL was first found',
    wanted          Bool COMMENT 'Intended for indexing: the start URL, the home page, a listed URL, or the redirect target of one of those. False until the run is scored',
    excluded        Bool COMMENT 'Found only through links and kept out of search on purpose, or declared private',
    search_score    Nullable(Float64) COMMENT 'NULL if the page is not scored',
    ai_score        Nullable(Float64) COMMENT 'NULL if the page is not scored',
    fetched_at      DateTime64(3, 'UTC') COMMENT 'When the outcome was recorded',
    content_type    String COMMENT 'The media type',
    redirect_to     String COMMENT 'The target of a redirect, or of a refresh without a delay',
    first_byte_ms   UInt32 COMMENT 'The time until the response headers arrived',
    body_bytes      UInt64 COMMENT 'The size of the HTML that was read, after decompression',
    truncated       Bool COMMENT 'The HTML was longer than the size limit',
    title           String COMMENT 'The title element',
    h1              String COMMENT 'The first H1 with text',
    lead            String COMMENT 'The lead paragraph of the main text',
    canonical       String COMMENT 'The first rel=canonical link',
    words           UInt32 COMMENT 'Words of main text',
    text_hash       UInt64 COMMENT 'Equal for pages with the same main text',
    json_ld_types   Array(String) COMMENT 'The top-level JSON-LD types',
    directives      Array(String) COMMENT 'X-Robots-Tag headers and robots meta tags, verbatim',
    noindex_for     Array(String) COMMENT 'The search crawlers that are told not to index the page',
    nosnippet_for   Array(String) COMMENT 'The search crawlers that may not quote any of the page',
    nosnippet_share Float32 COMMENT 'The share of main text under data-nosnippet, as Google reads it',
    section         String COMMENT 'The editorial section, such as /politics/, as in the heat map. Empty until the run is scored',
    canonical_to    String COMMENT 'The canonical URL from the head or a Link header; empty if the page is its own canonical',
    paywalled       Bool COMMENT 'The JSON-LD or the microdata marks the page as not free',
    published       Nullable(DateTime('UTC')) COMMENT 'The publication date in the markup',
    modified        Nullable(DateTime('UTC')) COMMENT 'The modification date in the markup, or else the publication date, or else a Last-Modified header that is not just the current time',
    page_type       String COMMENT 'home, article, live, video, listing, product or other. Empty until the run is scored, and for a run by a version without page types',
    url_pattern     String COMMENT 'The host and the shape of the path, with ids, dates and slugs masked',
    author          String COMMENT 'The authors in the JSON-LD or the microdata, with commas between them, or else the author meta tag',
    lang            String COMMENT 'The lang of the html element, in lower case',
    description     String COMMENT 'The description meta tag, or else og:description',
    article_section String COMMENT 'The section as the page names it: articleSection, article:section or the first breadcrumb',
    headers         Map(String, String) COMMENT 'The response headers that --keep-header names, by their lower-case names',
    extracted       Map(String, String) COMMENT 'The value of each entry under extract; empty if the page lacks it',
    segments        Array(String) COMMENT 'The segments of the page. Empty until the run is scored'
) AS
SELECT
    run_id, url, status, outcome, reason, if(learned = '', url_pattern, learned) AS template, source, referrer,
    wanted, excluded, search_score, ai_score,
    fetched_at, content_type, redirect_to, first_byte_ms, body_bytes, truncated, title, h1, lead, canonical, words,
    text_hash, json_ld_types, directives, noindex_for, nosnippet_for, nosnippet_share, section, canonical_to,
    paywalled, published, modified, page_type, url_pattern,
    author, lang, description, article_section, headers, extracted, segments
FROM (
    SELECT * EXCEPT template, template AS url_pattern
    FROM stage_results FINAL
    WHERE stage = 'eligibility'
) AS p
LEFT JOIN (
    SELECT run_id, url, wanted, excluded, search_score, ai_score, section, page_type, segments, template AS learned
    FROM verdicts FINAL
    WHERE subject = 'page'
) AS v USING (run_id, url)
