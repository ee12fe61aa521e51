target_sources(holdfast_program PRIVATE commands/kafka.cpp)
target_link_libraries(holdfast_program PRIVATE holdfast::kafka)
