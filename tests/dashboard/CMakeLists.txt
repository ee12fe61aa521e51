set(sources access_test.cpp jobs_test.cpp live_test.cpp logic_test.cpp serve_test.cpp)
if(NOT sanitized)
  list(APPEND sources browser_test.cpp)
endif()

holdfast_test(dashboard
  SOURCES ${sources}
  LINK holdfast_engine_support holdfast::dashboard holdfast::ops Boost::json)
add_dependencies(test-dashboard holdfast_program)
