, visits AS (
    -- A row for each URL and each verified crawler that may be an engine's.
    SELECT
        realm, concat(if(host = '', site, concat(protocol(site), '://', toString(host))), target) AS visited_url,
        toString(bot) AS visitor, max(time) AS visited_at, argMax(status, (time, id)) AS visit_status,
        maxIf(time, intDiv(status, 100) = 2 OR status = 304) AS served_at
    FROM hit_rows FINAL
    WHERE verification = 'verified' AND class IN ('search', 'retrieval') AND time > now() - INTERVAL 90 DAY
    GROUP BY realm, visited_url, visitor
),
-- A visibility.Visit.
(at, last_visit, last_status, last_served) -> multiIf(
    last_visit > at - INTERVAL 7 DAY AND (last_status IN (401, 402, 403, 429, 444) OR last_status >= 500), 'refused',
    last_served > at - INTERVAL 30 DAY, 'served',
    ''
) AS visit_at
