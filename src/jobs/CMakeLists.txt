set(queues
  add_batcher.cpp client.cpp cron.cpp family.cpp json_line.cpp json_text.cpp names.cpp new_job.cpp options_json.cpp
  outcomes.cpp queue_adding.cpp queue_operating.cpp queue_reading.cpp queue_scheduling.cpp record_json.cpp records.cpp
  slicer.cpp tenant_json.cpp tenant_limits.cpp tenant_status_json.cpp tenants.cpp turns.cpp)
set(engine
  backlog.cpp changes.cpp engine.cpp engine_pool.cpp handler.cpp ledger.cpp pace.cpp running_job.cpp settle.cpp
  shutdown.cpp vitals.cpp worker.cpp)

# The coroutines and the config stay apart, so that Asio and YAML are linked only into programs that use them.
holdfast_module(jobs
  SOURCES ${queues} ${engine} async.cpp tenant_config.cpp
  PUBLIC holdfast::policy
  PRIVATE fmt::fmt Boost::json cctz::cctz yaml-cpp)
holdfast_units(jobs queues engine)
