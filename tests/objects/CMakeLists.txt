holdfast_test(objects SOURCES azure_mock_test.cpp file_test.cpp s3_mock_test.cpp sync_test.cpp text_test.cpp
  LINK holdfast_object_servers)

# One process for each store, so that its server starts only once.
holdfast_test(object-stores SHARED_PROCESS
  SOURCES conformance_reads.cpp conformance_writes.cpp servers_test.cpp
  LINK holdfast_object_servers)
foreach(store File S3 Azure)
  add_test(NAME ObjectStores.${store} COMMAND test-object-stores --gtest_filter=*/${store}:${store}Server.*)
  set_tests_properties(ObjectStores.${store} PROPERTIES SKIP_REGULAR_EXPRESSION "is not installed, so")
endforeach()
