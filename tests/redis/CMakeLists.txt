holdfast_test(redis
  SOURCES access_test.cpp faults_test.cpp interop_test.cpp topology_test.cpp
  LINK holdfast_engine_support holdfast::ops Boost::headers)
add_dependencies(test-redis holdfast_program)
