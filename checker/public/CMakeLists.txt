# memreuse::checker. Installed, it is a shared library that shows only its own functions, so
# that its users need none of our dependencies' headers. Inside another project it is static.
if(PROJECT_IS_TOP_LEVEL)
  add_library(memreuse_checker SHARED memreuse.cc)
  target_link_options(memreuse_checker PRIVATE
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:--as-needed)
else()
  add_library(memreuse_checker STATIC memreuse.cc)
endif()
add_library(memreuse::checker ALIAS memreuse_checker)
target_link_libraries(memreuse_checker PRIVATE memreuse_operations)
target_compile_definitions(memreuse_checker PRIVATE MEMREUSE_VERSION="${PROJECT_VERSION}")
target_compile_features(memreuse_checker INTERFACE cxx_std_17)
target_include_directories(memreuse_checker PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
set_target_properties(memreuse_checker PROPERTIES
  OUTPUT_NAME memreuse EXPORT_NAME checker SOVERSION 1)

if(PROJECT_IS_TOP_LEVEL)
  include(CMakePackageConfigHelpers)
  set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/memreuse)
  write_basic_package_version_file(memreuse-config-version.cmake COMPATIBILITY AnyNewerVersion)
  install(TARGETS memreuse_checker EXPORT memreuse)
  install(DIRECTORY include/ TYPE INCLUDE)
  install(EXPORT memreuse NAMESPACE memreuse:: FILE memreuse-targets.cmake
          DESTINATION ${package_folder})
  install(FILES memreuse-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/memreuse-config-version.cmake
          DESTINATION ${package_folder})
endif()
