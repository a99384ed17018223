CREATE OR REPLACE VIEW site_findings (
    name       String COMMENT 'The name of the site, as in sites',
    url        String COMMENT 'One row for each finding of each known URL, except passes and agent readiness',
    id         String COMMENT 'The rule',
    status     String COMMENT 'As in findings',
    severity   UInt8 COMMENT '0 to 5',
    checked_at DateTime64(3, 'UTC') COMMENT 'When it was found. For a finding that needs no request, that is when the status was worked out',
    cause      String COMMENT 'As in findings',
    intended   String COMMENT 'As in findings'
) AS
-- include known_urls.inc
SELECT
    name, url, id, status, severity,
    if(part = 0, judged_at, fromUnixTimestamp64Milli(
        multiIf(part = 2, rendered_at, part = 4, probed_at, fetched_at != 0, fetched_at, attempted_at), 'UTC'
    )) AS checked_at,
    cause, intended
FROM known
JOIN (
    SELECT
        site, name AS plain_name, pattern_key AS url_key, listed, fetch_result, render_result, probe_result,
        id, status, severity, cause, intended, part
    FROM cell_rows FINAL
    ARRAY JOIN
        `findings.id` AS id,
        `findings.status` AS status,
        `findings.severity` AS severity,
        `findings.cause` AS cause,
        `findings.intended` AS intended,
        `findings.part` AS part
) AS f USING (site, plain_name, url_key, listed, fetch_result, render_result, probe_result)
