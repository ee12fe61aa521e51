holdfast_test(docs
  SOURCES files_test.cpp samples.cpp shell_test.cpp
  LINK holdfast_kafka_support holdfast_object_servers holdfast_postgres_support)
target_compile_definitions(test-docs PRIVATE HOLDFAST_COMPILER="${CMAKE_CXX_COMPILER}")
add_dependencies(test-docs holdfast_program holdfast_examples)
