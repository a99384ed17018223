CREATE OR REPLACE VIEW site_access (
    name    String COMMENT 'The name of the site, as in sites',
    url     String COMMENT 'One row for each known URL and crawler',
    bot     String COMMENT 'The robots.txt token',
    allowed Bool COMMENT 'robots.txt, as it was last read, lets the crawler fetch the URL',
    line    UInt32 COMMENT 'The deciding line; 0 if no rule matches',
    rule    String COMMENT 'The deciding line, verbatim',
    certain Bool COMMENT 'As in bot_access',
    via     String COMMENT 'As in bot_access'
) AS
SELECT name, url, bot, allowed, line, rule, certain, via
FROM (
    SELECT site, url, argMax(pattern_key, seen_at) AS url_key
    FROM url_rows FINAL
    GROUP BY site, url
    SETTINGS optimize_aggregation_in_order = 1
) AS u
JOIN (
    SELECT site, s.name AS name, pattern_key AS url_key, arrayJoin(crawlers) AS bot, allowed, certain, via, line, rule
    FROM (
        SELECT site, name AS plain_name, pattern_key, COLUMNS('^access')
        FROM cell_rows
        ORDER BY as_of DESC
        LIMIT 1 BY site, name, pattern_key
    ) AS c
    JOIN sites AS s ON s.inventory = c.site AND s.plain_name = c.plain_name
    ARRAY JOIN
        `access.crawlers` AS crawlers,
        `access.allowed` AS allowed,
        `access.certain` AS certain,
        `access.via` AS via,
        `access.line` AS line,
        `access.rule` AS rule
) AS a USING (site, url_key)
