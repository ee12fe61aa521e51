set(disk
  bytes.cpp fault.cpp location.cpp store.cpp
  file/draft.cpp file/place.cpp file/publisher.cpp file/store.cpp file/walk.cpp)
set(clouds
  cloud/service.cpp cloud/store.cpp cloud/text.cpp
  s3/listing.cpp s3/service.cpp s3/store.cpp s3/uploads.cpp
  azure/blocks.cpp azure/metadata.cpp azure/service.cpp azure/store.cpp)

holdfast_module(objects
  SOURCES ${disk} ${clouds}
  PUBLIC holdfast::http
  PRIVATE fmt::fmt OpenSSL::Crypto pugixml::pugixml)
holdfast_units(objects disk clouds)
include(${CMAKE_CURRENT_SOURCE_DIR}/signing.cmake OPTIONAL)
