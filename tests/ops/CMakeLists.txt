holdfast_test(ops SOURCES chaos_http_test.cpp chaos_tcp_test.cpp LINK holdfast::ops)
holdfast_test(monitor SOURCES monitor_test.cpp LINK holdfast::ops holdfast_engine_support)
