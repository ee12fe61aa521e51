holdfast_test(cli
  SOURCES catalog_test.cpp chaos_test.cpp faults_test.cpp monitor_test.cpp operate_test.cpp post_test.cpp
    run_resume_test.cpp run_test.cpp work_test.cpp
  LINK holdfast_engine_support holdfast_command holdfast::ops SQLite::SQLite3)

add_executable(stubborn-worker stubborn_worker.cpp)
target_link_libraries(stubborn-worker PRIVATE holdfast_engine_support)
add_dependencies(test-cli holdfast_program stubborn-worker)
