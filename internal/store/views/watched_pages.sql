CREATE OR REPLACE VIEW watched_pages (
    name             String COMMENT 'The name of the site, as in alerts',
    url              String COMMENT 'One row for each new article and each key page that a watcher has seen',
    role             String COMMENT 'article, home, or front for a section front',
    status           String COMMENT 'waiting, ok, unknown, confirming, failing or removed',
    problems         Array(String) COMMENT 'The rules of its confirmed problems',
    title            String COMMENT 'The title of the page',
    source           String COMMENT 'The feed or the page on which it was first seen',
    published_at     Nullable(DateTime64(3, 'UTC')) COMMENT 'According to the feed, or else to the page',
    seen_at          DateTime64(3, 'UTC') COMMENT 'When the watcher first saw it',
    first_checked_at Nullable(DateTime64(3, 'UTC')) COMMENT 'NULL while it is waiting',
    checked_at       Nullable(DateTime64(3, 'UTC')) COMMENT 'Its last check. For a key page without a change, that may be an hour behind'
) AS
SELECT
    toString(w.name) AS name, url, toString(w.role) AS role, toString(w.status) AS status,
    arrayMap(problem -> JSONExtractString(problem, 'id'), JSONExtractArrayRaw(document, 'problems')) AS problems,
    JSONExtractString(document, 'title') AS title,
    JSONExtractString(document, 'source') AS source,
    parseDateTime64BestEffortOrNull(JSONExtractString(document, 'published_at'), 3, 'UTC') AS published_at,
    fromUnixTimestamp64Milli(w.seen_at, 'UTC') AS seen_at,
    parseDateTime64BestEffortOrNull(JSONExtractString(document, 'first_checked_at'), 3, 'UTC') AS first_checked_at,
    fromUnixTimestamp64Milli(nullIf(w.checked_at, 0), 'UTC') AS checked_at
FROM watch_rows AS w FINAL
WHERE w.status NOT IN ('earlier', 'ignored')
