target_sources(holdfast_program PRIVATE route_options.cpp commands/copy.cpp commands/transfers.cpp commands/verify.cpp)
target_link_libraries(holdfast_program PRIVATE holdfast::transfer)
