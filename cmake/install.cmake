# What `cmake --install` adds to the modules: the headers and the find_package(holdfast) files.

include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/holdfast)
write_basic_package_version_file(${PROJECT_BINARY_DIR}/holdfast-config-version.cmake
  COMPATIBILITY SameMinorVersion)

install(DIRECTORY include/holdfast TYPE INCLUDE)
install(EXPORT holdfast NAMESPACE holdfast:: FILE targets.cmake DESTINATION ${package_folder})
install(FILES cmake/holdfast-config.cmake cmake/dependencies.cmake
  ${PROJECT_BINARY_DIR}/holdfast-config-version.cmake DESTINATION ${package_folder})
