find_package(GTest REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(fmt REQUIRED)

add_library(memreuse_test_main STATIC main.cc)
target_link_libraries(memreuse_test_main PUBLIC memreuse_options GTest::gmock)

# Each folder with a CMakeLists.txt is a suite. Those of the library mirror its tree.
memreuse_add_subdirectories(support samples simulator checker layers)
if(MEMREUSE_BUILD_PROGRAM)
  memreuse_add_subdirectories(server server/* cli cli/* schema end_to_end end_to_end/* compatibility
                              browser)
endif()
if(TARGET memreuse_python)
  add_subdirectory(python)
endif()
memreuse_add_subdirectories(fuzz)
if(MEMREUSE_BUILD_BENCHMARKS)
  memreuse_add_subdirectories(bench/*)
endif()
