add_library(holdfast_bench_support STATIC support/report.cpp)
target_include_directories(holdfast_bench_support PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(holdfast_bench_support PUBLIC holdfast_test_support)

# holdfast_measurement(bench|drill FILE LIBRARIES…) builds what `./dev bench NAME` or `./dev drill NAME` runs.
function(holdfast_measurement kind file)
  cmake_path(GET file STEM name)
  add_executable(${kind}-${name} EXCLUDE_FROM_ALL ${file})
  target_link_libraries(${kind}-${name} PRIVATE holdfast_bench_support ${ARGN})
endfunction()

find_package(benchmark REQUIRED)
include(policy.cmake)
