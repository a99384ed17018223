# Alerts about the pipeline itself. Alerts about your sites go to the receivers in the sites file.
# The scrape job of the services must be named crawlsight. docs/operations.md says what each metric means.
groups:
  - name: crawlsight
    rules:
      - alert: CrawlsightMetricsMissing
        expr: absent(up{job="crawlsight"} == 1)
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: No Crawlsight service can be scraped.

      - alert: CrawlsightReplicaDown
        expr: up{job="crawlsight"} == 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} cannot be scraped."

      - alert: CrawlsightBrokerUnreachable
        # A replica reads the queues' depth from the broker on each scrape.
        expr: count(up{job="crawlsight"} == 1) unless count(crawlsight_queue_depth)
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: No Crawlsight service can reach NATS.

      - alert: CrawlsightQueueStalled
        # A deferred fetch waits on purpose.
        expr: |
          max by (service, queue) (crawlsight_queue_depth{queue!="fetch.deferred"}) > 0
          unless sum by (service, queue) (increase(crawlsight_messages_total{result="done"}[15m])) > 0
        for: 15m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.service }} has work on {{ $labels.queue }}, and has finished none for 15 minutes."

      - alert: CrawlsightWorkRetried
        expr: |
          sum by (service, queue) (rate(crawlsight_messages_total{result="retried"}[15m]))
          > 0.1 * sum by (service, queue) (rate(crawlsight_messages_total[15m]))
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.service }} fails on over a tenth of {{ $labels.queue }}."

      - alert: CrawlsightRunFailed
        expr: sum(increase(crawlsight_outcomes_total{of="run", outcome="failed"}[1h])) > 0
        labels: { severity: warning }
        annotations:
          summary: A run has failed. `crawlsight runs` says why.

      - alert: CrawlsightNoRunFinished
        # This also catches a CronJob that no longer starts. Lengthen it if your sweeps are not nightly.
        expr: |
          sum(increase(crawlsight_outcomes_total{of="run", outcome="done"}[26h])) == 0
          and count(up{job="crawlsight"} offset 26h)
        labels: { severity: warning }
        annotations:
          summary: No run has been scored for 26 hours.

      - alert: CrawlsightScheduleSkipped
        expr: sum by (result) (increase(crawlsight_scheduled_total{result!="started"}[1h])) > 0
        labels: { severity: warning }
        annotations:
          summary: "A scheduled audit did not start: {{ $labels.result }}."

      - alert: CrawlsightRendererHasNoBrowser
        expr: sum(increase(crawlsight_outcomes_total{of="render", outcome="no_browser"}[1h])) > 0
        labels: { severity: warning }
        annotations:
          summary: The renderer cannot start Chromium, so no page is rendered.

      - alert: CrawlsightLogsNotLoaded
        expr: sum(increase(crawlsight_outcomes_total{of="logs", outcome="failed"}[3h])) >= 2
        labels: { severity: warning }
        annotations:
          summary: Access logs keep failing to load.

      - alert: CrawlsightAlertsUndelivered
        expr: sum(increase(crawlsight_alerts_total{result=~"failed|abandoned"}[1h])) > 0
        for: 30m
        labels: { severity: critical }
        annotations:
          summary: An alert about a site cannot be delivered.
