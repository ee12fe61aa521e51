holdfast_measurement(bench copy.cpp holdfast_object_servers)
target_sources(bench-copy PRIVATE copy_sites.cpp)
add_dependencies(bench-copy holdfast_program)
