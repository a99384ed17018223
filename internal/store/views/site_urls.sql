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
    source     String COMMENT 'sitemap if one lists the URL, or once did. Otherwise start, list, link, script, redirect, alternate, policy, log, search_console or inventory (an earlier run)',
    lastmod    Nullable(DateTime('UTC')) COMMENT 'The latest lastmod in the sitemaps that list the URL',
    first_seen DateTime64(3, 'UTC') COMMENT 'When the URL became known',
    segments   Array(String) COMMENT 'Its segments. Until it is checked, only those that go by the URL',
    inlinks    UInt32 COMMENT 'Other pages with an anchor to it, directly or through redirects. A lower bound unless links_complete',
    depth      Nullable(UInt32) COMMENT 'Clicks from the home page; NULL if none are known to lead to it. An upper bound unless links_complete',
    pagerank   Float64 COMMENT 'Its share of the PageRank among the known links; 0 if it has none, to it or from it',
    orphan     Nullable(Bool) COMMENT 'It is indexable, and no page links to it or names it. NULL if it has no inlinks and links_complete is false',
    links_complete Bool COMMENT 'The links of every page that Googlebot may fetch are known'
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
    -- A run of one folder cannot tell that the folder is a section. Only a page can name a section that its URL lacks,
    -- or show that it is not the front of a section of its own.
    if(page.4 != '' AND (guessed_section = '/' OR page.3 != guessed_template AND endsWith(guessed_section, concat(replaceRegexpOne(path(url), '/$', ''), '/'))), page.4, guessed_section) AS section,
    source,
    toDateTime(intDiv(nullIf(listed_modified, 0), 1000), 'UTC') AS lastmod,
    fromUnixTimestamp64Milli(known_since, 'UTC') AS first_seen,
    segments,
    ranks.inlinks AS inlinks,
    if(ranks.id = 0 OR ranks.depth < 0, NULL, ranks.depth) AS depth,
    ranks.pagerank AS pagerank,
    if(is_complete OR inlinks > 0, is_orphan, NULL) AS orphan,
    is_complete AS links_complete
FROM known
LEFT ANY JOIN (
    SELECT site, name AS plain_name, pattern_key AS url_key, listed, fetch_result, render_result, probe_result, segments
    FROM cell_rows FINAL
) AS cells USING (site, plain_name, url_key, listed, fetch_result, render_result, probe_result)
LEFT ANY JOIN (
    SELECT site, max(as_of) AS ranked_at, argMax(is_complete, as_of) AS is_complete FROM rank_rows WHERE id = 0 GROUP BY site
) AS ranking ON ranking.site = known.site
LEFT ANY JOIN (SELECT * EXCEPT (section, is_complete) FROM rank_rows) AS ranks
    ON ranks.site = known.site AND ranks.as_of = ranked_at AND ranks.id = xxh3(url)
-- The URLs that a sweep's filters leave out have no cells.
WHERE (known.site, plain_name, url_key) IN (SELECT site, name, pattern_key FROM cell_rows)
