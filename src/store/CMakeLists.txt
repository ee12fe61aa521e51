include(redis/embed_lua.cmake)

holdfast_module(store
  SOURCES
    local_disk.cpp open.cpp
    redis/attendance.cpp redis/connection.cpp redis/diagnosis.cpp redis/events.cpp redis/keyspace.cpp redis/link.cpp
    redis/nodes.cpp redis/reads.cpp redis/requests.cpp redis/resp.cpp redis/schedules.cpp redis/script.cpp
    redis/session.cpp redis/store.cpp redis/tenants.cpp redis/url.cpp
    sqlite/attachments.cpp sqlite/buckets.cpp sqlite/claims.cpp sqlite/cursors.cpp sqlite/database.cpp sqlite/deduplication.cpp
    sqlite/event_log.cpp sqlite/file.cpp sqlite/flows.cpp sqlite/job_row.cpp sqlite/lanes.cpp sqlite/lifecycle.cpp
    sqlite/operations.cpp sqlite/peers.cpp sqlite/reads.cpp sqlite/schedules.cpp sqlite/schema.cpp
    sqlite/session.cpp sqlite/store.cpp sqlite/tenant_gate.cpp sqlite/tenant_rows.cpp sqlite/tenants.cpp
    sqlite/transaction.cpp sqlite/writes.cpp
  PUBLIC holdfast::jobs
  PRIVATE fmt::fmt Boost::json Boost::url OpenSSL::SSL PkgConfig::hiredis SQLite::SQLite3)
target_include_directories(holdfast_store PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

# What most programs link.
add_library(holdfast INTERFACE)
add_library(holdfast::holdfast ALIAS holdfast)
target_link_libraries(holdfast INTERFACE holdfast::store)
