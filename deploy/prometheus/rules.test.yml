# promtool test rules rules.test.yml
rule_files: [rules.yml]
evaluation_interval: 1m

tests:
  - name: a busy, healthy site with a restart and a standby raises nothing
    interval: 1m
    input_series:
      - {series: 'up{job="chunkwatch-monitor", instance="m"}', values: 1x9 0 1x80}
      - {series: 'chunkwatch_kafka_up{job="chunkwatch-monitor", instance="m"}', values: 1x10 0 1x78}
      - {series: 'chunkwatch_ready{job="chunkwatch-monitor", instance="m"}', values: 1x10 0x4 1x74}
      - {series: 'up{job="node", instance="n"}', values: 0x90}
      - {series: 'chunkwatch_monitor_partitions{instance="m"}', values: 12x9 stale 12x80}
      - {series: 'chunkwatch_monitor_lag_seconds{instance="m"}', values: 1x10 90 70 1x78}
      - {series: 'chunkwatch_dropped_events_total{instance="m"}', values: 7x9 0x80}
      - {series: 'chunkwatch_dead_letters_total{instance="m"}', values: 0x90}
      - {series: 'chunkwatch_revalidation_backlog{instance="r"}', values: 0x9 9000-100x80}
      - {series: 'chunkwatch_notifier_active{instance="a", destination="ops"}', values: 1x90}
      - {series: 'chunkwatch_notifier_active{instance="b", destination="ops"}', values: 0x90}
      - {series: 'chunkwatch_notifier_backlog{destination="ops"}', values: 3x90}
      - {series: 'chunkwatch_notifier_deliveries_total{destination="ops"}', values: 0+1x90}
      - {series: 'chunkwatch_notifier_failing_seconds{destination="ops"}', values: 0 60 120 0x87}
      - {series: 'chunkwatch_notifier_abandoned_total{destination="ops"}', values: 0x90}
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertstate="firing"}[90m])
        eval_time: 90m
        exp_samples: []

  - name: the only monitor dies
    interval: 1m
    input_series:
      - {series: 'up{job="chunkwatch-monitor", instance="m"}', values: 1 0x9}
      - {series: 'chunkwatch_monitor_partitions{instance="m"}', values: 12 stale}
    alert_rule_test:
      - eval_time: 3m
        alertname: ChunkwatchRoleDown
        exp_alerts:
          - exp_labels: {severity: warning, job: chunkwatch-monitor, instance: m}
            exp_annotations: {summary: chunkwatch-monitor at m does not answer.}
      - eval_time: 4m
        alertname: ChunkwatchNothingMonitored
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No monitor reads the log, so no alert can fire. Events wait in Kafka.

  - name: Kafka is away, and one agent stays stuck after its return
    interval: 1m
    input_series:
      - {series: 'chunkwatch_kafka_up{job="chunkwatch-agent", instance="a"}', values: 1 0x14 1x15}
      - {series: 'chunkwatch_ready{job="chunkwatch-agent", instance="a"}', values: 1 0x14 1x15}
      - {series: 'chunkwatch_kafka_up{job="chunkwatch-agent", instance="b"}', values: 1 0x14 1x15}
      - {series: 'chunkwatch_ready{job="chunkwatch-agent", instance="b"}', values: 1 0x30}
    alert_rule_test:
      - eval_time: 2m
        alertname: ChunkwatchKafkaUnreachable
        exp_alerts:
          - exp_labels: {severity: critical, job: chunkwatch-agent}
            exp_annotations:
              summary: Kafka does not answer 2 of chunkwatch-agent, so alerts are delayed. Their logs say why.
      - {eval_time: 15m, alertname: ChunkwatchRoleNotReady, exp_alerts: []}
      - {eval_time: 17m, alertname: ChunkwatchKafkaUnreachable, exp_alerts: []}
      - eval_time: 27m
        alertname: ChunkwatchRoleNotReady
        exp_alerts:
          - exp_labels: {severity: warning, job: chunkwatch-agent, instance: b}
            exp_annotations:
              summary: chunkwatch-agent at b reaches Kafka, but cannot work. See its log.

  - name: the site is overloaded
    interval: 1m
    input_series:
      - {series: 'chunkwatch_monitor_partitions{instance="m"}', values: 12x45}
      - {series: 'chunkwatch_monitor_lag_seconds{instance="m"}', values: 0+30x45}
      - {series: 'chunkwatch_dropped_events_total{instance="m"}', values: 0x40 500x4}
      - {series: 'chunkwatch_dead_letters_total{instance="m"}', values: 0x40 1x4}
      - {series: 'chunkwatch_revalidation_backlog{instance="r"}', values: 200+10x45}
    alert_rule_test:
      - eval_time: 9m
        alertname: ChunkwatchMonitorBehind
        exp_alerts:
          - exp_labels: {severity: warning, instance: m}
            exp_annotations:
              summary: The monitor at m is 4m 30s behind. Check that it reaches Kafka, or add a monitor.
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 45m
        exp_samples:
          - {labels: '{alertname="ChunkwatchMonitorBehind"}', value: 1}
          - {labels: '{alertname="ChunkwatchEventsDropped"}', value: 1}
          - {labels: '{alertname="ChunkwatchDeadLetters"}', value: 1}
          - {labels: '{alertname="ChunkwatchRevalidationBehind"}', value: 1}

  - name: each destination has a trouble of its own
    interval: 1m
    input_series:
      - {series: 'chunkwatch_notifier_failing_seconds{destination="down"}', values: 0+60x70}
      - {series: 'chunkwatch_notifier_backlog{destination="down"}', values: 5x70}
      - {series: 'chunkwatch_notifier_deliveries_total{destination="down"}', values: 9x70}
      - {series: 'chunkwatch_notifier_failing_seconds{destination="hung"}', values: 0x70}
      - {series: 'chunkwatch_notifier_backlog{destination="hung"}', values: 5x70}
      - {series: 'chunkwatch_notifier_deliveries_total{destination="hung"}', values: 9x70}
      - {series: 'chunkwatch_notifier_active{destination="orphan"}', values: 0x70}
      - {series: 'chunkwatch_notifier_abandoned_total{destination="picky"}', values: 0x60 1x9}
    promql_expr_test:
      - expr: count by (alertname, destination) (ALERTS{alertstate="firing", destination!=""})
        eval_time: 70m
        exp_samples:
          - {labels: '{alertname="ChunkwatchDestinationFailing", destination="down"}', value: 1}
          - {labels: '{alertname="ChunkwatchDestinationStalled", destination="hung"}', value: 1}
          - {labels: '{alertname="ChunkwatchDestinationUnserved", destination="orphan"}', value: 1}
          - {labels: '{alertname="ChunkwatchMessageAbandoned", destination="picky"}', value: 1}
