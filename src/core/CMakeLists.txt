set(basics
  ascii.cpp backoff.cpp clock.cpp error.cpp file.cpp health.cpp per_thread.cpp random.cpp text.cpp text_file.cpp
  trace.cpp units.cpp)

holdfast_module(core
  SOURCES ${basics} log.cpp metrics.cpp
  PUBLIC tl::expected Threads::Threads
  PRIVATE fmt::fmt spdlog::spdlog Boost::headers PkgConfig::prometheus-cpp-core)
holdfast_units(core basics)
