# One process for all of them, so that they share a server.
add_executable(test-effects crash_test.cpp effects_test.cpp incidents_test.cpp rules_test.cpp)
target_link_libraries(test-effects PRIVATE
  holdfast::ops holdfast::postgres holdfast_engine_support holdfast_postgres_support GTest::gmock_main)
target_compile_options(test-effects PRIVATE -O0)
set_target_properties(test-effects PROPERTIES UNITY_BUILD ON)
add_dependencies(test-effects holdfast_program)
add_test(NAME Effects COMMAND test-effects)
