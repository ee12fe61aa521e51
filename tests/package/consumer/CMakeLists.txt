# A user's project. It takes Holdfast from HOLDFAST_GIT_URL if that is set, and else from where it is installed.
cmake_minimum_required(VERSION 3.25)
project(consumer CXX)

if(HOLDFAST_GIT_URL)
  include(FetchContent)
  set(HOLDFAST_MODULES store CACHE STRING "")
  FetchContent_Declare(holdfast GIT_REPOSITORY ${HOLDFAST_GIT_URL} GIT_TAG ${HOLDFAST_GIT_TAG})
  FetchContent_MakeAvailable(holdfast)
else()
  find_package(holdfast REQUIRED COMPONENTS store)
endif()
if(TARGET holdfast::http OR TARGET CURL::libcurl)
  message(FATAL_ERROR "Holdfast brought more than was asked for")
endif()

add_executable(welcome welcome.cpp)
target_link_libraries(welcome PRIVATE holdfast::holdfast)
