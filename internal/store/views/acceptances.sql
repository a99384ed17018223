CREATE OR REPLACE VIEW acceptances (
    name         String COMMENT 'The name of the site, as in sites',
    id           String COMMENT 'One row for each acceptance, also after it has ended',
    rules        Array(String) COMMENT 'The rules that report the accepted cause',
    cause        String COMMENT 'As in findings',
    url          String COMMENT 'The pattern of the accepted URLs, if only a part is accepted',
    segment      String COMMENT 'The accepted segment, if only a part is accepted',
    reason       String COMMENT 'Why it was accepted',
    accepted_by  String COMMENT 'Who accepted it',
    accepted_at  DateTime('UTC') COMMENT 'When',
    until        Nullable(Date) COMMENT 'The last day on which it holds',
    withdrawn_by String COMMENT 'Who withdrew it',
    withdrawn_at Nullable(DateTime64(3, 'UTC')) COMMENT 'NULL unless it has been withdrawn'
) AS
SELECT
    name, id,
    JSONExtract(document, 'rules', 'Array(String)') AS rules,
    JSONExtractString(document, 'cause') AS cause,
    JSONExtractString(document, 'url') AS url,
    JSONExtractString(document, 'segment') AS segment,
    JSONExtractString(document, 'reason') AS reason,
    JSONExtractString(document, 'by') AS accepted_by,
    parseDateTimeBestEffort(JSONExtractString(document, 'at'), 'UTC') AS accepted_at,
    toDateOrNull(JSONExtractString(document, 'until')) AS until,
    withdrawn_by,
    fromUnixTimestamp64Milli(nullIf(a.withdrawn_at, 0), 'UTC') AS withdrawn_at
FROM acceptance_rows AS a FINAL
JOIN sites ON sites.inventory = a.site
