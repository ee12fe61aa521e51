set(sources
  committer.cpp consumer.cpp dead_letters.cpp envelope.cpp handle.cpp handling.cpp lag.cpp lanes.cpp member.cpp
  producer.cpp properties.cpp queries.cpp settings.cpp)
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  list(APPEND sources sanitized_threads.cpp)
endif()

# The sink stays apart, so that PostgreSQL is linked only into programs that use it.
holdfast_module(kafka
  SOURCES ${sources} sink.cpp
  PUBLIC holdfast::postgres
  PRIVATE fmt::fmt PkgConfig::rdkafka)
holdfast_units(kafka sources)
