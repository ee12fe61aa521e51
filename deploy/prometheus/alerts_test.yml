# promtool test rules alerts_test.yml
rule_files: [alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'holdfast_breaker_state{dependency="bank",state="open"}', values: 1x20 0x40}
      - {series: 'holdfast_breaker_state{dependency="shop",state="closed"}', values: 1x60}
    alert_rule_test:
      - alertname: HoldfastDependencyDown
        eval_time: 19m
        exp_alerts:
          - exp_labels: {severity: page, dependency: bank}
            exp_annotations:
              summary: The circuit breaker of bank is open
              runbook_url: docs/runbooks.md#dependency-down
      - {alertname: HoldfastDependencyDown, eval_time: 40m}
  - interval: 1m
    input_series:
      - {series: 'holdfast_effects_open{dependency="bank",state="incident"}', values: 2x20 0x40}
    alert_rule_test:
      - alertname: HoldfastIncidents
        eval_time: 19m
        exp_alerts:
          - exp_labels: {severity: ticket, dependency: bank}
            exp_annotations:
              summary: Calls to bank need a person to decide
              runbook_url: docs/runbooks.md#dependency-down
      - {alertname: HoldfastIncidents, eval_time: 40m}
  - interval: 1m
    input_series:
      - {series: 'holdfast_dead_letters{queue="mail",tenant="acme"}', values: 1x20 0x40}
      - {series: 'holdfast_dead_letters{queue="mail",tenant="other"}', values: 0x60}
    alert_rule_test:
      - alertname: HoldfastDeadLetters
        eval_time: 19m
        exp_alerts:
          - exp_labels: {severity: ticket, queue: mail, tenant: acme}
            exp_annotations:
              summary: Jobs have failed for good in mail
              runbook_url: docs/runbooks.md#dead-letters
      - {alertname: HoldfastDeadLetters, eval_time: 40m}
  - interval: 1m
    input_series:
      - {series: 'holdfast_postgres_outbox_oldest_pending_seconds{pool="orders"}', values: 0+60x20 0x40}
    alert_rule_test:
      - alertname: HoldfastOutboxLate
        eval_time: 19m
        exp_alerts:
          - exp_labels: {severity: page, pool: orders, dependency: orders}
            exp_annotations:
              summary: Events wait in the outbox of orders
              runbook_url: docs/runbooks.md#late-outbox
      - {alertname: HoldfastOutboxLate, eval_time: 40m}
  - interval: 1m
    input_series:
      - {series: 'holdfast_postgres_outbox_events{pool="orders",state="set_aside"}', values: 1x20 0x40}
    alert_rule_test:
      - alertname: HoldfastOutboxSetAside
        eval_time: 19m
        exp_alerts:
          - exp_labels: {severity: ticket, pool: orders, dependency: orders}
            exp_annotations:
              summary: Events are set aside in the outbox of orders
              runbook_url: docs/runbooks.md#late-outbox
      - {alertname: HoldfastOutboxSetAside, eval_time: 40m}
  - interval: 1m
    input_series:
      - {series: 'holdfast_postgres_outbox_oldest_pending_seconds{pool="orders"}', values: 0x5 stale _x15 0x30}
    alert_rule_test:
      - alertname: HoldfastOutboxUnwatched
        eval_time: 19m
        exp_alerts:
          - exp_labels: {severity: page, pool: orders, dependency: orders}
            exp_annotations:
              summary: No relay reports on the outbox of orders
              runbook_url: docs/runbooks.md#late-outbox
      - {alertname: HoldfastOutboxUnwatched, eval_time: 40m}
  - interval: 1m
    input_series:
      - {series: 'holdfast_queue_wait_seconds{queue="mail"}', values: 0+60x20 0x40}
      - {series: 'holdfast_queue_wait_seconds{queue="holdfast-copy.{c89b}.3d4c"}', values: 900x60}
      - {series: 'holdfast_queue_wait_seconds{queue="held"}', values: 900x60}
      - {series: 'holdfast_queue_paused{queue="held"}', values: 1x60}
    alert_rule_test:
      - alertname: HoldfastQueueStalled
        eval_time: 19m
        exp_alerts:
          - exp_labels: {severity: page, queue: mail}
            exp_annotations:
              summary: Jobs wait too long in mail
              runbook_url: docs/runbooks.md#consumer-lag
      - {alertname: HoldfastQueueStalled, eval_time: 40m}
  - interval: 1m
    input_series:
      - {series: 'holdfast_kafka_lag{group="billing",topic="orders"}', values: 20000x20 0x40}
    alert_rule_test:
      - alertname: HoldfastConsumerLag
        eval_time: 19m
        exp_alerts:
          - exp_labels: {severity: page, group: billing, topic: orders}
            exp_annotations:
              summary: billing is behind on orders
              runbook_url: docs/runbooks.md#consumer-lag
      - {alertname: HoldfastConsumerLag, eval_time: 40m}
  - interval: 1m
    input_series:
      - {series: 'holdfast_tenant_held{tenant="acme"}', values: 1x20 0x40}
    alert_rule_test:
      - alertname: HoldfastTenantHeld
        eval_time: 19m
        exp_alerts:
          - exp_labels: {severity: ticket, tenant: acme}
            exp_annotations:
              summary: acme is throttled most of the time
              runbook_url: docs/runbooks.md#dependency-down
      - {alertname: HoldfastTenantHeld, eval_time: 40m}
  - interval: 1m
    input_series:
      - {series: 'holdfast_store_up{job="workers"}', values: 0x20 1x40}
    alert_rule_test:
      - alertname: HoldfastStoreDown
        eval_time: 19m
        exp_alerts:
          - exp_labels: {severity: page, job: workers, dependency: store}
            exp_annotations:
              summary: Processes of workers cannot reach the store
              runbook_url: docs/runbooks.md#redis-slow-or-down
      - {alertname: HoldfastStoreDown, eval_time: 40m}
  - interval: 1m
    input_series:
      - {series: 'holdfast_postgres_connections_waiting{pool="orders"}', values: 3x20 0x40}
    alert_rule_test:
      - alertname: HoldfastPoolExhausted
        eval_time: 19m
        exp_alerts:
          - exp_labels: {severity: page, pool: orders, dependency: orders}
            exp_annotations:
              summary: Callers wait for connections to orders
              runbook_url: docs/runbooks.md#pool-exhausted
      - {alertname: HoldfastPoolExhausted, eval_time: 40m}
  - interval: 1m
    input_series:
      - {series: 'holdfast_transfer_paused{instance="copier"}', values: 1x20 0x40}
    alert_rule_test:
      - alertname: HoldfastTransferStuck
        eval_time: 19m
        exp_alerts:
          - exp_labels: {severity: ticket, instance: copier}
            exp_annotations:
              summary: A copy on copier waits for an object store
              runbook_url: docs/runbooks.md#stuck-transfer
      - {alertname: HoldfastTransferStuck, eval_time: 40m}
