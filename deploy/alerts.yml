# Prometheus alert rules for one installation. docs/monitoring.md describes the metrics.
# Every gateway reports the installation's gauges, so the rules take one of them with `max`.
groups:
  - name: taskloom
    rules:
      - alert: TaskloomProcessDown
        expr: up{job=~"taskloom.*"} == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} does not answer scrapes."
          remedy: Start the process, and read the end of its log.

      - alert: TaskloomServiceNotReady
        expr: taskloom_service_ready == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "The {{ $labels.service }} service cannot do its work."
          remedy: Its /readyz names the server that it cannot use. Mend that, and it resumes.

      - alert: TaskloomMetricsMissing
        expr: absent(taskloom_partition_writers) or absent(taskloom_command_lag_seconds)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No gateway reports on the installation, so most other alerts cannot fire.
          remedy: Check that a gateway runs, is scraped, and reaches Postgres and NATS.

      - alert: TaskloomPartitionWithoutWriter
        expr: max by (partition) (taskloom_partition_writers) == 0
        for: 30s
        labels: {severity: critical}
        annotations:
          summary: "Partition {{ $labels.partition }} has no writer, so its commands wait."
          remedy: Start a writer, and check that TASKLOOM_WRITER_PARTITIONS leaves none out.

      - alert: TaskloomCommandsWaiting
        expr: max(taskloom_command_lag_seconds) > 30
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: A command has waited for over 30 seconds.
          remedy: Look for a writer that is down or at full CPU, and for locks or a full disk in Postgres.

      - alert: TaskloomCommandsSlow
        expr: histogram_quantile(0.99, sum by (le) (rate(taskloom_command_seconds_bucket[5m]))) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: One message in a hundred takes over a second to be answered.
          remedy: If a writer is at full CPU, add writers. Otherwise look at the disks of Postgres and NATS.

      - alert: TaskloomCommandsFailing
        expr: sum(increase(taskloom_command_refusals_total{code="INTERNAL"}[10m])) > 0
        labels: {severity: warning}
        annotations:
          summary: The writer has failed on a command.
          remedy: Find the exception in the writer's log. Once it is mended, replay the dead letter.

      - alert: TaskloomDeadLetters
        expr: sum(increase(taskloom_dead_letters_stored_total[10m])) > 0
        labels: {severity: info}
        annotations:
          summary: A workspace has a new dead letter.
          remedy: The writer's log names the workspace. Its admin runs `taskloom dead-letters`.

      - alert: TaskloomConsumerBehind
        expr: max by (consumer) (taskloom_consumer_lag_seconds) > 60
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.consumer }} is over a minute behind the log."
          remedy: Check the projector's log, or for the relay the writer's and that of NATS. A large board's rebuild also does this.

      - alert: TaskloomResolverStalled
        # `resets` counts the times that it fell. A busy resolver always has some tasks waiting.
        expr: max(taskloom_resolver_waiting_tasks > 0 and resets(taskloom_resolver_waiting_tasks[5m]) == 0)
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Tasks wait for the resolver, and their number does not fall.
          remedy: Start the resolver, or read its log. It catches up by itself.

      - alert: TaskloomTimersLate
        expr: max(taskloom_clock_lag_seconds) > 30
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: Leases, retries and schedules fire late.
          remedy: Start the clock, or read its log. Check that the machines agree on the time.

      - alert: TaskloomSessionsUnattended
        expr: max(taskloom_sessions{dispatcher="silent"}) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Sessions hold slots at a dispatcher that is not heard from.
          remedy: Start that dispatcher. If its machine is gone, `taskloom abandon` each of its tasks.

      - alert: TaskloomGatewayErrors
        expr: >-
          sum(rate(taskloom_http_requests_total{status=~"5..", route!="/readyz"}[5m]))
          / sum(rate(taskloom_http_requests_total{route!~"/healthz|/readyz"}[5m])) > 0.05
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Over one HTTP request in twenty fails.
          remedy: A 503 means that a service or a server is away. For a 500, read the gateway's log.
