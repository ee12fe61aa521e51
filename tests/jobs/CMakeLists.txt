find_package(nlohmann_json REQUIRED)

holdfast_test(jobs
  SOURCES
    async_test.cpp cron_test.cpp handlers_test.cpp ledger_test.cpp queue_test.cpp settle_test.cpp stopping_test.cpp
    waiting_test.cpp worker_test.cpp
  LINK holdfast_engine_support Boost::headers cctz::cctz nlohmann_json::nlohmann_json)
