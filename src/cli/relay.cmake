target_sources(holdfast_program PRIVATE database_options.cpp commands/keys.cpp commands/outbox.cpp commands/relay.cpp)
target_link_libraries(holdfast_program PRIVATE holdfast::kafka holdfast::postgres)
