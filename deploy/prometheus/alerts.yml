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
      - alert: CoawildaQualityBelowTrending
        expr: |
          coawilda_live_dcg{ranker="model"} < ignoring (ranker) 0.95 * coawilda_live_dcg{ranker="trending"}
            and coawilda_live_samples_total >= 1000
            and increase(coawilda_live_samples_total[1h]) > 0
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: "On {{ $labels.instance }}, the trending list foresees users better than the model does."

      - alert: CoawildaUnknownItems
        expr: |
          max by (job) (increase(coawilda_unknown_item_events_total[1h]))
            > (0.1 * max by (job) (increase(coawilda_events_total{kind="interaction"}[1h])) > 10)
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: "Over a tenth of interactions name items that were never posted, and so are in no list."

      # A site that never sends impressions never fires this, and neither does a quiet night.
      - alert: CoawildaImpressionsStopped
        expr: |
          max by (job) (increase(coawilda_impressions_total[1h])) == 0
            and max by (job) (increase(coawilda_impressions_total[1d])) > 0
            and sum by (job) (increase(coawilda_lists_total[1h])) > 1000
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: "Lists are served, but pages have stopped reporting what they show."

      # In a small catalogue, ten items rightly take much of the room.
      - alert: CoawildaFewItemsShown
        expr: max by (job) (coawilda_top_ten_share > 0.5 and coawilda_items >= 500)
        for: 6h
        labels:
          severity: info
        annotations:
          summary: "Ten items take over half of all impressions."

      - alert: CoawildaDrift
        expr: max by (job, kind) (increase(coawilda_drifts_total[15m])) > 0
        labels:
          severity: info
        annotations:
          summary: "A change in {{ $labels.kind }} was detected. /dashboard explains it."
