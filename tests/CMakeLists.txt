find_package(GTest REQUIRED)
include(GoogleTest)

if(CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  set(sanitized ON)
  add_compile_definitions(HOLDFAST_SANITIZED)
endif()

# holdfast_test(NAME [SHARED_PROCESS] SOURCES … LINK …) builds bin/test-NAME. Each of its tests runs in a process of
# its own, unless they share one, and with it a server; the caller then adds them.
function(holdfast_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg SHARED_PROCESS "" "SOURCES;LINK")
  add_executable(test-${name} ${arg_SOURCES})
  target_link_libraries(test-${name} PRIVATE ${arg_LINK} holdfast_test_support GTest::gmock_main)
  # Tests spend their time in the library, so optimizing them only slows the build.
  target_compile_options(test-${name} PRIVATE -O0)
  if(NOT arg_SHARED_PROCESS)
    gtest_discover_tests(test-${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES)
  endif()
endfunction()

foreach(folder
    core policy http store jobs ops cli redis soak objects credentials transfer tenants postgres effects kafka
    dashboard examples inputs fuzz)
  add_subdirectory(${folder})
endforeach()

# A library that was built with a sanitizer cannot be linked by another compiler.
if(NOT sanitized)
  add_test(NAME Package.WorksOnceInstalled
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/package/installed.sh ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
  add_subdirectory(docs)
  add_test(NAME Deploy.FilesAgreeWithTheProduct
    COMMAND node ${CMAKE_CURRENT_SOURCE_DIR}/deploy/check.mjs $<TARGET_FILE:holdfast_program>
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  add_test(NAME Deploy.AlertsFireAndClear COMMAND tests/deploy/alerts.sh WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(Deploy.AlertsFireAndClear PROPERTIES SKIP_RETURN_CODE 77)
endif()
