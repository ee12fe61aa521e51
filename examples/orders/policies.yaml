resilience:
  dependencies:
    # Every request. `pressure` is the requests that wait for a database connection, plus the minutes that the
    # oldest event has waited in the outbox. Probes and repairs do not come through here, so they outlast all.
    api:
      timeout: 4s
      shedding:
        gauge: pressure
        retryAfter: 5s
        thresholds:
          - 120  # accept a quote, create or read an order
          - 60   # submit a quote
          - 45   # calculate a price
          - 35   # validate a configuration
          - 25   # read the products
          - 15   # export sales

    # Each tenant has two allowances, so its own price checks cannot crowd out its orders.
    tenant-commands:
      perTenant: true
      rateLimit: {limit: 500, period: 1s}
      bulkhead: {maxConcurrentCalls: 16}
    tenant-queries:
      perTenant: true
      rateLimit: {limit: 100, period: 1s}
      bulkhead: {maxConcurrentCalls: 8}

    price-cache:
      timeout: 100ms
      circuitBreaker: {windowSize: 20, minimumCalls: 5, waitOpen: 5s}
      fallback: bypass

    fulfilment:
      timeout: 2s
      retry:
        maxAttempts: 1
        reason: the provider does not ignore a repeated key
      circuitBreaker: {windowSize: 50, failureRateThreshold: 40, waitOpen: 60s}
      bulkhead: {maxConcurrentCalls: 10}

    # Apart from the calls, so that their open breaker does not hold up reconciliation.
    fulfilment-status:
      timeout: 2s
      retry: {maxAttempts: 2}

# The workers' slots are shared out too: no tenant holds more than this many.
tiers:
  default: {concurrency: 8}
