add_library(holdfast_crawl_support STATIC crawl_log.cpp crawl_rig.cpp)
target_link_libraries(holdfast_crawl_support PUBLIC holdfast_engine_support holdfast::postgres SQLite::SQLite3)
add_dependencies(holdfast_crawl_support drive-crawl mock-drive)
