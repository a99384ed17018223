# docs/sweeps.md describes this file. On Kubernetes, the CronJob's schedule applies instead of the one below.
schedule: "02:00"
timezone: UTC
keep: 90d
deadline: 4h
max_pages: 100000

sites:
  - url: https://example.com/
    # watch: 1m
