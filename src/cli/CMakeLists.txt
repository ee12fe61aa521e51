find_package(CLI11 REQUIRED)

set(shared
  completions.cpp database_options.cpp json_output.cpp main.cpp man_page.cpp monitoring.cpp progress_bar.cpp
  route_options.cpp shared_options.cpp store_options.cpp table.cpp terminal.cpp)
set(commands
  add.cpp chaos.cpp checkpoint.cpp clean.cpp control.cpp copy.cpp cursor.cpp doctor.cpp events.cpp generate.cpp
  incidents.cpp jobs.cpp kafka.cpp keys.cpp limit.cpp operate.cpp outbox.cpp pause.cpp relay.cpp run.cpp schedule.cpp
  serve.cpp show.cpp status.cpp tenant.cpp transfers.cpp verify.cpp work.cpp workers.cpp)
list(TRANSFORM commands PREPEND commands/)

add_executable(holdfast_program arguments.cpp ${shared} ${commands})
set_target_properties(holdfast_program PROPERTIES OUTPUT_NAME holdfast)
target_compile_definitions(holdfast_program PRIVATE HOLDFAST_VERSION="${PROJECT_VERSION}")
target_link_libraries(holdfast_program PRIVATE
  holdfast::dashboard holdfast::holdfast holdfast::kafka holdfast::ops holdfast::transfer holdfast_command
  Boost::json CLI11::CLI11 cctz::cctz fmt::fmt)
holdfast_units(program shared commands)
