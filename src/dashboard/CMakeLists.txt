file(GLOB_RECURSE web_files CONFIGURE_DEPENDS web/*)
add_custom_command(OUTPUT web_files.cpp
  COMMAND ${CMAKE_COMMAND} -Dfolder=${CMAKE_CURRENT_SOURCE_DIR}/web -P ${CMAKE_CURRENT_SOURCE_DIR}/embed_web.cmake
  DEPENDS ${web_files} embed_web.cmake)

set(serving access.cpp api.cpp dashboard.cpp parameters.cpp)
set(views
  controls.cpp dead_letters.cpp flow.cpp jobs.cpp queues.cpp readings.cpp sampler.cpp scan.cpp tenants.cpp timeline.cpp
  words.cpp)

holdfast_module(dashboard
  SOURCES ${serving} ${views} web_files.cpp
  PUBLIC holdfast::jobs
  PRIVATE holdfast::ops holdfast::transfer fmt::fmt Boost::json OpenSSL::Crypto)
holdfast_units(dashboard serving views)
