# For `promtool test rules`. Series have a sample a minute; `5+2x3` is 5 7 9 11.
rule_files:
  - ../../deploy/prometheus/alerts.yml

tests:
  - name: a service that is away, or not ready
    interval: 1m
    input_series:
      - { series: 'up{job="coawilda", instance="away"}', values: 1 0x10 }
      - { series: 'up{job="coawilda", instance="restarted"}', values: 1 0 0 1x10 }
      - { series: 'up{job="another", instance="stranger"}', values: 0x10 }
      - { series: 'coawilda_ready{instance="stopped"}', values: 0x10 }
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="CoawildaDown", alertstate="firing"})
        eval_time: 8m
        exp_samples: [{ labels: '{instance="away"}', value: 1 }, { labels: '{instance="stopped"}', value: 1 }]

  - name: a store that is down, or has lost entries
    interval: 1m
    input_series:
      - { series: 'coawilda_store_up{instance="a"}', values: 1 1 0 0 0 1 }
      - { series: 'coawilda_store_rollbacks_total{instance="a"}', values: 0x4 1x70 }
    alert_rule_test:
      - { alertname: CoawildaStoreDown, eval_time: 2m }
      - alertname: CoawildaStoreDown
        eval_time: 4m
        exp_alerts:
          - exp_labels: { instance: a, severity: critical }
            exp_annotations: { summary: "a refuses writes: its store is down or full." }
      - { alertname: CoawildaStoreDown, eval_time: 5m }
      - { alertname: CoawildaStoreRolledBack, eval_time: 4m }
      - alertname: CoawildaStoreRolledBack
        eval_time: 6m
        exp_alerts:
          - exp_labels: { instance: a, severity: critical }
            exp_annotations: { summary: a found that its store had lost entries. }
      - { alertname: CoawildaStoreRolledBack, eval_time: 70m }

  - name: lag that lasts, and not a burst
    interval: 1m
    input_series:
      - { series: 'coawilda_log_lag_entries{instance="slow"}', values: 500x10 }
      - { series: 'coawilda_log_lag_entries{instance="burst"}', values: 0x5 9000 9000 9000 0 }
      - { series: 'coawilda_log_lag_entries{instance="busy"}', values: 5x10 }
    alert_rule_test:
      - alertname: CoawildaLogLag
        eval_time: 8m
        exp_alerts:
          - exp_labels: { instance: slow, severity: warning }
            exp_annotations: { summary: slow is 500 entries behind the log. }

  - name: unsaved writes, and never an idle service
    interval: 1m
    input_series:
      - { series: 'coawilda_ready{instance="stuck"}', values: 1x90 }
      - { series: 'coawilda_log_position{instance="stuck"}', values: 1+10x90 }
      - { series: 'coawilda_snapshot_age_seconds{instance="stuck"}', values: 0+60x90 }
      - { series: 'coawilda_ready{instance="never saved"}', values: 1x90 }
      - { series: 'coawilda_log_position{instance="never saved"}', values: 1+10x90 }
      - { series: 'coawilda_ready{instance="idle"}', values: 1x90 }
      - { series: 'coawilda_log_position{instance="idle"}', values: 7x90 }
      - { series: 'coawilda_snapshot_age_seconds{instance="idle"}', values: 86400+60x90 }
      - { series: 'coawilda_ready{instance="falls idle"}', values: 1x90 }
      - { series: 'coawilda_log_position{instance="falls idle"}', values: 1+10x10 101x79 }
      - { series: 'coawilda_snapshot_age_seconds{instance="falls idle"}', values: 0+60x4 0+60x4 0+60x80 }
      - { series: 'coawilda_ready{instance="wakes"}', values: 1x90 }
      - { series: 'coawilda_log_position{instance="wakes"}', values: 7x39 8x50 }
      - { series: 'coawilda_snapshot_age_seconds{instance="wakes"}', values: 86400+60x40 0+60x49 }
    promql_expr_test:
      - expr: group by (instance) (last_over_time(ALERTS{alertname="CoawildaSnapshotStale", alertstate="firing"}[90m]))
        eval_time: 90m
        exp_samples: [{ labels: '{instance="stuck"}', value: 1 }, { labels: '{instance="never saved"}', value: 1 }]

  - name: snapshots that keep failing, and not a single one
    interval: 1m
    input_series:
      - { series: 'coawilda_snapshot_failures_total{instance="full"}', values: 0+6x20 }
      - { series: 'coawilda_snapshot_failures_total{instance="once"}', values: 0 0 1x18 }
    promql_expr_test:
      - expr: group by (instance) (last_over_time(ALERTS{alertname="CoawildaSnapshotsFailing", alertstate="firing"}[1h]))
        eval_time: 20m
        exp_samples: [{ labels: '{instance="full"}', value: 1 }]

  - name: a model that loses clearly, on enough fresh samples
    interval: 1m
    input_series:
      - { series: 'coawilda_live_dcg{instance="loses", ranker="model"}', values: 0.2x40 }
      - { series: 'coawilda_live_dcg{instance="loses", ranker="trending"}', values: 0.3x40 }
      - { series: 'coawilda_live_samples_total{instance="loses"}', values: 1000+10x40 }
      - { series: 'coawilda_live_dcg{instance="level", ranker="model"}', values: 0.295x40 }
      - { series: 'coawilda_live_dcg{instance="level", ranker="trending"}', values: 0.3x40 }
      - { series: 'coawilda_live_samples_total{instance="level"}', values: 1000+10x40 }
      - { series: 'coawilda_live_dcg{instance="new", ranker="model"}', values: 0.2x40 }
      - { series: 'coawilda_live_dcg{instance="new", ranker="trending"}', values: 0.3x40 }
      - { series: 'coawilda_live_samples_total{instance="new"}', values: 0+10x40 }
      - { series: 'coawilda_live_dcg{instance="idle", ranker="model"}', values: 0.2x40 }
      - { series: 'coawilda_live_dcg{instance="idle", ranker="trending"}', values: 0.3x40 }
      - { series: 'coawilda_live_samples_total{instance="idle"}', values: 1000x40 }
    alert_rule_test:
      - { alertname: CoawildaQualityBelowTrending, eval_time: 20m }
      - alertname: CoawildaQualityBelowTrending
        eval_time: 40m
        exp_alerts:
          - exp_labels: { instance: loses, severity: warning }
            exp_annotations: { summary: "On loses, the trending list foresees users better than the model does." }

  - name: one alert for a drift that two replicas see, and none for a restart
    interval: 1m
    input_series:
      - { series: 'coawilda_drifts_total{instance="a", kind="text"}', values: 3x4 4x25 }
      - { series: 'coawilda_drifts_total{instance="b", kind="text"}', values: 3x4 4x25 }
      - { series: 'coawilda_drifts_total{instance="a", kind="behaviour"}', values: 2x4 0x25 }
    alert_rule_test:
      - { alertname: CoawildaDrift, eval_time: 4m }
      - alertname: CoawildaDrift
        eval_time: 6m
        exp_alerts:
          - exp_labels: { kind: text, severity: info }
            exp_annotations: { summary: A change in text was detected. /dashboard explains it. }
      - { alertname: CoawildaDrift, eval_time: 25m }

  - name: many events on unknown ids, and not a few
    interval: 1m
    input_series:
      - { series: 'coawilda_unknown_item_events_total{job="mismatched"}', values: 0+30x120 }
      - { series: 'coawilda_events_total{job="mismatched", kind="interaction"}', values: 0+100x120 }
      - { series: 'coawilda_unknown_item_events_total{job="stray"}', values: 0+2x120 }
      - { series: 'coawilda_events_total{job="stray", kind="interaction"}', values: 0+100x120 }
      - { series: 'coawilda_unknown_item_events_total{job="quiet"}', values: 0+1x120 }
      - { series: 'coawilda_events_total{job="quiet", kind="interaction"}', values: 0+1x120 }
    promql_expr_test:
      - expr: group by (job) (ALERTS{alertname="CoawildaUnknownItems", alertstate="firing"})
        eval_time: 2h
        exp_samples: [{ labels: '{job="mismatched"}', value: 1 }]

  - name: impressions that stop while lists go on
    interval: 1m
    input_series:
      - { series: 'coawilda_impressions_total{job="broken"}', values: 0+500x30 15000x120 }
      - { series: 'coawilda_lists_total{job="broken"}', values: 0+50x150 }
      - { series: 'coawilda_impressions_total{job="night"}', values: 0+500x30 15000x120 }
      - { series: 'coawilda_lists_total{job="night"}', values: 0+50x30 1500x120 }
      - { series: 'coawilda_impressions_total{job="clicks only"}', values: 0x150 }
      - { series: 'coawilda_lists_total{job="clicks only"}', values: 0+50x150 }
    promql_expr_test:
      - expr: group by (job) (ALERTS{alertname="CoawildaImpressionsStopped", alertstate="firing"})
        eval_time: 150m
        exp_samples: [{ labels: '{job="broken"}', value: 1 }]

  - name: ten items that crowd out a large catalogue
    interval: 1m
    input_series:
      - { series: 'coawilda_top_ten_share{job="narrow"}', values: 0.6x400 }
      - { series: 'coawilda_items{job="narrow"}', values: 3000x400 }
      - { series: 'coawilda_top_ten_share{job="small"}', values: 0.6x400 }
      - { series: 'coawilda_items{job="small"}', values: 30x400 }
      - { series: 'coawilda_top_ten_share{job="wide"}', values: 0.1x400 }
      - { series: 'coawilda_items{job="wide"}', values: 3000x400 }
    promql_expr_test:
      - expr: group by (job) (ALERTS{alertname="CoawildaFewItemsShown", alertstate="firing"})
        eval_time: 390m
        exp_samples: [{ labels: '{job="narrow"}', value: 1 }]
