groups:
  - name: coawilda
    rules:
      - alert: CoawildaDown
        expr: up{job="coawilda"} == 0 or coawilda_ready == 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} is not serving, or refuses Prometheus's key."

      - alert: CoawildaStoreDown
        expr: coawilda_store_up == 0
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} refuses writes: its store is down or full."

      - alert: CoawildaStoreRolledBack
        expr: increase(coawilda_store_rollbacks_total[1h]) > 0
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} found that its store had lost entries."

      - alert: CoawildaLogLag
        expr: coawilda_log_lag_entries > 100
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} is {{ $value }} entries behind the log."

      # An idle service takes no snapshots, so age alone says nothing. This looks for writes that are
      # 15 to 30 minutes old and newer than any snapshot. Lengthen all three times with snapshot_seconds.
      - alert: CoawildaSnapshotStale
        expr: |
          changes(coawilda_log_position[15m] offset 15m) > 0
            and coawilda_ready
            unless coawilda_snapshot_age_seconds < 30 * 60
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} has writes that no snapshot holds, so its log is growing."

      - alert: CoawildaSnapshotsFailing
        expr: increase(coawilda_snapshot_failures_total[5m]) > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} keeps failing to write a snapshot."

      # The margin and the full window of samples keep noise out. Without new samples the figures are old news.
      - alert: CoawildaQualityBelowPopularity
        expr: |
          coawilda_live_dcg{ranker="model"} < ignoring (ranker) 0.95 * coawilda_live_dcg{ranker="popularity"}
            and coawilda_live_samples_total >= 1000
            and increase(coawilda_live_samples_total[1h]) > 0
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: "On {{ $labels.instance }}, recent popularity foresees users better than the model does."

      - alert: CoawildaDrift
        expr: max by (job, kind) (increase(coawilda_drifts_total[15m])) > 0
        labels:
          severity: info
        annotations:
          summary: "A change in {{ $labels.kind }} was detected. /dashboard explains it."
