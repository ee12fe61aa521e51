include(embed_web.cmake)

set(serving access.cpp api.cpp dashboard.cpp parameters.cpp)
set(views
  controls.cpp dead_letters.cpp flow.cpp jobs.cpp queues.cpp readings.cpp sampler.cpp scan.cpp tenants.cpp timeline.cpp
  words.cpp)

holdfast_module(dashboard
  SOURCES ${serving} ${views} ${CMAKE_CURRENT_BINARY_DIR}/web_files.cpp
  PUBLIC holdfast::jobs
  PRIVATE holdfast::ops holdfast::transfer fmt::fmt Boost::json OpenSSL::Crypto)
holdfast_units(dashboard serving views)
