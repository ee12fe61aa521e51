target_sources(holdfast_program PRIVATE commands/incidents.cpp)
target_link_libraries(holdfast_program PRIVATE holdfast::postgres Boost::json)
