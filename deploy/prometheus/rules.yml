# Alerts about Chunkwatch itself. Alerts about data reach Alertmanager from a notifier, not from
# here.
groups:
  - name: chunkwatch
    rules:
      - alert: ChunkwatchRoleDown
        expr: up{job=~"chunkwatch.*"} == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job }} at {{ $labels.instance }} does not answer."

      # One alert for each role, not one for each of a thousand agents.
      - alert: ChunkwatchKafkaUnreachable
        expr: count by (job) (chunkwatch_kafka_up == 0)
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: >-
            Kafka does not answer {{ $value }} of {{ $labels.job }}, so alerts are delayed.
            Their logs say why.

      - alert: ChunkwatchRoleNotReady
        expr: chunkwatch_ready == 0 unless chunkwatch_kafka_up == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job }} at {{ $labels.instance }} reaches Kafka, but cannot work. See its log."

      - alert: ChunkwatchNothingMonitored
        expr: (sum(chunkwatch_monitor_partitions) or vector(0)) == 0
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: No monitor reads the log, so no alert can fire. Events wait in Kafka.

      - alert: ChunkwatchMonitorBehind
        expr: chunkwatch_monitor_lag_seconds > 60
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: >-
            The monitor at {{ $labels.instance }} is {{ $value | humanizeDuration }} behind.
            Check that it reaches Kafka, or add a monitor.

      - alert: ChunkwatchEventsDropped
        expr: sum(increase(chunkwatch_dropped_events_total[10m])) > 0
        labels: {severity: warning}
        annotations:
          summary: Capture has dropped events. The capture-gap alerts name the jobs and the cause.

      - alert: ChunkwatchDeadLetters
        expr: sum(increase(chunkwatch_dead_letters_total[10m])) > 0
        labels: {severity: warning}
        annotations:
          summary: A monitor could not use some records. The dead-letter topic has them, with reasons.

      # A large job's end makes a large backlog, which is normal as long as it shrinks.
      - alert: ChunkwatchRevalidationBehind
        expr: >-
          sum(chunkwatch_revalidation_backlog) > 100
          and sum(chunkwatch_revalidation_backlog) >= sum(chunkwatch_revalidation_backlog offset 10m)
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: The revalidation backlog does not shrink. Add a revalidator, or let it read faster.

      - alert: ChunkwatchDestinationFailing
        expr: max by (destination) (chunkwatch_notifier_failing_seconds) > 300
        labels: {severity: critical}
        annotations:
          summary: Alerts do not reach {{ $labels.destination }}. The notifier's log says why.

      - alert: ChunkwatchDestinationUnserved
        expr: max by (destination) (chunkwatch_notifier_active) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No notifier serves {{ $labels.destination }}. Check that they reach Kafka.

      # A delivery that hangs, as to a file on a dead mount, is never counted as a failure.
      - alert: ChunkwatchDestinationStalled
        expr: >-
          sum by (destination) (chunkwatch_notifier_backlog) > 0
          and sum by (destination) (increase(chunkwatch_notifier_deliveries_total[15m])) == 0
          and sum by (destination) (chunkwatch_notifier_failing_seconds) == 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: Alerts wait for {{ $labels.destination }}, and none has been tried for an hour.

      - alert: ChunkwatchMessageAbandoned
        expr: sum by (destination) (increase(chunkwatch_notifier_abandoned_total[1h])) > 0
        labels: {severity: warning}
        annotations:
          summary: A message to {{ $labels.destination }} was given up. The notifier's log names the incident.
