holdfast_test(core SOURCES backoff_test.cpp log_test.cpp text_test.cpp units_test.cpp LINK holdfast::core)
