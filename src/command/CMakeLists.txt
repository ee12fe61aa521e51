# Only the program uses this module, so it has no public headers and is not installed.
add_library(holdfast_command STATIC
  batch.cpp batch_printer.cpp batch_registry.cpp bytes_json.cpp child_process.cpp command_template.cpp control.cpp
  handlers.cpp lines.cpp origins.cpp output.cpp post.cpp supervise.cpp)
target_include_directories(holdfast_command PUBLIC ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(holdfast_command PUBLIC holdfast::jobs PRIVATE holdfast::http fmt::fmt Boost::json)
set_target_properties(holdfast_command PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
