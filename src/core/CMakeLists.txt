holdfast_module(core
  SOURCES backoff.cpp clock.cpp error.cpp file.cpp log.cpp random.cpp text.cpp units.cpp
  PUBLIC tl::expected Threads::Threads
  PRIVATE fmt::fmt spdlog::spdlog Boost::headers)
