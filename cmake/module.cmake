# holdfast_module(NAME SOURCES … [PUBLIC …] [PRIVATE …]) defines the library holdfast::NAME.
# Its public headers are in include/holdfast/NAME; its own are included by their path below src/.
function(holdfast_module name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;PUBLIC;PRIVATE")
  add_library(holdfast_${name} STATIC ${arg_SOURCES})
  add_library(holdfast::${name} ALIAS holdfast_${name})
  set_target_properties(holdfast_${name} PROPERTIES EXPORT_NAME ${name})
  target_compile_features(holdfast_${name} PUBLIC cxx_std_20)
  target_include_directories(holdfast_${name}
    PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
    PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(holdfast_${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
endfunction()

# holdfast_units(NAME LIST…) compiles the sources in each named list as one translation unit, in every build.
function(holdfast_units name)
  if(NOT CMAKE_UNITY_BUILD)
    set_target_properties(holdfast_${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
    foreach(list ${ARGN})
      set_source_files_properties(${${list}} PROPERTIES UNITY_GROUP ${list})
    endforeach()
  endif()
endfunction()
