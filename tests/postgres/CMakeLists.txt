add_executable(test-postgres
  crash_test.cpp http_test.cpp idempotency_test.cpp inbox_test.cpp outages_test.cpp outbox_test.cpp program_test.cpp
  schema_test.cpp sinks_test.cpp transaction_test.cpp)
target_link_libraries(test-postgres
  PRIVATE holdfast_kafka_support holdfast_postgres_support holdfast::ops PkgConfig::libpq GTest::gmock_main)
target_compile_options(test-postgres PRIVATE -O0)
set_target_properties(test-postgres PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

add_executable(postgres-victim victim.cpp)
target_link_libraries(postgres-victim PRIVATE holdfast_postgres_support)
add_dependencies(test-postgres holdfast_program postgres-victim)

# The tests of one process share a server.
set(outbox_suites "Outbox.*:Sinks.*:RelayProgram.*")
add_test(NAME Postgres.Outbox COMMAND test-postgres --gtest_filter=${outbox_suites})
add_test(NAME Postgres.TransactionsAndKeys COMMAND test-postgres --gtest_filter=-${outbox_suites})
