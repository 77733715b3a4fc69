# Each alert, quiet and then firing: promtool test rules alerts.test.yaml
rule_files: [alerts.yaml]
tests:
  - name: everything goes
    interval: 1m
    input_series:
      - {series: 'longshore_build_info{instance="a"}', values: 1x10 stale}
    alert_rule_test:
      - {alertname: LongshoreAbsent, eval_time: 14m, exp_alerts: []}
      - alertname: LongshoreAbsent
        eval_time: 17m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: "No Longshore process can be scraped."
              runbook: docs/runbook.md#longshoreabsent
  - name: one of two installations goes
    interval: 1m
    input_series:
      - {series: 'longshore_build_info{namespace="x"}', values: 1x10 stale}
      - {series: 'longshore_build_info{namespace="y"}', values: 1x20}
    alert_rule_test:
      - alertname: LongshoreAbsent
        eval_time: 17m
        exp_alerts:
          - exp_labels: {severity: critical, namespace: x}
            exp_annotations:
              summary: "No Longshore process can be scraped."
              runbook: docs/runbook.md#longshoreabsent
  - name: nothing was ever scraped
    interval: 1m
    input_series: []
    alert_rule_test:
      - alertname: LongshoreAbsent
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: "No Longshore process can be scraped."
              runbook: docs/runbook.md#longshoreabsent
  - name: a process goes, and another program's is ignored
    interval: 1m
    input_series:
      - {series: 'up{job="pods", instance="a"}', values: 1x9 0x20}
      - {series: 'longshore_build_info{job="pods", instance="a"}', values: 1x9 stale}
      - {series: 'up{job="pods", instance="other"}', values: 0x30}
    alert_rule_test:
      - {alertname: LongshoreProcessDown, eval_time: 14m, exp_alerts: []}
      - alertname: LongshoreProcessDown
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning, job: pods, instance: a}
            exp_annotations:
              summary: "a does not answer."
              runbook: docs/runbook.md#longshoreprocessdown
  - name: the last coordinator goes
    interval: 1m
    input_series:
      - {series: 'longshore_role{instance="a", role="coordinator"}', values: 0x20}
      - {series: 'longshore_role{instance="a", role="consumer"}', values: 0x20}
      - {series: 'longshore_role{instance="b", role="coordinator"}', values: 1x9 stale}
    alert_rule_test:
      - {alertname: LongshoreRoleMissing, eval_time: 9m, exp_alerts: []}
      - alertname: LongshoreRoleMissing
        eval_time: 13m
        exp_alerts:
          - exp_labels: {severity: critical, role: coordinator}
            exp_annotations:
              summary: "No coordinator is running."
              runbook: docs/runbook.md#longshorerolemissing
  - name: no consumer matters only once there is work
    interval: 1m
    input_series:
      - {series: 'longshore_consumer_slots{instance="a"}', values: 0x20}
      - {series: 'longshore_backlog_slots_wanted{instance="a"}', values: 0x9 3x10}
    alert_rule_test:
      - {alertname: LongshoreNoConsumer, eval_time: 14m, exp_alerts: []}
      - alertname: LongshoreNoConsumer
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: "Work waits, and no consumer is running."
              runbook: docs/runbook.md#longshorenoconsumer
  - name: a blip, then an outage
    interval: 1m
    input_series:
      - {series: 'longshore_database_up{instance="a"}', values: 1 0 1 1 0x9}
      - {series: 'longshore_database_up{instance="b"}', values: 1 0 1 1 0x9}
    alert_rule_test:
      - {alertname: LongshoreDatabaseDown, eval_time: 5m, exp_alerts: []}
      - alertname: LongshoreDatabaseDown
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: "Processes that cannot write to PostgreSQL: 2."
              runbook: docs/runbook.md#longshoredatabasedown
  - name: one of two installations loses its broker
    interval: 1m
    input_series:
      - {series: 'longshore_broker_up{namespace="x"}', values: 1 0 1 1 0x9}
      - {series: 'longshore_broker_up{namespace="y"}', values: 1x13}
    alert_rule_test:
      - {alertname: LongshoreBrokerDown, eval_time: 5m, exp_alerts: []}
      - alertname: LongshoreBrokerDown
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: critical, namespace: x}
            exp_annotations:
              summary: "Processes that cannot publish to RabbitMQ: 1."
              runbook: docs/runbook.md#longshorebrokerdown
  - name: a consumer's full pool is normal, and ingest's is not
    interval: 1m
    input_series:
      - {series: 'longshore_pool_connections{instance="a", pool="ingest", state="in_use"}', values: 7x9 8x10}
      - {series: 'longshore_pool_max_connections{instance="a", pool="ingest"}', values: 8x20}
      - {series: 'longshore_pool_connections{instance="a", pool="consumer", state="in_use"}', values: 5x20}
      - {series: 'longshore_pool_max_connections{instance="a", pool="consumer"}', values: 5x20}
    alert_rule_test:
      - {alertname: LongshorePoolExhausted, eval_time: 14m, exp_alerts: []}
      - alertname: LongshorePoolExhausted
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, pool: ingest}
            exp_annotations:
              summary: "Requests to a wait for a connection."
              runbook: docs/runbook.md#longshorepoolexhausted
  - name: the API's errors count, and a probe's do not
    interval: 1m
    input_series:
      - {series: 'longshore_http_requests_total{route="/v1/imports", status="2xx"}', values: 0+90x40}
      - {series: 'longshore_http_requests_total{route="/v1/imports", status="5xx"}', values: 0x19 0+10x20}
      - {series: 'longshore_http_requests_total{route="/readyz", status="5xx"}', values: 0+100x40}
    alert_rule_test:
      - {alertname: LongshoreApiErrors, eval_time: 25m, exp_alerts: []}
      - alertname: LongshoreApiErrors
        eval_time: 38m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: "10% of API requests fail."
              runbook: docs/runbook.md#longshoreapierrors
  - name: two processes report one stalled import
    interval: 1m
    input_series:
      - {series: 'longshore_backlog_oldest_waiting_seconds{instance="a"}', values: 0+60x20}
      - {series: 'longshore_backlog_oldest_waiting_seconds{instance="b"}', values: 0+60x20}
    alert_rule_test:
      - {alertname: LongshoreImportStalled, eval_time: 15m, exp_alerts: []}
      - alertname: LongshoreImportStalled
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: "An import has not moved for 20m 0s."
              runbook: docs/runbook.md#longshoreimportstalled
  - name: slots add up, and the backlog does not
    interval: 1m
    input_series:
      - {series: 'longshore_consumer_slots{instance="a"}', values: 4x80}
      - {series: 'longshore_consumer_slots{instance="b"}', values: 4x80}
      - {series: 'longshore_backlog_slots_wanted{instance="a"}', values: 12x39 20x40}
      - {series: 'longshore_backlog_slots_wanted{instance="b"}', values: 12x39 20x40}
    alert_rule_test:
      - {alertname: LongshoreConsumersBusy, eval_time: 60m, exp_alerts: []}
      - alertname: LongshoreConsumersBusy
        eval_time: 75m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: "There is work for more than twice the consumers' slots."
              runbook: docs/runbook.md#longshoreconsumersbusy
  - name: some failures, then nothing else
    interval: 1m
    input_series:
      - {series: 'longshore_imports_ended_total{status="failed"}', values: 0+1x70}
      - {series: 'longshore_imports_ended_total{status="completed"}', values: 0+5x30 150x39}
    alert_rule_test:
      - {alertname: LongshoreImportsFailing, eval_time: 30m, exp_alerts: []}
      - alertname: LongshoreImportsFailing
        eval_time: 65m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: "More imports fail than complete."
              runbook: docs/runbook.md#longshoreimportsfailing
  - name: a burst passes, and a lock stays
    interval: 1m
    input_series:
      - {series: 'longshore_retries_total{kind="redelivery"}', values: 0 50x40}
      - {series: 'longshore_retries_total{kind="conflict"}', values: 0x9 0+1x30}
    alert_rule_test:
      - {alertname: LongshoreRetrying, eval_time: 20m, exp_alerts: []}
      - alertname: LongshoreRetrying
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: warning, kind: conflict}
            exp_annotations:
              summary: "Work keeps being tried again: conflict."
              runbook: docs/runbook.md#longshoreretrying
  - name: the first dead letter
    interval: 1m
    input_series:
      - {series: 'longshore_dead_letters_total{instance="a"}', values: 0x9 1x9}
    alert_rule_test:
      - {alertname: LongshoreDeadLetters, eval_time: 9m, exp_alerts: []}
      - alertname: LongshoreDeadLetters
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: "A message has been set aside."
              runbook: docs/runbook.md#longshoredeadletters
  - name: a dead letter before a new process's first scrape, and a missed scrape later
    interval: 1m
    input_series:
      - {series: 'longshore_dead_letters_total{instance="a"}', values: _x10 1x40 stale 1x60}
    alert_rule_test:
      - alertname: LongshoreDeadLetters
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: "A message has been set aside."
              runbook: docs/runbook.md#longshoredeadletters
      - {alertname: LongshoreDeadLetters, eval_time: 45m, exp_alerts: []}
      - {alertname: LongshoreDeadLetters, eval_time: 81m, exp_alerts: []}
  - name: letters stop leaving
    interval: 1m
    input_series:
      - {series: 'longshore_outbox_lag_seconds{instance="a"}', values: 2x9 60+60x10}
    alert_rule_test:
      - {alertname: LongshoreOutboxLagging, eval_time: 12m, exp_alerts: []}
      - alertname: LongshoreOutboxLagging
        eval_time: 19m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: "Events and replies are 10m 0s late."
              runbook: docs/runbook.md#longshoreoutboxlagging
  - name: a webhook that stays behind, but not one that catches up
    interval: 1m
    input_series:
      - {series: 'longshore_webhook_lag_seconds{instance="a", webhook="app"}', values: 0+60x20}
      - {series: 'longshore_webhook_lag_seconds{instance="a", webhook="brief"}', values: 0+60x7 0x12}
      - {series: 'longshore_webhook_deliveries{instance="a", webhook="brief", state="given_up"}', values: 0x20}
    alert_rule_test:
      - {alertname: LongshoreWebhookFailing, eval_time: 9m, exp_alerts: []}
      - alertname: LongshoreWebhookFailing
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning, webhook: app}
            exp_annotations:
              summary: Webhook app is not taking its events.
              runbook: docs/runbook.md#longshorewebhookfailing
  - name: an outage explains it, until the outage ends
    interval: 1m
    input_series:
      - {series: 'longshore_backlog_up{instance="a"}', values: 0x20}
      - {series: 'longshore_database_up{instance="a"}', values: 0x9 1x10}
    alert_rule_test:
      - {alertname: LongshoreBacklogUnknown, eval_time: 14m, exp_alerts: []}
      - alertname: LongshoreBacklogUnknown
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: "The backlog cannot be read, so its alerts are blind."
              runbook: docs/runbook.md#longshorebacklogunknown
