holdfast_test(examples
  SOURCES crawl_test.cpp orders_test.cpp
  LINK holdfast_crawl_support holdfast_orders_support)
