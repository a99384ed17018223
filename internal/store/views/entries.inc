-- entries has each run's sitemap entries, whichever run stored them.
WITH entries AS (
    SELECT run_id, sitemap, url, modified, skip
    FROM sitemap_rows FINAL
    WHERE run_id IN (SELECT run_id FROM run_log)
    UNION ALL
    SELECT unchanged.run_id AS run_id, stored.sitemap AS sitemap, url, modified, skip
    FROM (
        SELECT * FROM sitemap_rows FINAL WHERE run_id IN (SELECT stored_by FROM unchanged_sitemaps)
    ) AS stored
    JOIN (SELECT * FROM unchanged_sitemaps FINAL) AS unchanged
        ON stored.run_id = unchanged.stored_by AND stored.sitemap = unchanged.sitemap
)
