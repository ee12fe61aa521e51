holdfast_test(tenants
  SOURCES bullmq_test.cpp config_test.cpp conformance_holds.cpp conformance_turns.cpp engine_test.cpp pace_test.cpp
    program_test.cpp
  LINK holdfast_engine_support holdfast::http)
add_dependencies(test-tenants holdfast_program)
