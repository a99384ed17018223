CREATE OR REPLACE VIEW sites (
    name         String COMMENT 'One row for each site. If a name has several inventories, all but the anonymous one in production are followed by their variant, as in example.com (staging)',
    inventory    String COMMENT 'The host, followed by any environment and client. Entries of a sites file with one inventory share their results',
    plain_name   String COMMENT 'The name without its variant',
    run_id       String COMMENT 'The latest scored run',
    as_of        DateTime64(3, 'UTC') COMMENT 'When the status was worked out',
    known        UInt64 COMMENT 'URLs that are known, from any source',
    checked      UInt64 COMMENT 'URLs for which the site has ever answered',
    search_score Nullable(Float64) COMMENT 'Of the whole site; NULL if nothing was measured',
    ai_score     Nullable(Float64) COMMENT 'Of the whole site; NULL if nothing was measured',
    failures     UInt64 COMMENT 'Root causes that fail and are not intended, as status shows them',
    warnings     UInt64 COMMENT 'The same for warnings'
) AS
WITH JSONExtract(document, 'groups', 'Array(Tuple(cause String, status String, intended String))') AS groups
SELECT
    if(row_number() OVER (PARTITION BY plain_name ORDER BY variant) = 1, plain_name, concat(plain_name, ' (', variant, ')')) AS name,
    toString(site) AS inventory, plain_name, run_id, fromUnixTimestamp64Milli(latest, 'UTC') AS as_of,
    JSONExtractUInt(document, 'known') AS known,
    JSONExtractUInt(document, 'checked') AS checked,
    JSONExtract(document, 'scores', 'search', 'value', 'Nullable(Float64)') AS search_score,
    JSONExtract(document, 'scores', 'ai', 'value', 'Nullable(Float64)') AS ai_score,
    length(arrayDistinct(arrayMap(g -> g.1, arrayFilter(g -> g.2 = 'fail' AND g.3 = '', groups)))) AS failures,
    toUInt64(length(arrayDistinct(arrayMap(g -> g.1, arrayFilter(g -> g.2 IN ('fail', 'warn') AND g.3 = '', groups)))) - failures) AS warnings
FROM (
    SELECT site, name AS plain_name, variant, run_id, as_of AS latest, document
    FROM status_rows
    WHERE (site, as_of) IN (SELECT site, max(as_of) FROM status_rows GROUP BY site)
    ORDER BY as_of DESC
    LIMIT 1 BY name, variant
)
