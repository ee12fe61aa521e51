holdfast_test(transfer
  SOURCES bad_input_test.cpp copy_test.cpp faults_test.cpp parts_test.cpp program_test.cpp
  LINK holdfast::transfer holdfast_engine_support)
add_dependencies(test-transfer holdfast_program)

# One process, so that the servers start only once.
holdfast_test(transfer-routes SHARED_PROCESS
  SOURCES routes_test.cpp
  LINK holdfast::transfer holdfast_engine_support holdfast_object_servers)
add_dependencies(test-transfer-routes holdfast_program)
add_test(NAME Transfer.Routes COMMAND test-transfer-routes)
set_tests_properties(Transfer.Routes PROPERTIES SKIP_REGULAR_EXPRESSION "is not installed, so")
