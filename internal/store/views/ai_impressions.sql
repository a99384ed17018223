CREATE OR REPLACE VIEW ai_impressions (
    host        String COMMENT 'The host of the URL',
    url         String COMMENT 'One row for each page in the latest Search Console export imported for the host. Joins to pages and findings',
    impressions UInt64 COMMENT 'Impressions in the generative AI features of Google',
    imported_at DateTime64(3, 'UTC') COMMENT 'When the export was imported',
    truncated   Bool COMMENT 'The export stops at a row limit, so other pages may have had impressions too'
) AS
SELECT host, url, impressions, imported_at, truncated
FROM impression_rows FINAL
WHERE (host, imported_at) IN (
    SELECT host, max(imported_at)
    FROM impression_rows
    GROUP BY host
)
