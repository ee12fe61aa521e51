add_library(holdfast_bench_support STATIC support/report.cpp)
target_include_directories(holdfast_bench_support PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(holdfast_bench_support PUBLIC holdfast_test_support)

# holdfast_measurement(bench|drill FILE LIBRARIES…) builds what `./dev bench NAME` or `./dev drill NAME` runs.
function(holdfast_measurement kind file)
  cmake_path(GET file STEM name)
  add_executable(${kind}-${name} EXCLUDE_FROM_ALL ${file})
  target_link_libraries(${kind}-${name} PRIVATE holdfast_bench_support ${ARGN})
endfunction()

add_executable(holdfast-side EXCLUDE_FROM_ALL side/adding.cpp side/main.cpp side/operating.cpp side/working.cpp)
target_link_libraries(holdfast-side PRIVATE holdfast_bench_support holdfast::holdfast Boost::headers)

add_library(holdfast_contestants STATIC EXCLUDE_FROM_ALL support/contestants.cpp)
target_link_libraries(holdfast_contestants PUBLIC holdfast_bench_support holdfast_engine_support)
add_dependencies(holdfast_contestants holdfast-side holdfast_program)

holdfast_measurement(bench embedded.cpp holdfast_contestants)
holdfast_measurement(bench workloads.cpp holdfast_contestants holdfast_delay_line)
target_sources(bench-workloads PRIVATE workloads/arena.cpp)
holdfast_measurement(bench run.cpp holdfast_contestants)
holdfast_measurement(drill drills/kills.cpp holdfast_contestants)
holdfast_measurement(drill drills/redis.cpp holdfast_contestants)

holdfast_measurement(bench policy.cpp holdfast::policy Boost::headers)
target_sources(bench-policy PRIVATE policy/cockatiel.cpp)

holdfast_measurement(bench checksum.cpp holdfast::objects)

holdfast_measurement(bench copy.cpp holdfast_object_servers holdfast_delay_line Boost::headers)
target_sources(bench-copy PRIVATE copy/sites.cpp copy/tools.cpp)
add_dependencies(bench-copy holdfast_program)

holdfast_measurement(drill drills/copy.cpp holdfast_object_servers holdfast_engine_support pugixml::pugixml)
target_sources(drill-copy PRIVATE
  drills/copy/crashes.cpp drills/copy/faults.cpp drills/copy/many_keys.cpp drills/copy/rivals.cpp
  drills/copy/scene.cpp drills/copy/side.cpp)
add_dependencies(drill-copy holdfast_program)

holdfast_measurement(drill drills/crawl.cpp holdfast_crawl_support holdfast_postgres_support)
target_sources(drill-crawl PRIVATE drills/crawl/large.cpp drills/crawl/small.cpp drills/crawl/stage.cpp)

holdfast_measurement(bench program.cpp holdfast_engine_support holdfast::http)
holdfast_measurement(bench backlog.cpp holdfast_engine_support SQLite::SQLite3)
add_dependencies(bench-program holdfast_program)
add_dependencies(bench-backlog holdfast_program)

holdfast_measurement(bench dashboard.cpp holdfast_engine_support holdfast::dashboard holdfast::ops Boost::json)

holdfast_measurement(drill drills/orders.cpp holdfast_orders_support)
target_sources(drill-orders PRIVATE
  drills/orders/audit.cpp drills/orders/kills.cpp drills/orders/outages.cpp drills/orders/traffic.cpp)

holdfast_measurement(drill drills/alerts.cpp holdfast_orders_support holdfast_crawl_support Boost::json)
target_sources(drill-alerts PRIVATE drills/orders/traffic.cpp)

holdfast_measurement(bench postgres.cpp holdfast_postgres_support)

holdfast_measurement(drill drills/soak.cpp holdfast_soak)

holdfast_measurement(bench tenants.cpp holdfast_engine_support)
target_sources(bench-tenants PRIVATE support/hidden_quota.cpp)
