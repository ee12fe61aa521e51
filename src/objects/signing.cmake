# Checksums, credentials and signers.
set(checksums crc64.cpp crc64_kernels.cpp)
set(credentials
  aws_authorizer.cpp aws_profiles.cpp aws_services.cpp aws_sources.cpp azure_authorizer.cpp azure_settings.cpp
  azure_signature.cpp azure_tokens.cpp canonical.cpp helper_program.cpp renewer.cpp settings.cpp sigv4.cpp
  token_service.cpp)
list(TRANSFORM credentials PREPEND credentials/)

target_sources(holdfast_objects PRIVATE ${checksums} ${credentials})
target_link_libraries(holdfast_objects PUBLIC holdfast::http
  PRIVATE fmt::fmt OpenSSL::Crypto Boost::json Boost::url cctz::cctz pugixml::pugixml)
holdfast_units(objects checksums credentials)
