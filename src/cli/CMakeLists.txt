find_package(CLI11 REQUIRED)

add_executable(holdfast_program
  arguments.cpp json_output.cpp shared_options.cpp main.cpp progress_bar.cpp store_options.cpp table.cpp terminal.cpp
  commands/add.cpp commands/chaos.cpp commands/checkpoint.cpp commands/clean.cpp commands/cursor.cpp
  commands/control.cpp commands/workers.cpp monitoring.cpp completions.cpp man_page.cpp commands/generate.cpp commands/doctor.cpp commands/events.cpp
  commands/jobs.cpp commands/limit.cpp commands/operate.cpp commands/pause.cpp commands/run.cpp
  commands/schedule.cpp commands/show.cpp commands/status.cpp commands/work.cpp)
set_target_properties(holdfast_program PROPERTIES OUTPUT_NAME holdfast)
target_compile_definitions(holdfast_program PRIVATE HOLDFAST_VERSION="${PROJECT_VERSION}")
target_link_libraries(holdfast_program
  PRIVATE holdfast::holdfast holdfast::ops holdfast_command CLI11::CLI11 cctz::cctz fmt::fmt)

file(GLOB parts CONFIGURE_DEPENDS *.cmake)
foreach(part ${parts})
  include(${part})
endforeach()
target_sources(holdfast_postgres PRIVATE ../postgres/diagnosis.cpp)
