CREATE OR REPLACE VIEW sitemap_entries (
    run_id  String COMMENT 'The run',
    sitemap String COMMENT 'The URL of the sitemap',
    url     String COMMENT 'One row for each sitemap that lists the URL',
    lastmod Nullable(DateTime('UTC')) COMMENT 'NULL if absent or unreadable',
    on_site Bool COMMENT 'The URL is on the audited site'
) AS
-- include entries.inc
SELECT run_id, sitemap, url, modified AS lastmod, toBool(skip != 'other_host') AS on_site
FROM entries
