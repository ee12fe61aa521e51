holdfast_test(http
  SOURCES client_test.cpp digest_test.cpp problem_test.cpp server_test.cpp tls_test.cpp webhook_test.cpp
  LINK holdfast::http Boost::headers)
