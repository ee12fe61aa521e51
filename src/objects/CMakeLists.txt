set(common fault.cpp)

holdfast_module(objects
  SOURCES ${common}
  PUBLIC holdfast::http
  PRIVATE fmt::fmt OpenSSL::Crypto pugixml::pugixml)
holdfast_units(objects common)
include(${CMAKE_CURRENT_SOURCE_DIR}/signing.cmake OPTIONAL)
