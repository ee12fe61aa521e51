find_package(nlohmann_json REQUIRED)
find_package(SQLite3 REQUIRED)

add_executable(drive-crawl crawler.cpp catalog.cpp)
target_link_libraries(drive-crawl
  PRIVATE holdfast::holdfast holdfast::ops holdfast::postgres nlohmann_json::nlohmann_json SQLite::SQLite3)

add_executable(mock-drive mock/drive.cpp mock/service.cpp)
target_link_libraries(mock-drive PRIVATE holdfast::ops fmt::fmt)
