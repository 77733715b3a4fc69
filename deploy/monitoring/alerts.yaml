# Prometheus alert rules. Each installation is taken to have a `namespace` label of its own, if there are several.
# Every ingest and coordinator reports the same backlog, so those gauges take `max`, never `sum`.
groups:
  - name: longshore-processes
    rules:
      - alert: LongshoreAbsent
        # An installation that was there in the last day, or else all of them.
        expr: |
          group by (namespace) (last_over_time(longshore_build_info[1d]))
            unless group by (namespace) (longshore_build_info)
          or absent_over_time(longshore_build_info[1d])
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No Longshore process can be scraped.
          runbook: docs/runbook.md#longshoreabsent
      - alert: LongshoreProcessDown
        expr: up == 0 and on (job, instance) last_over_time(longshore_build_info[1d])
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} does not answer."
          runbook: docs/runbook.md#longshoreprocessdown
      - alert: LongshoreRoleMissing
        expr: sum by (namespace, role) (longshore_role{role!="consumer"}) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "No {{ $labels.role }} is running."
          runbook: docs/runbook.md#longshorerolemissing
      - alert: LongshoreNoConsumer
        # Consumers may scale to zero while there is no work.
        expr: |
          max by (namespace) (longshore_backlog_slots_wanted) > 0
          and sum by (namespace) (longshore_consumer_slots) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Work waits, and no consumer is running.
          runbook: docs/runbook.md#longshorenoconsumer
      - alert: LongshoreDatabaseDown
        expr: count by (namespace) (longshore_database_up == 0)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Processes that cannot write to PostgreSQL: {{ $value }}."
          runbook: docs/runbook.md#longshoredatabasedown
      - alert: LongshoreBrokerDown
        expr: count by (namespace) (longshore_broker_up == 0)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Processes that cannot publish to RabbitMQ: {{ $value }}."
          runbook: docs/runbook.md#longshorebrokerdown
      - alert: LongshorePoolExhausted
        expr: |
          longshore_pool_connections{pool="ingest", state="in_use"}
          >= ignoring (state) longshore_pool_max_connections
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Requests to {{ $labels.instance }} wait for a connection."
          runbook: docs/runbook.md#longshorepoolexhausted
      - alert: LongshoreApiErrors
        expr: |
          sum by (namespace) (rate(longshore_http_requests_total{route=~"/v1/.*", status="5xx"}[5m]))
          / sum by (namespace) (rate(longshore_http_requests_total{route=~"/v1/.*"}[5m])) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of API requests fail."
          runbook: docs/runbook.md#longshoreapierrors

  - name: longshore-work
    rules:
      - alert: LongshoreImportStalled
        expr: max by (namespace) (longshore_backlog_oldest_waiting_seconds) > 600
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "An import has not moved for {{ $value | humanizeDuration }}."
          runbook: docs/runbook.md#longshoreimportstalled
      - alert: LongshoreConsumersBusy
        expr: |
          max by (namespace) (longshore_backlog_slots_wanted)
          > 2 * (sum by (namespace) (longshore_consumer_slots) > 0)
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: There is work for more than twice the consumers' slots.
          runbook: docs/runbook.md#longshoreconsumersbusy
      - alert: LongshoreImportsFailing
        # One bad file is its sender's business.
        expr: |
          sum by (namespace) (increase(longshore_imports_ended_total{status="failed"}[30m])) >= 3
          and sum by (namespace) (increase(longshore_imports_ended_total{status="failed"}[30m]))
            > sum by (namespace) (increase(longshore_imports_ended_total{status="completed"}[30m]))
        labels: {severity: warning}
        annotations:
          summary: More imports fail than complete.
          runbook: docs/runbook.md#longshoreimportsfailing
      - alert: LongshoreRetrying
        expr: sum by (namespace, kind) (rate(longshore_retries_total[5m])) > 0.01
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Work keeps being tried again: {{ $labels.kind }}."
          runbook: docs/runbook.md#longshoreretrying
      - alert: LongshoreDeadLetters
        # A new process may meet the message before its first scrape, and then shows no increase.
        expr: |
          sum by (namespace) (
            (longshore_dead_letters_total unless last_over_time(longshore_dead_letters_total[1d] offset 30m))
            or increase(longshore_dead_letters_total[30m])
          ) > 0
        labels: {severity: warning}
        annotations:
          summary: A message has been set aside.
          runbook: docs/runbook.md#longshoredeadletters
      - alert: LongshoreOutboxLagging
        expr: max by (namespace) (longshore_outbox_lag_seconds) > 60
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Events and replies are {{ $value | humanizeDuration }} late."
          runbook: docs/runbook.md#longshoreoutboxlagging
      - alert: LongshoreWebhookFailing
        expr: |
          max by (namespace, webhook) (longshore_webhook_lag_seconds) > 300
          or max by (namespace, webhook) (longshore_webhook_deliveries{state="given_up"}) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Webhook {{ $labels.webhook }} is not taking its events."
          runbook: docs/runbook.md#longshorewebhookfailing
      - alert: LongshoreBacklogUnknown
        expr: |
          max by (namespace) (longshore_backlog_up) == 0
          and max by (namespace) (longshore_database_up) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The backlog cannot be read, so its alerts are blind.
          runbook: docs/runbook.md#longshorebacklogunknown
