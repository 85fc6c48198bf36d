find_package(CLI11 REQUIRED)
find_package(tomlplusplus 3.3 REQUIRED)

add_subdirectory(client)

file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(memreuse ${sources})
target_link_libraries(memreuse PRIVATE
  memreuse_operations memreuse_web memreuse_api memreuse_client CLI11::CLI11
  tomlplusplus::tomlplusplus)
install(TARGETS memreuse)
