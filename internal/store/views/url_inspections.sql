CREATE OR REPLACE VIEW url_inspections (
    url          String COMMENT 'One row for each URL that Google has been asked about, with its latest answer. Joins to site_visibility',
    inspected_at DateTime64(3, 'UTC') COMMENT 'When Google was asked',
    verdict      String COMMENT 'PASS if the URL is in the index, NEUTRAL if it is excluded, FAIL for an error',
    coverage     String COMMENT 'The state in the words of Search Console',
    robots_txt   String COMMENT 'ALLOWED or DISALLOWED, if Google knows',
    page_fetch   String COMMENT 'SUCCESSFUL, or a failure such as SOFT_404',
    indexing     String COMMENT 'INDEXING_ALLOWED, BLOCKED_BY_META_TAG or BLOCKED_BY_HTTP_HEADER, if Google knows',
    canonical    String COMMENT 'The canonical URL that Google has chosen',
    crawled_at   Nullable(DateTime('UTC')) COMMENT 'The last crawl by Google, which all this is about'
) AS
SELECT url, inspected_at, i.verdict::String AS verdict, i.coverage::String AS coverage, i.robots_txt::String AS robots_txt,
    i.page_fetch::String AS page_fetch, i.indexing::String AS indexing, canonical, crawled_at
FROM inspection_rows AS i
ORDER BY url, inspected_at DESC
LIMIT 1 BY url
