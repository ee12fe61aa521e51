find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(hiredis REQUIRED IMPORTED_TARGET hiredis)

add_executable(orders
  api.cpp commands.cpp database.cpp fulfilment.cpp main.cpp price_cache.cpp pricing.cpp provider.cpp sales.cpp
  workflow.cpp)
# As one unit, the JSON library is compiled once.
set_target_properties(orders PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(orders PRIVATE
  holdfast::holdfast holdfast::kafka holdfast::ops holdfast::postgres nlohmann_json::nlohmann_json PkgConfig::hiredis)
