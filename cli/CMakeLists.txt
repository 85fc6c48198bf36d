find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(memreuse ${sources})
target_link_libraries(memreuse PRIVATE
  memreuse_reports $<TARGET_NAME_IF_EXISTS:memreuse_server> CLI11::CLI11)
install(TARGETS memreuse)
