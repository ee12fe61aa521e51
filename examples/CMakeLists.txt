# This folder also builds by itself, against an installed Holdfast.
cmake_minimum_required(VERSION 3.25)
project(examples CXX)

if(PROJECT_IS_TOP_LEVEL)
  find_package(holdfast REQUIRED)
endif()

add_executable(welcome welcome.cpp)
target_link_libraries(welcome PRIVATE holdfast::holdfast)

add_subdirectory(drive-crawl)
add_subdirectory(orders)
add_custom_target(holdfast_examples DEPENDS welcome drive-crawl mock-drive orders)
