target_sources(holdfast_program PRIVATE commands/serve.cpp)
target_link_libraries(holdfast_program PRIVATE holdfast::dashboard)
