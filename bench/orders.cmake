holdfast_measurement(drill drills/orders.cpp holdfast_orders_support)
target_sources(drill-orders PRIVATE
  drills/orders/audit.cpp drills/orders/kills.cpp drills/orders/outages.cpp drills/orders/traffic.cpp)
set_target_properties(drill-orders PROPERTIES UNITY_BUILD ON)

holdfast_measurement(drill drills/alerts.cpp holdfast_orders_support holdfast_crawl_support Boost::json)
target_sources(drill-alerts PRIVATE drills/orders/traffic.cpp)
