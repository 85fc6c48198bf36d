# What `cmake --install` puts beside the program, and the Debian package that `cpack` makes.

# install_output(FILE FOLDER ARGUMENT...): installs what the program prints with these arguments.
function(install_output file folder)
  add_custom_command(OUTPUT ${file} COMMAND memreuse ${ARGN} --output ${file} DEPENDS memreuse VERBATIM)
  target_sources(memreuse_manuals PRIVATE ${file})
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${file} DESTINATION ${folder})
endfunction()

if(NOT CMAKE_CROSSCOMPILING)
  add_custom_target(memreuse_manuals ALL)
  install_output(memreuse.1 ${CMAKE_INSTALL_MANDIR}/man1 manual)
  install_output(memreuse.bash ${CMAKE_INSTALL_DATADIR}/bash-completion/completions completion bash)
  install_output(_memreuse ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions completion zsh)
  install_output(memreuse.fish ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d completion fish)
endif()

install(DIRECTORY ../docs ../examples ../schema TYPE DOC PATTERN migrations EXCLUDE)
install(FILES ../README.md ../CONTRIBUTING.md TYPE DOC OPTIONAL)
# Only for the package: it names /usr/bin/memreuse and the package's user.
install(FILES memreuse.service DESTINATION /lib/systemd/system COMPONENT service EXCLUDE_FROM_ALL)

set(CPACK_GENERATOR DEB)
set(CPACK_INSTALL_CMAKE_PROJECTS
  ${PROJECT_BINARY_DIR} memreuse ALL / ${PROJECT_BINARY_DIR} memreuse service /)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PACKAGE_CONTACT "The memreuse project" CACHE STRING "The package's maintainer")
set(CPACK_PACKAGE_DESCRIPTION
"Finds overlaps and races in the memory plans of machine-learning compilers,
and keeps their history. Has the command, the service with its web page, and
the C++ library.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS passwd)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ca-certificates, git")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA postinst prerm triggers)
list(TRANSFORM CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
include(CPack)
