CREATE OR REPLACE VIEW site_visibility (
    name        String COMMENT 'The name of the site, as in sites',
    url         String COMMENT 'One row for each known URL and engine',
    engine      String COMMENT 'Such as google-search, google-ai or chatgpt',
    answer      String COMMENT 'Whether the engine can use the page: yes, limited, no or unknown',
    failed_step String COMMENT 'The first step that fails: allowed, served, readable, index or quote. Empty unless the answer is no',
    step        String COMMENT 'The step that decides any answer but yes',
    basis       String COMMENT 'measured on this URL, inferred, or unchecked',
    reason      String COMMENT 'Why the answer is not yes',
    id          String COMMENT 'The rule that reports that, if one does',
    cause       String COMMENT 'As in findings',
    intended    String COMMENT 'As in findings',
    steps       Map(String, String) COMMENT 'The result of each step on its own',
    wanted      Bool COMMENT 'The URL is intended for indexing, and so counts in the funnels and the heat map',
    section     String COMMENT 'As in the heat map',
    segments    Array(String) COMMENT 'As in site_urls',
    checked_at  Nullable(DateTime64(3, 'UTC')) COMMENT 'As in site_urls',
    last_visit  Nullable(DateTime('UTC')) COMMENT 'The last verified request by the crawler of the engine in the logs of the past 90 days',
    last_status UInt16 COMMENT 'The HTTP status of that request; 0 without one'
) AS
-- include answered_urls.inc
-- include visits.inc
SELECT
    name, url, engine,
    of_visit.1 AS answer,
    if(answer = 'no', step, '') AS failed_step,
    of_visit.2 AS step, of_visit.3 AS basis, of_visit.4 AS reason,
    of_visit.5 AS id, of_visit.6 AS cause, of_visit.7 AS intended,
    mapFromArrays(['allowed', 'served', 'readable', 'index', 'quote'], of_visit.8) AS steps,
    wanted, page_section AS section, segments,
    fromUnixTimestamp64Milli(nullIf(fetched_at, 0), 'UTC') AS checked_at,
    if(visitor = '', NULL, visited_at) AS last_visit,
    visit_status AS last_status
FROM (
    SELECT
        answered.name AS name, answered.url AS url, engine, wanted, page_section, segments, fetched_at,
        visitor, visited_at, visit_status,
        by_visit[indexOf(visit_states, visit_at(judged_at, visited_at, visit_status, served_at))] AS of_visit
    FROM answered
    JOIN (
        SELECT
            site, id AS answer_set, wanted, toString(a.engine) AS engine, toString(a.crawler) AS crawler,
            groupArray(toString(a.visit)) AS visit_states,
            groupArray((a.answer, a.step, a.basis, a.reason, a.rule, a.cause, a.intended, a.results)) AS by_visit
        FROM answer_sets FINAL
        ARRAY JOIN answers AS a
        GROUP BY site, id, wanted, engine, crawler
    ) AS sets ON sets.site = answered.site AND sets.answer_set = answered.answer_set
    LEFT ANY JOIN visits ON visited_url = answered.url AND visitor = crawler
)
