holdfast_module(jobs
  SOURCES
    add_batcher.cpp async.cpp backlog.cpp changes.cpp client.cpp cron.cpp engine.cpp engine_pool.cpp family.cpp
    handler.cpp json_text.cpp ledger.cpp names.cpp new_job.cpp options_json.cpp queue_adding.cpp
    queue_operating.cpp queue_reading.cpp queue_scheduling.cpp records.cpp running_job.cpp settle.cpp shutdown.cpp
    slicer.cpp turns.cpp vitals.cpp worker.cpp
  PUBLIC holdfast::policy
  PRIVATE fmt::fmt Boost::json cctz::cctz yaml-cpp)
target_sources(holdfast_jobs PRIVATE json_line.cpp record_json.cpp)
target_sources(holdfast_jobs PRIVATE
  pace.cpp tenant_config.cpp tenant_json.cpp tenant_limits.cpp tenant_status_json.cpp tenants.cpp)
