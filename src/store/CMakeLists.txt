include(redis/embed_lua.cmake)

set(redis
  attendance.cpp connection.cpp diagnosis.cpp events.cpp keyspace.cpp link.cpp nodes.cpp reads.cpp requests.cpp
  resp.cpp schedules.cpp script.cpp session.cpp store.cpp tenants.cpp url.cpp)
list(TRANSFORM redis PREPEND redis/)
set(sqlite
  attachments.cpp buckets.cpp claims.cpp completions.cpp cursors.cpp database.cpp deduplication.cpp event_log.cpp
  file.cpp flows.cpp gathered_log.cpp job_row.cpp lanes.cpp lifecycle.cpp new_states.cpp operations.cpp peers.cpp
  queue_finder.cpp reads.cpp schedules.cpp schema.cpp session.cpp store.cpp taker.cpp tenant_gate.cpp tenant_rows.cpp
  tenants.cpp transaction.cpp writes.cpp)
list(TRANSFORM sqlite PREPEND sqlite/)

holdfast_module(store
  SOURCES local_disk.cpp open.cpp ${redis} ${sqlite}
  PUBLIC holdfast::jobs
  PRIVATE fmt::fmt Boost::json Boost::url OpenSSL::SSL PkgConfig::hiredis SQLite::SQLite3)
holdfast_units(store redis sqlite)
target_include_directories(holdfast_store PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

# What most programs link.
add_library(holdfast INTERFACE)
add_library(holdfast::holdfast ALIAS holdfast)
target_link_libraries(holdfast INTERFACE holdfast::store)
