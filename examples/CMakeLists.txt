# This folder also builds by itself, against an installed Holdfast.
cmake_minimum_required(VERSION 3.25)
project(holdfast_examples CXX)

if(PROJECT_IS_TOP_LEVEL)
  find_package(holdfast REQUIRED)
endif()

add_executable(welcome welcome.cpp)
target_link_libraries(welcome PRIVATE holdfast::holdfast)

foreach(example drive-crawl orders)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${example}/CMakeLists.txt)
    add_subdirectory(${example})
  endif()
endforeach()
