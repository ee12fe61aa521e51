set(transactions value.cpp)

holdfast_module(postgres
  SOURCES ${transactions}
  PUBLIC holdfast::http holdfast::jobs
  PRIVATE fmt::fmt OpenSSL::Crypto PkgConfig::libpq)
holdfast_units(postgres transactions)

include(${CMAKE_CURRENT_SOURCE_DIR}/effects.cmake OPTIONAL)
