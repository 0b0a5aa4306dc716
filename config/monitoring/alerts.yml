# Every worker reports its whole group, so the rules take one value of those that the workers give.
groups:
  - name: headrace
    rules:
      - alert: HeadraceWorkerDown
        expr: up{job="headrace"} == 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: 'Worker {{ $labels.instance }} does not answer.'
      - alert: HeadraceConnectorFailed
        expr: max by (job, connector) (headrace_connector_state{state="FAILED"}) == 1
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: '{{ $labels.connector }} has failed. Its status says why.'
      - alert: HeadraceConnectorRetrying
        expr: max by (job, connector) (headrace_connector_state{state="RESTARTING"}) == 1
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.connector }} keeps retrying. Its status says why.'
      - alert: HeadraceSinkBehind
        expr: max by (job, connector) (headrace_sink_lag_seconds) > 300
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.connector }} is {{ $value | humanizeDuration }} behind.'
      - alert: HeadraceBadRecords
        expr: max by (job, connector) (increase(headrace_task_record_errors_total[10m])) > 0
        for: 0m
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.connector }} is setting records aside. See headrace dlq list.'
      - alert: HeadraceSlowCommits
        expr: max by (job, connector) (rate(headrace_task_commit_seconds_total[10m]) / rate(headrace_task_commits_total[10m])) > 30
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.connector }} takes {{ $value | humanizeDuration }} to commit.'
      - alert: HeadraceSlotHoldsWal
        expr: max by (job, connector, slot) (headrace_slot_retained_bytes) > 5 * 2 ^ 30
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: 'Slot {{ $labels.slot }} holds {{ $value | humanize1024 }}B of WAL.'
      - alert: HeadraceSlotNearLimit
        expr: max by (job, connector, slot) (headrace_slot_retained_bytes / headrace_slot_limit_bytes) > 0.75
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: 'Slot {{ $labels.slot }} is near max_slot_wal_keep_size, where it is lost.'
      - alert: HeadraceDiskFilling
        expr: min by (job, broker, path) (predict_linear(headrace_disk_room_bytes[1h], 6 * 3600)) <= 0
        for: 15m
        labels:
          severity: critical
        annotations:
          summary: 'At this rate {{ $labels.path }} has no room for topics within six hours.'
      - alert: HeadraceUnderReplicated
        expr: max by (job, topic) (headrace_partition_under_replicated) == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: 'Topic {{ $labels.topic }} has a replica out of sync.'
      - alert: HeadracePartitionOffline
        expr: max by (job, topic) (headrace_partition_offline) == 1
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: 'Topic {{ $labels.topic }} has a partition that serves nothing.'
      - alert: HeadraceFiguresMissing
        expr: headrace_scrape_problems > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: 'Worker {{ $labels.instance }} cannot read some figures. headrace doctor says which.'
