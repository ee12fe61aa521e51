find_package(nlohmann_json REQUIRED)

holdfast_test(policy
  SOURCES async_test.cpp breaker_test.cpp bulkhead_test.cpp catalog_test.cpp hedge_test.cpp limit_test.cpp
    pairs_test.cpp pipeline_test.cpp pool_test.cpp rate_limiter_test.cpp retry_test.cpp
  LINK holdfast::policy Boost::headers nlohmann_json::nlohmann_json)
