add_library(holdfast_bench_support STATIC support/report.cpp)
target_include_directories(holdfast_bench_support PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(holdfast_bench_support PUBLIC holdfast_test_support)

# holdfast_measurement(bench|drill FILE LIBRARIES…) builds what `./dev bench NAME` or `./dev drill NAME` runs.
function(holdfast_measurement kind file)
  cmake_path(GET file STEM name)
  add_executable(${kind}-${name} EXCLUDE_FROM_ALL ${file})
  target_link_libraries(${kind}-${name} PRIVATE holdfast_bench_support ${ARGN})
endfunction()

add_executable(holdfast-side EXCLUDE_FROM_ALL support/holdfast_side.cpp)
target_link_libraries(holdfast-side PRIVATE holdfast_bench_support holdfast::holdfast Boost::headers)

add_library(holdfast_contestants STATIC EXCLUDE_FROM_ALL support/contestants.cpp)
target_link_libraries(holdfast_contestants PUBLIC holdfast_bench_support holdfast_engine_support)
add_dependencies(holdfast_contestants holdfast-side holdfast_program)

holdfast_measurement(bench embedded.cpp holdfast_contestants)
holdfast_measurement(bench redis.cpp holdfast_contestants)
holdfast_measurement(bench run.cpp holdfast_contestants)
holdfast_measurement(drill drills/kills.cpp holdfast_contestants)
holdfast_measurement(drill drills/redis.cpp holdfast_contestants)

find_package(benchmark REQUIRED)
holdfast_measurement(bench policy.cpp holdfast::policy)

file(GLOB parts CONFIGURE_DEPENDS *.cmake)
foreach(part ${parts})
  include(${part})
endforeach()
