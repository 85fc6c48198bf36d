add_executable(library_bench library_bench.cc)
target_link_libraries(library_bench PRIVATE memreuse::checker memreuse_options)
