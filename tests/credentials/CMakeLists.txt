holdfast_test(credentials
  SOURCES aws_files_test.cpp aws_services_test.cpp azure_test.cpp crc64_test.cpp renewer_test.cpp sigv4_test.cpp
  LINK holdfast::objects)
