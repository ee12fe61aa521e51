set(catalog catalog.cpp catalog_file.cpp contradictions.cpp yaml_reader.cpp yaml_values.cpp)
set(policies
  adaptive_limit.cpp aimd.cpp alarm.cpp blocking.cpp breaker.cpp buckets.cpp bulkhead.cpp call.cpp circuit.cpp
  execution.cpp fallback.cpp gradient.cpp passage.cpp pipeline.cpp pool.cpp race.cpp rate_limiter.cpp
  reporter.cpp retry.cpp shedder.cpp steering.cpp)

holdfast_module(policy
  SOURCES ${policies} ${catalog} async.cpp
  PUBLIC holdfast::core
  PRIVATE fmt::fmt yaml-cpp Boost::headers)

# As one unit, a call's way through the policies is inlined. The catalog and the coroutines stay apart, and are
# linked only into programs that use them.
holdfast_units(policy policies catalog)
