# promtool test rules deploy/prometheus/alerts_test.yaml
rule_files: [alerts.yaml]
evaluation_interval: 1m

tests:
  - name: a long crawl, and then a stuck fetcher
    interval: 1m
    input_series:
      - { series: 'up{job="crawlsight"}', values: 1x100 }
      - { series: 'crawlsight_queue_depth{service="fetcher",queue="url.discovered"}', values: 500x100 }
      - { series: 'crawlsight_queue_depth{service="fetcher",queue="fetch.deferred"}', values: 1x100 }
      - { series: 'crawlsight_messages_total{service="fetcher",queue="url.discovered",result="done"}', values: 0+600x50 30000x50 }
      - { series: 'crawlsight_messages_total{service="fetcher",queue="url.discovered",result="retried"}', values: 0+5x50 250x50 }
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 50m
        exp_samples: []
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 90m
        exp_samples:
          - { labels: '{alertname="CrawlsightQueueStalled"}', value: 1 }

  - name: work that keeps failing
    interval: 1m
    input_series:
      - { series: 'up{job="crawlsight"}', values: 1x100 }
      - { series: 'crawlsight_queue_depth{service="fetcher",queue="url.discovered"}', values: 500x100 }
      - { series: 'crawlsight_messages_total{service="fetcher",queue="url.discovered",result="done"}', values: 0+600x100 }
      - { series: 'crawlsight_messages_total{service="fetcher",queue="url.discovered",result="retried"}', values: 0+200x100 }
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 40m
        exp_samples:
          - { labels: '{alertname="CrawlsightWorkRetried"}', value: 1 }

  - name: the broker goes down, and then the services
    interval: 1m
    input_series:
      - { series: 'up{job="crawlsight"}', values: 1x40 0x40 }
      - { series: 'crawlsight_queue_depth{service="fetcher",queue="url.discovered"}', values: 0x10 stale }
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 15m
        exp_samples: []
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - { labels: '{alertname="CrawlsightBrokerUnreachable"}', value: 1 }
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 60m
        exp_samples:
          - { labels: '{alertname="CrawlsightMetricsMissing"}', value: 1 }
          - { labels: '{alertname="CrawlsightReplicaDown"}', value: 1 }

  - name: single failures
    interval: 1m
    input_series:
      - { series: 'up{job="crawlsight"}', values: 1x100 }
      - { series: 'crawlsight_queue_depth{service="fetcher",queue="url.discovered"}', values: 0x100 }
      - { series: 'crawlsight_outcomes_total{of="run",outcome="failed"}', values: 0x10 1x90 }
      - { series: 'crawlsight_outcomes_total{of="render",outcome="no_browser"}', values: 0x10 1x90 }
      - { series: 'crawlsight_outcomes_total{of="logs",outcome="failed"}', values: 0x10 1x20 2x60 }
      - { series: 'crawlsight_scheduled_total{result="missed"}', values: 0x10 1x90 }
      - { series: 'crawlsight_alerts_total{result="failed"}', values: 0x10 1x90 }
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 10m
        exp_samples: []
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - { labels: '{alertname="CrawlsightRunFailed"}', value: 1 }
          - { labels: '{alertname="CrawlsightRendererHasNoBrowser"}', value: 1 }
          - { labels: '{alertname="CrawlsightScheduleSkipped"}', value: 1 }
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 50m
        exp_samples:
          - { labels: '{alertname="CrawlsightRunFailed"}', value: 1 }
          - { labels: '{alertname="CrawlsightRendererHasNoBrowser"}', value: 1 }
          - { labels: '{alertname="CrawlsightScheduleSkipped"}', value: 1 }
          - { labels: '{alertname="CrawlsightLogsNotLoaded"}', value: 1 }
          - { labels: '{alertname="CrawlsightAlertsUndelivered"}', value: 1 }
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 90m
        exp_samples:
          - { labels: '{alertname="CrawlsightLogsNotLoaded"}', value: 1 }

  - name: sweeps that stop after the first night
    interval: 4m
    input_series:
      - { series: 'up{job="crawlsight"}', values: 1x600 }
      - { series: 'crawlsight_queue_depth{service="fetcher",queue="url.discovered"}', values: 0x600 }
      - { series: 'crawlsight_outcomes_total{of="run",outcome="done"}', values: 0x60 1x540 }
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 2h
        exp_samples: []
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 28h
        exp_samples: []
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 31h
        exp_samples:
          - { labels: '{alertname="CrawlsightNoRunFinished"}', value: 1 }
