memreuse_test(cli memreuse_flat_samples)
add_dependencies(cli_test memreuse)
target_compile_definitions(cli_test PRIVATE MEMREUSE_COMPILER="${CMAKE_CXX_COMPILER}")

add_test(NAME package COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/unpack-and-run ${PROJECT_BINARY_DIR})
set_tests_properties(package PROPERTIES LABELS tools TIMEOUT 900 SKIP_RETURN_CODE 77)
