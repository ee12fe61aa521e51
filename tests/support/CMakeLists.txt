# Real folders, processes and servers, for the tests and the benchmarks.
add_library(holdfast_test_support STATIC process.cpp temp_folder.cpp)
target_include_directories(holdfast_test_support PUBLIC ${PROJECT_SOURCE_DIR}/tests ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(holdfast_test_support PUBLIC holdfast::core fmt::fmt)
target_compile_definitions(holdfast_test_support PUBLIC
  HOLDFAST_SOURCE_DIR="${PROJECT_SOURCE_DIR}" HOLDFAST_BINARY_DIR="${PROJECT_BINARY_DIR}")

# Stores and the program, for the tests that need the engine.
add_library(holdfast_engine_support STATIC backend.cpp kill_storm.cpp load.cpp program.cpp redis_server.cpp)
target_link_libraries(holdfast_engine_support PUBLIC holdfast_test_support holdfast::holdfast)

add_library(holdfast_delay_line STATIC EXCLUDE_FROM_ALL delay_line.cpp)
target_link_libraries(holdfast_delay_line PUBLIC holdfast_test_support holdfast::http)

# Real MinIO and Azurite.
add_library(holdfast_object_servers STATIC object_servers.cpp)
target_link_libraries(holdfast_object_servers PUBLIC holdfast_test_support holdfast::objects)

add_library(holdfast_kafka_support STATIC kafka_cluster.cpp)
target_link_libraries(holdfast_kafka_support PUBLIC holdfast_test_support holdfast::kafka PkgConfig::rdkafka)

add_library(holdfast_postgres_support STATIC postgres_server.cpp)
target_link_libraries(holdfast_postgres_support PUBLIC holdfast_engine_support holdfast::postgres)

find_program(INITDB_PROGRAM initdb HINTS /usr/lib/postgresql/15/bin /usr/lib/postgresql/16/bin
  /usr/lib/postgresql/17/bin REQUIRED)
cmake_path(GET INITDB_PROGRAM PARENT_PATH postgres_programs)
target_compile_definitions(holdfast_postgres_support PRIVATE HOLDFAST_POSTGRES_PROGRAMS="${postgres_programs}")

add_library(holdfast_crawl_support STATIC crawl_log.cpp crawl_rig.cpp)
target_link_libraries(holdfast_crawl_support PUBLIC holdfast_engine_support holdfast::postgres SQLite::SQLite3)
add_dependencies(holdfast_crawl_support drive-crawl mock-drive)

add_library(holdfast_orders_support STATIC EXCLUDE_FROM_ALL order_service.cpp)
target_link_libraries(holdfast_orders_support
  PUBLIC holdfast_engine_support holdfast_kafka_support holdfast_postgres_support holdfast::postgres)
add_dependencies(holdfast_orders_support orders holdfast_program)

add_executable(soak-actor EXCLUDE_FROM_ALL ../soak/actor.cpp)
target_link_libraries(soak-actor PRIVATE holdfast_test_support holdfast::holdfast)
add_library(holdfast_soak STATIC EXCLUDE_FROM_ALL ../soak/cast.cpp ../soak/history.cpp ../soak/soak.cpp)
target_link_libraries(holdfast_soak PUBLIC holdfast_engine_support holdfast::ops)
add_dependencies(holdfast_soak holdfast_program soak-actor)
add_library(stepped-time MODULE EXCLUDE_FROM_ALL ../soak/stepped_time.cpp)
target_compile_options(stepped-time PRIVATE -fno-sanitize=all)
target_link_options(stepped-time PRIVATE -fno-sanitize=all)
add_dependencies(holdfast_soak stepped-time)
target_compile_definitions(holdfast_soak PRIVATE HOLDFAST_STEPPED_TIME="$<TARGET_FILE:stepped-time>")
