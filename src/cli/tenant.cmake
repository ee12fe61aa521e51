target_sources(holdfast_program PRIVATE commands/tenant.cpp)
