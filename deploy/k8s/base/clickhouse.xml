<!-- The image's defaults are for a large server. These fit 4 GiB of memory, and keep its own logs from filling the disk. -->
<clickhouse>
  <mark_cache_size>536870912</mark_cache_size>
  <logger>
    <level>information</level>
    <size>100M</size>
    <count>3</count>
  </logger>
  <query_log>
    <ttl>event_date + INTERVAL 7 DAY DELETE</ttl>
  </query_log>
  <asynchronous_insert_log remove="remove"/>
  <asynchronous_metric_log remove="remove"/>
  <error_log remove="remove"/>
  <latency_log remove="remove"/>
  <metric_log remove="remove"/>
  <opentelemetry_span_log remove="remove"/>
  <part_log remove="remove"/>
  <processors_profile_log remove="remove"/>
  <query_metric_log remove="remove"/>
  <query_thread_log remove="remove"/>
  <query_views_log remove="remove"/>
  <text_log remove="remove"/>
  <trace_log remove="remove"/>
</clickhouse>
