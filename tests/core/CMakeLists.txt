holdfast_test(core
  SOURCES backoff_test.cpp deadline_test.cpp log_test.cpp metrics_test.cpp text_test.cpp trace_test.cpp
    units_test.cpp
  LINK holdfast::core)
