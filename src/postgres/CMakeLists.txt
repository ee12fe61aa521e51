set(transactions connection.cpp errors.cpp pool.cpp pool_state.cpp schema.cpp transaction.cpp value.cpp)
set(keys cleaning.cpp http.cpp idempotency.cpp inbox.cpp key_record.cpp)
set(outbox claims.cpp outbox.cpp outbox_gauge.cpp queue_sink.cpp relay.cpp sink.cpp verdict.cpp webhook_sink.cpp)

holdfast_module(postgres
  SOURCES ${transactions} ${keys} ${outbox}
  PUBLIC holdfast::http holdfast::jobs
  PRIVATE fmt::fmt OpenSSL::Crypto PkgConfig::libpq)
holdfast_units(postgres transactions keys outbox)

include(${CMAKE_CURRENT_SOURCE_DIR}/effects.cmake OPTIONAL)
