holdfast_test(orders SOURCES orders_test.cpp LINK holdfast_orders_support)
