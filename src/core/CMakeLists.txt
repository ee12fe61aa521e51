holdfast_module(core
  SOURCES backoff.cpp clock.cpp error.cpp file.cpp health.cpp log.cpp metrics.cpp per_thread.cpp random.cpp text.cpp
    trace.cpp units.cpp
  PUBLIC tl::expected Threads::Threads
  PRIVATE fmt::fmt spdlog::spdlog Boost::headers PkgConfig::prometheus-cpp-core)
