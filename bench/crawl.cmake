holdfast_measurement(drill drills/crawl.cpp holdfast_crawl_support holdfast_postgres_support)
target_sources(drill-crawl PRIVATE drills/crawl/large.cpp drills/crawl/small.cpp drills/crawl/stage.cpp)
