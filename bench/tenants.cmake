holdfast_measurement(bench tenants.cpp holdfast_engine_support)
target_sources(bench-tenants PRIVATE support/hidden_quota.cpp)
