CREATE OR REPLACE VIEW causes (
    run_id     String COMMENT 'The run',
    name       String COMMENT 'The name of the site',
    started_at DateTime64(3, 'UTC') COMMENT 'When the run was submitted',
    id         String COMMENT 'The rule. One row for each rule, issue and status in a scored run',
    cause      String COMMENT 'The key of the issue, as in findings',
    title      String COMMENT 'The title of the rule',
    status     String COMMENT 'As in findings',
    severity   UInt8 COMMENT 'The highest severity among the findings',
    scope      String COMMENT 'The widest scope among the findings',
    pages      UInt64 COMMENT 'How many pages or files have the issue',
    intended   String COMMENT 'The reason from an expect entry. The findings that an entry covers get a row of their own'
) AS
SELECT
    run_id,
    name,
    started_at,
    `causes.id` AS id,
    `causes.cause` AS cause,
    `causes.title` AS title,
    `causes.status` AS status,
    `causes.severity` AS severity,
    `causes.scope` AS scope,
    `causes.pages` AS pages,
    `causes.intended` AS intended
FROM run_log FINAL
ARRAY JOIN
    `causes.id`, `causes.cause`, `causes.title`, `causes.status`, `causes.severity`, `causes.scope`, `causes.pages`,
    `causes.intended`
WHERE recheck = ''
