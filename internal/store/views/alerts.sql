CREATE OR REPLACE VIEW alerts (
    run_id    String COMMENT 'The run that showed the regression. Empty for an alert from a watcher',
    name      String COMMENT 'The name of the site',
    id        String COMMENT 'One row for each alert. Receivers get the same id',
    kind      String COMMENT 'run_failed, robots_down, private_exposed, eligibility_lost, crawler_refused, crawler_stopped, citation_bot_blocked, citation_bot_walled, sitemap_emptied, sitemap_shrunk, sitemap_stale, content_changed, robots_changed or score_drop',
    title     String COMMENT 'What happened, in one line',
    raised_at DateTime64(3, 'UTC') COMMENT 'When the alert was raised',
    state     String COMMENT 'pending, delivered, abandoned, or recorded if the site has no receiver',
    error     String COMMENT 'Why the last delivery attempt failed',
    incident  String COMMENT 'Equal for the alerts of one incident of a watched site. Empty for any other alert',
    stage     String COMMENT 'What the alert says of its incident: opened, grown or closed'
) AS
SELECT run_id, name, id, kind, title, raised_at, state, error,
    JSONExtractString(document, 'incident', 'id') AS incident, JSONExtractString(document, 'incident', 'stage') AS stage
FROM alert_log FINAL
WHERE kind != 'summary'
