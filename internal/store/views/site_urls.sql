CREATE OR REPLACE VIEW site_urls (
    name       String COMMENT 'The name of the site, as in sites',
    url        String COMMENT 'One row for each known URL',
    listed     Bool COMMENT 'A sitemap listed the URL when that file was last read',
    checked_at Nullable(DateTime64(3, 'UTC')) COMMENT 'When the site last answered for the URL; NULL if it never has. A block or a timeout is no answer',
    run_id     String COMMENT 'The run of that check, which may have expired',
    status     UInt16 COMMENT 'The HTTP status at that check; 0 without one',
    template   String COMMENT 'As in pages. An unchecked URL has the template of those that it resembles',
    page_type  String COMMENT 'As in pages',
    section    String COMMENT 'As in pages',
    source     String COMMENT 'sitemap if one lists the URL, or once did. Otherwise start, list, link, script, redirect, policy, log, search_console or inventory (an earlier run)',
    lastmod    Nullable(DateTime('UTC')) COMMENT 'The latest lastmod in the sitemaps that list the URL',
    first_seen DateTime64(3, 'UTC') COMMENT 'When the URL became known'
) AS
-- include known_urls.inc
SELECT
    name, url, listed,
    fromUnixTimestamp64Milli(nullIf(fetched_at, 0), 'UTC') AS checked_at,
    page.1 AS run_id,
    page.2 AS status,
    if(page.3 = '', guessed_template, page.3) AS template,
    multiIf(
        page.5 != '', page.5,
        guessed_kind IN ('home', 'article', 'live', 'video', 'product'), guessed_kind,
        guessed_kind IN ('front', 'tag', 'author', 'archive'), 'listing',
        'other'
    ) AS page_type,
    -- A run of one folder cannot tell that the folder is a section. Only a page can name a section that its URL lacks.
    if(guessed_section = '/' AND page.4 != '', page.4, guessed_section) AS section,
    source,
    toDateTime(intDiv(nullIf(listed_modified, 0), 1000), 'UTC') AS lastmod,
    fromUnixTimestamp64Milli(known_since, 'UTC') AS first_seen
FROM known
-- The URLs that a sweep's filters leave out have no cells.
WHERE (site, plain_name, url_key) IN (SELECT site, name, pattern_key FROM cell_rows)
