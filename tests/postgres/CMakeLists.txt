holdfast_test(postgres SHARED_PROCESS
  SOURCES crash_test.cpp http_test.cpp idempotency_test.cpp inbox_test.cpp outages_test.cpp outbox_test.cpp program_test.cpp
    schema_test.cpp sinks_test.cpp transaction_test.cpp
  LINK holdfast_kafka_support holdfast_postgres_support holdfast::ops PkgConfig::libpq)

add_executable(postgres-victim victim.cpp)
target_link_libraries(postgres-victim PRIVATE holdfast_postgres_support)
add_dependencies(test-postgres holdfast_program postgres-victim)

# The tests of one process share a server.
set(outbox_suites "Outbox.*:Sinks.*:RelayProgram.*")
add_test(NAME Postgres.Outbox COMMAND test-postgres --gtest_filter=${outbox_suites})
add_test(NAME Postgres.TransactionsAndKeys COMMAND test-postgres --gtest_filter=-${outbox_suites})
