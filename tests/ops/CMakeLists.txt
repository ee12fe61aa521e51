holdfast_test(ops SOURCES chaos_http_test.cpp chaos_tcp_test.cpp LINK holdfast::ops)
set_target_properties(test-ops PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
holdfast_test(monitor SOURCES monitor_test.cpp LINK holdfast::ops holdfast_engine_support)
