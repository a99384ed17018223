CREATE OR REPLACE VIEW site_links (
    name          String COMMENT 'The name of the site, as in sites',
    source        String COMMENT 'The page that has the link, or the URL that redirects',
    target        String COMMENT 'One row for each target in each part of the page, as last seen. It has no fragment, and on the site no tracking parameters',
    anchor        String COMMENT 'The text of the first such link, or else its label or the alt text of its image. For hreflang, the code',
    kind          String COMMENT 'anchor (an a, area or frame element), canonical, alternate (hreflang or amphtml) or redirect',
    rel           String COMMENT 'The rel attribute, in lower case',
    position      String COMMENT 'Of an anchor: content, navigation, sidebar or footer',
    in_navigation Bool COMMENT 'The position is not content',
    by_script     Bool COMMENT 'Only the rendered page has the link. Only a sample of pages is rendered',
    is_internal   Bool COMMENT 'The target is on the host of the site, or on that of the source',
    sitemap       String COMMENT 'The sitemap that has a hreflang link; empty if the page has it',
    seen_at       DateTime64(3, 'UTC') COMMENT 'The start of the run that last read the link'
) AS
SELECT
    name, source, target, anchor, kind, rel, position,
    toBool(position NOT IN ('', 'content')) AS in_navigation,
    toBool(found_in = 'script') AS by_script,
    toBool(has([splitByChar('/', source)[3], splitByChar(' ', site)[1]], splitByChar('/', target)[3])) AS is_internal,
    if(by_script, '', found_in) AS sitemap,
    fromUnixTimestamp64Milli(read_at, 'UTC') AS seen_at
FROM (
    -- The planner knows the sizes of two plain tables, and holds in memory the side that a filter has narrowed.
    SELECT r.site AS site, url AS source, found_in, r.seen_at AS read_at, target, anchor, kind, rel, position
    FROM link_rows AS l FINAL
    JOIN reading_rows AS r FINAL ON r.site = l.site AND arrayJoin(r.blocks) = l.block
    -- This keeps it from joining sites first, after which it would hold every link in memory.
    UNION ALL
    SELECT '', '', '', 0, '', '', '', '', '' WHERE false
) AS links
JOIN sites ON sites.inventory = links.site
SETTINGS optimize_move_to_prewhere_if_final = 1
