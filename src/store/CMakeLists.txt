holdfast_module(store
  SOURCES
    local_disk.cpp open.cpp
    sqlite/attachments.cpp sqlite/claims.cpp sqlite/cursors.cpp sqlite/database.cpp sqlite/deduplication.cpp
    sqlite/event_log.cpp sqlite/file.cpp sqlite/flows.cpp sqlite/job_row.cpp sqlite/lifecycle.cpp
    sqlite/operations.cpp sqlite/peers.cpp sqlite/reads.cpp sqlite/schedules.cpp sqlite/schema.cpp
    sqlite/session.cpp sqlite/store.cpp sqlite/transaction.cpp sqlite/writes.cpp
  PUBLIC holdfast::jobs
  PRIVATE fmt::fmt Boost::headers SQLite::SQLite3)

# What most programs link.
add_library(holdfast INTERFACE)
add_library(holdfast::holdfast ALIAS holdfast)
target_link_libraries(holdfast INTERFACE holdfast::store)
install(TARGETS holdfast EXPORT holdfast)
