# One process for all of them, so that they share a server.
holdfast_test(effects SHARED_PROCESS
  SOURCES crash_test.cpp effects_test.cpp incidents_test.cpp rules_test.cpp
  LINK holdfast::ops holdfast::postgres holdfast_engine_support holdfast_postgres_support)
add_dependencies(test-effects holdfast_program)
add_test(NAME Effects COMMAND test-effects)
