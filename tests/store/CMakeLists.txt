holdfast_test(store
  SOURCES
    conformance_claims.cpp conformance_flows.cpp conformance_limits.cpp conformance_operations.cpp conformance_producers.cpp
    conformance_writes.cpp model_test.cpp sqlite_test.cpp
  LINK holdfast_engine_support SQLite::SQLite3)
