set(transactions connection.cpp errors.cpp pool.cpp pool_state.cpp schema.cpp transaction.cpp value.cpp)
set(keys cleaning.cpp http.cpp idempotency.cpp inbox.cpp key_record.cpp)
set(outbox
  claims.cpp destinations.cpp diagnosis.cpp listener.cpp outbox.cpp outbox_gauge.cpp queue_sink.cpp relay.cpp
  sink.cpp verdict.cpp webhook_sink.cpp)
set(effects effects/perform.cpp effects/reconcile.cpp effects/repair.cpp effects/rules.cpp effects/table.cpp)

holdfast_module(postgres
  SOURCES ${transactions} ${keys} ${outbox} ${effects}
  PUBLIC holdfast::http holdfast::jobs
  PRIVATE fmt::fmt Boost::json Boost::url PkgConfig::libpq)
holdfast_units(postgres transactions keys outbox effects)
