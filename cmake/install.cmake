# What `cmake --install` puts in place. The components are `library` and `program`.

include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/holdfast)
write_basic_package_version_file(${PROJECT_BINARY_DIR}/holdfast-config-version.cmake
  COMPATIBILITY SameMinorVersion)
install(FILES cmake/holdfast-config.cmake cmake/dependencies.cmake
  ${PROJECT_BINARY_DIR}/holdfast-config-version.cmake DESTINATION ${package_folder} COMPONENT library)

# Installs PACKAGE.pc. The libraries are static, so it names all that MODULE stands on, in the linker's order.
function(holdfast_pkg_config package module)
  holdfast_gather(needed ${module})
  set(flags)
  foreach(name ${holdfast_modules})
    if(name IN_LIST needed)
      list(PREPEND flags -lholdfast_${name})
    endif()
  endforeach()
  foreach(name ${needed})
    list(APPEND flags ${holdfast_flags_${name}})
  endforeach()
  list(JOIN flags " " flags)
  file(RELATIVE_PATH way_to_prefix /${CMAKE_INSTALL_LIBDIR}/pkgconfig /)
  configure_file(cmake/holdfast.pc.in ${package}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${package}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT library)
endfunction()

foreach(module ${holdfast_built})
  install(TARGETS holdfast_${module} EXPORT ${module} COMPONENT library)
  install(EXPORT ${module} NAMESPACE holdfast:: DESTINATION ${package_folder} COMPONENT library)
  holdfast_pkg_config(holdfast-${module} ${module})
endforeach()
if(TARGET holdfast)
  install(TARGETS holdfast EXPORT store)
  holdfast_pkg_config(holdfast store)
endif()
install(DIRECTORY include/holdfast TYPE INCLUDE COMPONENT library)

if(TARGET holdfast_program)
  install(TARGETS holdfast_program COMPONENT program)
  install(FILES LICENSE TYPE DOC RENAME copyright COMPONENT program)
  install(FILES README.md CHANGELOG.md TYPE DOC COMPONENT program)
  install(DIRECTORY docs deploy TYPE DOC COMPONENT program OPTIONAL)

  # The program writes its own man page and completions.
  set(data ${CMAKE_INSTALL_DATADIR})
  set(formats man bash zsh fish)
  set(paths ${CMAKE_INSTALL_MANDIR}/man1/holdfast.1 ${data}/bash-completion/completions/holdfast
    ${data}/zsh/vendor-completions/_holdfast ${data}/fish/vendor_completions.d/holdfast.fish)
  foreach(format path IN ZIP_LISTS formats paths)
    add_custom_command(OUTPUT holdfast.${format}
      COMMAND holdfast_program generate ${format} > holdfast.${format} DEPENDS holdfast_program)
    cmake_path(GET path PARENT_PATH folder)
    cmake_path(GET path FILENAME name)
    install(FILES ${PROJECT_BINARY_DIR}/holdfast.${format} DESTINATION ${folder} RENAME ${name} COMPONENT program)
  endforeach()
  list(TRANSFORM formats PREPEND holdfast.)
  add_custom_target(holdfast_manuals ALL DEPENDS ${formats})
endif()
