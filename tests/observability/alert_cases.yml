# Series in promtool's notation, one value a minute. Each alert's replace those of `healthy`.
healthy:
  up{job="taskloom"}: 1+0x15
  up{job="another"}: 0+0x15
  taskloom_service_ready{service="reader"}: 1+0x13 0 0
  taskloom_partition_writers{partition="0"}: 1+0x14 0
  taskloom_command_lag_seconds: 2+0x15
  taskloom_command_seconds_bucket{le="1"}: 0+995x15
  taskloom_command_seconds_bucket{le="5"}: 0+1000x15
  taskloom_command_seconds_bucket{le="+Inf"}: 0+1000x15
  taskloom_command_refusals_total{code="INTERNAL"}: 3+0x15
  taskloom_command_refusals_total{code="TASK_BLOCKED"}: 0+50x15
  taskloom_dead_letters_stored_total: 3+0x15
  taskloom_consumer_lag_seconds{consumer="relay"}: 2+0x15
  taskloom_resolver_waiting_tasks: 5 9 4 8 9 3 5 9 4 8 9 3 5 9 4 8
  taskloom_clock_lag_seconds: 1+0x15
  taskloom_sessions{dispatcher="online"}: 4+0x15
  taskloom_sessions{dispatcher="silent"}: 0+0x15
  taskloom_http_requests_total{route="/v1/tasks",status="200"}: 0+100x15
  taskloom_http_requests_total{route="/v1/tasks",status="503"}: 0+1x15
  taskloom_http_requests_total{route="/readyz",status="503"}: 0+60x15

TaskloomProcessDown:
  up{job="taskloom"}: 1+0x10 0+0x4
TaskloomServiceNotReady:
  taskloom_service_ready{service="reader"}: 1+0x10 0+0x4
TaskloomMetricsMissing:
  taskloom_command_lag_seconds: 2+0x10 stale
TaskloomPartitionWithoutWriter:
  taskloom_partition_writers{partition="1"}: 1+0x13 0 0
TaskloomCommandsWaiting:
  taskloom_command_lag_seconds: 0+0x12 0+60x2
TaskloomCommandsSlow:
  taskloom_command_seconds_bucket{le="1"}: 0+900x15
TaskloomCommandsFailing:
  taskloom_command_refusals_total{code="INTERNAL"}: 0+0x14 1
TaskloomDeadLetters:
  taskloom_dead_letters_stored_total: 0+0x14 1
TaskloomConsumerBehind:
  taskloom_consumer_lag_seconds{consumer="projector"}: 0+60x15
TaskloomResolverStalled:
  taskloom_resolver_waiting_tasks: 0+2x15
TaskloomTimersLate:
  taskloom_clock_lag_seconds: 0+60x15
TaskloomSessionsUnattended:
  taskloom_sessions{dispatcher="silent"}: 0+0x5 2+0x9
TaskloomGatewayErrors:
  taskloom_http_requests_total{route="/v1/tasks",status="503"}: 0+10x15
