# Each runbook_url is a path in Holdfast's manual. Put the address where you keep it in front.
groups:
  - name: holdfast
    rules:
      - alert: HoldfastDependencyDown
        expr: max by (dependency) (holdfast_breaker_state{state=~"open|half_open"}) > 0
        for: 30s
        labels:
          severity: page
        annotations:
          summary: "The circuit breaker of {{ $labels.dependency }} is open"
          runbook_url: docs/runbooks.md#dependency-down
      - alert: HoldfastIncidents
        expr: max by (dependency) (holdfast_effects_open{state="incident"}) > 0
        labels:
          severity: ticket
        annotations:
          summary: "Calls to {{ $labels.dependency }} need a person to decide"
          runbook_url: docs/runbooks.md#dependency-down
      - alert: HoldfastDeadLetters
        expr: max by (queue, tenant) (holdfast_dead_letters) > 0
        labels:
          severity: ticket
        annotations:
          summary: "Jobs have failed for good in {{ $labels.queue }}"
          runbook_url: docs/runbooks.md#dead-letters
      - alert: HoldfastOutboxLate
        expr: max by (pool) (holdfast_postgres_outbox_oldest_pending_seconds) > 30
        for: 30s
        labels:
          severity: page
          dependency: "{{ $labels.pool }}"
        annotations:
          summary: "Events wait in the outbox of {{ $labels.pool }}"
          runbook_url: docs/runbooks.md#late-outbox
      - alert: HoldfastOutboxSetAside
        expr: max by (pool) (holdfast_postgres_outbox_events{state="set_aside"}) > 0
        labels:
          severity: ticket
          dependency: "{{ $labels.pool }}"
        annotations:
          summary: "Events are set aside in the outbox of {{ $labels.pool }}"
          runbook_url: docs/runbooks.md#late-outbox
      # A relay reports its own outbox, so when the last one dies the two alerts above fall silent.
      - alert: HoldfastOutboxUnwatched
        expr: max by (pool) (present_over_time(holdfast_postgres_outbox_oldest_pending_seconds[6h]))
          unless max by (pool) (holdfast_postgres_outbox_oldest_pending_seconds)
        for: 2m
        labels:
          severity: page
          dependency: "{{ $labels.pool }}"
        annotations:
          summary: "No relay reports on the outbox of {{ $labels.pool }}"
          runbook_url: docs/runbooks.md#late-outbox
      # The objects of a long copy wait as a matter of course.
      - alert: HoldfastQueueStalled
        expr: max by (queue) (holdfast_queue_wait_seconds{queue!~"holdfast-copy[.].*"}) > 300
          unless max by (queue) (holdfast_queue_paused) == 1
        for: 5m
        labels:
          severity: page
        annotations:
          summary: "Jobs wait too long in {{ $labels.queue }}"
          runbook_url: docs/runbooks.md#consumer-lag
      - alert: HoldfastConsumerLag
        expr: sum by (group, topic) (holdfast_kafka_lag) > 10000
        for: 10m
        labels:
          severity: page
        annotations:
          summary: "{{ $labels.group }} is behind on {{ $labels.topic }}"
          runbook_url: docs/runbooks.md#consumer-lag
      - alert: HoldfastTenantHeld
        expr: avg_over_time(max by (tenant) (holdfast_tenant_held)[10m:30s]) > 0.8
        for: 5m
        labels:
          severity: ticket
        annotations:
          summary: "{{ $labels.tenant }} is throttled most of the time"
          runbook_url: docs/runbooks.md#dependency-down
      - alert: HoldfastStoreDown
        expr: min by (job) (holdfast_store_up) == 0
        for: 1m
        labels:
          severity: page
          dependency: store
        annotations:
          summary: "Processes of {{ $labels.job }} cannot reach the store"
          runbook_url: docs/runbooks.md#redis-slow-or-down
      - alert: HoldfastPoolExhausted
        expr: sum by (pool) (holdfast_postgres_connections_waiting) > 0
        for: 2m
        labels:
          severity: page
          dependency: "{{ $labels.pool }}"
        annotations:
          summary: "Callers wait for connections to {{ $labels.pool }}"
          runbook_url: docs/runbooks.md#pool-exhausted
      - alert: HoldfastTransferStuck
        expr: max by (instance) (holdfast_transfer_paused) > 0
        for: 5m
        labels:
          severity: ticket
        annotations:
          summary: "A copy on {{ $labels.instance }} waits for an object store"
          runbook_url: docs/runbooks.md#stuck-transfer
