CREATE OR REPLACE VIEW skipped (
    run_id   String COMMENT 'The run',
    url      String COMMENT 'One row for each URL that was found and not fetched. Of the links to other sites, only alternates are recorded',
    reason   String COMMENT 'over_budget, filtered, not_a_page, other_host, too_many_hosts, too_many_redirects, sitemap_budget, or a crawler trap: too_long, repeats, query_variants or session_variants',
    referrer String COMMENT 'A page or sitemap in which the URL was found'
) AS
-- include entries.inc
SELECT
    run_id, url,
    argMin(why, (why = 'over_budget', why)) AS reason,
    argMin(found_in, (why = 'over_budget', why)) AS referrer
FROM (
    SELECT run_id, url, toString(reason) AS why, referrer AS found_in
    FROM skip_log
    UNION ALL
    SELECT run_id, url, if(skip = '', 'over_budget', toString(skip)) AS why, toString(sitemap) AS found_in
    FROM entries
) AS s
LEFT ANTI JOIN (
    SELECT run_id, url
    FROM stage_results
    WHERE stage IN ('eligibility', 'sitemap_file')
) AS p USING (run_id, url)
GROUP BY run_id, url
