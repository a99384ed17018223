CREATE OR REPLACE VIEW scores (
    run_id     String COMMENT 'The run',
    site       String COMMENT 'The origin that was audited',
    started_at DateTime64(3, 'UTC') COMMENT 'When the run was submitted',
    axis       String COMMENT 'search or ai',
    value      Nullable(Float64) COMMENT '0 to 100; NULL if nothing was measured',
    band       String COMMENT 'A, B, C, D, F or unscored',
    state      String COMMENT 'scored, partial, capped or unscored',
    coverage   Float64 COMMENT 'The share of the category weights that was measured, in percent',
    name       String COMMENT 'The name of the site',
    unread     Float64 COMMENT 'The share of pages that could not be read and are not in the score, in percent. Above 10 the score is partial'
) AS
SELECT run_id, site, started_at, axis, value, band, score_state AS state, coverage, name, unread
FROM run_log FINAL
ARRAY JOIN
    `scores.axis` AS axis,
    `scores.value` AS value,
    `scores.band` AS band,
    `scores.state` AS score_state,
    `scores.coverage` AS coverage,
    unread_shares AS unread
WHERE recheck = ''
