set(disk
  bytes.cpp fault.cpp location.cpp store.cpp
  file/draft.cpp file/place.cpp file/publisher.cpp file/stamp.cpp file/store.cpp file/walk.cpp)
set(clouds
  cloud/service.cpp cloud/store.cpp cloud/text.cpp
  s3/listing.cpp s3/service.cpp s3/store.cpp s3/uploads.cpp
  azure/blocks.cpp azure/metadata.cpp azure/service.cpp azure/store.cpp)
set(checksums crc64.cpp crc64_kernels.cpp)
set(credentials
  aws_authorizer.cpp aws_profiles.cpp aws_services.cpp aws_sources.cpp azure_authorizer.cpp azure_settings.cpp
  azure_signature.cpp azure_tokens.cpp canonical.cpp helper_program.cpp renewer.cpp settings.cpp sigv4.cpp
  token_service.cpp)
list(TRANSFORM credentials PREPEND credentials/)

holdfast_module(objects
  SOURCES ${disk} ${clouds} ${checksums} ${credentials}
  PUBLIC holdfast::http
  PRIVATE fmt::fmt Boost::json Boost::url cctz::cctz pugixml::pugixml)
holdfast_units(objects disk clouds checksums credentials)
