add_library(holdfast_postgres_support STATIC postgres_server.cpp)
target_link_libraries(holdfast_postgres_support PUBLIC holdfast_engine_support holdfast::postgres)

find_program(INITDB_PROGRAM initdb HINTS /usr/lib/postgresql/15/bin /usr/lib/postgresql/16/bin
  /usr/lib/postgresql/17/bin REQUIRED)
cmake_path(GET INITDB_PROGRAM PARENT_PATH postgres_programs)
target_compile_definitions(holdfast_postgres_support PRIVATE HOLDFAST_POSTGRES_PROGRAMS="${postgres_programs}")
