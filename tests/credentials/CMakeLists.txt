holdfast_test(credentials
  SOURCES aws_files_test.cpp aws_services_test.cpp azure_test.cpp crc64_test.cpp renewer_test.cpp sigv4_test.cpp
  LINK holdfast::objects)
set_target_properties(test-credentials PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
