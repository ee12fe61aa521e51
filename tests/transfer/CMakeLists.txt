holdfast_test(transfer
  SOURCES bad_input_test.cpp copy_test.cpp faults_test.cpp parts_test.cpp program_test.cpp
  LINK holdfast::transfer holdfast_engine_support)
add_dependencies(test-transfer holdfast_program)

# One process, so that the servers start only once.
add_executable(test-transfer-routes routes_test.cpp)
target_link_libraries(test-transfer-routes
  PRIVATE holdfast::transfer holdfast_engine_support holdfast_object_servers GTest::gmock_main)
target_compile_options(test-transfer-routes PRIVATE -O0)
add_dependencies(test-transfer-routes holdfast_program)
add_test(NAME Transfer.Routes COMMAND test-transfer-routes)
set_tests_properties(Transfer.Routes PROPERTIES SKIP_REGULAR_EXPRESSION "is not installed, so")
set_target_properties(test-transfer PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
