holdfast_test(inputs
  SOURCES damaged_test.cpp limits_test.cpp saved_files_test.cpp
  LINK holdfast_engine_support holdfast_command holdfast::ops holdfast::transfer)
add_dependencies(test-inputs holdfast_program)
