cmake_minimum_required(VERSION 3.25)
project(holdfast VERSION 0.1.0 LANGUAGES CXX)

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  message(FATAL_ERROR "GCC ${CMAKE_CXX_COMPILER_VERSION} miscompiles coroutines. Use Clang 19 or GCC 13.")
endif()

option(HOLDFAST_TESTS "Build the tests and examples" OFF)
option(HOLDFAST_BENCHMARKS "Build the benchmarks and drills" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion $<$<CXX_COMPILER_ID:Clang>:-Wthread-safety>)

include(GNUInstallDirs)
include(cmake/dependencies.cmake)
include(cmake/module.cmake)

# Each module depends only on those before it.
add_subdirectory(src/core)
add_subdirectory(src/policy)
add_subdirectory(src/http)
add_subdirectory(src/jobs)
add_subdirectory(src/store)
add_subdirectory(src/command)
add_subdirectory(src/ops)
add_subdirectory(src/cli)

include(cmake/install.cmake)

if(HOLDFAST_TESTS OR HOLDFAST_BENCHMARKS)
  add_subdirectory(tests/support)
endif()
if(HOLDFAST_TESTS)
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(tests)
endif()
if(HOLDFAST_BENCHMARKS)
  add_subdirectory(bench)
endif()
