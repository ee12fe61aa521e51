holdfast_test(objects SOURCES azure_mock_test.cpp file_test.cpp s3_mock_test.cpp text_test.cpp
  LINK holdfast_object_servers)

# One process for each store, so that its server starts only once.
add_executable(test-object-stores conformance_reads.cpp conformance_writes.cpp servers_test.cpp)
target_link_libraries(test-object-stores PRIVATE holdfast_object_servers GTest::gmock_main)
target_compile_options(test-object-stores PRIVATE -O0)
foreach(store File S3 Azure)
  add_test(NAME ObjectStores.${store} COMMAND test-object-stores --gtest_filter=*/${store}:${store}Server.*)
  set_tests_properties(ObjectStores.${store} PROPERTIES SKIP_REGULAR_EXPRESSION "is not installed, so")
endforeach()
set_target_properties(test-objects test-object-stores PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
