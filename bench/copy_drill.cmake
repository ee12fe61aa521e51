holdfast_measurement(drill drills/copy.cpp holdfast_object_servers holdfast_engine_support pugixml::pugixml)
target_sources(drill-copy PRIVATE
  drills/copy/crashes.cpp drills/copy/faults.cpp drills/copy/many_keys.cpp drills/copy/rivals.cpp
  drills/copy/scene.cpp drills/copy/side.cpp)
set_target_properties(drill-copy PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
add_dependencies(drill-copy holdfast_program)
