# Real folders, processes and servers, for the tests and the benchmarks.
add_library(holdfast_test_support STATIC process.cpp temp_folder.cpp)
target_include_directories(holdfast_test_support PUBLIC ${PROJECT_SOURCE_DIR}/tests ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(holdfast_test_support PUBLIC holdfast::core fmt::fmt)
target_compile_definitions(holdfast_test_support PUBLIC
  HOLDFAST_SOURCE_DIR="${PROJECT_SOURCE_DIR}" HOLDFAST_BINARY_DIR="${PROJECT_BINARY_DIR}")

# Stores and the program, for the tests that need the engine.
add_library(holdfast_engine_support STATIC backend.cpp kill_storm.cpp load.cpp program.cpp redis_server.cpp)
target_link_libraries(holdfast_engine_support PUBLIC holdfast_test_support holdfast::holdfast)

file(GLOB parts CONFIGURE_DEPENDS *.cmake)
foreach(part ${parts})
  include(${part})
endforeach()
