find_package(GTest REQUIRED)
include(GoogleTest)

if(CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  set(sanitized ON)
  add_compile_definitions(HOLDFAST_SANITIZED)
endif()

# holdfast_test(NAME SOURCES … LINK …) builds the tests in this folder as bin/test-NAME.
function(holdfast_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINK")
  add_executable(test-${name} ${arg_SOURCES})
  target_link_libraries(test-${name} PRIVATE ${arg_LINK} holdfast_test_support GTest::gmock_main)
  # Tests spend their time in the library, so optimizing them only slows the build.
  target_compile_options(test-${name} PRIVATE -O0)
  gtest_discover_tests(test-${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES)
endfunction()

add_subdirectory(core)
add_subdirectory(policy)
add_subdirectory(http)
add_subdirectory(store)
add_subdirectory(jobs)
add_subdirectory(ops)
add_subdirectory(cli)
add_subdirectory(redis)
add_subdirectory(soak)
foreach(module objects credentials transfer tenants postgres effects kafka dashboard examples)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${module}/CMakeLists.txt)
    add_subdirectory(${module})
  endif()
endforeach()

# A library that was built with a sanitizer cannot be linked by another compiler.
if(NOT sanitized)
  add_test(NAME Package.WorksOnceInstalled
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/package/installed.sh ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
endif()
if(NOT sanitized)
  add_subdirectory(docs)
  add_test(NAME Deploy.FilesAgreeWithTheProduct
    COMMAND node ${CMAKE_CURRENT_SOURCE_DIR}/deploy/check.mjs $<TARGET_FILE:holdfast_program>
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  add_test(NAME Deploy.AlertsFireAndClear COMMAND tests/deploy/alerts.sh WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(Deploy.AlertsFireAndClear PROPERTIES SKIP_RETURN_CODE 77)
endif()
