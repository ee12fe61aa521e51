holdfast_measurement(drill drills/copy.cpp holdfast_object_servers holdfast_engine_support pugixml::pugixml)
target_sources(drill-copy PRIVATE
  drills/copy/crashes.cpp drills/copy/faults.cpp drills/copy/many_keys.cpp drills/copy/rivals.cpp
  drills/copy/scene.cpp drills/copy/side.cpp)
add_dependencies(drill-copy holdfast_program)
